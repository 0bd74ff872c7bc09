"""Public data sets, read as their authors lay them out."""

from pathlib import Path

from retigrade.datasets.example import Example
from retigrade.datasets.public import findings, graded
from retigrade.datasets.public.download import Download
from retigrade.errors import RetigradeError

_READERS = {
    "APTOS": graded.aptos,
    "DDR": graded.ddr,
    "DeepDRiD": graded.deepdrid,
    "EyePACS": graded.eyepacs,
    "IDRiD": graded.idrid,
    "Messidor-2": graded.messidor2,
    "ODIR": findings.odir,
    "RFMiD": findings.rfmid,
}


def read_public_set(folder: Path) -> tuple[str, list[Example]] | None:
    """The set's name and examples, if the folder holds the label files of one."""
    download = Download(folder)
    found = {name: examples for name, read in _READERS.items() if (examples := [*read(download)])}
    if len(found) > 1:
        raise RetigradeError(f"{folder} holds {', '.join(found)}; give one's folder, or a table")
    return next(iter(found.items()), None)
