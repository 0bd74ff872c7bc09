from pathlib import Path

import pytest

from retigrade.datasets.example import Example, parse_findings
from retigrade.datasets.other_disease import only_looks_like_retinopathy, other_disease


@pytest.mark.parametrize(
    ("findings", "grade", "group", "free_of_retinopathy"),
    [
        ("wet age-related macular degeneration", None, "wet macular degeneration", False),
        ("old branch retinal vein occlusion", None, "occlusion", False),
        ("Moderate non proliferative retinopathy; Laser spot", 2, "laser scars", False),
        ("dry age-related macular degeneration", None, "slow disease", True),
        ("macular hole", None, "another", False),
        ("drusen", None, None, True),
        ("hypertensive retinopathy", None, None, False),
        ("cataract", None, None, False),
        ("diabetic maculopathy", None, None, False),
        ("normal fundus;lens dust", 0, "", False),
        ("proliferative diabetic retinopathy", 4, "", False),
        ("", 0, "", False),
        ("", 4, None, False),  # it may have been lasered
    ],
)
def test_what_findings_say(findings, grade, group, free_of_retinopathy):
    example = Example(Path("a.jpg"), grade, findings=parse_findings(findings))
    assert other_disease(example) == group
    assert only_looks_like_retinopathy(example) == free_of_retinopathy
