import json
import math
import multiprocessing
import subprocess
import threading
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import class_folders, command_line, read_csv, retigrade

from retigrade.errors import RetigradeError
from retigrade.studies.optimisers.standings import Contest
from retigrade.training.recipe import load_recipe
from retigrade.tuning.results import Result
from retigrade.tuning.samplers import SAMPLERS
from retigrade.tuning.search import Limits, Search
from retigrade.tuning.space import own_values, search_space
from retigrade.tuning.trials import Outcome, TrialBudget, TrialProcess, run_trial

TINY = ["pretrained=false", "backbone=mobilenetv3_small_050", "size=64", "batch_size=2", "steps=2"]
TINY += ["precision=32-true"]
OPTIONS = ["--recipe", "plain", *(part for setting in TINY for part in ("--set", setting))]


@pytest.fixture
def search(spotted_discs, monkeypatch):
    """Its trials train nothing: the value is the learning rate's distance from 1e-4."""

    def pretend(_, dataset, recipe, values, budget):
        return Outcome(math.log10(values["learning_rate"] / 1e-4) ** 2, 2)

    monkeypatch.setattr(TrialProcess, "run", pretend)
    monkeypatch.setattr("retigrade.tuning.results._plot", lambda *_: None)
    return Search(spotted_discs, load_recipe("plain", TINY), population=3, limits=Limits(6))


@pytest.mark.parametrize("name", ["grader", "refined-cpu", "mafnet-cpu", "vcanet-cpu", "lesions"])
def test_a_recipe_lies_within_its_own_space_and_survives_being_written(name, tmp_path):
    recipe = load_recipe(name)
    assert own_values(recipe) == {key: recipe.value_of(key) for key in recipe.search}
    (tmp_path / "copy.toml").write_text(recipe.to_toml())
    assert load_recipe(tmp_path / "copy.toml") == recipe


def test_the_space_is_edited_and_pinned_by_overrides():
    edits = ["search.lam={low=0,high=1}", "search.batch_size={choices=[8,16]}", "heads=3"]
    space = search_space(load_recipe("grader", [*TINY, *edits]))
    assert "heads" not in space
    assert (space["lam"].step, space["batch_size"].choices) == (None, (8, 16))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("search.learning_rat={low=1,high=2}", "learning_rat: no such setting"),
        ("search.dropout={low=0,high=1.5}", "search.dropout allows 1.5"),
        ("search.dropout={low=0,high=0.5,log=true}", "above 0"),
        ("search.dropout={low=0.5}", "either low and high, or choices"),
        ("search.seed={low=0,high=9}", "same in every trial"),
        ("search={}", "nothing to tune"),
    ],
)
def test_a_bad_space_is_refused_before_any_trial(edit, message):
    with pytest.raises(RetigradeError, match=message):
        search_space(load_recipe("plain", [*TINY, edit]))


@pytest.mark.parametrize("optimiser", ["cop", "tpe", "random"])
def test_more_trials_go_on_from_the_earlier_ones(search, optimiser, tmp_path):
    search = replace(search, optimiser=optimiser)
    before = search.run(tmp_path / "out")
    after = replace(search, limits=Limits(12)).run(tmp_path / "out")
    assert after[:6] == before
    assert before[0].settings["learning_rate"] == search.recipe.learning_rate
    rows = read_csv(tmp_path / "out" / "trials.csv")
    assert [int(row["trial"]) for row in rows] == list(range(1, 13))
    assert len({tuple(result.settings.values()) for result in after}) == 12
    best = min(rows, key=lambda row: float(row["value"]))
    tuned = load_recipe(tmp_path / "out" / "best.toml")
    assert (tuned.learning_rate, tuned.steps) == (float(best["learning_rate"]), 2)


def test_it_stops_at_a_target_a_plateau_or_a_time(search, tmp_path):
    def values(name, **limits):
        results = replace(search, limits=Limits(99, **limits)).run(tmp_path / name)
        return [result.value for result in results]

    *earlier, last = values("target", target=0.05)
    assert last <= 0.05 < min(earlier)
    plateau = values("plateau", patience=3)
    assert plateau.index(min(plateau)) == len(plateau) - 4
    assert len(values("time", seconds=1e-6)) == 1
    assert (
        Limits(seconds=60).reached([Result(1, 0.5, {}, "", 9, 20, "")], 45, 20) == "the time limit"
    )


def test_an_interrupted_trial_is_run_again(search, tmp_path, monkeypatch):
    pretend, asked = TrialProcess.run, []

    def interrupted(process, dataset, recipe, values, budget):
        asked.append(values)
        if len(asked) == 5:
            raise KeyboardInterrupt
        return pretend(process, dataset, recipe, values, budget)

    unbroken = search.run(tmp_path / "unbroken")
    monkeypatch.setattr(TrialProcess, "run", interrupted)
    with pytest.raises(KeyboardInterrupt):
        search.run(tmp_path / "out")
    resumed = search.run(tmp_path / "out")
    assert [(r.trial, r.settings) for r in resumed] == [(r.trial, r.settings) for r in unbroken]
    assert len(asked) == 7


def test_a_folder_keeps_to_its_own_search(search, tmp_path):
    search.run(tmp_path / "out")
    with pytest.raises(RetigradeError, match="another optimiser"):
        replace(search, optimiser="pso").run(tmp_path / "out")
    assert len(read_csv(tmp_path / "out" / "trials.csv")) == 6


def test_the_value_does_not_depend_on_the_scale_of_the_training_loss(spotted_discs):
    recipe, frozen = (
        load_recipe("plain", TINY),
        {"learning_rate": 1e-12, "new_learning_rate": 1e-12},
    )
    light, heavy = (
        run_trial(spotted_discs, recipe, {**frozen, "class_loss_weight": weight}, TrialBudget())
        for weight in (0.01, 100)
    )
    assert light.value == pytest.approx(heavy.value, abs=1e-4)
    assert light.value == pytest.approx(2, abs=0.3)  # the variance of five equally common grades


def test_a_trial_that_diverges_or_exhausts_memory_is_a_failure(spotted_discs, monkeypatch):
    recipe = load_recipe("plain", [*TINY, "steps=4"])
    wild = run_trial(spotted_discs, recipe, {"learning_rate": 1e30}, TrialBudget())
    assert (wild.value, "diverged" in wild.reason) == (math.inf, True)
    monkeypatch.setattr("retigrade.training.run.fit", lambda *_: torch.empty(2**60))
    assert run_trial(spotted_discs, recipe, {}, TrialBudget()).reason == "out of memory"


def test_standings_of_a_worked_example():
    runs = {
        "cop": [[9, 2, 0.3], [9, 0.45, 0.4]],
        "pso": [[9, 5, 3], [9, 0.1, 7]],
        "random": [[10] * 3] * 2,
    }
    values = np.array(list(runs.values()), float)[:, None]
    summary = Contest(tuple(runs), ("toy",), 2, values, floor=0).summary()
    cop, pso, _ = summary["rows"]
    assert (cop["best"], cop["mean"], cop["spread"]) == pytest.approx((0.3, 0.35, 0.05))
    assert (cop["success_rate"], pso["success_rate"]) == (1, 0.5)
    assert cop["evaluations_to_converge"] == 2.5
    assert [row["cop_wins"] for row in summary["standings"]] == [None, 0.5, 1]


def test_the_study_on_functions_has_all_eight(tmp_path):
    status, _ = retigrade("experiment", "optimizers", "-o", tmp_path, "--seeds", 2, "--trials", 12)
    rows = read_csv(tmp_path / "results.csv")
    assert (status, len(rows)) == (0, 8 * 6)
    assert (
        json.loads((tmp_path / "results.json").read_text())["contests"][0]["friedman"]["blocks"]
        == 6
    )


@pytest.mark.slow
def test_a_trial_whose_process_is_killed_costs_only_itself(spotted_discs):
    recipe = load_recipe("plain", TINY)
    with closing(TrialProcess()) as process:
        first = process.run(spotted_discs, recipe, {}, TrialBudget())
        threading.Timer(1, multiprocessing.active_children()[0].kill).start()
        killed = process.run(spotted_discs, recipe, {}, TrialBudget(steps=10_000))
        assert (killed.value, "died" in killed.reason) == (math.inf, True)
        assert process.run(spotted_discs, recipe, {}, TrialBudget()) == first


@pytest.mark.slow
def test_two_workers_finish_a_killed_search_and_train_takes_its_recipe(tmp_path):
    data, out = class_folders(tmp_path / "data"), tmp_path / "out"
    command = command_line("tune", data, "-o", out, "--trials", 16, "--trial-steps", 12, *OPTIONS)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as first:
        while not (out / "trials.csv").exists() or len(read_csv(out / "trials.csv")) < 3:
            assert first.poll() is None
            time.sleep(0.05)
        time.sleep(0.5)
        first.kill()
    before = read_csv(out / "trials.csv")
    workers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    shares = [worker.communicate()[0].count("Trial ") for worker in workers]
    after = read_csv(out / "trials.csv")
    assert [worker.returncode for worker in workers] == [0, 0]
    assert min(shares) > 0
    assert after[: len(before)] == before
    assert sum(shares) <= 16 - len(before)
    assert [int(row["trial"]) for row in after] == list(range(1, 17))
    assert (out / "convergence.png").exists()
    assert retigrade("train", data, "--recipe", out / "best.toml", "-o", tmp_path / "model")[0] == 0


@pytest.mark.slow
def test_the_study_runs_on_a_recipe(tmp_path):
    data, out = class_folders(tmp_path / "data"), tmp_path / "out"
    arguments = ("experiment", "optimizers", data, "-o", out, "--seeds", 1, "--trials", 8, *OPTIONS)
    assert retigrade(*arguments)[0] == 0
    rows = read_csv(out / "results.csv")
    assert [row["optimiser"] for row in rows] == list(SAMPLERS)
    for row in rows:
        trials = read_csv(out / "searches" / f"{row['optimiser']}-seed0" / "trials.csv")
        assert len(trials) == 8
        assert float(row["best"]) == min(float(trial["value"]) for trial in trials)
