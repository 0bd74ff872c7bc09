"""Find photographs that appear twice, even resized, recompressed or mirrored."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from retigrade.datasets.example import Example
from retigrade.datasets.splits import Group, connect
from retigrade.photos.likeness import Signature, hash_bits, same_photograph

_BANDS = 64
_CHUNK = 2048


def find_duplicates(signatures: Mapping[Example, Signature]) -> list[Group]:
    # A blank picture is like no other; and identical ones need no search.
    identical = defaultdict(list)
    for example, signature in signatures.items():
        if signature.any():
            identical[signature.tobytes()].append(example)
    distinct = [group[0] for group in identical.values()]
    stack = np.array([signatures[example] for example in distinct])
    alike = [
        [distinct[one], distinct[other]]
        for one, other in set(_candidates(stack))
        if same_photograph(stack[one], stack[other])
    ]
    groups = connect(list(signatures), [*identical.values(), *alike])
    return [group for group in groups if len(group) > 1]


def _candidates(stack: Signature) -> Iterator[tuple[int, int]]:
    """Pairs that agree on a whole band of hash bits. Bands lengthen with the data set, so that
    chance agreements, and the time, grow about as the photographs do."""
    count = len(stack)
    if count < 2:
        return
    width = count.bit_length() + 4
    both_ways = np.concatenate([stack, stack[:, :, ::-1]])
    keys = np.concatenate(
        [
            hash_bits(both_ways[at : at + _CHUNK], _BANDS * width).reshape(-1, _BANDS, width)
            @ (1 << np.arange(width))
            for at in range(0, len(both_ways), _CHUNK)
        ]
    )
    for band in keys.T:
        _, bucket, sizes = np.unique(band, return_inverse=True, return_counts=True)
        shared = defaultdict(set)
        for index in np.flatnonzero(sizes[bucket] > 1).tolist():
            shared[bucket[index]].add(index % count)
        for members in shared.values():
            yield from combinations(sorted(members), 2)
