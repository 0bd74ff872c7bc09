import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from retigrade.models.calibration import MaskThreshold
from retigrade.photos.crop import Crop
from retigrade.segmentation.measurements import describe, measure
from retigrade.segmentation.regions import Regions
from retigrade.segmentation.structure_map import StructureMap, thresholds_for
from retigrade.segmentation.vessels import vessel_shape

SIDE = 400
CROP = Crop(np.full((SIDE, SIDE, 3), 99, np.uint8), None, (100, 0), (2, 2), (1000, 800))


def found(name, *discs, peak=0):
    """Each disc is x, y and radius in the crop, whose pixels are twice the photograph's."""
    logits = np.full((SIDE, SIDE), -5, np.float32)
    for x, y, radius, *logit in discs:
        cv2.circle(logits, (x, y), radius, logit or 5, -1)
    return StructureMap(name, CROP, logits, MaskThreshold(edge=0, peak=peak))


def eye(disc_x):
    lesions = {
        "microaneurysms": [],
        "haemorrhages": [(150, 100, 5), (120, 150, 5), (260, 300, 10)],
        "hard_exudates": [(200, 236, 6), (50, 200, 6)],
        "soft_exudates": [(250, 90, 8)],
        "optic_disc": [(disc_x, 200, 25), (200, 30, 6)],
        "fovea": [(200, 200, 15)],
    }
    return measure({name: found(name, *discs) for name, discs in lesions.items()})


def test_a_worked_example():
    right = eye(disc_x=330)
    assert (right["fovea_x"], right["fovea_y"]) == (501, 401)
    assert (right["disc_x"], right["disc_y"]) == pytest.approx((761, 401), abs=1)
    assert right["disc_diameter"] == pytest.approx(100, abs=2)
    assert right["haemorrhages_area"] == pytest.approx(4 * np.pi * (25 + 25 + 100), rel=0.04)
    assert (right["haemorrhages_superotemporal"], right["haemorrhages_inferonasal"]) == (2, 1)
    assert right["exudate_to_fovea_dd"] == pytest.approx(0.6, abs=0.02)
    assert (right["microaneurysms_count"], right["vessel_density"]) == (0, None)
    assert describe(right) == (
        "3 haemorrhages in 2 quadrants; 1 soft exudate; "
        "2 hard exudates, the nearest 0.6 disc diameters from the fovea"
    )
    left = eye(disc_x=70)
    assert (left["haemorrhages_superonasal"], left["haemorrhages_inferotemporal"]) == (2, 1)


def test_what_needs_a_landmark_is_unknown_without_it():
    maps = [found("haemorrhages", (9, 9, 3)), found("hard_exudates", (90, 9, 3)), found("fovea")]
    measured = measure({each.name: each for each in maps})
    assert measured["fovea_x"] is measured["haemorrhage_quadrants"] is None
    assert describe(measured) == "1 haemorrhage; 1 hard exudate"


def test_landmarks_that_no_eye_has_place_no_lesion():
    assert eye(disc_x=240)["exudate_to_fovea_dd"] is None
    sliver = found("optic_disc", *((5, y, 5) for y in range(150, 250, 3)))
    assert not sliver.mask.any()


def test_an_exudate_over_the_fovea_is_at_no_distance():
    mask = found("hard_exudates", (200, 200, 40)).mask
    assert Regions.of(mask).distance_from((500, 400)) == 0


def test_faint_regions_count_only_beside_one_that_reaches_the_peak():
    faint = (99, 99, 20, 1), (300, 300, 20, 2.9)
    assert not found("haemorrhages", *faint, peak=3).mask.any()
    regions = Regions.of(found("haemorrhages", *faint, (99, 99, 2, 4), peak=3).mask)
    assert sorted(regions.centres.round().tolist()) == [[299, 199], [701, 601]]
    assert regions.area == pytest.approx(2 * np.pi * 40**2, rel=0.1)


@given(st.integers(0, 999), st.floats(0.05, 0.7))
def test_counts_are_scipys(seed, share):
    mask = (np.random.default_rng(seed).random((30, 30)) < share).astype(np.uint8) * 255
    assert len(Regions.of(mask).outlines) == ndimage.label(mask, np.ones((3, 3)))[1]


def tubes(*lines, width=8):
    centre = np.ones((1000, 1000), np.uint8)
    for line in lines:
        cv2.polylines(centre, [np.array(line).round().astype(np.int32)], False, 0)
    return (ndimage.distance_transform_edt(centre) < width / 2).astype(np.uint8)


@pytest.mark.parametrize("end", [(900, 100), (900, 430), (900, 900)])
def test_a_straight_vessel_is_straight_at_any_slant(end):
    mask = tubes([(100, 100), end])
    shape = vessel_shape(mask)
    assert shape.tortuosity == pytest.approx(1, abs=0.005)
    assert shape.calibre == pytest.approx(mask.sum() / np.hypot(800, end[1] - 100), rel=0.02)
    assert shape.branch_points == 0


def test_a_half_circle_has_a_tortuosity_of_half_pi():
    angles = np.linspace(0, np.pi, 200)
    arc = 500 + 300 * np.column_stack([np.cos(angles), np.sin(angles)])
    assert vessel_shape(tubes(arc)).tortuosity == pytest.approx(np.pi / 2, abs=0.03)


def test_forks_and_crossings_count_once_and_bumps_not_at_all():
    trunk, fork = [(100, 500), (900, 500)], [(300, 500), (450, 200)]
    crossing, bump = [(690, 200), (720, 800)], [(550, 500), (550, 507)]
    assert vessel_shape(tubes(trunk, fork, crossing, bump)).branch_points == 2
    assert vessel_shape(np.zeros((99, 99), np.uint8)) is None


def test_a_speck_is_no_haemorrhage():
    assert len(Regions.of(found("haemorrhages", (99, 99, 5), (300, 300, 0)).mask).outlines) == 1


@pytest.mark.parametrize(("highest", "peaks"), [(2, [3, 3, 3]), (4, [0, 3, 0])])
def test_a_sure_lesion_vouches_for_all_kinds_but_haemorrhages(highest, peaks):
    logits = {"microaneurysms": highest, "haemorrhages": 1, "hard_exudates": 1}
    fitted = dict.fromkeys(logits, MaskThreshold(edge=0, peak=3))
    used = thresholds_for({name: np.array([top]) for name, top in logits.items()}, fitted)
    assert [threshold.peak for threshold in used.values()] == peaks
