import json
import re

import cv2
import numpy as np
import pytest
from helpers import blurred, diseased, healthy, read_csv, retigrade, save
from PIL import ExifTags, Image
from scipy import ndimage
from sklearn.metrics import f1_score

from retigrade import RetigradeError, Segmenter
from retigrade.photos.masks import read_mask
from retigrade.structures import OUTLINED


def opened(path):
    return np.asarray(Image.open(path))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photographs")
    wide = np.pad(diseased(), ((0, 0), (150, 30), (0, 0)))
    save(wide, folder / "a" / "eye.1.png")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    save(np.rot90(wide), folder / "b" / "eye.1.jpg", exif=exif)
    save(healthy(), folder / "healthy.png")
    save(blurred(healthy()), folder / "blurred.png")
    save(np.full((300, 400, 3), 250, np.uint8), folder / "paper.png")
    (folder / "torn.jpg").write_bytes(b"\xff\xd8\xff")
    assert retigrade("segment", folder, "-o", folder / "out")[0] == 0
    return folder


@pytest.fixture(scope="module")
def rows(folder):
    return {row["path"]: row for row in read_csv(folder / "out" / "measurements.csv")}


def test_every_photograph_has_a_row_and_each_retina_its_masks(folder, rows):
    assert {path: row["status"] for path, row in rows.items()} == {
        **dict.fromkeys(("a/eye.1.png", "b/eye.1.jpg", "healthy.png"), "segmented"),
        "blurred.png": "poor",
        "paper.png": "not_fundus",
        "torn.jpg": "unreadable",
    }
    assert rows["torn.jpg"]["haemorrhages_count"] == ""
    assert len(list((folder / "out").rglob("*.png"))) == 4 * len(OUTLINED)
    for structure in OUTLINED:
        mask = opened(folder / "out" / "a" / f"eye.1.png.{structure}.png")
        assert (mask.shape, set(np.unique(mask)) <= {0, 255}) == ((1000, 1180), True)


def test_the_measurements_are_of_the_masks_that_were_written(folder, rows):
    mask = opened(folder / "out" / "a" / "eye.1.png.haemorrhages.png")
    row = rows["a/eye.1.png"]
    assert int(row["haemorrhages_count"]) == ndimage.label(mask, np.ones((3, 3)))[1] > 20
    assert int(row["haemorrhages_area"]) == np.count_nonzero(mask)
    painted = cv2.dilate(
        (diseased()[..., 1] < healthy()[..., 1] - 3).view(np.uint8), np.ones((5, 5))
    )
    assert painted[mask[:, 150:1150] > 0].mean() > 0.9


def test_a_later_run_keeps_the_earlier_rows(tmp_path):
    for name in ("=monday.png", "tuesday.png", "=monday.png"):
        retigrade(
            "segment", save(healthy(400), tmp_path / name), "-o", tmp_path / "out", "--only=fovea"
        )
    rows = read_csv(tmp_path / "out" / "measurements.csv")
    assert [row["path"] for row in rows] == ["'=monday.png", "tuesday.png"]


def test_a_healthy_eye_has_landmarks_and_vessels_but_no_haemorrhage(rows):
    row = rows["healthy.png"]
    assert row["haemorrhages_count"] == "0"
    # The brightest and the darkest part of this retina, once it is smoothed.
    green = cv2.GaussianBlur(healthy()[..., 1], (0, 0), 20)
    disc, fovea = cv2.minMaxLoc(green)[3], np.add(cv2.minMaxLoc(green[300:700, 300:700])[2], 300)
    assert [float(row["disc_x"]), float(row["disc_y"])] == pytest.approx(disc, abs=40)
    assert [float(row["fovea_x"]), float(row["fovea_y"])] == pytest.approx(fovea, abs=40)
    assert 0.05 < float(row["vessel_density"]) < 0.2


def test_a_turned_photographs_masks_are_upright(folder):
    first, second = (
        opened(folder / "out" / f"{n}.vessels.png") > 0 for n in ("a/eye.1.png", "b/eye.1.jpg")
    )
    assert (first & second).sum() / (first | second).sum() > 0.85


def test_python_gives_the_commands_masks_from_an_array(folder):
    segmenter = Segmenter(only="optic_disc")
    found = segmenter.segment(healthy())
    assert np.array_equal(
        found.mask("optic_disc"), opened(folder / "out/healthy.png.optic_disc.png")
    )
    with pytest.raises(RetigradeError, match="no mask of 'vessels'"):
        found.mask("vessels")


def test_one_structure_as_probabilities_leaves_earlier_results_alone(folder, tmp_path):
    save(healthy(), tmp_path / "17_left.png")
    for options in (["--only", "optic_disc"], ["--only", "Vessels", "--probabilities"]):
        assert retigrade("segment", tmp_path, "-o", tmp_path, *options)[0] == 0
    assert retigrade("screen", tmp_path, "-o", tmp_path, "--evidence", "none")[0] == 0
    assert (
        len(read_csv(tmp_path / "images.csv")) == len(read_csv(tmp_path / "measurements.csv")) == 1
    )
    assert len(list(tmp_path.glob("*.png"))) == 3
    chances = opened(tmp_path / "17_left.png.vessels.png")
    mask = opened(folder / "out" / "healthy.png.vessels.png") > 0
    assert len(np.unique(chances)) > 200
    assert chances[mask].mean() > 150 > 20 > chances[~mask].mean()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "drusen"], "no structure 'drusen'"),
        (["--model", "nowhere"], "not a model folder"),
    ],
)
def test_what_cannot_be_done_is_said(options, message, folder, tmp_path):
    assert message in retigrade("segment", folder, "-o", tmp_path, *options)[0]


def test_the_report_says_and_outlines_what_segment_measures(folder, rows, tmp_path):
    assert retigrade("screen", folder / "a", "-o", tmp_path)[0] == 0
    page, row = (tmp_path / "report.html").read_text("utf-8"), rows["a/eye.1.png"]
    assert (
        f"{row['haemorrhages_count']} haemorrhages in {row['haemorrhage_quadrants']} quadrants"
        in page
    )
    layer = (tmp_path / re.search(r'src="([^"]+haemorrhages\.svg)"', page)[1]).read_text()
    assert layer.count("M") == int(row["haemorrhages_count"])


def test_evaluate_scores_real_masks_as_they_are_written(sample, tmp_path):
    drive = sample / "drive"
    assert retigrade("evaluate", drive, "-o", tmp_path)[0] == 0
    assert (
        retigrade("segment", drive / "training/images", "-o", tmp_path, "--only", "vessels")[0] == 0
    )
    drawn, called = [], []
    for number in (21, 22):
        inside = read_mask(drive / f"training/mask/{number}_training_mask.gif", (565, 584)) > 0
        drawn += [opened(drive / f"training/1st_manual/{number}_manual1.gif")[inside] > 0]
        called += [opened(tmp_path / f"{number}_training.tif.vessels.png")[inside] > 0]
    summary = json.loads((tmp_path / "metrics.json").read_text())
    dice = f1_score(np.concatenate(drawn), np.concatenate(called))
    assert summary["structures"]["vessels"]["dice"]["value"] == pytest.approx(dice, abs=1e-5)
    assert (dice > 0.8, summary["seen_in_training"]["train"]) == (True, 2)
