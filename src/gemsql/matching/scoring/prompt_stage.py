"""PromptEM at query time, through ONNX Runtime."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gemsql.matching.scoring.prompt_input import Sequences, Template, build_sequences
from gemsql.matching.search.tokens import Frequencies
from gemsql.pretrained.subwords import Subwords
from gemsql.records.leaves import Path
from gemsql.records.records import Records
from gemsql.runtime.kernels import on_each
from gemsql.runtime.sessions import CUDA, open_session

CPU_BATCH, GPU_BATCH = 8, 256
PAIRS_AT_ONCE = 4096


@dataclass(frozen=True)
class PromptStage:
    onnx: bytes
    tokenizer_json: str
    template: Template
    device: str = "auto"

    @cached_property
    def _session(self) -> Any:
        # One thread per batch keeps the cores busier than all of them on one small batch.
        return open_session(self.onnx, self.device, threads=1)

    @cached_property
    def _tokenizer(self) -> Subwords:
        return Subwords(self.tokenizer_json, literal=True)

    def logits(
        self, fields: Sequence[Path], frequencies: Frequencies, records: Records, a: np.ndarray, b: np.ndarray
    ) -> np.ndarray:
        logits = np.empty(len(a))
        for start in range(0, len(a), PAIRS_AT_ONCE):
            part = slice(start, start + PAIRS_AT_ONCE)
            logits[part] = self.run(
                build_sequences(self._tokenizer, self.template, fields, frequencies, records, a[part], b[part])
            )
        return logits

    def run(self, sequences: Sequences) -> np.ndarray:
        session, logits = self._session, np.empty(len(sequences.ids))
        batches = list(sequences.batches(GPU_BATCH if CUDA in session.get_providers() else CPU_BATCH))

        def run_batch(rows: np.ndarray) -> None:
            inputs = sequences.take(rows)._asdict()
            logits[rows] = session.run(None, {needed.name: inputs[needed.name] for needed in session.get_inputs()})[0]

        on_each(run_batch, batches)
        return logits
