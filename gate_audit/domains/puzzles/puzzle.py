"""Finding a puzzle's numbers, target and rules in an example, however its data set lays them out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import msgspec
from msgspec import Struct

from gate_audit.answers.arithmetic import value_of
from gate_audit.domains.puzzles.solving import solve, terms_of
from gate_audit.model import Candidate
from gate_audit.model.candidate import text_of
from gate_audit.tasks.names import PUZZLE_NUMBER_FIELDS, PUZZLE_TARGET_FIELDS

_DEEPEST = 4
_MOST_NUMBERS = 8
_STATED = re.compile(
    r"(?i)\bnumbers:? \[?(\d+(?:(?:,? and |, ?| )\d+){1,7})\]?[,.]? "
    r"[^\d\n]{0,40}\b(?:equation|expression)[^\d\n]{0,30}(\d+)"
)
"""A puzzle's numbers and its target, where only the prompt has them."""
_LAST_EXPRESSION = re.compile(r"(?:^|(?<=[:>\n]))[\d ()+*/-]+(?=(</\w+>)?$)")
_LONGEST_SOLUTION = 200
_ASKS_FOR_24 = re.compile(r"(?i)\b(make|equals?|obtain|reach|get|game of|evaluates to|results? (in|of)) 24\b")


class Puzzle(Struct, frozen=True):
    numbers: list[int]
    target: int
    statement: str
    recorded: str | None
    """The example's own solution."""

    def solution(self) -> str | None:
        return self.recorded or solve(terms_of(self.numbers), Fraction(self.target), effort=4)

    @property
    def needs_every_number(self) -> bool:
        """Many puzzles let a number go unused, so this takes the puzzle's word."""
        return self.says(r"exactly once|\b(use|using) all\b") and not self.may_leave_numbers_out

    @property
    def may_leave_numbers_out(self) -> bool:
        return self.says("at most once|not (need|have) to")

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.statement, re.IGNORECASE))


def puzzle_of(example: Candidate) -> Puzzle | None:
    return _with_listed_numbers(example) or _from_its_solution(example)


def _from_its_solution(example: Candidate) -> Puzzle | None:
    """Return the puzzle that the example's expression solves, if the prompt has all its numbers and its value."""
    statement = text_of(example.prompt)
    for text in (example.reference or "", example.text.strip()):
        solution = found[0].strip() if (found := _LAST_EXPRESSION.search(text[-_LONGEST_SOLUTION:])) else ""
        numbers, target = list(map(int, re.findall(r"\d+", solution))), _whole(value_of(solution))
        is_stated = {*map(str, numbers), str(target)} <= set(re.findall(r"\d+", statement))
        is_listed = sorted(re.split(r"[, ]+", example.reference or "")) == sorted(map(str, numbers))
        is_asked_for = is_stated and (is_listed or re.search(r"(?i)expression|equation", statement))
        if 2 < len(numbers) <= _MOST_NUMBERS and is_asked_for and _solves(solution, numbers, target):
            return Puzzle(numbers, target, statement, solution)
    return None


def _with_listed_numbers(example: Candidate) -> Puzzle | None:
    held = list(_members(example.fields, _DEEPEST))
    names = (*PUZZLE_NUMBER_FIELDS, "question", "puzzle")
    lists = (_listed(value) for name, value in held if not set(name.split("_")).isdisjoint(names))
    numbers = next((each for each in lists if isinstance(each, list) and 2 <= len(each) <= _MOST_NUMBERS), [])
    questions = (value for name, value in held if name == "question" and isinstance(value, str))
    statement = text_of(example.prompt) or next(questions, "")
    stated = None if numbers else _STATED.search(statement)
    numbers = [_whole(each) for each in (re.findall(r"\d+", stated[1]) if stated else numbers)]
    if not numbers or None in numbers:
        return None
    targets = [*(value for name, value in held if name in PUZZLE_TARGET_FIELDS), *([stated[2]] if stated else [])]
    target = next((whole for value in targets if (whole := _whole(value)) is not None), None)
    if target is None and _ASKS_FOR_24.search(statement):
        target = 24
    last_line = example.text.strip().rpartition("\n")[2].partition("=")[0].strip()
    if target is None and _solves(last_line, numbers, 24):
        target = 24
    if target is None:
        return None
    answers = [each for name, each in held if name in ("answer", "solution", "expression", "reference")]
    texts = [each.partition("=")[0].strip() for each in (*answers, example.text, last_line) if isinstance(each, str)]
    recorded = next((text for text in texts if _solves(text, numbers, target)), None)
    # Other tasks have numbers and a target too, such as finding two that add up to it.
    if not recorded and statement and not re.search(r"(?i)expression|equation|operat|arithmetic|\+|make", statement):
        return None
    return Puzzle(numbers, target, statement, recorded)


def _listed(value: Any) -> Any:
    is_plain_list = isinstance(value, str) and re.fullmatch(r"\d+([, ]+\d+)+", value)
    return re.findall(r"\d+", value) if is_plain_list else decoded(value)


def decoded(value: Any) -> Any:
    """A spreadsheet's cell holds a list or a table as text."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(value.replace("'", '"'))
    return value


def _members(holder: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if isinstance(holder := decoded(holder), dict) and depth:
        yield from holder.items()
        for name, value in holder.items():
            if name != "difficulty":  # There, `numbers` and `target` are ranges.
                yield from _members(value, depth - 1)


def _whole(value: Any) -> Any:
    return int(float(value)) if re.fullmatch(r"-?\d{1,9}(\.0)?", str(value)) else None


def _solves(text: str, numbers: list[int], target: int) -> bool:
    is_plain = re.fullmatch(r"[\d\s()+*/-]{3,200}", text) and not re.search(r"\*\*|//", text)
    return bool(is_plain) and sorted(map(int, re.findall(r"\d+", text))) == sorted(numbers) and value_of(text) == target
