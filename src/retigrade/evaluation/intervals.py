"""95 % intervals, by resampling patients: a patient's photographs are not independent."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypedDict, TypeVar

import numpy as np

from retigrade.evaluation.metrics import Grades, once_each
from retigrade.models.calibration import Values

Key = TypeVar("Key")

RESAMPLES = 1000
_AT_ONCE = 100


class Estimate(TypedDict):
    value: float | None
    low: float | None
    high: float | None


def numbered(keys: Sequence[Hashable]) -> Grades:
    """Equal keys get equal numbers, counting from 0."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def bootstrap(
    measure: Callable[[Values], Mapping[Key, Values]],
    patients: Sequence[Hashable],
    decimals: int = 4,
) -> dict[Key, Estimate]:
    """`measure` takes rows of weights over photographs, whose patients are given."""
    owners = numbered(patients)
    count = int(owners.max()) + 1
    random = np.random.default_rng(0)
    resampled = [
        measure(random.multinomial(count, np.full(count, 1 / count), _AT_ONCE)[:, owners] * 1.0)
        for _ in range(RESAMPLES // _AT_ONCE)
    ]
    return {
        key: _estimate(value[0], np.concatenate([part[key] for part in resampled]), decimals)
        for key, value in measure(once_each(len(owners))).items()
    }


def _estimate(value: float, resampled: Values, decimals: int) -> Estimate:
    if not np.isfinite(value):
        return {"value": None, "low": None, "high": None}
    low, high = np.nanpercentile(resampled, [2.5, 97.5]).round(decimals).tolist()
    return {"value": round(float(value), decimals), "low": low, "high": high}
