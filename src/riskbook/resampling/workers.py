"""Tasks on this machine: one single-threaded process for each core, joined by pipes."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextvars import ContextVar
from itertools import islice
from typing import Any

import loky
from threadpoolctl import threadpool_limits

Task = Callable[[], Any]

IN_TASK = ContextVar("in_task", default=False)

_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
    # Otherwise loky takes the loading of TensorFlow for a leak, and restarts the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "3e9",
}
_IDLE_SECONDS = 600  # a new worker spends seconds importing TensorFlow


def execute(task: Task) -> Any:
    """Run a task on one thread, so that its sums come out the same wherever it runs."""
    token = IN_TASK.set(True)
    try:
        with threadpool_limits(1):
            return task()
    finally:
        IN_TASK.reset(token)


def completed(tasks: Sequence[Task], jobs: int) -> Iterator[tuple[int, Any]]:
    """Yield each task's position and result as it finishes."""
    if jobs == 1:
        yield from enumerate(map(execute, tasks))
        return
    pool = loky.get_reusable_executor(
        jobs,
        timeout=_IDLE_SECONDS,
        initializer=_follow_parent,
        initargs=(os.getpid(),),
        env=_ENVIRONMENT,
    )
    waiting = enumerate(tasks)
    running: dict[Future[Any], int] = {}
    try:
        while True:
            for position, task in islice(waiting, 2 * jobs - len(running)):
                running[pool.submit(execute, task)] = position
            if not running:
                return
            done = wait(running, return_when=FIRST_COMPLETED).done
            for future in sorted(done, key=lambda future: future.exception() is not None):
                yield running.pop(future), future.result()
    finally:
        if running:
            pool.shutdown(wait=False, kill_workers=True)


def _follow_parent(parent: int) -> None:
    """End this worker if the process that started it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()
