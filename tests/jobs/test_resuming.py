import os
import re
import signal
import subprocess
import sys

import psutil
import pytest
from helpers import (
    command_line,
    diseased,
    eventually,
    healthy,
    plain_dicom,
    read_csv,
    retigrade,
    save,
    shipped_with,
    tables_in,
    wait_for_rows,
)

unix = pytest.mark.skipif(sys.platform == "win32", reason="it sends Unix signals")


def screen(folder, out, *options):
    """Gives how many results were kept from before."""
    status, output = retigrade("screen", folder, "-o", out, *options)
    assert status == 0
    kept = re.search(r"not graded again: (\d+)", output)
    return int(kept[1]) if kept else 0


@unix
@pytest.mark.parametrize("how", ["kill", "Ctrl-C"])
def test_a_stopped_run_goes_on_and_gives_the_same_tables(archive, fragile, tmp_path, how):
    out = tmp_path / "out"
    first = psutil.Popen(
        command_line("screen", archive, "-o", out, "--cores", 2),
        env={**fragile, "SLOW_DECODER": "0.15"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    wait_for_rows(out, 4)
    workers = first.children(recursive=True)
    first.kill() if how == "kill" else os.killpg(first.pid, signal.SIGINT)
    said = first.communicate(timeout=30)[0].decode()  # ends only once every worker has gone
    assert len(workers) >= 2
    assert "Traceback" not in said
    assert how == "kill" or "The same command goes on" in said
    assert not (out / "patients.csv").exists()

    assert 4 <= screen(archive, out) < 24
    screen(archive, tmp_path / "whole")
    assert tables_in(out) == tables_in(tmp_path / "whole")
    names = [sorted(p.name for p in folder.rglob("*")) for folder in (out, tmp_path / "whole")]
    assert names[0] == names[1]
    assert "images.unfinished.csv" not in names[0]


def test_what_changed_is_done_again(archive, tmp_path):
    out, quick = tmp_path / "out", ("--evidence", "none")

    def patient(number):
        return next(r for r in read_csv(out / "patients.csv") if r["patient"] == str(number))

    assert [screen(archive, out, *quick) for _ in range(2)] == [0, 24]
    save(diseased(600), archive / "5_left.jpg")
    (archive / "6_left.jpg").unlink()
    assert screen(archive, out, *quick) == 22
    assert [patient(n)["decision"] for n in (4, 5, 6)] == ["routine", "refer", "incomplete"]

    policy = tmp_path / "policy.toml"
    months = ["none", "mild", "moderate", "severe", "proliferative", "oedema"]
    policy.write_text("name = 'ours'\n[recall]\n" + "".join(f"{m} = [1, 2]\n" for m in months))
    assert screen(archive, out, *quick, "--policy", policy) == 23
    assert patient(4)["recall"] == "1-2 months"

    strict = shipped_with(tmp_path / "strict", cut_points=[0, 0, 3, 4])
    assert screen(archive, out, *quick, "--model", strict) == 0
    assert patient(4)["decision"] == "refer"


def test_another_photograph_of_the_same_name_size_and_time_is_graded(tmp_path):
    path, grades = tmp_path / "in" / "1.bmp", []
    for pixels in (healthy(600), diseased(600)):
        os.utime(save(pixels, path), (0, 0))
        screen(path, tmp_path / "out", "--evidence", "none")
        grades += [row["refer"] for row in read_csv(tmp_path / "out" / "images.csv")]
    assert grades == ["false", "true"]


def test_a_lost_picture_is_drawn_again_and_a_removed_photographs_is_removed(archive, tmp_path):
    out = tmp_path / "out"
    screen(archive, out)
    next(out.rglob("*-heat.png")).unlink()
    (archive / "3_left.jpg").unlink()
    assert screen(archive, out) == 22
    shown = re.findall(r'<img[^>]* src="([^"]+)"', (out / "report.html").read_text("utf-8"))
    assert {out / address for address in shown} == set((out / "retigrade-pictures").iterdir())


def test_an_id_that_the_table_replaces_is_nowhere_in_the_results(tmp_path):
    out, photograph = tmp_path / "out", tmp_path / "IM1"
    photograph.write_bytes(plain_dicom(PatientID="REAL-NUMBER"))
    (tmp_path / "list.csv").write_text("path,patient\nIM1,pseudonym")
    for options, named in (((), True), (("--patients", tmp_path / "list.csv"), False), ((), True)):
        screen(photograph, out, *options)
        files = [path for path in out.rglob("*") if path.is_file()]
        assert any(b"REAL-NUMBER" in path.read_bytes() for path in files) == named


def test_a_damaged_journal_gets_a_message(archive, tmp_path):
    (tmp_path / ".retigrade-journal.sqlite").write_bytes(b"not a database" * 100)
    assert "is damaged; choose" in retigrade("screen", archive, "-o", tmp_path)[0]


@unix
def test_a_killed_segment_goes_on(archive, fragile, tmp_path):
    out, options = tmp_path / "out", ("segment", archive, "--only", "optic_disc", "-o")
    first = subprocess.Popen(command_line(*options, out), env={**fragile, "SLOW_DECODER": "0.1"})
    eventually(lambda: len(list(out.rglob("*.png"))) > 8)
    first.kill()
    first.wait()
    written = next(out.rglob("0_right.jpg.*")).stat().st_mtime_ns
    (archive / "0_left.jpg").write_bytes(b"no longer a photograph")

    assert [retigrade(*options, folder)[0] for folder in (out, tmp_path / "whole")] == [0, 0]
    assert (out / "0_right.jpg.optic_disc.png").stat().st_mtime_ns == written
    resumed, whole = (
        {path.name: path.read_bytes() for path in folder.glob("[!.]*")}
        for folder in (out, tmp_path / "whole")
    )
    assert resumed == whole
    assert len(whole) == 23 + 1
