"""A case as a FHIR R4 bundle: one DiagnosticReport, an Observation an eye, and the Device."""

import json
from typing import Any

from retigrade import __version__
from retigrade.photos.identity import EYES, Eye
from retigrade.reports import NOTICE, codes
from retigrade.reports.case_report import CaseReport, eye_in_words

Resource = dict[str, Any]

_LOINC = "http://loinc.org"
_SNOMED = "http://snomed.info/sct"
_ABSENT_REASONS = "http://terminology.hl7.org/CodeSystem/data-absent-reason"


def to_fhir(report: CaseReport) -> bytes:
    resources: dict[str, Resource] = {
        "report": _diagnostic_report(report),
        **{str(eye): _observation(report, eye) for eye in EYES},
        "patient": _patient(report),
        "device": _device(report),
    }
    bundle = {
        "resourceType": "Bundle",
        "id": str(report.uuid("bundle")),
        "type": "collection",
        "timestamp": report.issued.isoformat(),
        "entry": [
            {"fullUrl": report.uuid(part).urn, "resource": resource}
            for part, resource in resources.items()
        ],
    }
    return json.dumps(bundle, indent=1, ensure_ascii=False).encode()


def _diagnostic_report(report: CaseReport) -> Resource:
    note = [f"Grader's note: {report.note}"] if report.note else []
    return {
        "resourceType": "DiagnosticReport",
        "identifier": [{"system": "urn:ietf:rfc:3986", "value": report.identity.urn}],
        **_shared(report),
        "code": _concept(_SNOMED, codes.SCREENING),
        **({"resultsInterpreter": [{"display": report.signed_by}]} if report.signed_by else {}),
        "result": [_reference(report, eye) for eye in EYES],
        "conclusion": " ".join([report.conclusion, *note, NOTICE]),
    }


def _observation(report: CaseReport, eye: Eye) -> Resource:
    case = report.case
    observation = {
        "resourceType": "Observation",
        **_shared(report),
        "code": _concept(_LOINC, codes.SEVERITY_QUESTIONS[eye]),
        "bodySite": _concept(_SNOMED, codes.EYE_SITES[eye]),
        "device": _reference(report, "device"),
    }
    if (grade := case.grade_of(eye)) is None:
        why = "error" if case.of_eye(eye) else "not-performed"
        reason = "not-applicable" if eye in case.absent else why
        absent = _concept(_ABSENT_REASONS, (reason, eye_in_words(case, eye)))
        return observation | {"dataAbsentReason": absent}
    value = _concept(_LOINC, codes.SEVERITY_ANSWERS[grade])
    if grade:
        value["coding"].append({"system": _SNOMED, "code": codes.SEVERITY_IN_SNOMED[grade]})
    observation["valueCodeableConcept"] = value
    if (oedema := report.oedema(eye)) is not None:
        sign = {"code": {"text": "Possible macular oedema"}, "valueBoolean": oedema}
        observation["component"] = [sign]
    return observation


def _shared(report: CaseReport) -> Resource:
    signed = "amended" if report.amends else "final"
    return {
        "status": signed if report.signed_by else "preliminary",
        "subject": _reference(report, "patient"),
        "issued": report.issued.isoformat(),
        **({"effectiveDateTime": report.day.isoformat()} if report.day else {}),
    }


def _patient(report: CaseReport) -> Resource:
    known = {"identifier": [{"value": report.case.patient}]} if report.identified else {}
    return {"resourceType": "Patient", **known}


def _device(report: CaseReport) -> Resource:
    return {
        "resourceType": "Device",
        "deviceName": [{"name": "retigrade", "type": "model-name"}],
        "version": [{"value": __version__}, {"type": {"text": "model"}, "value": report.model}],
    }


def _concept(system: str, term: codes.Term) -> Resource:
    return {"coding": [{"system": system, "code": term[0]}], "text": term[1]}


def _reference(report: CaseReport, part: str) -> Resource:
    return {"reference": report.uuid(part).urn}
