import json
import subprocess
import time
from itertools import islice

import numpy as np
import psutil
import pytest
import torch
from helpers import class_folders, command_line, diseased, read_csv, retigrade, run, save
from sklearn.metrics import roc_auc_score
from torch.nn.functional import avg_pool2d

from retigrade import RetigradeError, Screener, create_network
from retigrade.datasets.dataset import load_dataset
from retigrade.datasets.example import Example
from retigrade.models.calibration import severity
from retigrade.models.manifest import SHIPPED_GRADER
from retigrade.photos.crop import crop_retina
from retigrade.photos.photograph import Photograph
from retigrade.training import hardware, processes
from retigrade.training.batches import epoch_order
from retigrade.training.grading import Grading
from retigrade.training.model_folder import load_network
from retigrade.training.recipe import load_recipe
from retigrade.training.samples import crop_all
from retigrade.training.schedule import Schedule

TINY = ["backbone=test_resnet", "pretrained=false", "size=64", "batch_size=4", "precision=32-true"]


def training(data, model, *settings):
    options = [part for setting in (*TINY, *settings) for part in ("--set", setting)]
    return ["train", data, "-o", model, *options]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return class_folders(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    assert retigrade(*training(data, folder, "epochs=2"))[0] == 0
    return folder


@pytest.mark.parametrize("shipped", [False, True])
def test_screening_gives_the_score_that_pytorch_gives(model, shipped):
    folder = "default" if shipped else model
    network, manifest = load_network(folder)
    crop = crop_retina(
        Photograph.from_array(diseased(lesions=6)), manifest.preprocessing.size
    ).pixels
    with torch.no_grad():
        outputs = network.eval().forward_outputs(
            torch.tensor(manifest.preprocessing.prepare(crop))[None]
        )
    expected = severity({name: values.numpy() for name, values in outputs.items()})[0]
    assert Screener(folder).grader.predict(crop).score == pytest.approx(expected, abs=0.02)


def test_a_model_folder_names_no_file_of_this_machine(model, data):
    for path in model.iterdir():
        assert str(data).encode() not in path.read_bytes()
        assert b"site-packages" not in path.read_bytes()


def test_a_model_that_had_no_oedema_labels_claims_none(model):
    assert json.loads((model / "model.json").read_text())["calibration"]["dme"] is None


def test_it_borrows_the_shipped_oedema_output_and_the_report_says_so(model, screener, tmp_path):
    photograph = save(diseased(), tmp_path / "eye.png")
    assert retigrade("screen", photograph, "-o", tmp_path, "--model", model)[0] == 0
    assert float(read_csv(tmp_path / "images.csv")[0]["p_dme"]) == screener.grade(photograph).p_dme
    assert "borrows" in (tmp_path / "report.html").read_text("utf-8")


def test_evaluate_says_when_the_model_was_trained_on_the_photographs(model, data, tmp_path):
    _, output = retigrade("evaluate", data, "-o", tmp_path, "--model", model)
    assert "trained on 14 of these photographs, and its thresholds were fitted on 4" in output


def test_findings_are_trained_and_evaluated_but_cannot_screen(data, tmp_path):
    names = {"0": "none", "2": "blots", "4": "Blots; exudate"}
    rows = "".join(f"{path},{names[path.parent.name]}\n" for path in data.rglob("*.png"))
    (table := tmp_path / "labels.csv").write_text(f"path,findings\n{rows}")
    model = tmp_path / "model"
    assert retigrade(*training(table, model, "epochs=1"))[0] == 0
    assert retigrade("evaluate", table, "-o", tmp_path, "--model", model)[0] == 0
    predictions = read_csv(tmp_path / "predictions.csv")
    has = ["blots" in row["true_findings"] for row in predictions]
    area = roc_auc_score(has, [float(row["p_blots"]) for row in predictions])
    figures = json.loads((tmp_path / "metrics.json").read_text())["gate_off"]["all"]
    assert figures["classes"]["blots"]["roc_area"]["value"] == pytest.approx(area, abs=0.05)
    assert figures["class_counts"]["blots"] == 12
    assert "cannot screen" in retigrade("screen", data, "-o", tmp_path / "s", "--model", model)[0]


def test_a_finished_model_is_not_overwritten(model, data):
    assert "already holds a model" in retigrade(*training(data, model))[0]


def test_data_without_disease_is_refused(data, tmp_path):
    rows = "".join(f"{path},0\n" for path in data.rglob("*.png"))
    (tmp_path / "labels.csv").write_text(f"path,grade\n{rows}")
    assert "grades 2-4" in retigrade(*training(tmp_path / "labels.csv", tmp_path / "model"))[0]


@pytest.mark.parametrize("setting", ["epoch=3", "epochs=-1", "epochs", "size=big"])
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(RetigradeError, match=setting.partition("=")[0]):
        load_recipe("grader", [setting])


def test_a_batch_closes_with_resaved_twins_of_its_first_pictures(data):
    recipe = load_recipe("grader", ["size=128", "batch_size=8"])
    crops = crop_all(load_dataset(data).examples, recipe, Grading(recipe), None)
    images, _ = next(iter(crops.shuffled(first_step=3)))
    alike = np.corrcoef(avg_pool2d(images, 4).flatten(1)) > 0.7
    assert np.argwhere(np.triu(alike, 1)).tolist() == [[0, 6], [1, 7]]
    assert not torch.equal(images[0], images[6])


def test_the_schedule_ends_with_the_steps_or_the_budget():
    schedule = Schedule(steps=100, seconds=60, warm_up=0.2)
    assert [schedule.progress(*at) for at in ((50, 6), (10, 45), (10, 99))] == [0.5, 0.75, 1]
    assert [schedule.rate_factor(at) for at in (0.1, 0.2, 0.6, 1)] == pytest.approx(
        [0.5, 1, 0.5, 0]
    )


def test_an_epoch_draws_each_photograph_by_its_weight():
    weights = np.array([4, 2, 0.5, 0.5, 0.5, 0.25, 0.125, 0.125]) / 8
    counts = np.array([np.bincount(epoch_order(weights, 0, n), minlength=8) for n in range(300)])
    assert (np.abs(counts - 8 * weights) < 1).all()
    assert counts.mean(axis=0) == pytest.approx(8 * weights, abs=0.1)


@pytest.mark.parametrize(
    ("grade", "dme", "loss"),
    [
        (3, None, 0.5 * np.log(5) + 1.5),
        (None, True, 0.5 * np.log(5 / 3) + 0.5 + 0.25 * np.log(2)),
        (None, False, 0.25 * np.log(2)),
    ],
)
def test_the_loss_asks_only_what_the_labels_know(grade, dme, loss):
    task = Grading(load_recipe("grader"))
    targets = {
        k: torch.tensor(np.array([v])) for k, v in task.targets(Example(None, grade, dme)).items()
    }
    outputs = {"logits": torch.zeros(1, 5), "score": torch.ones(1), "dme": torch.zeros(1)}
    assert task.loss(outputs, targets).item() == pytest.approx(loss)


def test_the_quicker_kernels_compute_the_same():
    network, images = create_network("plain"), torch.randn(2, 3, 64, 64)
    expected = network(images)
    hardware.avoid_slow_cpu_kernels(network)
    assert torch.allclose(network(images), expected, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 2])
def test_a_killed_run_resumes_to_the_same_model_and_it_has_learned(data, tmp_path, count):
    def command(name):
        settings = ("epochs=600", "patience=99", "learning_rate=0.002", f"processes={count}")
        return command_line(*training(data, tmp_path / name, *settings))

    run(*command("whole"))
    with subprocess.Popen(command("killed"), stdout=subprocess.DEVNULL) as process:
        while not list(tmp_path.glob("killed/*.ckpt")):
            assert process.poll() is None, "the run ended before its first checkpoint"
            time.sleep(0.1)
        helpers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert not psutil.wait_procs(helpers, timeout=30)[1]
    assert "Going on" in run(*command("killed"))
    whole, resumed = (tmp_path / name / "model.safetensors" for name in ("whole", "killed"))
    assert resumed.read_bytes() == whole.read_bytes()
    history = read_csv(tmp_path / "whole" / "history.csv")
    assert max(float(check["merit"]) for check in history) > 0.7


@pytest.mark.slow
def test_a_budget_and_early_stopping_each_end_a_long_run(data, tmp_path):
    retigrade(*training(data, tmp_path / "timed", "epochs=100000"), "--time", "3s")
    retigrade(*training(data, tmp_path / "stopped", "epochs=100", "checks=100", "patience=2"))
    assert float(read_csv(tmp_path / "timed" / "history.csv")[-1]["seconds"]) < 30
    assert len(read_csv(tmp_path / "stopped" / "history.csv")) < 100


@pytest.mark.slow
def test_the_shipped_model_can_be_fine_tuned(data, tmp_path):
    options = ("--from", "default", "--set", "epochs=1", "--set", "batch_size=4")
    assert retigrade("train", data, "-o", tmp_path, *options)[0] == 0
    assert Screener(tmp_path).grade(diseased()).score > 1.5
    inherited = (SHIPPED_GRADER / "train.fingerprints").read_bytes()
    assert (tmp_path / "train.fingerprints").read_bytes().endswith(inherited)


def test_two_processes_share_out_the_batches_of_one(data, monkeypatch):
    recipe = load_recipe("grader", ["size=64", "batch_size=4"])
    crops = crop_all(load_dataset(data).examples, recipe, Grading(recipe), None)
    alone = [images for images, _ in islice(crops.shuffled(first_step=2), 4)]
    monkeypatch.setattr(processes, "count", lambda: 2)
    for rank in range(2):
        monkeypatch.setattr(processes, "rank", lambda rank=rank: rank)
        own = [images for images, _ in islice(crops.shuffled(first_step=1), 2)]
        assert torch.equal(torch.stack(own), torch.stack(alone[rank::2]))


def test_two_processes_train_one_model(data, tmp_path):
    run(*command_line(*training(data, tmp_path, "epochs=4", "checks=2"), "--processes", 2))
    record = json.loads((tmp_path / "model.json").read_text())
    assert record["training"]["steps"] == 4 * 14 // (2 * 4)
    assert record["figures"]["all"]["n"] == 4
