import csv

import pytest
import safetensors.torch
import timm
import torch

from retigrade.errors import RetigradeError
from retigrade.networks import create_network
from retigrade.networks.vcanet import SparseAutoencoder
from retigrade.training import loop, stages
from retigrade.training import train as training
from retigrade.training.grading import Grading
from retigrade.training.hardware import freeze
from retigrade.training.history import draw_curves
from retigrade.training.model_folder import load_network
from retigrade.training.optimiser import create_optimiser
from retigrade.training.recipe import Recipe, load_recipe
from retigrade.training.schedule import Schedule

SMALL = {
    "refined-cpu": ["backbone=test_resnet"],
    "mafnet-cpu": ["backbone=test_convnext", "shuffle_groups=4", "dropout=0"],
    "vcanet-cpu": ["backbone=test_resnet", "width=0.1", "gabor_channels=8", "pretraining_epochs=2"],
}


@pytest.fixture
def run(spotted_discs, tmp_path, monkeypatch):
    """Train as if the backbone were pretrained. ONNX export is left to the slow tests."""
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained, **rest: create(name, **rest))
    monkeypatch.setattr("retigrade.training.model_folder.to_onnx", lambda *_: b"")

    def run(name, *overrides, folder="model", seconds=None):
        shared = ["size=64", "batch_size=4", "steps=10", "checks=5", "precision=32-true"]
        recipe = load_recipe(name, [*SMALL[name], *shared, *overrides])
        manifest = training.train(spotted_discs, recipe, tmp_path / folder, seconds=seconds)
        with (tmp_path / folder / "history.csv").open() as file:
            return manifest, [{k: float(v) for k, v in row.items()} for row in csv.DictReader(file)]

    return run


def kill_at(call, owner, method, patch):
    original, calls = getattr(owner, method), []

    def counted(*arguments):
        calls.append(1)
        if len(calls) == call:
            raise InterruptedError
        return original(*arguments)

    patch.setattr(owner, method, counted)
    return calls


def test_a_fade_takes_its_steps_or_a_share_of_a_short_run():
    schedule = Schedule(steps=1000, seconds=60, fade_steps=100)
    assert schedule.fade(50, progress=0.05) == 0.5
    assert schedule.fade(5, progress=0.15) == 0.5
    assert schedule.fade(10, progress=0.3) == 1
    assert Schedule(1000, None).fade(0, 0) == 1


def test_a_constant_rate_still_warms_up():
    schedule = Schedule(100, None, warm_up=0.1, decays=False)
    assert [schedule.rate_factor(progress) for progress in (0.05, 0.5, 1)] == [0.5, 1, 1]


def test_gates_inside_the_backbone_count_as_new():
    network = create_network("refined", backbone="test_resnet")
    recipe = Recipe(optimiser="sgd", new_learning_rate=0.5, freeze_to_stride=4)
    freeze(network, recipe)
    optimiser, block = create_optimiser(network, recipe), network.backbone.layer1[0]
    rates = {p: group["peak_rate"] for group in optimiser.param_groups for p in group["params"]}
    assert isinstance(optimiser, torch.optim.SGD)
    assert rates[block.se.excite.weight] == rates[network.stem.conv.weight] == 0.5
    assert rates[network.backbone.layer2[0].conv1.weight] == recipe.learning_rate
    assert block.conv1.weight not in rates


def test_checks_during_the_fade_neither_win_nor_use_up_patience(run, monkeypatch, tmp_path):
    merits = iter([0.9, 0.8, 0.1, 0.3, 0.2, 0.2])
    monkeypatch.setattr(Grading, "merit", lambda *_: next(merits))
    manifest, _ = run("refined-cpu", "checks=10", "patience=2")
    assert manifest.training.steps == 6
    network, _ = load_network(tmp_path / "model")
    assert network.stem.norm.num_batches_tracked == 4
    assert not network.fading


def test_the_lowest_loss_can_pick_the_checkpoint(run, tmp_path):
    _, history = run("refined-cpu", "keep_best=loss", "fade_epochs=0", "checks=epoch")
    assert len(history) == 4
    best = min(history, key=lambda check: check["validation_loss"])
    network, _ = load_network(tmp_path / "model")
    assert network.stem.norm.num_batches_tracked == best["step"]


def test_stages_and_the_fade_fit_into_a_tiny_budget(run):
    manifest, history = run("vcanet-cpu", "steps=99999", "pretraining_epochs=9999", seconds=1)
    assert manifest.training.seconds <= 5
    assert history[-1]["step"] == manifest.training.steps


@pytest.mark.parametrize(("name", "call"), [("refined-cpu", 3), ("mafnet-cpu", 8)])
def test_a_killed_run_ends_as_an_unbroken_one(run, monkeypatch, tmp_path, name, call):
    monkeypatch.setattr(loop, "SAVE_EVERY", 1e-6)
    _, unbroken = run(name, folder="unbroken")
    calls = kill_at(call, loop.Learner, "on_before_optimizer_step", monkeypatch)
    with pytest.raises(InterruptedError):
        run(name)
    _, resumed = run(name)
    assert len(calls) == 11
    assert resumed[-1] | {"seconds": 0} == pytest.approx(unbroken[-1] | {"seconds": 0}, rel=1e-3)
    assert not list(tmp_path.glob("model/unfinished*"))


def test_pretraining_resumes_and_its_result_stays_frozen(run, monkeypatch, tmp_path):
    monkeypatch.setattr(stages, "SAVE_EVERY", 0)
    run("vcanet-cpu", "steps=5", folder="unbroken")
    calls = kill_at(3, SparseAutoencoder, "loss", monkeypatch)
    with pytest.raises(InterruptedError):
        run("vcanet-cpu", "steps=6")
    run("vcanet-cpu", "steps=6")
    assert len(calls) == 6
    first, second = (
        safetensors.torch.load_file(tmp_path / folder / "model.safetensors")
        for folder in ("unbroken", "model")
    )
    key = "v1.autoencoder.encoder.0.weight"
    assert torch.equal(first[key], second[key])


def test_mafnet_records_its_weights_and_activity(run, tmp_path):
    _, history = run("mafnet-cpu")
    assert history[0]["class_weight"] == 0.5
    assert history[-1]["neck.hgcm_activity"] > 0
    assert [len(axes.lines) for axes in draw_curves(history).axes] == [2, 2, 5]
    assert (tmp_path / "model" / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("override", "kept"), [("score_loss_weight=0", ["logits"]), ("class_loss_weight=0", ["score"])]
)
def test_untaught_outputs_are_left_out(run, override, kept):
    manifest, _ = run("refined-cpu", 'outputs=["logits", "score", "dme"]', "steps=1", override)
    assert manifest.network["outputs"] == kept


def test_grades_cannot_teach_masks(run):
    with pytest.raises(RetigradeError, match="cannot teach masks"):
        run("vcanet-cpu", "masks=1")
