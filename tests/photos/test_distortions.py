import numpy as np
import pytest
from helpers import healthy
from scipy.ndimage import gaussian_filter
from skimage.color import rgb2hsv

from retigrade.photos import distortions

PICTURE = healthy(600)[150:450, 150:450]
RANDOM = np.random.default_rng


def test_noise_turns_a_few_pixels_black_or_white_and_leaves_the_rest():
    noisy = distortions.salt_and_pepper(PICTURE, RANDOM(0))
    changed = noisy[(noisy != PICTURE).any(axis=2)]
    assert len(changed) / 300**2 == pytest.approx(0.02, abs=0.002)
    assert {tuple(pixel) for pixel in changed} == {(0, 0, 0), (255, 255, 255)}
    assert changed.mean() == pytest.approx(127.5, abs=10)


def test_blur_matches_scipy_and_keeps_a_flat_picture():
    expected = gaussian_filter(PICTURE.astype(float), (1.5, 1.5, 0), mode="mirror")
    assert np.abs(distortions.gaussian_blur(PICTURE, RANDOM(0)) - expected).max() < 1.5
    assert (distortions.gaussian_blur(np.full((9, 9, 3), 77, np.uint8), RANDOM(0)) == 77).all()


def test_a_splash_keeps_colour_in_its_discs_and_is_grey_elsewhere():
    splashed = distortions.colour_splash(PICTURE, RANDOM(0))
    kept = (splashed == PICTURE).all(axis=2)
    assert 0.3 <= kept.mean() < 0.34
    assert not np.ptp(splashed[~kept], axis=1).any()


def test_saturation_keeps_hue_and_value():
    before, after = rgb2hsv(PICTURE), rgb2hsv(distortions.oversaturate(PICTURE, RANDOM(0)))
    assert np.allclose(after[..., [0, 2]], before[..., [0, 2]], atol=0.005)
    assert np.allclose(after[..., 1], np.minimum(1.8 * before[..., 1], 1), atol=0.01)
    assert np.array_equal(distortions.oversaturate(PICTURE, RANDOM(0), factor=1), PICTURE)
