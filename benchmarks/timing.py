"""Clocks and tables that all benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

KSEED = str(Path(sys.executable).with_name("kseed"))

# The child is started from a small process: one forked from here would inherit our peak memory.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def best_time(job: Callable[[], Any], repeats: int = 3, patience: float = 3) -> tuple[float, Any]:
    """The fastest of `repeats` runs and the last result. Stops after `patience` seconds."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < patience:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def process_cost(
    command: Sequence[str | os.PathLike[str]], repeats: int = 3
) -> tuple[float, float]:
    """The fastest wall time of a whole process, and its peak resident memory in MB."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run([sys.executable, "-c", _MEASURE, *command], capture_output=True)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        runs.append([float(word) for word in done.stdout.split()])
    return min(run[0] for run in runs), max(run[1] for run in runs) * 1024 / 1e6


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row]
        print(f"| {' | '.join(cells)} |", flush=True)
