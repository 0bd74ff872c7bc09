"""How far through a run we are, by steps or by the clock, and the learning rate that follows."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    steps: int
    seconds: float | None
    warm_up: float

    def progress(self, step: float, elapsed: float) -> float:
        """From 0 to 1, by whichever of the steps and the time budget runs out first."""
        by_clock = elapsed / self.seconds if self.seconds else 0.0
        return min(max(step / self.steps, by_clock), 1.0)

    def rate_factor(self, progress: float) -> float:
        """A linear rise, then a cosine fall to zero."""
        if progress < self.warm_up:
            return progress / self.warm_up
        return (1 + math.cos(math.pi * (progress - self.warm_up) / (1 - self.warm_up))) / 2
