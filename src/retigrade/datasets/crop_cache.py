"""Crop each photograph once, and keep the crop on disk without loss."""

import hashlib
import os
import uuid
from pathlib import Path

import cv2
import numpy as np
from platformdirs import user_cache_path

from retigrade.photos.crop import CROP_VERSION, read_crop
from retigrade.photos.photograph import Pixels


class CropCache:
    def __init__(self, size: int) -> None:
        root = Path(os.environ.get("RETIGRADE_CACHE") or user_cache_path("retigrade"))
        self.size = size
        self.folder = root / f"crops-v{CROP_VERSION}-{size}"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # these are patients' eyes

    def store(self, photograph: Path) -> Path:
        """Where the photograph's crop is. A file that has changed is cropped again."""
        status = photograph.stat()
        key = os.fsencode(f"{photograph.resolve()}|{status.st_size}|{status.st_mtime_ns}")
        cached = self.folder / f"{hashlib.sha256(key).hexdigest()[:32]}.png"
        if not cached.exists():
            pixels = cv2.cvtColor(read_crop(photograph, self.size).pixels, cv2.COLOR_RGB2BGR)
            partial = cached.with_suffix(f".{uuid.uuid4().hex}")
            partial.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
            partial.replace(cached)
        return cached


def load_crop(cached: Path) -> Pixels:
    return np.asarray(cv2.imdecode(np.fromfile(cached, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)
