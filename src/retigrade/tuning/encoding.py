"""Between an optimiser's coordinates, from -1 to 1, and the values of Optuna's distributions."""

import math
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)


def decode(coordinate: float, distribution: BaseDistribution) -> Any:
    """Choices and whole numbers get equal bins."""
    share = (coordinate + 1) / 2
    if isinstance(distribution, CategoricalDistribution):
        choices = distribution.choices
        return choices[min(int(share * len(choices)), len(choices) - 1)]
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    start, end = _span(distribution)
    value = start + share * (end - start)
    # Rounded, so that a value comes back from `encode` as it was, and a repeat is seen as one.
    value = float(f"{math.exp(value) if distribution.log else value:.12g}")
    if step := distribution.step:
        value = distribution.low + round((value - distribution.low) / step) * step
    return min(max(value, distribution.low), distribution.high)


def encode(value: Any, distribution: BaseDistribution) -> float:
    if isinstance(distribution, CategoricalDistribution):
        share = (distribution.choices.index(value) + 0.5) / len(distribution.choices)
    else:
        assert isinstance(distribution, FloatDistribution | IntDistribution)
        start, end = _span(distribution)
        place = math.log(value) if distribution.log else value
        share = (place - start) / (end - start) if end > start else 0.5
    return min(max(2 * share - 1, -1.0), 1.0)


def _span(distribution: FloatDistribution | IntDistribution) -> tuple[float, float]:
    margin = (distribution.step or 0) / 2
    start, end = distribution.low - margin, distribution.high + margin
    return (math.log(start), math.log(end)) if distribution.log else (start, end)
