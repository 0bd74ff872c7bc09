"""`serve` on loopback, with 100,000 cases in its store."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import httpx
import numpy as np
from inputs import Inputs
from sqlalchemy import insert
from timing import show, timed

from retigrade import Screener
from retigrade.clinic.store import CaseRow, Store
from retigrade.screening.cases import DECISIONS
from retigrade.screening.policy import load_policy

_CASES = 100_000
_CLIENTS = 8
_LISTS = ("/", "/?state=all&search=9137", "/?decision=routine&offset=20000", "/api/cases")


def uploads_and_lists(inputs: Inputs) -> None:
    """Uploads come without a pause, so they compete with the outlining of those before them."""
    screener = Screener()
    for form, files in inputs.formats.items():
        python = show(timed(f"Screener.grade, {form}", 1, partial(screener.grade, files[0]), 5))
        with _served(inputs.folder(0)[0]) as http, ThreadPoolExecutor(_CLIENTS) as clients:
            for address in _LISTS if form == "JPEG" else ():
                show(timed(address, 1, lambda a=address: http.get(a).raise_for_status(), 9))
            upload, waiting = partial(_upload, http), iter(files)
            show(timed(f"upload, {form}", 1, lambda u=upload, w=waiting: u(next(w)), 9), python)
            at_once = partial(_all, clients, upload, files[9:])
            show(timed(f"upload, {form}, {_CLIENTS} clients", len(files[9:]), at_once), python)


def _upload(http: httpx.Client, path: Path) -> None:
    http.post("/api/photos", files={"file": path.read_bytes()}).raise_for_status()


def _all(clients: ThreadPoolExecutor, upload: partial[None], files: list[Path]) -> None:
    list(clients.map(upload, files))


@contextmanager
def _served(folder: Path) -> Iterator[httpx.Client]:
    _fill(folder)
    line = [sys.executable, "-m", "retigrade", "serve", "--data", folder, "--port", "0"]
    environment = os.environ | {"RETIGRADE_TOKEN": ""}
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            links = (re.search(r"(http\S+)/sign-in\?token=(\S+)", said) for said in server.stdout)
            address, token = next(filter(None, links)).groups()
            bearer = {"Authorization": f"Bearer {token}"}
            yield httpx.Client(base_url=address, headers=bearer, timeout=60, trust_env=False)
        finally:
            server.kill()


def _fill(folder: Path) -> None:
    """With bare cases, which is all that the list reads."""
    random, policy = np.random.default_rng(0), load_policy()
    cases = [
        {
            "patient": f"P{number}",
            "patient_key": f"p{number}",
            "visit": "2027-01-01",
            "decision": DECISIONS[rank],
            "urgency": f"{rank} {random.random():.6f}",
            "notes": ["no retinopathy found", "not assessed: other eye diseases"],
            "policy_checksum": policy.checksum,
        }
        for number, rank in enumerate(random.integers(len(DECISIONS), size=_CASES))
    ]
    with closing(Store(folder)) as store, store.writing() as session:
        session.execute(insert(CaseRow), cases)
