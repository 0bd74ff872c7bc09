import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from helpers import (
    command_line,
    eventually,
    plain_dicom,
    read_csv,
    retigrade,
    run,
    tables_in,
    wait_for_rows,
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they send Unix signals")


@pytest.mark.parametrize(
    ("options", "table"),
    [(["screen"], "images.csv"), (["segment", "--only", "fovea"], "measurements.csv")],
)
def test_a_file_that_crashes_the_decoder_costs_one_row(archive, fragile, tmp_path, options, table):
    shutil.copy(archive / "1_left.jpg", archive / "3_crashes.jpg")
    run(*command_line(*options, archive, "-o", tmp_path / "out"), env=fragile)
    rows = read_csv(tmp_path / "out" / table)
    lost = [(row["path"], "crashed" in row["reason"]) for row in rows if row["reason"]]
    assert len(rows) == 25
    assert [entry for entry in lost if entry[0] != "0_left.jpg"] == [("3_crashes.jpg", True)]


def test_inspect_leaves_out_a_file_that_crashes_the_decoder(archive, fragile):
    shutil.copy(archive / "1_left.jpg", archive / "crashes.jpg")
    (archive / "labels.csv").write_text("path,grade\n0_left.jpg,3\ncrashes.jpg,0\n1_right.jpg,0")
    said = run(*command_line("inspect", archive / "labels.csv"), env=fragile)
    assert "Unreadable, left out: 1" in said


def test_a_file_that_hangs_the_decoder_costs_one_row(archive, fragile, tmp_path):
    with (tmp_path / "site" / "sitecustomize.py").open("a") as site:
        site.write("from retigrade.jobs import workers; workers.SECONDS_A_FILE = 2")
    hangs = shutil.copy(archive / "1_left.jpg", archive / "hangs.jpg")
    files = archive / "1_left.jpg", hangs
    run(*command_line("screen", *files, "-o", tmp_path, "--evidence", "none"), env=fragile)
    assert [row["status"] for row in read_csv(tmp_path / "images.csv")] == ["graded", "unreadable"]


@pytest.mark.parametrize("crash", ["os._exit(1)", "bytes(2**60)"])
def test_a_crash_while_outlining_keeps_the_grade(archive, fragile, tmp_path, crash):
    with (tmp_path / "site" / "sitecustomize.py").open("a") as site:
        site.write(f"import retigrade; retigrade.Segmenter.examine = lambda *_: {crash}")
    run(*command_line("screen", archive / "0_left.jpg", "-o", tmp_path), env=fragile)
    assert read_csv(tmp_path / "images.csv")[0]["refer"] == "true"


def test_a_dicom_file_that_crashes_the_decoder_keeps_its_patient(fragile, tmp_path):
    with (tmp_path / "site" / "sitecustomize.py").open("a") as site:
        site.write("import pydicom; pydicom.Dataset.pixel_array = property(lambda _: os._exit(1))")
    (tmp_path / "IM1").write_bytes(plain_dicom(PatientID="P7", ImageLaterality="L"))
    run(*command_line("screen", tmp_path / "IM1", "-o", tmp_path), env=fragile)
    (case,) = read_csv(tmp_path / "patients.csv")
    assert (case["patient"], case["decision"]) == ("P7", "retake")


def test_ctrl_c_does_not_wait_for_a_decoder_that_hangs(archive, fragile, tmp_path):
    shutil.copy(archive / "1_left.jpg", archive / "0_hangs.jpg")
    line = command_line("screen", archive, "-o", tmp_path, "--evidence", "none", "--cores", 2)
    with subprocess.Popen(line, env=fragile, stderr=subprocess.PIPE) as screening:
        wait_for_rows(tmp_path, 1)
        screening.send_signal(signal.SIGINT)
        assert screening.communicate(timeout=30)[1] == b""


def test_neither_a_script_in_the_current_folder_nor_a_long_tmpdir_matters(archive, tmp_path):
    (tmp_path / "random.py").write_text("raise SystemExit(1)")
    (long := tmp_path / ("t" * 90)).mkdir()
    line = [sys.executable, "-P", *command_line("screen", archive / "1_left.jpg", "-o", "out")[1:]]
    for temporary in ({}, {"TMPDIR": str(long)}):
        environment = os.environ | {"PYTHONSAFEPATH": ""} | temporary
        assert "1 graded" in run(*line, cwd=tmp_path, env=environment)
        shutil.rmtree(tmp_path / "out")


@contextmanager
def dask_cluster(folder, environment):
    """A scheduler and two workers, which listen on loopback alone."""
    file, started = folder / "scheduler.json", []

    def start(*arguments):
        common = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        line = [sys.executable, "-m", "dask", *arguments, *common, "--scheduler-file", str(file)]
        started.append(psutil.Popen(line, env=environment, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1")
        eventually(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        yield json.loads(file.read_text())["address"], *started
    finally:
        for process in started:
            kill(process)


def kill(process):
    if process.poll() is None:
        for member in (process, *process.children(recursive=True)):
            member.kill()
        process.wait()


def on_cluster(archive, out, address):
    line = command_line("screen", archive, "-o", out, "--scheduler", address)
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(archive, fragile, tmp_path):
    pytest.importorskip("distributed")
    out, here = tmp_path / "out", tmp_path / "here"
    with dask_cluster(tmp_path, {**fragile, "SLOW_DECODER": "0.1"}) as (address, _, worker, _):
        screening = on_cluster(archive, out, address)
        wait_for_rows(out, 8)
        kill(worker)
        assert screening.poll() is None
        said = screening.communicate(timeout=120)[0]
    assert screening.returncode == 0, said
    assert retigrade("screen", archive, "-o", here)[0] == 0
    assert tables_in(out) == tables_in(here)
    pictures = [{p.name for p in (f / "retigrade-pictures").iterdir()} for f in (out, here)]
    assert pictures[0] == pictures[1]


@pytest.mark.slow
def test_on_a_cluster_a_crash_costs_one_row_and_a_lost_scheduler_none(archive, fragile, tmp_path):
    shutil.copy(archive / "1_left.jpg", archive / "9_crashes.jpg")
    out, slow = tmp_path / "out", {**fragile, "SLOW_DECODER": "0.1"}
    with dask_cluster(tmp_path, slow) as (address, scheduler, *_):
        screening = on_cluster(archive, out, address)
        wait_for_rows(out, 4)
        kill(scheduler)
        said = screening.communicate(timeout=120)[0]
    assert said.startswith("Error: ")
    assert "Traceback" not in said

    (tmp_path / "scheduler.json").unlink()
    with dask_cluster(tmp_path, fragile) as (address, *_):
        assert "24 graded, 1 unreadable" in on_cluster(archive, out, address).communicate()[0]
