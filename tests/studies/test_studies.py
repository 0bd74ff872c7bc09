import json

import numpy as np
import pytest
from helpers import class_folders, read_csv, retigrade

from retigrade.studies.catalogue import STUDIES, plan_study
from retigrade.studies.friedman import friedman_test

TINY = ["pretrained=false", "size=64", "batch_size=2", "steps=2", "checks=1", "precision=32-true"]


def test_friedman_worked_example():
    ranks = [list(map(int, block)) for block in ("123465", "123456", "123546", "132456", "124536")]
    test = friedman_test(-np.array(ranks, float).T)
    assert test["mean_ranks"] == pytest.approx([1, 2.2, 3, 4.4, 4.6, 5.8])
    assert test["chi_squared"] == pytest.approx(22.143, abs=1e-3)
    assert test["p_value"] == pytest.approx(0.00049, abs=1e-5)


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("name", STUDIES)
def test_arms_differ_from_their_baselines_but_train_as_long(name, paper):
    arms = {arm.name: arm for arm in plan_study(name, paper=paper).arms}
    assert len({repr(arm.recipe) for arm in arms.values()}) == len(arms)
    for arm in (arm for arm in arms.values() if arm.against):
        own, other = arm.recipe, arms[arm.against].recipe
        for setting in ("steps", "epochs", "batch_size", "preprocessing", "augmentation"):
            assert getattr(own, setting) == getattr(other, setting)


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    """Shared, so that studies with arms in common train them once."""
    folder = tmp_path_factory.mktemp("studies")
    class_folders(folder / "data")
    return folder


def experiment(name, workplace, seeds=1):
    options = [part for setting in TINY for part in ("--set", setting)]
    data, out = workplace / "data", workplace / "out"
    status, output = retigrade("experiment", name, data, "-o", out, "--seeds", seeds, *options)
    assert status == 0
    return json.loads((out / "results.json").read_text()), output


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_every_study_runs_from_end_to_end(name, workplace):
    results, _ = experiment(name, workplace)
    arms = {row["arm"]: row for row in read_csv(workplace / "out" / "results.csv")}
    assert list(arms) == [arm.name for arm in plan_study(name).arms]
    for arm in (arm for arm in arms.values() if arm["against"]):
        gain = float(arm["accuracy"]) - float(arms[arm["against"]]["accuracy"])
        assert float(arm["accuracy_gain"]) == pytest.approx(gain, abs=1e-3)
        assert int(arm["multiply_adds"]) > int(arm["parameters"]) > 0
    assert len(results["distortions"]) == (4 if name == "robustness" else 0)


@pytest.mark.slow
def test_a_study_resumes_and_takes_more_seeds(workplace):
    before, _ = experiment("mafnet-losses", workplace)
    after, output = experiment("mafnet-losses", workplace, seeds=2)
    assert output.count("exporting") == 4
    assert [arm["models"][:1] for arm in after["arms"]] == [arm["models"] for arm in before["arms"]]
