"""Particle swarm optimisation (Kennedy and Eberhart 1995), with Clerc's constriction."""

import numpy as np
from numpy.random import Generator

from retigrade.tuning.optimisers.base import START, Candidate, Optimiser

_INERTIA = 0.729
_PULL = 1.494
_TOP_SPEED = 1.0  # half the range


class ParticleSwarm(Optimiser):
    """`points` are each particle's own best. A velocity is the step really taken, within bounds."""

    def __init__(self, dimensions: int, budget: int, population: int = 6, seed: int = 0) -> None:
        super().__init__(dimensions, budget, population, seed)
        self.positions = self.points.copy()
        self.velocities = np.zeros_like(self.points)

    def _propose(self, turn: int, spent: float, random: Generator) -> Candidate:
        member = turn % self.population
        position = self.positions[member]
        pulls = _PULL * random.random((2, self.dimensions))
        velocity = (
            _INERTIA * self.velocities[member]
            + pulls[0] * (self.points[member] - position)
            + pulls[1] * (self.best_point - position)
        )
        return Candidate(position + velocity.clip(-_TOP_SPEED, _TOP_SPEED), "fly", member)

    def _learn(self, candidate: Candidate, value: float) -> None:
        member = candidate.member
        if candidate.move != START:
            self.velocities[member] = candidate.point - self.positions[member]
        self.positions[member] = candidate.point
        self._move_if_better(member, candidate.point, value)
