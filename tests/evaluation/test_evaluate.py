import json
import re

import pytest
from helpers import blurred, diseased, healthy, other_eye, read_csv, retigrade, save
from sklearn.metrics import cohen_kappa_score


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    """Patient 2's right eye has two fields, and patient 3's disease is not in the picture."""
    folder = tmp_path_factory.mktemp("labels")
    rows = ["path,grade,source,split"]
    for name, pixels, rest in (
        ("1_left", healthy(600), "0,north,test"),
        ("1_right", blurred(healthy(600)), "0,north,test"),
        ("2_r1", diseased(seed=1), "3,south,test"),
        ("2_r2", healthy(600)[::-1], "3,south,test"),
        ("3_left", other_eye(600), "4,<b>$\\x$,test"),
        ("4_left", healthy(600).swapaxes(0, 1), "0,north,train"),
    ):
        rows.append(f"{save(pixels, folder / f'{name}.png').name},{rest}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder / "labels.csv"


@pytest.fixture(scope="module")
def results(labels):
    assert retigrade("evaluate", labels, "-o", labels.parent / "out", "--distortions")[0] == 0
    return labels.parent / "out"


@pytest.fixture(scope="module")
def summary(results):
    return json.loads((results / "metrics.json").read_text())


def test_the_test_split_is_scored_as_screen_grades_it(summary, results, screener):
    rows = [row for row in read_csv(results / "predictions.csv") if row["status"] == "graded"]
    grades = [screener.grade(row["path"]).grade for row in rows]
    assert [int(row["grade"]) for row in rows] == grades
    truth = [int(row["true_grade"]) for row in rows]
    expected = cohen_kappa_score(truth, grades, labels=range(5), weights="quadratic")
    assert summary["qwk"] == pytest.approx(expected, abs=1e-4)
    assert (summary["n"], summary["gate_off"]["all"]["n"], summary["share_ungraded"]) == (4, 5, 0.2)
    assert summary["graded"]["sources"]["north"]["n"] == 1
    assert summary["seen_in_training"] == {"train": 0, "val": 0}


def test_an_eye_and_a_patient_are_as_bad_as_their_worst_photograph(summary):
    levels = summary["graded"]["all"]["referable"]
    found = {level: figures["sensitivity"]["value"] for level, figures in levels.items()}
    assert found == {"photograph": 0.3333, "eye": 0.5, "patient": 0.5}


def test_a_class_that_the_labels_lack_is_left_out_of_the_mean(summary):
    classes = summary["gate_off"]["all"]["classes"]
    assert set(classes) == {"none", "severe", "proliferative", "mean"}
    values = [figures["specificity"]["value"] for figures in classes.values()]
    assert values[-1] == pytest.approx(sum(values[:-1]) / 3, abs=1e-3)


def test_the_page_shows_the_missed_disease_first(summary, results):
    page = (results / "report.html").read_text("utf-8")
    assert re.findall(r"Labelled (\d)", page)[0] == "4"
    assert "<b>$" not in page
    assert all((results / picture).is_file() for picture in re.findall(r'src="([^"]+)"', page))
    assert set(summary["distortions"]) == {"noise", "blur", "splash", "saturation"}


def test_data_that_is_all_refused_gives_no_figure_and_no_crash(tmp_path):
    save(blurred(healthy(600)), tmp_path / "data" / "0" / "a.png")
    assert retigrade("evaluate", tmp_path / "data", "-o", tmp_path / "out")[0] == 0
    summary = json.loads((tmp_path / "out" / "metrics.json").read_text())
    assert (summary["n"], summary["qwk"], summary["share_ungraded"]) == (0, None, 1)


def test_it_knows_the_photographs_that_set_the_shipped_thresholds(sample, tmp_path):
    rows = [row for row in read_csv(sample / "grades.csv") if row["source"] == "idrid"][:3]
    table = "".join(f"{sample / row['path']},{row['grade']}\n" for row in rows)
    (tmp_path / "labels.csv").write_text(f"path,grade\n{table}")
    _, output = retigrade("evaluate", tmp_path / "labels.csv", "-o", tmp_path / "out")
    assert "trained on 0 of these photographs, and its thresholds were fitted on 3" in output
