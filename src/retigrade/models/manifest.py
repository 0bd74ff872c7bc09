"""A model folder's `model.json`: what the weights mean, and where they came from."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from retigrade.errors import RetigradeError, describe_invalid
from retigrade.models.calibration import Calibration, MaskThreshold, TaskName
from retigrade.photos.preprocessing import Preprocessing
from retigrade.settings import Settings

FORMAT_VERSION = 3
MANIFEST_FILE = "model.json"
GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "model.safetensors"
FINGERPRINT_FILES = {"train": "train.fingerprints", "val": "val.fingerprints"}
_SHIPPED = Path(__file__).parent.parent / "weights"
SHIPPED_GRADER = _SHIPPED / "grader"
SHIPPED_MASK_MODELS = {
    f"default-{name}": _SHIPPED / name for name in ("lesions", "vessels", "landmarks")
}


class TrainingRecord(Settings):
    """Counts only: a model folder can be shared without naming a patient or a file."""

    recipe: dict[str, Any]
    photographs: dict[str, dict[str, int]]
    """By split, then by source."""
    started_from: str | None
    steps: int
    seconds: int
    retigrade_version: str


class Manifest(Settings):
    format_version: int = FORMAT_VERSION
    name: str
    task: TaskName
    class_names: tuple[str, ...]
    network: dict[str, Any]
    """The arguments of `create_network`."""
    preprocessing: Preprocessing
    calibration: Calibration | None
    """Only a grader has one."""
    youden_thresholds: dict[str, float]
    """For each class's probability against the rest, where validation had both kinds."""
    mask_thresholds: dict[str, MaskThreshold] = Field(default_factory=dict)
    training: TrainingRecord
    figures: dict[str, dict[str, float]]
    """Measured on the validation photographs: `all` of them, and by source; or by structure."""
    checksums: dict[str, str]
    """SHA-256, by file name."""

    @property
    def title(self) -> str:
        """Names the weights and the cut points, since either changes results."""
        fitted = "mask_thresholds" if self.mask_thresholds else "calibration"
        content = self.checksums.get(GRAPH_FILE, "") + self.model_dump_json(include={fitted})
        return f"{self.name} {checksum(content.encode())[:8]}"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def model_folder(model: str | Path) -> Path:
    if isinstance(model, Path):
        return model
    return {"default": SHIPPED_GRADER, **SHIPPED_MASK_MODELS}.get(model, Path(model))


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    if not path.is_file():
        raise RetigradeError(f"{folder} is not a model folder: it has no {MANIFEST_FILE}")
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise RetigradeError(f"{folder} was made by a newer retigrade; upgrade to use it")
        return Manifest.model_validate(stored)
    except ValidationError as error:
        raise RetigradeError(f"{path} is damaged: {describe_invalid(error)}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise RetigradeError(f"{path} is damaged: it is not a model's description") from error


def read_verified(folder: Path, manifest: Manifest, name: str) -> bytes:
    if not (folder / name).is_file():
        raise RetigradeError(f"the model in {folder} is damaged: {name} is missing")
    content = (folder / name).read_bytes()
    if checksum(content) != manifest.checksums.get(name):
        raise RetigradeError(f"the model in {folder} is damaged: {name} fails its checksum")
    return content


def read_fingerprints(folder: Path, manifest: Manifest) -> dict[str, bytes]:
    """By split, those of the photographs that the model was trained or calibrated on."""
    return {
        split: read_verified(folder, manifest, name) for split, name in FINGERPRINT_FILES.items()
    }


def write_model_files(folder: Path, manifest: Manifest, files: Mapping[str, bytes]) -> None:
    """The manifest comes last, so that a folder that has one is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / Path(name).name).write_bytes(content)
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
