"""A trained model, and its stored form. docs/model-format.md describes the files."""

import io
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.matching.compare.features import LINK_WIDTH, Comparison
from gemsql.matching.compare.field_kinds import FieldKinds
from gemsql.matching.compare.word_evidence import BUCKET_BITS, Lexicon
from gemsql.matching.scoring.cascade import Cascade, Gate
from gemsql.matching.scoring.prompt_input import Template
from gemsql.matching.scoring.prompt_stage import PromptStage
from gemsql.matching.scoring.table_model import TableModel
from gemsql.matching.search.tokens import MAX_WEIGHT, Frequencies
from gemsql.ml.forest import Forest
from gemsql.records.fields import MAX_FIELDS, FieldLayout
from gemsql.runtime.store import read_model, write_model
from gemsql.values.kinds import KINDS, TEXT


@dataclass(frozen=True)
class Model:
    """`cascade` serves the scalar functions; `table` serves gem_join and gem_dedupe."""

    name: str
    cascade: Cascade
    table: TableModel | None
    threshold: float
    report: dict[str, Any]


def save_model(store: Path, model: Model) -> Path:
    cascade, table, prompt = model.cascade, model.table, model.cascade.prompt
    weights = io.BytesIO()
    tables: dict[str, Any] = {"weights": cascade.frequencies.weights, "telling": cascade.comparison.telling}
    if lexicon := cascade.lexicon:
        tables |= {"word_links": lexicon.links, "word_counts": lexicon.counts, "word_telling": lexicon.telling}
    np.savez_compressed(weights, **tables)
    files = {
        "frequencies.npz": weights.getvalue(),
        "evidence.onnx": cascade.evidence and cascade.evidence.onnx,
        "rivals.onnx": table and table.forest and table.forest.onnx,
        "prompt.onnx": prompt and prompt.onnx,
        "tokenizer.json": prompt and prompt.tokenizer_json.encode(),
    }
    description = {
        "threshold": model.threshold,
        "report": model.report,
        "fields": cascade.layout.fields,
        "sides": [list(side.items()) for side in cascade.layout.sides],
        "month_first": cascade.layout.month_first,
        "records": cascade.frequencies.records,
        "comparison": [part.tolist() for part in cascade.comparison[:3]],
        "features": cascade.comparison.names,
        "words": lexicon
        and {
            "kinds": [kind.name for kind in lexicon.kinds.kinds],
            "mentioned": [kind.name for kind in lexicon.kinds.mentioned],
            "features": lexicon.names,
        },
        "gate": cascade.gate._asdict(),
        "lean": cascade.lean.tolist(),
        "calibration": cascade.calibration,
        "band": cascade.band,
        "blend": cascade.blend,
        "template": prompt and asdict(prompt.template),
        "table": table
        and {
            "pair": table.pair.tolist(),
            "rival": _listed(table.rival),
            "tree_share": table.tree_share,
            "judge_share": table.judge_share,
        },
    }
    return write_model(store, model.name, description, {r: c for r, c in files.items() if isinstance(c, bytes)})


def layout_of(manifest: dict[str, Any]) -> FieldLayout:
    left, right = ({tuple(path): field for path, field in side} for side in manifest["sides"])
    return FieldLayout(tuple(map(tuple, manifest["fields"])), (left, right), tuple(manifest["month_first"]))


def load_model(store: Path, name: str, device: str = "auto") -> Model:
    manifest, files = read_model(store, name)
    try:
        return _parse(name, manifest, files, device)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise GemsqlError(f"The model in {store / name} is damaged ({error!r}). Train it again.") from error


def _parse(name: str, manifest: dict[str, Any], files: dict[str, bytes], device: str) -> Model:
    layout = layout_of(manifest)
    fields_a, fields_b, links = (np.array(part, np.int64) for part in manifest["comparison"])
    tables = np.load(io.BytesIO(files["frequencies.npz"]), allow_pickle=False)
    weights, comparison = (
        tables["weights"],
        Comparison(fields_a, fields_b, links.reshape(-1, LINK_WIDTH), tables["telling"]),
    )
    comparison = comparison._replace(reads=tuple(manifest.get("features", comparison.computed)))
    _check_known(name, comparison.names, comparison.computed)
    _check_bounds(layout, comparison, weights)
    forests = {role: Forest(files[role]) if role in files else None for role in ("evidence.onnx", "rivals.onnx")}
    prompt = table = None
    if template := manifest["template"]:
        prompt = PromptStage(files["prompt.onnx"], files["tokenizer.json"].decode(), Template(**template), device)
    if stored := manifest["table"]:
        rival = None if stored["rival"] is None else np.array(stored["rival"])
        pair, share = np.array(stored["pair"]), stored.get("judge_share", 0.0)
        table = TableModel(comparison, pair, rival, forests["rivals.onnx"], judge_share=share)
        if manifest["format_version"] == 1:
            table = replace(table, sharing=tuple(stored["sharing"]))
        else:
            table = replace(table, tree_share=stored["tree_share"])
    cascade = Cascade(
        layout,
        Frequencies(weights, manifest["records"]),
        comparison,
        Gate(**manifest["gate"]),
        np.array(manifest["lean"], np.int64),
        forests["evidence.onnx"],
        tuple(manifest["calibration"]),
        prompt,
        tuple(manifest["band"]),
        tuple(manifest["blend"]),
        _lexicon(name, manifest["words"], tables, len(layout.fields)) if manifest.get("words") else None,
    )
    return Model(name, cascade, table, manifest["threshold"], manifest["report"])


def _lexicon(name: str, stored: dict[str, Any], tables: Any, width: int) -> Lexicon:
    by_name = {kind.name: kind for kind in (*KINDS, TEXT)}
    _check_known(name, stored["kinds"] + stored["mentioned"], by_name)
    kinds, mentioned = ([by_name[kind] for kind in stored[key]] for key in ("kinds", "mentioned"))
    links, counts, telling = (tables[f"word_{key}"] for key in ("links", "counts", "telling"))
    if not (
        links.shape == (len(kinds), width) == (width, width) and counts.shape == telling.shape == (2**BUCKET_BITS,)
    ):
        raise ValueError("the tables of words do not fit the fields")
    lexicon = Lexicon(FieldKinds(kinds, np.empty(0), mentioned), links, counts, telling, tuple(stored["features"]))
    _check_known(name, lexicon.names, lexicon.computed)
    return lexicon


def _check_known(name: str, read: Iterable[str], known: Iterable[str]) -> None:
    if unknown := set(read).difference(known):
        raise GemsqlError(f"The model {name!r} reads {min(unknown)}, which this gemsql lacks. Upgrade gemsql.")


def _check_bounds(layout: FieldLayout, comparison: Comparison, weights: np.ndarray) -> None:
    """Compiled loops do not check their indexes, so numbers from a file are checked here."""
    used = [comparison.fields_a, comparison.fields_b, comparison.links[:, :2].ravel()]
    fields = np.concatenate([*used, *(list(side.values()) for side in layout.sides)])
    if not (0 <= fields.min(initial=0) <= fields.max(initial=0) < len(layout.fields) <= MAX_FIELDS):
        raise ValueError("a field is out of range")
    for table in (weights, comparison.telling):
        if table.dtype != np.uint8 or table.ndim != 1 or len(table).bit_count() != 1 or table.max() > MAX_WEIGHT:
            raise ValueError("the frequencies are not tables of weights")


def _listed(values: np.ndarray | None) -> list[float] | None:
    return None if values is None else values.tolist()
