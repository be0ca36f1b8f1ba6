"""Takes a learned extractor to the executors with its sentence encoder, so that they need no network."""

import hashlib
import io
import pickle
from pathlib import Path
from typing import Any

from filelock import FileLock

from gemsql.enrichment import Extractor
from gemsql.pretrained.encoder import ENCODER_FILES, chosen_model
from gemsql.pretrained.hub import model_file


class Parcel:
    """An extractor holds its encoder's name. Unpacking puts a folder on the executor in that name's place."""

    def __init__(self, extractor: Extractor) -> None:
        stream = io.BytesIO()
        packer = _Packer(stream)
        packer.dump(extractor)
        self._pickled = stream.getvalue()
        self._files = {name: model_file(packer.encoder, name).read_bytes() for name in ENCODER_FILES if packer.is_used}
        self._checksum = hashlib.sha256(b"".join(self._files.values())).hexdigest()

    def unpack(self) -> Extractor:
        # Only executors are sure to have it: a Spark Connect client does not.
        from pyspark import SparkFiles

        # Spark deletes this folder when the application ends.
        folder = Path(SparkFiles.getRootDirectory(), f"gemsql-{self._checksum[:16]}")
        with FileLock(folder.with_suffix(".lock")):
            for name, content in self._files.items():
                file = folder / name
                # A killed task may have left half a file.
                if not file.exists() or file.stat().st_size != len(content):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(content)
        extractor: Extractor = _Unpacker(self._pickled, folder).load()
        return extractor


class _Packer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.encoder, self.is_used = chosen_model(), False

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, str) and value == self.encoder:
            self.is_used = True
            return "encoder"
        return None


class _Unpacker(pickle.Unpickler):
    def __init__(self, pickled: bytes, encoder: Path) -> None:
        super().__init__(io.BytesIO(pickled))
        self._encoder = encoder

    def persistent_load(self, _: Any) -> str:
        return str(self._encoder)
