import cv2
import numpy as np
import pytest
import torch
from helpers import healthy, save
from PIL import Image
from rich.console import Console

from retigrade.datasets.dataset import load_dataset
from retigrade.errors import RetigradeError
from retigrade.photos.crop import crops_of, retina_mask
from retigrade.structures import LESIONS
from retigrade.training.augmentation import reframe
from retigrade.training.batches import Draw
from retigrade.training.losses import known_cross_entropy, lesion_map_loss
from retigrade.training.recipe import load_recipe
from retigrade.training.run import Run
from retigrade.training.synthetic import pasting
from retigrade.training.synthetic.lesion_bank import collect_lesions

TINY = ["pretrained=false", "size=128", "batch_size=4", "precision=32-true", "steps=2"]
TINTS = dict(zip(LESIONS, (0.6, 0.6, 1.5, 1.4), strict=True))
QUIET = Console(quiet=True)


@pytest.fixture(scope="module")
def crop():
    return crops_of(healthy())(512).pixels


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    """One retina with a round lesion of each kind."""
    folder, pixels = tmp_path_factory.mktemp("masked"), healthy().astype(float)
    for number, (name, tint) in enumerate(TINTS.items()):
        mask = cv2.circle(np.zeros((1000, 1000), np.uint8), (560 + 70 * number, 420), 7, 255, -1)
        pixels[mask > 0] *= tint
        save(mask, folder / f"{name}.png")
    save(pixels.clip(0, 255).astype(np.uint8), folder / "eye.png")
    files = ",".join(f"{name}.png" for name in LESIONS)
    (folder / "masks.csv").write_text(f"path,split,{','.join(LESIONS)}\neye.png,train,{files}")
    return load_dataset(folder / "masks.csv", task="masks")


@pytest.mark.parametrize("seed", range(8))
def test_reframing_says_where_a_point_goes(crop, seed):
    marked = cv2.circle(crop.copy(), (190, 300), 4, (1, 1, 255), -1)
    pixels, _, placing = reframe(marked, np.random.default_rng(seed))
    found = np.argwhere(pixels[..., 2] > 200).mean(axis=0)[::-1] + 0.5
    assert placing @ (190.5, 300.5, 1) == pytest.approx(found, abs=2)


@pytest.mark.parametrize("seed", range(4))
def test_pasted_lesions_are_where_the_marks_say_and_nowhere_else(crop, masked, spotted_discs, seed):
    bank, fovea = collect_lesions(masked, spotted_discs), np.array([260.0, 250.0])
    random = np.random.default_rng(seed)
    pasted = pasting.paste_oedema(crop, retina_mask(crop), bank, random, fovea)
    change = pasted.pixels[..., 1].astype(int) - crop[..., 1]
    near_marks = cv2.dilate(pasted.marks.max(axis=0).view(np.uint8), np.ones((5, 5)))
    assert not change[near_marks.repeat(8, 0).repeat(8, 1) == 0].any()
    exudate = np.argwhere(change > 10)[:, ::-1]
    assert len(exudate) > 10
    assert np.linalg.norm(exudate - fovea, axis=1).max() < 0.14 * 512  # a disc diameter


def test_a_test_photograph_gives_no_lesions_even_under_another_name(masked, tmp_path):
    copy = Image.open(masked.examples[0].path).resize((600, 600))
    save(np.asarray(copy), tmp_path / "renamed.jpg")
    (tmp_path / "grades.csv").write_text("path,grade,split\nrenamed.jpg,2,test")
    with pytest.raises(RetigradeError, match="show no microaneurysms"):
        collect_lesions(masked, load_dataset(tmp_path / "grades.csv"))


def test_lessons_carry_the_labels_of_what_was_done(spotted_discs, masked):
    shares = ["spoiled=0.3", "impostors=0.2", "pasted=0.9"]
    run = Run(spotted_discs, load_recipe("shipped", [*TINY, *shares]), None, QUIET, lesions=masked)
    kinds = set()
    for number in range(40):
        image, targets = run.training[Draw(0, number)]
        assert np.array_equal(image, run.training[Draw(0, number)][0])
        grades = targets["lowest"], targets["highest"]
        if 1 in targets["faults"]:
            kinds.add("impostor" if targets["faults"][1] else "spoiled")
            assert grades == (0, 4)
        elif targets["lesions"].max() == 1:
            only_microaneurysms = not targets["lesions"][1:].any()
            kinds.add("mild" if only_microaneurysms else "moderate")
            assert grades == ((1, 1) if only_microaneurysms else (2, 2))
    assert kinds == {"impostor", "spoiled", "mild", "moderate"}
    state = run.learn(None, QUIET)
    assert state.best_outputs["faults"].shape == (5, 6)


def test_an_unknown_label_costs_nothing():
    logits, labels = torch.tensor([[0.0, 9], [0, -9]]), torch.tensor([[1, -1], [0, -1]])
    assert known_cross_entropy(logits, labels).item() == pytest.approx(np.log(2))


def test_a_cell_beside_a_lesion_is_neither_taught_up_nor_down():
    logits, marks = torch.zeros(1, 1, 4, 4, requires_grad=True), torch.zeros(1, 1, 16, 16)
    marks[0, 0, 1, 2] = 1
    lesion_map_loss(logits, marks).backward()
    assert logits.grad.sign()[0, 0, :2].tolist() == [[-1, 0, 1, 1], [0, 0, 1, 1]]
