import cv2
import numpy as np
import pytest
from helpers import healthy, save
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from retigrade.photos.crop import crop_retina, read_crop
from retigrade.photos.photograph import Photograph
from retigrade.photos.preprocessing import Preprocessing
from retigrade.photos.quality import assess_quality
from retigrade.photos.resampling import resample


def framed(size=(1200, 900), centre=(640, 440), radius=400, surround=0, gain=(1, 1, 1)):
    """A retina in a circle whose place is known exactly."""
    texture = cv2.resize(healthy()[220:780, 220:780], size) * np.array(gain)
    x, y = np.meshgrid(np.arange(size[0]) + 0.5, np.arange(size[1]) + 0.5)
    inside = np.hypot(x - centre[0], y - centre[1]) < radius
    return np.where(inside[..., None], texture.clip(0, 255), surround).astype(np.uint8)


def stamped(pixels, ink):
    for place in ((10, 60), (20, 200), (760, 880)):
        cv2.putText(pixels, "P-0042 OS 2024", place, cv2.FONT_HERSHEY_SIMPLEX, 1.6, ink, 4)
    return pixels


def on_a_white_page(pixels):
    pixels[:20] = pixels[-20:] = pixels[:, :100] = pixels[:, -60:] = 255
    return pixels


def crop_of(pixels, size=256):
    return crop_retina(Photograph.from_array(pixels), size)


@pytest.mark.parametrize(
    "make",
    {
        "black": lambda: framed(),
        "very red": lambda: framed(gain=(1.5, 0.15, 0.05)),
        "very dark": lambda: framed(gain=(0.05, 0.05, 0.05)),
        "white": lambda: framed(surround=255),
        "grey": lambda: framed(surround=128),
        "dark grey": lambda: framed(surround=35),
        "text": lambda: stamped(framed(), (255, 255, 255)),
        "text on white": lambda: stamped(framed(surround=255), (0, 0, 0)),
        "screenshot": lambda: on_a_white_page(framed()),
    }.items(),
    ids=lambda item: item[0],
)
def test_finds_the_circle(make):
    retina = crop_of(make[1]()).retina
    assert retina.centre == pytest.approx((640, 440), abs=5)
    assert retina.radii == pytest.approx((400, 400), abs=6)


@pytest.mark.parametrize("radius", [500, 590, 680])
def test_finds_a_clipped_circle(radius):
    retina = crop_of(framed(centre=(600, 450), radius=radius)).retina
    assert retina.centre == pytest.approx((600, 450), abs=8)
    assert retina.radii == pytest.approx((radius, radius), rel=0.015)


def test_a_squashed_photograph_is_made_round_again():
    retina = crop_of(cv2.resize(framed(), (600, 600))).retina
    assert retina.radii == pytest.approx((200, 400 * 600 / 900), rel=0.015)


@pytest.mark.parametrize("surround", [0, 128, 255])
def test_the_surround_and_its_text_are_blanked(surround):
    pixels = framed(surround=surround)
    cv2.putText(pixels, "OD", (250, 110), cv2.FONT_HERSHEY_SIMPLEX, 2, (0, 255, 0), 4)
    crop, plain = crop_of(pixels).pixels, crop_of(framed()).pixels
    assert not crop[:34, :34].any()
    assert np.abs(crop.astype(int) - plain).mean() < 4


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "tif", "png"])
def test_a_point_maps_back_to_the_upright_original(tmp_path, orientation, suffix):
    upright = framed()
    cv2.circle(upright, (800, 300), 12, (0, 0, 255), -1)
    stored = {
        1: upright,
        2: upright[:, ::-1],
        3: upright[::-1, ::-1],
        4: upright[::-1],
        5: upright.swapaxes(0, 1),
        6: np.rot90(upright),
        7: upright[::-1, ::-1].swapaxes(0, 1),
        8: np.rot90(upright, -1),
    }[orientation]
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"turned.{suffix}"
    Image.fromarray(stored).save(path, exif=exif, compress_level=0)
    crop = read_crop(path, 200)
    rows, columns = np.nonzero(crop.pixels[..., 2] > 170)
    found = crop.to_original((columns.mean() + 0.5, rows.mean() + 0.5))
    assert found == pytest.approx((800.5, 300.5), abs=2)


def test_a_small_retina_in_a_large_frame_keeps_its_detail(tmp_path):
    pixels = framed((2400, 2100), (1200, 1000), 270)
    reduced = read_crop(save(pixels, tmp_path / "wide.jpg"), 512).pixels
    whole = crop_of(np.asarray(Image.open(tmp_path / "wide.jpg")), 512).pixels
    assert np.array_equal(reduced, whole)


def test_illumination_is_divided_out():
    crop = crop_of(healthy()).pixels
    shaded = np.ceil(crop * np.linspace(0.6, 1, 256)[None, :, None]).astype(np.uint8)
    even, uneven = (Preprocessing(size=256).prepare(pixels) for pixels in (crop, shaded))
    assert np.corrcoef(even.ravel(), uneven.ravel())[0, 1] > 0.97
    assert not even[:, :20, :20].any()


@settings(max_examples=150)
@given(st.integers(1, 500), st.integers(1, 500), st.integers(0, 2**32 - 1))
def test_any_picture_gives_a_crop_and_a_quality(width, height, seed):
    random = np.random.default_rng(seed)
    pixels = np.full((height, width, 3), random.choice([0, 90, 255]), np.uint8)
    for _ in range(random.integers(4)):
        centre, axes = (random.uniform(0, 1, (2, 2)) * (width, height)).astype(int).tolist()
        cv2.ellipse(pixels, centre, axes, 0, 0, 360, random.integers(256, size=3).tolist(), -1)
    crop = crop_of(pixels, 64)
    assert crop.pixels.shape == (64, 64, 3)
    assert assess_quality(crop).value < 0.5


@pytest.mark.parametrize("seed", range(8))
def test_resampling_agrees_with_pillow(seed):
    random, pixels = np.random.default_rng(seed), healthy(1400)
    box = np.array([random.uniform(0, 200, 2), random.uniform(1100, 1400, 2)])
    size = (side := int(random.integers(96, 640)), side + seed)
    expected = Image.fromarray(pixels).resize(size, Image.BICUBIC, tuple(box.ravel()))
    assert np.abs(resample(pixels, box, size) - np.asarray(expected, int)).mean() < 0.4
