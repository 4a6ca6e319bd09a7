"""The pipeline, on a book of two tiny chapters."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from riskbook.publish.build import build
from riskbook.publish.execution import execute
from riskbook.publish.source import ROOT, BuildError, Chapter

FIRST = """\
# %% [markdown]
# # First
# Prose with $x^2$ and {doc}`a link </notebooks/covid/01_second>`.

# %% tags=["parameters"]
size = 1
name = "plain"

# %%
import warnings
from riskbook.display import page
from riskbook.papers.claims import Claim, Verdict

warnings.warn("war" + "ned")
page.say(f"Size is {size * 111}; name is {page.literal(name)}.")
page.verdict(Claim("inner", "Table 1", "It wins", "0.8", str(size), Verdict.AGREES, main=True))

# %% [markdown] tags=["exercise"]
# **Exercise: sums.** Add.

# %% tags=["solution"]
print(40_000 + 2)
"""
SECOND = "# %% [markdown]\n# # Second\n\n# %%\nassert 'size' not in dir()\n"
TOC = """
format: jb-book
root: book/index
parts:
  - caption: All
    chapters: [glob: notebooks/inner/*, glob: notebooks/covid/*]
"""
HOSTILE = '<script>alert(1)</script> *a* {doc}`b` $c$ "d"'


def write_book(root):
    files = {
        "notebooks/inner/01_first.py": FIRST,
        "notebooks/covid/01_second.py": SECOND,
        "book/index.md": "# Front\n",
        "_toc.yml": TOC,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    shutil.copytree(ROOT / "book" / "static", root / "book" / "static")
    shutil.copy(ROOT / "_config.yml", root)
    return root


def chapter(folder, code):
    path = folder / "part" / "01_only.py"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"# %% [markdown]\n# # Title\n\n# %%\n{code}\n")
    return Chapter(path)


def test_a_book_is_built_and_survives_later_failures(tmp_path, capsys):
    root, out = write_book(tmp_path / "root"), tmp_path / "my site {é}"
    (out / "html").mkdir(parents=True)
    (out / "html" / "CNAME").write_text("mine")
    front = build(out, root=root, settings=["size=3", f"inner.name={HOSTILE}"])
    assert front == out / "html" / "index.html"
    assert front.exists()

    first = out / "html/notebooks/inner/01_first.html"
    html = first.read_text()
    assert "Size is 333" in html
    assert "name is &lt;script&gt;alert(1)&lt;/script&gt; *a* {doc}`b` $c$" in html
    assert "Exercise 1: sums" in html
    assert html.index("rb-solution") < html.index("40002")
    assert "warned" not in html
    assert "UserWarning: warned" in capsys.readouterr().out
    assert list(csv.reader((out / "scorecard.csv").read_text().splitlines())) == [
        ["paper", "exhibit", "claim", "published", "ours", "verdict", "page"],
        ["inner", "Table 1", "It wins", "0.8", "3", "agrees", "notebooks/inner/01_first.html"],
    ]
    for folder, solved in {"downloads": True, "student": False}.items():
        text = (out / "html" / folder / "inner/01_first.ipynb").read_text()
        assert ("40_000" in text) is solved
        assert "size = 3" in text
        assert "Prose with $x^2$ and a link." in text
        assert not any(cell.get("outputs") for cell in json.loads(text)["cells"])

    second = root / "notebooks/covid/01_second.py"
    second.write_text(SECOND + "\n# %%\n1 / 0\n")
    with pytest.raises(
        BuildError, match=r"(?s)01_second.py failed in cell 3.*line 8.*ZeroDivision"
    ):
        build(out, root=root)
    (root / "book/index.md").write_text("# Front\n\n{doc}`/nowhere`\n")
    with pytest.raises(BuildError, match=r"index.md:3: WARNING: unknown document: '/nowhere'"):
        build(out, root=root, only=["inner"])
    assert first.read_text() == html

    (root / "book/index.md").write_text("# Front\n")
    build(out, root=root, only=["inner"])
    assert "Size is 111" in first.read_text()
    assert not (out / "html/notebooks/covid").exists()
    assert (out / "html" / "CNAME").read_text() == "mine"


def test_a_notebook_runs_again_only_when_its_code_changes(tmp_path):
    def run(chapter):
        title, cell = execute({chapter: {}}, tmp_path / "work")[chapter].cells
        return title.source, cell.outputs[0].text

    code = "import uuid; print(uuid.uuid4())"
    only = chapter(tmp_path, code)
    _, printed = run(only)
    only.path.write_text(only.path.read_text().replace("Title", "Reworded"))
    assert run(only) == ("# Reworded", printed)
    next((tmp_path / "work/executed/part").iterdir()).write_text('{"key": ')
    _, after_damage = run(only)
    assert after_damage != printed
    assert run(chapter(tmp_path, code + "; pass"))[1] != after_damage


@pytest.mark.parametrize(
    ("code", "message"),
    [("import sys; sys.exit(0)", "failed in cell 2"), ("import os; os._exit(0)", "kernel died")],
)
def test_a_notebook_that_ends_early_is_a_failure(tmp_path, code, message):
    with pytest.raises(BuildError, match=message):
        execute({chapter(tmp_path, code): {}}, tmp_path / "work")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_ends_the_kernel(tmp_path):
    pid = tmp_path / "pid"
    only = chapter(
        tmp_path,
        f"import os, time\nopen({str(pid)!r}, 'w').write(str(os.getpid()))\n# %%\ntime.sleep(300)",
    )
    script = (
        "import signal, sys; from pathlib import Path;"
        "from riskbook.publish.execution import Chapter, execute;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "execute({Chapter(Path(sys.argv[1])): {}}, Path(sys.argv[2]))"
    )
    command = [sys.executable, "-c", script, only.path, tmp_path / "work"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.1)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=60)[1]
    assert "KeyboardInterrupt" in printed
    assert "DeadKernelError" not in printed
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)
