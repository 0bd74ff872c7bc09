"""How far a score moves when the same photograph is saved in another size and format.

python benchmarks/steadiness.py FOLDER...
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from retigrade import Screener
from retigrade.parallel import map_in_order
from retigrade.screening.files import PhotoFile, gather_files

COPIES = {
    "1,000 px, JPEG quality 75": (1000, "jpg", {"quality": 75}),
    "1,000 px, JPEG quality 90": (1000, "jpg", {"quality": 90}),
    "1,000 px, WebP quality 90": (1000, "webp", {"quality": 90}),
    "1,500 px, PNG": (1500, "png", {"compress_level": 1}),
    "2,200 px, JPEG quality 90": (2200, "jpg", {"quality": 90}),
}


def main() -> None:
    screener = Screener()

    def scores(file: PhotoFile) -> list[float | None]:
        found = [screener.grade(file.path).score]
        with Image.open(file.path) as original, tempfile.TemporaryDirectory() as folder:
            for side, suffix, options in COPIES.values():
                copy, path = original.copy(), Path(folder, f"copy.{suffix}")
                copy.thumbnail((side, side), Image.Resampling.LANCZOS)
                copy.save(path, **options)
                found.append(screener.grade(path).score)
        return found

    table = np.array(list(map_in_order(scores, gather_files(sys.argv[1:]))), float)
    for name, shifts in zip(COPIES, np.abs(table[:, 1:] - table[:, :1]).T, strict=True):
        shifts = shifts[np.isfinite(shifts)]
        print(
            f"{name:28} {len(shifts)} graded both times: median {np.median(shifts):.2f}, "
            f"largest {shifts.max():.2f}, {np.sum(shifts > 0.25)} over 0.25"
        )


if __name__ == "__main__":
    main()
