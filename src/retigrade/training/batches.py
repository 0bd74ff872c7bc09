"""Cached crops become batches. The seed and the step fix each one, so a run resumes exactly."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, default_collate

from retigrade.datasets.crop_cache import load_crop
from retigrade.datasets.example import Example
from retigrade.datasets.other_disease import SLOW, other_disease
from retigrade.parallel import usable_cores
from retigrade.photos.photograph import Pixels
from retigrade.training import processes
from retigrade.training.augmentation import augment, resave
from retigrade.training.recipe import Recipe
from retigrade.training.task import Targets, Task

Batch = tuple[Tensor, dict[str, Tensor]]


class Draw(NamedTuple):
    sample: int
    number: int | None = None
    """Seeds the augmentation; there is none without it."""
    resaved: bool = False


@dataclass(frozen=True)
class Sample:
    example: Example
    crop: Path


class Crops(Dataset[tuple[Any, Targets]]):
    validation_batch: int | None = None
    """Where it is not the recipe's."""

    def __init__(self, samples: Sequence[Sample], recipe: Recipe, task: Task) -> None:
        self.samples = samples
        self.recipe = recipe
        self.task = task

    def __getitem__(self, draw: Draw) -> tuple[Any, Targets]:
        sample = self.samples[draw.sample]
        pixels = load_crop(sample.crop)
        if draw.number is None:
            targets = self.task.targets(sample.example)
        else:
            random = np.random.default_rng([self.recipe.seed, 1, draw.number])
            pixels, targets = self._augmented(sample, pixels, random)
            if draw.resaved:
                pixels = resave(pixels, random)
        return self.recipe.preprocessing.prepare(pixels), targets

    def _augmented(self, sample: Sample, crop: Pixels, random: Generator) -> tuple[Pixels, Targets]:
        return augment(crop, random, self.recipe.augmentation), self.task.targets(sample.example)

    def weights(self) -> NDArray[np.float64]:
        return sampling_weights([sample.example for sample in self.samples], self.recipe)

    def steps_in(self, epochs: float) -> int:
        at_once = self.recipe.batch_size * self.recipe.processes
        return math.ceil(epochs * len(self.samples) / at_once)

    def in_order(self) -> DataLoader[Any]:
        """This process's part of the samples."""
        parts = np.array_split(range(len(self.samples)), processes.count())
        draws = [Draw(index) for index in parts[processes.rank()].tolist()]
        return self._loader(draws, self.validation_batch or self.recipe.batch_size)

    def shuffled(self, first_step: int) -> DataLoader[Any]:
        """Augmented batches without end. Each closes with resaved twins of its first pictures."""
        draws = _Draws(self, first_step * processes.count(), processes.rank(), processes.count())
        return self._loader(draws, self.recipe.batch_size)

    def _loader(self, draws: Any, batch_size: int) -> DataLoader[Any]:
        on_gpu, cores = torch.cuda.is_available(), max(usable_cores() // processes.count(), 1)
        return DataLoader(
            self,
            batch_size=batch_size,
            sampler=draws,
            collate_fn=_collate_channels_last,
            num_workers=min(cores - 1, 12) if on_gpu else cores // 4,
            pin_memory=on_gpu,
        )


@dataclass(frozen=True)
class _Draws:
    """The batches are dealt to the processes in turn."""

    crops: Crops
    first_batch: int
    turn: int
    turns: int

    def __iter__(self) -> Iterator[Draw]:
        recipe = self.crops.recipe
        weights = self.crops.weights()
        distinct = recipe.batch_size - recipe.twins
        first_epoch, skipped = divmod(self.first_batch * distinct, len(weights))
        epochs = (epoch_order(weights, recipe.seed, n) for n in itertools.count(first_epoch))
        indices = itertools.islice(itertools.chain.from_iterable(epochs), skipped, None)
        draws = map(Draw, indices, itertools.count(self.first_batch * distinct))
        batches = iter(lambda: list(itertools.islice(draws, distinct)), [])
        for batch in itertools.islice(batches, self.turn, None, self.turns):
            yield from batch
            yield from (draw._replace(resaved=True) for draw in batch[: recipe.twins])


def sampling_weights(examples: Sequence[Example], recipe: Recipe) -> NDArray[np.float64]:
    """Thin the common grades of large sources: `balance` 1 makes all such groups equally likely."""
    by_disease = "other" in recipe.outputs
    groups = [(e.source, e.grade, (by_disease and other_disease(e)) or "") for e in examples]
    groups = [(source, None if other else grade, other) for source, grade, other in groups]
    sizes = Counter(groups)
    weights = np.array(
        [
            recipe.source_weights.get(source, 1)
            * (1 if other in ("", SLOW) else recipe.other_disease_weight)
            / sizes[source, grade, other] ** recipe.balance
            for source, grade, other in groups
        ]
    )
    return np.asarray(weights / weights.sum())


def epoch_order(weights: NDArray[np.float64], seed: int, epoch: int) -> list[int]:
    """Systematic resampling: each sample comes as often as its weight says, give or take one."""
    random = np.random.default_rng([seed, 0, epoch])
    shuffled = random.permutation(len(weights))
    ticks = (np.arange(len(weights)) + random.random()) / len(weights)
    picked = np.searchsorted(np.cumsum(weights[shuffled])[:-1], ticks)
    return [int(index) for index in random.permutation(shuffled[picked])]


def _collate_channels_last(items: list[tuple[Any, Targets]]) -> Batch:
    images = np.stack([image.transpose(1, 2, 0) for image, _ in items])
    targets = default_collate([targets for _, targets in items])
    return torch.from_numpy(images).permute(0, 3, 1, 2), targets
