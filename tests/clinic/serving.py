"""A real server on loopback, and the things that talk to it."""

import io
import itertools
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import httpx
from helpers import blurred, command_line, diseased, healthy, other_eye, run
from PIL import Image

TOKEN = "a-token-for-the-tests"
SIDE = 600
PICTURES = {
    "healthy": lambda: healthy(SIDE),
    "other": lambda: other_eye(SIDE),
    "diseased": lambda: diseased(SIDE),
    "blurred": lambda: blurred(other_eye(SIDE)),
}
_serial = itertools.count()


def dcmtk(program):
    """pynetdicom installs programs of the same names."""
    return Path(shutil.which("img2dcm")).with_name(program)


def jpeg(kind="healthy"):
    """No two are the same file."""
    file = io.BytesIO()
    Image.fromarray(PICTURES[kind]()).save(file, "JPEG", quality=95, comment=str(next(_serial)))
    return file.getvalue()


def dicom_file(path, kind, **tags):
    path.with_suffix(".jpg").write_bytes(jpeg(kind))
    tags = {"StudyDate": "20270112", "StudyTime": "0930", "StudyID": "1", **tags}
    keys = [part for name, value in tags.items() for part in ("-k", f"{name}={value}")]
    run("img2dcm", "-vlp", *keys, path.with_suffix(".jpg"), path)
    path.with_suffix(".jpg").unlink()
    return path


def dicom_errors(path):
    verdict = subprocess.run(["dciodvfy", path], capture_output=True, text=True, errors="replace")
    assert re.search("ComprehensiveSR|EncapsulatedPDF", verdict.stderr)
    return [line for line in verdict.stderr.splitlines() if "Error" in line]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, data, *options, token=TOKEN, under=(), **client):
        self.data, self.log = data, data.with_suffix(".log")
        dicom = ("--dicom-port", 0, "--allow-ae", "CAMERA")
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*under, *command_line("serve", "--data", data, "--port", 0, *dicom, *options)],
                env=os.environ | {"RETIGRADE_TOKEN": token},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        said = "".join(self.process.stdout.readline() for _ in range(3))
        assert "Open http" in said, self.log.read_text()
        self.link = re.search(r"Open (\S+)", said)[1]
        self.address = re.match(r"https?://[^/]+", self.link)[0]
        self.dicom_port = re.search(r"DICOM: \S+ at \S+:(\d+)", said)[1]
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(
            base_url=self.address, headers=bearer, timeout=60, trust_env=False, **client
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        self.http.close()

    def post(self, content, name="photo.jpg", **fields):
        return self.http.post("/api/photos", files={"file": (name, content)}, data=fields)

    def upload(self, kind, patient="", eye="", name="photo.jpg", **fields):
        response = self.post(jpeg(kind), name, patient=patient, eye=eye, **fields)
        assert response.status_code == 201, response.text
        return response.json()

    def visit(self, patient, right="healthy", left="other"):
        self.upload(right, patient, "right")
        return self.case(self.upload(left, patient, "left")["case_id"])

    def case(self, case_id):
        return self.http.get(f"/api/cases/{case_id}").raise_for_status().json()

    def cases(self, **filters):
        return self.http.get("/api/cases", params=filters).raise_for_status().json()["cases"]

    def review(self, case, **changes):
        body = {"version": case["version"], "grader": "Grader A", **changes}
        return self.http.post(f"/api/cases/{case['id']}/review", json=body)

    def store(self, *files, title="CAMERA"):
        """Whether dcmtk, as the camera, was told of success."""
        line = [dcmtk("storescu"), "-v", "-xy", "-aet", title, "-aec", "RETIGRADE", "127.0.0.1"]
        sent = subprocess.run([*line, self.dicom_port, *files], capture_output=True, text=True)
        return (sent.stdout + sent.stderr).count("Store Response (Success)") == len(files)
