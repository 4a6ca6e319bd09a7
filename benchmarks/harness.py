"""What the benchmarks share: a stopwatch, and the page that each one writes."""

import contextlib
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).with_name("results")


@dataclass(frozen=True)
class Timing:
    """Seconds of processor time in this process, seconds on the clock, and what was returned."""

    cpu: float
    wall: float
    result: Any


def timed(work: Callable[[], Any], repeats: int = 1) -> Timing:
    """Run ``work`` with one BLAS thread, and keep the quickest of ``repeats`` runs."""
    timings = []
    with threadpool_limits(1):
        for _ in range(repeats):
            cpu, wall = time.process_time(), time.perf_counter()
            result = work()
            timings.append(Timing(time.process_time() - cpu, time.perf_counter() - wall, result))
    return min(timings, key=lambda timing: timing.cpu)


def watch(*arguments: str | Path) -> dict[str, float]:
    """Run a riskbook command, and watch the time and memory of all its processes together."""
    start, peak, cpu = time.perf_counter(), 0, {}
    with psutil.Popen([sys.executable, "-m", "riskbook", *arguments]) as command:
        while command.poll() is None:
            memory = 0
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [command, *command.children(recursive=True)]:
                    memory += process.memory_info().rss
                    cpu[process.pid] = sum(process.cpu_times()[:2])
            peak = max(peak, memory)
            time.sleep(0.5)
    if command.returncode:
        sys.exit(f"riskbook {arguments[0]} failed.")
    seconds = time.perf_counter() - start
    return {"Clock, s": seconds, "CPU, s": sum(cpu.values()), "Peak memory, GB": peak / 1e9}


def write(topic: str, title: str, *parts: str | pd.DataFrame, command: str | None = None) -> None:
    """Write ``results/<topic>.md``: paragraphs and tables, then the command and the hardware.

    A table's index is left out, and its numbers are shown to three significant digits unless they
    are already text.
    """
    blocks = [part if isinstance(part, str) else _markdown(part) for part in parts]
    footer = f"Measured by `{command or f'python -m benchmarks.{topic}'}` on {hardware()}."
    page = "\n\n".join([f"## {title}", *blocks, footer]) + "\n"
    (RESULTS / f"{topic}.md").write_text(page, encoding="utf-8")
    sys.stdout.write(page)


def hardware() -> str:
    """Describe this machine and the commit being measured."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    commit = subprocess.check_output(
        ["git", "rev-parse", "--short", "HEAD"], cwd=RESULTS, text=True
    )
    return (
        f"{os.cpu_count()} cores of {names[0] if names else platform.machine()}, "
        f"Python {platform.python_version()}, commit {commit.strip()}"
    )


def _markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join("| " + " | ".join(map(_cell, row)) + " |" for row in rows)


def _cell(value: Any) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return str(value)
