"""Check an install against a photograph whose result is known."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageFilter
from skimage import data

from retigrade.jobs.screen import screen_to_folder
from retigrade.screening.roster import Roster
from retigrade.screening.screener import Screener


@dataclass(frozen=True)
class Check:
    subject: str
    expected: str
    found: str


def run_demo(folder: Path) -> list[Check]:
    """Screen a healthy left eye (Mikael Häggström's, CC0), and a blurred copy as the right."""
    retina = Image.fromarray(data.retina())
    with tempfile.TemporaryDirectory() as photographs:
        retina.save(Path(photographs, "demo1_left.png"), compress_level=1)
        blurred = retina.filter(ImageFilter.GaussianBlur(20))
        blurred.save(Path(photographs, "demo1_right.png"), compress_level=1)
        screening = screen_to_folder(Screener(), Roster(photographs), folder)
    sharp_result, blurred_result = (
        f"grade {finding.grade}" if finding.status == "graded" else finding.status
        for finding in screening.findings
    )
    return [
        Check("A healthy retina", "grade 0", sharp_result),
        Check("Its blurred copy", "ungradable", blurred_result),
        Check("The patient", "retake", screening.cases[0].decision),
    ]
