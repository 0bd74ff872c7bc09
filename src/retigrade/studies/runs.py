"""Train and score one arm with one seed, keeping whatever is finished."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.console import Console

from retigrade.datasets.crop_cache import CropCache, load_crop
from retigrade.datasets.dataset import DataSet
from retigrade.datasets.example import Example
from retigrade.jobs.progress import tallied
from retigrade.models.calibration import Values
from retigrade.models.grader import Grader
from retigrade.models.manifest import MANIFEST_FILE, checksum
from retigrade.parallel import map_in_order
from retigrade.photos.distortions import distort
from retigrade.studies.catalogue import Arm
from retigrade.training.train import train

CLEAN = "clean"


@dataclass(frozen=True)
class Run:
    grader: Grader
    scores: dict[str, Values]
    """With the gate off: `CLEAN`, and under each distortion."""


def run_folder(root: Path, arm: Arm, seed: int, seconds: float | None, dataset: DataSet) -> Path:
    """Named for all that decides the run, so that a changed study never takes an old result,
    and studies share the runs that they have in common."""
    name = arm.recipe.network.name
    labels = [(e.path.name, e.grade, e.dme, e.split, e.source) for e in dataset.examples]
    recipe = arm.recipe.with_network(arm.recipe.network_arguments())
    content = json.dumps([recipe.model_dump(exclude={"seed"}), seconds, labels]).encode()
    content += b"".join(dataset.signatures[e.path].tobytes() for e in dataset.examples)
    return root / f"{name}-seed{seed}-{checksum(content)[:8]}"


def trained(
    folder: Path, arm: Arm, seed: int, seconds: float | None, dataset: DataSet, console: Console
) -> Grader:
    if not (folder / MANIFEST_FILE).exists():
        recipe = arm.recipe.model_copy(update={"seed": seed})
        train(dataset, recipe, folder, seconds=seconds, console=console)
    return Grader(folder)


def scored(grader: Grader, examples: Sequence[Example], condition: str, console: Console) -> Values:
    kept = grader.folder / f"scores-{condition}.npy"
    if not kept.exists():
        cache = CropCache(grader.size)

        def score(example: Example) -> float:
            pixels = load_crop(cache.store(example.path))
            if condition != CLEAN:
                pixels = distort(pixels, condition, example.path.name)
            return grader.predict(pixels).score

        scores = tallied(
            map_in_order(score, examples), f"Scoring, {condition}", len(examples), console
        )
        np.save(partial := kept.with_suffix(".partial.npy"), list(scores))
        partial.replace(kept)
    return np.asarray(np.load(kept))
