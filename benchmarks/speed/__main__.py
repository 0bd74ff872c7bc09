"""Time retigrade beside its peers, and beside the floor for its own models.

    python benchmarks/speed FOLDER [PART...]

FOLDER holds at least 100 JPEG originals, some referable and some not. It needs the install for
the tests. The peers are installed into `benchmarks/.peers`, and nothing else imports them.
"""

import argparse
import os
import tempfile
from pathlib import Path

import labelled
import screening
import segmenting
import serving
from inputs import Inputs

from retigrade.parallel import usable_cores

PARTS = {
    "start": screening.start,
    "peers": screening.beside_peers,
    "formats": screening.formats,
    "archive": screening.archive,
    "memory": screening.memory,
    "http": serving.uploads_and_lists,
    "segment": segmenting.segment,
    "labelled": labelled.inspect_and_evaluate,
    "train": labelled.train,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default, all")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part {min(unknown)!r}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RETIGRADE_CACHE"] = str(Path(scratch, "cache"))
        inputs = Inputs(arguments.folder, Path(scratch))
        print(f"{len(inputs.originals)} originals, {usable_cores()} cores")
        for name in arguments.parts or PARTS:
            print(f"\n{name}")
            PARTS[name](inputs)


if __name__ == "__main__":
    main()
