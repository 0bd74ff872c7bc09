import os
import signal
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings

import retigrade
from retigrade.datasets.dataset import load_dataset

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# A shell ignores Ctrl-C for a background job, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

collect_ignore = [] if find_spec("torch") else ["networks", "training", "tuning", "studies"]
collect_ignore += [] if find_spec("highdicom") else ["clinic"]


@pytest.fixture(scope="session", autouse=True)
def _private_crop_cache(tmp_path_factory):
    os.environ["RETIGRADE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def screener():
    return retigrade.Screener()


@pytest.fixture(scope="session")
def sample():
    """A folder of real, graded photographs with a `grades.csv`."""
    if not os.environ.get("RETIGRADE_SAMPLE"):
        pytest.skip("RETIGRADE_SAMPLE names no folder of real photographs")
    return Path(os.environ["RETIGRADE_SAMPLE"])


@pytest.fixture
def spotted_discs(tmp_path, monkeypatch):
    """Ten training and five validation pictures: orange discs, more spotted with each grade."""
    monkeypatch.setenv("RETIGRADE_CACHE", str(tmp_path / "cache"))
    random, rows = np.random.default_rng(0), ["path,grade,split"]
    for index in range(15):
        grade, pixels = index % 5, np.zeros((160, 160, 3), np.uint8)
        cv2.circle(pixels, (80, 80), 76, (30, 80 + index, 180), -1)
        for centre in random.integers(35, 125, (1 + 4 * grade, 2)).tolist():
            cv2.circle(pixels, centre, 3, (10, 20, 90), -1)
        cv2.imwrite(str(tmp_path / f"disc{index}.png"), pixels)
        rows.append(f"disc{index}.png,{grade},{'train' if index < 10 else 'val'}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    return load_dataset(tmp_path / "labels.csv")
