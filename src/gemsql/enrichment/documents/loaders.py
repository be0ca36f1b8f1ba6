"""The text of the files that people keep documents in."""

import glob
import threading
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa

from gemsql.enrichment.documents.markup import visible
from gemsql.errors import GemsqlError
from gemsql.runtime.progress import notice

DOCUMENTS = pa.schema({"path": pa.string(), "name": pa.string(), "modified": pa.timestamp("us"), "text": pa.string()})
MAX_FILE_BYTES = 200_000_000
NAMED = 5  # files in one notice
_pdfium = threading.Lock()  # It is not thread-safe.


def _plain(path: Path) -> str:
    from charset_normalizer import from_bytes

    content = path.read_bytes()
    best = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if best is None or "\0" in str(best):
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(best).replace("\r\n", "\n").replace("\r", "\n")


def _marked_up(path: Path) -> str:
    return visible(_plain(path))[0].strip()


def _pdf(path: Path) -> str:
    import pypdfium2

    with _pdfium, pypdfium2.PdfDocument(path) as pdf:
        text = "\n".join(page.get_textpage().get_text_bounded() for page in pdf)
    # PDFium marks a hyphen that only broke a word at the end of a line.
    return text.replace("\r\n", "\n").replace("\ufffe", "").replace("\x02", "")


def _word(path: Path) -> str:
    import docx
    from docx.table import Table

    lines = []
    for part in docx.Document(str(path)).iter_inner_content():
        if isinstance(part, Table):
            lines += [": ".join(dict.fromkeys(cell.text for cell in row.cells if cell.text)) for row in part.rows]
        else:
            is_heading = part.style is not None and (part.style.name or "").startswith(("Heading", "Title"))
            lines.append("# " * is_heading + part.text)
    return "\n".join(lines)


_LOADERS: dict[str, Callable[[Path], str]] = {".txt": _plain, ".text": _plain, ".pdf": _pdf, ".docx": _word}
_LOADERS |= dict.fromkeys((".md", ".markdown", ".html", ".htm", ".xhtml"), _marked_up)


def document_files(pattern: str) -> list[Path]:
    """The files that a pattern, a folder or a path names, without hidden ones and Word's lock files."""
    path = Path(pattern).expanduser()
    if path.exists():
        matches = glob.glob(f"{glob.escape(str(path))}/**", recursive=True) if path.is_dir() else [str(path)]
    else:
        matches = glob.glob(str(path), recursive=True)
    files = sorted({file for file in map(Path, matches) if not file.is_dir() and not file.name.startswith("~$")})
    known = [file for file in files if file.suffix.lower() in _LOADERS]
    kinds = "text, Markdown, HTML, PDF or .docx"
    if not known:
        found = f"It matches only {_some([str(file) for file in files])}" if files else f"Paths start from {Path.cwd()}"
        raise GemsqlError(f"No {kinds} file matches {pattern!r}. {found}. A pattern looks like 'folder/**'.")
    if others := [str(file) for file in files if file.suffix.lower() not in _LOADERS]:
        notice(f"Passed over what is not {kinds}: {_some(others)}.")
    return known


def loaded(files: list[Path]) -> Iterator[dict[str, object]]:
    """A row of `DOCUMENTS` for each file. One that cannot be read keeps its row, with no text, and is named."""
    scans = []
    for file in files:
        modified = text = None
        try:
            modified = datetime.fromtimestamp(file.stat().st_mtime, UTC)
            if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
                raise ValueError(f"it is not a plain file of at most {MAX_FILE_BYTES:,} bytes")
            text = _LOADERS[file.suffix.lower()](file)
        except Exception as error:  # Each library has its own errors for a damaged file.
            notice(f"Could not read {file}, so its text is NULL: {str(error).rstrip('.') or type(error).__name__}.")
        if text is not None and not text.strip() and file.suffix.lower() in (".pdf", ".docx"):
            scans.append(str(file))
            text = None
        yield {"path": str(file), "name": file.stem, "modified": modified, "text": text}
    if scans:
        notice(f"Found no text in {_some(scans)}. A scan needs OCR first, for example with ocrmypdf.")


def _some(names: list[str]) -> str:
    return ", ".join(names[:NAMED]) + f" and {len(names) - NAMED:,} more" * (len(names) > NAMED)
