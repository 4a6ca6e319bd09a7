"""The one runner of repeated experiments: parallel, cached and resumable.

Four environment variables, which ``riskbook build`` sets, give the defaults:

``RISKBOOK_JOBS``
    The number of worker processes; otherwise one for each core.
``RISKBOOK_CACHE``
    A folder for finished results; otherwise nothing is written to disk.
``RISKBOOK_SCHEDULER``
    The address of a Dask scheduler; otherwise no network port is opened.
``RISKBOOK_PROGRESS``
    A file that gains a line of JSON as each task finishes.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import loky

from riskbook.resampling import workers
from riskbook.resampling.fingerprint import task_keys
from riskbook.resampling.seeds import derive
from riskbook.resampling.store import Store

T = TypeVar("T")


def run(
    tasks: Iterable[Callable[[], T]],
    *,
    jobs: int | None = None,
    cache: str | Path | None = None,
    label: str | None = None,
) -> list[T]:
    """Run independent tasks on every core, and return their results in order.

    With a cache, each result is stored as it finishes, and a later run computes only what is
    missing or out of date. Tasks started from inside a task run there, one after another.

    Parameters
    ----------
    tasks : iterable of callables without arguments
        Usually :func:`functools.partial` objects. Each must take its randomness from a seed.
    jobs : int, optional
        The number of worker processes. With 1, tasks run in this process.
    cache : path, optional
        The folder for results.
    label : str, optional
        What to call the work in progress reports.

    Examples
    --------
    >>> from functools import partial
    >>> run([partial(pow, 2, k) for k in range(4)], jobs=1)
    [1, 2, 4, 8]
    """
    tasks = list(tasks)
    if workers.IN_TASK.get() or not tasks:
        return [task() for task in tasks]
    folder = cache or os.environ.get("RISKBOOK_CACHE")
    store = Store(Path(folder)) if folder else None
    keys = task_keys(tasks) if store else []
    results: dict[int, T] = {}
    if store:
        for position, key in enumerate(keys):
            with suppress(KeyError):
                results[position] = store[key]
    todo = [position for position in range(len(tasks)) if position not in results]
    if todo:
        label = label or getattr(getattr(tasks[0], "func", tasks[0]), "__name__", "tasks")
        _report(0, len(todo), label)
        with closing(_completed([tasks[position] for position in todo], jobs)) as finished:
            for done, (index, result) in enumerate(finished, start=1):
                results[todo[index]] = result
                if store:
                    store[keys[todo[index]]] = result
                _report(done, len(todo), label)
    return [results[position] for position in range(len(tasks))]


def repeat(task: Callable[..., T], repetitions: int, seed: int, **inputs: Any) -> list[T]:
    """Call ``task(seed=..., **inputs)`` with a seed of its own for each repetition.

    A repetition's seed does not depend on their number, so asking for more reuses the earlier.

    Examples
    --------
    >>> import numpy as np
    >>> def mean_of_draws(seed, n):
    ...     return np.random.default_rng(seed).normal(size=n).mean()
    >>> repeat(mean_of_draws, 3, seed=0, n=10)[:2] == repeat(mean_of_draws, 2, seed=0, n=10)
    True
    """
    return run(partial(task, seed=derive(seed, i), **inputs) for i in range(repetitions))


def once(task: Callable[..., T], /, **inputs: Any) -> T:
    """Call ``task(**inputs)`` through the runner, so that its result is cached."""
    return run([partial(task, **inputs)])[0]


def _completed(tasks: list[workers.Task], jobs: int | None) -> Any:
    if address := os.environ.get("RISKBOOK_SCHEDULER"):
        from riskbook.resampling import cluster

        return cluster.completed(tasks, address)
    jobs = jobs or int(os.environ.get("RISKBOOK_JOBS") or loky.cpu_count())
    return workers.completed(tasks, loky.cpu_count() if jobs < 0 else jobs)


def _report(done: int, total: int, label: str) -> None:
    if path := os.environ.get("RISKBOOK_PROGRESS"):
        with open(path, "a", encoding="utf-8") as file:
            print(json.dumps({"done": done, "total": total, "label": label}), file=file)
