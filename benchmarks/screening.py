"""Time `screen` on a folder of JPEG originals, beside the floor for the same model.

    python benchmarks/screening.py FOLDER [--repeats 3]

The floor only decodes each file at reduced scale, resizes it and runs the model.
"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from timing import command, folder_and_repeats, measure

from retigrade import Screener
from retigrade.models.manifest import GRAPH_FILE, SHIPPED_GRADER
from retigrade.models.runtime import Graph
from retigrade.parallel import map_in_order


def screen(path: Path, evidence: str) -> float:
    with tempfile.TemporaryDirectory() as results:
        return command("screen", path, "-o", results, "--evidence", evidence)


def floor(files: list[Path]) -> None:
    graph = Graph((SHIPPED_GRADER / GRAPH_FILE).read_bytes())
    size = (graph.input_size, graph.input_size)

    def run(path: Path) -> object:
        with Image.open(path) as image:
            image.draft("RGB", size)
            resized = image.resize(size, Image.Resampling.BILINEAR)
        return graph.run(np.asarray(resized, np.float32).transpose(2, 0, 1) / 255)

    list(map_in_order(run, files))


def main() -> None:
    folder, files, repeats = folder_and_repeats(__doc__)

    # Commands come first: a child's peak memory starts at its parent's size.
    starts = {
        "one photograph": lambda: screen(files[0], "referred"),
        "--help": lambda: command("--help"),
    }
    for name, work in starts.items():
        seconds, memory = measure(work, repeats)
        print(f"{name:30}{seconds:6.2f} s {memory:>30}")
    whole = {
        "command, --evidence none": lambda: screen(folder, "none"),
        "command, --evidence referred": lambda: screen(folder, "referred"),
        "Python": lambda: Screener().screen(folder),
        "floor": lambda: floor(files),
    }
    timings = {name: measure(work, repeats) for name, work in whole.items()}
    for name, (seconds, memory) in timings.items():
        ratio = seconds / timings["floor"][0]
        print(f"{name:30}{len(files) / seconds:6.1f} a second {ratio:6.2f} x floor {memory:>8}")


if __name__ == "__main__":
    main()
