"""Tasks on a Dask cluster. Workers need the driver's code, but not its disk.

Results come back to the driver, which alone writes the cache. If a worker dies, the scheduler
gives its tasks to another.
"""

from __future__ import annotations

import io
import pickle
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any
from urllib.parse import urlsplit

import cloudpickle

from riskbook.resampling.fingerprint import source_digest, versions
from riskbook.resampling.workers import Task, execute

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class WorkerRefused(RuntimeError):
    """A worker would not compute the same numbers as the driver."""


def check_address(address: str) -> None:
    """Refuse a scheduler on another machine unless the connection is encrypted.

    Examples
    --------
    >>> check_address("tcp://127.0.0.1:8786")
    """
    parts = urlsplit(address if "://" in address else f"tcp://{address}")
    if parts.scheme != "tls" and parts.hostname not in _THIS_MACHINE:
        raise ValueError(
            f"The scheduler {address!r} is not encrypted, and tasks carry code and patients' "
            "rows. Use a tls:// address, or an SSH tunnel to 127.0.0.1."
        )


def completed(tasks: Sequence[Task], address: str) -> Iterator[tuple[int, Any]]:
    """Yield each task's position and result as the cluster at ``address`` finishes it."""
    check_address(address)
    try:
        from distributed import Client, as_completed
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "A scheduler needs Dask. Install riskbook with its 'cluster' extra."
        ) from error

    driver = _identity()
    with Client(address, set_as_default=False) as client:
        if not client.run(_admit, driver):
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        waiting = enumerate(tasks)
        running: dict[Any, int] = {}
        finished = as_completed(loop=client.loop)
        while True:
            # A short queue keeps the workers busy without parking all the data on the scheduler.
            room = max(0, 16 + 4 * len(client.nthreads()) - len(running))
            for position, task in islice(waiting, room):
                future = client.submit(_run, driver, *_packed(task), pure=False)
                running[future] = position
                finished.add(future)
            if not running:
                return
            future = next(finished)
            yield running.pop(future), cloudpickle.loads(future.result())


def _identity() -> dict[str, str]:
    return {"riskbook source": source_digest()[:12], **versions()}


def _admit(driver: dict[str, str], dask_worker: Any) -> None:
    ours = _identity()
    differences = [
        f"{name} is {ours.get(name, 'absent')} there and {driver.get(name, 'absent')} here"
        for name in sorted(driver | ours)
        if ours.get(name) != driver.get(name)
    ]
    if differences:
        raise WorkerRefused(
            f"Worker {dask_worker.address} runs other code: {'; '.join(differences)}. "
            "Install the same versions there, and restart it."
        )
    if (threads := dask_worker.state.nthreads) != 1:
        raise WorkerRefused(
            f"Worker {dask_worker.address} has {threads} threads, and fits that share a process "
            "disturb each other. Start one worker for each core, with --nthreads 1."
        )


class _Packer(cloudpickle.Pickler):
    """Pickles a task and notes the modules that a worker will import for it."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType | type | ModuleType):
            self.modules.add(value.__name__ if isinstance(value, ModuleType) else value.__module__)
        return super().reducer_override(value)


def _packed(task: Task) -> tuple[bytes, frozenset[str], str]:
    packer = _Packer(file := io.BytesIO())
    packer.dump(task)
    modules = frozenset(filter(None, packer.modules))
    return file.getvalue(), modules, source_digest(modules)


def _run(driver: dict[str, str], packed: bytes, modules: frozenset[str], digest: str) -> bytes:
    """Check the worker before every task, since workers can join at any time."""
    from distributed import get_worker

    _admit(driver, worker := get_worker())
    task = pickle.loads(packed)
    if source_digest(modules) != digest:
        raise WorkerRefused(
            f"Worker {worker.address} has another version of one of your own modules, among "
            f"{', '.join(sorted(modules))} and their imports. Copy it there, and restart it."
        )
    return bytes(cloudpickle.dumps(execute(task)))
