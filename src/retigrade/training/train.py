"""From labelled photographs to a model folder."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from rich.console import Console

from retigrade import __version__
from retigrade.datasets.dataset import DataSet
from retigrade.datasets.example import Example
from retigrade.models.manifest import (
    Manifest,
    TrainingRecord,
    checksum,
    model_folder,
    read_fingerprints,
)
from retigrade.networks.layers.linear_head import LinearHead
from retigrade.photos.likeness import fingerprints
from retigrade.training.batches import Crops
from retigrade.training.findings import Findings
from retigrade.training.grading import Grading
from retigrade.training.loop import Learner, fit
from retigrade.training.model_folder import refuse_to_overwrite, write_model
from retigrade.training.progress import TrainingProgress
from retigrade.training.recipe import Recipe
from retigrade.training.samples import crop_all, validation_within_budget
from retigrade.training.schedule import Schedule
from retigrade.training.stages import prepare
from retigrade.training.starting_point import starting_point
from retigrade.training.task import Task


def train(
    dataset: DataSet,
    recipe: Recipe,
    folder: Path,
    *,
    seconds: float | None = None,
    start_from: str | Path | None = None,
    console: Console | None = None,
) -> Manifest:
    """Train, calibrate and export. The same call goes on from where a killed one stopped."""
    console = console or Console(quiet=True)
    refuse_to_overwrite(folder)
    torch.manual_seed(recipe.seed)
    task_name = recipe.task or dataset.task
    examples = dataset.split("train", task_name)
    held_out = validation_within_budget(dataset.split("val", task_name), seconds)
    task: Task = Grading(recipe) if task_name == "grading" else Findings.common_in(examples, recipe)
    task.require_variety(examples, "training")
    task.require_variety(held_out, "validation")
    network, recipe, parent = starting_point(recipe, task, examples, start_from)

    size = recipe.preprocessing.size
    training = Crops(crop_all(examples, size, console), recipe, task)
    validation = Crops(crop_all(held_out, size, console), recipe, task)
    schedule = Schedule(
        steps=recipe.steps or training.steps_in(recipe.epochs),
        seconds=seconds,
        warm_up=recipe.warm_up,
        decays=recipe.rate_schedule == "cosine",
        fade_steps=training.steps_in(recipe.fade_epochs),
    )

    started_from = parent.title if parent else None
    run = repr((recipe, seconds, started_from, _labels(training), _labels(validation)))
    checkpoint = folder / f"unfinished-{checksum(run.encode())[:12]}.ckpt"
    stage_checkpoint = checkpoint.with_suffix(".stage")
    folder.mkdir(parents=True, exist_ok=True)
    preparation_seconds = 0.0
    if checkpoint.exists():
        console.print("Going on from the last checkpoint.")
    elif parent is None:
        for head in network.parts(LinearHead):
            head.start_at(task.starting_outputs(examples))
        preparation_seconds = prepare(network, training, schedule, stage_checkpoint)
    with TrainingProgress(console, task.merit_name) as progress:
        learner = Learner(network, training, validation, schedule, progress)
        learner.state.preparation_seconds = preparation_seconds
        state = fit(learner, checkpoint)

    console.print("Fitting thresholds and exporting.")
    record = TrainingRecord(
        recipe=recipe.model_dump(),
        photographs={"train": _by_source(examples), "val": _by_source(held_out)},
        started_from=started_from,
        steps=state.step,
        seconds=round(state.preparation_seconds + state.seconds),
        retigrade_version=__version__,
    )
    seen = {
        split: fingerprints(np.array([dataset.signatures[example.path] for example in part]))
        for split, part in (("train", examples), ("val", held_out))
    }
    if parent and start_from:  # what the earlier model learned from, this one has too
        for split, inherited in read_fingerprints(model_folder(start_from), parent).items():
            seen[split] += inherited
    manifest = write_model(folder, state, validation, record, seen)
    checkpoint.unlink(missing_ok=True)
    stage_checkpoint.unlink(missing_ok=True)
    return manifest


def _labels(crops: Crops) -> list[tuple[str, str, object]]:
    return [(s.crop.name, s.example.source, crops.task.targets(s.example)) for s in crops.samples]


def _by_source(examples: Sequence[Example]) -> dict[str, int]:
    return dict(sorted(Counter(example.source or "all" for example in examples).items()))
