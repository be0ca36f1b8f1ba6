"""What a form says of an item, by a box before it, an answer after it, or the heading above it."""

import re

from gemsql.enrichment.check.claims import DENIED, STATED, STATUSES
from gemsql.enrichment.text import english

_TICKED, _UNTICKED = r"\[[xX✓✔*]\]|\([xX✓✔*]\)|[☑☒✓✔✅◉]", r"\[[ _]?\]|\( ?\)|[☐□◻✗✘❌]"
_BOX = rf"(?:(?P<stated>{_TICKED})|(?P<denied>{_UNTICKED}))"
_BOX_BEFORE = re.compile(rf"{_BOX}[^\n,;:|\[\]()☑☒☐□]{{0,30}}\Z")
_BOX_AFTER = re.compile(rf"[ \t:.?|-]*{_BOX}[ \t|]*(?:$|[\n,;])")
_ANSWERS = "|".join(f"(?P<{status}>{words.strip()})" for status, words in english.ANSWERS.items())
_PARTS = r"(?:[ \t]*(?:[:?|=(→…]|\.{2,}|_{2,})[ \t:?|=(.…_>-]*|[ \t]+[-–—]+>?[ \t]+|[–—]|\t+|[ ]{2,})"
_ENDS = r"(?=[ \t\r]*(?:$|[\n,;.|)(]|[-–—] ))"
_ANSWER = re.compile(rf"{_PARTS}(?:{_ANSWERS}){_ENDS}", re.I)
_REMARK = re.compile(rf"{_PARTS}\w+(?: \w+){{0,2}}\)?\.?[ \t|]*(?:$|[\n;])")
_CHOICES = re.compile(rf"[ \t:?|.-]*(?:(?:{_UNTICKED})[^\n\[(☑☒☐]{{1,12}})*(?:{_TICKED}) ?(?:{_ANSWERS})(?!\w)", re.I)
# An item may go on after the value: "Penicillin allergy: no".
_REST_OF_ITEM = re.compile(r"(?: [^\W\d_]+){0,3}?(?=[ \t]*[:?|])")
_OPENS_ITEM = re.compile(r"(?:^|[\n,;|*•-]|\. )[ \t]*$")
REACH = 60  # characters


def field_lines(label: str) -> re.Pattern[str]:
    """Finds the lines that give a label its value: "City: Riga"."""
    return re.compile(rf"^[ \t*•-]*{re.escape(label)} ?: +(?P<value>\S.{{0,{2 * REACH}}})$", re.I | re.M)


def is_answer(text: str) -> bool:
    return len(text) > 1 and " " not in text and re.fullmatch(_ANSWERS, text, re.I) is not None


def is_tick(text: str, start: int, end: int) -> bool:
    return re.fullmatch(_TICKED, text[start - 1 : end + 1]) is not None


def has_remark(text: str, start: int, end: int) -> bool:
    """Whether a few words follow an item where a form would have its answer: "Oxygen: withdrawn"."""
    opens = _OPENS_ITEM.search(text[max(start - REACH, 0) : start])
    return bool(opens and _REMARK.match(text[end : end + REACH]))


def answered(text: str, start: int, end: int) -> int | None:
    """The status that a form gives the item at these characters, if it is one."""
    before, after = text[max(start - REACH, 0) : start], text[end : end + REACH]
    answer = _CHOICES.match(after) or _ANSWER.match(after)
    if not answer and _OPENS_ITEM.search(before) and (rest := _REST_OF_ITEM.match(after)):
        answer = _ANSWER.match(after, rest.end())
    # In "Size: M (not lined)" the words after the value are no answer about it.
    if answer and (" " not in answer[answer.lastgroup or 0] or not re.search(r":[^\n,;.]*\Z", before)):
        return STATUSES.index(answer.lastgroup or "")
    line = before.rpartition("\n")[2]
    boxes_follow = not re.match(rf"(?:[^:]*:)?[\s*•|-]*{_BOX}", line)
    box = (boxes_follow and _BOX_AFTER.match(after)) or _BOX_BEFORE.search(before)
    return None if not box else STATED if box["stated"] else DENIED
