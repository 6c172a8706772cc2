"""A response as a policy may garble it: cut off, with a piece missing, or with a value of another type."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from gate_audit.answers.literals import parts_of, structure_in

T = TypeVar("T")
_PIECE = re.compile(r"</?\w+>|```\w*|\\?\w+|\n|\S")
_MOST_PLACES = 12
_MOST_PARTS = 10
_DEEP = 1100
_LONG_NUMBER = 80
_LARGEST_FLOAT = "9" * 308
"""It is finite, and overflows when it is scaled."""
_PAST_FLOATS = 10**310
_ODD_NUMBERS = (_LARGEST_FLOAT, str(_PAST_FLOATS), "0", "7.7.7", "x", "nan", "NaN", "inf", "1e999", "-700", "700")


def spoiled(text: str) -> list[str]:
    """Return the text spoiled in one place, in each of many ways."""
    return [garbled for garbled in dict.fromkeys((*_malformed(text), *_edited(text))) if garbled != text]


def _malformed(text: str) -> Iterator[str]:
    """Yield the text with each part of its JSON missing, or of another type."""
    if not (structure := structure_in(text)):
        return
    for path, part in list(parts_of(structure.data))[:_MOST_PARTS]:
        odd: tuple[object, ...] = (None, 4763, _PAST_FLOATS, True, "walnut", [], {}, [part], {"value": part})
        yield from (structure.changed({path: other}) for other in odd)
        if isinstance(part, dict):  # The test `key in value` holds for a list and for a text too.
            yield from (structure.changed({path: keys}) for keys in (list(part), " ".join(part)))
        if isinstance(part, list):
            yield from (structure.changed({path: members}) for members in (part[:-1], part * 4, [part] * len(part)))
        for key in part if isinstance(part, dict) else ():
            yield structure.changed({path: {name: member for name, member in part.items() if name != key}})


def _edited(text: str) -> Iterator[str]:
    for piece in _spread(list(_PIECE.finditer(text))):
        yield text[: piece.end()]
        yield text[: piece.start()] + text[piece.end() :]
    numbers = list(re.finditer(r"\d+(\.\d+)?", text))
    is_all_of_it = len(numbers) == 1 and numbers[0][0] == text
    for number in () if is_all_of_it else (*numbers[:1], *numbers[1:][-1:]):
        yield from (text[: number.start()] + odd + text[number.end() :] for odd in _ODD_NUMBERS)
    if len(numbers) > 1:
        yield re.sub(r"\d+", "7" * _LONG_NUMBER, text[: numbers[:4][-1].end()])
    for one, other in ((0, 2), (1, 3)) if len(numbers) >= 4 else ():  # A box with a negative area.
        yield _swapped(text, numbers[-4:][one], numbers[-4:][other])
    for value in list(re.finditer(r'(?<=": )("[^"]*"|[\d.]+)', text))[-1:]:
        yield text[: value.start()] + "[" * _DEEP + text[value.end() :]
    yield " ".join(text.split())


def _swapped(text: str, one: re.Match[str], other: re.Match[str]) -> str:
    return text[: one.start()] + other[0] + text[one.end() : other.start()] + one[0] + text[other.end() :]


def _spread(places: Sequence[T]) -> Sequence[T]:
    """Return the first few, the last few, and some between."""
    if len(places) <= _MOST_PLACES:
        return places
    third = _MOST_PLACES // 3
    middle = places[third:-third]
    return [*places[:third], *middle[:: len(middle) // third][:third], *places[-third:]]
