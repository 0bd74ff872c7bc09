"""Standard test functions. Each has its minimum, 0, at the origin, until it is shifted."""

from collections.abc import Callable

import numpy as np

from retigrade.tuning.optimisers.base import Point

Function = Callable[[Point], float]


def _sphere(x: Point) -> float:
    return float(x @ x)


def _schwefel_ridge(x: Point) -> float:
    return _sphere(x.cumsum())


def _rosenbrock(x: Point) -> float:
    y = x + 1
    return 100 * _sphere(y[1:] - y[:-1] ** 2) + _sphere(x[:-1])


def _rastrigin(x: Point) -> float:
    return _sphere(x) + 10 * float((1 - np.cos(2 * np.pi * x)).sum())


def _ackley(x: Point) -> float:
    funnel = 20 * (1 - np.exp(-0.2 * np.sqrt(_sphere(x) / len(x))))
    return float(funnel + np.e - np.exp(np.cos(2 * np.pi * x).mean()))


def _griewank(x: Point) -> float:
    return float(1 + _sphere(x) / 4000 - np.cos(x / np.sqrt(np.arange(1, len(x) + 1))).prod())


FUNCTIONS: dict[str, tuple[Function, float]] = {
    "sphere": (_sphere, 100),
    "Schwefel 1.2": (_schwefel_ridge, 100),
    "Rosenbrock": (_rosenbrock, 2.048),
    "Rastrigin": (_rastrigin, 5.12),
    "Ackley": (_ackley, 32.768),
    "Griewank": (_griewank, 600),
}
"""With the half-width of each one's usual domain."""


def shifted(name: str, dimensions: int, seed: int) -> Function:
    """On [-1, 1], with the minimum at a seeded place: many of these optimisers drift to the
    centre, which flatters them if the minimum is there (Kudela 2023)."""
    function, half_width = FUNCTIONS[name]
    minimum = np.random.default_rng([seed, 2]).uniform(-0.8, 0.8, dimensions)
    return lambda point: function((point - minimum) * half_width)
