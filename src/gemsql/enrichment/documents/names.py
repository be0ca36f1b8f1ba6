"""Which subject a name means, however it is spelled: "ACME Corp." is Acme Corporation, and "Acme Tools Ltd" is not."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gemsql.enrichment.text import english
from gemsql.enrichment.text.sentences import role_of


def _first_spellings(groups: list[str]) -> dict[str, str]:
    return {spelling: group.split()[0] for group in groups for spelling in group.split()}


LEGAL_FORMS = _first_spellings(english.NAMES["legal_forms"])
_IN_FULL = _first_spellings(english.NAMES["abbreviations"])
_TITLES = frozenset(english.NAMES["titles"].split())
# Latin letters that Unicode does not part into a letter and an accent.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
_WORD = re.compile(r"[^\W_]+[+#]*|&")
_INVERTED = re.compile(r"([^\W\d]+(?:[-' ][^\W\d]+)?), ([^\W\d]+(?: [^\W\d]+\.?)?)")
_CAPITAL = r"[A-ZÀ-ÖØ-Þ](?:[\w&-]|['’](?!s\b)|\.(?=[A-Z]))*+"
_FORM = rf"(?=[A-Z]|plc)(?i:{'|'.join(LEGAL_FORMS)})\b"
_SHORTENED = rf"(?=[A-Z])(?i:{'|'.join(name for name, full in _IN_FULL.items() if name != full)})\."
_WRITTEN = re.compile(
    rf"(?<![\w-])(?P<first>{_CAPITAL})(?: +(?:& +|and (?=Sons|Co\b))?(?!{_FORM})(?:{_SHORTENED}|{_CAPITAL})){{0,7}}"
    rf"(?P<form>(?:\.?,? +(?:& +)?{_FORM}){{1,3}})?"
)


class Name(NamedTuple):
    core: str
    form: str


def parsed(name: str) -> Name | None:
    """None for an identifier, which must match exactly. A word with a digit in it keeps its case and punctuation."""
    if (inverted := _INVERTED.fullmatch(name.strip())) and inverted[2].split()[0].lower() not in LEGAL_FORMS:
        name = f"{inverted[2]} {inverted[1]}"
    parts = name.split()
    if all(re.search(r"[\d_/@]", part) for part in parts):
        return None
    words = [word for part in parts for word in ([part.strip(",.")] if re.search(r"\d", part) else _words(part))]
    if len(words) > 1 and words[0] in _TITLES:
        del words[0]
    form: list[str] = []
    while len(words) > 1 and (words[-1] in LEGAL_FORMS or (form and words[-1] == "and")):
        form.insert(0, LEGAL_FORMS.get(words.pop(), ""))
    return Name(" ".join(words), " ".join(filter(None, form))) if words else None


def _words(part: str) -> list[str]:
    # Only Latin accents are left off: in other scripts a mark makes another letter.
    plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]+|['’.]", "", unicodedata.normalize("NFKD", part.casefold()))
    plain = plain.translate(_PLAIN_LETTERS)
    if not plain.isascii():
        return [plain.strip(",")] if any(map(str.isalnum, plain)) else []
    return [_IN_FULL.get(word, word) for word in _WORD.findall(plain)]


def written_names(text: str) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each run of capitalized words, and whether a legal form closes it."""
    for run in _WRITTEN.finditer(text):
        start = run.start() if role_of(run["first"]) == "content" else run.end("first") + 1
        if start < run.end():
            yield start, run.end(), run["form"] is not None


class NameIndex:
    def __init__(self, subjects: Iterable[str]) -> None:
        self._by_core: dict[str, list[tuple[str, str]]] = {}
        for subject in subjects:
            if name := parsed(subject):
                self._by_core.setdefault(name.core, []).append((name.form, subject))

    def __bool__(self) -> bool:
        return bool(self._by_core)

    def find(self, spelling: str) -> str | None:
        """A legal form may be left out on either side. A name that fits two subjects reaches neither."""
        if (name := parsed(spelling)) is None:
            return None
        namesakes = self._by_core.get(name.core, ())
        fitting = [subject for form, subject in namesakes if form == name.form]
        fitting = fitting or [subject for form, subject in namesakes if _may_agree(form, name.form)]
        return fitting[0] if len(fitting) == 1 else None


def _may_agree(form: str, other: str) -> bool:
    """True for "Co., Ltd." and "Ltd"."""
    return {*form.split()} <= {*other.split()} or {*other.split()} <= {*form.split()}
