"""What a grader does to a case: grade, sign, refile and delete."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from retigrade.clinic.clinic import Clinic
from retigrade.clinic.errors import ConflictError
from retigrade.clinic.outcome import (
    as_reviewed,
    case_for,
    decide_again,
    get_case,
    get_photo,
    record_change,
)
from retigrade.clinic.store import CaseRow, EventRow, PhotoRow
from retigrade.clinic.store.schema import LooseFile
from retigrade.errors import RetigradeError
from retigrade.photos.identity import EYE_WORDS, Eye
from retigrade.tables import plain_word, tidy


def _printable(text: str) -> str:
    return tidy("".join(letter if letter.isprintable() else " " for letter in text))


def _eye_word(text: object) -> object:
    return EYE_WORDS.get(plain_word(text), text or None) if isinstance(text, str) else text


Name = Annotated[str, Field(max_length=60), AfterValidator(_printable)]
Patient = Annotated[str, Field(max_length=64), AfterValidator(_printable)]
Visit = Annotated[str, Field(max_length=120), AfterValidator(_printable)]
AnyEye = Annotated[Eye | None, BeforeValidator(_eye_word)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class PhotoReview(_Request):
    id: int
    grade: Annotated[int, Field(ge=0, le=4)] | None = Field(description="null for ungradable.")
    dme: bool | None = Field(default=None, description="Left out, it stays as it is.")


class Review(_Request):
    version: int = Field(description="The case's, as you saw it. A case that has changed is a 409.")
    grader: Name = Field(description="Who makes these changes.")
    photos: list[PhotoReview] = Field(default_factory=list)
    eyes: dict[Eye, Literal["present", "absent", "impossible"]] = Field(default_factory=dict)
    refer_other: bool | None = Field(default=None, description="Refer for another reason.")
    note: Annotated[str, Field(max_length=1000), AfterValidator(_printable)] | None = None
    sign: bool = Field(default=False, description="Also confirms each photograph not reviewed.")


class Filing(_Request):
    patient: Patient
    eye: AnyEye
    visit: Visit = Field(default="", description="Left out, it stays as it is.")
    by: Name = ""


def review_case(clinic: Clinic, case_id: int, review: Review) -> None:
    if not review.grader:
        raise RetigradeError("give the grader's name")
    with clinic.store.writing() as session:
        case = get_case(session, case_id)
        if case.version != review.version:
            raise ConflictError("the case has changed since you opened it; look at it again")
        for change in [*_regrade(case, review), *_amend(case, review)]:
            record_change(session, case, change, review.grader, clinic.policy)
        if review.sign and not case.signed:
            if not case.patient:
                raise ConflictError("a case cannot be signed until it has a patient")
            for photo in case.photos:
                finding = as_reviewed(photo)
                photo.review = {"grade": finding.grade, "dme": bool(finding.dme)}
            decide_again(session, case, clinic.policy)
            case.signed, case.signed_by = True, review.grader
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
    if review.refer_other not in (None, case.refer_other):
        case.refer_other = bool(review.refer_other)
        changes.append(f"Referral for another reason {'added' if case.refer_other else 'removed'}")
    if review.note is not None and review.note != case.note:
        case.note = review.note
        changes.append(f"Note: {review.note or 'removed'}")
    return changes


def refile_photo(clinic: Clinic, photo_id: int, filing: Filing) -> None:
    if not filing.patient:
        raise RetigradeError("give the patient's id")
    with clinic.store.writing() as session:
        photo = get_photo(session, photo_id)
        source = photo.case
        target = case_for(session, filing.patient, filing.visit or source.visit)
        if target is source and (photo.eye, photo.eye_disputed) == (filing.eye, False):
            return
        photo.case, photo.eye, photo.eye_disputed = target, filing.eye, False
        session.flush()
        if target is not source:
            if not source.photos:  # its history and any referral go with its last photograph
                target.refer_other |= source.refer_other
                target.note = target.note or source.note
                for event in list(source.events):
                    event.case_id = target.id
                session.flush()
                session.expire(source, ["events"])
            _after_loss(
                clinic, session, source, f"{photo.name} moved to case {target.id}", filing.by
            )
        origin = "" if target is source else f", from case {source.id}"
        moved = f"{photo.name} filed as the {filing.eye or 'unknown'} eye{origin}"
        record_change(session, target, moved, filing.by, clinic.policy)
        _lift_doubts(clinic, session, photo.checksum)


def delete_photo(clinic: Clinic, photo_id: int, by: str = "") -> None:
    with clinic.store.writing() as session:
        photo = get_photo(session, photo_id)
        case = photo.case
        _remove(clinic, session, photo)
        _after_loss(clinic, session, case, f"{photo.name} deleted", by)
    clinic.store.tidy()


def delete_case(clinic: Clinic, case_id: int) -> None:
    with clinic.store.writing() as session:
        case = get_case(session, case_id)
        photos = list(case.photos)
        for photo in photos:
            _remove(clinic, session, photo)
        session.delete(case)
    clinic.store.tidy()


def _remove(clinic: Clinic, session: Session, photo: PhotoRow) -> None:
    case = photo.case
    session.merge(LooseFile(checksum=photo.checksum))
    session.delete(photo)
    session.flush()
    session.expire(case, ["photos"])
    _lift_doubts(clinic, session, photo.checksum)


def _after_loss(clinic: Clinic, session: Session, case: CaseRow, what: str, by: str) -> None:
    if case.photos:
        record_change(session, case, what, by, clinic.policy)
    else:
        session.delete(case)


def _lift_doubts(clinic: Clinic, session: Session, checksum: str) -> None:
    """Other cases with the same file may now be its only owners, or no longer be."""
    sharing = select(CaseRow).join(PhotoRow).where(PhotoRow.checksum == checksum, ~CaseRow.signed)
    for case in session.scalars(sharing).unique().all():
        decide_again(session, case, clinic.policy)
