"""Clocks, the floor, and the table's rows."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import numpy as np
import psutil
from PIL import Image

from retigrade.models.manifest import GRAPH_FILE, model_folder
from retigrade.models.runtime import Graph
from retigrade.parallel import map_in_order

_SAMPLED_FROM = 3  # seconds; a shorter run would hide its peak between two looks


@dataclass(frozen=True)
class Timing:
    name: str
    photographs: int
    seconds: float
    megabytes: float | None = None

    @property
    def rate(self) -> float:
        return self.photographs / self.seconds


def show(timing: Timing, *beside: Timing) -> Timing:
    """Each ratio is of the time that a photograph takes."""
    notes = [f"{other.rate / timing.rate:.2f} x {other.name}" for other in beside]
    notes += [f"{timing.megabytes:,.0f} MB"] if timing.megabytes else []
    figures = f"{timing.photographs:6,} in {timing.seconds:7.2f} s {timing.rate:6.1f}/s"
    print(f"  {timing.name:38}{figures}   {', '.join(notes)}", flush=True)
    return timing


def timed(name: str, photographs: int, work: Callable[[], object], repeats: int = 1) -> Timing:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return Timing(name, photographs, statistics.median(seconds))


def command(name: str, photographs: int, *arguments: object, repeats: int = 1) -> Timing:
    """Whole processes from a cold start. A last argument `-o` is given an empty folder."""
    peaks = [0.0]

    def run() -> None:
        with tempfile.TemporaryDirectory() as results:
            line = [sys.executable, "-m", "retigrade", *map(str, arguments)]
            line += [results] if line[-1] == "-o" else []
            process, ended = subprocess.Popen(line, stdout=subprocess.DEVNULL), Event()
            Thread(target=_watch_memory, args=(process.pid, ended, peaks), daemon=True).start()
            if process.wait():
                sys.exit(f"failed: {' '.join(line)}")
            ended.set()

    seconds = timed(name, photographs, run, repeats).seconds
    return Timing(name, photographs, seconds, max(peaks) if seconds > _SAMPLED_FROM else None)


def _watch_memory(pid: int, ended: Event, megabytes: list[float]) -> None:
    """Over the command and its workers. On Linux, a page that they share counts once."""
    while not ended.wait(1):
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            used = [p.memory_full_info() for p in (process, *process.children(recursive=True))]
            megabytes.append(sum(getattr(part, "pss", part.rss) for part in used) / 1e6)


def floor(files: Sequence[Path], models: Iterable[str | Path] = ("default",)) -> Timing:
    """Only decode at a reduced scale, resize and run the loaded models, one file to a core."""
    graphs = [Graph((model_folder(model) / GRAPH_FILE).read_bytes()) for model in models]

    def run(path: Path) -> None:
        with Image.open(path) as image:
            image.draft("RGB", (max(graph.input_size for graph in graphs),) * 2)
            for graph in graphs:
                resized = image.resize((graph.input_size,) * 2, Image.Resampling.BILINEAR)
                graph.run(np.asarray(resized, np.float32).transpose(2, 0, 1) / 255)

    list(map_in_order(run, files[:4]))
    return show(timed("floor", len(files), lambda: list(map_in_order(run, files))))
