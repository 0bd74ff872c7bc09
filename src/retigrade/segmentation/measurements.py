"""What the masks of one photograph amount to, as numbers and as a sentence."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from retigrade.photos.crop import retina_mask
from retigrade.segmentation.regions import QUADRANTS, Point, Regions
from retigrade.segmentation.structure_map import StructureMap
from retigrade.segmentation.vessels import vessel_shape
from retigrade.structures import FOVEA, LESIONS, OPTIC_DISC, STRUCTURES, VESSELS

Measurements = dict[str, float | None]
"""Lengths and areas are in the photograph's own pixels. None is unknown, never 0."""

_NEAREST_FOVEA, _FURTHEST_FOVEA = 1.5, 4.0  # disc diameters from the disc; about 2.5 is usual
_NOUNS = {
    "haemorrhages": "haemorrhage",
    "microaneurysms": "microaneurysm",
    "soft_exudates": "soft exudate",
    "hard_exudates": "hard exudate",
}
_AFTER_COUNTS = (
    *(f"haemorrhages_{quadrant}" for quadrant in QUADRANTS),
    "haemorrhage_quadrants",
    "exudate_to_fovea_dd",
    "fovea_x",
    "fovea_y",
    "disc_x",
    "disc_y",
    "disc_diameter",
    "retina_area",
    "vessel_density",
    "vessel_calibre",
    "vessel_tortuosity",
    "vessel_branch_points",
)


def columns(structures: Collection[str]) -> list[str]:
    """The same whichever of the shipped structures are asked for; a user's own come after."""
    own = [name for name in structures if name not in STRUCTURES]

    def counts(names: Collection[str]) -> list[str]:
        return [f"{name}_{figure}" for name in names for figure in ("count", "area")]

    return [*counts(LESIONS), *_AFTER_COUNTS, *counts(own)]


def measure(maps: Mapping[str, StructureMap]) -> Measurements:
    found: Measurements = dict.fromkeys(columns(maps))
    regions = {name: m.regions for name, m in maps.items() if f"{name}_count" in found}
    for name, part in regions.items():
        found |= {f"{name}_count": len(part.outlines), f"{name}_area": part.area}
    crop = next(iter(maps.values())).crop
    found["retina_area"] = round(np.count_nonzero(retina_mask(crop.pixels)) * math.prod(crop.step))

    fovea = maps[FOVEA].point if FOVEA in maps else None
    disc = _disc(maps[OPTIC_DISC]) if OPTIC_DISC in maps else None
    if fovea:
        found |= {"fovea_x": round(fovea[0], 1), "fovea_y": round(fovea[1], 1)}
    if disc:
        (x, y), diameter = disc
        found |= {"disc_x": round(x, 1), "disc_y": round(y, 1), "disc_diameter": round(diameter, 1)}
    if fovea and disc:
        found |= _about_the_fovea(regions, fovea, *disc)
    if VESSELS in maps:
        found |= _vessels(maps[VESSELS])
    return found


def _disc(disc: StructureMap) -> tuple[Point, float] | None:
    """Its middle, and the diameter of a circle of its area."""
    regions = disc.regions
    if not regions.area:
        return None
    x, y = np.concatenate(regions.outlines).mean(axis=0).tolist()
    return (x, y), 2 * math.sqrt(regions.area / math.pi)


def _about_the_fovea(
    regions: Mapping[str, Regions], fovea: Point, disc: Point, diameter: float
) -> Measurements:
    found: Measurements = {}
    if not _NEAREST_FOVEA <= math.dist(fovea, disc) / diameter <= _FURTHEST_FOVEA:
        return found  # one of the two is wrong, and would misplace every lesion
    if "haemorrhages" in regions:
        counts = regions["haemorrhages"].by_quadrant(fovea, disc)
        found |= {f"haemorrhages_{quadrant}": count for quadrant, count in counts.items()}
        found["haemorrhage_quadrants"] = sum(map(bool, counts.values()))
    if "hard_exudates" in regions:
        distance = regions["hard_exudates"].distance_from(fovea)
        found["exudate_to_fovea_dd"] = None if distance is None else round(distance / diameter, 2)
    return found


def _vessels(vessels: StructureMap) -> Measurements:
    """At the model's size, so that a photograph's own size makes no difference."""
    retina = retina_mask(vessels.crop.pixels) > 0
    found: Measurements = {"vessel_density": round(float(vessels.in_crop[retina].mean()), 4)}
    if shape := vessel_shape(vessels.in_crop):
        found |= {
            "vessel_calibre": round(shape.calibre * math.sqrt(math.prod(vessels.crop.step)), 2),
            "vessel_tortuosity": shape.tortuosity and round(shape.tortuosity, 4),
            "vessel_branch_points": shape.branch_points,
        }
    return found


def describe(found: Measurements) -> str:
    """The lesions in plain words; empty if there are none."""
    phrases = {
        name: _counted(count, noun)
        for name, noun in _NOUNS.items()
        if (count := found[f"{name}_count"])
    }
    if quadrants := found["haemorrhage_quadrants"]:
        phrases["haemorrhages"] += f" in {_counted(quadrants, 'quadrant')}"
    if (distance := found["exudate_to_fovea_dd"]) is not None:
        nearest = "" if found["hard_exudates_count"] == 1 else " the nearest"
        place = f"{distance:.1f} disc diameters from" if distance >= 0.05 else "at"
        phrases["hard_exudates"] += f",{nearest} {place} the fovea"
    return "; ".join(phrases.values())


def _counted(number: float, noun: str) -> str:
    return f"{number:.0f} {noun}{'' if number == 1 else 's'}"
