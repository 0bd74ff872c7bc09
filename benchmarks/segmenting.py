"""Time `segment` on a folder of JPEG originals, beside the floor for the same models.

    python benchmarks/segmenting.py FOLDER [--repeats 3]

The floor only decodes each file at reduced scale, resizes it and runs the models.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from timing import command, folder_and_repeats, measure

from retigrade import Segmenter
from retigrade.models.manifest import GRAPH_FILE, model_folder
from retigrade.models.runtime import Graph
from retigrade.parallel import usable_cores

CHOICES = {"all structures": (), "lesions": ("lesions",)}


def segment(path: Path, only: tuple[str, ...]) -> float:
    with tempfile.TemporaryDirectory() as results:
        return command("segment", path, "-o", results, *(f"--only={name}" for name in only))


def in_python(segmenter: Segmenter, files: list[Path]) -> None:
    """One after another, so that this is the wait for each."""
    for path in files:
        found = segmenter.segment(path)
        _ = [found.mask(name) for name in segmenter.outlined], found.measurements


def floor(graphs: list[Graph], files: list[Path]) -> None:
    for path in files:
        with Image.open(path) as image:
            image.draft("RGB", (max(graph.input_size for graph in graphs),) * 2)
            for graph in graphs:
                resized = image.resize((graph.input_size,) * 2, Image.Resampling.BILINEAR)
                graph.run(np.asarray(resized, np.float32).transpose(2, 0, 1) / 255)


def main() -> None:
    folder, files, repeats = folder_and_repeats(__doc__)

    # Commands come first: a child's peak memory starts at its parent's size.
    timings = {}
    for choice, only in CHOICES.items():
        seconds, memory = measure(partial(segment, folder, only), repeats)
        timings[choice] = {
            "command, a folder": (seconds / len(files), memory),
            "command, one, cold": measure(partial(segment, files[0], only), repeats),
        }
    for choice, only in CHOICES.items():
        segmenter = Segmenter(only=only)
        stored = [(model_folder(model) / GRAPH_FILE).read_bytes() for model in segmenter.models]
        graphs = [Graph(graph, usable_cores()) for graph in stored]
        warm = {"Python": partial(in_python, segmenter), "floor": partial(floor, graphs)}
        for name, work in warm.items():
            work(files[:1])
            seconds, _ = measure(partial(work, files), repeats)
            timings[choice][name] = seconds / len(files), ""
        for name, (seconds, memory) in timings[choice].items():
            ratio = seconds / timings[choice]["floor"][0]
            print(f"{choice:16}{name:20}{seconds:6.2f} s each {ratio:6.2f} x floor {memory:>8}")


if __name__ == "__main__":
    main()
