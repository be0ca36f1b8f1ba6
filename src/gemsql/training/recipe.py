"""Training recipes: the TOML files in recipes/, or the user's own."""

import itertools
import os
import tomllib
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any

from gemsql.errors import GemsqlError

BUILT_IN = ("default", "instant", "paper", "large")
_CHOICES = {"template": ("t1", "t2"), "teacher": ("evidence", "promptem")}
_SHARES = ("pseudo_label_share", "prune_share")
# These decide what is built, so they cannot vary between the candidates of one search.
_NOT_SEARCHABLE = ("gate", "evidence", "promptem", "prompt_pairs_per_row", "unlabelled_pairs", "search")
MIN_TOKENS = 24


@dataclass(frozen=True)
class Recipe:
    """recipes/default.toml explains each key."""

    name: str
    gate: bool
    evidence: bool
    promptem: bool
    backbone: str
    max_tokens: int
    prompt_pairs_per_row: float
    prompt_tuning: bool
    template: str
    continuous: bool
    match_words: list[str]
    mismatch_words: list[str]
    mark_shared: bool
    self_training: bool
    teacher: str
    teacher_epochs: int
    student_epochs: int
    pseudo_label_share: float
    unlabelled_pairs: int
    dropout_passes: int
    pruning: bool
    prune_every: int
    prune_share: float
    prune_passes: int
    learning_rate: float
    batch_size: int
    train_embeddings: bool
    search: dict[str, list[Any]]

    def variants(self) -> list[Recipe]:
        combinations = itertools.product(*self.search.values())
        return [replace(self, **dict(zip(self.search, values, strict=True))) for values in combinations]


def load_recipe(recipe: str | os.PathLike[str]) -> Recipe:
    recipe = os.fspath(recipe)
    defaults, own = _read("default"), _read(recipe)
    base = own.pop("extends", "default")
    if base not in BUILT_IN:
        raise GemsqlError(f"The recipe {recipe} extends {base!r}. It can extend: {', '.join(BUILT_IN)}.")
    for key, value in own.items():
        _check(recipe, key, value, defaults)
    for key, values in own.get("search", {}).items():
        if key in _NOT_SEARCHABLE or not isinstance(values, list) or not values:
            raise GemsqlError(
                f"In the recipe {recipe}, [search] {key} must be a list of values for a PromptEM setting."
            )
        for value in values:
            _check(recipe, key, value, defaults)
    loaded = Recipe(Path(recipe).stem, **defaults | _read(base) | own)
    if not (loaded.evidence or loaded.promptem):
        raise GemsqlError(f"The recipe {recipe} switches off both evidence and promptem. Keep at least one.")
    return loaded


def _read(recipe: str) -> dict[str, Any]:
    file = resources.files("gemsql.recipes") / f"{recipe}.toml" if recipe in BUILT_IN else Path(recipe)
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise GemsqlError(
            f"There is no recipe {recipe!r}. Use {', '.join(BUILT_IN)}, or a TOML file's path."
        ) from error
    except ValueError as error:
        raise GemsqlError(f"The recipe {recipe} is not valid TOML: {error}") from error


def _check(recipe: str, key: str, value: Any, defaults: dict[str, Any]) -> None:
    if key not in defaults:
        raise GemsqlError(f"The recipe {recipe} has an unknown key {key!r}. The keys are: {', '.join(defaults)}.")
    kind, wanted = type(defaults[key]), None
    if type(value) is not kind and (kind, type(value)) != (float, int):
        wanted = f"like {defaults[key]!r}"
    elif key in _CHOICES and value not in _CHOICES[key]:
        wanted = " or ".join(map(repr, _CHOICES[key]))
    elif key in _SHARES and not 0 < value < 1:
        wanted = "between 0 and 1"
    elif key == "max_tokens" and value < MIN_TOKENS:
        wanted = f"at least {MIN_TOKENS}"
    elif kind in (int, float) and not value > 0:
        wanted = "above 0"
    elif kind is list and not (value and all(isinstance(word, str) and word.strip() for word in value)):
        wanted = "a list of words"
    if wanted:
        raise GemsqlError(f"In the recipe {recipe}, {key} must be {wanted}, not {value!r}.")
