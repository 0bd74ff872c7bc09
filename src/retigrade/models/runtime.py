"""Run an ONNX graph, with nothing sent anywhere."""

import os

import numpy as np

from retigrade.errors import RetigradeError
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
        options.log_severity_level = 4  # each error is raised too
        try:
            self._session = onnxruntime.InferenceSession(onnx_model, options, _providers())
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise RetigradeError(f"the model cannot be loaded: {error}") from error
        self.input_size: int = self._session.get_inputs()[0].shape[-1]
        self._output_names = [output.name for output in self._session.get_outputs()]

    def run(self, image: Floats) -> RawOutputs:
        """The outputs for a batch of this one prepared image."""
        try:
            values = self._session.run(None, {INPUT_NAME: np.ascontiguousarray(image[None])})
        except Exception as error:
            if "alloc" in str(error):
                raise MemoryError from error
            raise
        return dict(zip(self._output_names, values, strict=True))


def _providers() -> list[tuple[str, dict[str, str]]]:
    """Never all that are available: some work in half precision, and one calls a cloud."""
    gpu = "CUDAExecutionProvider"
    on_gpu = [(gpu, {"use_tf32": "0"})] if gpu in onnxruntime.get_available_providers() else []
    return [*on_gpu, ("CPUExecutionProvider", {})]
