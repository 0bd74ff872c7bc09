"""How far through a run we are, by steps or by the clock, and the rate and fade that follow."""

import math
from dataclasses import dataclass

SAVE_EVERY = 20.0  # seconds

_MAX_FADE = 0.3  # of a run, so that most of a short one trains the network that is saved


@dataclass(frozen=True)
class Schedule:
    steps: int
    seconds: float | None
    warm_up: float = 0.0
    decays: bool = True
    fade_steps: int = 0

    def progress(self, step: float, elapsed: float) -> float:
        """From 0 to 1, by whichever of the steps and the time budget runs out first."""
        by_clock = elapsed / self.seconds if self.seconds else 0.0
        return min(max(step / self.steps, by_clock), 1.0)

    def rate_factor(self, progress: float) -> float:
        """A linear rise, then a constant or a cosine fall to zero."""
        if progress < self.warm_up:
            return progress / self.warm_up
        if not self.decays:
            return 1.0
        return (1 + math.cos(math.pi * (progress - self.warm_up) / (1 - self.warm_up))) / 2

    def fade(self, step: int, progress: float) -> float:
        """The share that new layers have taken over from a pretrained stem."""
        if step >= self.fade_steps:
            return 1.0
        return min(max(step / self.fade_steps, progress / _MAX_FADE), 1.0)
