"""The one training loop, for every network and task."""

import logging
import math
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import Tensor
from torch.utils.data import DataLoader

from retigrade.errors import RetigradeError
from retigrade.models.calibration import RawOutputs
from retigrade.networks import Network, Outputs
from retigrade.networks.layers.fade import Fade
from retigrade.training import hardware, processes
from retigrade.training.batches import Batch, Crops
from retigrade.training.history import Check
from retigrade.training.optimiser import create_optimiser
from retigrade.training.schedule import SAVE_EVERY, Schedule

_MIN_SECONDS_PER_CHECK = 120  # under a time budget, so that validation takes little of it


@dataclass
class RunState:
    """What a checkpoint holds beside Lightning's own."""

    step: int = 0
    seconds: float = 0.0
    preparation_seconds: float = 0.0
    progress: float = 0.0
    loss: float = 0.0
    """Smoothed over recent steps."""
    history: list[Check] = field(default_factory=list)
    """One entry for each validation check."""
    standings: list[float] = field(default_factory=list)
    """For each check after the fade, the figure that picks the checkpoint. Higher is better."""
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    best_outputs: Outputs = field(default_factory=dict)


class Learner(LightningModule):
    def __init__(
        self,
        network: Network,
        training: Crops,
        validation: Crops,
        schedule: Schedule,
    ) -> None:
        super().__init__()
        self.network = network
        self.training_crops = training
        self.validation_crops = validation
        self.recipe = training.recipe
        self.task = training.task
        self.schedule = schedule
        self.report: Callable[[RunState], None] | None = None
        self.state = RunState()
        self._check_at: float | None = None
        self._checked: list[tuple[Outputs, float]] = []

    def train_dataloader(self) -> DataLoader[Any]:
        return self.training_crops.shuffled(self.state.step)

    def val_dataloader(self) -> DataLoader[Any]:
        return self.validation_crops.in_order()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return create_optimiser(self.network, self.recipe)

    def on_train_start(self) -> None:
        state, budget = self.state, self.schedule.seconds
        if budget:
            left = max(budget - state.preparation_seconds, budget / 2)
            self.schedule = replace(self.schedule, seconds=left)
        self.network.set_fade(self.schedule.fade(state.step, state.progress))
        self._started = time.monotonic() - state.seconds

    def training_step(self, batch: Batch) -> Tensor:
        state = self.state
        state.seconds = processes.from_each(time.monotonic() - self._started)[0]
        halfway = self.schedule.progress(state.step + 0.5, state.seconds)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = group["peak_rate"] * self.schedule.rate_factor(halfway)

        images, targets = batch
        outputs = self.network.forward_outputs(images)
        loss = self.task.loss(outputs, targets)
        if twins := self.recipe.twins:
            answers = self.task.answers(outputs)
            gaps = answers[:twins] - answers[-twins:]
            loss = loss + self.recipe.twin_loss_weight * gaps.square().mean()
        mean_loss = sum(processes.from_each(loss.item())) / processes.count()
        if not math.isfinite(mean_loss):
            raise self._diverged()
        state.step += 1
        state.loss += (mean_loss - state.loss) / min(state.step, 100)
        state.progress = self.schedule.progress(state.step, state.seconds)
        if self.recipe.imitation_weight:
            for fade in self.network.parts(Fade):
                loss = loss + self.recipe.imitation_weight * fade.gap
        if processes.count() > 1:  # DDP waits for a gradient from every weight, used or not
            loss = loss + 0 * sum(weight.sum() for weight in self.network.parameters())
        self.network.set_fade(self.schedule.fade(state.step, state.progress))
        self.trainer.should_stop |= state.progress >= 1  # Lightning then checks once more
        if self.schedule.seconds:
            self._check_by_the_clock(self.schedule.seconds)
        if self.report:
            self.report(state)
        return loss

    @property
    def checks(self) -> int:
        if self.recipe.checks == "epoch":
            return math.ceil(self.schedule.steps / self.training_crops.steps_in(1))
        return self.recipe.checks

    def _check_by_the_clock(self, budget: float) -> None:
        """Lightning would ask each process's own clock, and they would disagree."""
        if self._check_at is None:
            self._check_at = self.state.seconds + max(budget / self.checks, _MIN_SECONDS_PER_CHECK)
        self.trainer.val_check_batch = 1 if self.state.seconds >= self._check_at else math.inf

    def validation_step(self, batch: Batch) -> None:
        images, targets = batch
        outputs = self.network.forward_outputs(images)
        summed_loss = self.task.loss(outputs, targets).item() * len(images)
        if not all(values.isfinite().all() for values in outputs.values()):
            raise self._diverged()
        kept = self.task.kept(outputs, targets)
        self._checked.append(({name: part.cpu() for name, part in kept.items()}, summed_loss))

    def on_validation_epoch_end(self) -> None:
        batches, losses = zip(*chain(*processes.from_each(self._checked)), strict=True)
        self._checked, self._check_at = [], None
        outputs = {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}
        examples = [sample.example for sample in self.validation_crops.samples]
        merit = self.task.merit(as_arrays(outputs), examples)
        loss = sum(losses) / len(examples)
        self.task.adapt(as_arrays(outputs), examples)
        if not self.network.fading:
            self._rank(merit if self.recipe.keep_best == "merit" else -loss, outputs)
        state = self.state
        state.history.append(
            {
                "step": state.step,
                "seconds": round(state.seconds),
                "training_loss": state.loss,
                "validation_loss": loss,
                "merit": merit,
                **self.task.state,
                **{f"{name}_activity": ratio for name, ratio in self.network.activity().items()},
            }
        )
        if self.report:
            self.report(state)

    def _diverged(self) -> RetigradeError:
        return RetigradeError(f"training diverged at step {self.state.step}; lower learning_rate")

    def _rank(self, standing: float, outputs: Outputs) -> None:
        """Keep the weights if they are the best so far, and stop once patience runs out."""
        state = self.state
        state.standings.append(standing)
        best = max(state.standings)
        if standing >= best:
            weights = self.network.state_dict()
            state.best_weights = {name: value.cpu().clone() for name, value in weights.items()}
            state.best_outputs = outputs
        checks_since_best = len(state.standings) - 1 - state.standings.index(best)
        self.trainer.should_stop |= checks_since_best >= self.recipe.patience

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["run_state"] = asdict(self.state)
        checkpoint["task_state"] = self.task.state

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.state = RunState(**checkpoint["run_state"])
        self.task.state = checkpoint["task_state"]


def as_arrays(outputs: Outputs) -> RawOutputs:
    return {name: values.numpy() for name, values in outputs.items()}


def fit(learner: Learner, checkpoint: Path | None, report: Callable[[RunState], None]) -> RunState:
    """Train to the end of the schedule, going on from `checkpoint` if it exists."""
    count = learner.recipe.processes
    room = torch.cuda.device_count() or len(learner.validation_crops.samples)
    if count > room:
        lacking = "a GPU" if torch.cuda.is_available() else "a validation photograph"
        raise RetigradeError(f"each of the {count} processes needs {lacking}, but there are {room}")
    work = partial(_fit, learner, checkpoint)
    with processes.helped_by(count - 1, work):
        learner.report = report
        work()
    return learner.state


def _fit(learner: Learner, checkpoint: Path | None) -> None:
    recipe, schedule = learner.recipe, learner.schedule
    if processes.rank():
        torch.manual_seed(recipe.seed + processes.rank())
    learner.network.to(memory_format=torch.channels_last)
    on_gpu = torch.cuda.is_available()
    if not on_gpu:
        hardware.keep_freed_memory()
        hardware.avoid_slow_cpu_kernels(learner.network)

    resumed = checkpoint if checkpoint and checkpoint.exists() else None
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # advice for the loop's authors
        Trainer(
            accelerator="cuda" if on_gpu else "cpu",
            devices=processes.count(),
            strategy=processes.strategy(),
            use_distributed_sampler=False,
            precision=hardware.choose_precision(recipe),
            gradient_clip_val=recipe.gradient_clip or None,
            max_epochs=-1,
            val_check_interval=math.ceil(schedule.steps / learner.checks),
            check_val_every_n_epoch=None,
            num_sanity_val_steps=0,
            callbacks=_saver(checkpoint, schedule) if checkpoint else None,
            enable_checkpointing=checkpoint is not None,
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        ).fit(learner, ckpt_path=resumed, weights_only=True)


def _saver(checkpoint: Path, schedule: Schedule) -> ModelCheckpoint:
    return ModelCheckpoint(
        checkpoint.parent,
        checkpoint.stem,
        train_time_interval=timedelta(seconds=min(SAVE_EVERY, (schedule.seconds or 1e9) / 10)),
        enable_version_counter=False,
    )
