"""From labelled photographs to a model folder."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
from rich.console import Console

from retigrade import __version__
from retigrade.datasets.dataset import DataSet
from retigrade.errors import RetigradeError
from retigrade.grades import GRADE_NAMES
from retigrade.models.manifest import (
    GRAPH_FILE,
    MANIFEST_FILE,
    WEIGHTS_FILE,
    Manifest,
    TrainingRecord,
    checksum,
    model_folder,
    read_manifest,
    read_verified,
)
from retigrade.networks import Network, create_network, full_options
from retigrade.networks.layers.linear_head import LinearHead
from retigrade.networks.outputs import ALL_OUTPUTS
from retigrade.training.batches import Crops, Sample
from retigrade.training.export import to_onnx, to_safetensors
from retigrade.training.grading import Grading
from retigrade.training.hardware import freeze
from retigrade.training.history import CURVES_FILE, HISTORY_FILE, history_files
from retigrade.training.loop import Learner, RunState, as_arrays, fit
from retigrade.training.progress import TrainingProgress
from retigrade.training.recipe import NetworkChoice, Recipe
from retigrade.training.samples import crop_all, validation_within_budget
from retigrade.training.schedule import Schedule
from retigrade.training.stages import prepare

_EXPORT_CHECKS = 4  # photographs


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
    _refuse_to_overwrite(folder)
    torch.manual_seed(recipe.seed)
    parent = None
    if start_from is None:
        recipe = _without_untaught(recipe, Grading(recipe).taught_outputs(dataset.split("train")))
        network = create_network(**recipe.network.model_dump())
    else:
        network, parent = load_network(start_from)
        inherited = {
            "network": NetworkChoice(**parent.network),
            "preprocessing": parent.preprocessing,
        }
        recipe = recipe.model_copy(update=inherited)
    if parent or recipe.network.pretrained:  # freezing random weights would only cripple them
        freeze(network, recipe)

    size, task = recipe.preprocessing.size, Grading(recipe)
    held_out = validation_within_budget(dataset.split("val"), seconds)
    validation = Crops(crop_all(held_out, size, "validation", console), recipe, task)
    training = Crops(crop_all(dataset.split("train"), size, "training", console), recipe, task)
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
            head.start_at(task.starting_outputs([sample.example for sample in training.samples]))
        preparation_seconds = prepare(network, training, schedule, stage_checkpoint)
    with TrainingProgress(console) as progress:
        learner = Learner(network, training, validation, schedule, progress)
        learner.state.preparation_seconds = preparation_seconds
        state = fit(learner, checkpoint)

    console.print("Fitting cut points and exporting.")
    record = TrainingRecord(
        recipe=recipe.model_dump(),
        photographs={"train": _by_source(training.samples), "val": _by_source(validation.samples)},
        started_from=started_from,
        steps=state.step,
        seconds=round(state.preparation_seconds + state.seconds),
        retigrade_version=__version__,
    )
    manifest = _write_model(folder, state, validation, task, record)
    checkpoint.unlink(missing_ok=True)
    stage_checkpoint.unlink(missing_ok=True)
    return manifest


def load_network(model: str | Path) -> tuple[Network, Manifest]:
    """A model folder's weights as a torch module."""
    folder = model_folder(model)
    manifest = read_manifest(folder)
    network = create_network(**manifest.network)
    network.load_state_dict(safetensors.torch.load(read_verified(folder, manifest, WEIGHTS_FILE)))
    return network, manifest


def _without_untaught(recipe: Recipe, taught: set[str]) -> Recipe:
    """An output that nothing teaches would be noise that screening takes for a finding."""
    given = recipe.network.model_dump()
    options = full_options(**given)
    if options.get("masks") and "masks" not in taught:
        raise RetigradeError("these labels cannot teach masks; set masks=0")
    asked = options["outputs"]
    if not isinstance(asked, list | tuple):
        raise RetigradeError(f'outputs takes a list, such as ["logits", "score"], not {asked!r}')
    untaught = [name for name in ALL_OUTPUTS if name not in taught]
    kept = [name for name in asked if name not in untaught]
    if len(kept) == len(asked):
        return recipe
    if not {"logits", "score"} & set(map(str, kept)):
        raise RetigradeError("the loss weights leave none of the network's grade outputs to learn")
    return recipe.with_network(given | {"outputs": kept})


def _refuse_to_overwrite(folder: Path) -> None:
    if (folder / MANIFEST_FILE).exists():
        raise RetigradeError(f"{folder} already holds a model; remove it or choose another folder")
    interrupted = any(folder.glob("unfinished-*.ckpt"))
    for name in (GRAPH_FILE, WEIGHTS_FILE, HISTORY_FILE, CURVES_FILE):
        if (folder / name).exists() and not interrupted:
            raise RetigradeError(f"{folder / name} is in the way; move it or choose another folder")


def _labels(crops: Crops) -> list[tuple[str, str, object]]:
    return [(s.crop.name, s.example.source, crops.task.targets(s.example)) for s in crops.samples]


def _by_source(samples: Sequence[Sample]) -> dict[str, int]:
    return dict(sorted(Counter(sample.example.source or "all" for sample in samples).items()))


def _write_model(
    folder: Path, state: RunState, validation: Crops, task: Grading, record: TrainingRecord
) -> Manifest:
    """The manifest comes last, so that a folder that has one is whole."""
    arguments = task.recipe.network.model_dump(exclude={"pretrained"})
    network = create_network(**arguments)
    network.load_state_dict(state.best_weights)
    images = [
        validation[index, None][0] for index in range(len(validation.samples))[:_EXPORT_CHECKS]
    ]
    files = {GRAPH_FILE: to_onnx(network, images), WEIGHTS_FILE: to_safetensors(state.best_weights)}

    outputs, examples = as_arrays(state.best_outputs), [s.example for s in validation.samples]
    calibration = task.calibrate(outputs, examples)
    manifest = Manifest(
        name=folder.resolve().name,
        task="grading",
        class_names=GRADE_NAMES,
        network=arguments,
        preprocessing=task.recipe.preprocessing,
        calibration=calibration,
        training=record,
        figures=task.figures(outputs, examples, calibration),
        checksums={name: checksum(content) for name, content in files.items()},
    )
    for name, content in (files | history_files(state.history)).items():
        (folder / name).write_bytes(content)
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
    return manifest
