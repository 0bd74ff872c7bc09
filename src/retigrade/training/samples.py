"""Choose the examples that a run uses, and see that each has its crop in the cache."""

from collections.abc import Sequence

import numpy as np
from rich.console import Console

from retigrade.datasets.crop_cache import CropCache
from retigrade.datasets.example import Example
from retigrade.jobs.progress import tallied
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


def crop_all(examples: Sequence[Example], size: int, console: Console) -> list[Sample]:
    cache = CropCache(size)
    samples = map_in_order(lambda example: Sample(example, cache.store(example.path)), examples)
    return list(tallied(samples, "Cropping", len(examples), console))
