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
        sized = recipe.network.model_dump() | {"num_classes": len(task.class_names)}
        recipe = _without_untaught(recipe.with_network(sized), task.taught_outputs(examples))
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


def _without_untaught(recipe: Recipe, taught: set[str]) -> Recipe:
    """An output that nothing teaches would be noise that screening takes for a finding."""
    given = recipe.network.model_dump()
    options = full_options(**given)
    if options.get("masks") and "masks" not in taught:
        raise RetigradeError("these labels cannot teach masks; set masks=0")
    asked = options["outputs"]
    if not isinstance(asked, list | tuple):
        raise RetigradeError(f'outputs takes a list, such as ["logits", "score"], not {asked!r}')
    untaught = [name for name in ALL_OUTPUTS if name not in taught]
    kept = [name for name in asked if name not in untaught]
    if len(kept) == len(asked):
        return recipe
    if not {"logits", "score"} & set(map(str, kept)):
        raise RetigradeError("the loss weights leave none of the network's grade outputs to learn")
    return recipe.with_network(given | {"outputs": kept})
