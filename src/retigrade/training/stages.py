"""What a fresh network's new parts learn before training proper, without labels."""

import itertools
import math
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from retigrade.networks import Network
from retigrade.networks.refined.space_to_depth import SpaceToDepthStem
from retigrade.networks.vcanet import SparseAutoencoder
from retigrade.training.batches import Crops
from retigrade.training.schedule import SAVE_EVERY, Schedule

_STEM_PHOTOGRAPHS = 256
_AUTOENCODER_RATE = 1e-3
_MAX_SHARE = 0.1  # of a time budget, for each stage


def prepare(network: Network, crops: Crops, schedule: Schedule, checkpoint: Path | None) -> float:
    """Run each stage that the network's parts call for, and return the seconds that they took."""
    recipe = crops.recipe
    limit = schedule.seconds and schedule.seconds * _MAX_SHARE
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device)
    seconds = 0.0
    for stem in network.parts(SpaceToDepthStem):
        if stem.fade.has_old_stem:
            stage = Schedule(math.ceil(_STEM_PHOTOGRAPHS / recipe.batch_size), limit)
            started = time.monotonic()
            stem.fit(_images(crops, stage, 0, started, device))
            seconds += time.monotonic() - started
    steps = min(crops.steps_in(recipe.pretraining_epochs), schedule.steps) * recipe.processes
    for autoencoder in network.parts(SparseAutoencoder) if steps else ():
        seconds += _pretrain(autoencoder, crops, Schedule(steps, limit), checkpoint, device)
    return seconds


def _images(
    crops: Crops, stage: Schedule, first_step: int, started: float, device: torch.device
) -> Iterator[Tensor]:
    """Training batches until the stage's steps or seconds run out; a fresh stage gets one."""
    batches = iter(crops.shuffled(first_step))
    for step in itertools.count(first_step):
        if step and stage.progress(step, time.monotonic() - started) >= 1:
            return
        yield next(batches)[0].to(device)


def _pretrain(
    autoencoder: SparseAutoencoder,
    crops: Crops,
    stage: Schedule,
    checkpoint: Path | None,
    device: torch.device,
) -> float:
    optimiser = torch.optim.Adam(autoencoder.requires_grad_().parameters(), _AUTOENCODER_RATE)
    step, started = 0, time.monotonic()
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        autoencoder.load_state_dict(saved["weights"])
        optimiser.load_state_dict(saved["optimiser"])
        step, started = saved["step"], started - saved["seconds"]

    def save() -> float:
        now = time.monotonic()
        if checkpoint:
            partial = checkpoint.with_suffix(".partial")
            states = {"weights": autoencoder.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save({**states, "step": step, "seconds": now - started}, partial)
            partial.replace(checkpoint)
        return now

    last_saved = time.monotonic()
    for images in _images(crops, stage, step, started, device):
        autoencoder.loss(images).backward()
        optimiser.step()
        optimiser.zero_grad()
        step += 1
        if time.monotonic() - last_saved > SAVE_EVERY:
            last_saved = save()
    autoencoder.requires_grad_(False)
    return save() - started
