"""An extractor in the model store. It is kept as its lesson, in JSON, and fitted again when it is opened.

So the format holds nothing of how today's release finds values, and every later one can read it.
"""

import base64
import json
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from gemsql.enrichment.documents.passages import Passage
from gemsql.enrichment.documents.segmentation import Segmenter
from gemsql.enrichment.extraction import Extractor, lesson_of, with_decisions
from gemsql.enrichment.finders.default import DefaultFinder
from gemsql.enrichment.finders.lesson import Cells, Lesson
from gemsql.enrichment.targets.columns import Column, Options, Targets, is_string, resolve
from gemsql.enrichment.targets.known_values import Known
from gemsql.errors import GemsqlError
from gemsql.runtime.store import EXTRACTOR, folder_of, read_manifest, read_model, write_model

FORMAT_VERSION = 1
LESSON_FILE = "lesson.json"
OPEN_EXTRACTORS = 4


def save_extractor(
    store: Path,
    name: str,
    table: pa.Table,
    documents: pa.Table,
    seeds: pa.Table | None,
    options: Options,
    decisions: pa.Table | None,
) -> Path:
    folder_of(store, name)
    if options.method == "paper":
        raise GemsqlError("method 'paper' learns nothing that could be stored. Use the default method.")
    targets = with_decisions(resolve(table.schema, documents.schema, options), table, decisions)
    lesson = lesson_of(table, documents, seeds, Segmenter(table, targets))
    if not lesson.sample:
        raise GemsqlError("No document reached a row, so there is nothing to learn from. Check subject and text.")
    # Fitting shows now that the lesson can be used, and leaves the reader's answers in it.
    DefaultFinder(targets, lesson)
    types = pa.schema([(column.name, column.type) for column in targets.columns])
    description = {
        "kind": EXTRACTOR,
        "extractor_version": FORMAT_VERSION,
        "columns": [
            {"name": one.name, "is_list": one.is_list, "wanted": one.wanted, "description": one.description}
            for one in targets.columns
        ],
        "types": base64.b64encode(types.serialize()).decode(),
        "document_subject": targets.document_subject,
        "text": targets.text,
        "threshold": options.threshold,
    }
    content = {
        "known": [asdict(known) for known in lesson.known],
        "sample": [[passage.subject, passage.text] for passage in lesson.sample],
        "filled": [[passage.subject, passage.text] for passage in lesson.filled],
        "cells": lesson.cells,
        "refused": lesson.refused,
        "windows": lesson.windows,
        "taught": lesson.taught,
        "answers": [[*asked, spans] for asked, spans in lesson.answers.items()],
    }
    return write_model(store, name, description, {LESSON_FILE: json.dumps(content, ensure_ascii=False).encode()})


def stored_targets(store: Path, name: str, table: pa.Schema, documents: pa.Schema, options: Options) -> Targets:
    """What a stored extractor fills in these tables. An argument that is left out is as it was when it learned."""
    manifest = _manifest(store, name)
    if options.descriptions or options.method != "default":
        raise GemsqlError(
            f"The extractor {name!r} has its own descriptions and method. Leave them out, or train again."
        )
    subject, *learned = _columns(manifest)
    own, owners = {name.lower() for name in table.names}, {name.lower() for name in documents.names}
    names = options.columns or [column.name for column in learned if column.wanted and column.name.lower() in own]
    if not names:
        listed = ", ".join(repr(column.name) for column in learned if column.wanted)
        raise GemsqlError(f"The table has none of the columns that the extractor {name!r} fills. Add one of: {listed}.")
    owner = manifest["document_subject"]
    options = replace(
        options,
        subject=options.subject or (subject.name if subject.name.lower() in own else None),
        document_subject=options.document_subject or (owner if owner and owner.lower() in owners else None),
        text=manifest["text"] if options.text == "text" and manifest["text"].lower() in owners else options.text,
        columns=names,
        threshold=manifest["threshold"] if options.threshold is None else options.threshold,
    )
    targets = resolve(table, documents, options)
    given = {column.name.lower(): column for column in targets.columns[1:] if column.wanted}
    columns = [_fitting(column, given.pop(column.name.lower(), None), name) for column in learned]
    if given:
        raise GemsqlError(f"The extractor {name!r} did not learn {given.popitem()[1].name!r}. Train it again with it.")
    return replace(targets, columns=(targets.columns[0], *columns))


def open_extractor(
    store: Path, name: str, table: pa.Table, documents: pa.Schema, options: Options, decisions: pa.Table | None
) -> Extractor:
    """For the rows of this table, whether it has seen them or not."""
    targets = with_decisions(stored_targets(store, name, table.schema, documents, options), table, decisions)
    wanted = tuple(column.wanted for column in targets.columns)
    checksum = _manifest(store, name)["checksum"]
    finder = _finder(store, name, checksum, wanted, targets.options.threshold, options.device)
    return Extractor(targets, Segmenter(table, targets), finder)


@lru_cache(OPEN_EXTRACTORS)
def _finder(
    store: Path, name: str, _checksum: str, wanted: tuple[bool, ...], threshold: float | None, device: str | None
) -> DefaultFinder:
    manifest, files = read_model(store, name)
    content = json.loads(files[LESSON_FILE])
    sample, filled = ([Passage(at, 0, *pair) for at, pair in enumerate(content[part])] for part in ("sample", "filled"))
    known = [Known(**values) for values in content["known"]]
    cells, refused = _cells(content["cells"]), _cells(content["refused"])
    answers = {(question, text): spans for question, text, spans in content["answers"]}
    lesson = Lesson(known, sample, filled, cells, refused, content["windows"], tuple(content["taught"]), answers)
    columns = tuple(replace(column, wanted=one) for column, one in zip(_columns(manifest), wanted, strict=True))
    return DefaultFinder(Targets(columns, None, "", None, Options(threshold=threshold, device=device)), lesson)


def _manifest(store: Path, name: str) -> dict[str, Any]:
    if not folder_of(store, name).is_dir():
        raise GemsqlError(
            f"There is no extractor {name!r} in {store}. Store one with gemsql.train_extractor, or with: "
            f"gemsql enrich TABLE DOCUMENTS --save {name}"
        )
    manifest = read_manifest(store, name)
    if manifest.get("kind") != EXTRACTOR:
        raise GemsqlError(
            f"{name!r} in {store} is for matching, and is no extractor. `gemsql models` lists both kinds."
        )
    if manifest["extractor_version"] > FORMAT_VERSION:
        raise GemsqlError(
            f"The extractor {name!r} has format version {manifest['extractor_version']}, and this gemsql reads up to "
            f"{FORMAT_VERSION}. Upgrade gemsql, or train the extractor again."
        )
    return manifest


def _columns(manifest: dict[str, Any]) -> list[Column]:
    types = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(manifest["types"]))).types
    return [Column(type=kind, **column) for column, kind in zip(manifest["columns"], types, strict=True)]


def _cells(stored: dict[str, dict[str, list[str]]]) -> Cells:
    return {subject: {int(at): values for at, values in row.items()} for subject, row in stored.items()}


def _fitting(learned: Column, given: Column | None, name: str) -> Column:
    """A text column takes any value, since an empty column of a CSV file is read as text."""
    if given is None:
        return replace(learned, wanted=False)
    is_wider = given.type == pa.int64() and pa.types.is_signed_integer(learned.type)
    if not (is_string(given.type) or is_wider or given.type == learned.type or (given.is_enum and learned.is_text)):
        raise GemsqlError(
            f"The extractor {name!r} learned {learned.name!r} as {learned.type}, and here it is {given.type}. "
            "Cast the column, or train the extractor again."
        )
    return given
