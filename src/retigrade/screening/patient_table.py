"""A clinic's own list of whose photograph is whose, and of eyes that are absent."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from retigrade.errors import RetigradeError
from retigrade.photos.identity import EYE_WORDS, Eye, Identity
from retigrade.screening.files import PhotoFile, absolute
from retigrade.tables import EYE_HEADINGS, PATH_HEADINGS, PATIENT_HEADINGS, Row, read_table, tidy

_HEADINGS = {
    "patient": PATIENT_HEADINGS,
    "path": PATH_HEADINGS,
    "eye": EYE_HEADINGS,
    "visit": ("visit", "visitid", "visitdate", "date"),
    "absent": ("absent", "absenteye"),
}
_ABSENT_WORDS = {**EYE_WORDS, **dict.fromkeys(("no", "none", "false", "0"))}


@dataclass
class PatientTable:
    identities: dict[str, Identity] = field(default_factory=dict)
    """By the photograph's name."""
    absent: dict[str, set[Eye]] = field(default_factory=dict)
    """By case-folded patient."""
    not_found: list[str] = field(default_factory=list)
    """Listed paths that are not among the photographs."""


def read_patient_table(path: Path, files: Sequence[PhotoFile]) -> PatientTable:
    rows = list(read_table(path, _HEADINGS, required=("patient",)))
    table, index = PatientTable(), _index(files, {form for row in rows for form in _forms(row)})
    for row in rows:
        if not row["patient"]:
            raise row.error("the patient is empty")
        if absent := row.choice("absent", _ABSENT_WORDS, "left or right: the eye that is absent"):
            table.absent.setdefault(row["patient"].casefold(), set()).add(absent)
        if not row["path"]:
            continue
        if photograph := _look_up(row, index):
            table.identities[photograph] = _identity(row, table.identities.get(photograph))
        else:
            table.not_found.append(row["path"])
    if not table.identities and (table.not_found or not table.absent):
        raise RetigradeError(
            f"{path} names none of these photographs; its 'path' column should hold names "
            f"such as {files[0].name!r}"
        )
    return table


def _identity(row: Row, earlier: Identity | None) -> Identity:
    eye = row.choice("eye", EYE_WORDS, "left or right")
    identity = Identity(row["patient"], frozenset([eye] if eye else []), row["visit"])
    if earlier is None:
        return identity
    if (earlier.patient.casefold(), earlier.visit) != (identity.patient.casefold(), identity.visit):
        raise row.error(f"{row['path']} is already listed for another patient or visit")
    return replace(identity, eyes=identity.eyes | earlier.eyes)


def _forms(row: Row) -> list[str]:
    """A path is relative to the table, or else the end of one photograph's path."""
    listed = PurePosixPath(row.path)
    forms = absolute(row.table.parent / listed).as_posix(), str(listed)
    return [tidy(form).casefold() for form in forms]


def _index(files: Sequence[PhotoFile], listed: Set[str]) -> dict[str, list[PhotoFile]]:
    """Each file under every listed tail of its path, with or without its extension."""
    index = defaultdict(list)
    for file in files:
        for form in {file.path, file.path.with_suffix("")}:
            parts = tidy(form.as_posix()).casefold().split("/")
            for tail in {"/".join(parts[depth:]) for depth in range(len(parts))} & listed:
                index[tail].append(file)
    return index


def _look_up(row: Row, index: dict[str, list[PhotoFile]]) -> str | None:
    for form in _forms(row):
        matches = index.get(form, [])
        if len(matches) > 1:
            first, second = (file.path for file in matches[:2])
            raise row.error(f"{row['path']} could be {first} or {second}; give its folder")
        if matches:
            return matches[0].name
    return None
