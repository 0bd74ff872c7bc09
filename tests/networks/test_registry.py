import pytest
import torch

from retigrade.errors import RetigradeError
from retigrade.networks import create_network
from retigrade.networks.outputs import OutputLayout
from retigrade.training.recipe import load_recipe

SMALL = {
    "plain": {"backbone": "test_resnet"},
    "refined": {"backbone": "test_resnet"},
    "mafnet": {"backbone": "test_convnext", "shuffle_groups": 4},
    "vcanet": {"backbone": "test_resnet", "width": 0.1, "gabor_channels": 8},
}
SWITCHES = {
    "refined": ["space_to_depth", "squeeze_excite", "attention"],
    "mafnet": ["shuffle_attention", "hgcm", "msam", "rma"],
    "vcanet": ["autoencoder", "v2", "v4", "it"],
}


def small(name, **options):
    return create_network(name, **SMALL[name] | options)


def size(network):
    return sum(parameter.numel() for parameter in network.parameters())


@pytest.mark.parametrize("name", SMALL)
def test_any_number_of_classes_and_a_map_for_grad_cam(name):
    network, maps = small(name, num_classes=8).eval(), []
    network.get_submodule(network.cam_layer).register_forward_hook(lambda *a: maps.append(a[-1]))
    logits = network(torch.randn(2, 3, 64, 64))
    (gradient,) = torch.autograd.grad(logits[:, 0].sum(), maps)
    assert logits.shape == (2, 8)
    assert gradient.shape[2:] == (2, 2)
    assert gradient.any()


@pytest.mark.parametrize(
    ("name", "switch"), [(name, switch) for name in SWITCHES for switch in SWITCHES[name]]
)
def test_each_part_has_a_switch(name, switch):
    network = small(name, **{switch: False})
    assert size(network) != size(small(name))
    assert network(torch.randn(2, 3, 64, 64)).shape == (2, 5)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("plain", {"heads": 2}, "no such setting"),
        ("plain", {"outputs": ["dme"]}, "must include"),
        ("plain", {"backbone": "nothing"}, "no backbone"),
        ("refined", {"backbone": "test_convnext"}, "cannot replace the stem"),
        ("refined", {"temperatures": [0]}, "greater than 0"),
        ("mafnet", {"backbone": "test_resnet"}, "needs a ConvNeXt"),
        ("mafnet", {"order": ["rma", "rma", "msam"]}, "once"),
        ("mafnet", {"shuffle_groups": 7}, "to divide"),
        ("vcanet", {"backbone": "test_efficientnet"}, "ResNet or a DenseNet"),
        ("vcanet", {"masks": 1, "it": False}, "come from IT"),
        ("vcanet", {"it_depth": 5}, "it_depth"),
    ],
)
def test_bad_options_are_explained(name, options, message):
    with pytest.raises(RetigradeError, match=message):
        small(name, **options)


def test_without_class_rows_the_logits_follow_the_score():
    outputs = OutputLayout(5, ["score"]).split(torch.tensor([[0.2], [2.7], [9.0]]))
    assert outputs["logits"].argmax(1).tolist() == [0, 3, 4]


def test_the_grader_recipe_adds_only_the_attention_head():
    options = load_recipe("grader", ["pretrained=false"]).network.model_dump()
    network = create_network(**options)
    assert [key for key in network.state_dict() if "backbone" not in key] == ["head.weight"]
    assert network.head.weight.shape == (5, 7, 960)
    outputs = network.forward_outputs(torch.randn(2, 3, 64, 64))
    assert list(outputs) == ["logits", "score", "dme", "heat_map"]


@pytest.mark.parametrize("name", ["refined-cpu", "mafnet-cpu", "vcanet-cpu"])
def test_a_control_differs_only_in_the_added_parts(name):
    recipe = load_recipe(name, ["pretrained=false"])
    control = recipe.control()
    assert control.model_dump(exclude={"network"}) == recipe.model_dump(exclude={"network"})
    assert (control.network.name, control.network.backbone) == ("plain", recipe.network.backbone)
    own, bare = (
        set(create_network(**r.network.model_dump()).forward_outputs(torch.randn(2, 3, 64, 64)))
        for r in (recipe, control)
    )
    assert own - {"heat_map", "attention", "class_scores"} == bare
