import random
import sqlite3
import sys
import threading
import time
from contextlib import closing, suppress

import httpx
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from helpers import eventually, needs
from serving import Server, dicom_file, jpeg

from retigrade.clinic.store import Store
from retigrade.clinic.store.schema import Base
from retigrade.errors import RetigradeError


def test_the_migrations_make_the_schema(tmp_path):
    with closing(Store(tmp_path)) as store, store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_folder_that_is_taken_foreign_newer_or_damaged_is_refused(tmp_path):
    with (
        closing(Store(tmp_path / "store")),
        pytest.raises(RetigradeError, match="another retigrade"),
    ):
        Store(tmp_path / "store")
    with pytest.raises(RetigradeError, match="holds other files"):
        Store(tmp_path)
    with closing(sqlite3.connect(tmp_path / "store" / "clinic.db")) as database, database:
        database.execute("update alembic_version set version_num = '9999'")
    with pytest.raises(RetigradeError, match="newer retigrade"):
        Store(tmp_path / "store")
    (tmp_path / "store" / "clinic.db").write_bytes(b"not a database" * 99)
    with pytest.raises(RetigradeError, match="cannot open"):
        Store(tmp_path / "store")


def test_a_new_policy_changes_only_what_is_unsigned(tmp_path):
    with Server(tmp_path / "store") as server:
        for patient, sign in (("signed", True), ("unsigned", False)):
            case = server.visit(patient)
            server.review(case, photos=[{"id": case["photos"][0]["id"], "grade": 2}], sign=sign)
    with Server(tmp_path / "store", "--policy", "ico-low") as server:
        recalls = {case["patient"]: case["recall"] for case in server.cases()}
    assert recalls == {"signed": "3-6 months", "unsigned": "6-12 months"}


@needs("img2dcm")
@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_disk_that_takes_no_more_gives_an_error_and_recovers(tmp_path):
    import resource

    content, instance = jpeg(), dicom_file(tmp_path / "1.dcm", "other", PatientID="F2")
    with Server(tmp_path / "store") as server:
        for room in (10, 30_000):  # for neither the database nor the file; then for the first
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, -1))
            assert server.post(content, patient="F1", eye="left").status_code == 507
            assert not server.store(instance)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
        assert (server.cases(), list(server.data.glob("photos/*/*"))) == ([], [])
        assert server.post(content, patient="F1", eye="left").status_code == 201
        assert server.store(instance)


@needs("img2dcm")
@pytest.mark.slow
def test_twenty_kills_lose_and_double_nothing(tmp_path):
    chance, acknowledged, unanswered = random.Random(0), {}, {}

    def stream(server, way, stopped):
        """What got no answer is sent again, as a camera would."""
        while not stopped.is_set():
            patient = f"{way}{len(acknowledged)}"
            if way == "http":
                patient, content = unanswered.setdefault(way, (patient, jpeg()))
                stored = False
                with suppress(httpx.TransportError):
                    stored = server.post(content, patient=patient, eye="left").is_success
            else:
                if way not in unanswered:
                    unanswered[way] = (
                        patient,
                        dicom_file(tmp_path / "1.dcm", "other", PatientID=patient),
                    )
                patient, content = unanswered[way][0], None
                stored = server.store(unanswered[way][1])
            if stored:
                acknowledged[patient] = content
                del unanswered[way]

    for _ in range(20):
        stopped, before = threading.Event(), len(acknowledged)
        with Server(tmp_path / "store") as server:
            senders = [
                threading.Thread(target=stream, args=(server, way, stopped))
                for way in ("http", "dicom")
            ]
            for sender in senders:
                sender.start()
            eventually(lambda before=before: len(acknowledged) > before + 1)
            time.sleep(chance.uniform(0, 0.3))
            server.process.kill()
            stopped.set()
            for sender in senders:
                sender.join()

    with Server(tmp_path / "store") as server:
        cases = [server.case(case["id"]) for case in server.cases(limit=1000)]
        patients = [case["patient"] for case in cases]
        assert len(set(patients)) == len(patients) == len(list(server.data.glob("photos/*/*")))
        assert set(acknowledged) <= set(patients)
        assert {patient[:4] for patient in acknowledged} == {"http", "dico"}
        for case in cases:
            (photo,) = case["photos"]
            assert photo["grade"] is not None
            if sent := acknowledged.get(case["patient"]):
                assert server.http.get(photo["original"]).content == sent
