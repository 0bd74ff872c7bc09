"""The osprey algorithm (Dehghani and Trojovský 2023), and VCANet-COP's crossover variant."""

import numpy as np
from numpy.random import Generator

from retigrade.tuning.optimisers.base import Candidate, Optimiser, Point

_CROSSOVER_RATE = 0.3
_TOURNAMENT = 3
_MUTATION_SPREAD = 0.2


class Osprey(Optimiser):
    """In each iteration every member hunts, and then every member carries its catch away."""

    moves: tuple[str, ...] = ("hunt", "carry")

    def _propose(self, turn: int, spent: float, random: Generator) -> Candidate:
        phase, member = divmod(turn, self.population)
        iteration, step = divmod(phase, len(self.moves))
        move = self.moves[step]
        return Candidate(self._point(move, member, iteration + 1, random), move, member)

    def _point(self, move: str, member: int, iteration: int, random: Generator) -> Point:
        own: Point = self.points[member]
        if move == "carry":
            return own + random.uniform(-1, 1, self.dimensions) / iteration
        better = np.flatnonzero(self.values < self.values[member])
        fish: Point = self.points[random.choice(better)] if better.size else self.best_point
        dive = random.integers(1, 3, self.dimensions)
        return own + random.random(self.dimensions) * (fish - dive * own)

    def _learn(self, candidate: Candidate, value: float) -> None:
        self._move_if_better(candidate.member, candidate.point, value)


class CrossoverOsprey(Osprey):
    """Each iteration also breeds a child for each member, which may replace the worst."""

    moves: tuple[str, ...] = (*Osprey.moves, "breed")

    def _point(self, move: str, member: int, iteration: int, random: Generator) -> Point:
        if move != "breed":
            return super()._point(move, member, iteration, random)
        first, second = self._tournament(random), self._tournament(random)
        child = np.where(random.random(self.dimensions) <= _CROSSOVER_RATE, first, second)
        mutates = random.random(self.dimensions) < 1 / self.dimensions
        return child + mutates * random.normal(0, _MUTATION_SPREAD, self.dimensions)

    def _tournament(self, random: Generator) -> Point:
        entrants = random.permutation(self.population)[:_TOURNAMENT]
        winner: Point = self.points[entrants[self.values[entrants].argmin()]]
        return winner

    def _learn(self, candidate: Candidate, value: float) -> None:
        member = int(self.values.argmax()) if candidate.move == "breed" else candidate.member
        self._move_if_better(member, candidate.point, value)
