from collections import Counter

import numpy as np
import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from retigrade.studies.optimisers.functions import shifted
from retigrade.tuning.encoding import decode, encode
from retigrade.tuning.optimisers import OPTIMISERS
from retigrade.tuning.samplers import PopulationSampler

CUBE = {axis: FloatDistribution(-1, 1) for axis in "xyz"}
MIXED = {
    "rate": FloatDistribution(1e-4, 1, log=True),
    "depth": IntDistribution(1, 4),
    "kind": CategoricalDistribution(["a", "b", "c"]),
}


@given(st.floats(-1, 1), st.sampled_from([*MIXED.values(), IntDistribution(2, 64, log=True)]))
def test_a_value_survives_the_round_trip(coordinate, distribution):
    value = decode(coordinate, distribution)
    assert decode(encode(value, distribution), distribution) == value


def test_bins_are_equal_and_log_scales_geometric():
    grid = np.linspace(-1, 1, 1201)[:-1] + 1 / 1200
    assert Counter(decode(at, MIXED["depth"]) for at in grid) == dict.fromkeys((1, 2, 3, 4), 300)
    assert Counter(decode(at, MIXED["kind"]) for at in grid) == dict.fromkeys("abc", 400)
    assert [decode(at, MIXED["rate"]) for at in (-1, 0, 1)] == [1e-4, 1e-2, 1]


@pytest.mark.parametrize("name", OPTIMISERS)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_sampler_made_anew_for_each_trial_follows_the_plain_optimiser(name, sign):
    function = shifted("sphere", 3, 1)
    study = optuna.create_study(direction="minimize" if sign == 1 else "maximize")
    for _ in range(16):
        study.sampler = PopulationSampler(name, CUBE, budget=200, population=4, seed=3)
        trial = study.ask(CUBE)
        study.tell(trial, sign * function(np.array(list(trial.params.values()))))
    plain = OPTIMISERS[name](3, 200, 4, 3).minimise(function)[:16]
    until_a_clone = next((at for at in range(16) if plain[at] in plain[:at]), 16)
    assert until_a_clone > 4
    values = [sign * trial.value for trial in study.trials]
    assert values[:until_a_clone] == pytest.approx(plain[:until_a_clone].tolist())


@pytest.mark.parametrize("name", OPTIMISERS)
def test_trials_that_are_out_together_differ_and_none_is_repeated(name):
    study = optuna.create_study(sampler=PopulationSampler(name, MIXED, budget=45, population=4))
    study.enqueue_trial({"rate": 1e-3, "depth": 2, "kind": "b"})
    for _ in range(15):
        for trial in reversed([study.ask(MIXED) for _ in range(3)]):
            study.tell(
                trial, np.log10(trial.params["rate"] / 3e-3) ** 2 + trial.params["depth"] / 9
            )
    assert len({tuple(trial.params.values()) for trial in study.trials}) == 45
    assert study.best_value < study.trials[0].value
