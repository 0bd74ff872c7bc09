"""Each set in miniature, with its authors' file names and headers."""

import openpyxl
import pytest

from retigrade import RetigradeError
from retigrade.datasets.public import read_public_set

IDRID = "B. Disease Grading/1. Original Images"
IDRID_LABELS = "B. Disease Grading/2. Groundtruths/{} IDRiD_Disease Grading_{} Labels.csv"
IDRID_HEADER = "Image name,Retinopathy grade,Risk of macular edema ,,\n"
DEEP_TRAIN, DEEP_VAL = "regular-fundus-training", "regular-fundus-validation"
DEEP_TEST = "Online-Challenge1&2-Evaluation"
DEEP_HEADER = "patient_id,image_id,image_path,left_eye_DR_Level,right_eye_DR_Level\n"
ODIR_HEADER = "ID,Left-Fundus,Right-Fundus,Left-Diagnostic Keywords,Right-Diagnostic Keywords\n"

# Label files, then each photograph with the grade, split and anything else expected of it.
LAYOUTS = {
    "APTOS": (
        {"train.csv": "id_code,diagnosis\n00e1,2\n", "test.csv": "id_code\n0f\n"},
        {"train_images/00e1.png": (2, None)},
    ),
    "DDR": (
        {"DR_grading/train.txt": "007-1.jpg 3\n007-2.jpg 5\n", "DR_grading/valid.txt": "8.jpg 0\n"},
        {
            "DR_grading/train/007-1.jpg": (3, "train"),
            "DR_grading/train/007-2.jpg": (None, "train"),
            "DR_grading/valid/8.jpg": (0, "val"),
        },
    ),
    "DeepDRiD": (
        {
            f"{DEEP_TRAIN}/regular-fundus-training.csv": f"{DEEP_HEADER}1,1_r1,x,,2.0",
            f"{DEEP_VAL}/regular-fundus-validation.csv": f"{DEEP_HEADER}2,2_l1,x,0,",
            f"{DEEP_TEST}/Challenge1_labels.xlsx": "image_id,DR_Levels\n3_l2,4",
        },
        {
            f"{DEEP_TRAIN}/Images/1/1_r1.jpg": (2, "train"),
            f"{DEEP_VAL}/Images/2/2_l1.jpg": (0, "val"),
            f"{DEEP_TEST}/Images/3/3_l2.jpg": (4, "test"),
        },
    ),
    "EyePACS": (
        {
            "trainLabels.csv": "image,level\n10_left,1\n",
            "retinopathy_solution.csv": "image,level,Usage\n1_left,0,Private\n2_left,3,Public\n",
        },
        {
            "train/10_left.jpeg": (1, None),
            "test/1_left.jpeg": (0, "test"),
            "test/2_left.jpeg": (3, "val"),
        },
    ),
    "IDRiD": (
        {
            IDRID_LABELS.format("a.", "Training"): f"{IDRID_HEADER}IDRiD_001,3,2,,\n",
            IDRID_LABELS.format("b.", "Testing"): f"{IDRID_HEADER}IDRiD_001,4,0\n",
        },
        {
            f"{IDRID}/a. Training Set/IDRiD_001.jpg": (3, "train", {"dme": True}),
            f"{IDRID}/b. Testing Set/IDRiD_001.jpg": (4, "test", {"dme": False}),
        },
    ),
    "Messidor-2": (
        {
            "messidor_data.csv": "image_id,adjudicated_dr_grade,adjudicated_dme\n"
            "IM1.jpg,2,1\nb.png,,",
            "messidor-2.csv": "left;right\nIM1.JPG; b.png\n",
        },
        {
            "IMAGES/IM1.JPG": (2, None, {"dme": True, "patient": "2"}),
            "IMAGES/b.png": (None, None, {"patient": "2"}),
        },
    ),
    "ODIR": (
        {
            "data.xlsx": f"{ODIR_HEADER}"
            "0,0_left.jpg,0_right.jpg,drusen,normal fundus\uff0clens dust\n"
            "1,1_left.jpg,1_right.jpg,severe proliferative diabetic retinopathy,"
            "laser spot\uff0cmoderate non proliferative retinopathy"
        },
        {
            "Training Images/0_left.jpg": (None, None, {"findings": {"drusen"}}),
            "Training Images/0_right.jpg": (0, None),
            "Training Images/1_left.jpg": (4, None),
            "Training Images/1_right.jpg": (2, None),
        },
    ),
    "RFMiD": (
        {
            "Training_Set/RFMiD_Training_Labels.csv": "ID,Disease_Risk,DR,MH\n1,1,0,1\n",
            "Evaluation_Set/RFMiD_Validation_Labels.csv": "ID,Disease_Risk,DR,MH\n1,0,0,0\n",
        },
        {
            "Training_Set/Training/1.png": (None, "train", {"findings": {"Disease_Risk", "MH"}}),
            "Evaluation_Set/Validation/1.png": (None, "val", {"findings": set()}),
        },
    ),
}


def lay_out(root, name):
    tables, photographs = LAYOUTS[name]
    for file, text in {**tables, **dict.fromkeys(photographs, "")}.items():
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text(text, "utf-8")
        if file.endswith(".xlsx"):
            workbook = openpyxl.Workbook()
            for line in text.splitlines():
                workbook.active.append(line.split(","))
            workbook.save(root / file)
    return photographs


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_set_is_read_as_its_authors_lay_it_out(tmp_path, name):
    expected = lay_out(tmp_path, name)
    form, examples = read_public_set(tmp_path)
    found = {example.path.relative_to(tmp_path).as_posix(): example for example in examples}
    assert (form, set(found)) == (name, set(expected))
    for file, (grade, split, *more) in expected.items():
        fields = {"grade": grade, "split": split, **(more[0] if more else {})}
        assert {field: getattr(found[file], field) for field in fields} == fields


def test_two_sets_in_one_folder_are_not_mixed(tmp_path):
    lay_out(tmp_path / "a", "APTOS")
    lay_out(tmp_path / "b", "IDRiD")
    with pytest.raises(RetigradeError, match="APTOS, IDRiD"):
        read_public_set(tmp_path)
