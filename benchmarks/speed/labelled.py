"""The commands that read labels. The shipped grader's own grades stand in for those."""

import csv
import time
from itertools import islice
from pathlib import Path

from inputs import FEW, Inputs
from PIL import Image
from rich.console import Console
from timing import Timing, command, floor, show

from retigrade.datasets.dataset import load_dataset
from retigrade.parallel import usable_cores

_STEPS, _PLAIN_STEPS, _WARM_UP = 20, 6, 2


def _table(inputs: Inputs) -> Path:
    table = inputs.folder(0)[0] / "labels.csv"
    rows = [(path, found.grade or 0) for path, found in inputs.findings.items()]
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([("path", "grade"), *rows])
    return table


def inspect_and_evaluate(inputs: Inputs) -> None:
    table, least = _table(inputs), floor(inputs.originals[:FEW])
    show(command("inspect, for the first time", FEW, "inspect", table), least)
    show(command("inspect, again", FEW, "inspect", table), least)
    show(command("evaluate", FEW, "evaluate", table, "-o"), least)


def train(inputs: Inputs) -> None:
    """The recipe `grader`. Its resaved twins are not counted as photographs."""
    from retigrade.training.loop import Learner, fit
    from retigrade.training.recipe import load_recipe
    from retigrade.training.run import Run

    recipe = load_recipe("grader", [f"steps={_WARM_UP + _STEPS}", "checks=1"])
    plain = show(_plain_loop(inputs, recipe.batch_size, recipe.preprocessing.size))
    run = Run(load_dataset(_table(inputs)), recipe, None, Console(quiet=True), start_from="default")
    reached: dict[int, float] = {}
    learner = Learner(run.network, run.training, run.validation, run.schedule)
    fit(learner, None, lambda state: reached.setdefault(state.step, state.seconds))
    seconds = reached[_WARM_UP + _STEPS] - reached[_WARM_UP]
    show(Timing("train", _STEPS * (recipe.batch_size - recipe.twins), seconds), plain)


def _plain_loop(inputs: Inputs, batch_size: int, size: int) -> Timing:
    """As a tutorial would write it: all layers, in float32, from the files."""
    import torch
    from torch.utils.data import DataLoader
    from torchvision import transforms

    from retigrade.training.model_folder import load_network

    augment = transforms.Compose(
        [
            transforms.Resize((size, size)),
            transforms.RandomHorizontalFlip(),
            transforms.RandomRotation(180),
            transforms.ColorJitter(0.2, 0.2),
            transforms.ToTensor(),
        ]
    )

    def load(pairs: list[tuple[Path, int]]) -> list[torch.Tensor]:
        return torch.utils.data.default_collate(
            [(augment(Image.open(path).convert("RGB")), grade) for path, grade in pairs]
        )

    steps = _WARM_UP + _PLAIN_STEPS
    pairs = [(path, found.grade or 0) for path, found in inputs.findings.items()] * steps
    loader = DataLoader(pairs, batch_size, num_workers=usable_cores(), collate_fn=load)
    network = load_network("default")[0].train()
    optimiser, ends = torch.optim.AdamW(network.parameters()), []
    for images, grades in islice(loader, steps):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(images), grades).backward()
        optimiser.step()
        ends.append(time.perf_counter())
    return Timing("plain PyTorch", _PLAIN_STEPS * batch_size, ends[-1] - ends[_WARM_UP - 1])
