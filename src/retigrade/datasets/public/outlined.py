"""The sets that come with masks. A reader yields nothing if its masks are not there."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from retigrade.datasets.example import Example
from retigrade.datasets.mask_table import point_in
from retigrade.datasets.public import graded
from retigrade.datasets.public.download import Download
from retigrade.structures import LESIONS, OPTIC_DISC, VESSELS

_CODES = dict(zip(("MA", "HE", "EX", "SE", "OD"), (*LESIONS, OPTIC_DISC), strict=True))


def idrid(download: Download) -> Iterator[Example]:
    """Part A has the masks, part C the fovea, and part B the healthy eyes."""
    drawn: dict[str, dict[str, Path]] = defaultdict(dict)
    for mask, name in download.pictures(r"(idrid_\d+)_(ma|he|ex|se|od)"):
        drawn[name[1]][_CODES[name[2].upper()]] = mask
    for photograph, masks in drawn.items():
        yield _with_lesions(download, photograph, masks)
    headings = {"image": "imageno", "x": "xcoordinate", "y": "ycoordinate"}
    for row in download.rows(r".*IDRiD_Fovea_Center.*\.csv", **headings):
        split = download.split_of(row.table)
        path = download.photograph(row["image"], split, near=row.table)
        yield Example(path, None, split=split, fovea=point_in(row, "x", "y"))
    if drawn:
        yield from (example for example in graded.idrid(download) if example.healthy)


def ddr(download: Download) -> Iterator[Example]:
    drawn: dict[str, dict[str, Path]] = defaultdict(dict)
    for mask, name in download.pictures(r".+"):
        if mask.parent.name in _CODES and mask.parent.parent.name.endswith("label"):
            drawn[name[0]][_CODES[mask.parent.name]] = mask
    for photograph, masks in drawn.items():
        yield _with_lesions(download, photograph, masks)
    if drawn:
        yield from (example for example in graded.ddr(download) if example.healthy)


def drive(download: Download) -> Iterator[Example]:
    """The first observer is the reference, here as in STARE and CHASE_DB1."""
    for mask, name in download.pictures(r"(\d\d)_manual1"):
        is_test = int(name[1]) <= 20
        stem = f"{name[1]}_{'test' if is_test else 'training'}"
        field_of_view = download.photograph(f"{stem}_mask")
        yield Example(
            download.photograph(stem),
            None,
            split="test" if is_test else "train",
            masks=((VESSELS, mask),),
            field_of_view=field_of_view if field_of_view.exists() else None,
        )


def stare(download: Download) -> Iterator[Example]:
    for mask, name in download.pictures(r"(im\d{4})\.ah"):
        path = download.photograph(name[1])
        yield Example(path, None, split=download.split_of(path), masks=((VESSELS, mask),))


def chase(download: Download) -> Iterator[Example]:
    for mask, name in download.pictures(r"(image_(\d\d)[lr])_1stho"):
        path = download.photograph(name[1])
        split = download.split_of(path)
        yield Example(path, None, patient=name[2], split=split, masks=((VESSELS, mask),))


def _with_lesions(download: Download, name: str, masks: dict[str, Path]) -> Example:
    """Where a lesion has no file, the photograph has none of it."""
    a_mask = next(iter(masks.values()))
    path = download.photograph(f"{name}.jpg", near=a_mask, other_than=masks.values())
    known: dict[str, Path | None] = {**dict.fromkeys(LESIONS), **masks}
    return Example(path, None, split=download.split_of(a_mask), masks=tuple(known.items()))
