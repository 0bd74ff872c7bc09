from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import retigrade
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from retigrade import RetigradeError
from retigrade.datasets.dataset import load_dataset
from retigrade.datasets.example import Example, parse_grade
from retigrade.datasets.splits import assign_splits, group_related

CLEAN = "path,grade,patient,eye\nin/é.jpg,0,007,left\nin/b.jpg,2,007,right\nin/c.jpg,4,8,left\n"


def files(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(list(name.encode())).integers(256, size=(48, 48, 3))
        Image.fromarray(noise.astype(np.uint8)).save(root / name, "PNG")
    return root


def load_table(root, text, encoding="utf-8"):
    files(root, "in/é.jpg", "in/b.jpg", "in/c.jpg")
    (root / "labels.csv").write_bytes(text.encode(encoding))
    return load_dataset(root / "labels.csv")


def labels(dataset):
    return [(e.path.name, e.grade, e.patient, e.eye) for e in dataset.examples]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("007,left", "\u200b007\u00a0,left"), "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", ";"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace("/", "\\").replace(",", " , "), "utf-8"),
        ("Clinic, 2024\n\n" + CLEAN.replace("\n", "\n,,,\n"), "utf-8"),
        (CLEAN.replace("path,grade,patient", "File Name,DR grade,Patient ID"), "utf-8"),
        (CLEAN.replace(",0,", ",No DR,").replace(",2,", ",2.0,").replace(",4,", ",PDR,"), "utf-8"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert labels(load_table(tmp_path, text, encoding)) == [
        ("é.jpg", 0, "007", "left"),
        ("b.jpg", 2, "007", "right"),
        ("c.jpg", 4, "8", "left"),
    ]


def test_a_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("labels")
    for row in (["Grades"], [], ["Path", "Grade", "Patient"], ["a.jpg", 2, "007"], ["b.jpg", 0, 8]):
        sheet.append(row)
    sheet.append(["c.jpg", 1])
    sheet.merge_cells("C5:C6")
    workbook.save(files(tmp_path, "a.jpg", "b.jpg", "c.jpg") / "labels.xlsx")
    expected = [("a.jpg", 2, "007", None), ("b.jpg", 0, "8", None), ("c.jpg", 1, "8", None)]
    assert labels(load_dataset(tmp_path / "labels.xlsx")) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",2,", ",5,", "row 3: '5' is not a grade"),
        (",2,", ",2.5,", "not a grade"),
        (",2,", ",-1,", "not a grade"),
        ("grade", "marks", "columns path and grade"),
        ("patient", "grade", "two columns"),
        ("in/", "out/", "none of the photographs"),
        ("in/b.jpg", '"in/b.jpg', "quotation mark"),
    ],
)
def test_a_wrong_table_names_the_cause(tmp_path, old, new, message):
    with pytest.raises(RetigradeError, match=message):
        load_table(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("text", "grade"),
    [("2", 2), ("Moderate", 2), ("No_DR", 0), ("Proliferate_DR", 4), ("3 - Severe NPDR", 3)],
)
def test_grade_names(text, grade):
    assert parse_grade(text) == grade


def test_a_folder_whose_number_and_name_disagree_stops(tmp_path):
    with pytest.raises(RetigradeError, match="'0_Mild' disagree"):
        load_dataset(files(tmp_path, "0_Mild/a.jpg"))


def test_equal_ids_are_one_patient_across_class_folders(tmp_path):
    names = [f"{c}/{n}_{e}.jpg" for n in range(20) for c, e in (("No_DR", "left"), ("3", "right"))]
    dataset = load_dataset(files(tmp_path, *names))
    assert Counter(example.split for example in dataset.examples) == {"train": 32, "val": 8}
    assert len({(example.patient, example.split) for example in dataset.examples}) == 20


def test_a_leak_is_reported_and_kept_out_of_training(tmp_path):
    files(tmp_path, "train/0/1_left.jpg", "train/0/a.jpg", "train/2/b.jpg", "Test/2/1_right.jpg")
    files(tmp_path, "valid/0/c.jpg")
    (tmp_path / "valid/0/c.jpg").write_bytes((tmp_path / "train/0/a.jpg").read_bytes())
    dataset = load_dataset(tmp_path)
    assert [example.path.name for example in dataset.split("train")] == ["b.jpg"]
    assert (len(dataset.leaks), len(dataset.duplicates)) == (2, 1)


def test_inspect_accounts_for_every_row(tmp_path):
    load_table(tmp_path, CLEAN + "gone.jpg,1,9,left\nin/d.jpg,,9,right\n")
    status, output = retigrade("inspect", tmp_path / "labels.csv")
    assert status == 0
    assert "3 labelled photographs: 2 patients" in output
    assert f"Missing files, left out: 1\n  {tmp_path / 'gone.jpg'}" in output
    assert "Without a label, left out: 1" in output


@given(
    st.lists(st.tuples(st.integers(0, 12), st.sampled_from([None, None, "train", "val", "test"])))
)
def test_no_patient_crosses_splits_and_no_test_photograph_is_lost(rows):
    examples = [Example(Path(str(n)), 0, patient=str(p), split=s) for n, (p, s) in enumerate(rows)]
    assigned = assign_splits(group_related(examples, []))
    assert len({(e.patient, e.split) for e in assigned}) == len({p for p, _ in rows})
    assert {e for e in examples if e.split == "test"} <= set(assigned)
