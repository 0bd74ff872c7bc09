"""The patient and study that a case's DICOM results belong to."""

import io
import re
from contextlib import suppress
from typing import Any
from uuid import UUID, uuid5

from pydicom import Dataset
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage

from retigrade import __version__
from retigrade.errors import RetigradeError
from retigrade.photos.dicom import PHOTOGRAPH_CLASSES, as_written, read_dicom
from retigrade.reports.case_report import CaseReport, Photo
from retigrade.tables import tidy

_IDENTIFYING = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")
_DATE, _TIME = (
    r"(18|19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])",
    r"([01]\d|2[0-3])([0-5]\d){0,2}",
)
_LONG, _SHORT = 64, 16  # bytes


def uid(identity: UUID) -> str:
    return f"2.25.{identity.int}"


def sources(report: CaseReport) -> list[tuple[Photo, Dataset]]:
    """Its DICOM photographs, each with its patient and study. One that was moved from another
    patient is left out, or the result would be filed under that patient."""
    patient = tidy(report.case.patient).casefold() if report.identified else ""
    found = []
    for photo in report.photos:
        with suppress(Exception), photo.original.open("rb") as file:  # its row reports damage
            header = read_dicom(file, stop_before_pixels=True)
            own = tidy(as_written(header, "PatientID")).casefold() == patient
            is_photograph = header.get("SOPClassUID") in PHOTOGRAPH_CLASSES
            if own and is_photograph and all(map(header.get, _IDENTIFYING)):
                found.append((photo, _valid_part(header)))
    return found


def new_study(report: CaseReport) -> Dataset:
    """Stands in for a source, in a case with no DICOM photograph."""
    study = Dataset()
    study.SOPClassUID = SecondaryCaptureImageStorage
    study.PatientID = _checked_id(report.case.patient if report.identified else "")
    study.StudyDate = f"{report.day:%Y%m%d}" if report.day else ""
    for keyword in _IDENTIFYING:
        setattr(study, keyword, uid(uuid5(report.identity, f"{keyword} {study.PatientID}")))
    return _valid_part(study)


def person_name(text: str) -> str:
    """Cut to what DICOM holds, which is fewer letters in UTF-8 than in the source's own coding."""
    groups = ("^".join(group.split("^")[:5]) for group in text.replace("\\", " ").split("=")[:3])
    return _cut("=".join(groups), _LONG)


def _valid_part(header: Dataset) -> Dataset:
    """Cameras write dates with dashes, sexes in full, and worse. What is copied must be valid."""

    def fitting(keyword: str, pattern: str, without: str = "") -> str:
        text = re.sub(without, "", as_written(header, keyword))
        return text if re.fullmatch(pattern, text) else ""

    def whole(keyword: str, most: int) -> str:
        text = fitting(keyword, r"[^\\\x00-\x1f]*")
        return text if len(text.encode()) <= most else ""

    study = Dataset()
    for keyword in (*_IDENTIFYING, "SOPClassUID"):
        setattr(study, keyword, header.get(keyword))
    study.PatientID = _checked_id(as_written(header, "PatientID"))
    study.PatientName = person_name(as_written(header, "PatientName"))
    study.ReferringPhysicianName = person_name(as_written(header, "ReferringPhysicianName"))
    study.PatientSex = fitting("PatientSex", "[MFO]", without="(?i)(?<=^[MF])e?m?ale$")
    study.PatientBirthDate = fitting("PatientBirthDate", _DATE, without="[-./]")
    study.StudyDate = fitting("StudyDate", _DATE, without="[-./]")
    study.StudyTime = fitting("StudyTime", _TIME, without=r":|\.\d*")
    study.AccessionNumber, study.StudyID = (
        whole("AccessionNumber", _SHORT),
        whole("StudyID", _SHORT),
    )
    for keyword in ("IssuerOfPatientID", "StudyDescription"):
        if text := whole(keyword, _LONG):
            setattr(study, keyword, text)
    return study


def _checked_id(patient: str) -> str:
    if len(patient.encode()) > _LONG or "\\" in patient:
        raise RetigradeError("DICOM takes a patient's id of up to 64 bytes, with no backslash")
    return patient


def _cut(text: str, most: int) -> str:
    return text.encode()[:most].decode(errors="ignore")


def instance_arguments(report: CaseReport, part: str, series_number: int) -> dict[str, Any]:
    """What both kinds of object pass to highdicom."""
    return {
        "series_instance_uid": uid(report.uuid(f"{part} series")),
        "series_number": series_number,
        "sop_instance_uid": uid(report.uuid(part)),
        "instance_number": report.version,
        "manufacturer": "retigrade",
        "software_versions": __version__,
        "series_description": "Diabetic retinopathy screening",
        "content_date": report.issued.date(),
        "content_time": report.issued.time().replace(microsecond=0),
        "specific_character_set": "ISO_IR 192",
        "transfer_syntax_uid": ExplicitVRLittleEndian,
    }


def to_file(dataset: Dataset) -> bytes:
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()
