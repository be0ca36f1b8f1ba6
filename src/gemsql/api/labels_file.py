"""The CSV file that `gemsql label` adds its answers to."""

import csv
import io
import os
import re
from pathlib import Path

from gemsql.api.task import Task
from gemsql.errors import GemsqlError
from gemsql.inputs.files import csv_dialect
from gemsql.inputs.keys import FORMULA_START
from gemsql.inputs.labels import COLUMNS, NO_ROWS, read_labels
from gemsql.inputs.tables import read_table


class LabelsFile:
    """Answers are appended in the file's own layout, so what it already holds is never rewritten.

    `answered` and `skipped` always say what is in it.
    """

    def __init__(self, task: Task, path: Path, may_be_gone: bool = False) -> None:
        if path.suffix.lower() != ".csv":
            raise GemsqlError(f"Answers are saved as CSV, so the labels file must end in .csv, unlike {str(path)!r}.")
        if not path.parent.is_dir():
            raise GemsqlError(f"There is no folder {str(path.parent)!r} for the labels file. Create it first.")
        self._task, self._path = task, path
        self._columns, self._delimiter, self._newline = list(COLUMNS), ",", "\n"
        self.answered = self.skipped = NO_ROWS
        self._added: list[tuple[bytes, bool]] = []
        if path.exists() and path.stat().st_size:
            table = read_table(task.con, path, "labels file", as_text=True)
            self.answered, self.skipped = read_labels(table, task.keys, may_be_gone)
            self._columns = [column.casefold() for column in table.columns]
            self._delimiter = csv_dialect(task.con, str(path), as_text=True)[0]
            self._newline = (re.findall(rb"\r\n?|\n", path.read_bytes()) or [b"\n"])[0].decode()

    def add(self, left_row: int, right_row: int, is_match: bool | None) -> None:
        """None records a skip, as an empty label."""
        ids = self._task.keys[0].text[left_row].as_py(), self._task.keys[-1].text[right_row].as_py()
        cells = dict(zip(COLUMNS, (*map(_as_cell, ids), "" if is_match is None else str(int(is_match))), strict=True))
        line = self._line([cells.get(column, "") for column in self._columns])
        with self._path.open("a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - 1, 0))
            if not size:
                start = self._line(self._columns)
            else:
                start = b"" if file.read(1) in b"\r\n" else self._newline.encode()
            if file.write(start + line) < len(start + line):
                file.truncate(size)
                raise GemsqlError(f"The disk is full, so the last answer is not in {str(self._path)!r}. Make room.")
            os.fsync(file.fileno())
        self._added.append((line, is_match is None))
        if is_match is None:
            self.skipped = self.skipped.plus(left_row, right_row, False)
        else:
            self.answered = self.answered.plus(left_row, right_row, is_match)

    def undo(self) -> tuple[int, int] | None:
        """Takes back the last answer added here, and returns its rows."""
        if not self._added:
            return None
        line, was_skipped = self._added.pop()
        content = self._path.read_bytes()
        if not content.endswith(line):
            raise GemsqlError(f"Something else has changed {str(self._path)!r}. Correct the answer in the file.")
        os.truncate(self._path, len(content) - len(line))
        rows = self.skipped if was_skipped else self.answered
        if was_skipped:
            self.skipped = rows.take(slice(-1))
        else:
            self.answered = rows.take(slice(-1))
        return int(rows.left[-1]), int(rows.right[-1])

    def _line(self, cells: list[str]) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter, lineterminator=self._newline).writerow(cells)
        return text.getvalue().encode()


def _as_cell(key: str) -> str:
    return f"'{key}" if re.match(FORMULA_START, key) and not re.fullmatch(r"-[\d.]+", key) else key
