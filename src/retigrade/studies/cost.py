"""What a model costs to run on one photograph."""

import statistics
import timeit

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from retigrade.models.model import Model
from retigrade.training.model_folder import load_network


def measure_cost(model: Model) -> dict[str, float]:
    """Latency is of the enhancement and the ONNX graph, on one core."""
    network, _ = load_network(model.folder)
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        network.eval().forward_outputs(torch.zeros(1, 3, model.size, model.size))
    crop = np.full((model.size, model.size, 3), 128, np.uint8)
    seconds = statistics.median(timeit.repeat(lambda: model.run(crop), number=1, repeat=9))
    return {
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "multiply_adds": counter.get_total_flops() // 2,
        "latency_ms": round(1000 * seconds, 1),
    }
