"""A grader's batches, in which some photographs give way to made-up lessons."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from retigrade.evaluation.fitting import UNKNOWN
from retigrade.faults import ADVICE, FAULTS, NOT_FUNDUS, UNGRADABLE
from retigrade.grades import GRADE_COUNT, REFERABLE_GRADE
from retigrade.photos.crop import blank_outside, retina_mask
from retigrade.photos.photograph import Pixels
from retigrade.segmentation.segmenter import Segmenter
from retigrade.structures import FOVEA, LESIONS
from retigrade.training.augmentation import add_dust, recolour, reframe, retake
from retigrade.training.batches import Crops, Sample
from retigrade.training.grading import fault_targets
from retigrade.training.recipe import Recipe
from retigrade.training.synthetic import pasting, spoiling
from retigrade.training.synthetic.impostors import impostor
from retigrade.training.synthetic.lesion_bank import LesionBank
from retigrade.training.task import Targets, Task

_NO_GRADE = {"lowest": 0, "highest": GRADE_COUNT - 1, "dme": UNKNOWN, "other": float(UNKNOWN)}
_SPOILERS = {"blurred": spoiling.blur, "dark": spoiling.darken, "overexposed": spoiling.overexpose}

Lesson = tuple[Pixels, Targets]
"""A picture, and the labels that differ from its photograph's."""


class Lessons(Crops):
    def __init__(
        self, samples: Sequence[Sample], recipe: Recipe, task: Task, bank: LesionBank | None
    ) -> None:
        super().__init__(samples, recipe, task)
        self.bank = bank

    def weights(self) -> NDArray[np.float64]:
        """Healthy eyes come more often, so that as many as before are left without lesions."""
        weights = super().weights()
        if self.bank:
            weights[[s.example.healthy for s in self.samples]] /= 1 - self.recipe.synthetic.pasted
        return np.asarray(weights / weights.sum())

    def _augmented(self, sample: Sample, crop: Pixels, random: Generator) -> tuple[Pixels, Targets]:
        shares, scene = self.recipe.synthetic, _Scene(crop, random)
        if random.random() < shares.dust:
            scene.pixels = add_dust(scene.pixels, random, len(crop))
        targets = {**self.task.targets(sample.example), "lesions": _marks(sample.example.healthy)}
        readable = np.asarray(targets["faults"])[FAULTS.index(UNGRADABLE)] != 1
        draw = random.random()
        lesson: Lesson | None = None
        if draw < shares.impostors:
            pixels = recolour(impostor(crop, random), random)
            lesson = pixels, _ungraded({NOT_FUNDUS: 1})
        elif draw < shares.impostors + shares.spoiled:
            lesson = scene.spoiled()
        elif draw > 1 - shares.distorted:
            lesson = scene.strained()
        elif self.bank and sample.example.healthy and readable and random.random() < shares.pasted:
            lesson = scene.diseased(self.bank)
        pixels, changed = lesson or (scene.taken(scene.pixels), {})
        return blank_outside(pixels, scene.mask), {**targets, **changed}


class _Scene:
    """One photograph, mirrored and turned, before a camera's colours and grain are added."""

    def __init__(self, crop: Pixels, random: Generator) -> None:
        self.crop, self.random = crop, random
        self.pixels, self.mask, self.placing = reframe(crop, random)

    def taken(self, pixels: Pixels) -> Pixels:
        return retake(recolour(pixels, self.random), self.random)

    def fovea(self) -> pasting.Point | None:
        point = _fovea_finder().segment(self.crop).maps[FOVEA].point
        return None if point is None else self.placing @ (*point, 1)

    def diseased(self, bank: LesionBank) -> Lesson:
        arguments, choice = (self.pixels, self.mask, bank, self.random), self.random.random()
        grade, dme = REFERABLE_GRADE, 0
        if choice < 0.35:
            pasted, grade = pasting.paste_mild(*arguments), 1
        elif choice > 0.8 and (fovea := self.fovea()) is not None:
            pasted, dme = pasting.paste_oedema(*arguments, fovea), 1
        else:
            pasted = pasting.paste_moderate(*arguments)
            dme = UNKNOWN if pasted.marks[LESIONS.index("hard_exudates")].any() else 0
        labels: Targets = {"lowest": grade, "highest": grade, "dme": dme, "lesions": pasted.marks}
        return self.taken(pasted.pixels), labels

    def spoiled(self) -> Lesson | None:
        random = self.random
        fault = list(ADVICE)[random.integers(len(ADVICE))]
        pixels: Pixels | None = recolour(self.pixels, random)
        assert pixels is not None
        faults = {**dict.fromkeys(FAULTS, 0), UNGRADABLE: 1, fault: 1}
        if fault in _SPOILERS:
            pixels = _SPOILERS[fault](pixels, random)
        elif (fovea := self.fovea()) is None:
            return None
        elif (choice := random.random()) < 0.35:
            pixels = spoiling.shade_macula(pixels, random, fovea)
        else:  # some narrow fields hold the macula, or the zoom would give the answer away
            in_view = choice > 0.8
            pixels = spoiling.narrow(
                blank_outside(pixels, self.mask), random, fovea, in_view=in_view
            )
            if pixels is not None:
                self.mask = self.mask & retina_mask(pixels)
            if in_view:
                faults = dict.fromkeys(FAULTS, 0)
        return None if pixels is None else (retake(pixels, random), _ungraded(faults))

    def strained(self) -> Lesson:
        """It keeps its grade. Whether a distorted photograph should be refused is left open."""
        if self.random.random() < 0.25:
            dimmed = spoiling.dim(recolour(self.pixels, self.random), self.random)
            return retake(dimmed, self.random), {}
        distorted = spoiling.distort(self.taken(self.pixels), self.random)
        return distorted, {"faults": fault_targets({NOT_FUNDUS: 0})}


@cache
def _fovea_finder() -> Segmenter:
    return Segmenter(only=FOVEA)


def _ungraded(faults: dict[str, int]) -> Targets:
    return {**_NO_GRADE, "faults": fault_targets(faults), "lesions": _marks(known=False)}


def _marks(known: bool) -> NDArray[Any]:
    shape = (len(LESIONS), pasting.MARKS_SIDE, pasting.MARKS_SIDE)
    return np.full(shape, 0 if known else UNKNOWN, np.int8)
