import copy
import math

import pytest
import timm
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close

from retigrade.errors import RetigradeError
from retigrade.networks import create_network
from retigrade.networks.backbones import create_backbone, take_stem
from retigrade.networks.layers.squeeze_excite import SqueezeExcite
from retigrade.networks.refined.gates import add_gates
from retigrade.networks.refined.space_to_depth import SpaceToDepthStem

FAMILIES = [
    "resnet10t",
    "densenet121",
    "mobilenetv2_050",
    "efficientnet_b0",
    "mobilenetv3_small_050",
]
IMAGES = functional.interpolate(
    torch.randn(4, 3, 8, 8, generator=torch.Generator().manual_seed(0)), 32, mode="bilinear"
)


def stem_of(backbone="resnet18", **options):
    torch.manual_seed(0)
    return SpaceToDepthStem(take_stem(create_backbone(backbone, False)), **options).eval()


def test_folding_loses_nothing_and_makes_a_strided_convolution():
    stem = stem_of()
    assert torch.equal(functional.pixel_shuffle(stem.fold(IMAGES), 4), IMAGES)
    strided = functional.conv2d(IMAGES, stem.conv.weight.view(64, 3, 4, 4), stem.conv.bias, 4)
    assert_close(stem.conv(stem.fold(IMAGES)), strided)
    assert stem(torch.zeros(1, 3, 448, 448)).shape == (1, 64, 112, 112)
    with pytest.raises(RetigradeError, match="use 32 px, not 33"):
        stem(torch.zeros(1, 3, 33, 33))


def test_a_seven_wide_convolution_has_an_exact_folded_form():
    kernel, fold = torch.randn(5, 3, 7, 7) / 10, stem_of("mobilenetv2_050").fold
    folded = functional.conv2d(
        functional.pad(fold(IMAGES), (2, 1, 2, 1)), fold(functional.pad(kernel, (1, 0, 1, 0)))
    )
    assert_close(folded, functional.conv2d(IMAGES, kernel, stride=2, padding=3))


@pytest.mark.parametrize(("backbone", "kernel"), [("resnet18", 1), ("mobilenetv2_050", 3)])
def test_the_fit_beats_a_random_stem(backbone, kernel):
    stem = stem_of(backbone, kernel=kernel, start="fit")
    old = stem.fade.old_features(IMAGES)
    random_error = functional.mse_loss(stem(IMAGES), old)
    stem.fit(IMAGES.split(2))
    assert functional.mse_loss(stem(IMAGES), old) < random_error / 4
    # The norm passes the fit through, whether it uses the batch's statistics or its own.
    assert_close(stem(IMAGES), stem.train()(IMAGES), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_new_stem_and_gates_start_with_the_original_features(name):
    options = {"zero_init_last": False} if "resnet" in name else {}
    backbone = timm.create_model(name, **options)
    for module in backbone.modules():  # real statistics, or the features would vanish
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1
    with torch.no_grad():
        backbone.forward_features(IMAGES)
        original = backbone.eval().forward_features(IMAGES)
        stem = SpaceToDepthStem(take_stem(backbone))
        add_gates(backbone, 16)
        assert_close(backbone.eval().forward_features(stem.eval()(IMAGES)), original)
    gates = sum(isinstance(module, SqueezeExcite) for module in backbone.modules())
    assert gates == {"resnet10t": 4, "densenet121": 4, "mobilenetv2_050": 17}.get(name, 0)


def test_the_fade_blends_linearly_and_then_drops_the_old_stem():
    stem = stem_of()
    old, finished = stem(IMAGES), copy.deepcopy(stem)
    finished.fade.advance(1)
    stem.fade.advance(0.25)
    assert_close(stem(IMAGES), 0.75 * old + 0.25 * finished(IMAGES))
    assert not finished.fade.has_old_stem
    assert stem.state_dict().keys() == stem_of(start="random").state_dict().keys()


def test_a_gate_learns_its_outer_layer_first():
    torch.manual_seed(0)
    gate, features = SqueezeExcite(32, start_as_identity=True), torch.randn(2, 32, 3, 3)
    optimiser = torch.optim.SGD(gate.parameters(), 0.1)
    for step in (1, 2):
        optimiser.zero_grad()
        gate(features).square().mean().backward()
        assert gate.excite.weight.grad.any()
        assert gate.squeeze.weight.grad.any() == (step == 2)
        optimiser.step()
    factors = gate(features) / features
    assert ((factors > 0) & (factors < 2)).all()
    assert_close(factors, factors[..., :1, :1].expand_as(factors))


def test_the_cost_on_resnet50():
    with torch.device("meta"):
        network = create_network("refined", outputs=["logits"])
    gates = network.parts(SqueezeExcite)
    assert sum(p.numel() for gate in gates for p in gate.parameters()) == 2_530_992
    assert network.head.weight.numel() == 51_200


def test_class_maps_and_listed_temperatures():
    network = create_network(
        "refined", backbone="resnet10t", temperatures=[0.5, 2, "max"], class_maps=True
    )
    assert network.head.temperatures == (0.5, 2, math.inf)
    outputs = network.forward_outputs(torch.randn(2, 3, 64, 96))
    assert outputs["attention"].shape == outputs["class_scores"].shape == (2, 5, 2, 3)
    assert_close(outputs["attention"].sum((2, 3)), torch.ones(2, 5))
