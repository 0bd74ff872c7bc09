"""What the benchmarks share. It needs a Unix system, for the peak memory of a process."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from retigrade.parallel import usable_cores
from retigrade.photos.discovery import find_photographs


def command(*arguments: object) -> float:
    """Run a whole process from a cold start, and give its peak memory in MB."""
    line = [sys.executable, "-m", "retigrade", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(line, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(line)}")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure(work: Callable[[], object], repeats: int) -> tuple[float, str]:
    """The median seconds, and the peak memory if the work reports one."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), f"{result:.0f} MB" if isinstance(result, float) else ""


def folder_and_repeats(about: str | None) -> tuple[Path, list[Path], int]:
    """From the command line, with the folder's photographs."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    files = list(find_photographs(arguments.folder))
    print(f"{len(files)} photographs, {usable_cores()} cores, median of {arguments.repeats}")
    return arguments.folder, files, arguments.repeats
