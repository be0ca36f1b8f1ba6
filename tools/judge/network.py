"""One round's network: it reads each cell, pools a record's cells, and reads the two records alike in either order."""

import io
import json
import threading
import warnings
from collections.abc import Sequence

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, embedding_bag, relu

from gemsql.matching.scoring.hearing import FEATURES
from judge.lessons import Lesson

BATCH, RUN, LEARNING_RATE, DECAY = 512, 4, 4e-3, 0.03
# Tables are few, and their figures would give each away. Noise keeps the network from learning them by heart.
TABLE_NOISE = 0.25
TABLE_FEATURES = ("usual", "spread", "side_size", "_share")

_exporting = threading.Lock()


class Scaled(nn.Linear):
    """A layer whose inputs are standardized."""

    def __init__(self, sample: Tensor, outputs: int) -> None:
        super().__init__(sample.shape[-1], outputs)
        flat = sample.reshape(-1, sample.shape[-1]).float()
        self.mean, self.spread = flat.mean(0), flat.std(0) + 0.05

    def forward(self, inputs: Tensor) -> Tensor:
        weight = self.weight / self.spread
        return nn.functional.linear(inputs, weight, self.bias - weight @ self.mean)


class Judge(nn.Module):
    def __init__(self, cells: Tensor, fields: Tensor, records: Tensor, pairs: Tensor, width: int) -> None:
        super().__init__()
        self.cell, self.cell_out = Scaled(cells, width), nn.Linear(width, width // 2)
        self.field, self.field_out = Scaled(fields, width), nn.Linear(width, width)
        self.record, self.pooled = Scaled(records, 3 * width // 2), nn.Linear(width, 3 * width // 2, bias=False)
        self.pair, self.other = Scaled(pairs, 3 * width // 2), nn.Linear(3 * width // 2, 3 * width // 2, bias=False)
        self.hidden, self.out = nn.Linear(3 * width // 2, width), nn.Linear(width, 1)

    def read_cells(self, cells: Tensor, cell_fields: Tensor, fields: Tensor) -> Tensor:
        of_field = self.field_out(relu(self.field(fields))).index_select(0, cell_fields)
        return relu(self.cell_out(relu(self.cell(cells) + of_field)))

    def decide(self, sums: Tensor, peaks: Tensor, records: Tensor, pairs: Tensor) -> Tensor:
        pooled = torch.cat([sums / (1 + sums / 12) / 2, peaks], 1)
        own = self.pooled(pooled) + self.record(records.flatten(0, 1))
        own = own.reshape(-1, 2, own.shape[1])
        both = self.other(relu(own).sum(1)) + self.pair(pairs)
        mixed = dropout(relu(own + both[:, None]).sum(1), 0.1, self.training)
        return self.out(relu(self.hidden(mixed)))[:, 0]

    def forward(
        self, cells: Tensor, cell_fields: Tensor, members: Tensor, fields: Tensor, records: Tensor, pairs: Tensor
    ) -> Tensor:
        read = self.read_cells(cells, cell_fields, fields)
        grouped = torch.cat([read, read.new_zeros(1, read.shape[1])])[members]
        return self.decide(grouped.sum(1), grouped.amax(1), records, pairs)


def fit_network(lessons: Sequence[Lesson], width: int, epochs: int, seed: int = 0) -> bytes:
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    rng, exhibits = np.random.default_rng(seed), [lesson.exhibits for lesson in lessons]
    first_fields = np.cumsum([0] + [len(own.fields) for own in exhibits])
    cell_fields = np.concatenate([own.cells.fields + first for own, first in zip(exhibits, first_fields, strict=False)])
    sizes = np.concatenate([np.diff(own.cells.offsets) for own in exhibits]).reshape(-1, 2)
    starts = np.cumsum(sizes.sum(1)) - sizes.sum(1)
    cells, fields, records, pairs = (
        torch.from_numpy(np.concatenate(part))
        for part in zip(*((own.cells.features, own.fields, own.records, own.pairs) for own in exhibits), strict=True)
    )
    targets = torch.from_numpy(np.concatenate([lesson.is_match for lesson in lessons])).float()
    task_of = np.repeat(np.arange(len(lessons)), [len(lesson.is_match) for lesson in lessons])
    model = Judge(cells[::50], fields[cell_fields[::50]], records[::10], pairs[::10], width)
    is_of_table = torch.tensor([any(part in name for part in TABLE_FEATURES) for name in FEATURES["records"]])
    steps = epochs * (len(targets) // BATCH + 1)
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, (0.9, 0.98), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps, pct_start=0.1, cycle_momentum=False)
    for _ in range(epochs):
        total = 0.0
        for batch in np.array_split(_shuffled(rng, task_of), len(targets) // BATCH + 1):
            counts = sizes[batch].sum(1)
            rows = np.repeat(starts[batch] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
            used, places = np.unique(cell_fields[rows], return_inverse=True)
            own_fields, own_records = fields[used].float(), records[batch].float()
            own_fields += TABLE_NOISE * model.field.spread * torch.randn_like(own_fields)
            noise = torch.randn(len(batch), 2, int(is_of_table.sum()))
            own_records[..., is_of_table] += TABLE_NOISE * model.record.spread[is_of_table] * noise
            firsts = torch.from_numpy(np.cumsum(sizes[batch]) - sizes[batch].ravel())
            own_cells = cells.index_select(0, torch.from_numpy(rows)).float()
            bags = torch.arange(len(rows)), model.read_cells(own_cells, torch.from_numpy(places), own_fields), firsts
            pooled = embedding_bag(*bags, mode="sum"), embedding_bag(*bags, mode="max")
            logits = model.decide(*pooled, own_records, pairs[batch].float())
            loss = binary_cross_entropy_with_logits(logits, targets[batch])
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            total += loss.item() * len(batch) / len(targets)
    print(
        f"Fitted on {len(targets):,} pairs of {len(lessons)} tasks, {targets.mean():.0%} matches; log loss {total:.4f}",
        flush=True,
    )
    return _exported(model.eval(), (cells[:9], fields[:3], records[:2], pairs[:2]))


def _shuffled(rng: np.random.Generator, task_of: np.ndarray) -> np.ndarray:
    """In short runs from one task, so that a batch has fewer tables' fields to read."""
    runs = np.lexsort((rng.random(len(task_of)), task_of))[: len(task_of) // RUN * RUN].reshape(-1, RUN)
    return rng.permutation(runs).ravel()


def _exported(model: Judge, examples: Sequence[Tensor]) -> bytes:
    cells, fields, records, pairs = (part.float() for part in examples)
    names = ["cells", "cell_fields", "members", "fields", "records", "pairs"]
    inputs = (
        cells,
        torch.zeros(len(cells), dtype=torch.long),
        torch.zeros(4, 3, dtype=torch.long),
        fields,
        records,
        pairs,
    )
    sizes = {name: {0: f"{name}_rows"} for name in names} | {"members": {0: "members_rows", 1: "most_cells"}}
    file = io.BytesIO()
    with _exporting, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model, inputs, file, input_names=names, output_names=["logits"], dynamic_axes=sizes, dynamo=False
        )
    graph = onnx.load_from_string(file.getvalue())
    onnx.helper.set_model_props(graph, {"features": json.dumps(FEATURES)})
    return graph.SerializeToString()
