"""No camera's export is at hand, so dcmtk, a second toolkit, wraps a real photograph."""

import numpy as np
import pydicom
import pytest
from helpers import healthy, needs, other_eye, run, save
from pydicom import uid

from retigrade.errors import NotFundusError, UnreadableError
from retigrade.photos.decode import read_identity, read_photograph

pytestmark = needs("img2dcm")


def wrap(path, pixels, *options, source="bmp", **tags):
    picture = save(pixels, path.with_name(f"source.{source}"))
    keys = [part for name, value in tags.items() for part in ("-k", f"{name}={value}")]
    run("img2dcm", "-i", "BMP" if source == "bmp" else "JPEG", *options, *keys, picture, path)
    picture.unlink()
    return path


def edit(path, **tags):
    dataset = pydicom.dcmread(path)
    for name, value in tags.items():
        setattr(dataset, name, value)
    dataset.save_as(path)
    return path


def error_of(path):
    return np.abs(read_photograph(path).pixels.astype(int) - healthy(300)).mean()


@pytest.mark.parametrize("kind", ["-sc", "-nsc", "-vlp"])
@pytest.mark.parametrize("source", ["bmp", "jpg"])
def test_colours_are_right_in_each_class(tmp_path, kind, source):
    assert error_of(wrap(tmp_path / "IM1", healthy(300), kind, source=source)) < 2


@pytest.mark.parametrize(
    "command",
    [
        ("dcmcjpeg", "+e1"),
        ("dcmcjpeg", "+el"),
        ("dcmcjpeg", "+eb"),
        ("dcmcjpeg", "+eb", "+cr"),
        ("dcmcrle",),
        ("dcmconv", "+td"),
        ("dcmconv", "+ti"),
        ("dcmconv", "+tb"),
        ("dcmconv", "+td"),
        ("dcmquant",),
    ],
    ids=" ".join,
)
def test_colours_are_right_in_each_encoding(tmp_path, command):
    run(*command, wrap(tmp_path / "plain", healthy(300)), tmp_path / "encoded")
    assert error_of(tmp_path / "encoded") < 2


def test_uncompressed_ybr_is_converted_once(tmp_path):
    run("dcmdjpeg", "+cn", wrap(tmp_path / "jpeg", healthy(300), source="jpg"), tmp_path / "ybr")
    assert pydicom.dcmread(tmp_path / "ybr").PhotometricInterpretation.startswith("YBR")
    assert error_of(tmp_path / "ybr") < 2


def test_jpeg_2000(tmp_path):
    path = wrap(tmp_path / "IM1", healthy(300))
    stream = save(healthy(300), tmp_path / "eye.j2k", mct=1).read_bytes()
    dataset = pydicom.dcmread(path)
    dataset.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    dataset.PhotometricInterpretation = "YBR_RCT"
    dataset.PixelData = pydicom.encaps.encapsulate([stream])
    dataset["PixelData"].is_undefined_length = True
    dataset.save_as(path)
    assert error_of(path) == 0


@pytest.mark.parametrize("bits", [12, 16])
def test_16_bit_ophthalmic_photography_of_one_frame(tmp_path, bits):
    path = edit(
        wrap(tmp_path / "IM1", healthy(300)),
        SOPClassUID=uid.OphthalmicPhotography16BitImageStorage,
        NumberOfFrames=1,
        BitsAllocated=16,
        BitsStored=bits,
        HighBit=bits - 1,
        PixelData=(healthy(300).astype("<u2") << (bits - 8)).tobytes(),
    )
    assert error_of(path) == 0


@pytest.mark.parametrize(
    "tags",
    [
        {"SOPClassUID": uid.WideFieldOphthalmicPhotographyStereographicProjectionImageStorage},
        {"SOPClassUID": uid.OphthalmicTomographyImageStorage},
        {"SamplesPerPixelUsed": 2},
        {"ChannelDescriptionCodeSequence": [pydicom.Dataset()]},
    ],
)
def test_other_kinds_of_picture_are_refused(tmp_path, tags):
    with pytest.raises(NotFundusError):
        read_photograph(edit(wrap(tmp_path / "IM1", healthy(300)), **tags))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("source", ["bmp", "jpg"])
def test_a_cut_off_file_keeps_its_identity(tmp_path, source):
    path = wrap(tmp_path / "IM1", healthy(300), source=source, PatientID="007", Laterality="R")
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(UnreadableError):
        read_photograph(path)
    assert (read_identity(path).patient, read_identity(path).eyes) == ("007", {"right"})


def test_frame_laterality_is_read(tmp_path):
    tag = "SharedFunctionalGroupsSequence[0].FrameAnatomySequence[0].FrameLaterality"
    assert read_identity(wrap(tmp_path / "IM1", healthy(300), **{tag: "L"})).eyes == {"left"}


def visit(folder, names=("a", "b"), first=(), second=(), **tags):
    tags = {"PatientID": "007", "StudyInstanceUID": "1.2.3", **tags}
    wrap(folder / names[0], healthy(600), **{**tags, "ImageLaterality": "L", **dict(first)})
    wrap(folder / names[1], other_eye(600), **{**tags, "ImageLaterality": "R", **dict(second)})
    return folder


def test_a_study_is_one_case_across_series_folders(tmp_path, screener):
    (case,) = screener.screen(visit(tmp_path, ("SE1/IM1", "SE2/IM1"))).cases
    assert (case.patient, case.decision) == ("007", "routine")


@pytest.mark.parametrize(
    ("changes", "cases"),
    [
        ({"second": {"StudyInstanceUID": "1.2.4"}}, 2),
        ({"first": {"StudyDate": "20240101"}, "second": {"StudyDate": "20250101"}}, 2),
        ({"PatientID": ""}, 2),
        ({"first": {"Laterality": "R"}}, 1),
        ({"names": ("007_right.dcm", "b.dcm")}, 1),
    ],
    ids=["two studies", "two days", "blank id", "tags disagree", "name disagrees"],
)
def test_doubtful_tags_rule_out_routine(tmp_path, screener, changes, cases):
    decisions = [case.decision for case in screener.screen(visit(tmp_path, **changes)).cases]
    assert decisions == ["incomplete"] * cases
