import pytest

from retigrade.photos.identity import identity_from_name


@pytest.mark.parametrize(
    ("name", "patient", "eye"),
    [
        ("17_left", "17", "left"),
        ("P17_OD_2", "P17", "right"),
        ("0003_OI_f_1", "0003", "left"),
        ("265_r1", "265", "right"),
        ("007 LEFT eye", "007", "left"),
        ("AB-123-os", "AB-123", "left"),
        ("17_left (2)", "17", "left"),
        ("48213377_L", "48213377", "left"),
        ("P17_2024-03-05_OD", "P17", "right"),
        ("20240305_P17_OS", "P17", "left"),
    ],
)
def test_a_plain_name_gives_patient_and_eye(name, patient, eye):
    identity = identity_from_name(name)
    assert (identity.patient, identity.eyes) == (patient, {eye})


@pytest.mark.parametrize(
    "name",
    [
        "IMG_L1",
        "IMG_0012_L",
        "DSC0012_R",
        "image1_left",
        "20240305_L",
        "2024-03-05_left",
        "05.03.2024 OD",
        "5Mar2024_OD",
        "20240305_101500_OS",
        "2024-03-05 10.15.00 OS",
        "left",
        "fundus_left",
        "OD_17",
        "IDRiD_001",
        "17_leftover",
    ],
)
def test_no_patient_is_guessed(name):
    assert identity_from_name(name).patient == ""


def test_a_name_can_contradict_itself():
    assert identity_from_name("17_left_OD").eyes == {"left", "right"}


def test_a_day_has_one_spelling():
    days = {identity_from_name(name).day for name in ("P1_OD_20240305", "P1_2024-03-05_OS")}
    assert days == {"2024-03-05"}
