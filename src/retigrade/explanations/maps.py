"""Look inside a network, for one prepared image [1, 3, H, W]."""

import torch
from torch import Tensor

from retigrade.networks import Network
from retigrade.networks.refined import MultiAttentionHead, RefinedCNN
from retigrade.networks.vcanet import SparseAutoencoder


def grad_cam(network: Network, image: Tensor, class_index: int) -> Tensor:
    """Selvaraju et al., 2017: the last map's channels, weighted by their mean gradients."""
    maps: list[Tensor] = []
    layer = network.get_submodule(network.cam_layer)
    with layer.register_forward_hook(lambda _, __, output: maps.append(output)):
        logit = network(image.clone().requires_grad_())[0, class_index]
    (gradient,) = torch.autograd.grad(logit, maps[0])
    return (gradient.mean((2, 3), keepdim=True) * maps[0]).sum(1).relu()[0].detach()


@torch.no_grad()
def class_attention(network: Network, image: Tensor) -> Tensor | None:
    """[K, h, w], if the network has a multi-attention head."""
    if not (isinstance(network, RefinedCNN) and isinstance(network.head, MultiAttentionHead)):
        return None
    scores = network.head.position_scores(network.forward_features(image))
    return network.head.mean_attention(scores)[0, : network.layout.class_rows]


@torch.no_grad()
def autoencoder_features(network: Network, image: Tensor) -> tuple[Tensor, Tensor] | None:
    """The code [channels, h, w] and the picture rebuilt from it, if there is an autoencoder."""
    for autoencoder in network.parts(SparseAutoencoder):
        code = autoencoder(image)
        return code[0], autoencoder.decoder(code)[0]
    return None
