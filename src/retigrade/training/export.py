"""A network's weights as safetensors and ONNX, stored in float16 and computed in float32."""

import logging
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
import safetensors.torch
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from retigrade.errors import RetigradeError
from retigrade.models.runtime import INPUT_NAME, Graph
from retigrade.networks import Network, Outputs
from retigrade.photos.preprocessing import Floats

_MIN_HALVED = 4096  # values in a tensor; smaller ones weigh nothing and include the touchy ones
_TOLERANCE = 0.05  # of a grade or a logit, or that share of a larger value


class _AllOutputs(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Outputs:
        return self.network.forward_outputs(images)


def to_safetensors(weights: Mapping[str, Tensor]) -> bytes:
    return safetensors.torch.save(
        {
            name: (value.half() if value.numel() >= _MIN_HALVED else value).contiguous()
            for name, value in weights.items()
        }
    )


def to_onnx(network: Network, images: Sequence[Floats]) -> bytes:
    """Export for one image at a time, and refuse a graph that departs from PyTorch on `images`."""
    module = _AllOutputs(network).eval()
    batches = [torch.from_numpy(np.ascontiguousarray(image[None])) for image in images]
    with torch.no_grad():
        expected = [module(batch) for batch in batches]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            (batches[0],),
            input_names=[INPUT_NAME],
            output_names=list(expected[0]),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    _drop_source_notes(model.graph)
    _store_as_float16(model.graph)
    exported: bytes = model.SerializeToString()

    graph = Graph(exported)
    for image, outputs in zip(images, expected, strict=True):
        for name, values in graph.run(image).items():
            gap = np.abs(values - outputs[name].numpy()).max()
            if not gap <= _TOLERANCE * max(1, np.abs(values).max()):
                raise RetigradeError(f"the ONNX export's {name} is {gap:.3f} away from PyTorch's")
    return exported


def _drop_source_notes(graph: onnx.GraphProto) -> None:
    """The exporter notes stack traces, with paths from the machine that it ran on."""
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")


def _store_as_float16(graph: onnx.GraphProto) -> None:
    """ONNX Runtime folds the added casts away when it loads the graph."""
    for initializer in graph.initializer:
        values, name = numpy_helper.to_array(initializer), initializer.name
        if values.dtype == np.float32 and values.size >= _MIN_HALVED:
            initializer.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = onnx.helper.make_node(
                "Cast", [initializer.name], [name], to=onnx.TensorProto.FLOAT
            )
            graph.node.insert(0, cast)
