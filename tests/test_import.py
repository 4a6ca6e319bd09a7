"""What is loaded, and when."""

import subprocess
import sys

import riskbook as rb

HEAVY = "{'numpy', 'pandas', 'sklearn', 'keras', 'tensorflow'}"


def loaded_after(code):
    script = f"import sys, riskbook as rb\n{code}\nprint(*sorted({HEAVY} & set(sys.modules)))"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_importing_riskbook_loads_no_large_library():
    assert loaded_after("import riskbook.cli") == []


def test_tensorflow_waits_until_a_network_is_trained():
    fit = "rb.InnerClassifier(0, hidden=()).fit([[0, 1], [1, 0], [2, 1]], [0, 1, 1]).risk([[1, 1]])"
    assert loaded_after(fit) == ["numpy", "pandas", "sklearn"]


def test_every_public_name_is_there():
    assert all(callable(getattr(rb, name)) for name in rb.__all__)
