import json

import pydicom
import pytest
from fhir.resources.R4B.bundle import Bundle
from helpers import needs, retigrade, run
from pydicom.uid import generate_uid
from pypdf import PdfReader
from serving import dcmtk, dicom_errors, dicom_file, jpeg

pytestmark = needs("img2dcm", "dciodvfy")

STUDY = generate_uid()


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """By urgency: a DICOM study with disease, a blurred left eye, and a file with no identity."""
    folder, out = tmp_path_factory.mktemp("photographs"), tmp_path_factory.mktemp("out")
    tags = {"PatientID": "<b>Ω&7眼", "PatientName": "Tëst^Cäse", "StudyInstanceUID": STUDY}
    for side, kind in (("R", "healthy"), ("L", "diseased")):
        dicom_file(folder / side, kind, Laterality=side, SpecificCharacterSet="ISO_IR 192", **tags)
    for name, kind in {"8_right": "healthy", "8_left": "blurred", "IMG_1": "healthy"}.items():
        (folder / f"{name}.jpg").write_bytes(jpeg(kind))
    assert retigrade("screen", folder, "-o", out, "--format", "pdf,fhir,dicom")[0] == 0

    def file(rank, ending):
        (found,) = (out / "retigrade-cases").glob(f"{rank}-*{ending}")
        return found

    return file


def test_the_pdf_is_one_page_that_says_the_result(written):
    (page,) = PdfReader(written(1, ".pdf")).pages
    text = page.extract_text()
    for expected in ("Patient <b>Ω&7[U+773C]", "Refer", "Preliminary", "not a cleared medical"):
        assert expected in text
    assert len(page.images) == 2


def test_a_crowded_case_still_has_one_page(server, tmp_path):
    for eye in ("left", "right", "") * 5:
        case_id = server.upload("blurred", "P" * 60, eye, name=f"{'long name ' * 18}.jpg")[
            "case_id"
        ]
    server.review(server.case(case_id), note="word " * 200, sign=True).raise_for_status()
    (tmp_path / "case.pdf").write_bytes(server.http.get(f"/api/cases/{case_id}/pdf").content)
    (page,) = PdfReader(tmp_path / "case.pdf").pages
    assert "Signed by Grader A" in page.extract_text()


def resources(content):
    Bundle.model_validate_json(content)
    entries = {entry["fullUrl"]: entry["resource"] for entry in json.loads(content)["entry"]}
    (report,) = (each for each in entries.values() if each["resourceType"] == "DiagnosticReport")
    eyes = [entries[result["reference"]] for result in report["result"]]
    assert {entries[eye["device"]["reference"]]["resourceType"] for eye in eyes} == {"Device"}
    return report, {eye["code"]["coding"][0]["code"]: eye for eye in eyes}


def test_in_fhir_an_ungradable_eye_has_a_reason_and_no_grade(written):
    report, eyes = resources(written(2, ".fhir.json").read_bytes())
    left, right = eyes["71490-7"], eyes["71491-5"]
    assert report["status"] == "preliminary"
    assert ("dataAbsentReason" in left, "valueCodeableConcept" in left) == (True, False)
    assert right["valueCodeableConcept"]["coding"][0]["code"] == "LA18643-9"
    assert "not a cleared" in resources(written(3, ".fhir.json").read_bytes())[0]["conclusion"]


def test_in_fhir_a_signed_grade_is_final(server):
    case = server.visit("G1")
    server.review(case, photos=[{"id": case["photos"][1]["id"], "grade": 4}], sign=True)
    report, eyes = resources(server.http.get(f"/api/cases/{case['id']}/fhir").content)
    coded = [each["code"] for each in eyes["71490-7"]["valueCodeableConcept"]["coding"]]
    assert (report["status"], coded) == ("final", ["LA18648-8", "59276001"])
    server.review(server.case(case["id"]), note="Seen again", sign=True)
    assert (
        resources(server.http.get(f"/api/cases/{case['id']}/fhir").content)[0]["status"]
        == "amended"
    )


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("ending", [".sr.dcm", ".pdf.dcm"])
def test_dciodvfy_finds_no_error(written, rank, ending):
    assert dicom_errors(written(rank, ending)) == []


def test_dicom_results_join_the_source_study_and_keep_the_eyes_apart(written):
    for ending in (".sr.dcm", ".pdf.dcm"):
        result = pydicom.dcmread(written(1, ending))
        assert (result.StudyInstanceUID, result.PatientName) == (STUDY, "Tëst^Cäse")
    assert result.EncapsulatedDocument.rstrip(b"\0") == written(1, ".pdf").read_bytes()
    _, left, right = run(dcmtk("dsrdump"), "+Pl", "+Pc", written(2, ".sr.dcm")).split(
        "Measurement Group"
    )
    assert ("7771000" in left, "Not gradable" in left, "LA186" in left) == (True, True, False)
    assert ("24028007" in right, "LA18643-9" in right) == (True, True)
