"""One run of the training loop, from a data set and a recipe to learned weights."""

from pathlib import Path

import torch
from rich.console import Console

from retigrade.datasets.dataset import DataSet
from retigrade.datasets.example import Example, Split
from retigrade.datasets.other_disease import only_looks_like_retinopathy, other_disease
from retigrade.errors import RetigradeError
from retigrade.networks.layers.linear_head import LinearHead
from retigrade.training.findings import Findings
from retigrade.training.grading import Grading
from retigrade.training.loop import Learner, RunState, fit
from retigrade.training.masks import Masks
from retigrade.training.patches import Patches
from retigrade.training.progress import TrainingProgress
from retigrade.training.recipe import Recipe
from retigrade.training.samples import crop_all, drawn_and_healthy, validation_within_budget
from retigrade.training.schedule import Schedule
from retigrade.training.stages import prepare
from retigrade.training.starting_point import starting_point
from retigrade.training.synthetic.lesion_bank import collect_lesions
from retigrade.training.synthetic.lessons import Lessons
from retigrade.training.task import Task


class Run:
    """Making one checks the labels, builds the network and fills the crop cache."""

    def __init__(
        self,
        dataset: DataSet,
        recipe: Recipe,
        seconds: float | None,
        console: Console,
        *,
        start_from: str | Path | None = None,
        lesions: DataSet | None = None,
        check_budget: float = 1,
    ) -> None:
        torch.manual_seed(recipe.seed)
        self.task, self.examples, self.held_out = _task_and_examples(
            dataset, recipe, seconds and seconds * check_budget
        )
        self.task.require_variety(self.examples, "training")
        self.task.require_variety(self.held_out, "validation")
        self.network, recipe, self.parent = starting_point(
            recipe, self.task, self.examples, start_from
        )
        self.recipe = recipe
        self.training = crop_all(self.examples, recipe, self.task, console)
        shares = recipe.synthetic
        if lesions or shares.spoiled or shares.impostors or shares.distorted or shares.dust:
            if self.task.name != "grading" or recipe.augmentation != "camera":
                raise RetigradeError("made-up lessons need grades, and the augmentation 'camera'")
            bank = collect_lesions(lesions, dataset) if lesions else None
            self.training = Lessons(self.training.samples, recipe, self.task, bank)
        self.validation = crop_all(self.held_out, recipe, self.task, console)
        if isinstance(self.validation, Patches):
            self.validation.require_marks("validation")
        self.schedule = Schedule(
            steps=recipe.steps or self.training.steps_in(recipe.epochs),
            seconds=seconds,
            warm_up=recipe.warm_up,
            decays=recipe.rate_schedule == "cosine",
            fade_steps=self.training.steps_in(recipe.fade_epochs),
        )

    def learn(self, checkpoint: Path | None, console: Console) -> RunState:
        """Goes on from `checkpoint` if it exists. With none, nothing is saved."""
        preparation_seconds = 0.0
        if checkpoint and checkpoint.exists():
            console.print("Going on from the last checkpoint.")
        elif self.parent is None:
            for head in self.network.parts(LinearHead):
                head.start_at(self.task.starting_outputs(self.examples))
            preparation_seconds = prepare(
                self.network,
                self.training,
                self.schedule,
                checkpoint and checkpoint.with_suffix(".stage"),
            )
        learner = Learner(self.network, self.training, self.validation, self.schedule)
        learner.state.preparation_seconds = preparation_seconds
        with TrainingProgress(console, self.task.merit_name) as progress:
            return fit(learner, checkpoint, progress)


def _task_and_examples(
    dataset: DataSet, recipe: Recipe, seconds: float | None
) -> tuple[Task, list[Example], list[Example]]:
    name = recipe.task or dataset.task
    training, validation = dataset.split("train", name), dataset.split("val", name)
    if name == "masks":
        masks, healthy = Masks.drawn_in(training, recipe), recipe.patches.healthy_photographs
        return (
            masks,
            drawn_and_healthy(training, masks.class_names, healthy),
            drawn_and_healthy(validation, masks.class_names, healthy // 4),
        )
    if name == "findings":
        task: Task = Findings.common_in(training, recipe)
    else:
        task = Grading.labelled_as(training, recipe)
        if "other" in recipe.outputs:
            training += _other_diseases(dataset, "train")
            validation += _other_diseases(dataset, "val")
    return task, training, validation_within_budget(validation, seconds)


def _other_diseases(dataset: DataSet, split: Split) -> list[Example]:
    """Photographs with no grade, which show a disease that refers or one that is no retinopathy."""
    return [
        example
        for example in dataset.split(split, "findings")
        if not example.teaches("grading")
        and (other_disease(example) or only_looks_like_retinopathy(example))
    ]
