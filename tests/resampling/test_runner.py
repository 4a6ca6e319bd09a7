"""The runner: the same numbers however it runs, nothing stale, nothing lost."""

import importlib
import os
import pickle
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest

import riskbook as rb
from riskbook.cohorts.covid import covid_cohort
from riskbook.networks.inner import InnerClassifier
from riskbook.resampling import fingerprint
from riskbook.resampling.fingerprint import task_keys
from riskbook.resampling.runner import repeat, run


def cell(source):
    """Run code as a notebook does, and return what it defined."""
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace


def key(task, *args):
    return task_keys([partial(task, *args)])[0]


FIT = """
import numpy as np
from riskbook.cohorts.covid import covid_cohort
from riskbook.networks.inner import InnerClassifier
def fit(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(700, 3))
    y = rng.logistic(size=700) < 3 * np.sin(2 * X.sum(axis=1))
    model = InnerClassifier(0, random_state=seed).fit(X, y)
    return np.r_[model.log_odds(X), model.history_["loss"]]
"""


def test_the_numbers_do_not_depend_on_workers_or_order_and_no_port_opens():
    fit = cell(FIT)["fit"]
    before = set(psutil.Process().net_connections("inet"))
    parallel = run([partial(fit, seed) for seed in range(3)], jobs=2)
    workers = [child for child in psutil.Process().children() if "loky" in str(child.cmdline())]
    assert len(workers) >= 2
    assert not [port for worker in workers for port in worker.net_connections("inet")]
    assert set(psutil.Process().net_connections("inet")) <= before
    serial = run([partial(fit, seed) for seed in (2, 1, 0)], jobs=1)
    np.testing.assert_array_equal(np.concatenate(parallel), np.concatenate(serial[::-1]))


def test_a_notebook_task_can_call_the_public_names_in_a_worker():
    source = "import riskbook as rb\ndef task(): return callable(rb.explain), rb.local_fdr.__name__"
    assert run([cell(source)["task"]], jobs=2) == [(True, "local_fdr")]
    assert pickle.loads(pickle.dumps(importlib.import_module("riskbook.explain"))) is rb.explain


def test_results_are_reused_and_a_damaged_one_is_recomputed(tmp_path, monkeypatch):
    monkeypatch.setenv("RISKBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("RISKBOOK_JOBS", "1")
    log = tmp_path / "calls"
    task = cell("def task(seed, log):\n open(log, 'a').write('.')\n return [seed] * 9")["task"]
    first = repeat(task, 3, seed=0, log=log)
    assert repeat(task, 4, seed=0, log=log)[:3] == first
    assert log.read_text() == "...."
    cut, altered, *_ = (tmp_path / "cache").iterdir()
    cut.write_bytes(cut.read_bytes()[:40])
    altered.write_bytes(altered.read_bytes()[:-4] + b"\1" + altered.read_bytes()[-3:])
    assert repeat(task, 4, seed=0, log=log)[:3] == first
    assert log.read_text() == "......"


SLOW = """
import pathlib, sys, time
from riskbook.resampling.runner import repeat
def task(seed, folder):
    while len(list(folder.glob("*.done"))) >= 3 and not (folder / "go").exists():
        time.sleep(0.05)
    with open(folder / f"{seed}.done", "a") as file:
        file.write(".")
    return seed % 97
print(repeat(task, 8, seed=1, folder=pathlib.Path(sys.argv[1])))
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_continues_and_leaves_no_worker(tmp_path, stop):
    cache = tmp_path / "cache"
    env = os.environ | {"RISKBOOK_CACHE": str(cache), "RISKBOOK_JOBS": "2"}
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", listen + SLOW, tmp_path]
    process = psutil.Popen(command, env=env, stderr=subprocess.DEVNULL)
    while len(list(cache.glob("?" * 64))) < 3:
        assert process.poll() is None
        time.sleep(0.05)
    workers = process.children()
    process.send_signal(stop)
    process.wait(60)
    alive = psutil.wait_procs(workers, timeout=5)[1]
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    stored = len(list(cache.glob("?" * 64)))
    for marker in tmp_path.glob("*.done"):
        marker.unlink()
    (tmp_path / "go").touch()
    output = subprocess.check_output(command, env=env, text=True)
    assert output.strip() == str(repeat(lambda seed: seed % 97, 8, seed=1))
    assert len(list(tmp_path.glob("*.done"))) == 8 - stored


def test_a_failing_task_raises_and_keeps_what_finished(tmp_path):
    with pytest.raises(ZeroDivisionError):
        run([partial(divmod, 1, n) for n in (1, 2, 0)], jobs=1, cache=tmp_path)
    assert len(list(tmp_path.iterdir())) == 2


NOTEBOOK = """
import pandas as pd
from scipy.special import expit
rate = 0.1
table = pd.DataFrame({"a": [1, 2]})
class Scale:
    factor = 3
def helper(x, power=2):
    return expit(x**power) * rate
def task(x):
    return [helper(v) * Scale.factor for v in table["a"]]
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.1", "0.2"),
        ("[1, 2]", "[1, 3]"),
        ("power=2", "power=3"),
        ("* rate", "/ rate"),
        ("= 3", "= 4"),
    ],
)
def test_editing_anything_that_a_notebook_task_reads_changes_its_key(old, new):
    assert key(cell(NOTEBOOK.replace(old, new))["task"], 1) != key(cell(NOTEBOOK)["task"], 1)


def test_rewording_a_notebook_keeps_the_key():
    reworded = "# A remark.\nunused = 5\n" + NOTEBOOK
    assert key(cell(reworded)["task"], 1) == key(cell(NOTEBOOK)["task"], 1)


def test_arguments_and_library_versions_are_in_the_key(monkeypatch):
    frame = pd.DataFrame({"a": [1, 2]})
    arguments = [1, 1.0, "1", (1,), [1], np.ones(1), frame, frame.astype(float), frame[::-1]]
    arguments += [frame.rename(columns={"a": "b"}), InnerClassifier(0), InnerClassifier(1)]
    keys = [key(print, argument) for argument in arguments]
    assert len(set(keys)) == len(keys)
    assert key(print, frame.copy()) == keys[6]
    monkeypatch.setattr(fingerprint, "versions", lambda: {"numpy": "0"})
    assert key(print, 1) != keys[0]


@pytest.mark.parametrize(
    ("edited", "stale"),
    [
        ("networks/training.py", True),
        ("tabular/schema.py", True),
        ("cohorts/covid_codes.toml", True),
        ("display/theme.py", False),
    ],
)
def test_the_key_follows_the_source_that_a_task_can_reach(monkeypatch, edited, stale):
    before, read = key(covid_cohort, InnerClassifier(0)), fingerprint._read

    def after_edit(path):
        digest, imports = read(path)
        return digest + "edited" * path.as_posix().endswith(edited), imports

    monkeypatch.setattr(fingerprint, "_read", after_edit)
    assert (key(covid_cohort, InnerClassifier(0)) != before) == stale


def test_the_key_follows_a_users_own_modules(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_rates.py").write_text("RATE = 1")
    (tmp_path / "my_task.py").write_text("import my_rates\ndef task(): return my_rates.RATE")
    task = importlib.import_module("my_task").task
    before = key(task)
    (tmp_path / "my_rates.py").write_text("RATE = 2")
    os.utime(tmp_path / "my_rates.py", (1, 1))
    assert key(task) != before
