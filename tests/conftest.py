import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

import retigrade

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

collect_ignore = [] if find_spec("torch") else ["networks", "training", "studies"]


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
