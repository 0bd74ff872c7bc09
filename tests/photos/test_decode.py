import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from helpers import healthy, save
from PIL import Image

from retigrade.errors import RetigradeError, UnreadableError
from retigrade.photos.decode import read_photograph
from retigrade.photos.discovery import find_photographs
from retigrade.photos.photograph import Photograph


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "ppm", "webp"])
def test_reads_what_opencv_writes(tmp_path, suffix):
    path = tmp_path / f"eye.{suffix}"
    cv2.imwrite(str(path), healthy(300)[..., ::-1], [cv2.IMWRITE_WEBP_QUALITY, 101])
    assert np.array_equal(read_photograph(path).pixels, healthy(300))


@pytest.mark.parametrize("suffix", ["png", "tif", "ppm"])
def test_reads_16_bits(tmp_path, suffix):
    path = tmp_path / f"eye.{suffix}"
    cv2.imwrite(str(path), healthy(300)[..., ::-1].astype(np.uint16) * 257)
    assert np.array_equal(read_photograph(path).pixels, healthy(300))


def test_what_is_transparent_is_black(tmp_path):
    pixels = np.dstack([healthy(300), np.full((300, 300), 255, np.uint8)])
    pixels[:100] = (0, 255, 0, 0)
    read = read_photograph(save(pixels, tmp_path / "eye.png")).pixels
    assert not read[:100].any()
    assert np.array_equal(read[100:], healthy(300)[100:])


def test_reads_a_palette(tmp_path):
    Image.fromarray(healthy(300)).quantize().save(tmp_path / "eye.png")
    assert (
        np.abs(read_photograph(tmp_path / "eye.png").pixels - healthy(300).astype(int)).mean() < 2
    )


def test_a_large_jpeg_is_decoded_small(tmp_path):
    photograph = read_photograph(save(healthy(2400), tmp_path / "eye.jpg"), min_side=512)
    assert photograph.pixels.shape == (600, 600, 3)
    assert photograph.original_size == (2400, 2400)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp", "ppm", "webp"])
def test_a_cut_off_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"eye.{suffix}"
    Image.fromarray(healthy(300)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UnreadableError, match="damaged"):
        read_photograph(path, min_side=100)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_001, 60_000])
def test_an_oversized_picture_is_refused_from_its_header(tmp_path, side):
    path = save(healthy(300), tmp_path / "huge.png")
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    with pytest.raises(UnreadableError, match="100 megapixels"):
        read_photograph(path)


def test_arrays_of_other_types_give_the_same_pixels():
    for array in (healthy(300).astype(np.uint16) * 257, healthy(300) / 255):
        assert np.array_equal(Photograph.from_array(array).pixels, healthy(300))


@pytest.mark.parametrize("array", [np.zeros((3, 64, 64), np.uint8), np.full((9, 9, 3), 200.0)])
def test_an_ambiguous_array_is_refused(array):
    with pytest.raises(RetigradeError, match="expected"):
        Photograph.from_array(array)


def test_photographs_are_found_by_content_or_by_name(tmp_path):
    jpeg = save(healthy(300), tmp_path / "a" / "b" / "eye 10.JPG").read_bytes()
    for name, content in {
        "eye 2.jpg": b"",
        "IM0001": jpeg,
        "scan.dat": jpeg,
        "phone.heic": b"anything",
        "notes.txt": b"BMI of each patient",
        "._eye.jpg": b"a resource fork",
        "DICOMDIR": bytes(128) + b"DICM",
    }.items():
        (tmp_path / "a" / "b" / name).write_bytes(content)
    found = [path.name for path in find_photographs(tmp_path)]
    assert found == ["eye 2.jpg", "eye 10.JPG", "IM0001", "phone.heic", "scan.dat"]


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_a_link_loop_and_a_pipe_do_not_hang(tmp_path):
    (tmp_path / "again").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.jpg")
    (found,) = find_photographs(tmp_path)
    with pytest.raises(UnreadableError, match="ordinary file"):
        read_photograph(found)
