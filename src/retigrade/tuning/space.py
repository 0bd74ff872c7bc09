"""A recipe's search space, as Optuna sees it."""

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import Trial

from retigrade.errors import RetigradeError
from retigrade.networks import create_network
from retigrade.training.recipe import Recipe
from retigrade.training.search_space import Searched, Setting

_FIXED = ("task", "seed", "checks", "keep_best", "patience", "epochs", "steps")


def search_space(recipe: Recipe) -> dict[str, BaseDistribution]:
    """Refuses, before any trial, a key or a value that the recipe would not take."""
    if not recipe.search:
        raise RetigradeError("the recipe's [search] table leaves nothing to tune")
    for key, searched in recipe.search.items():
        rescales_masks = recipe.task == "masks" and key in ("size", "preprocessing.size")
        if key in _FIXED or rescales_masks:
            raise RetigradeError(f"{key} cannot be searched: it is the same in every trial")
        for value in searched.extremes:
            try:
                network = recipe.with_values({key: value}).network
                if network != recipe.network:
                    create_network(**network.model_copy(update={"pretrained": False}).model_dump())
            except RetigradeError as error:
                raise RetigradeError(f"search.{key} allows {value!r}, but {error}") from error
    return {key: _distribution(part, recipe.value_of(key)) for key, part in recipe.search.items()}


def own_values(recipe: Recipe) -> dict[str, Setting]:
    """The recipe as it stands, or as near to that as its space allows."""
    return {key: part.nearest(recipe.value_of(key)) for key, part in recipe.search.items()}


def suggest(trial: Trial, key: str, distribution: BaseDistribution) -> Setting | None:
    if isinstance(distribution, CategoricalDistribution):
        return trial.suggest_categorical(key, distribution.choices)
    if isinstance(distribution, IntDistribution):
        return trial.suggest_int(key, distribution.low, distribution.high, log=distribution.log)
    assert isinstance(distribution, FloatDistribution)
    return trial.suggest_float(key, distribution.low, distribution.high, log=distribution.log)


def _distribution(searched: Searched, present: object) -> BaseDistribution:
    if searched.choices:
        return CategoricalDistribution(searched.choices)
    if all(isinstance(value, int) for value in (present, searched.low, searched.high)):
        return IntDistribution(int(searched.low), int(searched.high), searched.log)
    return FloatDistribution(searched.low, searched.high, searched.log)
