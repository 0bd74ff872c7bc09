"""The studies that test the three papers' claims. Each is a list of recipes to compare."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from retigrade.errors import RetigradeError
from retigrade.training.recipe import Recipe, load_recipe

_METHODS = ("refined", "mafnet", "vcanet")
_REFINEMENTS = {"stem": "space_to_depth", "SE": "squeeze_excite", "attention": "attention"}
_MAFNET_MODULES = {"SA": "shuffle_attention", "HGCM": "hgcm", "MSAM": "msam", "RMA": "rma"}
_VCANET_PARTS = {"autoencoder": "autoencoder", "noise": "noise", "V2": "v2", "V4": "v4", "IT": "it"}
_FROZEN_FEATURES = (
    "backbone=mobilenetv3_large_100.ra_in1k",
    "space_to_depth=false",
    "squeeze_excite=false",
    "freeze_to_stride=32",
    "new_learning_rate=1e-3",
    "size=224",
    "steps=300",
    "checks=1",
)


@dataclass(frozen=True)
class Arm:
    name: str
    recipe: Recipe
    against: str = ""
    """The arm that this one's gain is measured from."""


@dataclass(frozen=True)
class Study:
    name: str
    question: str
    arms: list[Arm]
    distortions: bool = False


@dataclass(frozen=True)
class _Recipes:
    """The user's overrides come after a study's defaults, and before what makes an arm itself."""

    paper: bool
    overrides: Sequence[str]

    def __call__(self, method: str, *own: str, defaults: Sequence[str] = ()) -> Recipe:
        name = f"{method}-{'paper' if self.paper else 'cpu'}"
        return load_recipe(name, [*defaults, *self.overrides, *own])


def _switches(parts: dict[str, str], on: Iterable[str]) -> list[str]:
    return [f"{key}={str(part in on).lower()}" for part, key in parts.items()]


def _with_control(name: str, recipe: Recipe) -> list[Arm]:
    return [Arm(f"{name} plain", recipe.control()), Arm(name, recipe, f"{name} plain")]


def _backbones(recipes: _Recipes) -> list[Arm]:
    backbones = {
        "ResNet": "resnet50.a1_in1k" if recipes.paper else "resnet18.a1_in1k",
        "DenseNet": "densenet121.ra_in1k",
        "EfficientNet": "efficientnet_b0.ra_in1k",
        "MobileNet": "mobilenetv2_100.ra_in1k",
    }
    return [
        arm
        for family, backbone in backbones.items()
        for arm in _with_control(family, recipes("refined", f"backbone={backbone}"))
    ]


def _refined_ablation(recipes: _Recipes) -> list[Arm]:
    arms = []
    for flags in product((False, True), repeat=len(_REFINEMENTS)):
        on = [part for part, flag in zip(_REFINEMENTS, flags, strict=True) if flag]
        recipe = recipes("refined", *_switches(_REFINEMENTS, on))
        arms.append(Arm(" + ".join(on), recipe, "plain") if on else Arm("plain", recipe))
    return arms


def _mafnet_ablation(recipes: _Recipes) -> list[Arm]:
    def having(modules: Iterable[str]) -> Recipe:
        return recipes("mafnet", *_switches(_MAFNET_MODULES, modules))

    every = _MAFNET_MODULES.keys()
    return [
        Arm("plain", having(())),
        *(Arm(f"only {module}", having({module}), "plain") for module in every),
        Arm("whole", having(every), "plain"),
        *(Arm(f"without {module}", having(every - {module}), "whole") for module in every),
    ]


def _vcanet_ablation(recipes: _Recipes) -> list[Arm]:
    without = [
        Arm(f"without {part}", recipes("vcanet", f"{key}=false"), "vcanet")
        for part, key in _VCANET_PARTS.items()
    ]
    return [*_with_control("vcanet", recipes("vcanet")), *without]


def _heads(recipes: _Recipes) -> list[Arm]:
    frozen = () if recipes.paper else _FROZEN_FEATURES
    return [
        Arm(f"H = {n}", recipes("refined", f"heads={n}", defaults=frozen), "H = 1" if n > 1 else "")
        for n in range(1, 9)
    ]


def _mafnet_losses(recipes: _Recipes) -> list[Arm]:
    def alone(kept: str, dropped: str) -> Recipe:
        return recipes("mafnet", "dynamic_weighting=0", f"{kept}=1", f"{dropped}=0")

    return [
        Arm("fixed weights", recipes("mafnet", "dynamic_weighting=0")),
        Arm("cross-entropy", alone("class_loss_weight", "score_loss_weight"), "fixed weights"),
        Arm("squared error", alone("score_loss_weight", "class_loss_weight"), "fixed weights"),
        Arm("dynamic weights", recipes("mafnet"), "fixed weights"),
    ]


def _methods(recipes: _Recipes) -> list[Arm]:
    return [arm for method in _METHODS for arm in _with_control(method, recipes(method))]


STUDIES: dict[str, tuple[str, Callable[[_Recipes], list[Arm]]]] = {
    "backbones": ("Does refining help each family of backbone?", _backbones),
    "refined-ablation": ("Which of the refined CNN's three changes help?", _refined_ablation),
    "mafnet-ablation": ("Which of MAFNet's modules help?", _mafnet_ablation),
    "vcanet-ablation": ("Which of VCANet's parts help?", _vcanet_ablation),
    "heads": ("How many attention heads are best?", _heads),
    "mafnet-losses": ("Does weighting MAFNet's two losses dynamically help?", _mafnet_losses),
    "methods": ("How do the three methods and their plain backbones compare?", _methods),
    "robustness": (
        "Do the three methods withstand distortion better than plain backbones?",
        _methods,
    ),
}


def plan_study(name: str, *, paper: bool = False, overrides: Sequence[str] = ()) -> Study:
    if name not in STUDIES:
        known = ", ".join([*STUDIES, "optimizers"])
        raise RetigradeError(f"no study is called {name!r}; there are: {known}")
    question, arms = STUDIES[name]
    return Study(name, question, arms(_Recipes(paper, overrides)), name == "robustness")
