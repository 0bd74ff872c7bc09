"""Write a trained network as a model folder, and read one back into PyTorch."""

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch

from retigrade.errors import RetigradeError
from retigrade.models.gate import Gate
from retigrade.models.manifest import (
    FINGERPRINT_FILES,
    GRAPH_FILE,
    MANIFEST_FILE,
    WEIGHTS_FILE,
    Manifest,
    TrainingRecord,
    checksum,
    model_folder,
    read_manifest,
    read_verified,
    write_model_files,
)
from retigrade.networks import Network, create_network
from retigrade.training.batches import Crops, Draw
from retigrade.training.export import to_onnx, to_safetensors
from retigrade.training.history import CURVES_FILE, HISTORY_FILE, history_files
from retigrade.training.loop import RunState, as_arrays

_EXPORT_CHECKS = 4  # photographs


def load_network(model: str | Path) -> tuple[Network, Manifest]:
    """A model folder's weights as a torch module."""
    folder = model_folder(model)
    manifest = read_manifest(folder)
    network = create_network(**manifest.network)
    network.load_state_dict(safetensors.torch.load(read_verified(folder, manifest, WEIGHTS_FILE)))
    return network, manifest


def refuse_to_overwrite(folder: Path) -> None:
    if (folder / MANIFEST_FILE).exists():
        raise RetigradeError(f"{folder} already holds a model; remove it or choose another folder")
    interrupted = any(folder.glob("unfinished-*.ckpt"))
    for name in (GRAPH_FILE, WEIGHTS_FILE, HISTORY_FILE, CURVES_FILE, *FINGERPRINT_FILES.values()):
        if (folder / name).exists() and not interrupted:
            raise RetigradeError(f"{folder / name} is in the way; move it or choose another folder")


def write_model(
    folder: Path,
    state: RunState,
    validation: Crops,
    record: TrainingRecord,
    seen: Mapping[str, bytes],
    gate: Gate | None = None,
) -> Manifest:
    recipe, task = validation.recipe, validation.task
    # Every option is spelled out, so that the folder does not depend on tomorrow's defaults.
    arguments = recipe.network_arguments()
    del arguments["pretrained"]
    network = create_network(**arguments)
    network.load_state_dict(state.best_weights)
    checked = range(min(len(validation.samples), _EXPORT_CHECKS))
    files = {
        GRAPH_FILE: to_onnx(network, [validation[Draw(index)][0] for index in checked]),
        WEIGHTS_FILE: to_safetensors(state.best_weights),
        **{FINGERPRINT_FILES[split]: content for split, content in seen.items()},
    }
    fitted = task.fit(as_arrays(state.best_outputs), [s.example for s in validation.samples])
    manifest = Manifest(
        name=folder.resolve().name,
        task=task.name,
        class_names=task.class_names,
        network=arguments,
        preprocessing=recipe.preprocessing,
        calibration=fitted.calibration and fitted.calibration.model_copy(update={"gate": gate}),
        youden_thresholds=fitted.youden_thresholds,
        mask_thresholds=fitted.mask_thresholds,
        training=record,
        figures=fitted.figures,
        checksums={name: checksum(content) for name, content in files.items()},
    )
    write_model_files(folder, manifest, files | history_files(state.history))
    return manifest
