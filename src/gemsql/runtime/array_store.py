"""Stored indexes: a folder of files of arrays, which are mapped into memory, and a manifest with their checksums.

A file is never changed, and the manifest is replaced last, in one step. So whenever a save stops, the folder holds the
old index or the new one, whole. docs/model-format.md describes it.
"""

import json
import mmap
import os
import re
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.runtime.store import MANIFEST, folder_of, manifest_checksum, model_names, replace_file

FORMAT_VERSION = 1
ALIGNMENT = 64
_OUR_FILE = re.compile(r"[0-9a-f]{32}\.arrays")

type Arrays = Mapping[str, np.ndarray]
# A file's name, its checksum, and each array's type, shape and offset.
type Entry = dict[str, Any]


@lru_cache(64)
def index_folder(store: Path, name: str) -> Path:
    return folder_of(store / "indexes", name, "an index")


def damaged(folder: Path, fault: str) -> GemsqlError:
    return GemsqlError(f"The index in {folder} is damaged: {fault}. Build it again, or restore it from a backup.")


def read_index_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = dict(json.loads((folder / MANIFEST).read_bytes()))
        if manifest["format_version"] > FORMAT_VERSION:
            raise GemsqlError(
                f"The index in {folder} has format version {manifest['format_version']}, and this gemsql reads up to "
                f"{FORMAT_VERSION}. Upgrade gemsql, or build the index again."
            )
    except FileNotFoundError:
        stored = ", ".join(model_names(folder.parent)) or "none"
        raise GemsqlError(
            f"There is no index {folder.name!r} in {folder.parent} (stored: {stored}). "
            f"Build it with: gemsql index TABLE --name {folder.name}"
        ) from None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(folder, f"its {MANIFEST} cannot be read") from error
    if manifest.pop("checksum", None) != manifest_checksum(manifest):
        raise damaged(folder, f"its {MANIFEST} was changed")
    return manifest


def read_arrays(folder: Path, entry: Entry) -> Arrays:
    """The checksum is a CRC, since a cryptographic one would cost a first lookup seconds."""
    try:
        if not _OUR_FILE.fullmatch(entry["file"]):
            raise ValueError("not one of our files")
        with (folder / entry["file"]).open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if zlib.crc32(content) != entry["crc32"]:
            raise ValueError("wrong checksum")
        return {
            name: np.frombuffer(content, kind, int(np.prod(shape)), offset).reshape(shape)
            for name, (kind, shape, offset) in entry["arrays"].items()
        }
    except (OSError, ValueError) as error:
        raise damaged(folder, f"{entry['file']} is missing or was changed") from error


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Keeps other writers out, from reading the manifest to replacing it."""
    from filelock import FileLock

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            try:
                yield
            finally:
                _remove_unused(folder)
    except OSError as error:
        raise GemsqlError(
            f"Could not save the index in {folder}: {error.strerror}. Any earlier index there is unchanged. "
            "Make room or choose another folder with --models."
        ) from error


def write_arrays(folder: Path, arrays: Arrays) -> Entry:
    entry: Entry = {"file": f"{uuid.uuid4().hex}.arrays", "crc32": 0, "arrays": {}}
    with (folder / entry["file"]).open("xb") as file:
        for name, array in arrays.items():
            array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
            entry["arrays"][name] = [array.dtype.str, list(array.shape), file.tell()]
            for content in (array.reshape(-1).view(np.uint8).data, bytes(ALIGNMENT - array.nbytes % ALIGNMENT)):
                file.write(content)
                entry["crc32"] = zlib.crc32(content, entry["crc32"])
        file.flush()
        os.fsync(file.fileno())
    return entry


def write_index_manifest(folder: Path, description: Mapping[str, Any]) -> None:
    manifest = {**description, "format_version": FORMAT_VERSION}
    replace_file(folder / MANIFEST, json.dumps(manifest | {"checksum": manifest_checksum(manifest)}, indent=1).encode())


def _remove_unused(folder: Path) -> None:
    """Those of a damaged index stay, until it is built again."""
    with suppress(GemsqlError):
        used = (
            set(_OUR_FILE.findall(json.dumps(read_index_manifest(folder)))) if (folder / MANIFEST).exists() else set()
        )
        for path in folder.iterdir():
            if _OUR_FILE.fullmatch(path.name) and path.name not in used:
                # Windows keeps a file that a reader has mapped. A later save removes it.
                with suppress(PermissionError):
                    path.unlink()
