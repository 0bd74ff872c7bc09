"""Move and delete photographs and cases, without letting a referral go with them unseen."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from retigrade.clinic.clinic import Clinic
from retigrade.clinic.errors import ConflictError
from retigrade.clinic.outcome import (
    case_for,
    copies_of,
    decide_again,
    get_case,
    get_photo,
    record_change,
    require_room,
    require_version,
)
from retigrade.clinic.requests import Filing
from retigrade.clinic.store import CaseRow, PhotoRow
from retigrade.clinic.store.schema import LooseFile
from retigrade.errors import RetigradeError

_DAY = len("2027-01-12")


def refile_photo(clinic: Clinic, photo_id: int, filing: Filing) -> None:
    if not filing.patient:
        raise RetigradeError("give the patient's id")
    with clinic.store.writing() as session:
        photo = get_photo(session, photo_id)
        source = photo.case
        target = case_for(session, filing.patient, _visit(session, source, filing))
        if target is source and (photo.eye, photo.eye_disputed) == (filing.eye, False):
            return
        if target is not source:
            require_room(target)
        photo.case, photo.eye, photo.eye_disputed = target, filing.eye, False
        session.flush()
        if target is not source:
            if not source.photos:
                _hand_over(session, source, target)
            moved = f"{photo.name} moved to case {target.id}"
            _after_loss(clinic, session, source, moved, filing.by)
        origin = "" if target is source else f", from case {source.id}"
        filed = f"{photo.name} filed as the {filing.eye or 'unknown'} eye{origin}"
        record_change(session, target, filed, filing.by, clinic.policy)
        _decide_copies_again(clinic, session, photo)


def delete_photo(clinic: Clinic, photo_id: int, by: str, version: int | None) -> None:
    with clinic.store.writing() as session:
        photo = get_photo(session, photo_id)
        case = photo.case
        require_version(case, version)
        if len(case.photos) == 1 and _has_marks(case):
            raise ConflictError(
                "this is the last photograph of a case that has a note or a grader's referral; "
                "add another first, or delete the whole case"
            )
        _remove(clinic, session, photo)
        _after_loss(clinic, session, case, f"{photo.name} deleted", by)
    clinic.store.tidy()


def delete_case(clinic: Clinic, case_id: int, version: int | None) -> None:
    with clinic.store.writing() as session:
        case = get_case(session, case_id)
        require_version(case, version)
        for photo in list(case.photos):
            _remove(clinic, session, photo)
        session.delete(case)
    clinic.store.tidy()


def _visit(session: Session, source: CaseRow, filing: Filing) -> str:
    """A study belongs to its patient. Under another, their one visit of that day is meant."""
    key = filing.patient.casefold()
    if key == source.patient_key or filing.visit not in ("", source.visit):
        return filing.visit or source.visit
    theirs = session.scalars(select(CaseRow.visit).where(CaseRow.patient_key == key))
    same_day = [visit for visit in theirs if visit[:_DAY] == source.visit[:_DAY]]
    return same_day[0] if len(same_day) == 1 else source.visit


def _has_marks(case: CaseRow) -> bool:
    return bool(case.refer_other or case.note or "impossible" in case.eyes.values())


def _hand_over(session: Session, emptied: CaseRow, target: CaseRow) -> None:
    """What was said of one patient never passes to another."""
    if _has_marks(emptied) and emptied.patient_key not in (None, target.patient_key):
        raise ConflictError(
            "this is the last photograph of a case that has a note or a grader's referral; "
            "take those off first, and put them on the right patient's case"
        )
    target.refer_other |= emptied.refer_other
    target.note = " ".join(filter(None, (target.note, emptied.note)))
    target.eyes = target.eyes | {
        eye: is_ for eye, is_ in emptied.eyes.items() if is_ == "impossible"
    }
    for event in list(emptied.events):
        event.case_id = target.id
    session.flush()
    session.expire(emptied, ["events"])


def _remove(clinic: Clinic, session: Session, photo: PhotoRow) -> None:
    case = photo.case
    session.merge(LooseFile(checksum=photo.checksum))
    session.delete(photo)
    session.flush()
    session.expire(case, ["photos"])
    _decide_copies_again(clinic, session, photo)


def _after_loss(clinic: Clinic, session: Session, case: CaseRow, what: str, by: str) -> None:
    if case.photos:
        record_change(session, case, what, by, clinic.policy)
    else:
        session.delete(case)


def _decide_copies_again(clinic: Clinic, session: Session, photo: PhotoRow) -> None:
    """Another case that holds the same photograph may now be its only owner, or no longer be."""
    for case in {copy.case for copy in copies_of(session, photo)}:
        if not case.signed:
            decide_again(session, case, clinic.policy)
