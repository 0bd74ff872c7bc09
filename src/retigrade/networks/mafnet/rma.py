"""MAFNet's relational multi-head attention, with the class maps of He et al.'s CABNet."""

import torch
from torch import Tensor, nn

from retigrade.errors import RetigradeError
from retigrade.networks.layers.squeeze_excite import SqueezeExcite
from retigrade.networks.layers.watched import Watched


class RMA(Watched):
    """Gates its input by class-wise maps. No loss ties a map to its class, so none is evidence."""

    def __init__(self, channels: int, classes: int, per_class: int = 5, heads: int = 5) -> None:
        super().__init__()
        width = classes * per_class
        if width % heads:
            raise RetigradeError(
                f"RMA's {heads} heads must divide {classes} classes x {per_class} channels"
            )
        self.classes = classes
        self.heads = heads
        self.project = nn.Sequential(
            nn.Conv2d(channels, width, 1, bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(),
            SqueezeExcite(width),
        )
        self.query, self.key, self.value, self.merge = (nn.Linear(width, width) for _ in range(4))
        self.expand = nn.Conv2d(classes, channels, 1)
        for parameter in self.expand.parameters():
            nn.init.zeros_(parameter)

    def attention(self, tokens: Tensor) -> Tensor:
        """[B, heads, positions, positions], from tokens [B, positions, width]."""
        query, key = self._by_head(self.query(tokens)), self._by_head(self.key(tokens))
        attention: Tensor = (query @ key.mT * query.shape[-1] ** -0.5).softmax(-1)
        return attention

    def gate(self, features: Tensor) -> Tensor:
        tokens = self.project(features).flatten(2).mT
        attended = self.attention(tokens) @ self._by_head(self.value(tokens))
        related = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        by_class = related.mT.unflatten(1, (self.classes, -1))
        class_scores = by_class.amax(3).mean(2, keepdim=True)
        class_maps = (class_scores * by_class.mean(2)).unflatten(2, features.shape[2:])
        gate: Tensor = 2 * self.expand(class_maps).float().sigmoid()
        return gate

    def forward(self, features: Tensor) -> Tensor:
        return self.add(features, features * (self.gate(features) - 1))

    def _by_head(self, tokens: Tensor) -> Tensor:
        return torch.unflatten(tokens, 2, (self.heads, -1)).transpose(1, 2)
