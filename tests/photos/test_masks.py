import cv2
import numpy as np
import pytest
from helpers import healthy, save
from PIL import Image

from retigrade.errors import RetigradeError
from retigrade.photos.crop import crops_of
from retigrade.photos.masks import into_crop, out_of_crop, read_mask

DRAWN = cv2.circle(np.zeros((40, 60), np.uint8), (22, 17), 9, 1, -1)


def palette(colours):
    image = Image.fromarray(DRAWN).convert("P")
    image.putpalette(colours)
    return image


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("ones.png", Image.fromarray(DRAWN)),
        ("white.gif", Image.fromarray(DRAWN * 255)),
        ("bits.png", Image.fromarray(DRAWN > 0)),
        ("deep.png", Image.fromarray(DRAWN.astype(np.uint16))),
        ("palette.tif", palette([0, 0, 0, 255, 0, 0])),
        ("opaque.tif", palette([0, 0, 0, 255, 0, 0]).convert("RGBA")),
        ("layer.png", Image.fromarray(np.dstack([np.full((40, 60, 3), 200, "u1"), DRAWN * 255]))),
        ("black layer.png", Image.fromarray(np.dstack([np.zeros((40, 60, 3), "u1"), DRAWN * 255]))),
        ("ringing.jpg", Image.fromarray(DRAWN * 255)),
    ],
)
def test_a_mask_reads_the_same_however_it_was_saved(name, image, tmp_path):
    image.save(tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name, (60, 40)), DRAWN * 255)


def test_a_mask_of_another_size_or_a_damaged_one_is_named(tmp_path):
    with pytest.raises(RetigradeError, match="60 x 40 px, but its photograph is 40 x 60"):
        read_mask(save(DRAWN, tmp_path / "mask.png"), (40, 60))
    (tmp_path / "torn.png").write_bytes(b"\x89PNG")
    with pytest.raises(RetigradeError, match=r"torn\.png"):
        read_mask(tmp_path / "torn.png", (60, 40))


def middle(values):
    moments = cv2.moments(values.astype(np.float32))
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5


@pytest.mark.parametrize("size", [192, 601, 1280])
def test_a_mask_goes_where_its_pixels_go_and_comes_back(size):
    photograph = np.pad(healthy(600), ((7, 30), (90, 41), (0, 0)))
    mask = cv2.circle(np.zeros(photograph.shape[:2], np.uint8), (500, 210), 14, 255, -1)
    photograph[..., 2] = mask
    crop = crops_of(photograph)(size)
    small = into_crop(mask, crop)
    assert middle(small) == pytest.approx(middle(crop.pixels[..., 2]), abs=0.15)
    back = out_of_crop(small, crop, 0)
    assert back.shape == mask.shape
    assert middle(back) == pytest.approx([500.5, 210.5], abs=0.15)
    assert back.mean() == pytest.approx(mask.mean(), rel=0.02)


def test_a_lesion_drawn_dark_on_light_is_refused(tmp_path):
    with pytest.raises(RetigradeError, match="draw light on black"):
        read_mask(save(255 - 255 * DRAWN, tmp_path / "mask.png"), (60, 40), "haemorrhages")
