"""The sets that name several findings for each photograph."""

import re
from collections.abc import Iterator
from contextlib import suppress

from retigrade.datasets.example import Example, parse_findings, parse_grade
from retigrade.datasets.public.download import Download
from retigrade.errors import RetigradeError
from retigrade.photos.identity import EYES
from retigrade.tables import YES_OR_NO, plain_word

_RFMID_FINDINGS = (
    "Disease_Risk DR ARMD MH DN MYA BRVO TSLN ERM LS MS CSR ODC CRVO TV AH ODP ODE ST AION PT RT "
    "RS CRS EDN RPEC MHL RP CWS CB ODPM PRH MNF HR CRAO TD CME PTCR CF VH MCA VS BRAO PLQ HPED CL "
    "OTHER"
)
_ODIR_HEALTHY = {"normal fundus", "lens dust"}


def odir(download: Download) -> Iterator[Example]:
    """One row a patient, which the copy on Kaggle repeats for each eye."""
    headings = {
        **{f"{eye} file": f"{eye}fundus" for eye in EYES},
        **{f"{eye} keywords": f"{eye}diagnostickeywords" for eye in EYES},
    }
    for row in download.rows(r"full_df\.csv|data\.xlsx|ODIR.*\.xlsx", **headings):
        for eye in EYES:
            findings = parse_findings(row[f"{eye} keywords"])
            path = download.photograph(row[f"{eye} file"])
            yield Example(path, _odir_grade(findings or frozenset()), eye=eye, findings=findings)


def _odir_grade(findings: frozenset[str]) -> int | None:
    """An eye with another disease and no stated grade has none: it may hide retinopathy."""
    if "normal fundus" in findings and findings <= _ODIR_HEALTHY:
        return 0
    grades = []
    for finding in findings:
        with suppress(RetigradeError):
            grades.append(parse_grade(re.sub("^severe (?=proliferative)", "", finding)))
    return max(grades, default=None)


def rfmid(download: Download) -> Iterator[Example]:
    headings = {name: plain_word(name) for name in _RFMID_FINDINGS.split()}
    for row in download.rows(r"RFMiD.*Labels\.csv", "image", "DR", image="id", **headings):
        split = download.split_of(row.table)
        findings = frozenset(name for name in headings if row.choice(name, YES_OR_NO, "0 or 1"))
        yield Example(
            download.photograph(row["image"], split), None, split=split, findings=findings
        )
