"""Who is referred and how soon each patient is seen again: a programme's own table."""

from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from retigrade.grades import GRADE_NAMES, REFERABLE_GRADE
from retigrade.models.manifest import checksum
from retigrade.settings import Settings, load_settings

DEFAULT_POLICY = "ico-high"


class Months(NamedTuple):
    earliest: NonNegativeFloat
    latest: PositiveFloat

    def __str__(self) -> str:
        latest = f"{self.latest:g} month{'' if self.latest == 1 else 's'}"
        if self.earliest == self.latest:
            return latest
        return f"{self.earliest:g}-{latest}" if self.earliest else f"within {latest}"


class Recalls(Settings):
    none: Months
    mild: Months
    moderate: Months
    severe: Months
    proliferative: Months
    oedema: Months
    examination: Months = Months(0, 3)
    """For an eye that cannot be photographed, or that is referred for another reason."""

    def by_grade(self) -> list[Months]:
        return [getattr(self, name) for name in GRADE_NAMES]

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if any(months.earliest > months.latest for _, months in self):
            raise ValueError("each is [earliest, latest], in months")
        if any(worse.latest > milder.latest for milder, worse in pairwise(self.by_grade())):
            raise ValueError("a worse grade cannot wait longer than a milder one")
        return self


class Policy(Settings):
    name: str
    refer_from_grade: int = Field(default=REFERABLE_GRADE, ge=1, le=REFERABLE_GRADE)
    """A policy can refer more patients than grade 2 and worse, but never fewer."""
    recall: Recalls

    @cached_property
    def checksum(self) -> str:
        return checksum(self.model_dump_json().encode())

    def months(self, grade: int, oedema: bool, examination: bool = False) -> Months:
        due = [self.recall.by_grade()[grade]]
        due += [self.recall.oedema] * oedema + [self.recall.examination] * examination
        return min(due, key=lambda months: (months.latest, months.earliest))


def load_policy(name_or_file: str | Path = DEFAULT_POLICY) -> Policy:
    return load_settings(Policy, name_or_file, Path(__file__).parent / "policies")
