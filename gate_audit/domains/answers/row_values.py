"""The values in a row that a right response may have to state."""

import re
from collections.abc import Iterator
from typing import Any

from gate_audit.answers.kinds.structures import centre_of, is_box, is_point
from gate_audit.answers.literals import structure_in
from gate_audit.gates.base import GateCode
from gate_audit.model import Candidate
from gate_audit.tasks.names import role

_SECTION = re.compile(r"(?s)<(\w+)>(.*?)</\1>")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_POINTS = re.compile(rf"(\({_NUMBER.pattern}, ?{_NUMBER.pattern}\),? ?)+")
_LONGEST_VALUE, _LONGEST_CELL = 1000, 6000


def values_in(example: Candidate, gate_code: GateCode) -> list[tuple[str, Any]]:
    """Return each value in the reference and in the fields that the gate names, with the key or tag that it has."""
    named = gate_code.words
    fields = [(name, cell) for name, cell in example.fields.items() if name in named and role(name) != "prompt"]
    cells = [("answer", example.written_reference), *fields]
    return [pair for name, cell in cells for pair in _parts(name, cell) if len(str(pair[1])) <= _LONGEST_VALUE]


def _parts(name: str, cell: Any) -> Iterator[tuple[str, Any]]:
    match cell:
        case str() if len(cell) <= _LONGEST_CELL:
            yield from _parts_of_text(name, cell.strip())
        case {"x1": left, "y1": top, "x2": right, "y2": bottom}:
            yield from _parts(name, [left, top, right, bottom])
        case dict():
            yield from (pair for key, member in cell.items() for pair in _parts(str(key), member))
            yield name, cell
        case [str() | dict() as first, *_]:  # They may be spellings of one answer.
            yield from _parts(name, first)
            yield name, cell
        case list():
            yield from _in_pixels(name, cell)
            yield from _parts(name, cell[0]) if len(cell) == 1 else ()
            yield from _in_pixels("point", centre_of(cell)) if is_box(cell) else ()
        case float():
            yield from ((name, rounded) for rounded in (cell, f"{cell:.2f}", round(cell, 0)))
        case int():
            yield name, cell


def _in_pixels(name: str, members: list[Any]) -> Iterator[tuple[str, Any]]:
    """Yield the list, after its rounded form if it may be a place in an image."""
    if is_box(members) or is_point(members):
        yield name, [round(member, 0) for member in members]
    yield name, members


def _parts_of_text(name: str, text: str) -> Iterator[tuple[str, Any]]:
    if sections := _SECTION.findall(text):
        yield from (pair for tag, content in sections for pair in _parts(tag, content))
    elif structure := structure_in(text):
        yield from _parts(name, structure.data)
    elif _POINTS.fullmatch(text):
        yield from _parts(name, [float(number) for number in _NUMBER.findall(text)])
    elif _NUMBER.fullmatch(text) and "." in text:
        yield from _parts(name, float(text))
    else:
        yield name, re.sub(r"^\(([A-J])\)$", r"\1", text)
