import pytest
import torch
from torch import nn
from torch.testing import assert_close

from retigrade.errors import RetigradeError
from retigrade.networks import create_network
from retigrade.networks.mafnet.hgcm import HGCM
from retigrade.networks.mafnet.msam import MSAM
from retigrade.networks.mafnet.rma import RMA
from retigrade.networks.mafnet.shuffle_attention import ShuffleAttention, shuffle_channels


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_it_starts_as_its_backbone():
    network = create_network("mafnet", backbone="convnext_atto").eval()
    control = create_network("plain", backbone="convnext_atto", outputs=["logits", "score"]).eval()
    assert not control.load_state_dict(network.state_dict(), strict=False).missing_keys
    images = torch.randn(2, 3, 64, 96)
    assert_close(network.forward_features(images), control.forward_features(images))
    outputs = network.forward_outputs(images)
    assert_close(outputs, control.forward_outputs(images))
    assert outputs["score"].shape == (2,)
    assert isinstance(network.backbone.pooled_norm, nn.LayerNorm)


def test_every_weight_learns_by_the_third_step_on_a_batch_of_one():
    network = create_network("mafnet", backbone="convnext_atto", drop_path=0)
    optimiser, images = torch.optim.Adam(network.parameters()), torch.randn(1, 3, 64, 96)
    weights = {name: weight for name, weight in network.named_parameters() if weight.ndim > 1}
    for step in (1, 2, 3):
        optimiser.zero_grad()
        network(images).square().sum().backward()
        if step == 1:
            assert not weights["neck.hgcm.module.narrow.0.weight"].grad.any()
            assert list(network.activity().values()) == [0] * 5
        optimiser.step()
    assert [name for name, weight in weights.items() if not weight.grad.any()] == []
    assert min(network.activity().values()) > 0


def test_hgcm_gates_and_weights():
    module, narrowed = HGCM(16), torch.randn(2, 4, 7, 9)
    nn.init.normal_(module.preference)
    assert module.scale_weights().sum().item() == pytest.approx(1)
    for scale in module.scales:
        gate = scale.gate(scale.context(narrowed))
        assert gate.shape == (2, 1, 7, 9)
        assert ((gate > 0) & (gate < 1)).all()
    whole = module.scales[0].context(narrowed)
    assert_close(whole, whole[..., :1, :1].expand_as(whole))


def test_hgcm_reaches_the_opposite_corner_and_takes_a_small_map():
    module, features = HGCM(16).eval(), torch.randn(1, 16, 14, 14)
    changed = features.clone()
    changed[..., 0, 0] += 50
    assert (module(changed) - module(features))[..., -1, -1].abs().max() > 1e-4
    assert module(torch.randn(1, 16, 2, 3)).shape == (1, 16, 2, 3)


def test_msam_weighs_scales_by_image():
    module, features = MSAM(64), torch.randn(2, 64, 4, 4)
    assert_close(module.scale_weights(features), torch.full((2, 4, 1, 1), 0.25))
    nn.init.normal_(module.choose.weight)
    weights = module.scale_weights(features).flatten(1)
    assert_close(weights.sum(1), torch.ones(2))
    assert not torch.allclose(weights[0], weights[1])
    with pytest.raises(RetigradeError, match="multiple of 64"):
        MSAM(96)


@pytest.mark.parametrize(("index", "kernel"), list(enumerate([3, 5, 7, 9])))
def test_an_msam_branch_sees_its_own_channels_through_its_own_kernel(index, kernel):
    module, blank = MSAM(64), torch.zeros(1, 64, 11, 11)
    impulse = blank.clone()
    impulse[:, 16 * index : 16 * (index + 1), 5, 5] = 1

    def response():
        return torch.cat(module.scale_features(impulse)) - torch.cat(module.scale_features(blank))

    assert response().flatten(1).any(1).tolist() == [branch == index for branch in range(4)]
    nn.init.zeros_(module.branches[index][1].excite.weight)
    reached = response()[index].any(0).nonzero() - 5
    assert (len(reached), reached.abs().max()) == (kernel**2, kernel // 2)


def test_rma():
    module, features = RMA(16, 5).eval(), torch.randn(2, 16, 3, 4)
    assert_close(module.attention(torch.randn(2, 12, 25)).sum(3), torch.ones(2, 5, 12))
    assert torch.equal(module(features), features)
    nn.init.normal_(module.expand.weight, std=3)
    gate = module.gate(features)
    assert ((gate > 0) & (gate < 2) & (gate != 1)).all()
    order = torch.randperm(12)

    def permute(maps):
        return maps.flatten(2)[..., order].view_as(maps)

    assert_close(module(permute(features)), permute(module(features)))
    with pytest.raises(RetigradeError, match="must divide"):
        RMA(16, 5, heads=4)


def test_shuffle_attention():
    channels = torch.arange(6).view(1, 6, 1, 1)
    assert shuffle_channels(channels).flatten().tolist() == [0, 3, 1, 4, 2, 5]
    module, features = ShuffleAttention(32, groups=4), torch.randn(2, 32, 3, 5)
    assert_close(module(features), 0.731059 * shuffle_channels(features))
    assert sum(parameter.numel() for parameter in module.parameters()) == 3 * 32 // 4
