"""Public data sets, read as their authors lay them out."""

from pathlib import Path

from retigrade.datasets.example import Example
from retigrade.datasets.public import findings, graded, outlined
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
_MASK_READERS = {
    "CHASE_DB1": outlined.chase,
    "DDR": outlined.ddr,
    "DRIVE": outlined.drive,
    "IDRiD": outlined.idrid,
    "STARE": outlined.stare,
}


def read_public_set(folder: Path, *, masks: bool = False) -> tuple[str, list[Example]] | None:
    """The set's name and examples, if the folder holds the label files, or the masks, of one."""
    download = Download(folder)
    readers = _MASK_READERS if masks else _READERS
    found = {name: examples for name, read in readers.items() if (examples := [*read(download)])}
    if len(found) > 1:
        raise RetigradeError(f"{folder} holds {', '.join(found)}; give one's folder, or a table")
    return next(iter(found.items()), None)
