"""The check's network: a verdict on a claim, from a sentence."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import softmax

from gemsql.enrichment.check.claims import SUBJECT, VERDICTS
from gemsql.enrichment.documents.names import parsed, written_names
from gemsql.enrichment.documents.passages import Passage
from gemsql.enrichment.text import english
from gemsql.enrichment.text.sentences import role_of
from gemsql.enrichment.text.tokens import Array, fold
from gemsql.pretrained.registry import CHECKER
from gemsql.pretrained.transformer import transformer

ADAPTER = Path(__file__).with_name("adapter.npz")
PRONOUN = re.compile(r"(?:He|She|It|They|His|Her|Its|Their|That)\b")


class Entailment:
    def __init__(self, subject_label: str, device: str) -> None:
        self.model, self._device = CHECKER.source, device
        kind = re.escape(re.sub(r" (id|name|code|no|number|key)$", "", subject_label))
        self._by_kind = re.compile(rf"\b(?:(?:the|this|{SUBJECT}) {kind}\b|^{kind}(?=['’]s| [a-z]))", re.I)

    def verdicts(self, pairs: Sequence[tuple[str, str]]) -> Array:
        """For each sentence and claim, the probability of each of `VERDICTS`."""
        distinct = {pair: at for at, pair in enumerate(dict.fromkeys(pairs))}
        logits = np.zeros((len(distinct), len(VERDICTS)), np.float32)
        if distinct:
            for at, encoded in transformer(self.model, self._device, ADAPTER).run(list(distinct)):
                logits[at] = encoded.logits
        return np.asarray(softmax(logits, axis=1)[[distinct[pair] for pair in pairs]])

    def renamed(self, text: str, subject: str) -> str:
        """With the claims' name for the subject, where the text has its name, part of it, or its kind."""
        if name := parsed(subject):
            words = name.core.split()
            for start, end, _ in reversed(list(written_names(text))):
                written = parsed(text[start:end])
                is_same = (
                    written
                    and written.core == name.core
                    and (written.form == name.form or "" in (written.form, name.form))
                )
                if is_same or (written and not written.form and written.core in (words[0], words[-1])):
                    text = text[:start] + SUBJECT + text[end:]
        if subject.strip():
            text = re.sub(
                rf"(?<!\w){re.escape(subject.strip())}(?:e?s)?(?!\w)(?! [A-Z][a-z])",
                SUBJECT,
                text,
                flags=re.I * bool(name),
            )
        return re.sub(
            rf"\b[Tt]he {SUBJECT}|{SUBJECT}\.(?= [a-z])|{SUBJECT}\.(?=,)", SUBJECT, self._by_kind.sub(SUBJECT, text)
        )


def may_be_alias(sentence: str, passage: Passage) -> bool:
    """Whether a name in a renamed sentence may be the subject's: the table knows it only by a code, or another name."""
    words = passage.subject.lower().split()
    is_named = SUBJECT in sentence or (parsed(passage.subject) and words[0] in passage.text.lower())
    return not is_named and not PRONOUN.match(sentence) and bool(_names(sentence))


def with_alias(sentence: str) -> str:
    """Takes the first name for the subject's, unless it follows a preposition or a relation: "rival Acme"."""
    for start, end in _names(sentence):
        before = re.sub(r"\b[Tt]he $", "", sentence[:start])
        word = fold(before.split()[-1]) if before.strip() else "."
        if role_of(word) not in ("preposition", "of") and word not in english.CUES["other_subject"]:
            return before + SUBJECT + sentence[end:]
    return sentence


def _names(sentence: str) -> list[tuple[int, int]]:
    """A single capitalized word is no name where it opens a sentence, unless a verb such as "is" follows."""
    spans = ((start, end) for start, end, _ in written_names(sentence))
    return [(a, b) for a, b in spans if a or " " in sentence[:b] or sentence[b:].startswith((" is ", " has ", ", "))]
