"""The figures by which optimisers are compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import rankdata

from retigrade.models.calibration import Values
from retigrade.studies.friedman import friedman_test

SUCCESS = 0.05
"""A run succeeds if it ends within this share of the gap from the floor to a random point."""
CONVERGED = 0.01
"""It has converged once it is within this share of that gap from where it ends."""


@dataclass(frozen=True)
class Contest:
    optimisers: tuple[str, ...]
    problems: tuple[str, ...]
    population: int
    values: Values
    """By optimiser, problem, seed and evaluation."""
    floor: float
    """The true minimum or, where it is unknown, the best that any run found."""

    @cached_property
    def curves(self) -> Values:
        return np.minimum.accumulate(self.values, axis=-1)

    def summary(self) -> dict[str, Any]:
        """Blocks are problems or, if there is only one, seeds."""
        finals, gaps = self.curves[..., -1], self._gaps()[:, None]
        succeeded = finals - self.floor <= SUCCESS * gaps
        converged = 1 + (self.curves <= (finals + CONVERGED * gaps)[..., None]).argmax(axis=-1)
        by_problem = len(self.problems) > 1
        blocks = finals.mean(axis=2) if by_problem else finals[:, 0]
        ranks = rankdata(blocks, axis=0).mean(axis=1)
        cop = finals[self.optimisers.index("cop")]
        standings = [
            {
                "optimiser": name,
                "mean_rank": float(ranks[row]),
                "success_rate": float(succeeded[row].mean()),
                "cop_wins": None if name == "cop" else _share_won(cop, finals[row]),
            }
            for row, name in enumerate(self.optimisers)
        ]
        rows = [
            {
                "problem": problem,
                "optimiser": name,
                "best": float(finals[row, column].min()),
                "mean": float(finals[row, column].mean()),
                "spread": float(finals[row, column].std()),
                "evaluations_to_converge": float(np.median(converged[row, column])),
                "success_rate": float(succeeded[row, column].mean()),
            }
            for column, problem in enumerate(self.problems)
            for row, name in enumerate(self.optimisers)
        ]
        test = friedman_test(-blocks)
        return {
            "evaluations": self.values.shape[-1],
            "population": self.population,
            "seeds": self.values.shape[2],
            "standings": sorted(standings, key=lambda row: row["mean_rank"] or 0),
            "friedman": test and {**test, "blocks_are": "functions" if by_problem else "seeds"},
            "rows": rows,
        }

    def _gaps(self) -> Values:
        at_random = self.values[self.optimisers.index("random")]
        return np.array([np.median(each[np.isfinite(each)]) - self.floor for each in at_random])


def _share_won(own: Values, other: Values) -> float:
    """Of the runs with the same problem and seed. A tie counts half."""
    return float(np.mean((1 + np.sign(other - own)) / 2))
