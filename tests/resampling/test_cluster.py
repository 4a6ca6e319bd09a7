"""A real scheduler and real workers on loopback, each with a folder and a copy of the code."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

import riskbook
from riskbook.resampling import cluster

OWN_MODULE = """
import os, signal, time
import numpy as np
from riskbook.cohorts.simulation import correct_model

def fit(seed):
    data = correct_model(500, p=2, seed=seed)
    time.sleep(0.1)
    return np.linalg.lstsq(data.X, data.y)[0].tolist(), os.getpid()

def fit_unless_doomed(seed, doomed):
    if os.getpid() == doomed:
        os.kill(doomed, signal.SIGKILL)
    return fit(seed)
"""
DRIVER = """
import json, os, sys
from distributed import Client
import own
from riskbook.resampling import runner

local = runner.repeat(own.fit, 12, seed=0)
with Client(sys.argv[1]) as client:
    client.wait_for_workers(2, timeout=120)
os.environ["RISKBOOK_SCHEDULER"] = sys.argv[1]
remote = runner.repeat(own.fit, 12, seed=0)
after_kill = runner.repeat(own.fit_unless_doomed, 12, seed=0, doomed=int(sys.argv[2]))
print(json.dumps([local, remote, after_kill]))
"""
ONE_TASK = """
import os, sys, own
from riskbook.resampling import runner
os.environ["RISKBOOK_SCHEDULER"] = sys.argv[1]
runner.once(own.fit, seed=0)
"""


def machine(folder, source=Path(riskbook.__file__).parent):
    shutil.copytree(source, folder / "riskbook")
    (folder / "own.py").write_text(OWN_MODULE)
    env = {name: value for name, value in os.environ.items() if not name.startswith("RISKBOOK")}
    return {"cwd": folder, "env": env | {"PYTHONPATH": str(folder), "RISKBOOK_JOBS": "1"}}


def drive(script, where, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **where)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    pytest.importorskip("distributed")
    root = tmp_path_factory.mktemp("cluster")
    driver = machine(root / "driver")
    source, announcement = root / "driver" / "riskbook", root / "scheduler.json"
    with ExitStack() as stack:

        def start(name, *arguments):
            loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, *loopback, "--no-dashboard"]
            process = subprocess.Popen(command, **machine(root / name, source))
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "scheduler", "--port", "0", "--scheduler-file", announcement)
        while not (announcement.exists() and announcement.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(announcement.read_text())["address"]
        workers = [
            start(name, "worker", address, "--nthreads=1", "--no-nanny", "--local-directory=.")
            for name in ("first", "second")
        ]
        yield SimpleNamespace(address=address, driver=driver, workers=workers, source=source)


def test_same_numbers_as_a_local_run_even_when_a_worker_is_killed(dask):
    doomed, survivor = dask.workers
    result = drive(DRIVER, dask.driver, dask.address, doomed.pid)
    assert result.returncode == 0, result.stderr
    local, remote, after_kill = (list(zip(*run, strict=True)) for run in json.loads(result.stdout))
    assert local[0] == remote[0] == after_kill[0]
    assert set(remote[1]) == {doomed.pid, survivor.pid}
    assert doomed.wait(10) == -9


@pytest.mark.parametrize(
    ("file", "message"),
    [("riskbook/cohorts/simulation.py", "runs other code"), ("own.py", "your own modules")],
)
def test_workers_with_other_code_are_refused(dask, tmp_path, file, message):
    driver = machine(tmp_path, dask.source)
    with (tmp_path / file).open("a") as source:
        source.write("EDITED = True\n")
    assert message in drive(ONE_TASK, driver, dask.address).stderr.splitlines()[-1]


def test_other_library_versions_and_threads_are_refused():
    worker = SimpleNamespace(address="w", state=SimpleNamespace(nthreads=4))
    with pytest.raises(cluster.WorkerRefused, match=r"numpy is .* there and 0\.1 here"):
        cluster._admit(cluster._identity() | {"numpy": "0.1"}, worker)
    with pytest.raises(cluster.WorkerRefused, match="4 threads"):
        cluster._admit(cluster._identity(), worker)


def test_only_this_machine_may_go_unencrypted():
    """The check reads the text of an address; nothing is looked up or connected to."""
    for address in ("localhost:8786", "tcp://[::1]:8786", "tls://node.invalid:8786"):
        cluster.check_address(address)
    with pytest.raises(ValueError, match="not encrypted"):
        cluster.check_address("tcp://node.invalid:8786")
