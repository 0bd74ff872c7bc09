"""Friedman's test of whether methods rank alike across independent blocks."""

from typing import Any

import numpy as np
from scipy.stats import friedmanchisquare, rankdata

from retigrade.models.calibration import Values


def friedman_test(table: Values) -> dict[str, Any] | None:
    """Rows are methods and columns are blocks; rank 1 is the highest. None if it cannot be done."""
    table = table[:, np.isfinite(table).all(axis=0)]
    if len(table) < 3 or table.shape[1] < 2 or not np.ptp(table, axis=0).any():
        return None
    statistic, p_value = friedmanchisquare(*table)
    return {
        "chi_squared": float(statistic),
        "p_value": float(p_value),
        "blocks": table.shape[1],
        "mean_ranks": rankdata(-table, axis=0).mean(axis=1).tolist(),
    }
