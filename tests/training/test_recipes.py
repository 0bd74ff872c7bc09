import numpy as np
import pytest
import torch

from retigrade.models.runtime import Graph
from retigrade.networks import create_network
from retigrade.training.model_folder import load_network
from retigrade.training.recipe import load_recipe
from retigrade.training.train import train

OUTPUTS = {
    "plain": {"logits", "score"},
    "refined-paper": {"logits", "attention", "class_scores"},
    "refined-cpu": {"logits", "score", "heat_map", "attention", "class_scores"},
    "mafnet-paper": {"logits", "score"},
    "mafnet-cpu": {"logits", "score"},
    "vcanet-paper": {"logits"},
    "vcanet-cpu": {"logits", "score"},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", OUTPUTS)
def test_each_recipe_trains_and_exports(name, spotted_discs, tmp_path):
    recipe = load_recipe(name, ["pretrained=false", "batch_size=2", "steps=3", "checks=1"])
    manifest = train(spotted_discs, recipe, tmp_path / "model")
    assert manifest.training.steps == 3

    torch.manual_seed(recipe.seed)
    fresh, (trained, _) = create_network(**manifest.network), load_network(tmp_path / "model")
    before, after = (next(n.head.parameters()).half() for n in (fresh, trained))
    assert not torch.equal(before, after)

    size = recipe.preprocessing.size
    graph = Graph((tmp_path / "model" / "model.onnx").read_bytes())
    outputs = graph.run(np.zeros((3, size, size), np.float32))
    assert set(outputs) == OUTPUTS[name]
    assert all(np.isfinite(values).all() for values in outputs.values())
