"""The pages. They only show; every change goes through the API."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query
from sqlalchemy import func, select
from starlette.responses import Response

from retigrade.clinic.intake import MAX_MEGABYTES
from retigrade.clinic.outcome import get_case, get_photo
from retigrade.clinic.store import PhotoRow
from retigrade.clinic.views import case_view, photo_view
from retigrade.clinic.web.dependencies import TheClinic
from retigrade.clinic.web.rendering import render
from retigrade.clinic.worklist import Filters, list_cases, next_unsigned
from retigrade.reports.outlines import COLOURS

router = APIRouter(include_in_schema=False)

_ARRIVALS = 20


class _PageFilters(Filters):
    state: Literal["unsigned", "signed", "all"] = "unsigned"


@router.get("/")
def worklist(clinic: TheClinic, filters: Annotated[_PageFilters, Query()]) -> Response:
    def link(**changes: object) -> str:
        kept = filters.model_dump(exclude={"offset"}, exclude_defaults=True) | changes
        return "/?" + urlencode({key: value for key, value in kept.items() if value})

    with clinic.store.reading() as session:
        listed = list_cases(session, filters)
    return render("worklist.html", worklist=listed, filters=filters, link=link)


@router.get("/capture")
def capture(clinic: TheClinic) -> Response:
    with clinic.store.reading() as session:
        newest = session.scalar(select(func.max(PhotoRow.id))) or 0
    return render("capture.html", most_megabytes=MAX_MEGABYTES, newest=newest)


@router.get("/capture/arrivals")
def arrivals(
    clinic: TheClinic, after: Annotated[int, Query(ge=0, lt=2**63)]
) -> dict[str, list[int]]:
    """The DICOM photographs that have come since, so that their photographer sees them too."""
    later = select(PhotoRow.id).where(PhotoRow.id > after, PhotoRow.instance_uid != "")
    with clinic.store.reading() as session:
        return {"photos": list(session.scalars(later.order_by(PhotoRow.id).limit(_ARRIVALS)))}


@router.get("/capture/{photo_id}")
def captured(clinic: TheClinic, photo_id: int) -> Response:
    with clinic.store.reading() as session:
        photo = get_photo(session, photo_id)
        return render("captured.html", photo=photo_view(photo), case=case_view(photo.case))


@router.get("/cases/{case_id}")
def case(clinic: TheClinic, case_id: int) -> Response:
    with clinic.store.reading() as session:
        row = get_case(session, case_id)
        following = next_unsigned(session, row)
        return render("case.html", case=case_view(row), following=following, colours=COLOURS)
