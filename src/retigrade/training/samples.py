"""Choose the examples that a run uses, and see that each has its crop in the cache."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

import numpy as np
from rich.console import Console

from retigrade.datasets.crop_cache import CropCache
from retigrade.datasets.example import Example
from retigrade.datasets.patch_cache import PatchCache
from retigrade.jobs.progress import tallied
from retigrade.parallel import map_in_order
from retigrade.training.batches import Crops, Sample
from retigrade.training.patches import Patches
from retigrade.training.recipe import Recipe
from retigrade.training.task import Task

_VALIDATION_PER_SECOND = 2  # of a time budget
_MIN_VALIDATION = 200


def validation_within_budget(examples: list[Example], seconds: float | None) -> list[Example]:
    """A short run cannot afford a long check; it takes a fixed random part."""
    if seconds is None:
        return examples
    affordable = max(_MIN_VALIDATION, int(seconds * _VALIDATION_PER_SECOND))
    kept = np.random.default_rng(0).permutation(len(examples))[:affordable]
    return [examples[index] for index in sorted(kept)]


def drawn_and_healthy(
    examples: Sequence[Example], structures: Sequence[str], most_healthy: int
) -> list[Example]:
    """Every photograph with one of the masks, and a fixed part of the healthy, evenly by source."""
    drawn = [example for example in examples if example.drawn.intersection(structures)]
    healthy = shuffled_by_source(
        examples, lambda e: e.drawn.isdisjoint(structures) and any(map(e.knows, structures))
    )
    in_turn = filter(None, chain.from_iterable(zip_longest(*healthy)))
    return [*drawn, *list(in_turn)[:most_healthy]]


def shuffled_by_source(
    examples: Sequence[Example], wanted: Callable[[Example], bool] | None = None
) -> list[list[Example]]:
    """The order is the same in every run."""
    shuffled = (examples[index] for index in np.random.default_rng(0).permutation(len(examples)))
    by_source = defaultdict(list)
    for example in filter(wanted, shuffled):
        by_source[example.source].append(example)
    return list(by_source.values())


def crop_all(examples: Sequence[Example], recipe: Recipe, task: Task, console: Console) -> Crops:
    size = recipe.preprocessing.size

    def sample(example: Example) -> Sample:
        if task.name == "masks":
            return Sample(example, PatchCache(size, task.class_names).store(example))
        return Sample(example, crops.store(example.path))

    crops = CropCache(size)
    samples = list(tallied(map_in_order(sample, examples), "Cropping", len(examples), console))
    return (Patches if task.name == "masks" else Crops)(samples, recipe, task)
