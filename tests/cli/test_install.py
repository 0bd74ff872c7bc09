"""The package works outside the checkout, with none of the training libraries."""

import os
import sys
from pathlib import Path

import pytest
from helpers import run

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_demo_runs_straight_after_install(tmp_path, route):
    requirement = f"git+{ROOT.as_uri()}"
    if route == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "env")
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(programs / "pip", "install", "--no-compile", "-c", ROOT / "constraints.txt", requirement)
    assert "torch" not in run(programs / "pip", "freeze")
    assert "All results are the expected" in run(programs / "retigrade", "demo", cwd=tmp_path)
