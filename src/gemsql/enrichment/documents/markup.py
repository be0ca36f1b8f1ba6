"""The text that a reader of a page would see, and the way back from it to the text as given."""

import html
import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gemsql.enrichment.text.sentences import role_of
from gemsql.enrichment.text.tokens import Array

_BLOCKS = (
    "address|article|aside|blockquote|body|caption|dd|details|div|dl|dt|fieldset|figcaption|figure|footer|form|h[1-6]"
    "|head|header|html|li|main|nav|ol|p|pre|section|summary|table|tbody|td|tfoot|th|thead|title|tr|ul"
)
_INLINE = (
    "a|abbr|b|big|br|button|center|cite|code|col|colgroup|em|font|hr|i|img|input|ins|label|link|mark|meta|o:p|option"
    "|picture|q|select|small|source|span|strong|sub|sup|time|tt|u|wbr"
)
_ATTRIBUTES = r"""(?:\s+[\w:.@-]+(?:\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))?){0,50}+\s*/?>"""
_MARKUP = re.compile(
    # Struck-out text is what no longer holds.
    r"(?P<unseen><!--.*?(?:-->|\Z)|<[!?](?:doctype|xml)[^<>]*>|~~[^~\n]{1,200}~~|[\u00ad\u200b\ufeff]"
    rf"|<(?P<hider>script|style|template|noscript|svg|del|strike){_ATTRIBUTES}.*?(?:</(?P=hider)\s*>|\Z)"
    r"|<s>[^<]*</s>"
    r"|<(?P<hidden>div|span|p|li)\b[^<>]*(?:\shidden[\s>=]|display:\s*none).{0,2000}?</(?P=hidden)>)"
    rf"|<(?P<closing>/?)(?:(?P<block>{_BLOCKS})|(?P<inline>{_INLINE})){_ATTRIBUTES}"
    r"|(?P<entity>&(?:[a-z]\w{1,30}|#\d{1,7}|#x[\da-f]{1,6});)"
    r"|(?P<emphasis>(?<![\w*])\*\*(?=\w)|(?<=[^\s*])\*\*(?![\w*])|\[(?=[^]\[\n]{1,200}\]\([^\s()]+\))|\]\([^\s()]+\))"
    r"|(?P<space>\s*[\n\t]\s*|\s\s+)",
    re.I | re.S,
)
_HAS_MARKUP = re.compile(r"<[a-zA-Z!/]|&#?\w+;|\*\*|~~|\]\(|[\u00ad\u200b\ufeff]")
_OPENS_ITEM = re.compile(r"\s*(?:$|[-*•·–|#>☐☑☒✓✗\[]|\(?\w{1,2}[.)]\s|[^:.\n]{1,30}:(?:\s|$))")
_LABELLED = re.compile(r"[^:]{1,30}: +\S")
NARROWEST, WIDEST = 30, 135  # the widths at which people wrap lines


class Origins(NamedTuple):
    """The visible text in pieces: where each starts in it, and its start and end in the text as given."""

    visible: Array
    start: Array
    end: Array

    def span(self, start: int, end: int) -> tuple[int, int]:
        first, last = np.searchsorted(self.visible, [start, end - 1], "right") - 1
        ends_piece = end == self.visible[last + 1]
        return (
            int(self.start[first] + start - self.visible[first]),
            int(self.end[last] if ends_piece else self.start[last] + end - self.visible[last]),
        )


def readable(text: str) -> tuple[str, Origins | None]:
    """Without tags, entities, emphasis and wrapped lines. There are no origins if every character kept its place."""
    shown, origins = visible(text)
    return unwrapped(shown), origins


def visible(text: str) -> tuple[str, Origins | None]:
    if not _HAS_MARKUP.search(text):
        return text, None
    pieces: list[tuple[str, int, int]] = []
    done = depth = 0
    for match in _MARKUP.finditer(text):
        if match.start() > done:
            pieces.append((text[done : match.start()], done, match.start()))
        done = match.end()
        if match["block"] and match["block"].lower() != "pre":
            depth = max(depth + (-1 if match["closing"] else 1), 0)
        if shown := _shown(match, pieces[-1][0][-1] if pieces else "\n", in_element=depth > 0):
            pieces.append((shown, *match.span()))
    pieces.append((text[done:], done, len(text)))
    texts, start, end = zip(*pieces, strict=True)
    return "".join(texts), Origins(np.cumsum([0, *map(len, texts)]), np.array(start), np.array(end))


def _shown(match: re.Match[str], previous: str, in_element: bool) -> str:
    tag, line_break = (match["block"] or match["inline"] or "").lower(), "\n" * (previous != "\n")
    if match["entity"]:
        return html.unescape(match[0]).replace("\u00a0", " ").replace("\u00ad", "")
    if match["space"]:
        return " " * (not previous.isspace()) if in_element else match[0]
    if tag in ("td", "th", "dd"):
        # A row's cells stay on one line, so that a label stands before its value.
        return "\n" if match["closing"] and tag == "dd" else "" if match["closing"] or not line_break else ": "
    if tag == "input" and re.search("checkbox|radio", match[0], re.I):
        return "[x] " if re.search(r"\schecked", match[0], re.I) else "[ ] "
    if re.fullmatch(r"h\d", tag) and not match["closing"]:
        return f"{line_break}# "
    if match["block"] or tag in ("br", "hr"):
        return "" if match["closing"] and tag == "dt" else line_break
    return ""


def unwrapped(text: str) -> str:
    """A line break inside a sentence becomes a space."""
    lines = text.split("\n")
    width = max(map(len, lines))
    joined = (line + (" " if _goes_on(line, following, width) else "\n") for line, following in pairwise(lines))
    return "".join(joined) + lines[-1]


def _goes_on(line: str, following: str, width: int) -> bool:
    words = line.split()
    if not words or words[-1][-1] in ".!?:;|" or words[0][0] in "#|" or _OPENS_ITEM.match(following):
        return False
    first = following.split()[0]
    is_prose = any(word.islower() and role_of(word) != "content" for word in words)
    is_full = NARROWEST <= width <= WIDEST and len(line) + len(first) >= 0.9 * width
    if not first[0].islower():
        hangs = words[-1] == "&" or (words[-1].islower() and role_of(words[-1]) != "content")
        return is_prose and (hangs or (is_full and role_of(first) == "content"))
    return is_full or bool(_LABELLED.match(line)) or (is_prose and re.search(r"[.!?](?!\S)", following) is not None)
