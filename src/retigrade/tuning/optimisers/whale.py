"""The whale optimisation algorithm (Mirjalili and Lewis 2016)."""

import numpy as np
from numpy.random import Generator

from retigrade.tuning.optimisers.base import Candidate, Optimiser, spiral


class Whale(Optimiser):
    def _propose(self, turn: int, spent: float, random: Generator) -> Candidate:
        member = turn % self.population
        own = self.points[member]
        if random.random() < 0.5:
            return Candidate(spiral(own, self.best_point, random.uniform(-1, 1)), "spiral", member)
        stride = 2 * (1 - spent) * random.uniform(-1, 1, self.dimensions)
        other = self.points[random.integers(self.population)]
        leader = np.where(np.abs(stride) < 1, self.best_point, other)
        distance = np.abs(2 * random.random(self.dimensions) * leader - own)
        return Candidate(leader - stride * distance, "encircle", member)
