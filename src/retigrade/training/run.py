"""One run of the training loop, from a data set and a recipe to learned weights."""

from pathlib import Path

import torch
from rich.console import Console

from retigrade.datasets.dataset import DataSet
from retigrade.networks.layers.linear_head import LinearHead
from retigrade.training.batches import Crops
from retigrade.training.findings import Findings
from retigrade.training.grading import Grading
from retigrade.training.loop import Learner, RunState, fit
from retigrade.training.progress import TrainingProgress
from retigrade.training.recipe import Recipe
from retigrade.training.samples import crop_all, validation_within_budget
from retigrade.training.schedule import Schedule
from retigrade.training.stages import prepare
from retigrade.training.starting_point import starting_point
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
        check_budget: float = 1,
    ) -> None:
        torch.manual_seed(recipe.seed)
        task_name = recipe.task or dataset.task
        self.examples = dataset.split("train", task_name)
        self.held_out = validation_within_budget(
            dataset.split("val", task_name), seconds and seconds * check_budget
        )
        self.task: Task = (
            Grading(recipe) if task_name == "grading" else Findings.common_in(self.examples, recipe)
        )
        self.task.require_variety(self.examples, "training")
        self.task.require_variety(self.held_out, "validation")
        self.network, recipe, self.parent = starting_point(
            recipe, self.task, self.examples, start_from
        )
        self.recipe = recipe
        size = recipe.preprocessing.size
        self.training = Crops(crop_all(self.examples, size, console), recipe, self.task)
        self.validation = Crops(crop_all(self.held_out, size, console), recipe, self.task)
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
        with TrainingProgress(console, self.task.merit_name) as progress:
            learner = Learner(self.network, self.training, self.validation, self.schedule, progress)
            learner.state.preparation_seconds = preparation_seconds
            return fit(learner, checkpoint)
