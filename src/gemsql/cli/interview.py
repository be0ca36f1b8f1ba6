"""The screen and the keys of `gemsql label`."""

import sys

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from gemsql.api.labelling import RowQuestions
from gemsql.api.labels_file import LabelsFile
from gemsql.api.reviewing import LinkQuestions
from gemsql.api.task import Task
from gemsql.evaluation.differences import Cell, Record, side_by_side
from gemsql.evaluation.printable import printable

ANSWERS = {"y": True, "n": False, "s": None}
UNDO, QUIT = "u", "q"
# Bold still shows where colour is switched off.
MARKED = "bold yellow"


def interview(task: Task, questions: RowQuestions | LinkQuestions, file: LabelsFile) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    pair, note = None, ""
    while True:
        if pair is None:
            left_rows, right_rows, _ = questions.next(file.answered, file.skipped, 1)
            if not len(left_rows):
                console.print("There are no more pairs worth asking about.")
                return
            pair = left_rows[0], right_rows[0]
        console.clear()
        console.print(f"So far: {tally(file)}. {note}".strip(), style="dim")
        console.print(_pair_table(*task.shown_pair(*pair)))
        console.print(Text.assemble(("The same thing?", "bold"), "  [y]es  [n]o  [s]kip  [u]ndo  [q]uit"))
        key = _read_key()
        if key == QUIT:
            return
        if key == UNDO:
            undone = file.undo()
            pair, note = undone or pair, "Took back the last answer." if undone else "Nothing to undo in this run."
        else:
            file.add(*pair, ANSWERS[key])
            pair, note = None, ""


def tally(file: LabelsFile) -> str:
    matches = int(file.answered.is_match.sum())
    return f"{matches:,} yes, {len(file.answered) - matches:,} no, {len(file.skipped):,} skipped"


def _read_key() -> str:
    """One key from a terminal, or one line from a pipe. Anything unknown is passed over."""
    while True:
        try:
            key = (click.getchar() if sys.stdin.isatty() else input()).strip().lower()
        except EOFError:
            return QUIT
        if key in (*ANSWERS, UNDO, QUIT):
            return key


def _pair_table(left: Record, right: Record) -> Table:
    columns = [
        column
        for record in (left, right)
        for column in (
            Column(style="dim", max_width=22, overflow="fold"),
            Column(Text(printable(record.key)), ratio=1, overflow="fold"),
        )
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, expand=True, pad_edge=False)
    for a, b in side_by_side(left, right):
        table.add_row(Text(a.name), _value(a), Text(b.name), _value(b))
    return table


def _value(cell: Cell) -> Text:
    return Text.assemble(*((text, MARKED if differs else "") for text, differs in cell.pieces))
