"""From labelled photographs to a model folder."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rich.console import Console

from retigrade import __version__
from retigrade.datasets.dataset import DataSet
from retigrade.datasets.example import SPLITS, Example
from retigrade.models.manifest import (
    Manifest,
    TrainingRecord,
    checksum,
    model_folder,
    read_fingerprints,
)
from retigrade.photos.likeness import fingerprints
from retigrade.training.batches import Crops
from retigrade.training.gate_fitting import fit_gate
from retigrade.training.loop import as_arrays
from retigrade.training.model_folder import refuse_to_overwrite, write_model
from retigrade.training.recipe import Recipe
from retigrade.training.run import Run


def train(
    dataset: DataSet,
    recipe: Recipe,
    folder: Path,
    *,
    seconds: float | None = None,
    start_from: str | Path | None = None,
    lesions: DataSet | None = None,
    console: Console | None = None,
) -> Manifest:
    """Train, calibrate and export. The same call goes on from where a killed one stopped."""
    console = console or Console(quiet=True)
    refuse_to_overwrite(folder)
    run = Run(dataset, recipe, seconds, console, start_from=start_from, lesions=lesions)
    started_from = run.parent.title if run.parent else None
    labels = _labels(run.training), _labels(run.validation), lesions and lesions.labels(*SPLITS)
    identity = repr((run.recipe, seconds, started_from, *labels))
    checkpoint = folder / f"unfinished-{checksum(identity.encode())[:12]}.ckpt"
    folder.mkdir(parents=True, exist_ok=True)
    state = run.learn(checkpoint, console)

    console.print("Fitting thresholds and exporting.")
    record = TrainingRecord(
        recipe=run.recipe.model_dump(),
        photographs={"train": _by_source(run.examples), "val": _by_source(run.held_out)},
        started_from=started_from,
        steps=state.step,
        seconds=round(state.preparation_seconds + state.seconds),
        retigrade_version=__version__,
    )
    seen = {
        split: fingerprints(np.array([dataset.signatures[example.path] for example in part]))
        for split, part in (("train", run.examples), ("val", run.held_out))
    }
    if run.parent and start_from:  # what the earlier model learned from, this one has too
        for split, inherited in read_fingerprints(model_folder(start_from), run.parent).items():
            seen[split] += inherited
    gate = fit_gate(run.task, run.examples, run.held_out, as_arrays(state.best_outputs))
    manifest = write_model(folder, state, run.validation, record, seen, gate)
    for unfinished in folder.glob(f"{checkpoint.stem}.*"):
        unfinished.unlink()
    return manifest


def _labels(crops: Crops) -> list[tuple[str, str, object]]:
    return [(s.crop.name, s.example.source, crops.task.targets(s.example)) for s in crops.samples]


def _by_source(examples: Sequence[Example]) -> dict[str, int]:
    return dict(sorted(Counter(example.source or "all" for example in examples).items()))
