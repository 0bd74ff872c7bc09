"""The sets that grade retinopathy. A reader yields nothing if its label files are not there."""

from collections.abc import Iterator

from retigrade.datasets.example import Example, grade_in, parse_grade
from retigrade.datasets.public.download import Download
from retigrade.errors import RetigradeError
from retigrade.tables import YES_OR_NO

_DDR_UNGRADABLE = "5"
_EXUDATES_PRESENT = {"0": False, "1": True, "2": True}


def aptos(download: Download) -> Iterator[Example]:
    """Its test labels were never released."""
    for row in download.rows(r"train\.csv", image="idcode", grade="diagnosis"):
        yield Example(download.photograph(row["image"]), grade_in(row))


def ddr(download: Download) -> Iterator[Example]:
    for listing in download.files(r"(train|valid|test)\.txt"):
        folder = listing.with_suffix("")
        lines = listing.read_text("utf-8-sig", "replace").splitlines() if folder.is_dir() else []
        for name, *labels in filter(None, map(str.split, lines)):
            if len(labels) != 1:
                continue  # another tool's list of files
            try:
                grade = None if labels[0] == _DDR_UNGRADABLE else parse_grade(labels[0])
            except RetigradeError as error:
                raise RetigradeError(f"{listing}, {name}: {error}") from error
            yield Example(folder / name, grade, split=download.split_of(listing))


def deepdrid(download: Download) -> Iterator[Example]:
    tables = r"(regular-fundus-.*|train|val)\.csv"
    for row in download.rows(
        tables, image="imageid", left="lefteyedrlevel", right="righteyedrlevel"
    ):
        # A few grades stand in the other eye's column, so the filled one is taken.
        grade = grade_in(row, "left" if row["left"] else "right")
        yield Example(download.photograph(row["image"]), grade, split=download.split_of(row.table))
    for row in download.rows(r"challenge1_labels\.xlsx", image="imageid", grade="drlevels"):
        yield Example(download.photograph(row["image"]), grade_in(row), split="test")


def eyepacs(download: Download) -> Iterator[Example]:
    """Kaggle's public test part validates, and its private part tests."""
    for row in download.rows(r"trainLabels\.csv", image="image", grade="level"):
        yield Example(download.photograph(row["image"]), grade_in(row))
    solution = r"retinopathy_solution\.csv"
    for row in download.rows(solution, image="image", grade="level", usage="usage"):
        path = download.photograph(row["image"])
        yield Example(path, grade_in(row), split="val" if row["usage"] == "Public" else "test")


def idrid(download: Download) -> Iterator[Example]:
    headings = {"image": "imagename", "grade": "retinopathygrade", "risk": "riskofmacularedema"}
    for row in download.rows(r".*IDRiD.*Labels\.csv", **headings):
        split = download.split_of(row.table)
        dme = row.choice("risk", _EXUDATES_PRESENT, "0, 1 or 2")
        path = download.photograph(row["image"], split, near=row.table)
        yield Example(path, grade_in(row), dme, split=split)


def messidor2(download: Download) -> Iterator[Example]:
    """The adjudicated grades are a release of their own; `messidor-2.csv` pairs the eyes."""
    pairs = download.rows(r"messidor-2\.csv", left="left", right="right")
    patients = {row[eye].casefold(): str(row.number) for row in pairs for eye in ("left", "right")}
    headings = {"image": "imageid", "grade": "adjudicateddrgrade", "dme": "adjudicateddme"}
    for row in download.rows(r"messidor_data\.csv", **headings):
        dme = row.choice("dme", YES_OR_NO, "0 or 1")
        patient = patients.get(row["image"].casefold(), "")
        yield Example(download.photograph(row["image"]), grade_in(row), dme, patient)
