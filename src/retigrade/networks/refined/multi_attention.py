"""Class-specific residual attention with several heads.

Wang et al., Scientific Reports 15:29266 (2025), after Zhu and Wu's CSRA (ICCV 2021).
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


def default_temperatures(heads: int) -> tuple[float, ...]:
    """1, 2, ... and last a true maximum; a lone head is soft."""
    return (1.0,) if heads == 1 else (*map(float, range(1, heads)), math.inf)


class MultiAttentionHead(nn.Module):
    """Scores each class at each position, then blends the mean score with the attended one.

    Each head has its own weights and temperature, and the heads' logits are added.
    """

    def __init__(
        self,
        channels: int,
        classes: int,
        temperatures: Sequence[float] = default_temperatures(5),
        lam: float = 0.2,
        normalise: bool = False,
    ) -> None:
        super().__init__()
        self.temperatures = tuple(temperatures)
        self.lam = lam
        self.normalise = normalise
        self.weight = nn.Parameter(0.01 * torch.randn(len(self.temperatures), classes, channels))

    def position_scores(self, features: Tensor) -> Tensor:
        """Signed scores [B, heads, classes, h, w]. Unlike attention, they can be low everywhere."""
        weight = functional.normalize(self.weight, dim=-1) if self.normalise else self.weight
        scores = functional.conv2d(features, weight.flatten(0, 1)[..., None, None])
        return torch.unflatten(scores.float(), 1, weight.shape[:2])

    def attention(self, scores: Tensor) -> Tensor:
        """Weights of the scores' shape that sum to 1 over positions."""
        heads = []
        for head, temperature in zip(scores.flatten(3).unbind(1), self.temperatures, strict=True):
            if math.isinf(temperature):
                positions = torch.arange(head.shape[-1], device=head.device)
                heads.append((positions == head.argmax(-1, keepdim=True)).to(head.dtype))
            else:
                heads.append((temperature * head).softmax(-1))
        return torch.stack(heads, dim=1).view_as(scores)

    def mean_attention(self, scores: Tensor) -> Tensor:
        """[B, classes, h, w], over the soft heads: a maximum's attention is a single position."""
        soft = [head for head, value in enumerate(self.temperatures) if math.isfinite(value)]
        attention = self.attention(scores)
        return (attention[:, soft] if soft else attention).mean(1)

    def pool(self, scores: Tensor) -> Tensor:
        attended = (self.attention(scores) * scores).sum((3, 4))
        return ((1 - self.lam) * scores.mean((3, 4)) + self.lam * attended).sum(1)

    def forward(self, features: Tensor) -> Tensor:
        return self.pool(self.position_scores(features))
