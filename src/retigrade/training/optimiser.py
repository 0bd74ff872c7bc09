"""The recipe's optimiser, with one rate for pretrained parameters and one for new."""

import torch
from torch import Tensor

from retigrade.networks import Network
from retigrade.training.recipe import Recipe


def create_optimiser(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    """Each group has a `peak_rate`. Biases, norms and per-channel scales do not decay."""
    pretrained = network.pretrained_modules()
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for module in network.modules():
        rate = recipe.learning_rate if module in pretrained else recipe.new_learning_rate
        for parameter in module.parameters(recurse=False):
            if parameter.requires_grad:
                decay = recipe.weight_decay if parameter.ndim > 1 else 0.0
                groups.setdefault((rate, decay), []).append(parameter)
    settings = [
        {"params": parameters, "peak_rate": rate, "weight_decay": decay}
        for (rate, decay), parameters in groups.items()
    ]
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(settings, momentum=recipe.momentum)
    return torch.optim.AdamW(settings)
