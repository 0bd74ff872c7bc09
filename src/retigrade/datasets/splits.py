"""Keep each patient, and each photograph's copies, on one side of a split."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from retigrade.datasets.example import SPLITS, Example

Group = list[Example]

_VALIDATION_EVERY = 5


def group_related(examples: Sequence[Example], duplicates: Iterable[Group]) -> list[Group]:
    """Photographs that are linked by a patient or by a duplicate, however indirectly."""
    return connect(examples, [*_grouped(examples, lambda e: e.owner), *duplicates])


def connect(examples: Sequence[Example], links: Iterable[Group]) -> list[Group]:
    linked = DisjointSet(examples)
    for first, *others in links:
        for other in others:
            linked.merge(first, other)
    return _grouped(examples, linked.__getitem__)


def crosses_splits(group: Group) -> bool:
    return len({example.split for example in group} - {None}) > 1


def assign_splits(groups: Sequence[Group]) -> list[Example]:
    """Give each group one split, and hold out validation groups if the data names none.

    Of a group that crosses splits, only the part that is held out furthest is kept.
    """
    settled = [_settle(group) for group in groups]
    for kind in _by_kind(settled):
        if not any(group[0].split == "val" for group in kind):
            training = [group for group in kind if group[0].split == "train"]
            training.sort(key=_stratified_order)
            for group in training[1::_VALIDATION_EVERY]:
                group[:] = [replace(example, split="val") for example in group]
    return [example for group in settled for example in group]


def _by_kind(groups: Sequence[Group]) -> Iterable[list[Group]]:
    """Validation needs each kind of mask, whatever other photographs it has."""
    kinds = defaultdict(list)
    for group in groups:
        kinds[frozenset().union(*(example.drawn for example in group))].append(group)
    return kinds.values()


def _settle(group: Group) -> Group:
    split = max((example.split or "train" for example in group), key=SPLITS.index)
    return [replace(example, split=split) for example in group if example.split in (split, None)]


def _stratified_order(group: Group) -> tuple[str, int, bytes]:
    """By source and worst grade, then shuffled by name alone, so that moving data keeps a split."""
    name = min(example.path.name for example in group).encode(errors="replace")
    worst = max(example.grade or 0 for example in group)
    return group[0].source, worst, hashlib.sha256(name).digest()


def _grouped(examples: Iterable[Example], key: Callable[[Example], Hashable]) -> list[Group]:
    groups = defaultdict(list)
    for example in examples:
        groups[key(example)].append(example)
    return list(groups.values())
