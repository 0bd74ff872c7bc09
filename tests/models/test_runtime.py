from unittest import mock

import pytest

from retigrade.models import runtime


@pytest.mark.parametrize(
    ("available", "chosen"),
    [(["Azure", "CoreML", "CPU"], ["CPU"]), (["Tensorrt", "CUDA", "CPU"], ["CUDA", "CPU"])],
)
def test_a_gpu_is_used_but_never_a_cloud_or_half_precision(available, chosen):
    with mock.patch.object(runtime, "onnxruntime") as library:
        library.get_available_providers.return_value = [f"{n}ExecutionProvider" for n in available]
        runtime.Graph(b"")
    providers = library.InferenceSession.call_args.args[2]
    assert [name.removesuffix("ExecutionProvider") for name, _ in providers] == chosen
