"""Tell the user which notebook is running, how far its experiment is, and how long is left."""

import json
import statistics
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.text import Text

# A log file gets a line this often; a terminal's one status line is redrawn every second.
_LOG_SECONDS = 30


def duration(seconds: float) -> str:
    """Write a duration as roughly as people say it.

    Examples
    --------
    >>> duration(42), duration(400), duration(9000), duration(400_000)
    ('42 s', '7 min', '2.5 h', '4.6 days')
    """
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 6000:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 172_800 else f"{seconds / 86_400:.1f} days"


class Progress:
    """Progress through named steps.

    Parameters
    ----------
    steps
        What is still to run, in order.
    expected
        Seconds that steps took before.
    tasks
        The file to which the runner of experiments appends its own progress.
    alike
        Whether a step never timed counts as the mean of the others, or as nothing.
    """

    def __init__(
        self, steps: Sequence[str], expected: dict[str, float], tasks: Path, alike: bool
    ) -> None:
        self._alike = alike
        self.seconds = dict(expected)
        self._steps = list(steps)
        self._tasks = tasks
        self._console = Console(highlight=False, markup=False, soft_wrap=True)
        self._batch: tuple[tuple[str, int], int, float] | None = None

    def say(self, line: str) -> None:
        """Print a line above the status."""
        self._console.print(line)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Show the status of `name` until the block ends, then the time that it took."""
        self._tasks.write_bytes(b"")
        start, finished = time.monotonic(), threading.Event()
        heading = f"[{self._steps.index(name) + 1}/{len(self._steps)}] {name}"

        def watch() -> None:
            while not finished.wait(1 if self._console.is_terminal else _LOG_SECONDS):
                line = heading + self._status(name, time.monotonic() - start)
                if self._console.is_terminal:
                    status.update(Text(line))
                else:
                    self.say(line)

        watcher = threading.Thread(target=watch, daemon=True)
        with self._console.status(Text(heading)) as status:
            watcher.start()
            try:
                yield
            finally:
                finished.set()
                watcher.join()
        self.seconds[name] = time.monotonic() - start
        left = f"; about {duration(later)} left" if (later := self._after(name)) else ""
        self.say(f"{heading}: {duration(self.seconds[name])}{left}")

    def _after(self, name: str) -> float:
        usual = statistics.fmean(self.seconds.values()) if self.seconds and self._alike else 0
        later = self._steps[self._steps.index(name) + 1 :]
        return sum(self.seconds.get(step, usual) for step in later)

    def _status(self, name: str, elapsed: float) -> str:
        left, detail = max(self.seconds.get(name, 0) - elapsed, 0), ""
        # The last piece is empty, or a line still being written.
        if lines := self._tasks.read_text("utf-8").split("\n")[:-1]:
            task, now = json.loads(lines[-1]), time.monotonic()
            batch = (task["label"], task["total"])
            if self._batch is None or self._batch[0] != batch or task["done"] < self._batch[1]:
                self._batch = (batch, task["done"], now)
            # Tasks found in the cache were done before the clock started, so they set no pace.
            _, first, since = self._batch
            if task["done"] > first:
                pace = (now - since) / (task["done"] - first)
                left = max(left, pace * (task["total"] - task["done"]))
            detail = f", {task['label']} {task['done']}/{task['total']}"
        left += self._after(name)
        return f": {duration(elapsed)}{detail}" + (f"; about {duration(left)} left" if left else "")
