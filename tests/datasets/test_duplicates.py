from pathlib import Path

import numpy as np
from helpers import healthy, other_eye, save

from retigrade.datasets.dataset import load_dataset
from retigrade.datasets.duplicates import find_duplicates
from retigrade.datasets.example import Example


def test_a_resized_mirrored_and_recompressed_copy_is_a_leak(tmp_path):
    save(healthy(), tmp_path / "train/0/a.png")
    save(other_eye(), tmp_path / "train/0/b.png")
    save(np.fliplr(healthy(400)), tmp_path / "test/0/c.jpg", quality=70)
    (tmp_path / "train/0/broken.jpg").touch()
    dataset = load_dataset(tmp_path)
    assert [{example.path.name for example in leak} for leak in dataset.leaks] == [
        {"a.png", "c.jpg"}
    ]
    assert [example.path.name for example in dataset.split("train")] == ["b.png"]
    assert list(dataset.unreadable.values()) == ["the file is empty"]


def test_every_planted_copy_is_found_among_thousands():
    random = np.random.default_rng(0)
    stack = random.normal(0, 30, (2000, 48, 48))
    stack[1000:1100] = stack[:100] + random.normal(0, 10, (100, 48, 48))
    signatures = {
        Example(Path(str(n)), 0): row.clip(-127, 127).astype(np.int8) for n, row in enumerate(stack)
    }
    groups = [
        [int(example.path.name) for example in group] for group in find_duplicates(signatures)
    ]
    assert groups == [[n, n + 1000] for n in range(100)]
