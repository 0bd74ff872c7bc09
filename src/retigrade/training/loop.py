"""The one training loop, for every network and task."""

import logging
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from torch import Tensor
from torch.utils.data import DataLoader

from retigrade.errors import RetigradeError
from retigrade.models.calibration import RawOutputs
from retigrade.networks import Network, Outputs
from retigrade.training import hardware
from retigrade.training.batches import Batch, Crops
from retigrade.training.schedule import Schedule

_SAVE_EVERY = 20.0  # seconds
_MIN_SECONDS_PER_CHECK = 120  # under a time budget, so that validation takes little of it


@dataclass
class RunState:
    """What a checkpoint holds beside Lightning's own."""

    step: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    loss: float = 0.0
    """Smoothed over recent steps."""
    history: list[dict[str, float]] = field(default_factory=list)
    """One entry for each validation check."""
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
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            if parameter.requires_grad:
                is_new = not name.startswith("backbone.")
                rate = self.recipe.new_learning_rate if is_new else self.recipe.learning_rate
                decay = self.recipe.weight_decay if parameter.ndim > 1 else 0.0
                groups.setdefault((rate, decay), []).append(parameter)
        return torch.optim.AdamW(
            {"params": parameters, "peak_rate": rate, "weight_decay": decay}
            for (rate, decay), parameters in groups.items()
        )

    def on_train_start(self) -> None:
        self._started = time.monotonic() - self.state.seconds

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
            raise RetigradeError(f"training diverged at step {state.step}; lower learning_rate")
        state.step += 1
        state.loss += (loss.item() - state.loss) / min(state.step, 100)
        state.progress = self.schedule.progress(state.step, state.seconds)
        self.trainer.should_stop |= state.progress >= 1  # Lightning then checks once more
        self.report(state)
        return loss

    def validation_step(self, batch: Batch) -> None:
        images, targets = batch
        outputs = self.network.forward_outputs(images)
        summed_loss = self.task.loss(outputs, targets).item() * len(images)
        self._checked.append(({name: part.cpu() for name, part in outputs.items()}, summed_loss))

    def on_validation_epoch_end(self) -> None:
        batches, losses = zip(*self._checked, strict=True)
        self._checked.clear()
        outputs = {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}
        examples = [sample.example for sample in self.validation_crops.samples]
        merit = self.task.merit(as_arrays(outputs), examples)
        self.log("merit", merit)
        state = self.state
        if all(merit >= check["merit"] for check in state.history):
            weights = self.network.state_dict()
            state.best_weights = {name: value.cpu().clone() for name, value in weights.items()}
            state.best_outputs = outputs
        state.history.append(
            {
                "step": state.step,
                "seconds": round(state.seconds),
                "training_loss": state.loss,
                "validation_loss": sum(losses) / len(examples),
                "merit": merit,
            }
        )
        self.report(state)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["run_state"] = asdict(self.state)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.state = RunState(**checkpoint["run_state"])


def as_arrays(outputs: Outputs) -> RawOutputs:
    return {name: values.numpy() for name, values in outputs.items()}


def fit(learner: Learner, checkpoint: Path) -> RunState:
    """Train to the end of the schedule, going on from `checkpoint` if it exists."""
    recipe, schedule = learner.recipe, learner.schedule
    learner.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    on_gpu = torch.cuda.is_available()
    if not on_gpu:
        hardware.keep_freed_memory()
        hardware.avoid_slow_cpu_kernels(learner.network)

    check_every: int | timedelta = -(-schedule.steps // recipe.checks)
    if schedule.seconds:
        spacing = max(schedule.seconds / recipe.checks, _MIN_SECONDS_PER_CHECK)
        check_every = timedelta(seconds=spacing)
    stopper = EarlyStopping(
        "merit", mode="max", patience=recipe.patience, check_on_train_epoch_end=False
    )
    saver = ModelCheckpoint(
        checkpoint.parent,
        checkpoint.stem,
        train_time_interval=timedelta(seconds=min(_SAVE_EVERY, (schedule.seconds or 1e9) / 10)),
        enable_version_counter=False,
    )
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # advice for the loop's authors
        Trainer(
            accelerator="cuda" if on_gpu else "cpu",
            devices=1,
            precision=hardware.choose_precision(recipe),
            gradient_clip_val=recipe.gradient_clip,
            max_epochs=-1,
            val_check_interval=check_every,
            check_val_every_n_epoch=None,
            num_sanity_val_steps=0,
            callbacks=[stopper, saver],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        ).fit(learner, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True)
    return learner.state
