"""Tell when two files hold the same photograph, even resized, recompressed or mirrored."""

import hashlib
from functools import cache

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from retigrade.photos.crop import retina_mask
from retigrade.photos.photograph import Pixels

Signature = NDArray[np.int8]

_SIDE = 48
_SAME = 0.7  # copies mostly pass 0.85; a person's two eyes seldom reach 0.3
_FINGERPRINT_BITS = 128
_SAME_WITHIN_BITS = 24


def signature(crop_pixels: Pixels) -> Signature:
    """A thumbnail of fine structure: mostly vessels, which differ between any two eyes."""
    size = (_SIDE, _SIDE)
    green = _halved(cv2.extractChannel(crop_pixels, 1).astype(np.float32))
    detail = cv2.Laplacian(cv2.resize(green, size, interpolation=cv2.INTER_AREA), cv2.CV_32F)
    mask = cv2.resize(_halved(retina_mask(crop_pixels)), size, interpolation=cv2.INTER_AREA)
    detail[cv2.erode(mask, np.ones((5, 5), np.uint8), borderValue=(0,)) < 255] = 0
    # Clipped, so that the optic disc, which all eyes have, does not outweigh the vessels.
    typical = np.abs(detail).mean() + 1e-6
    return np.asarray(np.clip(detail / typical * 40, -127, 127), np.int8)


def _halved(plane: MatLike) -> MatLike:
    """OpenCV is far quicker at this than at other factors."""
    if len(plane) < 8 * _SIDE:
        return plane
    return cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def likeness(first: Signature, second: Signature) -> float:
    """Their correlation, as they are or mirrored, whichever is higher."""
    one, other = first.astype(np.float32), second.astype(np.float32)
    shared = max(np.vdot(one, other), np.vdot(one, other[:, ::-1]))
    return float(shared / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-6))


def same_photograph(first: Signature | bytes, second: Signature | bytes) -> bool:
    one, other = (np.frombuffer(bytes(s), np.int8).reshape(_SIDE, _SIDE) for s in (first, second))
    return likeness(one, other) > _SAME


def hash_bits(signatures: Signature, count: int) -> NDArray[np.bool_]:
    """SimHash: the more two signatures correlate, the more of their bits agree."""
    flat = signatures.reshape(len(signatures), _SIDE * _SIDE).astype(np.float32)
    return np.asarray(flat @ _directions(count) > 0)


def fingerprints(signatures: Signature) -> bytes:
    """16 bytes a photograph: enough to know it again, and far too few to rebuild it."""
    return np.packbits(hash_bits(signatures, _FINGERPRINT_BITS), axis=1).tobytes()


def has_fingerprint(known: bytes, signature: Signature) -> bool:
    stored = np.frombuffer(known, np.uint64).reshape(-1, _FINGERPRINT_BITS // 64)
    asked = np.frombuffer(fingerprints(signature[None]), np.uint64)
    return bool((np.bitwise_count(stored ^ asked).sum(axis=1) <= _SAME_WITHIN_BITS).any())


@cache
def _directions(count: int) -> NDArray[np.float32]:
    """Drawn from a hash, since stored fingerprints must outlive NumPy's random streams."""
    stream = hashlib.shake_128(b"retigrade").digest(count * _SIDE * _SIDE // 8)
    signs = np.unpackbits(np.frombuffer(stream, np.uint8)).reshape(count, -1).astype(np.float32)
    return np.asarray(2 * signs.T - 1, np.float32)
