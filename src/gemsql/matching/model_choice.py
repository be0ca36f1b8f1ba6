"""Finds the stored model that fits two records, and which side each one is."""

import re
import threading
from collections import OrderedDict
from pathlib import Path

import pyarrow as pa

from gemsql.errors import GemsqlError
from gemsql.matching.model import Model, layout_of, load_model
from gemsql.records.fields import FieldLayout
from gemsql.runtime.store import model_names, read_manifest

# A record's columns, TEXT for a bare value, or OPEN for JSON and maps, whose keys vary by row.
Shape = frozenset[str] | str
TEXT, OPEN = "text", "open"
LOADED_MODELS = 4

_lock = threading.Lock()
_loaded: OrderedDict[tuple[str, str, str], Model] = OrderedDict()


def shape_of(kind: pa.DataType, is_json: bool = False) -> Shape:
    if is_json or pa.types.is_map(kind) or pa.types.is_null(kind):
        return OPEN
    return frozenset(field.name.casefold() for field in kind) if pa.types.is_struct(kind) else TEXT


def open_model(store: Path, name: str, device: str = "auto") -> Model:
    """The model as it is stored now; its files are read again only when it has changed."""
    manifest = read_manifest(store, name)
    if "kind" in manifest:
        raise GemsqlError(f"{name!r} in {store} is an {manifest['kind']}, and no matcher. `gemsql models` lists them.")
    key = (name, manifest["checksum"], device)
    with _lock:
        if key not in _loaded:
            _loaded[key] = load_model(store, name, device)
            if len(_loaded) > LOADED_MODELS:
                _loaded.popitem(last=False)
        _loaded.move_to_end(key)
        return _loaded[key]


def find_model(store: Path, name: str | None, a: Shape, b: Shape, device: str = "auto") -> tuple[Model, bool]:
    """The model, and whether `a` is its right side."""
    if name and re.fullmatch(r"[01]?\.\d+", name) and not (store / name).exists():
        raise GemsqlError(f"The argument after the two records names a model. Write threshold := {name}.")
    model = open_model(store, _only_fit(store, a, b) if name is None else name, device)
    layout = model.cascade.layout
    straight, crossed = _missing(layout, a, b), _missing(layout, b, a)
    if straight and crossed:
        raise GemsqlError(f"The model {model.name!r} does not fit: {_misfit(layout, a, b)}")
    # JSON can pass for any side, so a bare value or the exact columns of the other argument decide.
    return model, bool(straight) or (not crossed and _spare(layout, b, a) < _spare(layout, a, b))


def any_model_fits(store: Path, a: Shape, b: Shape) -> bool:
    """A damaged model might, and `find_model` then says what is wrong with it."""
    try:
        manifests = [read_manifest(store, name) for name in model_names(store)]
        layouts = [layout_of(manifest) for manifest in manifests if "kind" not in manifest]
    except GemsqlError:
        return True
    return any(not (_missing(layout, a, b) and _missing(layout, b, a)) for layout in layouts)


def _only_fit(store: Path, a: Shape, b: Shape) -> str:
    layouts, unreadable = {}, ""
    for name in model_names(store):
        try:
            if "kind" not in (manifest := read_manifest(store, name)):
                layouts[name] = layout_of(manifest)
        except GemsqlError as error:
            unreadable += f"\n  {name}: {error}"
    fitting = [name for name, layout in layouts.items() if not (_missing(layout, a, b) and _missing(layout, b, a))]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise GemsqlError(
            f"Several models in {store} fit these columns: {', '.join(fitting)}. "
            f"Name one, as in gem_match(a, b, model := '{fitting[0]}') or --model {fitting[0]}."
        )
    reasons = "".join(f"\n  {name}: {_misfit(layout, a, b)}" for name, layout in layouts.items())
    raise GemsqlError(
        f"No model in {store} fits these columns.{reasons}{unreadable}\n"
        "Train one with: gemsql train LEFT RIGHT --labels LABELS --name NAME (labels are optional)"
    )


def _missing(layout: FieldLayout, left: Shape, right: Shape) -> list[str]:
    missing = []
    for side, shape in enumerate((left, right)):
        needed = layout.columns(side)
        if shape != OPEN and (shape != TEXT or len(needed) > 1):
            missing += [column for column in needed if isinstance(shape, str) or column not in shape]
    return missing


def _spare(layout: FieldLayout, left: Shape, right: Shape) -> int:
    """How many of the records' columns the model would leave unread."""
    shapes = enumerate((left, right))
    return sum(len(shape - set(layout.columns(side))) for side, shape in shapes if not isinstance(shape, str))


def _misfit(layout: FieldLayout, a: Shape, b: Shape) -> str:
    missing = min(_missing(layout, a, b), _missing(layout, b, a), key=len)
    needs = " and ".join(f"({', '.join(layout.columns(side))})" for side in (0, 1))
    shadowed = "If a table has a column of its own name, SQL takes the column: give the table another alias."
    advice = "Add or rename those columns, or train again."
    if TEXT in (a, b):
        advice = f"An argument is a single value, not a row. {shadowed} If it is JSON text, cast it with ::JSON."
    elif any(shape != OPEN and all(set(shape).isdisjoint(layout.columns(side)) for side in (0, 1)) for shape in (a, b)):
        advice += f" {shadowed}"
    return f"it needs {needs}, and the records lack {', '.join(dict.fromkeys(missing))}. {advice}"
