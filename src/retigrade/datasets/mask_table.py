"""A data set given as a table of photograph and mask paths."""

import math
import re
from dataclasses import replace
from pathlib import Path

from retigrade.datasets.example import Example, grade_in
from retigrade.datasets.label_table import LABEL_HEADINGS, example_in
from retigrade.structures import FOVEA, OUTLINED
from retigrade.tables import NoHeaderError, Row, plain_word, read_table

_STRUCTURE_WORDS = {
    "vessels": ("vessels", "vessel", "vesselmask"),
    "microaneurysms": ("microaneurysms", "microaneurysm", "ma"),
    "haemorrhages": ("haemorrhages", "haemorrhage", "hemorrhages", "hemorrhage", "he"),
    "hard_exudates": ("hardexudates", "hardexudate", "ex"),
    "soft_exudates": ("softexudates", "softexudate", "cottonwoolspots", "se"),
    "optic_disc": ("opticdisc", "opticdisk", "disc"),
}
_HEADINGS = {
    **LABEL_HEADINGS,
    **_STRUCTURE_WORDS,
    "mask": ("mask", "maskpath", "maskfile"),
    "structure": ("structure",),
    "field_of_view": ("fieldofview", "fov"),
    "fovea_x": ("foveax",),
    "fovea_y": ("foveay",),
}
_OF_THE_PHOTOGRAPH = ("split", "patient", "eye", "grade", "source")
_NOTHING_TO_DRAW = "none"


def is_mask_table(table: Path) -> bool:
    """Grades above 0, or findings, make it a label table. Grade 0 marks eyes with no lesion."""
    try:
        return not any(row["findings"] or grade_in(row) for row in _rows(table))
    except NoHeaderError:
        return False


def _rows(table: Path) -> list[Row]:
    return read_table(table, _HEADINGS, ("path", " or ".join(["mask", *OUTLINED, "fovea_x"])))


def read_mask_table(table: Path) -> list[Example]:
    """A column for each structure, or a row for each mask."""
    examples: dict[Path, Example] = {}
    for row in _rows(table):
        example = example_in(row)
        known = examples.get(example.path, example)
        for label in _OF_THE_PHOTOGRAPH:
            earlier, now = getattr(known, label), getattr(example, label)
            if earlier in (None, ""):
                known = replace(known, **{label: now})
            elif now not in (None, "", earlier):
                raise row.error(f"an earlier row gives this photograph another {label}")
        masks = dict(known.masks)
        for structure, mask in _masks(row).items():
            if masks.setdefault(structure, mask) != mask:
                raise row.error(f"this photograph already has another mask of {structure}")
        examples[example.path] = replace(
            known,
            masks=tuple(masks.items()),
            fovea=point_in(row, "fovea_x", "fovea_y") or known.fovea,
            field_of_view=_file(row, "field_of_view") or known.field_of_view,
        )
    return list(examples.values())


def point_in(row: Row, across: str, down: str) -> tuple[float, float] | None:
    if not row[across] and not row[down]:
        return None
    if any(re.fullmatch(r"[1-9]\d?,\d{3}", row[column]) for column in (across, down)):
        raise row.error("a comma could mark thousands or decimals here; write 1494 or 1494.5")
    try:
        x, y = (float(row[column].replace(",", ".")) for column in (across, down))
    except ValueError:
        x = y = math.nan
    if not (0 <= x < math.inf and 0 <= y < math.inf):
        raise row.error(f"({row[across]}, {row[down]}) is no position in pixels")
    return x, y


def _masks(row: Row) -> dict[str, Path | None]:
    masks = {structure: _file(row, structure) for structure in OUTLINED if row[structure]}
    return masks | ({_structure(row): _file(row, "mask")} if row["mask"] else {})


def _structure(row: Row) -> str:
    """A name of the user's own goes into file names, so it is kept plain."""
    if "structure" in row.cells and not row["structure"]:
        raise row.error("the structure is empty")
    text = row["structure"] or "mask"
    for structure, words in _STRUCTURE_WORDS.items():
        if plain_word(text) in words:
            return structure
    name = re.sub(r"[\s-]+", "_", text.lower())
    if name == FOVEA:
        raise row.error("the fovea is a point; give it as fovea_x and fovea_y")
    if not re.fullmatch(r"[a-z]\w{0,39}", name):
        raise row.error(f"the structure {text!r} needs a short name of letters and digits")
    return name


def _file(row: Row, column: str) -> Path | None:
    if row[column].lower() in ("", _NOTHING_TO_DRAW):
        return None
    return row.table.parent / row.path_in(column)
