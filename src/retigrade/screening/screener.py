"""Keep a model loaded, and take photographs to findings and cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from retigrade.errors import NotFundusError, UnreadableError
from retigrade.models.grader import Grader, Prediction
from retigrade.models.manifest import checksum
from retigrade.parallel import map_in_order
from retigrade.photos.crop import Crop, Cropper, Source, crops_of
from retigrade.photos.decode import read_identity
from retigrade.photos.likeness import signature
from retigrade.photos.quality import HOPELESS, QUALITY_CROP, Quality, assess_quality
from retigrade.screening.cases import Case, build_cases
from retigrade.screening.files import Paths, PhotoFile
from retigrade.screening.finding import DECIMALS, Finding, Status, graded_reason
from retigrade.screening.policy import DEFAULT_POLICY, load_policy
from retigrade.screening.roster import Roster
from retigrade.spool import Sorter


@dataclass(frozen=True)
class Examination:
    """A finding, with what is needed to draw it."""

    finding: Finding
    crop: Crop | None = None
    quality: Quality | None = None
    prediction: Prediction | None = None
    """The model's own answer, which the gate may have refused."""


@dataclass(frozen=True)
class Screening:
    findings: Sequence[Finding]
    """One for each photograph, in the order found."""
    cases: Sequence[Case]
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
        own = self.grader.calibration
        outputs = {"macular oedema": own.dme, "other diseases": own.other, "quality": own.gate}
        self._lacking = [name for name, fitted in outputs.items() if fitted is None]
        self._lender = Grader("default") if self._lacking else None

    @property
    def borrowed(self) -> str:
        """What the model leaves to the shipped one, as a sentence for reports; or nothing."""
        if self._lender is None:
            return ""
        return (
            f"This model borrows the outputs of the shipped model, {self._lender.manifest.title}, "
            f"for: {', '.join(self._lacking)}."
        )

    @property
    def checksum(self) -> str:
        """Of all that is in the model's folder and in any that it borrows from."""
        graders = filter(None, (self.grader, self._lender))
        return checksum("".join(g.manifest.model_dump_json() for g in graders).encode())

    def grade(self, photograph: Source) -> Finding:
        """One file or RGB array. The finding says nothing of whose eye it is."""
        return self.examine(crops_of(photograph)).finding

    def screen(
        self, paths: Paths, *, patients: str | Path | None = None, name_pattern: str | None = None
    ) -> Screening:
        """Files and folders, to findings and decided cases."""
        roster = Roster(paths, patients, name_pattern)
        return self.conclude(roster, list(self._findings(roster)))

    def stream(
        self, paths: Paths, *, patients: str | Path | None = None, name_pattern: str | None = None
    ) -> Iterator[Finding]:
        """Each photograph's finding as soon as it is ready, in the order found."""
        return self._findings(Roster(paths, patients, name_pattern))

    def conclude(
        self, roster: Roster, findings: Sequence[Finding], sort: Sorter = sorted
    ) -> Screening:
        return Screening(
            findings=findings,
            cases=build_cases(findings, self.policy, roster.table.absent, sort),
            model=self.grader.manifest.title,
            policy=self.policy.name,
            borrowed=self.borrowed,
            not_found=roster.table.not_found,
        )

    def examine(self, crops: Cropper) -> Examination:
        try:
            crop = crops(QUALITY_CROP)
        except UnreadableError as error:
            return Examination(Finding("unreadable", str(error)))
        except NotFundusError as error:
            return Examination(Finding("not_fundus", str(error)))
        quality = assess_quality(crop)
        if quality.value < HOPELESS:
            return Examination(_refusal(quality), crop, quality)
        own = prediction = self.grader.predict(crops(self.grader.size).pixels, quality)
        if self._lender:
            lent = self._lender.predict(crops(self._lender.size).pixels, quality)
            prediction = own.completed_by(lent)
        quality = prediction.quality or quality
        if quality.fault and not (quality.is_fundus and prediction.plainly_diseased):
            return Examination(_refusal(quality), crop, quality, own)
        finding = Finding(
            "graded",
            graded_reason(prediction.dme, prediction.other, quality.fault),
            grade=prediction.grade,
            score=round(prediction.score, DECIMALS),
            p_referable=round(prediction.p_referable, DECIMALS),
            p_dme=prediction.p_dme and round(prediction.p_dme, DECIMALS),
            p_other=prediction.p_other and round(prediction.p_other, DECIMALS),
            quality=round(quality.value, DECIMALS),
            refer=prediction.refer,
            dme=prediction.dme,
            other=prediction.other,
            signature=signature(crop.pixels).tobytes(),
        )
        return Examination(finding, crop, quality, own)

    def _findings(self, roster: Roster) -> Iterator[Finding]:
        def finding(file: PhotoFile) -> Finding:
            return roster.identify(file, self.grade(file.path), read_identity(file.path))

        return map_in_order(finding, roster.files)


def _refusal(quality: Quality) -> Finding:
    status: Status = "ungradable" if quality.is_fundus else "not_fundus"
    return Finding(status, quality.fault, quality=round(quality.value, DECIMALS))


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
