"""The tables. A change here needs a migration beside it."""

from datetime import UTC, datetime
from typing import Any, ClassVar
from uuid import UUID, uuid4

from sqlalchemy import JSON, ForeignKey, Index, MetaData, String
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from retigrade.photos.identity import Eye
from retigrade.screening.cases import Decision

Json = dict[str, Any]


def now() -> datetime:
    """In UTC, which SQLite stores without saying so."""
    return datetime.now(UTC).replace(tzinfo=None)


def local(stored: datetime) -> datetime:
    return stored.replace(tzinfo=UTC).astimezone()


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_label)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {Json: JSON(none_as_null=True), list[str]: JSON}


class CaseRow(Base):
    __tablename__ = "cases"
    __table_args__ = (
        Index("ix_cases_visit", "patient_key", "visit", unique=True),
        Index("ix_cases_worklist", "signed", "urgency", "id", "decision", "patient_key"),
        {"sqlite_autoincrement": True},  # a deleted case's address never leads to another
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    uuid: Mapped[UUID] = mapped_column(default=uuid4)
    patient: Mapped[str]
    """Empty where none is known."""
    patient_key: Mapped[str | None]
    visit: Mapped[str]
    received_at: Mapped[datetime] = mapped_column(default=now)
    version: Mapped[int] = mapped_column(default=0)

    eyes: Mapped[Json] = mapped_column(default=dict)
    """For an eye that cannot be graded, `absent` or `impossible`."""
    refer_other: Mapped[bool] = mapped_column(default=False)
    note: Mapped[str] = mapped_column(default="")

    # The outcome is stored, so that no later policy or release changes what was signed.
    decision: Mapped[Decision] = mapped_column(String, default="incomplete")
    grade_left: Mapped[int | None]
    grade_right: Mapped[int | None]
    grade: Mapped[int | None]
    earliest_month: Mapped[float | None]
    latest_month: Mapped[float | None]
    notes: Mapped[list[str]] = mapped_column(default=list)
    policy: Mapped[str] = mapped_column(default="")
    policy_checksum: Mapped[str] = mapped_column(default="")
    urgency: Mapped[str] = mapped_column(default="")
    """Sorts the most urgent first."""

    signed: Mapped[bool] = mapped_column(default=False)
    signed_by: Mapped[str] = mapped_column(default="")
    signatures: Mapped[int] = mapped_column(default=0)
    """How many times it has been signed."""
    changed_at: Mapped[datetime] = mapped_column(default=now)
    """For a signed case, when it was signed."""
    pacs: Mapped[str] = mapped_column(default="", index=True)
    """`waiting` or `sent`, for a case signed while a PACS was set."""

    photos: Mapped[list["PhotoRow"]] = relationship(back_populates="case", order_by="PhotoRow.id")
    events: Mapped[list["EventRow"]] = relationship(cascade="all, delete", order_by="EventRow.id")


class PhotoRow(Base):
    __tablename__ = "photos"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    checksum: Mapped[str] = mapped_column(index=True)
    suffix: Mapped[str]
    name: Mapped[str]
    instance_uid: Mapped[str] = mapped_column(index=True)
    eye: Mapped[Eye | None] = mapped_column(String)
    eye_disputed: Mapped[bool]
    first_filed: Mapped[list[str]]
    """The patient and eye that it came with, by which it is known if it comes again."""

    model: Mapped[str]
    answer: Mapped[Json]
    """The model's, which is never changed."""
    signature: Mapped[bytes | None]
    review: Mapped[Json | None]
    """A grader's `grade`, which is None for ungradable, and `dme`."""
    other_dismissed: Mapped[bool] = mapped_column(default=False)
    """Whether a grader has overruled the model's finding of another abnormality."""
    pictures: Mapped[Json | None]
    awaits_outlines: Mapped[bool] = mapped_column(index=True)

    case: Mapped[CaseRow] = relationship(back_populates="photos")


class EventRow(Base):
    __tablename__ = "events"

    id: Mapped[int] = mapped_column(primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    at: Mapped[datetime] = mapped_column(default=now)
    by: Mapped[str]
    what: Mapped[str]


class LooseFile(Base):
    """A photograph on its way in or out. If the server is killed, its next start tidies up."""

    __tablename__ = "loose_files"

    checksum: Mapped[str] = mapped_column(primary_key=True)
