import os
import shutil

import pytest
from helpers import diseased, healthy, other_eye, save

# Stands in for a decoder's bug, in every process that starts with it on its path.
_FRAGILE_DECODER = """
import os, time
from PIL import Image
real_open = Image.open
def fragile_open(file, *arguments, **options):
    name = os.path.basename(str(getattr(file, "name", "")))
    if "crashes" in name:
        os.kill(os.getpid(), 9)
    time.sleep(float(os.environ.get("SLOW_DECODER", 0)) + 600 * ("hangs" in name))
    return real_open(file, *arguments, **options)
Image.open = fragile_open
"""


@pytest.fixture
def fragile(tmp_path):
    """An environment in which a file called `crashes` does."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(_FRAGILE_DECODER)
    return {**os.environ, "PYTHONPATH": str(tmp_path / "site")}


@pytest.fixture
def archive(tmp_path):
    """Twelve patients; the first is diseased."""
    folder = tmp_path / "in"
    save(diseased(600), folder / "0_left.jpg")
    save(healthy(600), folder / "1_left.jpg")
    save(other_eye(600), folder / "1_right.jpg")
    shutil.copy(folder / "1_right.jpg", folder / "0_right.jpg")
    for patient in range(2, 12):
        for eye in ("left", "right"):
            shutil.copy(folder / f"1_{eye}.jpg", folder / f"{patient}_{eye}.jpg")
    return folder
