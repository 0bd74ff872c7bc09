"""`segment`, as a command and from Python."""

from functools import partial
from pathlib import Path

from inputs import FEW, Inputs
from timing import command, floor, show, timed

from retigrade import Segmenter

_CHOICES = {"all": (), "lesions": ("lesions",)}
_IN_PYTHON = 10


def segment(inputs: Inputs) -> None:
    folder, files = inputs.folder(FEW)
    for choice, only in _CHOICES.items():
        segmenter, some = Segmenter(only=only), files[:_IN_PYTHON]
        least, options = floor(some, segmenter.models), [f"--only={name}" for name in only]
        show(command(f"command, {choice}", FEW, "segment", folder, *options, "-o"), least)
        show(command(f"command, {choice}", 1, "segment", files[0], *options, "-o", repeats=3))
        show(timed(f"Python, {choice}", len(some), partial(_in_turn, segmenter, some)), least)


def _in_turn(segmenter: Segmenter, files: list[Path]) -> None:
    for path in files:
        found = segmenter.segment(path)
        _ = [found.mask(name) for name in segmenter.outlined], found.measurements
