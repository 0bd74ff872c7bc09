"""`screen`, as a command and from Python."""

from functools import partial
from pathlib import Path

from inputs import FEW, Inputs
from peers import seconds_of
from timing import Timing, command, floor, show, timed

from retigrade import Screener

_FOR_PEERS = 48


def _screen(name: str, count: int, path: Path, evidence: str, repeats: int = 1) -> Timing:
    return command(name, count, "screen", path, "--evidence", evidence, "-o", repeats=repeats)


def start(inputs: Inputs) -> None:
    referred, healthy = inputs.one_in_five_referred[:2]
    show(command("--help", 1, "--help", repeats=5))
    show(_screen("command, not referred", 1, healthy, "referred", 5))
    show(_screen("command, referred, with outlines", 1, referred, "referred", 5))
    screener = Screener()
    for form, files in inputs.formats.items():
        show(_screen(f"command, {form}, no evidence", 1, files[0], "none", 5))
        show(timed(f"Screener.grade, {form}", 1, partial(screener.grade, files[0]), 5))


def beside_peers(inputs: Inputs) -> None:
    some = inputs.originals[:_FOR_PEERS]
    quickest, default = (
        show(Timing(f"fastdrs {network}", len(some), seconds_of("fastdrs", some, network)))
        for network in ("mobilenet_v2", "resnet50")
    )
    show(Timing("fundusprep, cropping alone", len(some), seconds_of("fundusprep", some)))
    folder, files = inputs.folder(500)
    least = floor(files)
    show(_screen("command, no evidence", len(files), folder, "none", 3), least, quickest)
    show(timed("Python", len(files), lambda: Screener().screen(folder)), least, quickest)
    folder, _ = inputs.folder(len(files), inputs.one_in_five_referred)
    show(_screen("command, one in five referred", len(files), folder, "referred"), least, default)


def formats(inputs: Inputs) -> None:
    """DICOM wraps the JPEG, and so has its floor."""
    screener = Screener()
    for form, files in inputs.formats.items():
        least = floor(inputs.formats["JPEG"] if form == "DICOM" else files)
        folder, _ = inputs.folder(FEW, files)
        show(_screen(f"command, {form}", FEW, folder, "none"), least)
        show(timed(f"Python, {form}", FEW, partial(screener.screen, folder)), least)


def archive(inputs: Inputs) -> None:
    folder, files = inputs.folder(5000)
    least = floor(files[:300])
    show(_screen("command, no evidence", len(files), folder, "none"), least)


def memory(inputs: Inputs) -> None:
    """On small copies, since only the count matters here."""
    for count in (1000, 20_000):
        show(_screen("command, no evidence", count, inputs.folder(count, inputs.shrunk)[0], "none"))
