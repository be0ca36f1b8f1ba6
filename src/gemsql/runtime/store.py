"""Stored models: one folder each, with a manifest that names every file and its checksum.

A file's name starts with its checksum and the manifest is replaced last, in one step. So whenever a save stops, the
folder holds the old model or the new one, whole.
"""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gemsql.errors import GemsqlError

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
EXTRACTOR = "extractor"  # a manifest's "kind"; a matcher has none
_NAME = re.compile(r"\w[\w.-]{0,99}")
_OUR_FILE = re.compile(r"[0-9a-f]{12}-[\w.]+")
_RETRAIN = "Train it again, or restore the folder from a backup."


def resolve_store(models: str | os.PathLike[str] | None, beside: Path = Path()) -> Path:
    return Path(models or os.environ.get("GEMSQL_MODELS") or beside / "gem_models").expanduser().resolve()


def folder_of(store: Path, name: str, kind: str = "a model") -> Path:
    if not _NAME.fullmatch(name):
        raise GemsqlError(f"{name!r} cannot name {kind}. Use up to 100 letters, digits, '_', '-' and '.'.")
    return store / name


def model_names(store: Path) -> list[str]:
    return sorted(path.parent.name for path in store.glob(f"*/{MANIFEST}") if _NAME.fullmatch(path.parent.name))


def read_manifest(store: Path, name: str) -> dict[str, Any]:
    folder = folder_of(store, name)
    if not folder.is_dir():
        stored = ", ".join(model_names(store)) or "none"
        raise GemsqlError(
            f"There is no model {name!r} in {store} (stored: {stored}). "
            f"Train it with: gemsql train LEFT RIGHT --name {name}"
        )
    try:
        manifest = dict(json.loads((folder / MANIFEST).read_bytes()))
        checksum = manifest.pop("checksum", None)
        if manifest["format_version"] > FORMAT_VERSION:
            raise GemsqlError(
                f"The model in {folder} has format version {manifest['format_version']}, and this gemsql reads up to "
                f"{FORMAT_VERSION}. Upgrade gemsql, or train the model again."
            )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise GemsqlError(f"The model in {folder} is damaged: its {MANIFEST} cannot be read. {_RETRAIN}") from error
    if checksum != manifest_checksum(manifest):
        raise GemsqlError(f"The model in {folder} is damaged: its {MANIFEST} was changed. {_RETRAIN}")
    return manifest | {"checksum": checksum}


def read_model(store: Path, name: str) -> tuple[dict[str, Any], dict[str, bytes]]:
    while True:
        manifest = read_manifest(store, name)
        files = {role: _read_checked(store / name, role, checksum) for role, checksum in manifest["files"].items()}
        if all(content is not None for content in files.values()):
            return manifest, {role: content or b"" for role, content in files.items()}
        # A save that finished meanwhile has removed the old files.
        if read_manifest(store, name) == manifest:
            lost = ", ".join(role for role, content in files.items() if content is None)
            raise GemsqlError(f"The model in {store / name} is damaged: {lost} is missing or was changed. {_RETRAIN}")


def write_model(store: Path, name: str, description: Mapping[str, Any], files: Mapping[str, bytes]) -> Path:
    from filelock import FileLock

    folder = folder_of(store, name)
    with suppress(OSError, ValueError, AttributeError):
        if json.loads((folder / MANIFEST).read_bytes()).get("kind") != description.get("kind"):
            raise GemsqlError(f"{name!r} in {store} is another kind of model, and would be lost. Choose another name.")
    checksums = {role: _checksum(content) for role, content in files.items()}
    manifest = {"format_version": FORMAT_VERSION, **description, "files": checksums}
    manifest["checksum"] = manifest_checksum(manifest)
    contents = {_file_name(role, checksums[role]): content for role, content in files.items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(store / ".lock"):
            for file, content in contents.items():
                replace_file(folder / file, content)
            replace_file(folder / MANIFEST, json.dumps(manifest, indent=1).encode())
            for path in folder.iterdir():
                if _OUR_FILE.fullmatch(path.name) and path.name not in contents:
                    path.unlink()
    except OSError as error:
        raise GemsqlError(
            f"Could not save the model in {folder}: {error.strerror}. Any earlier model there is unchanged. "
            "Make room or choose another folder with --models."
        ) from error
    return folder


def replace_file(path: Path, content: bytes) -> None:
    partial = path.with_name(".partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _read_checked(folder: Path, role: str, checksum: str) -> bytes | None:
    file = _file_name(role, checksum)
    try:
        content = (folder / file).read_bytes() if _OUR_FILE.fullmatch(file) else b""
    except OSError:
        return None
    return content if _checksum(content) == checksum else None


def _file_name(role: str, checksum: str) -> str:
    return f"{checksum[:12]}-{role}"


def manifest_checksum(manifest: Mapping[str, Any]) -> str:
    return _checksum(json.dumps(manifest, sort_keys=True).encode())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
