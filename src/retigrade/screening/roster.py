"""Settle whose eye each photograph shows, from every source that has a word on it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from retigrade.errors import RetigradeError
from retigrade.photos.identity import Identity, identity_from_name
from retigrade.screening.files import Paths, PhotoFile, gather_files
from retigrade.screening.finding import Finding
from retigrade.screening.name_pattern import NamePattern
from retigrade.screening.patient_table import PatientTable, read_patient_table


class Roster:
    """The files of a run, and what the user has said about them."""

    def __init__(
        self, paths: Paths, patients: str | Path | None = None, name_pattern: str | None = None
    ) -> None:
        self.files = gather_files(paths)
        self.table = read_patient_table(Path(patients), self.files) if patients else PatientTable()
        self._pattern = NamePattern(name_pattern) if name_pattern else None
        if self._pattern and not any(self._pattern.read(file.name) for file in self.files):
            raise RetigradeError(
                f"the name pattern {name_pattern!r} fits no photograph; "
                f"the first is called {self.files[0].name!r}"
            )

    def identify(self, file: PhotoFile, finding: Finding, tags: Identity) -> Finding:
        given, folder = self._given(file)
        named = identity_from_name(PurePosixPath(file.name).stem)
        found = settle_identity(finding, given, tags, named, folder)
        visit = found.visit if found.patient else ""
        return replace(found, path=file.name, patient=found.patient or file.name, visit=visit)

    def unused_tags(self, file: PhotoFile) -> dict[str, Any]:
        """Blanks for them. What the user overrides may be what a pseudonym is meant to hide."""
        given, unused = self._given(file)[0], ["instance"]
        unused += ["patient"] if any(source.patient for source in given) else []
        unused += ["day", "study"] if any(source.visit for source in given) else []
        return dict.fromkeys(unused, "")

    def _given(self, file: PhotoFile) -> tuple[tuple[Identity, Identity], str]:
        """The table's word and the pattern's, and the folder that the pattern leaves."""
        matched = self._pattern.read(file.name) if self._pattern else None
        patterned, folder = matched or (Identity(), file.name.rpartition("/")[0])
        return (self.table.identities.get(file.name, Identity()), patterned), folder


def settle_identity(
    finding: Finding, given: Sequence[Identity], tags: Identity, named: Identity, folder: str = ""
) -> Finding:
    """The first source to name a patient is believed. On the eye, all must agree."""
    sources = (*given, tags, named)
    eyes = frozenset().union(*(source.eyes for source in sources))
    visit = next((source.visit for source in sources if source.visit), "")
    if not visit:
        # A study's series often lie in folders of their own.
        marks = (tags.day, tags.study) if tags.study else (folder, named.day, tags.day)
        visit = " ".join(dict.fromkeys(mark for mark in marks if mark))
    return replace(
        finding,
        patient=next((source.patient for source in sources if source.patient), ""),
        visit=visit,
        eye=next(iter(eyes)) if len(eyes) == 1 else None,
        eye_disputed=len(eyes) > 1,
    )
