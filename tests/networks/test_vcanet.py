import math

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from retigrade.errors import RetigradeError
from retigrade.networks import create_network
from retigrade.networks.vcanet.autoencoder import SparseAutoencoder, sparsity_penalty
from retigrade.networks.vcanet.blocks import Blocks
from retigrade.networks.vcanet.gabor import GaborBank, add_neuronal_noise
from retigrade.networks.vcanet.it import IT
from retigrade.networks.vcanet.receptive_fields import ReceptiveFields, draw_receptive_fields
from retigrade.networks.vcanet.v4 import V4
from retigrade.photos.preprocessing import Preprocessing


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def bank(seed=0):
    return GaborBank(draw_receptive_fields(32, seed)).eval()


def test_enhancement_raises_contrast_and_keeps_the_surround_black():
    crop = np.random.default_rng(0).integers(100, 140, (16, 16, 1), np.uint8)
    crop = crop.repeat(8, 0).repeat(8, 1).repeat(3, 2)
    crop[:16] = 0
    values = Preprocessing(enhancement="clahe").prepare(crop)
    assert values.dtype == np.float32
    assert (values[:, :16] == -1).all()
    assert values.max() <= 1
    assert values[:, 16:].std() > crop[16:].std() / 127.5


def test_the_sparsity_penalty_is_least_at_its_target():
    penalties = [sparsity_penalty(torch.full((1, 2, 2, 2), q)) for q in (0.05, 0.0, 0.02, 0.5, 1.0)]
    assert penalties[0].item() == pytest.approx(0, abs=1e-6)
    assert all(1e-3 < penalty < math.inf for penalty in penalties[1:])


def test_training_makes_the_code_sparse():
    autoencoder, images = SparseAutoencoder(), 0.1 * torch.randn(2, 3, 16, 16)
    assert autoencoder(images).mean() > 0.4
    optimiser = torch.optim.Adam(autoencoder.parameters(), 1e-2)
    for _ in range(60):
        optimiser.zero_grad()
        autoencoder.loss(images).backward()
        optimiser.step()
    assert autoencoder(images).mean().item() == pytest.approx(0.05, abs=0.05)


def test_a_seed_fixes_the_bank_and_nothing_in_it_learns():
    images = torch.randn(1, 3, 32, 32)
    assert torch.equal(bank(1)(images), bank(1)(images))
    assert not torch.equal(bank(1)(images), bank(2)(images))
    assert not list(bank().parameters())


def test_filters_follow_the_primate_histograms():
    fields = draw_receptive_fields(4000, 0)
    counts = np.histogram(fields.frequency * 28, [0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6])[0]
    assert counts / 4000 == pytest.approx(np.array([4, 4, 8, 25, 32, 26, 28]) / 127, abs=0.03)
    assert min(fields.width.min(), fields.length.min()) >= 0.1
    assert np.corrcoef(np.log(fields.width), np.log(fields.frequency))[0, 1] > 0.65


def test_each_filter_reads_one_colour():
    one_colour = torch.eye(3)[..., None, None] * torch.randn(64, 64)
    responds = (bank()(one_colour) - bank()(torch.zeros(3, 3, 64, 64))).flatten(2).any(2)
    assert responds.sum(0).tolist() == [1] * 32


def test_gradients_are_finite_on_black():
    black = torch.zeros(1, 3, 16, 16, requires_grad=True)
    bank().train()(black).sum().backward()
    assert black.grad.isfinite().all()


def test_noise_has_a_variance_equal_to_its_mean():
    spikes = 0.35 * add_neuronal_noise(torch.full((100_000,), (100 - 0.07) / 0.35)) + 0.07
    assert (spikes.mean().item(), spikes.var().item()) == pytest.approx((100, 100), rel=0.02)


@pytest.mark.parametrize("phase", [0, 0.7, math.pi / 2, 4])
def test_a_complex_cell_ignores_phase(phase):
    fields = ReceptiveFields(*(np.full(2, value) for value in (0.0, 0.15, 0.5, 0.5, 0.3, 0)))
    grating = torch.cos(2 * math.pi * 0.15 * torch.arange(48) + phase).expand(1, 3, 48, 48)
    response = GaborBank(fields, noise=False)(grating)[0, 1, 6, 6] / 25
    assert response.item() == pytest.approx(0.3534, abs=2e-4)


def test_shapes_at_full_size():
    expected = {
        "v1.autoencoder": (16, 56),
        "v1.gabor": (512, 56),
        "v1.layers.0": (64, 56),
        "v1.layers.1": (128, 56),
        "v1": (64, 56),
        "v2": (128, 28),
        "v4": (256, 14),
        "it.bottleneck": (128, 14),
        "it": (64, 56),
        "masks": (2, 224),
        "head.hidden": (156,),
    }
    network, seen = create_network("vcanet", masks=2).eval(), {}
    for name in expected:
        network.get_submodule(name).register_forward_hook(
            lambda _, __, output, name=name: seen.update({name: output.shape[1:3]})
        )
    with torch.no_grad():
        assert list(network.forward_outputs(torch.zeros(1, 3, 224, 224))) == ["logits", "masks"]
    assert seen == expected


def test_v4_gates_lie_between_0_and_1():
    area, features = V4(4, 16, 5, 0.1, Blocks()), torch.randn(2, 16, 4, 4)
    for gate in (area.channel_attention.gate(features), area.spatial_gate(features)):
        assert ((gate > 0) & (gate < 1)).all()


def test_it_responds_to_each_area():
    inputs = [torch.randn(2, 4, side, side, requires_grad=True) for side in (8, 4, 2)]
    IT((4, 4, 4), 2, Blocks(scale=0.1))(*inputs).square().sum().backward()
    assert all(area.grad.any() for area in inputs)


def test_only_training_is_random_and_odd_sizes_are_refused():
    network = create_network("vcanet", backbone="resnet10t", width=0.1, gabor_channels=8)
    images = torch.randn(2, 3, 48, 64)
    assert not torch.equal(network.v1(images), network.v1(images))
    assert_close(network.eval()(images), network(images), rtol=0, atol=0)
    with pytest.raises(RetigradeError, match="use 48 px, not 50"):
        network(torch.randn(1, 3, 50, 50))
