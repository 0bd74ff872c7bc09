import json

import cv2
import numpy as np
import pytest
import torch
from helpers import healthy, read_csv, retigrade, save
from PIL import Image
from rich.console import Console

from retigrade import create_network
from retigrade.datasets.dataset import load_dataset
from retigrade.datasets.example import Example
from retigrade.datasets.patch_cache import PatchCache, load_planes
from retigrade.errors import RetigradeError
from retigrade.photos.masks import read_mask
from retigrade.training.batches import Draw
from retigrade.training.masks import Masks
from retigrade.training.recipe import load_recipe
from retigrade.training.run import Run

TINY = ["pretrained=false", "size=128", "side=64", "depth=3", "batch_size=4", "precision=32-true"]
QUIET = Console(quiet=True)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Retinas with pale spots, a structure that no shipped model knows."""
    folder, random = tmp_path_factory.mktemp("spots"), np.random.default_rng(0)
    rows = ["path,mask,structure,split"]
    for number, split in enumerate(["train"] * 5 + ["val", "test"]):
        pixels = np.array(Image.fromarray(healthy(256)).rotate(25 * number))
        mask = np.zeros((256, 256), np.uint8)
        for centre in random.integers(60, 196, (6, 2)).tolist():
            cv2.circle(mask, centre, 8, 255, -1)
        pixels[mask > 0] = (230, 235, 240)
        save(pixels, folder / f"{number}.png")
        save(mask, folder / f"{number}-mask.png")
        rows.append(f"{number}.png,{number}-mask.png,Pale spots,{split}")
    (folder / "masks.csv").write_text("\n".join(rows))
    return folder / "masks.csv"


def test_a_patchs_mask_lies_over_its_structure(table):
    run = Run(load_dataset(table), load_recipe("masks", [*TINY, "focus=1"]), None, QUIET)
    for number in range(10):
        image, targets = run.training[Draw(number % 5, number)]
        (mask,) = targets["masks"]
        assert image.shape == (3, 64, 64)
        assert np.percentile(image[2][mask == 255], 10) > np.percentile(image[2][mask == 0], 95)


def test_a_patch_is_prepared_as_that_part_of_the_whole_would_be(table, monkeypatch):
    run = Run(load_dataset(table), load_recipe("masks", [*TINY, "augmentation=none"]), None, QUIET)
    shift = np.array([[1.0, 0, -10], [0, 1, -50]])
    monkeypatch.setattr(run.training, "_placing", lambda *_: shift)
    patch, whole = run.training[Draw(0, 0)][0], run.training[Draw(0)][0]
    assert np.abs(patch - whole[:, 50:114, 10:74])[:, 3:-3, 3:-3].max() < 0.1


def test_an_unknown_structure_teaches_nothing():
    logits = torch.zeros(2, 2, 8, 8, requires_grad=True)
    targets = {"known": torch.tensor([[1.0, 0], [1, 1]]), "masks": torch.zeros(2, 2, 8, 8)}
    Masks(load_recipe("masks"), ("a", "b")).loss({"masks": logits}, targets).backward()
    assert (logits.grad.sum((2, 3)) > 0).tolist() == [[True, False], [True, True]]


@pytest.mark.parametrize(
    "options",
    [
        {"name": "unet"},
        {"name": "unet", "backbone": "resnet18", "depth": 3},
        {"name": "unet", "backbone": "convnext_atto", "depth": 2},
        {"name": "vcanet", "outputs": [], "width": 0.1, "gabor_channels": 4},
    ],
)
def test_a_mask_network_answers_at_the_pictures_size_and_carries_nothing_idle(options):
    network = create_network(masks=3, **options)
    logits = network(torch.randn(2, 3, 64, 96))
    assert logits.shape == (2, 3, 64, 96)
    logits.sum().backward()
    assert [n for n, p in network.named_parameters() if p.requires_grad and p.grad is None] == []


def test_a_recipe_that_does_not_suit_the_data_says_why(table):
    with pytest.raises(RetigradeError, match="draws no masks; use --recipe"):
        Run(load_dataset(table), load_recipe("plain", ["pretrained=false"]), None, QUIET)
    with pytest.raises(RetigradeError, match="has a mask of vessels; there are: pale_spots"):
        Run(load_dataset(table), load_recipe("vessels", TINY), None, QUIET)


@pytest.mark.slow
@pytest.mark.parametrize(
    "network", ["width=8", 'network={name="vcanet",pretrained=false,width=0.1,gabor_channels=8}']
)
def test_a_users_own_structure_is_learned_segmented_and_scored(network, table, tmp_path):
    settings = (*TINY, "steps=150", "new_learning_rate=0.02", "pretraining_epochs=1", network)
    options = [part for setting in settings for part in ("--set", setting)]
    model, photograph = tmp_path / "model", table.parent / "6.png"
    assert retigrade("train", table, "--recipe", "masks", "-o", model, *options)[0] == 0
    only = ("--model", model, "--only", "pale_spots")
    assert retigrade("segment", photograph, "-o", tmp_path / "masks", *only)[0] == 0
    assert retigrade("evaluate", table, "--model", model, "-o", tmp_path / "scores")[0] == 0

    called = read_mask(tmp_path / "masks" / "6.png.pale_spots.png", (256, 256)) > 0
    drawn = read_mask(table.parent / "6-mask.png", (256, 256)) > 0
    dice = 2 * (called & drawn).sum() / (called.sum() + drawn.sum())
    figures = json.loads((tmp_path / "scores" / "metrics.json").read_text())["structures"]
    assert figures["pale_spots"]["dice"]["value"] == pytest.approx(dice, abs=1e-5)
    assert dice > 0.8
    (row,) = read_csv(tmp_path / "masks" / "measurements.csv")
    assert int(row["pale_spots_area"]) == called.sum()


def test_a_corrected_label_is_not_served_from_the_cache(table):
    cache, mask = PatchCache(64, ["a", "b"]), table.parent / "0-mask.png"
    for masks, marked in (((("a", mask), ("b", None)), 0), ((("a", None), ("b", mask)), 1)):
        planes = load_planes(cache.store(Example(table.parent / "0.png", None, masks=masks)))[1]
        assert np.flatnonzero(planes.any(axis=(1, 2))).tolist() == [marked]


def test_blank_validation_masks_are_refused_before_training(table):
    save(np.zeros((256, 256), np.uint8), table.parent / "blank.png")
    blank = table.with_name("blank.csv")
    blank.write_text(table.read_text().replace("5-mask.png", "blank.png"))
    with pytest.raises(RetigradeError, match="every validation mask of pale_spots is blank"):
        Run(load_dataset(blank), load_recipe("masks", TINY), None, QUIET)
