"""Which photographs an evaluation scores, and whether the model has met them before."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from retigrade.datasets.dataset import DataSet
from retigrade.datasets.example import SPLITS, Example
from retigrade.errors import RetigradeError
from retigrade.models.manifest import FINGERPRINT_FILES, Manifest, model_folder, read_fingerprints
from retigrade.photos.likeness import has_fingerprint

METRICS_FILE = "metrics.json"
PREDICTIONS_FILE = "predictions.csv"


def in_split(dataset: DataSet, split: str | None) -> tuple[str, list[Example]]:
    """By default the test split where there is one, else everything."""
    split = split or ("test" if "test" in dataset.given_splits else "all")
    if split not in (*SPLITS, "all"):
        raise RetigradeError(f"no split {split!r}; give {', '.join(SPLITS)} or all")
    return split, [example for example in dataset.examples if split in (example.split, "all")]


def seen_before(
    models: Mapping[str | Path, Manifest], dataset: DataSet, examples: Sequence[Example]
) -> dict[str, int]:
    """How many of the photographs, or their copies, the models were trained or calibrated on."""
    stored = [read_fingerprints(model_folder(model), about) for model, about in models.items()]
    joined = {split: b"".join(each[split] for each in stored) for split in FINGERPRINT_FILES}
    return {
        split: sum(has_fingerprint(prints, dataset.signatures[e.path]) for e in examples)
        for split, prints in joined.items()
    }
