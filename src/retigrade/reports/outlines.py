"""Each structure's outlines, as a layer that lies over the picture of a retina."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retigrade.photos.crop import Crop
from retigrade.segmentation.structure_map import StructureMap
from retigrade.structures import FOVEA

COLOURS = {  # none that a retina has, and apart in lightness as well as hue
    "haemorrhages": "#00e5ff",
    "microaneurysms": "#76ff03",
    "hard_exudates": "#2745ff",
    "soft_exudates": "#ff4df0",
    "optic_disc": "#ffffff",
    "fovea": "#ffffff",
}
_SIDE = 2000  # of the layer's grid
_RING = 13  # the radius of the ring round anything smaller, which a line would hide
_CROSS = 30


def draw_layer(structure: StructureMap, picture: Crop) -> str | None:
    """An SVG file, or None if there is nothing to draw."""

    def placed(points: Any) -> NDArray[np.float32]:
        return (picture.from_original(points) * _SIDE / len(picture.pixels)).astype(np.float32)

    if structure.name != FOVEA:
        shapes = [_shape(placed(outline)) for outline in structure.regions.outlines]
    elif structure.point:
        x, y = placed(structure.point).round().astype(int)
        shapes = [f"M{x - _CROSS} {y}h{2 * _CROSS}M{x} {y - _CROSS}v{2 * _CROSS}"]
    else:
        shapes = []
    if not shapes:
        return None
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_SIDE} {_SIDE}">'
        f'<path d="{"".join(shapes)}" fill="none" stroke="{COLOURS[structure.name]}" '
        'stroke-width="1.2" stroke-linejoin="round" vector-effect="non-scaling-stroke"/></svg>'
    )


def _shape(outline: NDArray[np.float32]) -> str:
    (x, y), radius = cv2.minEnclosingCircle(outline)
    if radius < _RING / 2:
        half = f"a{_RING} {_RING} 0 1 0"
        return f"M{x - _RING:.0f} {y:.0f}{half} {2 * _RING} 0{half} {-2 * _RING} 0"
    corners = cv2.approxPolyDP(outline, 1, closed=True).round().astype(int)
    return f"M{' '.join(map(str, corners.ravel()))}Z"
