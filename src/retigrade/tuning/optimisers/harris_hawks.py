"""Harris hawks optimisation (Heidari et al. 2019)."""

import numpy as np
from numpy.random import Generator

from retigrade.tuning.optimisers.base import Candidate, Optimiser, Point

_LEVY_SCALE = 0.01 * 0.6966  # Mantegna's method, for an exponent of 1.5


class HarrisHawks(Optimiser):
    """A dive that misses is followed by a zigzag, which costs an evaluation of its own."""

    def __init__(self, dimensions: int, budget: int, population: int = 6, seed: int = 0) -> None:
        super().__init__(dimensions, budget, population, seed)
        self.missed_dive: Candidate | None = None
        self.zigzags = 0

    def _propose(self, turn: int, spent: float, random: Generator) -> Candidate:
        if dive := self.missed_dive:
            across, down = random.standard_normal((2, self.dimensions))
            flight = _LEVY_SCALE * across / np.abs(down) ** (2 / 3)
            zigzag = dive.point + random.random(self.dimensions) * flight
            return Candidate(zigzag, "zigzag", dive.member)
        member = (turn - self.zigzags) % self.population
        own, prey = self.points[member], self.best_point
        energy, jump = 2 * (1 - spent) * random.uniform(-1, 1), 2 * random.random()
        if abs(energy) >= 1:
            return Candidate(self._perch(own, random), "perch", member)
        lively = abs(energy) >= 0.5
        if random.random() < 0.5:
            origin = own if lively else self.points.mean(axis=0)
            return Candidate(prey - energy * np.abs(jump * prey - origin), "dive", member)
        if lively:
            return Candidate(prey - own - energy * np.abs(jump * prey - own), "besiege", member)
        return Candidate(prey - energy * np.abs(prey - own), "besiege", member)

    def _perch(self, own: Point, random: Generator) -> Point:
        first, second = random.random((2, self.dimensions))
        if random.random() < 0.5:
            other = self.points[random.integers(self.population)]
            return np.asarray(other - first * np.abs(other - 2 * second * own))
        return np.asarray(self.best_point - self.points.mean(axis=0) - first * (2 * second - 1))

    def _learn(self, candidate: Candidate, value: float) -> None:
        if candidate.move == "zigzag":
            self.missed_dive, self.zigzags = None, self.zigzags + 1
        elif candidate.move != "dive":
            return super()._learn(candidate, value)
        elif value >= self.values[candidate.member]:
            self.missed_dive = candidate
        return self._move_if_better(candidate.member, candidate.point, value)
