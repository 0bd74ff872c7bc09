"""Real lesions, lifted from masked photographs as the change that each makes to its retina."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from retigrade.datasets.dataset import DataSet
from retigrade.datasets.duplicates import find_duplicates
from retigrade.datasets.example import Example
from retigrade.datasets.patch_cache import PatchCache, load_planes
from retigrade.errors import RetigradeError
from retigrade.photos.crop import retina_mask
from retigrade.photos.photograph import Pixels
from retigrade.photos.preprocessing import Floats
from retigrade.structures import LESIONS

LesionBank = dict[str, list[Floats]]
"""By kind. Each lesion is the logarithm of a ratio to the retina beneath it, in RGB."""

BANK_SIZE = 1024
"""The width of the retina that the lesions are kept at."""
FLOOR = 20
"""Added to both sides of a ratio, since blue is often almost black."""

_MARGIN = 6
_WIDEST = 110  # larger haemorrhages belong to worse grades than pasting imitates
# Parts this near each other are one lesion; and the least that it darkens or lightens green in sum.
_REACH_AND_MASS = {
    "microaneurysms": (1, 2.2),
    "haemorrhages": (1, 10.0),
    "hard_exudates": (11, 7.0),
    "soft_exudates": (1, 20.0),
}


def collect_lesions(masked: DataSet, graded: DataSet) -> LesionBank:
    """From no photograph that either data set holds back for validation or testing."""
    cache, bank = PatchCache(BANK_SIZE, LESIONS), LesionBank({name: [] for name in LESIONS})
    for example in _donors(masked, graded):
        pixels, masks = load_planes(cache.store(example))
        assert masks is not None
        drawn = np.asarray(masks > 64).view(np.uint8)
        holes = cv2.dilate(drawn.max(axis=0), np.ones((5, 5), np.uint8))
        beneath = cv2.inpaint(np.asarray(pixels), holes, 3, cv2.INPAINT_TELEA)
        change = np.log((pixels + np.float32(FLOOR)) / (beneath + np.float32(FLOOR)))
        change[retina_mask(pixels) == 0] = np.nan
        for name, mask in zip(LESIONS, drawn, strict=True):
            bank[name] += _lift(change, mask, *_REACH_AND_MASS[name])
    if absent := [name for name, lesions in bank.items() if not lesions]:
        raise RetigradeError(f"the masks to paste from show no {' and no '.join(absent)}")
    return bank


def _donors(masked: DataSet, graded: DataSet) -> Sequence[Example]:
    drawn = [e for e in masked.examples if e.split != "test" and e.shown.intersection(LESIONS)]
    signatures = {e: graded.signatures[e.path] for e in graded.examples if e.split != "train"}
    held_back = set(signatures)
    groups = find_duplicates(signatures | {e: masked.signatures[e.path] for e in drawn})
    leaked = {e for group in groups if held_back.intersection(group) for e in group}
    return [example for example in drawn if example not in leaked]


def _lift(change: Floats, mask: Pixels, reach: int, least_mass: float) -> Iterator[Floats]:
    joined = cv2.dilate(mask, np.ones((reach, reach), np.uint8))
    _, regions, boxes, _ = cv2.connectedComponentsWithStats(joined)
    for region, (x, y, width, height, _) in enumerate(boxes[1:].tolist(), start=1):
        if max(width, height) > _WIDEST or min(x, y) < _MARGIN:
            continue
        window = np.s_[y - _MARGIN : y + height + _MARGIN, x - _MARGIN : x + width + _MARGIN]
        own = (mask[window] * (regions[window] == region)).astype(np.float32)
        weight = cv2.GaussianBlur(cv2.dilate(own, np.ones((3, 3), np.uint8)), (0, 0), 1)
        lesion = np.asarray(change[window] * weight[..., None], np.float32)
        if abs(lesion[..., 1].sum()) >= least_mass:  # never, for a lesion at the rim
            yield lesion
