import numpy as np
import pytest
from helpers import diseased, retigrade, save
from PIL import Image

from retigrade import Screener
from retigrade.models.manifest import SHIPPED_GRADER


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its graders call a retina with two painted lesions healthy, and one with many moderate."""
    folder, rows = tmp_path_factory.mktemp("site"), ["path,grade"]
    for grade, lesions in ((0, 2), (2, 90)):
        picture = Image.fromarray(diseased(512, lesions))
        for number in range(20):
            save(
                np.asarray(picture.rotate(17 * number, Image.BICUBIC)),
                folder / f"{grade}-{number}.jpg",
            )
            rows.append(f"{grade}-{number}.jpg,{grade}")
    (folder / "labels.csv").write_text("\n".join(rows))
    (folder / "few.csv").write_text("\n".join([rows[0], *rows[16:26]]))
    return folder


def test_the_grades_move_to_the_sites_and_the_scores_stay(site, screener, tmp_path):
    status, output = retigrade("calibrate", site / "labels.csv", "-o", tmp_path / "ours")
    assert (status, "Fitted to 40 photographs" in output) == (0, True)
    before, after = (s.screen(site).findings for s in (screener, Screener(tmp_path / "ours")))
    assert [finding.score for finding in after] == [finding.score for finding in before]

    def right(findings):
        return sum(finding.grade == int(finding.path[0]) for finding in findings)

    assert right(after) >= right(before) + 10
    for name in ("model.onnx", "model.safetensors"):
        assert (tmp_path / "ours" / name).read_bytes() == (SHIPPED_GRADER / name).read_bytes()


def test_too_few_labels_or_a_folder_in_use_is_refused(site, tmp_path):
    assert "there are 5 and 5" in retigrade("calibrate", site / "few.csv", "-o", tmp_path / "m")[0]
    assert "in the way" in retigrade("calibrate", site / "few.csv", "-o", site)[0]
    assert not (tmp_path / "m").exists()
