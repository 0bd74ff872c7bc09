"""The HTTP API. The page does everything through it."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, UploadFile
from fastapi.security import HTTPBearer
from starlette.responses import FileResponse, Response

from retigrade.clinic.clinic import Clinic
from retigrade.clinic.errors import NotFoundError
from retigrade.clinic.intake import receive
from retigrade.clinic.outcome import get_case, get_photo
from retigrade.clinic.refiling import delete_case, delete_photo, refile_photo
from retigrade.clinic.requests import AnyEye, Filing, Name, Patient, Review, Visit
from retigrade.clinic.review import review_case
from retigrade.clinic.views import (
    CaseView,
    PhotoView,
    case_report,
    case_view,
    overlays_of,
    photo_view,
    pictures_of,
)
from retigrade.clinic.web.dependencies import TheClinic
from retigrade.clinic.worklist import LABEL_COLUMNS, Filters, Worklist, list_cases, signed_labels
from retigrade.errors import RetigradeError
from retigrade.photos.identity import Identity
from retigrade.reports.case_report import CaseReport
from retigrade.reports.csv_tables import csv_text
from retigrade.reports.dicom import encapsulated_pdf, structured_report, to_file
from retigrade.reports.fhir import to_fhir
from retigrade.reports.pdf import to_pdf

# The guard checks the token; this only says so in the OpenAPI description.
router = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))])


@router.post("/photos", status_code=201, responses={200: {"description": "Received before"}})
def upload_photo(
    clinic: TheClinic,
    response: Response,
    file: list[UploadFile],
    patient: Annotated[Patient, Form()] = "",
    eye: Annotated[AnyEye, Form()] = None,
    visit: Annotated[Visit, Form()] = "",
) -> PhotoView:
    """One photograph, with its grade and whether to retake it. What is left out is read from its
    DICOM tags or its name; a visit that nothing names is today."""
    if len(file) != 1:
        raise RetigradeError("send one photograph a request")
    given = Identity(patient, frozenset([eye] if eye else []), visit)
    receipt = receive(clinic, file[0].file.read(), file[0].filename or "", given)
    response.status_code = 200 if receipt.repeated else 201
    return read_photo(clinic, receipt.photo_id)


@router.get("/photos/{photo_id}")
def read_photo(clinic: TheClinic, photo_id: int) -> PhotoView:
    with clinic.store.reading() as session:
        return photo_view(get_photo(session, photo_id))


@router.patch("/photos/{photo_id}")
def move_photo(clinic: TheClinic, photo_id: int, filing: Filing) -> PhotoView:
    """File it under another patient, eye or visit."""
    refile_photo(clinic, photo_id, filing)
    return read_photo(clinic, photo_id)


@router.delete("/photos/{photo_id}", status_code=204)
def remove_photo(
    clinic: TheClinic, photo_id: int, by: Name = "", version: int | None = None
) -> None:
    delete_photo(clinic, photo_id, by, version)


@router.get("/photos/{photo_id}/original", response_class=FileResponse)
def read_original(clinic: TheClinic, photo_id: int) -> Response:
    """The bytes that were received."""
    with clinic.store.reading() as session:
        photo = get_photo(session, photo_id)
    path, name = clinic.store.original(photo.checksum, photo.suffix), f"{photo_id}{photo.suffix}"
    return FileResponse(path, media_type="application/octet-stream", filename=name)


@router.get("/photos/{photo_id}/picture", response_class=FileResponse)
def read_picture(clinic: TheClinic, photo_id: int) -> Response:
    with clinic.store.reading() as session:
        photo = get_photo(session, photo_id)
    pictures = pictures_of(photo)
    return _picture(
        clinic.store.photo_folder(photo.checksum), pictures.photograph if pictures else None
    )


@router.get("/photos/{photo_id}/overlays/{name}", response_class=FileResponse)
def read_overlay(clinic: TheClinic, photo_id: int, name: str) -> Response:
    with clinic.store.reading() as session:
        photo = get_photo(session, photo_id)
    return _picture(clinic.store.photo_folder(photo.checksum), overlays_of(photo).get(name))


@router.get("/cases")
def read_cases(clinic: TheClinic, filters: Annotated[Filters, Query()]) -> Worklist:
    with clinic.store.reading() as session:
        return list_cases(session, filters)


@router.get("/cases/{case_id}")
def read_case(clinic: TheClinic, case_id: int) -> CaseView:
    with clinic.store.reading() as session:
        return case_view(get_case(session, case_id))


@router.post("/cases/{case_id}/review")
def review(clinic: TheClinic, case_id: int, changes: Review) -> CaseView:
    """Confirm or change grades, and sign. Any change to a signed case lifts its signature."""
    review_case(clinic, case_id, changes)
    return read_case(clinic, case_id)


@router.delete("/cases/{case_id}", status_code=204)
def remove_case(clinic: TheClinic, case_id: int, version: int | None = None) -> None:
    """With its photographs and its history, for good. A `version` that is out of date is a 409."""
    delete_case(clinic, case_id, version)


@router.get("/cases/{case_id}/pdf", response_class=Response)
def read_pdf(clinic: TheClinic, case_id: int) -> Response:
    pdf = to_pdf(_report(clinic, case_id))
    return _download(pdf, "application/pdf", f"case-{case_id}.pdf", "inline")


@router.get("/cases/{case_id}/fhir", response_class=Response)
def read_fhir(clinic: TheClinic, case_id: int) -> Response:
    bundle = to_fhir(_report(clinic, case_id))
    return _download(bundle, "application/fhir+json", f"case-{case_id}.fhir.json")


@router.get("/cases/{case_id}/dicom/sr", response_class=Response)
def read_structured_report(clinic: TheClinic, case_id: int) -> Response:
    document = structured_report(_report(clinic, case_id))
    return _download(to_file(document), "application/dicom", f"case-{case_id}.sr.dcm")


@router.get("/cases/{case_id}/dicom/pdf", response_class=Response)
def read_encapsulated_pdf(clinic: TheClinic, case_id: int) -> Response:
    report = _report(clinic, case_id)
    document = encapsulated_pdf(report, to_pdf(report))
    return _download(to_file(document), "application/dicom", f"case-{case_id}.pdf.dcm")


@router.get("/labels.csv", response_class=Response)
def read_labels(clinic: TheClinic) -> Response:
    """The signed grades, as a table for `calibrate`, `evaluate` and `train` on this machine."""
    table = csv_text(signed_labels(clinic.store), LABEL_COLUMNS)
    return _download(table.encode(), "text/csv", "labels.csv")


def _report(clinic: Clinic, case_id: int) -> CaseReport:
    with clinic.store.reading() as session:
        return case_report(get_case(session, case_id), clinic.store)


def _picture(folder: Path, address: str | None) -> Response:
    if not address or not (folder / address).is_file():
        raise NotFoundError("the photograph has no such picture")
    return FileResponse(folder / address)


def _download(content: bytes, kind: str, name: str, how: str = "attachment") -> Response:
    return Response(content, 200, {"Content-Disposition": f'{how}; filename="{name}"'}, kind)
