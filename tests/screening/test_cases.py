"""The rules that keep patients safe, on findings given directly."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retigrade import Finding, RetigradeError
from retigrade.screening.cases import build_cases, decide
from retigrade.screening.policy import load_policy

POLICY = load_policy()
OWN_POLICY = """
name = "Ours"
refer_from_grade = 1
[recall]
none = [12, 12]
mild = [0, 6]
moderate = [0, 3]
severe = [0, 1]
proliferative = [0, 0.5]
oedema = [0, 1]
"""


def graded(eye, grade, patient="1", **more):
    return Finding("graded", grade=grade, score=grade, eye=eye, patient=patient, **more)


def failed(eye, status="ungradable", patient="1"):
    return Finding(status, "blurred", eye=eye, patient=patient)


def test_routine_needs_both_eyes_and_says_what_was_not_assessed():
    case = decide([graded("left", 0), graded("right", 1)], POLICY)
    assert (case.decision, case.grade, case.recall) == ("routine", 1, "6-12 months")
    assert "not assessed: other eye diseases" in case.reason


def test_a_visit_too_large_to_check_for_repeats_is_never_routine():
    many = [graded(eye, 0, signature=bytes(48 * 48)) for eye in ("left", "right") * 101]
    assert decide(many[:200], POLICY).decision == "routine"
    assert decide(many, POLICY).decision == "incomplete"


def test_routine_names_a_field_that_could_not_be_graded():
    second_field = Finding("ungradable", eye="left", path="1_l2.jpg")
    case = decide([graded("left", 0), graded("right", 0), second_field], POLICY)
    assert case.decision == "routine"
    assert "not assessed: 1_l2.jpg, other" in case.reason


@pytest.mark.parametrize(
    "findings",
    [[graded("left", 0)], [graded("left", 0), graded("left", 0)], [graded(None, 0)] * 2],
)
def test_a_missing_or_unknown_eye_is_incomplete_with_no_recall(findings):
    case = decide(findings, POLICY)
    assert (case.decision, case.recall) == ("incomplete", "")


@pytest.mark.parametrize("status", ["ungradable", "unreadable", "not_fundus"])
def test_an_eye_with_only_failed_photographs_is_retaken(status):
    case = decide([graded("left", 0), failed("right", status)], POLICY)
    assert (case.decision, case.grade_right, case.recall) == ("retake", None, "")
    assert "right eye not graded (blurred)" in case.reason
    assert "in person" in case.reason


def test_an_absent_eye_allows_routine_unless_it_has_a_photograph():
    assert decide([graded("left", 0)], POLICY, {"right"}).decision == "routine"
    both = [graded("left", 0), graded("right", 0)]
    assert decide(both, POLICY, {"right"}).decision == "incomplete"


@pytest.mark.parametrize("eye", ["left", None])
def test_an_outer_eye_picture_beside_good_photographs_changes_nothing(eye):
    good = [graded("left", 0), graded("right", 0)]
    alone, beside = decide(good, POLICY), decide([*good, failed(eye, "not_fundus")], POLICY)
    assert (beside.decision, beside.reason) == (alone.decision, alone.reason)


def test_oedema_refers_a_mild_eye_and_is_named():
    case = decide([graded("left", 1, dme=True), graded("right", 0)], POLICY)
    assert (case.decision, case.recall) == ("refer", "within 3 months")
    assert case.reason == "left eye: possible macular oedema"


@pytest.mark.parametrize(
    ("policy", "recalls"),
    [
        ("ico-high", ["12-24 months", "6-12 months", "3-6 months", "within 3 months"]),
        ("ico-low", ["12-24 months", "12-24 months", "6-12 months", "within 3 months"]),
    ],
)
def test_recall_follows_the_guideline(policy, recalls):
    cases = [decide([graded("left", g), graded("right", 0)], load_policy(policy)) for g in range(5)]
    assert [case.recall for case in cases] == [*recalls, "within 1 month"]


def test_a_programme_can_edit_the_policy(tmp_path):
    (tmp_path / "ours.toml").write_text(OWN_POLICY)
    case = decide([graded("left", 1)], load_policy(tmp_path / "ours.toml"))
    assert (case.decision, case.recall) == ("refer", "within 6 months")
    assert "mild retinopathy" in case.reason


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("grade = 1", "grade = 3", "refer_from_grade"),
        ("[0, 0.5]", "[0, 9]", "cannot wait longer"),
        ("severe", "severer", "severer: no such setting"),
        ("[recall]", "[recall", "not valid TOML"),
    ],
)
def test_an_unsafe_or_mistyped_policy_is_refused(tmp_path, old, new, message):
    (tmp_path / "ours.toml").write_text(OWN_POLICY.replace(old, new))
    with pytest.raises(RetigradeError, match=message):
        load_policy(tmp_path / "ours.toml")


def test_cases_come_most_urgent_first():
    findings = [
        *(graded(eye, 0, "routine") for eye in ("left", "right")),
        graded("left", 0, "incomplete"),
        graded("left", 2, "moderate"),
        failed("left", patient="retake"),
        graded("left", 4, "proliferative"),
        graded("left", 2, "oedema", dme=True),
    ]
    order = [case.patient for case in build_cases(findings, POLICY, {})]
    assert order == ["proliferative", "oedema", "moderate", "retake", "incomplete", "routine"]


EYES = st.sampled_from(["left", "right", None])
FINDINGS = st.lists(
    st.builds(graded, EYES, st.sampled_from([0, 0, 0, 1, 1, 2, 3, 4]))
    | st.builds(failed, EYES, st.sampled_from(["ungradable", "unreadable", "not_fundus"])),
    min_size=1,
    max_size=5,
)


@given(FINDINGS, st.sets(st.sampled_from(["left", "right"])))
def test_disease_always_refers_and_the_unseen_is_never_routine(findings, absent):
    case = decide(findings, POLICY, absent)
    assert (case.decision == "refer") == any((f.grade or 0) >= 2 for f in findings)
    if case.decision == "routine":
        seen = {finding.eye for finding in findings if finding.status == "graded"}
        assert seen and seen | absent >= {"left", "right"}
    assert case.reason
    assert decide(findings[::-1], POLICY, absent).decision == case.decision


def test_another_abnormality_refers_an_eye_without_retinopathy_and_names_its_cause():
    case = decide([graded("left", 0, other=True), graded("right", 0)], POLICY)
    assert (case.decision, case.grade, case.recall) == ("refer", 0, "within 3 months")
    assert case.reason == "left eye: possible other retinal abnormality"
