"""Time `serve` on loopback, with 100,000 cases in its store.

    python benchmarks/serving.py FOLDER

FOLDER holds JPEG originals. Uploads are set beside `Screener.grade` on the same files, and
are sent without a pause, so that they compete with the outlining of those before them.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from sqlalchemy import insert

from retigrade import Screener
from retigrade.clinic.store import CaseRow, Store
from retigrade.photos.discovery import find_photographs
from retigrade.screening.cases import DECISIONS
from retigrade.screening.policy import load_policy

CASES = 100_000
CLIENTS = 8
LISTS = ("/", "/?state=all&search=9137", "/?decision=routine&offset=20000", "/api/cases")


def fill(folder: Path) -> None:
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
        for number, rank in enumerate(random.integers(len(DECISIONS), size=CASES))
    ]
    with closing(Store(folder)) as store, store.writing() as session:
        session.execute(insert(CaseRow), cases)


def timed(work: Callable[[Any], object], items: Iterable[Any], clients: int = 1) -> list[float]:
    def one(item: Any) -> float:
        started = time.perf_counter()
        work(item)
        return time.perf_counter() - started

    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(one, items))


def show(name: str, seconds: list[float], peer: list[float] | None = None) -> None:
    median = statistics.median(seconds)
    ratio = f"{median / statistics.median(peer):6.1f} x Python" if peer else ""
    print(f"{name:44}median {median:6.3f} s, slowest {max(seconds):6.3f} s {ratio}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files = list(find_photographs(parser.parse_args().folder))
    in_python = timed(Screener().grade, files)
    show("Screener.grade", in_python)
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder))
        line = [sys.executable, "-m", "retigrade", "serve", "--data", folder, "--port", "0"]
        environment = os.environ | {"RETIGRADE_TOKEN": ""}
        with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=environment) as server:
            try:
                said = next(
                    filter(
                        None,
                        (re.search(r"(http\S+)/sign-in\?token=(\S+)", s) for s in server.stdout),
                    )
                )
                bearer = {"Authorization": f"Bearer {said[2]}"}
                http = httpx.Client(base_url=said[1], headers=bearer, timeout=60, trust_env=False)

                def upload(path: Path) -> None:
                    http.post("/api/photos", files={"file": path.read_bytes()}).raise_for_status()

                for address in LISTS:
                    show(
                        f"GET {address}",
                        timed(lambda a: http.get(a).raise_for_status(), [address] * 9),
                    )
                half = len(files) // 2
                show("upload", timed(upload, files[:half]), in_python)
                show(f"upload, {CLIENTS} clients", timed(upload, files[half:], CLIENTS), in_python)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
