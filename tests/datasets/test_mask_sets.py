import numpy as np
import pytest
from helpers import diseased, retigrade, save
from PIL import Image

from retigrade.datasets.dataset import load_dataset
from retigrade.datasets.mask_table import read_mask_table
from retigrade.datasets.public import read_public_set
from retigrade.errors import RetigradeError
from retigrade.structures import LESIONS


def laid_out(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"")
    return root


def told(root, examples):
    def short(path):
        return path and path.relative_to(root).as_posix()

    return [(short(e.path), e.split, {k: short(v) for k, v in e.masks}) for e in examples]


def test_idrid_has_no_file_for_a_lesion_that_is_absent(tmp_path):
    photograph = "A. Segmentation/1. Original Images/b. Testing Set/IDRiD_55.jpg"
    masks = "A. Segmentation/2. All Segmentation Groundtruths/b. Testing Set"
    small, disc = (
        f"{masks}/1. Microaneurysms/IDRiD_55_MA.tif",
        f"{masks}/5. Optic Disc/IDRiD_55_OD.tif",
    )
    name, examples = read_public_set(laid_out(tmp_path, photograph, small, disc), masks=True)
    known = {**dict.fromkeys(LESIONS), "microaneurysms": small, "optic_disc": disc}
    assert (name, told(tmp_path, examples)) == ("IDRiD", [(photograph, "test", known)])


def test_idrids_parts_share_names_and_each_label_finds_its_own(tmp_path):
    graded, marked = (
        f"{part}/1. Original Images/a. Training Set/IDRiD_001.jpg"
        for part in ("B. Disease Grading", "C. Localization")
    )
    grades = "B. Disease Grading/2. Groundtruths/a. IDRiD_Disease Grading_Training Labels.csv"
    points = "C. Localization/2. Groundtruths/IDRiD_Fovea_Center_Training Set_Markups.csv"
    laid_out(tmp_path, graded, marked, grades, points)
    (tmp_path / grades).write_text(
        "Image name,Retinopathy grade,Risk of macular edema \nIDRiD_001,3,2"
    )
    (tmp_path / points).write_text(
        "Image No,X- Coordinate,Y - Coordinate,,\nIDRiD_001,1494,1970,,\n,,,,"
    )
    assert [(e.path, e.grade) for e in read_public_set(tmp_path)[1]] == [(tmp_path / graded, 3)]
    (example,) = read_public_set(tmp_path, masks=True)[1]
    assert (example.path, example.fovea) == (tmp_path / marked, (1494, 1970))


def test_ddr_names_masks_as_it_names_photographs(tmp_path):
    root = "lesion_segmentation/valid"
    masks = {
        name: f"{root}/segmentation label/{code}/007-1.tif"
        for name, code in zip(LESIONS, ("MA", "HE", "EX", "SE"), strict=True)
    }
    laid_out(tmp_path, f"{root}/image/007-1.jpg", "DR_grading/test/007-1.jpg", *masks.values())
    name, examples = read_public_set(tmp_path, masks=True)
    assert (name, told(tmp_path, examples)) == ("DDR", [(f"{root}/image/007-1.jpg", "val", masks)])


@pytest.mark.parametrize(
    ("name", "split", "photograph", "first", "second"),
    [
        ("DRIVE", "test", "images/01_test.tif", "1st_manual/01_manual1.gif", "01_manual2.gif"),
        ("STARE", None, "stare-images/im0001.ppm", "labels-ah/im0001.ah.ppm", "im0001.vk.ppm"),
        ("CHASE_DB1", None, "Image_01L.jpg", "Image_01L_1stHO.png", "Image_01L_2ndHO.png"),
    ],
)
def test_vessel_sets_give_the_first_observer(name, split, photograph, first, second, tmp_path):
    read, examples = read_public_set(laid_out(tmp_path, photograph, first, second), masks=True)
    assert (read, told(tmp_path, examples)) == (name, [(photograph, split, {"vessels": first})])


def table(tmp_path, text):
    (tmp_path / "masks.csv").write_text(text)
    return tmp_path / "masks.csv"


def test_a_column_a_structure_and_a_row_a_mask_say_the_same(tmp_path):
    wide = "Path;Hemorrhages;Soft exudates;Vessels;Fovea X;Fovea Y\na.jpg;m\\a.png;None;;10,5;20"
    long = (
        "image,structure,mask,fovea_x,fovea_y\na.jpg,HE,m/a.png,10.5,20\na.jpg,soft_exudates,none"
    )
    (example,) = read_mask_table(table(tmp_path, wide))
    assert example.masks == (("haemorrhages", tmp_path / "m/a.png"), ("soft_exudates", None))
    assert (example.fovea, example.knows("vessels")) == ((10.5, 20), False)
    assert read_mask_table(table(tmp_path, long)) == [example]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,fovea_x,fovea_y\na.jpg,12,", "row 2: .* is no position"),
        ("path;fovea_x;fovea_y\na.jpg;1,494;970", "thousands or decimals"),
        ("path,mask\na.jpg,a.png\na.jpg,b.png", "row 3: .*another mask"),
        ("path,mask,structure\na.jpg,a.png,../up", "short name"),
        ("path,mask,structure\na.jpg,a.png,", "structure is empty"),
    ],
)
def test_a_bad_row_is_named(text, message, tmp_path):
    with pytest.raises(RetigradeError, match=message):
        read_mask_table(table(tmp_path, text))


@pytest.fixture
def photographs(tmp_path):
    save(np.zeros((96, 96), np.uint8), tmp_path / "mask.png")
    for number in range(8):
        turned = Image.fromarray(diseased(96, seed=number)).rotate(22 * number)
        save(np.asarray(turned), tmp_path / f"{number}.png")
    return tmp_path


def test_masks_are_held_out_even_where_healthy_eyes_have_a_split(photographs):
    rows = [f"{number}.png,mask.png,," for number in range(5)] + [
        "5.png,,0,val",
        "6.png,gone.png,,",
    ]
    dataset = load_dataset(table(photographs, "\n".join(["path,haemorrhages,grade,split", *rows])))
    assert dataset.task == "masks"
    assert sorted(len(e.drawn) for e in dataset.split("val", "masks")) == [0, 1]
    assert [example.path.name for example in dataset.missing] == ["gone.png"]


def test_a_graded_table_gives_its_masks_only_when_asked(photographs):
    both = table(photographs, "path,grade,vessels\n0.png,2,mask.png\n1.png,3,7 of them")
    assert [example.grade for example in load_dataset(both).examples] == [2, 3]
    status, output = retigrade("inspect", both, "--masks")
    assert status == 0
    assert "Read as a table of masks" in output
    assert "Missing files, left out: 1" in output
