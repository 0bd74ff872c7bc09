import numpy as np
from helpers import diseased, healthy, save

from retigrade.datasets.crop_cache import CropCache, load_crop
from retigrade.photos.crop import read_crop


def test_training_sees_exactly_the_crop_that_screening_sees(tmp_path):
    path = save(healthy(), tmp_path / "eye.jpg")
    assert np.array_equal(load_crop(CropCache(128).store(path)), read_crop(path, 128).pixels)


def test_a_photograph_is_cropped_again_only_when_it_changes(tmp_path):
    cache, path = CropCache(128), save(healthy(), tmp_path / "eye.jpg")
    first = cache.store(path)
    written = first.stat().st_mtime_ns
    assert cache.store(path).stat().st_mtime_ns == written
    assert not np.array_equal(load_crop(cache.store(save(diseased(), path))), load_crop(first))
