"""A file, or two, for each case of a run: PDF, FHIR and DICOM."""

import re
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from importlib import import_module
from pathlib import Path
from uuid import uuid4

from retigrade.errors import RetigradeError
from retigrade.photos.discovery import CASE_FILES
from retigrade.reports.case_report import CaseReport, Photo
from retigrade.reports.fhir import to_fhir
from retigrade.reports.pictures import Pictures
from retigrade.screening.files import PhotoFile
from retigrade.screening.finding import Finding
from retigrade.screening.screener import Screening


def _pdf(report: CaseReport) -> dict[str, bytes]:
    from retigrade.reports.pdf import to_pdf

    return {".pdf": to_pdf(report)}


def _dicom(report: CaseReport) -> dict[str, bytes]:
    from retigrade.reports.dicom import encapsulated_pdf, structured_report, to_file

    try:
        return {
            ".sr.dcm": to_file(structured_report(report)),
            ".pdf.dcm": to_file(encapsulated_pdf(report, _pdf(report)[".pdf"])),
        }
    except (RetigradeError, ValueError) as error:  # one odd id or tag must not cost the whole run
        return {".dcm-refused.txt": f"{error}\n".encode()}


CASE_FORMATS: dict[str, Callable[[CaseReport], dict[str, bytes]]] = {
    "pdf": _pdf,
    "fhir": lambda report: {".fhir.json": to_fhir(report)},
    "dicom": _dicom,
}
_LIBRARIES = {"pdf": ["reportlab"], "dicom": ["reportlab", "highdicom"]}


def require_libraries(formats: Collection[str]) -> None:
    """So that a missing one is found before the run, and not after it."""
    for name in formats:
        for library in _LIBRARIES.get(name, ()):
            import_module(library)


def write_case_files(
    screening: Screening,
    formats: Collection[str],
    files: Iterable[PhotoFile],
    pictures: Callable[[str], Pictures | None],
    pictures_in: Path,
    folder: Path,
) -> None:
    """Named by the case's row in `patients.csv`, and by what is safe of its patient's id."""
    issued, digits = datetime.now().astimezone(), len(str(len(screening.cases)))
    originals = {file.name: file for file in files}
    (folder / CASE_FILES).mkdir()

    def photo(finding: Finding) -> Photo:
        original = originals[finding.path].path
        if shown := pictures(finding.path):
            return Photo(finding, finding, original, pictures_in / shown.photograph, shown.lesions)
        return Photo(finding, finding, original)

    for rank, case in enumerate(screening.cases, start=1):
        photos = list(map(photo, case.findings))
        identified = case.patient != case.findings[0].path
        report = CaseReport(
            case, photos, screening.model, screening.policy, issued, uuid4(), identified=identified
        )
        stem = f"{rank:0{digits}}-{re.sub(r'[^A-Za-z0-9]+', '_', case.patient)[:60]}"
        for name in formats:
            for ending, content in CASE_FORMATS[name](report).items():
                (folder / CASE_FILES / f"{stem}{ending}").write_bytes(content)
