"""The ask-and-tell interface that every optimiser shares."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from retigrade.errors import RetigradeError

Point = NDArray[np.float64]

START = "start"


@dataclass(frozen=True)
class Candidate:
    point: Point
    move: str
    member: int
    """The member of the population that makes the move."""


class Optimiser:
    """Minimises over [-1, 1] in each coordinate.

    Only `tell` changes the population, and `ask` draws from the evaluation's number. So several
    candidates may be out at once, and telling the same results again rebuilds a search.
    """

    def __init__(self, dimensions: int, budget: int, population: int = 6, seed: int = 0) -> None:
        if population < 2 or min(dimensions, budget) < 1:
            raise RetigradeError("an optimiser needs a dimension, an evaluation and two members")
        self.dimensions = dimensions
        self.budget = budget
        self.population = population
        self.seed = seed
        self.points = np.random.default_rng([seed, 0]).uniform(-1, 1, (population, dimensions))
        self.values = np.full(population, np.inf)
        self.best_point: Point = self.points[0].copy()
        self.best_value = np.inf

    def ask(self, number: int, redraw: int = 0) -> Candidate:
        """What evaluation `number` should try, counting from 0. Each `redraw` gives another."""
        if number < self.population and not redraw:
            return Candidate(self.points[number].copy(), START, number)
        random = np.random.default_rng([self.seed, 1, number, redraw])
        if number < self.population:
            return Candidate(random.uniform(-1, 1, self.dimensions), START, number)
        candidate = self._propose(number - self.population, min(number / self.budget, 1), random)
        return replace(candidate, point=candidate.point.clip(-1, 1))

    def tell(self, candidate: Candidate, value: float) -> None:
        """A failed evaluation scores infinity, as does one that is not a number."""
        value = np.inf if np.isnan(value) else value
        if value < self.best_value:
            self.best_point, self.best_value = candidate.point, value
        self._learn(candidate, value)

    def minimise(self, function: Callable[[Point], float]) -> Point:
        """Spend the budget, and give each evaluation's value."""
        values = np.empty(self.budget)
        for number in range(self.budget):
            candidate = self.ask(number)
            values[number] = function(candidate.point.copy())
            self.tell(candidate, values[number])
        return values

    def _propose(self, turn: int, spent: float, random: Generator) -> Candidate:
        """`turn` counts from the end of the first population; `spent` is the budget's share."""
        raise NotImplementedError

    def _learn(self, candidate: Candidate, value: float) -> None:
        if candidate.move == START:
            self._move_if_better(candidate.member, candidate.point, value)
        else:
            self._move(candidate.member, candidate.point, value)

    def _move(self, member: int, point: Point, value: float) -> None:
        self.points[member], self.values[member] = point, value

    def _move_if_better(self, member: int, point: Point, value: float) -> None:
        if value < self.values[member]:
            self._move(member, point, value)


def spiral(point: Point, centre: Point, winding: Point | float) -> Point:
    """Mirjalili's logarithmic spiral, which whales and moths both fly."""
    reach = np.exp(winding) * np.cos(2 * np.pi * winding)
    return np.asarray(centre + np.abs(centre - point) * reach)
