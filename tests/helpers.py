"""Photographs and commands for the tests. The only real retina is scikit-image's (CC0)."""

import csv
import io
import json
import shutil
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from unittest import mock

import cv2
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid
from skimage import data

from retigrade.cli import main
from retigrade.models.manifest import SHIPPED_GRADER


@cache
def healthy(side=1000):
    return np.asarray(Image.fromarray(data.retina()).resize((side, side), Image.LANCZOS))


def other_eye(side=1000):
    """A healthy retina that is not the same photograph: turned, so that no vessel lines up."""
    return np.asarray(Image.fromarray(healthy(side)).rotate(160, Image.BICUBIC))


def diseased(side=1000, lesions=90, seed=0):
    """The healthy retina, painted with blot haemorrhages and clusters of hard exudate."""
    random = np.random.default_rng(seed)
    pixels = healthy(side).astype(np.float32)
    for tint, count, largest in (
        ((0.72, 0.42, 0.5), lesions, 8),
        ((1.15, 2, 1.5), lesions // 2, 4),
    ):
        spots = np.zeros((side, side), np.float32)
        for centre in random.uniform(0.22, 0.78, (count, 2)) * side:
            for x, y in (centre + random.normal(0, side / 200, (3, 2))).astype(int).tolist():
                cv2.circle(
                    spots, (x, y), int(random.uniform(1.5, largest) * side / 1000) + 1, 1, -1
                )
        pixels *= 1 + cv2.GaussianBlur(spots, (0, 0), side / 700)[..., None] * (np.array(tint) - 1)
    return pixels.clip(0, 255).astype(np.uint8)


def blurred(pixels, share=0.015):
    return cv2.GaussianBlur(pixels, (0, 0), share * len(pixels))


def save(pixels, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **{"quality": 95, "compress_level": 1, **options})
    return path


def plain_dicom(side=400, syntax=uid.ExplicitVRLittleEndian, **tags):
    dataset, file = pydicom.Dataset(), io.BytesIO()
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.VLPhotographicImageStorage, "1.2.3"
    dataset.set_pixel_data(healthy(400), "RGB", 8)
    dataset.update(tags)
    dataset.Rows = dataset.Columns = side
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def class_folders(root, per_grade=6, side=128):
    """A tiny data set in which more lesions mean a higher grade."""
    for grade in (0, 2, 4):
        for number in range(per_grade):
            pixels = diseased(side, 25 * grade + 1, seed=10 * grade + number)
            pixels = np.asarray(Image.fromarray(pixels).rotate(9 * (3 * number + grade // 2)))
            save(pixels, root / str(grade) / f"{grade}{number}_left.png")
    return root


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def retigrade(*arguments):
    """Run the command in this process. The status is an error's message, if there is one."""
    output = io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["retigrade", *map(str, arguments)]),
        redirect_stdout(output),
        redirect_stderr(output),
    ):
        try:
            main()
        except SystemExit as stop:
            return stop.code, output.getvalue()
    raise AssertionError("the command gave no exit status")


def command_line(*arguments):
    return [sys.executable, "-m", "retigrade", *map(str, arguments)]


def run(*command, **options):
    finished = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def shipped_with(folder, **calibration):
    """A copy of the shipped grader, with parts of its calibration replaced."""
    manifest = shutil.copytree(SHIPPED_GRADER, folder) / "model.json"
    stored = json.loads(manifest.read_text())
    stored["calibration"] |= calibration
    manifest.write_text(json.dumps(stored))
    return folder


def tables_in(folder):
    return [(folder / name).read_bytes() for name in ("images.csv", "patients.csv")]


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def wait_for_rows(folder, rows):
    growing = folder / "images.unfinished.csv"
    eventually(lambda: growing.exists() and growing.read_text().count("\n") > rows)
