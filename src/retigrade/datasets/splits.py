"""Keep each patient, and each set of identical files, on one side of a split."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from retigrade.datasets.example import SPLITS, Example

Group = list[Example]

_VALIDATION_EVERY = 5


def find_duplicates(examples: Sequence[Example]) -> list[Group]:
    """Files with the same bytes. Only files that share their size with another are read."""
    same_size = _repeated(examples, lambda example: example.path.stat().st_size)
    return [group for candidates in same_size for group in _repeated(candidates, _digest)]


def group_related(examples: Sequence[Example], duplicates: Iterable[Group]) -> list[Group]:
    """Photographs that are linked by a patient or by a duplicate, however indirectly."""
    linked = DisjointSet(examples)
    identified = [example for example in examples if example.patient]
    for first, *others in [*_repeated(identified, lambda e: e.patient.casefold()), *duplicates]:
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
    if not any(group[0].split == "val" for group in settled):
        training = [group for group in settled if group[0].split == "train"]
        training.sort(key=_stratified_order)
        for group in training[1::_VALIDATION_EVERY]:
            group[:] = [replace(example, split="val") for example in group]
    return [example for group in settled for example in group]


def _settle(group: Group) -> Group:
    split = max((example.split or "train" for example in group), key=SPLITS.index)
    return [replace(example, split=split) for example in group if example.split in (split, None)]


def _stratified_order(group: Group) -> tuple[str, int, bytes]:
    """By source and worst grade, then shuffled by name alone, so that moving data keeps a split."""
    name = min(example.path.name for example in group).encode(errors="replace")
    worst = max(example.grade or 0 for example in group)
    return group[0].source, worst, hashlib.sha256(name).digest()


def _digest(example: Example) -> bytes:
    with example.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _grouped(examples: Iterable[Example], key: Callable[[Example], Hashable]) -> list[Group]:
    groups = defaultdict(list)
    for example in examples:
        groups[key(example)].append(example)
    return list(groups.values())


def _repeated(examples: Iterable[Example], key: Callable[[Example], Hashable]) -> list[Group]:
    return [group for group in _grouped(examples, key) if len(group) > 1]
