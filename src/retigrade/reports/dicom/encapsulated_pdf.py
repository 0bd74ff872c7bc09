"""The case's PDF, wrapped so that a PACS can file it."""

from highdicom.base import SOPClass
from highdicom.sr import CodedConcept
from pydicom import Dataset
from pydicom.uid import EncapsulatedPDFStorage

from retigrade.photos.identity import EYES
from retigrade.reports import codes
from retigrade.reports.case_report import CaseReport
from retigrade.reports.dicom.study import instance_arguments, new_study, sources

_SERIES_NUMBER = 902
_LATERALITIES = {(True, True): "B", (True, False): "L", (False, True): "R"}


def encapsulated_pdf(report: CaseReport, pdf: bytes) -> Dataset:
    headers = [header for _, header in sources(report)]
    study = headers[0] if headers else new_study(report)
    document = SOPClass(
        study_instance_uid=study.StudyInstanceUID,
        sop_class_uid=EncapsulatedPDFStorage,
        modality="DOC",
        **instance_arguments(report, "pdf", _SERIES_NUMBER),
    )
    document.copy_patient_and_study_information(study)
    left, right = (bool(report.case.of_eye(eye)) for eye in EYES)
    document.ImageLaterality = _LATERALITIES.get((left, right), "")
    document.ConversionType = "WSD"
    document.AcquisitionDateTime = ""
    document.BurnedInAnnotation = "YES"
    document.DocumentTitle = codes.SCREENING[1]
    document.ConceptNameCodeSequence = [CodedConcept(codes.SCREENING[0], "SCT", codes.SCREENING[1])]
    document.VerificationFlag = "VERIFIED" if report.signed_by else "UNVERIFIED"
    if headers:
        document.SourceInstanceSequence = [_reference(header) for header in headers]
    document.MIMETypeOfEncapsulatedDocument = "application/pdf"
    document.EncapsulatedDocumentLength = len(pdf)
    document.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    return document


def _reference(header: Dataset) -> Dataset:
    reference = Dataset()
    reference.ReferencedSOPClassUID = header.SOPClassUID
    reference.ReferencedSOPInstanceUID = header.SOPInstanceUID
    return reference
