"""Choose the examples that a run uses, and see that each has its crop in the cache."""

from collections.abc import Sequence

import numpy as np
from rich.console import Console
from rich.progress import track

from retigrade.datasets.crop_cache import CropCache
from retigrade.datasets.example import Example
from retigrade.errors import NotFundusError, RetigradeError, UnreadableError
from retigrade.grades import REFERABLE_GRADE
from retigrade.parallel import map_in_order
from retigrade.training.batches import Sample

_VALIDATION_PER_SECOND = 2  # of a time budget
_MIN_VALIDATION = 200


def validation_within_budget(examples: list[Example], seconds: float | None) -> list[Example]:
    """A short run cannot afford a long check; it takes a fixed random part."""
    if seconds is None:
        return examples
    affordable = max(_MIN_VALIDATION, int(seconds * _VALIDATION_PER_SECOND))
    kept = np.random.default_rng(0).permutation(len(examples))[:affordable]
    return [examples[index] for index in sorted(kept)]


def crop_all(
    examples: Sequence[Example], size: int, purpose: str, console: Console
) -> list[Sample]:
    """Files that cannot be read are named and left out."""
    cache = CropCache(size)

    def crop(example: Example) -> Sample | None:
        try:
            return Sample(example, cache.store(example.path))
        except (UnreadableError, NotFundusError) as error:
            console.print(f"Left out {example.path}: {error}", markup=False)
            return None

    cropped = track(
        map_in_order(crop, examples),
        f"Cropping {purpose} photographs",
        total=len(examples),
        console=console,
        transient=True,
    )
    samples = [sample for sample in cropped if sample]
    grades = [sample.example.grade for sample in samples if sample.example.grade is not None]
    # Otherwise the model, or its cut points, could call every eye healthy and score perfectly.
    if len({grade >= REFERABLE_GRADE for grade in grades}) < 2:
        raise RetigradeError(
            f"the {len(samples)} {purpose} photographs must include both grades 0-1 and "
            "grades 2-4; add photographs, or give a 'split' column"
        )
    return samples
