"""Takes a learned extractor to the executors with its pretrained networks, so that they download nothing."""

import atexit
import hashlib
import io
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from pyspark.sql import SparkSession

from gemsql.enrichment import Extractor
from gemsql.enrichment.check import entailment
from gemsql.enrichment.finders import reader
from gemsql.pretrained.encoder import ENCODER_FILES
from gemsql.pretrained.hub import model_file
from gemsql.pretrained.registry import CHECKER, PHRASE_ENCODER, READER
from gemsql.pretrained.transformer import portable_files

type Files = Mapping[str, Path | bytes]


class Parcel:
    """An extractor holds its networks' names. Unpacking puts a folder on the executor in each name's place."""

    def __init__(self, extractor: Extractor, spark: SparkSession) -> None:
        stream, device = io.BytesIO(), extractor.targets.options.device
        networks: dict[str, Callable[[str], Files]] = {
            PHRASE_ENCODER.source: lambda source: {name: model_file(source, name) for name in ENCODER_FILES},
            READER.source: partial(portable_files, adapter=reader.ADAPTER, device=device),
            CHECKER.source: partial(portable_files, adapter=entailment.ADAPTER, device=device),
        }
        packer = _Packer(stream, set(networks))
        packer.dump(extractor)
        self._pickled = stream.getvalue()
        self._sent = {
            source: {name: _send(spark, content) for name, content in networks[source](source).items()}
            for source in packer.used
        }

    def unpack(self) -> Extractor:
        extractor: Extractor = _Unpacker(
            self._pickled, {source: _folder(sent) for source, sent in self._sent.items()}
        ).load()
        return extractor


def _send(spark: SparkSession, content: Path | bytes) -> str:
    """As one of Spark's files, named by its content, since a task's own bytes are too small a place for a network."""
    content = content if isinstance(content, bytes) else content.read_bytes()
    file = _outbox() / f"gemsql-{hashlib.sha256(content).hexdigest()[:24]}"
    if not file.exists():
        file.write_bytes(content)
    spark.addArtifacts(str(file), file=True)
    return file.name


@cache
def _outbox() -> Path:
    folder = tempfile.mkdtemp(prefix="gemsql-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _folder(sent: Mapping[str, str]) -> Path:
    # Only executors are sure to have it: a Spark Connect client does not.
    from pyspark import SparkFiles

    # Spark deletes this folder when the application ends.
    folder = Path(SparkFiles.getRootDirectory(), f"gemsql-{hashlib.sha256(str(sent).encode()).hexdigest()[:16]}")
    with FileLock(folder.with_suffix(".lock")):
        for name, file in sent.items():
            if not (folder / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                os.symlink(os.path.abspath(SparkFiles.get(file)), folder / name)
    return folder


class _Packer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, sources: set[str]) -> None:
        super().__init__(stream)
        self._sources, self.used = sources, set[str]()

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, str) and value in self._sources:
            self.used.add(value)
            return value
        return None


class _Unpacker(pickle.Unpickler):
    def __init__(self, pickled: bytes, folders: Mapping[str, Path]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._folders = folders

    def persistent_load(self, source: Any) -> str:
        return str(self._folders[source])
