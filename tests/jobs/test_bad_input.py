"""Each runs as a process of its own, with a cap on its memory and time."""

import io
import os
import shutil
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from helpers import (
    command_line,
    healthy,
    plain_dicom,
    read_csv,
    retigrade,
    save,
    shipped_with,
    tables_in,
)
from PIL import Image
from pydicom import uid

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they set Linux's limits")

MEMORY, SECONDS = 1_200_000_000, 90


def capped(*arguments, file_bytes=resource.RLIM_INFINITY):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

    # Root reads any folder, unless it gives that up.
    as_a_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    ended = subprocess.run(
        [*as_a_user, *command_line(*arguments, "--cores", 2)],
        preexec_fn=cap,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        timeout=SECONDS,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in ended.stderr, ended.stderr
    return ended


def encoded(form, **options):
    file = io.BytesIO()
    Image.fromarray(healthy(400)).save(file, form, **options)
    return file.getvalue()


def png_claiming(side):
    png, header = encoded("PNG"), b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def jpeg_claiming(side):
    jpeg = encoded("JPEG")
    at = jpeg.index(b"\xff\xc0") + 5
    return jpeg[:at] + struct.pack(">HH", side, side) + jpeg[at + 4 :]


def deflated_dicom_of_zeros(megabytes):
    sound = plain_dicom(syntax=uid.DeflatedExplicitVRLittleEndian)
    header = sound[: 144 + struct.unpack("<I", sound[140:144])[0]]
    packer = zlib.compressobj(wbits=-15)
    return header + (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH)) * megabytes


@pytest.mark.parametrize(
    ("options", "table"),
    [(["screen"], "images.csv"), (["segment", "--only", "fovea"], "measurements.csv")],
)
def test_each_bad_file_gets_a_row_that_says_why(tmp_path, options, table):
    folder = save(healthy(400), tmp_path / "in" / "good.jpg").parent
    bad = {
        "bomb.png": (png_claiming(60_000), "larger than 100 megapixels"),
        "bomb.jpg": (jpeg_claiming(60_000), "larger than 100 megapixels"),
        "bomb.dcm": (plain_dicom(60_000), "larger than 100 megapixels"),
        "deflated.dcm": (deflated_dicom_of_zeros(4000), "deflated"),
        "short.png": (png_claiming(9000), "cut off or damaged"),
        "short.dcm": (plain_dicom(9000), "cut off or damaged"),
        "cut.dcm": (plain_dicom()[:5000], "cut off or damaged"),
        "cut.tif": (encoded("TIFF")[:5000], "cut off or damaged"),
        "noise.jpg": (np.random.default_rng(0).bytes(9000), "damaged, or not a JPEG"),
    }
    for name, (content, _) in bad.items():
        (folder / name).write_bytes(content)
    os.mkfifo(folder / "pipe.jpg")
    (folder / "again").symlink_to(folder)
    (folder / "loop.jpg").symlink_to("loop.jpg")
    (folder / "locked").mkdir(mode=0)
    shutil.copy(folder / "good.jpg", folder / "secret.jpg").chmod(0)
    expected = {name: reason for name, (_, reason) in bad.items()} | {
        "good.jpg": "",
        "pipe.jpg": "not an ordinary file",
        "loop.jpg": "symbolic links",
        "locked": "cannot be listed",
        "secret.jpg": "Permission denied",
    }

    assert capped(*options, folder, "-o", tmp_path / "out").returncode == 0
    rows = {row["path"]: row for row in read_csv(tmp_path / "out" / table)}
    assert rows.keys() == expected.keys()
    for name, reason in expected.items():
        assert reason in rows[name]["reason"], name
        assert (rows[name]["status"] == "unreadable") == bool(reason), name


def test_files_damaged_at_random_never_stop_a_run(tmp_path):
    random, folder = np.random.default_rng(0), tmp_path / "in"
    folder.mkdir()
    sound = [encoded(form) for form in ("JPEG", "PNG", "TIFF", "BMP", "WEBP")] + [plain_dicom()]
    for number, content in enumerate(sound * 10):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[random.integers(0, 600, 6)] = random.integers(0, 256, 6)
        damaged.tofile(folder / f"{number}.jpg")
    ended = capped("screen", folder, "-o", tmp_path / "out", "--evidence", "none")
    assert (ended.returncode, ended.stderr) == (0, "")
    rows = read_csv(tmp_path / "out" / "images.csv")
    assert len(rows) == 60
    assert all(row["status"] == "graded" or row["reason"] for row in rows)


@pytest.mark.slow
def test_folders_may_be_deeper_than_pythons_stack(tmp_path):
    deep = tmp_path / "in"
    for _ in range(sys.getrecursionlimit() + 10):
        (deep := deep / "d").mkdir(parents=True)
    try:
        save(healthy(400), deep / "1_left.jpg")
        assert "1 graded" in capped("screen", tmp_path / "in", "-o", tmp_path / "out").stdout
    finally:
        subprocess.run(["rm", "-r", tmp_path / "in"], check=True)


@pytest.mark.parametrize("name", ["model.json", "model.onnx"])
@pytest.mark.parametrize("damage", ["cut", "gone"])
def test_a_damaged_model_is_named(archive, tmp_path, name, damage):
    file = shipped_with(tmp_path / "model") / name
    file.unlink() if damage == "gone" else file.write_bytes(file.read_bytes()[:2000])
    ended = capped("screen", archive, "-o", tmp_path / "out", "--model", file.parent)
    assert ended.returncode == 1
    assert str(file.parent) in ended.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("file_bytes", [2000, 60_000])
def test_a_full_disk_keeps_the_earlier_results_and_the_run_goes_on(archive, tmp_path, file_bytes):
    out = tmp_path / "out"
    options = ("-o", out, "--evidence", "none")
    retigrade("screen", archive / "0_left.jpg", *options)
    earlier = tables_in(out)
    ended = capped("screen", archive, *options, file_bytes=file_bytes)
    assert (ended.returncode, ended.stderr[:7]) == (1, "Error: ")
    assert tables_in(out) == earlier
    assert "24 graded" in retigrade("screen", archive, *options)[1]
