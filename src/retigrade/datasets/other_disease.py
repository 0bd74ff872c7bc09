"""What a photograph's findings say about diseases other than diabetic retinopathy."""

import re

from retigrade.datasets.example import Example
from retigrade.grades import REFERABLE_GRADE

SLOW = "slow disease"
"""The group that can wait, and that many normal eyes resemble."""

# The first that matches names the group, so that rare and urgent ones are drawn often enough.
_REFERRED = {
    "wet macular degeneration": r"wet .*(macular degeneration|amd)",
    "occlusion": r"occlusion",
    "laser scars": r"laser",
    "another": r"(?<!diabetic )(?<!myopic )maculopathy|disc o?edema|retinitis|detachment"
    r"|macular hole",
    SLOW: r"macular degeneration|\bamd\b|myopi[ac] (retino|maculo)pathy|pathological myopia|atroph",
}
_HARMLESS = r"none|normal( fundus)?|lens dust|tessellated fundus|myelinated nerve fib(er|re)s"
_RETINOPATHY = r".*(proliferative|diabetic) retinopathy"
# Left out are those that bleed or hide the retina, since they leave the grade open.
_NO_RETINOPATHY = (
    r"drusen|dry .*macular degeneration|myopi|glaucoma|membran|myelinated|atroph|pigment"
    r"|vitreous degeneration|lens dust"
)


def other_disease(example: Example) -> str | None:
    """The group of a disease that refers; empty if there is none, and None if that is unknown.

    Drusen, glaucoma and the like are unknown: referring them is neither right nor wrong.
    """
    if not (findings := example.findings):
        mild = example.grade is not None and example.grade <= REFERABLE_GRADE
        return "" if mild else None
    for group, pattern in _REFERRED.items():
        if any(re.search(pattern, finding) for finding in findings):
            return group
    plain = all(re.fullmatch(f"{_HARMLESS}|{_RETINOPATHY}", finding) for finding in findings)
    return "" if plain else None


def only_looks_like_retinopathy(example: Example) -> bool:
    """It has no grade, and all of its findings are known to be something else."""
    if example.grade is not None or example.dme or not example.findings:
        return False
    return all(re.search(_NO_RETINOPATHY, finding) for finding in example.findings)
