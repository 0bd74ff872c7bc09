"""A grader confirms or changes a case, and signs it."""

from retigrade.clinic.clinic import Clinic
from retigrade.clinic.errors import ConflictError
from retigrade.clinic.outcome import (
    as_reviewed,
    decide_again,
    get_case,
    record_change,
    refers_for_another_reason,
    require_version,
)
from retigrade.clinic.requests import Review
from retigrade.clinic.store import CaseRow, EventRow
from retigrade.errors import RetigradeError


def review_case(clinic: Clinic, case_id: int, review: Review) -> None:
    if not review.grader:
        raise RetigradeError("give the grader's name")
    with clinic.store.writing() as session:
        case = get_case(session, case_id)
        require_version(case, review.version)
        for change in [*_regrade(case, review), *_amend(case, review)]:
            record_change(session, case, change, review.grader, clinic.policy)
        if review.sign and case.signed and case.signed_by != review.grader:
            raise ConflictError(f"{case.signed_by} has already signed the case as it stands")
        if review.sign and not case.signed:
            if not case.patient:
                raise ConflictError("a case cannot be signed until it has a patient")
            for photo in case.photos:
                finding = as_reviewed(photo)
                photo.review = {"grade": finding.grade, "dme": bool(finding.dme)}
            decide_again(session, case, clinic.policy)
            case.signed, case.signed_by = True, review.grader
            case.signatures += 1
            case.pacs = "waiting" if clinic.has_pacs else ""
            session.add(
                EventRow(case_id=case.id, by=review.grader, what=f"Signed: {case.decision}")
            )
    clinic.signed.set()


def _regrade(case: CaseRow, review: Review) -> list[str]:
    def told(grade: int | None, dme: bool | None) -> str:
        return "ungradable" if grade is None else f"grade {grade}" + " with oedema" * bool(dme)

    photos, changes = {photo.id: photo for photo in case.photos}, []
    for asked in review.photos:
        if not (photo := photos.get(asked.id)):
            raise ConflictError(f"photograph {asked.id} is not in this case")
        if asked.grade is None and asked.dme:
            raise RetigradeError("an ungradable photograph cannot show oedema; give it a grade")
        if asked.grade is not None and photo.pictures is None:
            raise RetigradeError(f"{photo.name} has no picture that could be graded")
        before = as_reviewed(photo)
        dme = asked.grade is not None and bool(before.dme if asked.dme is None else asked.dme)
        if photo.review != (after := {"grade": asked.grade, "dme": dme}):
            photo.review = after
            old, new = told(before.grade, before.dme), told(asked.grade, dme)
            changes.append(
                f"{photo.name}: " + (f"confirmed {new}" if old == new else f"{old} to {new}")
            )
    return changes


def _amend(case: CaseRow, review: Review) -> list[str]:
    changes = []
    for eye, state in review.eyes.items():
        if case.eyes.get(eye, "present") != state:
            case.eyes = {**case.eyes, eye: state}
            changes.append(f"{eye.capitalize()} eye marked {state}")
    if review.refer_other not in (None, refers_for_another_reason(case)):
        case.refer_other = bool(review.refer_other)
        for photo in case.photos:
            photo.other_dismissed = bool(photo.answer["other"])
        changes.append(f"Referral for another reason {'added' if case.refer_other else 'removed'}")
    if review.note is not None and review.note != case.note:
        case.note = review.note
        changes.append(f"Note: {review.note or 'removed'}")
    return changes
