"""A measurement report (TID 1500), with a group for each eye."""

import re
from uuid import NAMESPACE_OID, uuid5

from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes as dicom
from pydicom.sr.coding import Code

from retigrade import __version__
from retigrade.photos.identity import EYES, Eye
from retigrade.reports import NOTICE, codes
from retigrade.reports.case_report import CaseReport, eye_in_words
from retigrade.reports.dicom.study import instance_arguments, new_study, person_name, sources, uid
from retigrade.screening.finding import OEDEMA

_SERIES_NUMBER = 901
_QUALITATIVE_EVALUATIONS = Code("C0034375", "UMLS", "Qualitative Evaluations")
_SIDES = {"left": dicom.SCT.Left, "right": dicom.SCT.Right}


def structured_report(report: CaseReport) -> Dataset:
    """Preliminary and unverified, until the case is signed."""
    found = sources(report)
    groups = [
        _eye(report, eye, [header for photo, header in found if photo.finding.eye == eye])
        for eye in EYES
    ]
    software = sr.DeviceObserverIdentifyingAttributes(
        uid(uuid5(NAMESPACE_OID, f"retigrade {report.model}")), name="retigrade"
    )
    content = sr.MeasurementReport(
        sr.ObservationContext(
            observer_device_context=sr.ObserverContext(dicom.DCM.Device, software)
        ),
        procedure_reported=Code(codes.SCREENING[0], "SCT", codes.SCREENING[1]),
        imaging_measurements=groups,
        title=dicom.DCM.ImagingMeasurementReport,
    )
    overall = sr.ContainerContentItem(_QUALITATIVE_EVALUATIONS, relationship_type="CONTAINS")
    comments = [f"Grader's note: {report.note}"] * bool(report.note) + [NOTICE]
    overall.ContentSequence = sr.ContentSequence(
        [
            _text(dicom.DCM.Conclusion, report.conclusion),
            *(_text(dicom.DCM.Comment, comment) for comment in comments),
        ]
    )
    content[0].ContentSequence.append(overall)

    signed = bool(report.signed_by)
    document = sr.ComprehensiveSR(
        evidence=[header for _, header in found] or [new_study(report)],
        content=content,
        is_complete=True,
        is_final=signed,
        is_verified=signed,
        verifying_observer_name=person_name(re.sub("[=^]", " ", report.signed_by) + "^"),
        verifying_organization="Not recorded",
        record_evidence=bool(found),
        **instance_arguments(report, "report", _SERIES_NUMBER),
    )
    if signed:
        document.VerifyingObserverSequence[
            0
        ].VerificationDateTime = f"{report.issued:%Y%m%d%H%M%S%z}"
    return document


def _eye(
    report: CaseReport, eye: Eye, headers: list[Dataset]
) -> sr.MeasurementsAndQualitativeEvaluations:
    """An eye with no grade gets no severity, only the reason."""
    grade, evaluations = report.case.grade_of(eye), []
    if grade is not None:
        question, answer = codes.SEVERITY_QUESTIONS[eye], codes.SEVERITY_ANSWERS[grade]
        evaluations.append(
            sr.QualitativeEvaluation(*(Code(term[0], "LN", term[1]) for term in (question, answer)))
        )
    group = sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(uid(uuid5(report.identity, eye)), f"{eye} eye"),
        algorithm_id=sr.AlgorithmIdentification("retigrade", f"{__version__}, {report.model}"),
        finding_sites=[sr.FindingSite(dicom.SCT.Eye, laterality=_SIDES[eye])],
        qualitative_evaluations=evaluations or None,
        source_images=[
            sr.SourceImageForMeasurementGroup(each.SOPClassUID, each.SOPInstanceUID)
            for each in headers
        ]
        or None,
    )
    words = eye_in_words(report.case, eye) + f"; {OEDEMA}" * bool(report.oedema(eye))
    group[0].ContentSequence.append(_text(dicom.DCM.Finding, words))
    return group


def _text(name: Code, text: str) -> sr.TextContentItem:
    return sr.TextContentItem(name, " ".join(text.split()), "CONTAINS")
