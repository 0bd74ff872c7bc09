"""Run an ONNX graph, with nothing sent anywhere."""

import os

import numpy as np

from retigrade.models.calibration import RawOutputs
from retigrade.photos.preprocessing import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads

import onnxruntime

INPUT_NAME = "images"


class Graph:
    """Each run takes one core, and threads may share a graph: that is the quickest way to
    get through many photographs."""

    def __init__(self, onnx_model: bytes) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            onnx_model, options, providers=["CPUExecutionProvider"]
        )
        self.input_size: int = self._session.get_inputs()[0].shape[-1]
        self._output_names = [output.name for output in self._session.get_outputs()]

    def run(self, image: Floats) -> RawOutputs:
        """The outputs for a batch of this one prepared image."""
        values = self._session.run(None, {INPUT_NAME: np.ascontiguousarray(image[None])})
        return dict(zip(self._output_names, values, strict=True))
