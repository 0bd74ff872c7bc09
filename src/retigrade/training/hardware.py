"""Get the most out of the machine at hand, above all one with no GPU."""

import ctypes
import platform
from typing import Literal

import torch
from timm.models._efficientnet_blocks import SqueezeExcite
from torch import Tensor, nn

from retigrade.networks import Network
from retigrade.networks.layers.pooling import global_average
from retigrade.training.recipe import Recipe

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def choose_precision(recipe: Recipe) -> Literal["32-true", "bf16-mixed", "16-mixed"]:
    if recipe.precision != "auto":
        return recipe.precision
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "bf16-mixed" if native else "16-mixed"
    return "bf16-mixed" if torch.cpu.get_capabilities().get("avx512_bf16") else "32-true"


def keep_freed_memory() -> None:
    """glibc would hand each step's large tensors back to the system, and fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL("libc.so.6")
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def freeze(network: Network, recipe: Recipe) -> None:
    """Fix the parts of a pretrained backbone that cost the most to train and change the least."""
    backbone = network.backbone
    known = getattr(backbone, "feature_info", [])
    stages = [stage["module"] for stage in known if stage["reduction"] <= recipe.freeze_to_stride]
    if stages:
        pretrained = network.pretrained_modules()
        last = [m for m in backbone.get_submodule(stages[-1]).modules() if m in pretrained][-1]
        for module in backbone.modules():  # timm lists them in the order that they run
            if module not in pretrained:
                continue
            if not any(module.children()) or isinstance(module, nn.BatchNorm2d):
                module.eval()
            for parameter in module.parameters(recurse=False):
                parameter.requires_grad_(False)
            if module is last:
                break
    if recipe.freeze_wide_depthwise:
        for convolution in filter(_is_wide, _depthwise(backbone)):
            convolution.weight.requires_grad_(False)


def avoid_slow_cpu_kernels(network: Network) -> None:
    """Work round PyTorch's slowest CPU paths. Only the rounding of results changes."""
    for convolution in _depthwise(network):
        learns_wide = _is_wide(convolution) and convolution.weight.requires_grad
        if learns_wide or convolution.stride != (1, 1):
            convolution.__class__ = _Float32Conv2d
    for module in network.modules():
        if type(module) is SqueezeExcite:
            module.__class__ = _PooledSqueezeExcite


class _Float32Conv2d(nn.Conv2d):
    """In bfloat16 the gradients of these depthwise convolutions take 4 to 20 times as long."""

    def forward(self, features: Tensor) -> Tensor:
        if not (torch.is_grad_enabled() and features.requires_grad):
            return super().forward(features)
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)


class _PooledSqueezeExcite(SqueezeExcite):
    """The gradient of `mean` comes channels-first, and slows each layer that it then meets."""

    def forward(self, features: Tensor) -> Tensor:
        pooled = global_average(features)
        gate: Tensor = self.gate(self.conv_expand(self.act1(self.conv_reduce(pooled))))
        return features * gate


def _depthwise(model: nn.Module) -> list[nn.Conv2d]:
    return [m for m in model.modules() if type(m) is nn.Conv2d and 1 < m.groups == m.in_channels]


def _is_wide(convolution: nn.Conv2d) -> bool:
    return max(convolution.kernel_size) > 3
