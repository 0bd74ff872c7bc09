"""Cases by urgency, and the signed grades as a label table."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import ColumnElement, false, func, select, tuple_
from sqlalchemy.orm import Session

from retigrade.clinic.store import CaseRow, PhotoRow, Store
from retigrade.clinic.views import CaseSummary, case_summary
from retigrade.reports.columns import Cell
from retigrade.screening.cases import DECISIONS, Decision
from retigrade.tables import tidy

LABEL_COLUMNS = ("path", "grade", "dme", "patient", "eye", "graded_by", "model_grade")


class Filters(BaseModel):
    state: Literal["unsigned", "signed", "all"] = "all"
    decision: Annotated[Decision | None, BeforeValidator(lambda text: text or None)] = None
    search: str = Field(default="", max_length=200, description="Part of a patient's id.")
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(default=50, ge=1, le=1000)


class Worklist(BaseModel):
    total: int
    counts: dict[Decision, int] = Field(description="Whichever decision is asked for.")
    cases: list[CaseSummary] = Field(description="Unsigned before signed, the most urgent first.")


def list_cases(session: Session, filters: Filters) -> Worklist:
    wanted: list[ColumnElement[bool]] = []
    if filters.state != "all":
        wanted.append(CaseRow.signed == (filters.state == "signed"))
    if text := tidy(filters.search).casefold():
        wanted.append(func.instr(CaseRow.patient_key, text) > 0)
    tallies = (func.count().filter(CaseRow.decision == decision) for decision in DECISIONS)
    counts = dict(
        zip(DECISIONS, session.execute(select(*tallies).where(*wanted)).one(), strict=True)
    )
    if filters.decision:
        wanted.append(CaseRow.decision == filters.decision)
    in_order = select(CaseRow).where(*wanted).order_by(CaseRow.signed, CaseRow.urgency, CaseRow.id)
    rows = session.scalars(in_order.offset(filters.offset).limit(filters.limit))
    return Worklist(
        total=counts[filters.decision] if filters.decision else sum(counts.values()),
        counts=counts,
        cases=[case_summary(row) for row in rows],
    )


def next_unsigned(session: Session, after: CaseRow) -> int | None:
    """The next down the list, and from its end the first."""
    others = select(CaseRow.id).where(CaseRow.signed == false(), CaseRow.id != after.id)
    first = others.order_by(CaseRow.urgency, CaseRow.id).limit(1)
    below = tuple_(CaseRow.urgency, CaseRow.id) > (after.urgency, after.id)
    return session.scalar(first if after.signed else first.where(below)) or session.scalar(first)


def signed_labels(store: Store) -> Iterator[dict[str, Cell]]:
    """Each photograph of a signed case that its grader could grade."""
    signed = (
        select(PhotoRow, CaseRow.patient, CaseRow.signed_by).join(CaseRow).where(CaseRow.signed)
    )
    with store.reading() as session:
        for photo, patient, grader in session.execute(signed.execution_options(yield_per=1000)):
            if photo.review and photo.review["grade"] is not None:
                path = store.original(photo.checksum, photo.suffix).as_posix()
                grade, dme = photo.review["grade"], int(photo.review["dme"])
                cells = (path, grade, dme, patient, photo.eye, grader, photo.answer["grade"])
                yield dict(zip(LABEL_COLUMNS, cells, strict=True))
