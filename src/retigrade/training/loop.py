"""The one training loop, for every network and task."""

import logging
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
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
from retigrade.training import hardware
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
        report: Callable[[RunState], None],
    ) -> None:
        super().__init__()
        self.network = network
        self.training_crops = training
        self.validation_crops = validation
        self.recipe = training.recipe
        self.task = training.task
        self.schedule = schedule
        self.report = report
        self.state = RunState()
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
        state.seconds = time.monotonic() - self._started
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
        if not loss.isfinite():
            raise self._diverged()
        state.step += 1
        state.loss += (loss.item() - state.loss) / min(state.step, 100)
        state.progress = self.schedule.progress(state.step, state.seconds)
        if self.recipe.imitation_weight:
            for fade in self.network.parts(Fade):
                loss = loss + self.recipe.imitation_weight * fade.gap
        self.network.set_fade(self.schedule.fade(state.step, state.progress))
        self.trainer.should_stop |= state.progress >= 1  # Lightning then checks once more
        self.report(state)
        return loss

    def validation_step(self, batch: Batch) -> None:
        images, targets = batch
        outputs = self.network.forward_outputs(images)
        summed_loss = self.task.loss(outputs, targets).item() * len(images)
        if not all(values.isfinite().all() for values in outputs.values()):
            raise self._diverged()
        kept = self.task.kept(outputs, targets)
        self._checked.append(({name: part.cpu() for name, part in kept.items()}, summed_loss))

    def on_validation_epoch_end(self) -> None:
        batches, losses = zip(*self._checked, strict=True)
        self._checked.clear()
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


def fit(learner: Learner, checkpoint: Path | None) -> RunState:
    """Train to the end of the schedule, going on from `checkpoint` if it exists."""
    recipe, schedule = learner.recipe, learner.schedule
    learner.network.to(memory_format=torch.channels_last)
    on_gpu = torch.cuda.is_available()
    if not on_gpu:
        hardware.keep_freed_memory()
        hardware.avoid_slow_cpu_kernels(learner.network)

    epoch = learner.training_crops.steps_in(1)
    checks = -(-schedule.steps // epoch) if recipe.checks == "epoch" else recipe.checks
    check_every: int | timedelta = -(-schedule.steps // checks)
    if schedule.seconds:
        check_every = timedelta(seconds=max(schedule.seconds / checks, _MIN_SECONDS_PER_CHECK))
    resumed = checkpoint if checkpoint and checkpoint.exists() else None
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # advice for the loop's authors
        Trainer(
            accelerator="cuda" if on_gpu else "cpu",
            devices=1,
            precision=hardware.choose_precision(recipe),
            gradient_clip_val=recipe.gradient_clip or None,
            max_epochs=-1,
            val_check_interval=check_every,
            check_val_every_n_epoch=None,
            num_sanity_val_steps=0,
            callbacks=_saver(checkpoint, schedule) if checkpoint else None,
            enable_checkpointing=checkpoint is not None,
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        ).fit(learner, ckpt_path=resumed, weights_only=True)
    return learner.state


def _saver(checkpoint: Path, schedule: Schedule) -> ModelCheckpoint:
    return ModelCheckpoint(
        checkpoint.parent,
        checkpoint.stem,
        train_time_interval=timedelta(seconds=min(SAVE_EVERY, (schedule.seconds or 1e9) / 10)),
        enable_version_counter=False,
    )
