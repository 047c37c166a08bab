"""The recipes by name, and what a user may set in each."""

import math
from collections.abc import Mapping
from dataclasses import Field, fields
from typing import Any, Literal, get_args, get_origin

from mien.core.errors import SettingsError
from mien.models.trained import FRONTAL
from mien.pipeline import Mien
from mien.training.recipes.distil import Distil
from mien.training.recipes.frontal import Frontal
from mien.training.recipes.head import Head
from mien.training.recipes.identity import ArcFace, Joint
from mien.training.recipes.m_densenet import MDenseNet
from mien.training.recipes.recipe import Recipe
from mien.training.recipes.refine import Refine
from mien.training.recipes.siamese import Siamese
from mien.training.recipes.transfer import Adapt, Sge

RECIPES: dict[str, type[Recipe[Any]]] = {
    "head": Head,
    "m-densenet": MDenseNet,
    "sge": Sge,
    "refine": Refine,
    "adapt": Adapt,
    "arcface": ArcFace,
    "joint": Joint,
    "distil": Distil,
    FRONTAL: Frontal,
    "siamese": Siamese,
}
_RANGES = {
    "epochs": (1, 100_000),
    "batch_size": (2, 4096),
    "learning_rate": (1e-9, 10),
    "vote_weight": (0, 1),
    "hidden": (1, 4096),
    "margin": (0, 1.5),
}
_ANY_AMOUNT = 0, 2**32


def options_of(recipe: str, given: Mapping[str, object]) -> dict[str, Any]:
    """The recipe's defaults, with what was given in their place."""
    if recipe not in RECIPES:
        raise SettingsError(f"a recipe is one of {', '.join(RECIPES)}, not {recipe!r}")
    settable = {each.name: each for each in fields(RECIPES[recipe]) if _is_option(each)}
    options = {name: each.default for name, each in settable.items()}
    for name, value in given.items():
        if (option := settable.get(name.replace("-", "_"))) is None:
            raise SettingsError(f"{recipe} has no option {name!r}; it has {', '.join(settable)}")
        options[option.name] = _parsed(option, str(value))
    return options


def settled(
    recipe: str, given: Mapping[str, object], mien: Mien, *, has_footage: bool
) -> dict[str, Any]:
    """A run's options, which no later activation changes."""
    options = options_of(recipe, given)
    if RECIPES[recipe].footage == "needed" and not has_footage:
        raise SettingsError(f"{recipe} needs footage of your camera, as its --target")
    if RECIPES[recipe].footage == "refused" and has_footage:
        raise SettingsError(f"{recipe} learns only from labelled faces, and takes no --target")
    return RECIPES[recipe].settle(options, mien)


def _is_option(option: Field[Any]) -> bool:
    return option.type in (int, float, str) or get_origin(option.type) is Literal


def _parsed(option: Field[Any], text: str) -> Any:
    if option.type is str:
        return text
    if choices := {str(each): each for each in get_args(option.type)}:
        if text not in choices:
            raise SettingsError(f"{option.name} is one of {', '.join(choices)}, not {text!r}")
        return choices[text]
    least, most = _RANGES.get(option.name, _ANY_AMOUNT)
    try:
        number = int(text) if option.type is int else float(text)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        kind = "a whole number" if option.type is int else "a number"
        raise SettingsError(f"{option.name} is {kind} from {least:,} to {most:,}, not {text!r}")
    return number
