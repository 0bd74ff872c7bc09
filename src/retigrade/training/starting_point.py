"""The network that a run begins with: a fresh one, or an earlier model's."""

from collections.abc import Sequence
from pathlib import Path

from retigrade.datasets.example import Example
from retigrade.errors import RetigradeError
from retigrade.models.manifest import (
    Manifest,
)
from retigrade.networks import Network, create_network, full_options
from retigrade.networks.outputs import ALL_OUTPUTS
from retigrade.training.hardware import freeze
from retigrade.training.model_folder import load_network
from retigrade.training.recipe import Recipe
from retigrade.training.task import Task


def starting_point(
    recipe: Recipe, task: Task, examples: Sequence[Example], start_from: str | Path | None
) -> tuple[Network, Recipe, Manifest | None]:
    """The network, the recipe as it now describes that network, and any model that it came from."""
    parent = None
    if start_from is None:
        recipe = (
            _for_masks(recipe, task)
            if task.name == "masks"
            else _for_classes(recipe, task, examples)
        )
        network = create_network(**recipe.network.model_dump())
    else:
        network, parent = load_network(start_from)
        if parent.class_names != task.class_names:
            raise RetigradeError(f"{start_from} was trained for other classes than these labels")
        recipe = recipe.model_copy(update={"preprocessing": parent.preprocessing})
        recipe = recipe.with_network(parent.network)
    if parent or recipe.network.pretrained:  # freezing random weights would only cripple them
        freeze(network, recipe)
    return network, recipe, parent


def _for_masks(recipe: Recipe, task: Task) -> Recipe:
    options = full_options(recipe.network.name)
    if "masks" not in options:
        raise RetigradeError(
            f"the network {recipe.network.name} draws no masks; use --recipe lesions, vessels, "
            "landmarks or masks"
        )
    sized: dict[str, object] = {"masks": len(task.class_names)} | (
        {"outputs": []} if "outputs" in options else {}
    )
    return recipe.with_network(recipe.network.model_dump() | sized)


def _for_classes(recipe: Recipe, task: Task, examples: Sequence[Example]) -> Recipe:
    """An output that nothing teaches would be noise that screening takes for a finding."""
    if "outputs" not in full_options(recipe.network.name):
        raise RetigradeError(f"the network {recipe.network.name} only draws masks; set task=masks")
    given = recipe.network.model_dump()
    given["num_classes"] = len(task.class_names)
    options, taught = full_options(**given), task.taught_outputs(examples)
    if options.get("masks"):
        raise RetigradeError("these labels cannot teach masks; set masks=0")
    asked = options["outputs"]
    if not isinstance(asked, list | tuple):
        raise RetigradeError(f'outputs takes a list, such as ["logits", "score"], not {asked!r}')
    untaught = [name for name in ALL_OUTPUTS if name not in taught]
    kept = [name for name in asked if name not in untaught]
    if len(kept) == len(asked):
        return recipe.with_network(given)
    if not {"logits", "score"} & set(map(str, kept)):
        raise RetigradeError("the loss weights leave none of the network's grade outputs to learn")
    return recipe.with_network(given | {"outputs": kept})
