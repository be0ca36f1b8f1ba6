"""All that the default method learns from. It is plain data, which a stored extractor keeps."""

from dataclasses import dataclass, field

from gemsql.enrichment.documents.passages import Passage
from gemsql.enrichment.targets.known_values import Known

WINDOW = 500  # characters that the reader takes in at once
MOST_QUESTIONS = 8_000  # that one job asks it about whole passages: about a minute on two cores

type Cells = dict[str, dict[int, list[str]]]  # subject, then column position, then the values
type Answers = dict[tuple[str, str], list[tuple[int, int, float]]]  # by question and text: start, end and score


@dataclass(frozen=True)
class Lesson:
    """`sample` stands for all the documents. `filled` are passages about the rows in `cells` and `refused`."""

    known: list[Known]
    sample: list[Passage]
    filled: list[Passage]
    cells: Cells
    refused: Cells
    windows: int  # in all the documents
    taught: tuple[int, ...] = ()  # the columns whose values and cells are the reader's answers
    answers: Answers = field(default_factory=dict)  # the reader's, for `filled`, kept so that it is asked once

    def can_ask(self, columns: int) -> bool:
        """Whether the job is small enough for the reader to be asked about so many columns of every document."""
        return columns * self.windows <= MOST_QUESTIONS


def windows_in(characters: int) -> int:
    return -(-characters // WINDOW)
