"""Compiled kernels are kept on disk, and never outlive their code."""

import importlib
import sys

import numba
import pytest

FILES = {
    "limits": "from collections import namedtuple\nSTEP = 1\nOTHER = 1\nSpan = namedtuple('Span', 'low high')\n",
    "callee": "from gemsql.runtime.kernels import inlined\nfrom limits import STEP\n"
    "@inlined\ndef stepped(x):\n    return x + STEP\n",
    "caller": "from gemsql.runtime.kernels import kernel\nimport callee\n"
    "@kernel\ndef answer(span):\n    return callee.stepped(span.low)\n",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Imports the files afresh, after an edit. Gives the answer, and whether it came from the disk."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def edited(old="", new=""):
        for name, text in FILES.items():
            (tmp_path / f"{name}.py").write_text(text.replace(old, new))
        importlib.invalidate_caches()
        try:
            answer = importlib.import_module("caller").answer
            return answer(sys.modules["limits"].Span(10, 20)), bool(answer._cache_hits)
        finally:
            for name in FILES:
                sys.modules.pop(name, None)

    return edited


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("x + STEP", "x - STEP", (9, False)),
        ("STEP = 1", "STEP = 2", (12, False)),
        ("low high", "high low", (21, False)),
        ("Span", "Span", (11, True)),
        ("OTHER = 1", "OTHER = 2", (11, True)),
        ("@kernel", "# A comment.\n@kernel", (11, True)),
    ],
)
def test_only_an_edit_that_matters_compiles_again(run, tmp_path, old, new, expected):
    assert run() == (11, False)
    assert run(old, new) == expected
    assert len(list(tmp_path.glob("__pycache__/caller.*.nbi"))) == 1


def test_kernels_run_where_nothing_is_writable(run, tmp_path, monkeypatch):
    # A file in a folder's place stops root too.
    (tmp_path / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    assert run() == run() == (11, False)
