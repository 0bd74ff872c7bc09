"""The patient and study that a case's DICOM results belong to."""

import io
from contextlib import suppress
from typing import Any
from uuid import UUID, uuid5

import pydicom
from pydicom import Dataset
from pydicom.errors import InvalidDicomError
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage

from retigrade import __version__
from retigrade.errors import RetigradeError
from retigrade.photos.dicom import PHOTOGRAPH_CLASSES
from retigrade.reports.case_report import CaseReport, Photo

_COPIED = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber"),
    *("StudyID", "StudyDate", "StudyTime", "ReferringPhysicianName"),
)
_IDENTIFYING = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")
_LONGEST_ID = 64


def uid(identity: UUID) -> str:
    return f"2.25.{identity.int}"


def sources(report: CaseReport) -> list[tuple[Photo, Dataset]]:
    """The headers of its DICOM photographs. One that was moved from another patient is left
    out, or the result would be filed under that patient."""
    found: list[tuple[Photo, Dataset]] = []
    for photo in report.photos:
        with suppress(InvalidDicomError, OSError):
            header = pydicom.dcmread(photo.original, stop_before_pixels=True)
            patient = str(header.get("PatientID") or "").strip().casefold()
            own = patient == (report.case.patient.casefold() if report.identified else "")
            is_photograph = header.get("SOPClassUID") in PHOTOGRAPH_CLASSES
            if own and is_photograph and all(header.get(keyword) for keyword in _IDENTIFYING):
                header.decode()
                for keyword in _COPIED:
                    setattr(header, keyword, header.get(keyword) or "")
                found.append((photo, header))
    return found


def new_study(report: CaseReport) -> Dataset:
    """Stands in for a source, in a case with no DICOM photograph."""
    patient = report.case.patient if report.identified else ""
    if len(patient.encode()) > _LONGEST_ID or "\\" in patient:
        raise RetigradeError("DICOM takes a patient's id of up to 64 bytes, with no backslash")
    study = Dataset()
    for keyword in _COPIED:
        setattr(study, keyword, "")
    study.SOPClassUID = SecondaryCaptureImageStorage
    study.PatientID = patient
    study.StudyDate = f"{report.day:%Y%m%d}" if report.day else ""
    for keyword in _IDENTIFYING:
        setattr(study, keyword, uid(uuid5(report.identity, f"{keyword} {patient}")))
    return study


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
