"""Keep a model loaded, and take photographs to findings and cases."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retigrade.errors import NotFundusError, UnreadableError
from retigrade.grades import REFERABLE_GRADE
from retigrade.models.calibration import Values
from retigrade.models.grader import Grader
from retigrade.parallel import map_in_order
from retigrade.photos.crop import Crop, crop_retina, read_crop
from retigrade.photos.likeness import signature
from retigrade.photos.photograph import Photograph
from retigrade.photos.quality import HOPELESS, assess_quality
from retigrade.screening.cases import Case, build_cases
from retigrade.screening.files import Paths
from retigrade.screening.finding import Finding
from retigrade.screening.policy import DEFAULT_POLICY, load_policy
from retigrade.screening.roster import Roster

Source = str | os.PathLike[str] | NDArray[Any]

_PLAINLY_DISEASED = 0.9  # the probability at which a poor photograph is graded all the same
_DECIMALS = 4


@dataclass(frozen=True)
class Examination:
    """A finding, with what is needed to draw it."""

    finding: Finding
    crop: Crop | None = None
    heat_map: Values | None = None


@dataclass(frozen=True)
class Screening:
    findings: list[Finding]
    """One for each photograph, in the order found."""
    cases: list[Case]
    """The most urgent first."""
    model: str
    policy: str
    not_found: list[str]
    """Paths that the patients table lists, but that were not among the photographs."""


class Screener:
    """Threads may share one."""

    def __init__(self, model: str | Path = "default", policy: str | Path = DEFAULT_POLICY) -> None:
        self.policy = load_policy(policy)
        self.grader = Grader(model)

    def grade(self, photograph: Source) -> Finding:
        """One file or RGB array. The finding says nothing of whose eye it is."""
        return self.examine(photograph).finding

    def screen(
        self, paths: Paths, *, patients: str | Path | None = None, name_pattern: str | None = None
    ) -> Screening:
        """Files and folders, to findings and decided cases."""
        roster = Roster(paths, patients, name_pattern)
        return self.conclude(roster, self._findings(roster))

    def stream(
        self, paths: Paths, *, patients: str | Path | None = None, name_pattern: str | None = None
    ) -> Iterator[Finding]:
        """Each photograph's finding as soon as it is ready, in the order found."""
        return self._findings(Roster(paths, patients, name_pattern))

    def conclude(self, roster: Roster, findings: Iterable[Finding]) -> Screening:
        listed = list(findings)
        return Screening(
            findings=listed,
            cases=build_cases(listed, self.policy, roster.table.absent),
            model=self.grader.manifest.title,
            policy=self.policy.name,
            not_found=roster.table.not_found,
        )

    def examine(self, photograph: Source) -> Examination:
        size = self.grader.manifest.preprocessing.size
        try:
            if isinstance(photograph, np.ndarray):
                crop = crop_retina(Photograph.from_array(photograph), size)
            else:
                crop = read_crop(Path(photograph), size)
        except UnreadableError as error:
            return Examination(Finding("unreadable", str(error)))
        except NotFundusError as error:
            return Examination(Finding("not_fundus", str(error)))
        return self._examine_crop(crop)

    def _examine_crop(self, crop: Crop) -> Examination:
        quality = assess_quality(crop)
        refusal = Finding(
            "ungradable" if quality.is_fundus else "not_fundus",
            quality.fault,
            quality=round(quality.value, _DECIMALS),
        )
        if quality.value < HOPELESS:
            return Examination(refusal, crop)
        prediction = self.grader.predict(crop.pixels)
        refer = prediction.grade >= REFERABLE_GRADE or bool(prediction.dme)
        if quality.fault and not (refer and prediction.p_referable >= _PLAINLY_DISEASED):
            return Examination(refusal, crop)
        notes = ["possible macular oedema" if prediction.dme else "", quality.fault]
        finding = Finding(
            "graded",
            "; ".join(note for note in notes if note),
            grade=prediction.grade,
            score=round(prediction.score, _DECIMALS),
            p_referable=round(prediction.p_referable, _DECIMALS),
            p_dme=None if prediction.p_dme is None else round(prediction.p_dme, _DECIMALS),
            quality=refusal.quality,
            refer=refer,
            dme=prediction.dme,
            signature=signature(crop.pixels),
        )
        return Examination(finding, crop, prediction.heat_map)

    def _findings(self, roster: Roster) -> Iterator[Finding]:
        return map_in_order(lambda file: roster.identify(file, self.grade(file.path)), roster.files)


def screen(
    paths: Paths,
    *,
    model: str | Path = "default",
    policy: str | Path = DEFAULT_POLICY,
    patients: str | Path | None = None,
    name_pattern: str | None = None,
) -> Screening:
    """Screen files and folders, as `retigrade screen` does, without writing anything."""
    return Screener(model, policy).screen(paths, patients=patients, name_pattern=name_pattern)
