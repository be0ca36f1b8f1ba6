"""Yes-or-no columns: true or false where a sentence or a form says so, and nothing where it does not."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from gemsql.enrichment.check.claims import DENIED, STATED, UNRELATED, flag_claim
from gemsql.enrichment.check.doubts import Doubts, word_keys
from gemsql.enrichment.check.entailment import Entailment, may_be_alias, with_alias
from gemsql.enrichment.check.forms import answered
from gemsql.enrichment.documents.passages import Finding, Passage
from gemsql.enrichment.finders.lesson import Cells
from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.targets.known_values import Known
from gemsql.enrichment.text import english
from gemsql.enrichment.text.denial import denied_characters
from gemsql.enrichment.text.sentences import Prose, role_of
from gemsql.enrichment.text.tokens import Array, fold, same_stem
from gemsql.pretrained.encoder import chosen_model, encoder, unit

RELATED = 0.36  # likeness of a word to the column's, from which its sentence is read
FORM_SCORE = 0.95
OVERRULING = 0.8  # how sure the network must be against a wording that filled rows taught
LEAST_ROWS = (6, 3)  # that must agree on a word alone, and on one with its neighbours
LEAST_FILLED = 0.6  # of the rows with a wording; the others may be those that are to be filled
_FIRST_WORDS, _LAST_WORDS = (english.FLAGS[name].split() for name in ("first_words", "last_words"))


def flag_spellings(column: Column, known: Known) -> tuple[str, str] | None:
    """How the column writes true and false, if it is a yes-or-no column."""
    if pa.types.is_boolean(column.type):
        return "true", "false"
    if column.is_list or not column.is_text:
        return None
    if not known.values:
        words, asked = column.name_words.split(), (column.description or "").lower().split()
        is_flag = len(words) > 1 and (words[0] in _FIRST_WORDS or words[-1] in _LAST_WORDS)
        return ("yes", "no") if (asked[0] in _FIRST_WORDS if asked else is_flag) else None
    spelled = {value.lower(): value for value in sorted(known.values)}
    for pair in english.FLAGS["spellings"]:
        # A column that holds only "F" or only "N" may be of another kind.
        if spelled.keys() <= set(pair) and (len(pair[0]) > 1 or len(spelled) == 2):
            example = known.values[0]
            case = str.upper if example.isupper() else str.title if example.istitle() else str.lower
            return spelled.get(pair[0], case(pair[0])), spelled.get(pair[1], case(pair[1]))
    return None


class FlagColumn:
    def __init__(self, position: int, column: Column, spellings: tuple[str, str], entailment: Entailment) -> None:
        self._position, self._spellings, self._entailment = position, spellings, entailment
        label = _as_statement(column.description) if column.description else column.name_words
        self._claim, self._model = flag_claim(label), chosen_model()
        words = [word for word in re.findall(r"\w+", label) if role_of(word) == "content" and word not in _FIRST_WORDS]
        self._topic = [fold(word) for word in words if word not in _LAST_WORDS] or [fold(word) for word in words]
        self._taught: dict[tuple[str | bool, ...], int] = {}
        self._words, self._familiar = [fold(word) for word in words], word_keys([])
        self._vectors = unit(encoder(self._model).quick(self._topic or [label]))

    def learn_from(self, prose: Prose, passages: Sequence[Passage], cells: Cells) -> None:
        """A wording that filled rows always answer in one way needs no network, among familiar words."""
        tokens, denied, answers = self._mentions(prose), denied_characters(prose), defaultdict(list)
        for token in tokens:
            cell = cells[passages[prose.text[token]].subject].get(self._position, [""])[0].lower()
            for wording in self._wordings(prose, token, denied):
                answers[wording].append(
                    {self._spellings[0].lower(): STATED, self._spellings[1].lower(): DENIED}.get(cell)
                )
        spans = (prose.sentence_around(prose.start[token], prose.end[token]) for token in tokens)
        self._familiar = word_keys([prose.joined[start:end] for start, end in spans])
        for wording, given in answers.items():
            stated = [verdict for verdict in given if verdict is not None]
            for verdict, count in Counter(stated).most_common(1):
                if count >= max(LEAST_ROWS[len(wording) > 2], 0.9 * len(stated), LEAST_FILLED * len(given)):
                    self._taught[wording] = verdict

    def _mentions(self, prose: Prose) -> list[int]:
        """For each sentence that touches on the column, its nearest word."""
        nearness = self._nearness(prose)
        tokens = np.flatnonzero(nearness > RELATED)
        tokens = tokens[np.lexsort((-nearness[tokens], prose.sentence[tokens]))]
        return list(tokens[np.unique(prose.sentence[tokens], return_index=True)[1]].tolist())

    def _wordings(self, prose: Prose, token: int, denied: Array) -> list[tuple[str | bool, ...]]:
        """The word with its neighbours, and alone. Each tells whether it is denied."""
        before, word, after = (fold(prose.vocabulary[prose.word[at]]) for at in range(token - 1, token + 2))
        opening = prose.joined[prose.start[max(token - 2, 0)] : prose.end[token]]
        is_denied = bool(denied[prose.start[token]]) or re.search(r"\b(?:non|not?)\b", opening, re.I) is not None
        last = next((part for part in reversed(word.split("-")) if part in self._words), word)
        return [(is_denied, before, word, after), (is_denied, word if word.endswith("-free") else last)]

    def find(self, prose: Prose, passages: Sequence[Passage]) -> list[Finding]:
        tokens, found, asked, pairs = self._mentions(prose), [], [], []
        if self._taught:
            denied = denied_characters(prose)
            doubts = Doubts(prose, [], word_keys(self._words), self._familiar, self._model)
        for token, at in zip(tokens, prose.text[tokens].tolist(), strict=True):
            span = int(prose.start[token]), int(prose.end[token])
            answer = answered(prose.joined, *span) if self._is_item(prose, token) else None
            around, taught = prose.sentence_around(*span), None
            if answer is None and self._taught and not doubts.count("strong_cue", *around):
                wordings = self._wordings(prose, token, denied)
                taught = next((self._taught[one] for one in wordings if one in self._taught), None)
                answer = None if doubts.count("new_word", *around) else taught
            if answer is not None:
                found.append(self._finding(span, answer, FORM_SCORE))
            else:
                asked.append((span, taught))
                sentence = self._entailment.renamed(prose.joined[slice(*around)], passages[at].subject)
                pairs.append((with_alias(sentence) if may_be_alias(sentence, passages[at]) else sentence, self._claim))
        for (span, taught), chances in zip(asked, self._entailment.verdicts(pairs), strict=True):
            verdict = int(chances.argmax())
            if taught is not None and (verdict in (taught, UNRELATED) or chances[verdict] < OVERRULING):
                found.append(self._finding(span, taught, FORM_SCORE))
            elif verdict != UNRELATED:
                found.append(self._finding(span, verdict, round(float(chances[verdict]), 4)))
        return found

    def _nearness(self, prose: Prose) -> Array:
        parts = [fold(word).split("-") for word in prose.vocabulary]
        flat = [part for word in parts for part in word]
        likeness = (unit(encoder(self._model).quick(flat)) @ self._vectors.T).max(axis=1)
        likeness[[any(same_stem(part, word) for word in self._words) for part in flat]] = 0.9
        likeness[[any(same_stem(part.removeprefix("un"), word) for word in self._topic) for part in flat]] = 1
        best = np.maximum.reduceat(likeness, np.cumsum([0, *map(len, parts)])[:-1])
        return np.asarray(best[prose.word] * prose.is_content)

    def _is_item(self, prose: Prose, token: int) -> bool:
        """Whether the words up to the next mark are the column's own: "Garden", and not "Garden centre nearby"."""
        start, end = int(prose.start[token]), int(prose.end[token])
        before = re.search(r"[\w ]*\Z", prose.joined[max(start - 40, 0) : start])
        after = re.match(r"[\w ]*", prose.joined[end : end + 40])
        item = f"{before[0] if before else ''}{prose.joined[start:end]}{after[0] if after else ''}"
        words = [fold(word) for word in re.findall(r"\w+", item) if role_of(word) == "content"]
        own = [*self._words, *_LAST_WORDS]
        named = all(any(same_stem(word, other) for word in words) for other in self._topic)
        return named and all(any(same_stem(word, other) for other in own) for word in words)

    def _finding(self, span: tuple[int, int], verdict: int, score: float) -> Finding:
        """A denial states that the column is false."""
        value = self._spellings[verdict == DENIED]
        return Finding(*span, self._position, score, value, status=STATED if verdict == DENIED else verdict)


def _as_statement(description: str) -> str:
    """ "Does it have a lift?" and "whether it has a lift" both give "has a lift"."""
    text = description.strip().rstrip("?.").lower()
    someone = r"(?:it|they|he|she|there|(?:the|this) \w+)"
    text = re.sub(rf"^(?:whether|if|true if) (?:{someone} )?", "", text)
    text = re.sub(rf"^(?:does|do|did) {someone} ", "", text)
    text = re.sub(r"^(?:is|are) there ", "has ", text)
    return re.sub(r"^have ", "has ", re.sub(rf"^(is|are|was|has|can) {someone} ", r"\1 ", text))
