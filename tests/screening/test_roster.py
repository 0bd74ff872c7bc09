"""Whose eye is whose, through real files."""

import numpy as np
import pytest
from helpers import diseased, healthy, other_eye, save
from PIL import Image

from retigrade import RetigradeError


def eyes(folder, left, right):
    save(healthy(600), folder / left)
    save(other_eye(600), folder / right)
    return folder


def outcome(screening):
    return [(case.patient, case.decision) for case in screening.cases]


def test_each_photograph_keeps_its_own_eye_and_grade(screener, tmp_path):
    save(diseased(), tmp_path / "1_left.jpg")
    save(healthy(), tmp_path / "1_right.jpg")
    eyes(tmp_path, "p2_OS.jpg", "P2_OD.jpg")
    screening = screener.screen(tmp_path)
    assert [finding.eye for finding in screening.findings] == ["left", "right", "right", "left"]
    assert outcome(screening) == [("1", "refer"), ("P2", "routine")]
    assert screening.cases[0].grade_left >= 2 > screening.cases[0].grade_right


@pytest.mark.parametrize(
    "names",
    [
        ("monday/1_left.jpg", "tuesday/1_right.jpg"),
        ("1_left_2024-01-05.jpg", "1_right_2025-01-05.jpg"),
        ("IMG_L1.jpg", "IMG_R1.jpg"),
        ("20240105_L.jpg", "20240105_R.jpg"),
        ("7_left.jpg", "007_right.jpg"),
    ],
)
def test_photographs_are_not_joined_on_a_guess(screener, tmp_path, names):
    cases = screener.screen(eyes(tmp_path, *names)).cases
    assert [case.decision for case in cases] == ["incomplete"] * 2


def test_days_in_exif_are_different_visits(screener, tmp_path):
    for name, pixels, day in (("1_left", healthy(600), 5), ("1_right", other_eye(600), 6)):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"2024:01:0{day} 10:00:00"
        save(pixels, tmp_path / f"{name}.jpg", exif=exif)
    assert {case.visit for case in screener.screen(tmp_path).cases} == {"2024-01-05", "2024-01-06"}


@pytest.mark.parametrize("copy", [healthy(600), healthy(1100), np.fliplr(healthy(600))])
def test_one_photograph_for_both_eyes_is_not_routine(screener, tmp_path, copy):
    save(healthy(600), tmp_path / "1_left.png")
    save(copy, tmp_path / "1_right.jpg")
    (case,) = screener.screen(tmp_path).cases
    assert case.decision == "incomplete"
    assert "same photograph" in case.reason


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("{patient}/{eye}*", ("Ana Ruiz/left1.jpg", "Ana Ruiz/RIGHT.jpg")),
        ("{eye}/{patient}", ("OS/Ana Ruiz.jpg", "OD/Ana Ruiz.jpg")),
        ("{eye}-{patient}.jpg", ("L-Ana Ruiz.jpg", "R-Ana Ruiz.jpg")),
        (r"(?P<eye>[LR])\d(?P<patient>.+)\.", ("L1Ana Ruiz.jpg", "R2Ana Ruiz.jpg")),
    ],
)
def test_a_name_pattern(screener, tmp_path, pattern, names):
    screening = screener.screen(eyes(tmp_path, *names), name_pattern=pattern)
    assert outcome(screening) == [("Ana Ruiz", "routine")]


@pytest.mark.parametrize("pattern", ["{eye}", "{patient}_{side}", "(?P<patient>", "x{patient}"])
def test_a_wrong_name_pattern_is_refused(screener, tmp_path, pattern):
    with pytest.raises(RetigradeError, match="name pattern"):
        screener.screen(eyes(tmp_path, "a.jpg", "b.jpg"), name_pattern=pattern)


@pytest.mark.parametrize(
    ("rows", "decisions"),
    [
        ("photos/day/a.jpg,007,left\nphotos/day/b_OD.jpg,007,right", ["routine"]),
        ("day\\a.jpg,007,OS\nday\\b_OD.jpg,007,OD", ["routine"]),
        ("A.JPG,007,L\nb_OD,007,", ["routine"]),
        ("a.jpg,007,right\nb_OD.jpg,007,left", ["incomplete"]),
        ("a.jpg,007,left\na.jpg,007,right\nb_OD.jpg,007,right", ["incomplete"]),
        ("a.jpg,007,left,May\nb_OD.jpg,007,right,June", ["incomplete", "incomplete"]),
        ("a.jpg,007,left,,right\nb_OD.jpg,008,right\n,008,,,left", ["routine", "routine"]),
    ],
    ids=["plain", "windows", "loose", "disagrees", "both eyes", "two visits", "absent"],
)
def test_a_patients_table(screener, tmp_path, rows, decisions):
    (tmp_path / "list.csv").write_text(f"path,patient,eye,visit,absent\n{rows}\n")
    folder = eyes(tmp_path / "photos", "day/a.jpg", "day/b_OD.jpg")
    cases = screener.screen(folder, patients=tmp_path / "list.csv").cases
    assert [case.decision for case in cases] == decisions
    assert "007" in {case.patient for case in cases}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.jpg,1,left", "could be"),
        ("x/a.jpg,1,left\nx/a.jpg,2,left", "another patient"),
        ("x/a.jpg,1,both", "expected left or right"),
        ("z.jpg,1,left", "none of these photographs"),
    ],
)
def test_an_ambiguous_patients_table_is_refused(screener, tmp_path, rows, message):
    (tmp_path / "list.csv").write_text(f"path,patient,eye\n{rows}\n")
    with pytest.raises(RetigradeError, match=message):
        screener.screen(eyes(tmp_path, "x/a.jpg", "y/a.jpg"), patients=tmp_path / "list.csv")


def test_a_listed_photograph_that_is_missing_is_reported(screener, tmp_path):
    (tmp_path / "list.csv").write_text("path,patient\na.jpg,1\ngone.jpg,2\n")
    screening = screener.screen(eyes(tmp_path, "a.jpg", "b.jpg"), patients=tmp_path / "list.csv")
    assert screening.not_found == ["gone.jpg"]
