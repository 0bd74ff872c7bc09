"""Run an ONNX graph, with nothing sent anywhere."""

import os

import numpy as np

from retigrade.models.calibration import RawOutputs
from retigrade.photos.preprocessing import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads

import onnxruntime

INPUT_NAME = "images"


class Graph:
    """Threads may share a graph. One core a run is the quickest way through many photographs."""

    def __init__(self, onnx_model: bytes, threads: int = 1) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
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
