import math

import pytest
import torch
from torch.testing import assert_close

from retigrade.networks.refined import MultiAttentionHead
from retigrade.networks.refined.multi_attention import default_temperatures

FEATURES = torch.randn(2, 8, 3, 4, generator=torch.Generator().manual_seed(0))


def head(*temperatures, **options):
    torch.manual_seed(0)
    built = MultiAttentionHead(8, 5, temperatures, **options)
    torch.nn.init.normal_(built.weight)
    return built


def position_scores():
    return head(1).position_scores(FEATURES)[:, 0].flatten(2)


def test_default_temperatures_end_in_a_maximum():
    assert default_temperatures(1) == (1,)
    assert default_temperatures(5) == (1, 2, 3, 4, math.inf)


def test_attention_is_a_distribution_over_positions():
    built = head(1, 3, math.inf)
    attention = built.attention(built.position_scores(FEATURES))
    assert (attention >= 0).all()
    assert_close(attention.sum((3, 4)), torch.ones(2, 3, 5))
    assert set(attention[:, -1].unique().tolist()) == {0, 1}


def test_the_limits_are_average_and_max_pooling():
    mean, highest = position_scores().mean(2), position_scores().amax(2)
    assert_close(head(1, lam=0)(FEATURES), mean)
    assert_close(head(1e-7)(FEATURES), mean)
    assert_close(head(math.inf, lam=1)(FEATURES), highest)
    assert_close(head(1e4, lam=1)(FEATURES), highest)


def test_logits_rise_with_temperature_from_the_mean_towards_the_maximum():
    rising = [head(temperature)(FEATURES) for temperature in (0.5, 1, 4, math.inf)]
    chain = torch.stack([position_scores().mean(2), *rising, position_scores().amax(2)])
    assert (chain.diff(dim=0) >= -1e-5).all()


def test_the_order_of_positions_is_ignored():
    built = head(1, math.inf)
    shuffled = FEATURES.flatten(2)[..., torch.randperm(12)].view_as(FEATURES)
    assert_close(built(shuffled), built(FEATURES))


def test_blending_scores_equals_blending_features():
    built, vectors = head(2), FEATURES.flatten(2)
    attended = (2 * position_scores()).softmax(2) @ vectors.mT
    blended = 0.8 * vectors.mean(2)[:, None] + 0.2 * attended
    assert_close(built(FEATURES), (blended * built.weight[0]).sum(2))


def test_normalised_weights_ignore_their_scale():
    built = head(1, 2, normalise=True)
    before = built(FEATURES)
    built.weight.data[:, 2] *= 7
    assert_close(built(FEATURES), before)


@pytest.mark.parametrize(
    ("temperatures", "expected"),
    [([1], 1.69853), ([2], 1.76896), ([math.inf], 1.8), ([1, 2], 1.69853 + 1.76896)],
)
def test_worked_values(temperatures, expected):
    scores = torch.arange(4.0).view(2, 2).expand(1, len(temperatures), 1, 2, 2)
    assert head(*temperatures).pool(scores).item() == pytest.approx(expected, abs=1e-5)
