import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx
import pydicom
import pytest
from helpers import eventually, needs, run
from pydicom.uid import generate_uid
from serving import Server, dcmtk, dicom_errors, dicom_file, free_port

pytestmark = needs("img2dcm", "dciodvfy")


def study(folder, patient, **tags):
    tags |= {"PatientID": patient, "StudyInstanceUID": generate_uid()}
    return [
        dicom_file(folder / f"{side}.dcm", kind, Laterality=side, **tags)
        for side, kind in (("R", "healthy"), ("L", "diseased"))
    ]


def test_only_listed_senders_are_answered(server, tmp_path):
    def echo(calling, called="RETIGRADE"):
        line = [dcmtk("echoscu"), "-aet", calling, "-aec", called, "127.0.0.1", server.dicom_port]
        return subprocess.run(line, capture_output=True).returncode == 0

    assert [echo("CAMERA"), echo("STRANGER"), echo("CAMERA", "OTHER")] == [True, False, False]
    assert not server.store(*study(tmp_path, "N0"), title="STRANGER")
    assert server.cases(search="N0") == []


def test_a_study_is_one_case_however_often_it_is_sent(server, tmp_path):
    files = study(tmp_path, "N2", PatientName="Bad^Name^With^Too^Many^Parts^Secret")
    run(dcmtk("dcmdjpeg"), files[0], tmp_path / "uncompressed.dcm")
    assert server.store(*files)
    assert server.store(*files, tmp_path / "uncompressed.dcm")
    assert server.post(files[1].read_bytes()).status_code == 200
    assert "say patient N2" in server.post(files[1].read_bytes(), patient="N3").json()["detail"]
    (listed,) = server.cases(search="N2")
    case = server.case(listed["id"])
    assert [photo["eye"] for photo in case["photos"]] == ["right", "left"]
    assert (case["decision"], case["visit"][:10]) == ("refer", "2027-01-12")
    assert "Secret" not in server.log.read_text()


def test_a_study_sent_again_for_another_patient_is_doubted(server, tmp_path):
    files = [
        dicom_file(
            tmp_path / f"{side}.dcm",
            kind,
            PatientID="N8",
            Laterality=side,
            StudyInstanceUID="1.2.8",
        )
        for side, kind in (("R", "healthy"), ("L", "other"))
    ]
    assert server.store(*files)
    run(dcmtk("dcmodify"), "-nb", "-m", "PatientID=N9", *files)
    assert server.store(*files)
    assert [server.cases(search=id_)[0]["decision"] for id_ in ("N8", "N9")] == [
        "routine",
        "incomplete",
    ]


def test_a_cameras_faulty_tags_do_not_spoil_the_results(server, tmp_path):
    name = "Длиннаяфамилиядлятеста^Длинноеимядлятеста"
    faulty = {
        "PatientSex": "Female",
        "PatientBirthDate": "00000000",
        "PatientAge": "67",
        "StudyTime": "09:30:00",
        "StudyDate": "2027-01-12",
        "AccessionNumber": "1" * 20,
        "SpecificCharacterSet": "ISO_IR 192",
        "PatientName": name,
    }
    photo = server.post(study(tmp_path, "N10", **faulty)[0].read_bytes()).json()
    server.review(server.case(photo["case_id"]), sign=True, grader=name).raise_for_status()
    for kind in ("sr", "pdf"):
        answer = server.http.get(f"/api/cases/{photo['case_id']}/dicom/{kind}").raise_for_status()
        (tmp_path / "result.dcm").write_bytes(answer.content)
        result = pydicom.dcmread(tmp_path / "result.dcm")
        assert (result.PatientSex, result.StudyDate, result.StudyTime) == (
            "F",
            "20270112",
            "093000",
        )
        assert dicom_errors(tmp_path / "result.dcm") == []


def test_a_reused_instance_uid_loses_no_photograph(server, tmp_path):
    tags = {"PatientID": "N4", "StudyInstanceUID": generate_uid(), "SOPInstanceUID": generate_uid()}
    assert server.store(
        *(dicom_file(tmp_path / f"{k}.dcm", k, **tags) for k in ("healthy", "other"))
    )
    assert len(server.case(server.cases(search="N4")[0]["id"])["photos"]) == 2


def test_a_moved_photographs_result_stays_out_of_the_first_patients_study(server, tmp_path):
    source = study(tmp_path, "N5", PatientName="First^Patient")[0]
    photo = server.post(source.read_bytes()).json()
    moved = server.http.patch(f"/api/photos/{photo['id']}", json={"patient": "N6", "eye": "right"})
    for kind in ("sr", "pdf"):
        written = tmp_path / f"{kind}.dcm"
        written.write_bytes(
            server.http.get(f"/api/cases/{moved.json()['case_id']}/dicom/{kind}").content
        )
        result = pydicom.dcmread(written)
        assert (result.PatientID, result.PatientName) == ("N6", "")
        assert result.StudyInstanceUID != pydicom.dcmread(source).StudyInstanceUID
        assert dicom_errors(written) == []


@contextmanager
def orthanc(folder, port):
    settings = {
        "DicomAet": "PACS",
        "DicomPort": port,
        "HttpPort": free_port(),
        "StorageDirectory": str(folder / "pacs"),
    }
    (folder / "orthanc.json").write_text(json.dumps(settings))
    process = subprocess.Popen(["Orthanc", folder / "orthanc.json"], stderr=subprocess.DEVNULL)
    with httpx.Client(base_url=f"http://127.0.0.1:{settings['HttpPort']}", trust_env=False) as pacs:

        def is_up():
            with suppress(httpx.TransportError):
                return pacs.get("/system").is_success

        try:
            eventually(is_up)
            yield pacs
        finally:
            process.kill()
            process.wait()


def rerun_with_only_loopback(test):
    """Orthanc cannot be told which address to listen on, so it gets a network with no other."""
    private = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace")
    script = 'ip link set lo up && RETIGRADE_ONLY_LOOPBACK=1 exec "$@"'
    assert "1 passed" in run(
        *private, "sh", "-c", script, "sh", sys.executable, "-m", "pytest", test
    )


@needs("Orthanc", "unshare", "ip")
def test_a_pacs_that_was_down_files_the_result_under_the_source_study(request, tmp_path):
    if not os.environ.get("RETIGRADE_ONLY_LOOPBACK"):
        return rerun_with_only_loopback(f"{__file__}::{request.node.name}")
    files, port = study(tmp_path, "N7", PatientName="Test^Case"), free_port()
    forwarding = ("--pacs", f"PACS@127.0.0.1:{port}")
    with Server(tmp_path / "store", *forwarding) as server:
        assert server.store(*files)
        server.visit("never signed")
        case = server.review(server.case(server.cases(search="N7")[0]["id"]), sign=True).json()
        eventually(lambda: "PACS has not taken" in server.log.read_text())
    with Server(tmp_path / "store", *forwarding) as server, orthanc(tmp_path, port) as pacs:
        for file in files:
            pacs.post("/instances", content=file.read_bytes()).raise_for_status()
        eventually(lambda: server.case(case["id"])["pacs"] == "sent")
        (only,) = pacs.get("/studies").json()
        series = pacs.get(f"/studies/{only}/series").json()
        by_modality = {each["MainDicomTags"]["Modality"]: each["Instances"] for each in series}
        assert by_modality.keys() == {"XC", "SR", "DOC"}
        assert pacs.get(f"/instances/{by_modality['DOC'][0]}/pdf").content.startswith(b"%PDF")
        for modality in ("SR", "DOC"):
            (instance,) = by_modality[modality]
            (tmp_path / "filed.dcm").write_bytes(pacs.get(f"/instances/{instance}/file").content)
            assert pydicom.dcmread(tmp_path / "filed.dcm").VerificationFlag == "VERIFIED"
            assert dicom_errors(tmp_path / "filed.dcm") == []
    return None
