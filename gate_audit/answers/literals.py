"""JSON and Python literals in a text: finding one, walking its parts, and writing it back with changes."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Path = tuple[Any, ...]
"""The keys and indices that lead to a part."""
_REMARK = re.compile(
    r"conf|score|reason|expla|thought|think|evidence|rationale|descr|comment|note|^(id|type|header)$", re.I
)
"""Keys that a gate may mean to ignore."""
_PLACEHOLDER = re.compile(r"none|null|n/?a|no \w+( \w+)?|-1|-100|", re.I)
"""Values that only fill a place."""
_MOST_STARTS = 20
FEW_WORDS = 5
"""A text with more is a sentence, and no name."""


class Structure(NamedTuple):
    """A literal, and the text on either side of it."""

    before: str
    data: Any
    after: str
    is_json: bool

    def with_data(self, data: Any) -> str:
        written = json.dumps(data, ensure_ascii=False) if self.is_json else repr(data)
        return self.before + written + self.after

    def changed(self, changes: dict[Path, Any]) -> str:
        return self.with_data(with_changes(self.data, changes))


def structure_in(text: str) -> Structure | None:
    """Return the literal that the text is, or that stands in it between tags or fences, or after a label."""
    for start in [found.end() for found in re.finditer(r"(?:^|>|```\w*|[A-Za-z]:(?=\s*\{))\s*(?=[\[{])", text)][
        :_MOST_STARTS
    ]:
        try:
            (data, end), is_json = json.JSONDecoder().raw_decode(text, start), True
        except (ValueError, RecursionError):
            end, is_json = max(text.rfind("]"), text.rfind("}")) + 1, False
            data = _literal(text[start:end])
        is_alone = not text[end:].strip() or text[end:].lstrip()[0] in "<`{"
        if isinstance(data, list | dict) and any(leaves_of(data)) and is_alone:
            return Structure(text[:start], data, text[end:], is_json)
    return None


def _literal(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def parts_of(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    yield path, data
    for key, member in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield from parts_of(member, (*path, key))


def parts_that(data: Any, fits: Callable[[Any], bool]) -> list[tuple[Path, Any]]:
    return [(path, part) for path, part in parts_of(data) if fits(part)]


def leaves_of(data: Any) -> list[tuple[Path, Any]]:
    """Return the values that are part of the answer."""
    leaves = parts_that(data, lambda part: not isinstance(part, list | dict))
    told = [(path, leaf) for path, leaf in leaves if not any(map(is_a_remark, path)) and not _is_free_text(leaf)]
    origins = {path for path, _ in parts_that(data, lambda part: part in ([0] * 2, [0] * 4)) if path[:-1]}
    unfilled = {
        path for path, leaf in told if path[:-1] in origins or (path[:-1] and _PLACEHOLDER.fullmatch(str(leaf)))
    }
    return [(path, leaf) for path, leaf in told if path not in unfilled] or told or leaves


def is_a_remark(key: Any) -> bool:
    return bool(_REMARK.search(str(key)))


def _is_free_text(leaf: Any) -> bool:
    """Return whether a value is a sentence, which a gate cannot ask for word by word."""
    return isinstance(leaf, str) and len(leaf.split()) > FEW_WORDS and leaf.endswith((".", "!", "?"))


def with_changes(data: Any, changes: dict[Path, Any], path: Path = ()) -> Any:
    if path in changes:
        return changes[path]
    if isinstance(data, dict):
        return {key: with_changes(member, changes, (*path, key)) for key, member in data.items()}
    if isinstance(data, list):
        return [with_changes(member, changes, (*path, place)) for place, member in enumerate(data)]
    return data
