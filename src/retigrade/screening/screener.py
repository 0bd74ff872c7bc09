"""Keep a model loaded, and take photographs to findings and cases."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from retigrade.models.grader import Grader, Prediction
from retigrade.parallel import map_in_order
from retigrade.photos.crop import Crop, Cropper, Source, crops_of
from retigrade.photos.likeness import signature
from retigrade.photos.quality import HOPELESS
from retigrade.screening.cases import Case, build_cases
from retigrade.screening.files import Paths
from retigrade.screening.finding import DECIMALS, Finding
from retigrade.screening.gate import refusal, through_gate
from retigrade.screening.policy import DEFAULT_POLICY, load_policy
from retigrade.screening.roster import Roster

_PLAINLY_DISEASED = 0.9  # the probability at which a poor photograph is graded all the same


@dataclass(frozen=True)
class Examination:
    """A finding, with what is needed to draw it."""

    finding: Finding
    crop: Crop | None = None
    prediction: Prediction | None = None
    """The model's own answer, which the gate may have refused."""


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
    borrowed: str = ""


class Screener:
    """Threads may share one."""

    def __init__(self, model: str | Path = "default", policy: str | Path = DEFAULT_POLICY) -> None:
        self.policy = load_policy(policy)
        self.grader = Grader(model)
        self._lender = None if self.grader.calibration.dme else Grader("default")

    @property
    def borrowed(self) -> str:
        """What the model leaves to the shipped one, as a sentence for reports; or nothing."""
        if self._lender is None:
            return ""
        return (
            f"This model has no output for macular oedema or quality, so it borrows those of "
            f"the shipped model, {self._lender.manifest.title}."
        )

    def grade(self, photograph: Source) -> Finding:
        """One file or RGB array. The finding says nothing of whose eye it is."""
        return self.examine(crops_of(photograph)).finding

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
            borrowed=self.borrowed,
            not_found=roster.table.not_found,
        )

    def examine(self, crops: Cropper) -> Examination:
        passed = through_gate(crops)
        if isinstance(passed, Finding):
            return Examination(passed)
        crop, quality = passed
        if quality.value < HOPELESS:
            return Examination(refusal(quality), crop)
        own = prediction = self.grader.predict(crops(self.grader.size).pixels)
        if self._lender:
            lent = self._lender.predict(crops(self._lender.size).pixels)
            prediction = own.with_oedema(lent.p_dme, lent.dme)
        if quality.fault and not (prediction.refer and prediction.p_referable >= _PLAINLY_DISEASED):
            return Examination(refusal(quality), crop, own)
        notes = ["possible macular oedema" if prediction.dme else "", quality.fault]
        finding = Finding(
            "graded",
            "; ".join(note for note in notes if note),
            grade=prediction.grade,
            score=round(prediction.score, DECIMALS),
            p_referable=round(prediction.p_referable, DECIMALS),
            p_dme=None if prediction.p_dme is None else round(prediction.p_dme, DECIMALS),
            quality=round(quality.value, DECIMALS),
            refer=prediction.refer,
            dme=prediction.dme,
            signature=signature(crop.pixels),
        )
        return Examination(finding, crop, own)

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
