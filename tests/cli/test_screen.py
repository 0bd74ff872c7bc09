import os
import re
import sys

import openpyxl
import pytest
from helpers import blurred, diseased, healthy, other_eye, read_csv, retigrade, run, save

from retigrade.reports.output_folder import replacing_results


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinic")
    for name, pixels in {
        "007_left.jpg": healthy(),
        "007_right.jpg": other_eye(),
        "008_left.jpg": diseased(),
        "009_left.jpg": blurred(healthy()),
        "a.1.jpg": healthy(),
        "a.2.jpg": diseased(),
        "more/a.1.jpg": diseased(seed=1),
    }.items():
        save(pixels, folder / name)
    (folder / "empty.jpg").touch()
    (folder / "cut.jpg").write_bytes((folder / "a.1.jpg").read_bytes()[:9000])
    return folder


@pytest.fixture(scope="module")
def results(clinic, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    status, output = retigrade("screen", clinic, "-o", folder, "--format", "xlsx")
    assert status == 0
    assert "9 photographs: 6 graded, 2 unreadable, 1 ungradable" in output
    return folder


@pytest.fixture
def one(tmp_path):
    return save(healthy(600), tmp_path / "in" / "1_left.jpg")


def test_every_photograph_has_a_row(results):
    rows = {row["path"]: row for row in read_csv(results / "images.csv")}
    assert len(rows) == 9
    assert " ".join(rows["more/a.1.jpg"]) == (
        "path patient visit eye status reason grade score "
        "p_referable p_dme p_other quality refer model"
    )
    assert [rows[name]["refer"] for name in ("a.1.jpg", "a.2.jpg")] == ["false", "true"]
    for name, reason in (("empty.jpg", "empty"), ("cut.jpg", "cut off")):
        assert (rows[name]["status"], rows[name]["grade"]) == ("unreadable", "")
        assert reason in rows[name]["reason"]


def test_patients_come_most_urgent_first(results):
    rows = read_csv(results / "patients.csv")
    assert " ".join(rows[0]) == (
        "patient visit grade_left grade_right grade decision recall reason model"
    )
    expected = ["refer"] * 3 + ["retake"] * 3 + ["incomplete", "routine"]
    assert [row["decision"] for row in rows] == expected
    assert (rows[-1]["patient"], rows[-1]["recall"]) == ("007", "12-24 months")


def test_python_gives_the_same_figures(results, clinic, screener):
    scores = [row["score"] for row in read_csv(results / "images.csv")]
    findings = screener.screen(clinic).findings
    assert [float(score) if score else None for score in scores] == [f.score for f in findings]


def test_the_page_is_offline_and_no_picture_overwrites_another(results, screener):
    page = (results / "report.html").read_text("utf-8")
    assert page.count("not a cleared medical device") == 1
    assert screener.grader.manifest.title in page
    assert not re.search(r"https?:|<script|@import|url\(", page)
    pictures = set(re.findall(r'<img[^>]* src="([^"]+)"', page))
    # Each decoded photograph, and each referred one's heat map and outlines.
    endings = (".jpg", "-heat.png", "-haemorrhages.svg")
    assert [sum(name.endswith(ending) for name in pictures) for ending in endings] == [7, 3, 3]
    assert all((results / picture).is_file() for picture in pictures)


def test_the_workbook_keeps_ids(results):
    rows = list(openpyxl.load_workbook(results / "results.xlsx")["patients"].values)
    assert rows[-1][:6] == ("007", None, 0, 0, 0, "routine")


@pytest.mark.parametrize(("evidence", "pictures"), [("none", 0), ("all", 7 + 6)])
def test_evidence_changes_pictures_only(results, clinic, tmp_path, evidence, pictures):
    retigrade("screen", clinic, "-o", tmp_path, "--evidence", evidence)
    for table in ("images.csv", "patients.csv"):
        assert (tmp_path / table).read_bytes() == (results / table).read_bytes()
    assert len([*tmp_path.rglob("*.jpg"), *tmp_path.rglob("*-heat.png")]) == pictures


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid such names")
def test_names_stay_text(tmp_path):
    names = ["=1+1.jpg", "<b onclick=x>[red].jpg", os.fsdecode(b"caf\xe9.jpg"), "眼底.jpg"]
    for name in names:
        save(healthy(300), tmp_path / "in" / name)
    out = tmp_path / "out"
    assert retigrade("screen", tmp_path / "in", "-o", out, "--format", "xlsx")[0] == 0
    paths = {row["path"] for row in read_csv(out / "images.csv")}
    assert paths == {"'=1+1.jpg", names[1], "caf\\xe9.jpg", names[3]}
    assert "<b onclick" not in (out / "report.html").read_text("utf-8")
    cells = openpyxl.load_workbook(out / "results.xlsx")["images"]["A"]
    assert ("=1+1.jpg", "s") in [(cell.value, cell.data_type) for cell in cells]


def test_a_rerun_replaces_only_its_own_files(one, tmp_path):
    out = tmp_path / "out"
    retigrade("screen", one, "-o", out, "--format", "xlsx")
    own = [out / "notes.txt", out / "retigrade-pictures" / "mine.jpg"]
    for path in own:
        path.write_text("mine")
    assert retigrade("screen", one, "-o", out, "--evidence", "none")[0] == 0
    assert [path.read_text() for path in own] == ["mine", "mine"]
    assert list(out.rglob("*.jpg")) == own[1:]
    assert not (out / "results.xlsx").exists()


@pytest.mark.parametrize("screened_before", [False, True])
def test_a_users_own_or_edited_table_is_never_replaced(one, tmp_path, screened_before):
    if screened_before:
        retigrade("screen", one, "-o", tmp_path)
    (tmp_path / "patients.csv").write_text("mine")
    assert "patients.csv" in retigrade("screen", one, "-o", tmp_path)[0]
    assert (tmp_path / "patients.csv").read_text() == "mine"


def test_another_command_does_not_remove_screening_results(one, tmp_path):
    (tmp_path / "labels.csv").write_text(f"path,grade\n{one},0")
    retigrade("screen", one, "-o", tmp_path / "out", "--evidence", "none")
    status, _ = retigrade("evaluate", tmp_path / "labels.csv", "-o", tmp_path / "out")
    assert "holds another command's results" in status
    assert len(read_csv(tmp_path / "out" / "images.csv")) == 1


def test_two_runs_do_not_write_to_one_folder_at_once(one, tmp_path):
    with replacing_results(tmp_path / "out", []):
        assert "another run is writing" in retigrade("screen", one, "-o", tmp_path / "out")[0]


def test_results_among_the_photographs_are_not_screened(one):
    for _ in range(2):
        retigrade("screen", one.parent, "-o", one.parent)
    assert len(read_csv(one.parent / "images.csv")) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["nowhere"], "does not exist"),
        (["--model", "nowhere"], "not a model folder"),
        (["--policy", "nowhere"], "ico-high"),
        (["--patients", "nowhere.csv"], "cannot read"),
        (["--format", "docx"], "no format 'docx'"),
    ],
)
def test_a_mistake_gets_a_message(one, tmp_path, options, message):
    assert message in retigrade("screen", one, "-o", tmp_path / "out", *options)[0]


def test_a_folder_without_photographs_is_an_error(tmp_path):
    assert "no photograph found" in retigrade("screen", tmp_path, "-o", tmp_path / "out")[0]


def test_the_demo_gives_the_expected_results(tmp_path):
    status, output = retigrade("demo", "-o", tmp_path)
    assert status == 0
    assert "All results are the expected ones" in output
    assert [row["status"] for row in read_csv(tmp_path / "images.csv")] == ["graded", "ungradable"]


def test_screening_loads_no_torch_and_turns_telemetry_off_first(one):
    script = f"""
import os, sys
del os.environ["ORT_DISABLE_TELEMETRY"]
class Watch:
    def find_spec(self, name, *_):
        if name in ("onnxruntime", "torch"):
            print(name, os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.meta_path.insert(0, Watch())
import retigrade
retigrade.screen({str(one)!r})
"""
    assert run(sys.executable, "-c", script) == "onnxruntime 1\n"
