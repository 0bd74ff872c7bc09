"""Join photographs into eyes and cases, and decide each case by the rules that keep it safe."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import groupby, product
from typing import Literal, get_args

from retigrade.grades import GRADE_NAMES
from retigrade.photos.discovery import natural_order
from retigrade.photos.identity import EYES, Eye
from retigrade.photos.likeness import same_photograph
from retigrade.screening.finding import OEDEMA, OTHER, Finding
from retigrade.screening.policy import Months, Policy
from retigrade.spool import Sorter, SortKey

Decision = Literal["refer", "retake", "incomplete", "routine"]

DECISIONS: tuple[Decision, ...] = get_args(Decision)
"""The most urgent first."""
_SIDES = (*EYES, None)
_MOST_PAIRS = 100 * 100  # of a left and a right photograph, which are each compared


@dataclass(frozen=True)
class Case:
    """One patient's visit, and a row of `patients.csv`."""

    patient: str
    visit: str
    grade_left: int | None
    grade_right: int | None
    grade: int | None
    """The worst of all its photographs, whether or not their eye is known."""
    decision: Decision
    months: Months | None
    notes: tuple[str, ...]
    absent: frozenset[Eye]
    findings: tuple[Finding, ...] = field(repr=False)
    impossible: frozenset[Eye] = frozenset()
    """Eyes that cannot be photographed."""

    @property
    def recall(self) -> str:
        return str(self.months or "")

    @property
    def reason(self) -> str:
        return "; ".join(self.notes)

    def of_eye(self, eye: Eye | None) -> list[Finding]:
        return _of_eye(self.findings, eye)

    def grade_of(self, eye: Eye | None) -> int | None:
        return _worst_grade(self.of_eye(eye))


def build_cases(
    findings: Iterable[Finding],
    policy: Policy,
    absent: Mapping[str, Set[Eye]],
    sort: Sorter = sorted,
) -> Sequence[Case]:
    """The most urgent first. `absent` gives missing eyes by case-folded patient."""
    cases = (
        decide(list(visit), policy, absent.get(patient, frozenset()))
        for (patient, _, _), visit in groupby(sort(findings, key=_visit), _visit)
    )
    return sort(cases, key=_urgency)


def _visit(finding: Finding) -> tuple[str, str, bool]:
    unidentified = finding.patient == finding.path
    return finding.path if unidentified else finding.patient.casefold(), finding.visit, unidentified


def decide(
    findings: Sequence[Finding],
    policy: Policy,
    absent: Set[Eye] = frozenset(),
    *,
    impossible: Set[Eye] = frozenset(),
    other_causes: Sequence[str] = (),
    other_doubts: Sequence[str] = (),
) -> Case:
    """An `impossible` eye refers, as does any of the `other_causes`."""
    by_eye = {eye: _of_eye(findings, eye) for eye in _SIDES}
    grades = {eye: _worst_grade(photographs) for eye, photographs in by_eye.items()}
    grade = _worst_grade(findings)
    unseen = [eye for eye in EYES if grades[eye] is None and eye not in {*absent, *impossible}]
    failed: list[Eye | None] = [eye for eye in unseen if by_eye[eye]]
    if grade is None and by_eye[None]:
        failed.append(None)
    missing = [eye for eye in unseen if not by_eye[eye]]
    doubts = [*_doubts(by_eye, absent), *other_doubts]
    disease = [note for eye in _SIDES for note in _disease(by_eye[eye], eye, policy)]
    to_examine = [
        f"{eye} eye impossible to photograph: examine in person" for eye in sorted(impossible)
    ]
    to_examine += other_causes

    decision: Decision
    if disease or to_examine:
        decision = "refer"
    elif failed:
        decision = "retake"
    elif missing or doubts or grade is None:
        decision = "incomplete"
    else:
        decision = "routine"

    notes = [
        *disease,
        *to_examine,
        *(f"{eye or 'unknown'} eye not graded ({_faults(by_eye[eye])})" for eye in failed),
    ]
    if decision == "retake":
        notes.append("retake, and examine in person if it fails again")
    if len(missing) == len(EYES):
        notes.append("neither eye is identified")
    else:
        notes += [f"no photograph of the {eye} eye" for eye in missing]
    notes += [*doubts, *(f"{eye} eye absent" for eye in sorted(absent))]
    if decision == "routine":
        found = f"{GRADE_NAMES[grade]} retinopathy" if grade else "no retinopathy found"
        notes = [found, *notes, _not_assessed(findings)]

    months = None
    if decision in ("refer", "routine"):
        oedema = any(finding.dme for finding in findings)
        examination = bool(to_examine) or any(finding.other for finding in findings)
        months = policy.months(grade or 0, oedema=oedema, examination=examination)
    return Case(
        patient=findings[0].patient,
        visit=findings[0].visit,
        grade_left=grades["left"],
        grade_right=grades["right"],
        grade=grade,
        decision=decision,
        months=months,
        notes=tuple(notes),
        absent=frozenset(absent),
        findings=tuple(findings),
        impossible=frozenset(impossible),
    )


def _of_eye(findings: Iterable[Finding], eye: Eye | None) -> list[Finding]:
    return [finding for finding in findings if finding.eye == eye]


def _worst_grade(findings: Iterable[Finding]) -> int | None:
    return max((f.grade for f in findings if f.grade is not None), default=None)


def _disease(findings: Sequence[Finding], eye: Eye | None, policy: Policy) -> list[str]:
    """What refers in one eye."""
    grade = _worst_grade(findings) or 0
    causes = [f"{GRADE_NAMES[grade]} retinopathy"] if grade >= policy.refer_from_grade else []
    if any(finding.dme for finding in findings):
        causes.append(OEDEMA)
    if any(finding.other for finding in findings):
        causes.append(OTHER)
    side = f"{eye} eye: " if eye else ""
    return [side + " and ".join(causes)] if causes else []


def _doubts(by_eye: Mapping[Eye | None, Sequence[Finding]], absent: Set[Eye]) -> list[str]:
    """Signs that the photographs are not of the eyes that they are said to be."""
    doubts = [
        f"sources disagree on which eye {finding.path} shows"
        for finding in by_eye[None]
        if finding.eye_disputed and finding.status != "not_fundus"
    ]
    left, right = ([f.signature for f in by_eye[eye] if f.signature is not None] for eye in EYES)
    if len(left) * len(right) > _MOST_PAIRS:
        doubts.append("it has too many photographs for one visit")
    elif any(same_photograph(*pair) for pair in product(left, right)):
        doubts.append("the same photograph is given for both eyes")
    doubts += [
        f"the {eye} eye is listed as absent, but has a photograph"
        for eye in sorted(absent)
        if _worst_grade(by_eye[eye]) is not None
    ]
    return doubts


def _faults(findings: Iterable[Finding]) -> str:
    return ", ".join(dict.fromkeys(finding.reason for finding in findings))


def _not_assessed(findings: Sequence[Finding]) -> str:
    failed = [f.path for f in findings if f.status in ("ungradable", "unreadable")]
    unseen = ", ".join([*failed, "other eye diseases"])
    return f"not assessed: {unseen} and the retina outside the photographs"


def _urgency(case: Case) -> SortKey:
    return (
        DECISIONS.index(case.decision),
        case.months.latest if case.months else 0,
        -(case.grade or 0),
        -max(finding.score or 0 for finding in case.findings),
        natural_order(case.patient),
        natural_order(case.visit),
    )
