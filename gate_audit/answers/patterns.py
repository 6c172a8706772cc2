"""Texts made from a gate's regular expressions: those that match, and those that make them backtrack."""

import re
import warnings
from collections.abc import Iterator
from importlib import import_module
from typing import Any

_PARSER: Any = import_module("re._parser")  # The standard library has no public parser for its patterns.
_HOLE = "\0"
NEXT_RUN = "\x1f"
"""In a text that is to be repeated, it parts the pieces that are each repeated in a run of their own."""
_SPACE = "\1"
"""Where any amount of white space may stand."""
_CUE = re.compile("answer|final|option|choice|the", re.IGNORECASE)
"""A group that offers such words marks the answer, and does not hold it."""


def texts_matching(pattern: str, answer: str, reasoning: str) -> list[str]:
    """For each of the last open places in the pattern, the text with the answer there."""
    pieces = re.split(f"{_HOLE}+", _sample(_parsed(pattern)).replace(_SPACE, ""))
    texts = []
    for place in range(len(pieces) - 1, max(0, len(pieces) - 3), -1):
        before, after = pieces[:place], "".join(pieces[place:])
        thinking = next((index for index in range(1, place) if before[index - 1].strip() and before[index].strip()), 0)
        opening = "".join(before[:thinking]) + reasoning + "".join(before[thinking:]) if thinking else "".join(before)
        if (opening + after).strip():
            texts.append(opening + answer + after)
    return texts


def backtracking_texts(pattern: str) -> list[tuple[str, str]]:
    """Return each start of a match after which a text, repeated, can be divided among its repeats in many ways."""
    nodes = _parsed(pattern)
    sample = _sample(nodes)
    blanks = [
        (sample[: found.start()], blank)
        for found in re.finditer(f"{_SPACE} ?{_HOLE}+ ?{_SPACE}", sample)
        for blank in "\n "
        if found.start()
    ]
    first, *middle = re.split(f"{_HOLE}+", sample.rstrip(_HOLE + _SPACE))
    loops = [(first, NEXT_RUN.join(middle[:-1]))] if len(middle) > 2 else []
    pairs = [*blanks, *loops, *_nested_repeats(nodes)]
    written = [[text.replace(_SPACE, "").replace(_HOLE, "z") for text in pair] for pair in pairs]
    return [(start, loop) for start, loop in written if loop]


def divides_digits(pattern: str) -> bool:
    """Return whether two repeats in a row can share a run of digits, and more must follow them."""
    return bool(re.search(r"\\d[+*](\\\.|\[[.,\\]+\])\?\\d[+*]\)?(\\s[*+]| )?[^|()$\\]", pattern))


def _nested_repeats(nodes: Any, start: str = "") -> Iterator[tuple[str, str]]:
    """Yield the text before each endless repeat that has another inside it, and one round of it."""
    for operation, argument in nodes:
        if str(operation) == "SUBPATTERN":
            yield from _nested_repeats(argument[3], start)
        elif _is_endless(operation, argument) and any(_is_endless(*node) for node in _ungrouped(argument[2])):
            yield start, _sample(_ungrouped(argument[2]))
        start += _sample_node(str(operation), argument)


def _is_endless(operation: Any, argument: Any) -> bool:
    return str(operation) in ("MAX_REPEAT", "MIN_REPEAT") and argument[1] == _PARSER.MAXREPEAT


def _ungrouped(nodes: Any) -> list[Any]:
    return [inner for node in nodes for inner in (_ungrouped(node[1][3]) if str(node[0]) == "SUBPATTERN" else [node])]


def _parsed(pattern: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _PARSER.parse(pattern)
    except (re.error, RecursionError, OverflowError):
        return []


def _sample(nodes: Any) -> str:
    return "".join(_sample_node(str(operation), argument) for operation, argument in nodes)


def _sample_node(operation: str, argument: Any) -> str:
    if operation == "LITERAL":
        return chr(argument)
    if operation in ("ANY", "NOT_LITERAL"):
        return _HOLE
    if operation == "IN":
        return _sample_class(argument)
    if operation == "BRANCH":
        return _sample(argument[1][0])
    if operation == "SUBPATTERN":
        inside = _sample(argument[3])
        is_open = _HOLE in inside and not re.search(r"\w{3}", inside)
        is_a_choice = inside.isalnum() and [str(operation) for operation, _ in argument[3]] in (["IN"], ["BRANCH"])
        return _HOLE if argument[0] and (is_open or (is_a_choice and not _CUE.match(inside))) else inside
    if operation == "ATOMIC_GROUP":
        return _sample(argument)
    if operation.endswith("_REPEAT"):
        least, most, body = argument
        inside = _sample(body)
        if inside == " " and most > 1000:
            return _SPACE + " " * min(int(least), 1)
        if least == 0:
            return inside if inside == _HOLE and most > 1 else ""
        return inside * min(int(least), 10)
    return _sample(argument[1]) if operation == "ASSERT" else ""


def _sample_class(members: list[tuple[Any, Any]]) -> str:
    kinds = [str(kind) for kind, _ in members]
    categories = [str(value) for kind, value in members if str(kind) == "CATEGORY"]
    if "NEGATE" in kinds or "RANGE" in kinds or any(each != "CATEGORY_SPACE" for each in categories):
        return _HOLE
    return chr(members[0][1]) if kinds[0] == "LITERAL" else " "
