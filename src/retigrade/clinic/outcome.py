"""A stored case as screening sees it, and its decision by the same rules."""

from dataclasses import replace
from typing import Any

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from retigrade.clinic.errors import ConflictError, NotFoundError
from retigrade.clinic.store import CaseRow, EventRow, PhotoRow
from retigrade.clinic.store.schema import now
from retigrade.errors import RetigradeError
from retigrade.grades import REFERABLE_GRADE
from retigrade.photos.identity import EYES, Eye
from retigrade.photos.likeness import same_photograph
from retigrade.screening.cases import DECISIONS, Case, decide
from retigrade.screening.finding import Finding, graded_reason
from retigrade.screening.policy import Months, Policy

MAX_PHOTOGRAPHS_A_CASE = 200

_LARGEST_ID = 2**63 - 1


def get_case(session: Session, case_id: int) -> CaseRow:
    if 0 < case_id <= _LARGEST_ID and (row := session.get(CaseRow, case_id)):
        return row
    raise NotFoundError(f"there is no case {case_id}; it may have been deleted")


def get_photo(session: Session, photo_id: int) -> PhotoRow:
    if 0 < photo_id <= _LARGEST_ID and (row := session.get(PhotoRow, photo_id)):
        return row
    raise NotFoundError(f"there is no photograph {photo_id}; it may have been deleted")


def require_version(row: CaseRow, seen: int | None) -> None:
    if seen not in (None, row.version):
        raise ConflictError("the case has changed since you opened it")


def require_room(row: CaseRow) -> None:
    if len(row.photos) >= MAX_PHOTOGRAPHS_A_CASE:
        raise RetigradeError(f"a case takes {MAX_PHOTOGRAPHS_A_CASE} photographs at most")


def copies_of(session: Session, photo: PhotoRow) -> list[PhotoRow]:
    """A camera may resend an instance with other tags or encoding, or reuse a UID by mistake."""

    def looks_the_same(other: PhotoRow) -> bool:
        if not (photo.signature and other.signature):
            return False
        return same_photograph(photo.signature, other.signature)

    alike = [PhotoRow.checksum == photo.checksum]
    alike += [PhotoRow.instance_uid == photo.instance_uid] * bool(photo.instance_uid)
    return [
        other
        for other in session.scalars(select(PhotoRow).where(or_(*alike)))
        if other is not photo and (other.checksum == photo.checksum or looks_the_same(other))
    ]


def case_for(session: Session, patient: str, visit: str) -> CaseRow:
    """The patient's visit, begun if need be. With no patient, a case of its own."""
    key = patient.casefold() or None
    known = select(CaseRow).where(CaseRow.patient_key == key, CaseRow.visit == visit)
    if not key or not (row := session.scalar(known)):
        session.add(row := CaseRow(patient=patient, patient_key=key, visit=visit))
        session.flush()
    return row


def by_model(photo: PhotoRow) -> Finding:
    return Finding(
        **photo.answer,
        path=photo.name,
        patient=photo.case.patient or photo.name,
        visit=photo.case.visit,
        eye=photo.eye,
        eye_disputed=photo.eye_disputed,
        signature=photo.signature,
    )


def as_reviewed(photo: PhotoRow) -> Finding:
    finding = by_model(photo)
    if photo.other_dismissed:
        finding = replace(finding, other=False, reason=graded_reason(finding.dme, False))
    if photo.review is None or photo.review == {"grade": finding.grade, "dme": bool(finding.dme)}:
        return finding
    grade, dme = photo.review["grade"], photo.review["dme"]
    if grade is None:
        unknown: dict[str, Any] = dict.fromkeys(("grade", "score", "refer", "dme"))
        return replace(finding, status="ungradable", reason="ungradable for the grader", **unknown)
    return replace(
        finding,
        status="graded",
        reason=graded_reason(dme, finding.other),
        grade=grade,
        score=float(grade),
        dme=dme,
        refer=grade >= REFERABLE_GRADE or dme,
    )


def refers_for_another_reason(row: CaseRow) -> bool:
    return row.refer_other or any(as_reviewed(photo).other for photo in row.photos)


def stored_case(row: CaseRow) -> Case:
    findings = tuple(map(as_reviewed, row.photos))
    return Case(
        patient=findings[0].patient,
        visit=row.visit,
        grade_left=row.grade_left,
        grade_right=row.grade_right,
        grade=row.grade,
        decision=row.decision,
        months=months_of(row),
        notes=tuple(row.notes),
        absent=_eyes(row, "absent"),
        findings=findings,
        impossible=_eyes(row, "impossible"),
    )


def months_of(row: CaseRow) -> Months | None:
    return Months(row.earliest_month or 0, row.latest_month) if row.latest_month else None


def record_change(session: Session, row: CaseRow, what: str, by: str, policy: Policy) -> None:
    """Keep what happened and decide again. A signature does not cover what came after it."""
    session.add(EventRow(case_id=row.id, by=by, what=what))
    if row.signed:
        lapse = f"The signature of {row.signed_by} lapsed, since the case changed"
        session.add(EventRow(case_id=row.id, by="", what=lapse))
    row.signed, row.signed_by, row.pacs = False, "", ""
    decide_again(session, row, policy)


def decide_again(session: Session, row: CaseRow, policy: Policy) -> None:
    case = decide(
        [as_reviewed(photo) for photo in row.photos],
        policy,
        _eyes(row, "absent"),
        impossible=_eyes(row, "impossible"),
        other_causes=["referred by the grader for another reason"] * row.refer_other,
        other_doubts=_misfilings(session, row),
    )
    row.decision, row.notes = case.decision, list(case.notes)
    row.grade_left, row.grade_right, row.grade = case.grade_left, case.grade_right, case.grade
    row.earliest_month, row.latest_month = case.months or (None, None)
    row.policy, row.policy_checksum = policy.name, policy.checksum
    mildness = 9 - (case.grade or 0) - max(finding.score or 0 for finding in case.findings) / 5
    row.urgency = f"{DECISIONS.index(case.decision)} {row.latest_month or 0:08.2f} {mildness:.4f}"
    row.version += 1
    row.changed_at = now()


def _misfilings(session: Session, row: CaseRow) -> list[str]:
    if not row.patient:
        return ["no patient is known"]
    doubts = []
    for photo in row.photos:
        for first in copies_of(session, photo):
            if first.id < photo.id and first.case is not row and first.case.patient:
                own = first.case.patient_key == row.patient_key
                doubts.append(
                    f"{photo.name} was first filed under another {'visit' if own else 'patient'}"
                )
    return list(dict.fromkeys(doubts))


def _eyes(row: CaseRow, state: str) -> frozenset[Eye]:
    return frozenset(eye for eye in EYES if row.eyes.get(eye) == state)
