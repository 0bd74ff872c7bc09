"""Crop each photograph once, and keep the crop on disk without loss."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from platformdirs import user_cache_path

from retigrade.errors import NotFundusError, UnreadableError
from retigrade.photos.crop import CROP_VERSION, read_crop
from retigrade.photos.photograph import Pixels


class CropCache:
    def __init__(self, size: int) -> None:
        self.size = size
        self.folder = cache_folder("crops", size).absolute()

    def place(self, photograph: Path) -> Path:
        return self.folder / f"{cache_name(photograph)}.png"

    def fault_in(self, photograph: Path) -> str:
        """Why its crop cannot be stored; empty, once it is."""
        try:
            self.store(photograph)
        except (UnreadableError, NotFundusError) as error:
            return str(error)
        return ""

    def store(self, photograph: Path) -> Path:
        """Where the photograph's crop is. A file that has changed is cropped again."""
        cached = self.place(photograph)
        if not cached.exists():
            pixels = cv2.cvtColor(read_crop(photograph, self.size).pixels, cv2.COLOR_RGB2BGR)
            with written_whole(cached) as file:
                file.write(cv2.imencode(".png", pixels)[1].tobytes())
        return cached


def load_crop(cached: Path) -> Pixels:
    return np.asarray(cv2.imdecode(np.fromfile(cached, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)


def cache_folder(kind: str, size: int) -> Path:
    root = Path(os.environ.get("RETIGRADE_CACHE") or user_cache_path("retigrade"))
    folder = root / f"{kind}-v{CROP_VERSION}-{size}"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # these are patients' eyes
    return folder


def cache_name(*files: Path, about: str = "") -> str:
    """Changes whenever one of the files does."""
    states = [f"{file.resolve()}|{(s := file.stat()).st_size}|{s.st_mtime_ns}" for file in files]
    return hashlib.sha256(os.fsencode("|".join(states) + about)).hexdigest()[:32]


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """No other process sees half of the file."""
    partial = path.with_suffix(f".{uuid.uuid4().hex}")
    with partial.open("wb") as file:
        yield file
    partial.replace(path)
