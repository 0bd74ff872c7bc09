"""The shipped model and the gate, on one photograph at a time."""

import cv2
import numpy as np
import pytest
from helpers import blurred, diseased, healthy, read_csv, save, shipped_with
from PIL import Image
from skimage import data
from sklearn.metrics import cohen_kappa_score

from retigrade import Screener


def test_a_healthy_retina_is_not_referred_and_a_diseased_one_is(screener):
    well, ill = screener.grade(healthy()), screener.grade(diseased())
    assert (well.status, well.grade, well.refer) == ("graded", 0, False)
    assert (ill.status, ill.refer) == ("graded", True)
    assert well.p_referable < 0.2 < 0.8 < ill.p_referable


def test_an_array_and_its_file_agree(screener, tmp_path):
    assert screener.grade(save(healthy(), tmp_path / "eye.png")) == screener.grade(healthy())


@pytest.mark.parametrize(
    ("make", "status", "reason"),
    [
        (lambda: np.zeros((800, 900, 3), np.uint8), "ungradable", "too dark"),
        (lambda: healthy() // 12, "ungradable", "too dark"),
        (lambda: cv2.convertScaleAbs(healthy(), alpha=3.5), "ungradable", "overexposed"),
        (lambda: blurred(healthy()), "ungradable", "blurred"),
        (lambda: blurred(diseased()), "ungradable", "blurred"),
        (lambda: healthy(96), "ungradable", "too small"),
        (lambda: healthy()[:, :420], "ungradable", "cut off"),
        (lambda: healthy()[..., 1], "not_fundus", "grey-scale"),
        (lambda: diseased()[..., [1, 1, 1]], "not_fundus", "grey-scale"),
        (lambda: healthy()[..., [1, 1, 2]] * np.uint8([1, 1, 0]), "not_fundus", "colours"),
        (lambda: healthy()[..., ::-1], "not_fundus", "colours"),
        (lambda: np.full((800, 900, 3), 255, np.uint8), "not_fundus", ""),
        (data.astronaut, "not_fundus", ""),
        (data.chelsea, "not_fundus", ""),
        (data.coffee, "not_fundus", ""),
    ],
)
def test_a_failed_picture_gets_a_reason_and_no_grade(screener, make, status, reason):
    finding = screener.grade(make())
    assert finding.status == status
    assert finding.reason and reason in finding.reason
    assert (finding.grade, finding.score, finding.refer) == (None, None, None)


def test_a_poor_photograph_is_graded_only_if_it_plainly_shows_disease(screener):
    well, ill = (screener.grade(pixels // 7) for pixels in (healthy(), diseased()))
    assert well.status == "ungradable"
    assert (ill.status, ill.refer) == ("graded", True)
    assert "too dark" in ill.reason


@pytest.mark.parametrize("blur", [0.0005, 0.004, 0.015])
def test_quality_survives_resizing(screener, blur):
    pixels = blurred(healthy(1400), blur)
    findings = [
        screener.grade(np.asarray(Image.fromarray(pixels).resize((side, side), Image.LANCZOS)))
        for side in (600, 1000, 3000)
    ]
    assert len({finding.status for finding in findings}) == 1
    assert np.ptp([finding.quality for finding in findings]) < 0.05


def test_real_photographs_score_alike_in_any_format_and_size(screener, sample, tmp_path):
    for original in sorted(sample.glob("idrid/B*/**/*.jpg"))[::4]:
        scores = [screener.grade(original).score]
        for width, suffix in ((1000, "jpg"), (1500, "png"), (2200, "webp")):
            image = Image.open(original)
            image.thumbnail((width, width), Image.LANCZOS)
            copy = save(np.asarray(image), tmp_path / f"copy.{suffix}", method=0)
            scores.append(screener.grade(copy).score)
        assert scores[1:] == pytest.approx([scores[0]] * 3, abs=0.25), original.name


def test_real_photographs_are_graded_much_as_their_graders_did(screener, sample):
    rows = [row for row in read_csv(sample / "grades.csv") if row["source"] != "eyepacs"]
    findings = screener.stream(sample / row["path"] for row in rows)
    pairs = [
        (int(r["grade"]), f.grade)
        for r, f in zip(rows, findings, strict=True)
        if f.grade is not None
    ]
    assert len(pairs) >= 0.9 * len(rows)
    assert cohen_kappa_score(*zip(*pairs, strict=True), weights="quadratic") > 0.8


def test_a_model_without_a_gate_or_other_diseases_borrows_them(screener, tmp_path):
    older = Screener(shipped_with(tmp_path / "model", gate=None, other=None))
    assert "other diseases, quality" in older.borrowed
    for pixels in (healthy(), shaded_macula()):
        assert older.grade(pixels) == screener.grade(pixels)


def shaded_macula():
    down, across = np.ogrid[:1000, :1000]
    light = np.clip((np.hypot(across - 500, down - 500) - 150) / 200, 0.08, 1)
    return (healthy() * light[..., None]).astype(np.uint8)


def test_a_macula_in_shadow_is_not_called_healthy(screener):
    finding = screener.grade(shaded_macula())
    assert (finding.status, finding.reason[:6]) == ("ungradable", "macula")


def test_a_dim_but_readable_photograph_is_graded(screener):
    assert screener.grade(healthy() // 3).grade == 0


def test_an_everyday_picture_in_a_retinas_frame_and_colours_gets_no_grade(screener):
    grey = cv2.resize(data.chelsea(), (1000, 1000)).mean(axis=2, keepdims=True)
    disguised = (0.6 + grey / 320) * (180, 90, 40) * (healthy()[..., :1] > 20)
    assert screener.grade(disguised.clip(0, 255).astype(np.uint8)).status == "not_fundus"


def test_a_few_exudates_by_the_fovea_refer(screener):
    spots = np.zeros((1000, 1000), np.float32)
    for x, y in np.random.default_rng(0).normal((555, 470), 14, (9, 2)).astype(int).tolist():
        cv2.circle(spots, (x, y), 3, 1, -1)
    tint = 1 + cv2.GaussianBlur(spots, (0, 0), 1.2)[..., None] * (0.15, 0.7, 0.3)
    assert screener.grade((healthy() * tint).clip(0, 255).astype(np.uint8)).refer
