import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen

from retigrade.studies.optimisers.functions import FUNCTIONS, shifted
from retigrade.tuning.optimisers import OPTIMISERS, Candidate
from retigrade.tuning.optimisers.osprey import CrossoverOsprey, Osprey


def recorded(optimiser, function):
    points = []
    values = optimiser.minimise(lambda point: points.append(point) or function(point))
    return np.array(points), values


@given(
    st.sampled_from(list(OPTIMISERS)),
    st.integers(1, 5),
    st.integers(1, 50),
    st.integers(2, 7),
    st.integers(0, 99),
)
def test_budget_bounds_best_and_seed_hold(name, dimensions, budget, population, seed):
    function = shifted("Rastrigin", dimensions, seed)
    optimiser = OPTIMISERS[name](dimensions, budget, population, seed)
    points, values = recorded(optimiser, function)
    assert points.shape == (budget, dimensions)
    assert np.abs(points).max() <= 1
    assert optimiser.best_value == values.min() == function(optimiser.best_point)
    again, _ = recorded(OPTIMISERS[name](dimensions, budget, population, seed), function)
    assert np.array_equal(points, again)


@pytest.mark.parametrize("name", OPTIMISERS)
def test_each_beats_random_search_on_a_shifted_sphere(name):
    for seed in range(3):
        sphere = shifted("sphere", 5, seed)
        at_random = min(map(sphere, np.random.default_rng(seed).uniform(-1, 1, (900, 5))))
        assert OPTIMISERS[name](5, 900, 10, seed).minimise(sphere).min() < at_random / 2


@pytest.mark.parametrize("name", OPTIMISERS)
def test_failures_are_never_the_best(name):
    optimiser = OPTIMISERS[name](2, 200, 4)
    optimiser.minimise(lambda point: np.nan if point[0] > -0.5 else point @ point)
    assert optimiser.best_point[0] <= -0.5
    assert optimiser.best_value == optimiser.best_point @ optimiser.best_point


def test_cop_without_breeding_is_the_osprey_algorithm():
    barren = CrossoverOsprey(4, 100)
    barren.moves = ("hunt", "carry")
    sphere = shifted("sphere", 4, 0)
    assert np.array_equal(barren.minimise(sphere), Osprey(4, 100).minimise(sphere))


def settled(kind, points, values):
    optimiser = kind(len(points[0]), 1000, len(points))
    for member, (point, value) in enumerate(zip(points, values, strict=True)):
        optimiser.tell(Candidate(np.array(point, float), "start", member), value)
    return optimiser


def test_osprey_moves_follow_their_equations():
    osprey = settled(Osprey, [[0.5], [0.2]], [1, 2])
    hunts = [osprey.ask(3, redraw).point[0] for redraw in range(300)]
    # 0.2 + r (0.5 - 0.2 I), with I of 1 or 2, has the mean 0.2 + (0.15 + 0.05) / 2.
    assert 0.2 <= min(hunts) < max(hunts) <= 0.5
    assert np.mean(hunts) == pytest.approx(0.3, abs=0.02)
    fourth_carry = [osprey.ask(2 + 3 * 4 + 3, redraw).point[0] for redraw in range(300)]
    assert (min(fourth_carry), max(fourth_carry)) == pytest.approx((-0.05, 0.45), abs=0.01)


def test_a_child_mixes_tournament_winners_and_replaces_the_worst():
    cop = settled(CrossoverOsprey, [[value] * 50 for value in (0.1, 0.2, 0.3, 0.4)], [1, 2, 3, 4])
    children = [cop.ask(12, redraw) for redraw in range(100)]
    genes = np.array([child.point for child in children])
    assert {child.move for child in children} == {"breed"}
    # The best of three among four is the first with a chance of 3/4, and otherwise the second.
    assert np.mean(genes == 0.1) == pytest.approx(0.75, abs=0.08)
    assert np.mean(~np.isin(genes, (0.1, 0.2))) == pytest.approx(1 / 50, abs=0.008)
    cop.tell(children[0], 5)
    assert cop.values.tolist() == [1, 2, 3, 4]
    cop.tell(children[0], 2.5)
    assert cop.values.tolist() == [1, 2, 3, 2.5]


@pytest.mark.parametrize(
    ("name", "at_one_two"),
    [
        ("sphere", 5),
        ("Schwefel 1.2", 10),
        ("Rastrigin", 5),
        ("Ackley", 5.42213),
        ("Griewank", 0.91699),
    ],
)
def test_functions_have_their_textbook_values(name, at_one_two):
    function, _ = FUNCTIONS[name]
    assert function(np.zeros(2)) == pytest.approx(0, abs=1e-12)
    assert function(np.array([1.0, 2.0])) == pytest.approx(at_one_two, abs=1e-5)


def test_rosenbrock_is_scipys():
    point = np.random.default_rng(0).normal(size=6)
    assert FUNCTIONS["Rosenbrock"][0](point) == pytest.approx(rosen(point + 1))
