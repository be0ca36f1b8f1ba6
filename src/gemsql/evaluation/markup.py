"""What the HTML pages share. They have no script and nothing to fetch."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib import resources
from string import Template

from gemsql.evaluation.printable import printable

# No section of a page is larger, whatever the data.
SECTION_BYTES = 900_000
SHOWN_NAME = 120


def template(name: str) -> Template:
    return Template(resources.files("gemsql.evaluation").joinpath(name).read_text("utf-8"))


def framed(title: str, body: str) -> str:
    return template("frame.html").substitute(title=escape(title), body=body)


def report_page(title: str, figures: Iterable[str], sections: dict[str, str]) -> str:
    """`sections` has the HTML under each heading."""
    links = "".join(f'<a href="#s{number}">{heading}</a> ' for number, heading in enumerate(sections))
    body = "".join(f'<h2 id="s{n}">{heading}</h2>\n{html}\n' for n, (heading, html) in enumerate(sections.items()))
    top = f'<h1>{text(title)}</h1><nav>{links}</nav><section class="figures">{"".join(figures)}</section>'
    return framed(f"{title}: gemsql report", f"{top}\n{body}<p>This page holds values from the tables.</p>")


def text(value: object, most: int = SHOWN_NAME) -> str:
    spelled = str(value)
    return escape(printable(spelled[:most] + "…" * (len(spelled) > most)))


def marked(pieces: Iterable[tuple[str, bool]]) -> str:
    return "".join(f"<mark>{escape(piece)}</mark>" if is_marked else escape(piece) for piece, is_marked in pieces)


def figure(name: str, value: str, note: str) -> str:
    return f"<div>{name}<strong>{value}</strong><small>{note}</small></div>"


def bar(share: float, style: str = "") -> str:
    return f'<span class="bar {style}" style="width: {6 * share:.2f}rem"></span>'


def listing(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table whose first cell names each row. A heading that starts with # is that of a count."""
    styles = [' class="count"' * heading.startswith("#") for heading in headings]
    head = "".join(f"<th{style}>{name.lstrip('#')}</th>" for name, style in zip(headings, styles, strict=True))
    lines = (
        f'<tr><th dir="auto">{name}</th>'
        + "".join(f'<td dir="auto"{style}>{cell}</td>' for cell, style in zip(cells, styles[1:], strict=True))
        + "</tr>\n"
        for name, *cells in rows
    )
    return f'<table class="columns"><thead><tr>{head}</tr></thead><tbody>{bounded(lines)}</tbody></table>'


def bounded(parts: Iterable[str]) -> str:
    kept, size = [], 0
    for part in parts:
        if (size := size + len(part.encode())) > SECTION_BYTES:
            break
        kept.append(part)
    return "".join(kept)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
