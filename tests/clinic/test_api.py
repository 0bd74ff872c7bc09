import io
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from helpers import eventually, shipped_with
from PIL import Image
from serving import Server, jpeg

from retigrade.datasets.label_table import read_label_table


def test_an_upload_is_answered_as_screening_answers(server, screener, tmp_path):
    (tmp_path / "A1_left.jpg").write_bytes(content := jpeg("diseased"))
    photo = server.post(content, "A1_left.jpg").json()
    finding = screener.grade(tmp_path / "A1_left.jpg")
    assert (photo["grade"], photo["model_answer"]["score"]) == (finding.grade, finding.score)
    assert (photo["patient"], photo["eye"], photo["visit"]) == ("A1", "left", str(date.today()))
    assert server.http.get(photo["original"]).content == content

    def outlined():
        latest = server.case(photo["case_id"])["photos"][0]
        return not latest["awaits_outlines"] and latest

    photo = eventually(outlined)
    assert "haemorrhages" in photo["lesions"]
    assert server.http.get(photo["overlays"]["haemorrhages"]).text.startswith("<svg")
    assert Image.open(io.BytesIO(server.http.get(photo["picture"]).content)).size == (1024, 1024)


def test_a_case_follows_its_photographs(server):
    case_id = server.upload("healthy", "A2", "R")["case_id"]
    assert server.case(case_id)["decision"] == "incomplete"
    poor = server.upload("blurred", "a2", "OS")
    assert (poor["retake"], poor["grade"], poor["case_id"]) == (True, None, case_id)
    assert server.case(case_id)["decision"] == "retake"
    server.upload("other", "A2", "left")
    assert server.case(case_id)["decision"] == "routine"
    assert server.upload("healthy", "A2", "left", visit="2026-01-05")["case_id"] != case_id


def test_a_day_in_a_name_never_joins_a_visit_that_came_on_another(server):
    photo = server.upload("blurred", name="A13_left_2000-01-01.jpg")
    assert photo["visit"] == f"2000-01-01, received {date.today()}"


def test_a_repeat_makes_nothing_new_but_a_misfiling_rules_out_routine(server):
    content = jpeg()
    first = server.post(content, patient="A3", eye="right").json()
    for fields in ({"patient": "a3", "eye": "right"}, {}):
        again = server.post(content, "renamed.jpg", **fields)
        assert (again.status_code, again.json()["id"]) == (200, first["id"])
    server.upload("other", "A4", "left")
    other = server.case(server.post(content, patient="A4", eye="right").json()["case_id"])
    assert (other["decision"], "another patient" in other["reason"]) == ("incomplete", True)
    server.http.delete(f"/api/cases/{first['case_id']}").raise_for_status()
    assert server.case(other["id"])["decision"] == "routine"
    assert server.http.get(other["photos"][1]["original"]).content == content


@pytest.mark.parametrize(
    ("content", "fields", "message"),
    [
        (b"", {}, "empty"),
        (b"a letter", {}, "not a JPEG"),
        (jpeg()[:9000], {}, "cut off"),
        (jpeg(), {"eye": "middle"}, "eye"),
        (jpeg(), {"visit": "x" * 500}, "visit"),
    ],
    ids=["empty", "text", "cut", "eye", "visit"],
)
def test_bad_input_is_refused_and_leaves_nothing(server, content, fields, message):
    before = set(server.data.glob("photos/*/*"))
    response = server.post(content, patient="A5", **fields)
    assert (response.status_code, message in response.json()["detail"]) == (422, True)
    assert (server.cases(search="A5"), set(server.data.glob("photos/*/*"))) == ([], before)


def test_two_files_in_one_request_are_refused_and_not_half_kept(server):
    files = [("file", (f"A6_{eye}.jpg", jpeg())) for eye in ("left", "right")]
    assert server.http.post("/api/photos", files=files).status_code == 422


def test_a_review_decides_again_and_keeps_the_models_answer(server):
    case = server.visit("A7")
    change = [{"id": case["photos"][1]["id"], "grade": 3}]
    signed = server.review(case, photos=change, sign=True, note="See soon").json()
    assert (signed["decision"], signed["recall"]) == ("refer", "within 3 months")
    assert (signed["grade_left"], signed["signed_by"]) == (3, "Grader A")
    assert signed["photos"][1]["model_answer"] == case["photos"][1]["model_answer"]
    told = [event["what"] for event in signed["history"] if event["by"] == "Grader A"]
    assert told[0].endswith("to grade 3")
    assert told[1:] == ["Note: See soon", "Signed: refer"]


def test_no_one_signs_what_they_have_not_seen(server):
    case = server.visit("A8")
    server.upload("diseased", "A8", "left")
    assert server.review(case, sign=True).status_code == 409
    assert server.review(server.case(case["id"]), sign=True, grader=" ").status_code == 422
    assert server.review(server.case(case["id"]), sign=True).json()["signed_by"]
    server.upload("healthy", "A8", "right")
    assert server.case(case["id"])["signed_by"] is None


@pytest.mark.parametrize(
    ("changes", "decision", "recall"),
    [
        ({"eyes": {"left": "absent"}}, "routine", "12-24 months"),
        ({"eyes": {"left": "impossible"}}, "refer", "within 3 months"),
        ({"refer_other": True}, "refer", "within 3 months"),
        ({"eyes": {"right": "absent", "left": "absent"}}, "incomplete", ""),
    ],
)
def test_an_eye_that_is_absent_or_impossible(server, changes, decision, recall):
    photo = server.upload("healthy", f"A9 {decision} {len(str(changes))}", "right")
    graded = [{"id": photo["id"], "grade": 0}]
    case = server.review(server.case(photo["case_id"]), photos=graded, **changes).json()
    assert (case["decision"], case["recall"]) == (decision, recall)


def test_a_photograph_with_no_identity_is_filed_later(server):
    known, stray = (
        server.upload("healthy", "A10", "right"),
        server.upload("other", name="IMG_7.jpg"),
    )
    assert server.review(server.case(stray["case_id"]), sign=True).status_code == 409
    moved = server.http.patch(f"/api/photos/{stray['id']}", json={"patient": "a10", "eye": "left"})
    case = server.case(moved.json()["case_id"])
    assert (case["id"], case["decision"]) == (known["case_id"], "routine")
    assert any("Received IMG_7.jpg" in event["what"] for event in case["history"])
    assert server.http.get(f"/api/cases/{stray['case_id']}").status_code == 404


def test_moving_a_photograph_out_decides_both_cases_again(server):
    case = server.review(server.visit("A11", left="diseased"), sign=True).json()
    filing = {"patient": "A12", "eye": "left", "by": "Grader B"}
    moved = server.http.patch(f"/api/photos/{case['photos'][1]['id']}", json=filing).json()
    left_behind = server.case(case["id"])
    assert (left_behind["decision"], left_behind["signed_by"]) == ("incomplete", None)
    assert server.case(moved["case_id"])["decision"] == "refer"


def test_a_graders_referral_is_never_lost_or_passed_to_another_patient(server):
    photo = server.upload("healthy", "A14", "right", visit="first")
    address = f"/api/photos/{photo['id']}"
    server.review(server.case(photo["case_id"]), eyes={"left": "impossible"}, note="Cataract")
    assert server.http.delete(address).status_code == 409
    assert server.http.patch(address, json={"patient": "A15", "eye": "right"}).status_code == 409
    moved = server.http.patch(address, json={"patient": "A14", "eye": "right", "visit": "second"})
    case = server.case(moved.json()["case_id"])
    assert (case["decision"], case["note"], server.cases(search="A15")) == ("refer", "Cataract", [])
    assert server.http.delete(f"/api/cases/{case['id']}?version=0").status_code == 409


def test_a_repeat_that_names_the_patient_files_the_first_copy(server):
    content = jpeg()
    first, again = (
        server.post(content).json(),
        server.post(content, patient="A16", eye="left").json(),
    )
    assert (again["id"], again["patient"], again["eye"]) == (first["id"], "A16", "left")
    assert server.http.get(f"/api/cases/{first['case_id']}").status_code == 404


def test_a_deleted_case_leaves_no_trace_on_the_disk(server):
    content = jpeg()
    photo = server.post(content, patient="Forget-Me-9137", eye="left").json()
    assert server.http.delete(f"/api/cases/{photo['case_id']}").status_code == 204
    assert server.http.get(photo["original"]).status_code == 404
    stored = [path.read_bytes() for path in server.data.rglob("*") if path.is_file()]
    assert not any(b"forget-me-9137" in each.lower() or each == content for each in stored)


def test_the_list_is_by_urgency_and_can_be_filtered(server):
    server.visit("B%routine")
    server.visit("B%retake", left="blurred")
    server.visit("B%refer", left="diseased")
    server.review(server.visit("B%signed", left="diseased"), sign=True)

    def listed(**filters):
        return [case["patient"][2:] for case in server.cases(search="b%", **filters)]

    assert listed() == ["refer", "retake", "routine", "signed"]
    assert listed(state="unsigned", decision="refer") == ["refer"]
    assert listed(offset=1, limit=2) == ["retake", "routine"]


def test_signed_grades_are_a_label_table(server, tmp_path):
    case = server.visit("=C1()", left="blurred")
    server.visit("C2")
    server.review(
        case, photos=[{"id": case["photos"][0]["id"], "grade": 2, "dme": True}], sign=True
    )
    (tmp_path / "labels.csv").write_bytes(server.http.get("/api/labels.csv").content)
    examples = read_label_table(tmp_path / "labels.csv")
    (example,) = (each for each in examples if "C" in each.patient)
    assert (example.patient, example.eye, example.grade, example.dme) == (
        "'=C1()",
        "right",
        2,
        True,
    )
    assert example.path.read_bytes() == server.http.get(case["photos"][0]["original"]).content


def test_eight_clients_at_once_make_one_case_and_one_copy(server):
    contents = [jpeg("blurred") for _ in range(4)] * 4
    with ThreadPoolExecutor(8) as clients:
        answers = list(
            clients.map(lambda each: server.post(each, patient="D1", eye="left"), contents)
        )
    assert sorted(answer.status_code for answer in answers) == [200] * 12 + [201] * 4
    (case,) = server.cases(search="D1")
    assert len(server.case(case["id"])["photos"]) == 4


def test_openapi_describes_the_routes(server):
    described = server.http.get("/openapi.json").json()
    assert {"/api/photos", "/api/cases", "/api/cases/{case_id}/review"} <= described["paths"].keys()
    assert server.http.get(f"/api/cases/{10**30}").status_code == 404


def test_only_a_grader_lifts_the_models_referral_for_another_abnormality(tmp_path):
    alarmed = shipped_with(tmp_path / "model", other={"slope": 1, "intercept": 0, "threshold": 0})
    with Server(tmp_path / "store", "--model", alarmed) as server:
        case = server.visit("B1")
        regraded = [{"id": photo["id"], "grade": 1} for photo in case["photos"]]
        case = server.review(case, photos=regraded).json()
        assert (case["decision"], case["refer_other"]) == ("refer", True)
        assert "other retinal abnormality" in case["reason"]
        case = server.review(case, refer_other=False).json()
        assert (case["decision"], case["refer_other"]) == ("routine", False)
        assert case["photos"][0]["model_answer"]["other"]
        server.upload("healthy", "B1", "right")
        assert server.case(case["id"])["decision"] == "refer"
