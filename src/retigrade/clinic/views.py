"""Cases and photographs as the API gives them, and as the pages show them."""

from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel, Field

from retigrade.clinic.outcome import (
    as_reviewed,
    by_model,
    months_of,
    refers_for_another_reason,
    stored_case,
)
from retigrade.clinic.store import CaseRow, PhotoRow, Store
from retigrade.clinic.store.schema import local
from retigrade.photos.identity import EYES, Eye
from retigrade.reports import NOTICE
from retigrade.reports.case_report import CaseReport, Photo, eye_in_words
from retigrade.reports.pictures import Pictures
from retigrade.screening.cases import Decision
from retigrade.screening.finding import Status


class Answer(BaseModel):
    status: Status
    reason: str
    grade: int | None
    score: float | None
    p_referable: float | None
    p_dme: float | None
    p_other: float | None
    quality: float | None
    refer: bool | None
    dme: bool | None
    other: bool | None


class PhotoView(BaseModel):
    id: int
    case_id: int
    name: str
    patient: str = Field(description="Empty where none is known.")
    visit: str
    eye: Eye | None
    eye_disputed: bool
    status: Status = Field(description="This and the next four stand as the grader left them.")
    reason: str
    grade: int | None
    dme: bool | None
    refer: bool | None
    retake: bool
    reviewed: bool
    model: str
    model_answer: Answer
    original: str
    picture: str | None = Field(description="The retina, cut square. Overlays lie exactly over it.")
    overlays: dict[str, str] = Field(description="By structure, and `heat_map`.")
    awaits_outlines: bool
    lesions: str | None


class CaseSummary(BaseModel):
    id: int
    patient: str
    visit: str
    received_at: datetime
    grade_left: int | None
    grade_right: int | None
    grade: int | None
    decision: Decision
    recall: str
    reason: str
    signed_by: str | None
    signed_at: datetime | None
    pacs: str | None = Field(description="`waiting` or `sent`.")


class Event(BaseModel):
    at: datetime
    by: str
    what: str


class CaseView(CaseSummary):
    version: int
    notes: list[str]
    eyes: dict[Eye, str] = Field(description="`present`, `absent` or `impossible`.")
    findings: dict[Eye, str]
    refer_other: bool = Field(description="By the grader, or by the model's `p_other`.")
    note: str
    policy: str
    notice: str = NOTICE
    photos: list[PhotoView]
    history: list[Event]


def pictures_of(photo: PhotoRow) -> Pictures | None:
    return Pictures(**photo.pictures) if photo.pictures else None


def overlays_of(photo: PhotoRow) -> dict[str, str]:
    """Their files, relative to the photograph's folder."""
    pictures = pictures_of(photo)
    heat = {"heat_map": pictures.heat_map} if pictures and pictures.heat_map else {}
    return heat | (pictures.outlines if pictures else {})


def photo_view(photo: PhotoRow) -> PhotoView:
    finding, pictures, address = as_reviewed(photo), pictures_of(photo), f"/api/photos/{photo.id}"
    return PhotoView(
        id=photo.id,
        case_id=photo.case_id,
        name=photo.name,
        patient=photo.case.patient,
        visit=photo.case.visit,
        eye=photo.eye,
        eye_disputed=photo.eye_disputed,
        status=finding.status,
        reason=finding.reason,
        grade=finding.grade,
        dme=finding.dme,
        refer=finding.refer,
        retake=finding.status != "graded",
        reviewed=photo.review is not None,
        model=photo.model,
        model_answer=Answer(**photo.answer),
        original=f"{address}/original",
        picture=f"{address}/picture" if pictures else None,
        overlays={name: f"{address}/overlays/{name}" for name in overlays_of(photo)},
        awaits_outlines=photo.awaits_outlines,
        lesions=pictures.lesions if pictures else None,
    )


def case_summary(row: CaseRow) -> CaseSummary:
    return CaseSummary(
        id=row.id,
        patient=row.patient,
        visit=row.visit,
        received_at=local(row.received_at),
        grade_left=row.grade_left,
        grade_right=row.grade_right,
        grade=row.grade,
        decision=row.decision,
        recall=str(months_of(row) or ""),
        reason="; ".join(row.notes),
        signed_by=row.signed_by or None,
        signed_at=local(row.changed_at) if row.signed else None,
        pacs=row.pacs or None,
    )


def case_view(row: CaseRow) -> CaseView:
    case = stored_case(row)
    return CaseView(
        **dict(case_summary(row)),
        version=row.version,
        notes=row.notes,
        eyes={eye: row.eyes.get(eye, "present") for eye in EYES},
        findings={eye: eye_in_words(case, eye) for eye in EYES},
        refer_other=refers_for_another_reason(row),
        note=row.note,
        policy=row.policy,
        photos=[photo_view(photo) for photo in row.photos],
        history=[Event(at=local(each.at), by=each.by, what=each.what) for each in row.events],
    )


def case_report(row: CaseRow, store: Store) -> CaseReport:
    def reported(photo: PhotoRow) -> Photo:
        original = store.original(photo.checksum, photo.suffix)
        plain = Photo(as_reviewed(photo), by_model(photo), original)
        if pictures := pictures_of(photo):
            picture = original.parent / pictures.photograph
            return replace(plain, picture=picture, lesions=pictures.lesions)
        return plain

    return CaseReport(
        stored_case(row),
        [reported(photo) for photo in row.photos],
        model=", ".join(dict.fromkeys(photo.model for photo in row.photos)),
        policy=row.policy,
        issued=local(row.changed_at),
        identity=row.uuid,
        version=row.version,
        signed_by=row.signed_by,
        note=row.note,
        identified=bool(row.patient),
        amends=row.signatures > row.signed,
    )
