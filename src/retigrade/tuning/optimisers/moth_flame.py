"""Moth-flame optimisation (Mirjalili 2015)."""

import numpy as np
from numpy.random import Generator

from retigrade.tuning.optimisers.base import Candidate, Optimiser, spiral


class MothFlame(Optimiser):
    """The flames are the best points so far. They go out one by one as the budget is spent."""

    def __init__(self, dimensions: int, budget: int, population: int = 6, seed: int = 0) -> None:
        super().__init__(dimensions, budget, population, seed)
        self.flames = self.points.copy()
        self.flame_values = self.values.copy()

    def _propose(self, turn: int, spent: float, random: Generator) -> Candidate:
        member = turn % self.population
        burning = round(self.population - spent * (self.population - 1))
        flame = self.flames[self.flame_values.argsort(kind="stable")[min(member, burning - 1)]]
        winding = random.uniform(-1 - spent, 1, self.dimensions)
        return Candidate(spiral(self.points[member], flame, winding), "spiral", member)

    def _learn(self, candidate: Candidate, value: float) -> None:
        super()._learn(candidate, value)
        dimmest = np.argmax(self.flame_values)
        if value < self.flame_values[dimmest]:
            self.flames[dimmest], self.flame_values[dimmest] = candidate.point, value
