import json
import shutil
from pathlib import Path

import pytest

from retigrade import RetigradeError, Screener
from retigrade.models.manifest import SHIPPED_GRADER, read_manifest


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(SHIPPED_GRADER, tmp_path / "model")


def test_the_shipped_models_are_small_and_say_what_they_mean():
    assert sum(p.stat().st_size for p in SHIPPED_GRADER.parent.rglob("*.*")) < 40_000_000
    names = read_manifest(SHIPPED_GRADER).class_names
    assert names == ("none", "mild", "moderate", "severe", "proliferative")


@pytest.mark.parametrize(
    ("name", "message"), [("model.onnx", "fails its checksum"), ("model.json", "is damaged")]
)
def test_a_damaged_file_is_refused(model, name, message):
    (model / name).write_bytes((model / name).read_bytes()[:-9])
    with pytest.raises(RetigradeError, match=message):
        Screener(model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.update(format_version=99), "newer retigrade"),
        (lambda stored: stored["calibration"].update(cut_points=[1, 3, 2, 4]), "must not fall"),
        (lambda stored: stored["preprocessing"].update(size=100), "is damaged"),
    ],
)
def test_a_description_that_cannot_be_trusted_is_refused(model, change, message):
    stored = json.loads((model / "model.json").read_text())
    change(stored)
    (model / "model.json").write_text(json.dumps(stored))
    with pytest.raises(RetigradeError, match=message):
        Screener(model)


@pytest.mark.parametrize(("version", "title"), [(1, "grader fe2eda54"), (2, "grader 12d00653")])
def test_a_released_description_opens_and_keeps_its_title(version, title):
    manifest = read_manifest(Path(__file__).parent / f"format-{version}")
    assert (manifest.format_version, manifest.title) == (version, title)
