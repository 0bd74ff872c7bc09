"""Other tools, each with its own packages and in its own process, warm and untrained."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

_PACKAGES = {
    "fastdrs": ("--no-deps", "fastdrs==0.1.14"),  # it can use our PyTorch
    "fundusprep": ("retinalysis-fundusprep==1.3.0",),
}
_BATCH = 16


def seconds_of(peer: str, files: Sequence[Path], network: str = "") -> float:
    packages = Path(__file__).parents[1] / ".peers" / peer
    if not packages.exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-warn-conflicts", "--target"]
        subprocess.run([*pip, packages, *_PACKAGES[peer]], check=True)
    line = [sys.executable, __file__, peer, network, *files]
    return float(subprocess.check_output(line, env=os.environ | {"PYTHONPATH": str(packages)}))


def _ways(peer: str, network: str) -> list[Callable[[list[str]], object]]:
    if peer == "fastdrs":
        from fastdrs import PyTorchPredictor, build_model

        predictor = PyTorchPredictor(build_model(network, pretrained=False))
        return [lambda files: list(map(predictor.predict, files)), predictor.predict_batch]
    import numpy as np
    from PIL import Image
    from rtnls_fundusprep.mask_extraction import get_cfi_bounds

    return [lambda files: [get_cfi_bounds(np.array(Image.open(f))).crop(512) for f in files]]


def _seconds(work: Callable[[list[str]], object], files: list[str]) -> float:
    work(files[:2])
    started = time.perf_counter()
    for first in range(0, len(files), _BATCH):
        work(files[first : first + _BATCH])
    return time.perf_counter() - started


if __name__ == "__main__":
    print(min(_seconds(way, sys.argv[3:]) for way in _ways(*sys.argv[1:3])))
