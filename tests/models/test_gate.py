import numpy as np
import pytest

from retigrade.models.gate import Gate
from retigrade.photos.quality import Quality

GATE = Gate(
    weights={"light": -2},
    measured_limit=-6,
    ungradable_limit=0,
    not_fundus_limit=1,
    centres=Gate.packed(np.array([[1, 0, 0], [0, 2, 0]])),
    distance_limit=0.3,
)
CLEAR = [-9, -9, -9, -9, -9, -9]


@pytest.mark.parametrize(
    ("light", "faults", "features", "is_fundus", "fault"),
    [
        (4, CLEAR, [0, 5, 1], True, ""),
        (4, CLEAR, [1, 1, 1], False, "it does not look"),  # a cosine of 0.58
        (2.9, CLEAR, [1, 1, 1], True, "too dark"),
        (4, [1, -9, 0, -1, -2, 3], [1, 0, 0], True, "macula"),
        (4, [-9, 2, -9, -9, -9, -9], [1, 0, 0], False, "it does not look"),
    ],
)
def test_each_limit_refuses_with_its_own_reason(light, faults, features, is_fundus, fault):
    measured = Quality(0.9, measures={"light": light}, weakest="dark")
    outputs = {"faults": np.array([faults]), "features": np.array([features])}
    verdict = GATE.judge(measured, outputs, diseased=False)
    assert GATE.judge(measured, outputs, diseased=True).is_fundus
    assert verdict.is_fundus == is_fundus
    assert verdict.fault.startswith(fault)
    assert (verdict.value >= 0.5) == (not fault) == (not verdict.fault)


def test_the_networks_verdict_is_added_to_the_measures():
    measured = Quality(0.9, measures={"light": 2.4}, weakest="dark")  # 1.2 past the limit
    gate = GATE.model_copy(update={"network_weight": 1})
    for ungradable, refused in ((-1.3, False), (-1.1, True)):
        outputs = {"faults": np.array([[ungradable, *CLEAR[1:]]]), "features": np.eye(1, 3)}
        assert bool(gate.judge(measured, outputs, diseased=False).fault) == refused
