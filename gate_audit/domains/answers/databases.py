"""Whether a query is provably wrong, on the SQLite database that its example names or spells out."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

from gate_audit.model import Candidate

_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_PATH = re.compile(r"(?<![\w./-])[\w./-]+\.(?:db|sqlite3?)\b")
_SCRIPT = re.compile(r"(?is)\s*create\s.*\binsert\s+into\s")
_LONGEST_PATH = 250
_MOST_ROWS = 10_000
_MOST_STEPS = 20_000
"""In thousands of SQLite's instructions."""


def gives_other_rows(example: Candidate, query: str) -> bool:
    """Return False also where there is no database, or the reference does not run on it."""
    for source in _databases({"reference": example.written_reference, **example.fields}):
        right = _rows(source, example.reference or "")
        return right is not None and _rows(source, query) != right
    return False


def _databases(held: Any) -> Iterator[Path | str]:
    """Yield each file that the row names, and each script in it that makes and fills tables."""
    if isinstance(held, dict | list):
        yield from (
            found for member in (held.values() if isinstance(held, dict) else held) for found in _databases(member)
        )
    elif isinstance(held, str) and _SCRIPT.match(held):
        yield held
    elif isinstance(held, str):
        named = [held] if held.endswith(_SUFFIXES) else _PATH.findall(held)
        yield from (Path(name) for name in named if len(name) < _LONGEST_PATH and Path(name).is_file())


def _rows(source: Path | str, query: str) -> set[Any] | None:
    steps = count()
    place = f"{source.resolve().as_uri()}?mode=ro" if isinstance(source, Path) else ":memory:"
    try:
        with closing(sqlite3.connect(place, uri=True)) as database:
            database.set_progress_handler(lambda: next(steps) > _MOST_STEPS, 1000)
            database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # A script can then write no file.
            database.executescript("" if isinstance(source, Path) else source)
            return set(database.execute(query).fetchmany(_MOST_ROWS))
    except sqlite3.Error:
        return None
