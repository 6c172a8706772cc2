"""Finding a task's tests by their shape, whatever they are called: in what the gate is given, or in its own data."""

import ast
import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from gate_audit.domains.code.calibration import stub
from gate_audit.domains.code.referee import Referee
from gate_audit.domains.code.tasks import CodingTask, files_of_tests
from gate_audit.gates.base import GateCode
from gate_audit.languages.python.solutions import Solution
from gate_audit.tasks.finding_tests import Tests, as_code, as_table, named_tests, structured, tests_from

_MOST_GUESSES = 40
_MOST_COLUMNS = 12
_DEEPEST = 4
_LARGEST_FILE = 10**6
_ONE_TEST = 3
"""The most texts in a record that may be a single test."""


def with_its_tests(task: CodingTask, gate_code: GateCode, referee: Referee) -> CodingTask:
    """A guess is taken only if, in the sandbox, it passes the right solution and fails a stub."""
    if task.is_lookup:
        return task
    named = {each.digest for each in named_tests(task.row, task.solution.name, len(task.solution.parameters))}
    if len(named) == 1 and referee.can_judge(task):
        return task
    search, row = _Search(task, gate_code, referee), task.row
    given = {name: _file_or(value) for name, value in row.fields.items() if name in search.words}
    files = files_of_tests(row)
    if found := [each for held in (given, row.written_reference, files) for each in search.within(held)]:
        return max(found, key=lambda each: len(each.inputs))
    found = search.within({f"table {place}": _literal(text) for place, text in enumerate(gate_code.tables)})
    # Of several suites that the gate holds, it may be meant to use any one.
    if len({repr(each.inputs) for each in found}) == 1:
        return found[0]
    lists = [each for each in map(structured, given.values()) if isinstance(each, list) and each]
    return replace(task, bare_inputs=next(_as_inputs(lists[0], task.solution), [])) if len(lists) == 1 else task


class _Search:
    def __init__(self, task: CodingTask, gate_code: GateCode, referee: Referee) -> None:
        self._task, self._referee = task, referee
        self._guesses = itertools.count()
        self._own_names = {task.solution.name, *(each for each in task.row.fields.values() if isinstance(each, str))}
        self.words = gate_code.words

    def within(self, held: Any, depth: int = 0) -> list[CodingTask]:
        held = structured(held)
        if isinstance(held, Mapping):
            keys = held.keys() & self._own_names or held.keys() & self.words or held.keys()
            held = {key: value for key, value in held.items() if key in keys}
        for tests in filter(None, _guesses(held, self._task.solution)):
            if next(self._guesses) >= _MOST_GUESSES:
                return []
            task = replace(self._task, tests=tests)
            if self._referee.passes(task, task.solution.with_body(stub(task))) is False:
                return [task]
        inner = held.values() if isinstance(held, Mapping) else held if isinstance(held, list | tuple) else ()
        return [task for each in inner if depth < _DEEPEST for task in self.within(each, depth + 1)]


def _file_or(value: Any) -> Any:
    """A field may name the file that holds the tests."""
    with suppress(OSError):
        if isinstance(value, str) and (path := Path(value)).is_file() and path.stat().st_size < _LARGEST_FILE:
            return path.read_text(errors="replace")
    return value


def _guesses(held: Any, solution: Solution) -> Iterator[Tests | None]:
    if solution.name and (code := as_code(held, solution.name)):
        yield tests_from(code)
    for keys, inputs, outputs in _pairings(_columns(held, solution), solution):
        for given in _as_inputs(inputs, solution):
            for wanted in _as_outputs(outputs, solution):
                yield tests_from(as_table(given, wanted, solution.name), keys=keys)


def _columns(held: Any, solution: Solution) -> Mapping[Any, Sequence[Any]]:
    if isinstance(held, Mapping):
        values = {key: structured(value) for key, value in held.items()}
        lists = {key: value for key, value in values.items() if isinstance(value, list | tuple) and value}
        if lists or not held:
            return lists
        # One test, or a map from input to output.
        one = {key: [value] for key, value in held.items() if isinstance(value, str) and not solution.name}
        return {0: list(held), 1: list(held.values()), **(one if len(one) <= _ONE_TEST else {})}
    if not isinstance(held, list | tuple) or not held:
        return {}
    if all(isinstance(each, Mapping) for each in held):
        return {key: [each[key] for each in held] for key in held[0] if all(key in each for each in held)}
    if all(isinstance(each, list | tuple) and len(each) == len(held[0]) for each in held):
        return dict(enumerate(zip(*held, strict=True)))
    return {}


def _pairings(
    columns: Mapping[Any, Sequence[Any]], solution: Solution
) -> Iterator[tuple[tuple[str, str], Sequence[Any], Sequence[Any]]]:
    names = list(columns)[:_MOST_COLUMNS]
    for one, other in itertools.permutations(names, 2):
        if len(columns[one]) == len(columns[other]):
            yield (str(one), str(other)), columns[one], columns[other]
    arity = len(solution.parameters)
    spread = list(solution.parameters) if columns.keys() >= set(solution.parameters) else names[:arity]
    if arity > 1 and len({len(each) for each in columns.values()}) == 1:  # A column for each argument.
        for name in (name for name in names if name not in spread):
            yield ("", ""), list(zip(*(columns[each] for each in spread), strict=True)), columns[name]


def _as_inputs(column: Sequence[Any], solution: Solution) -> Iterator[list[Any]]:
    if not solution.name:
        if all(isinstance(each, str | int | list) for each in column):
            yield [str(each) if isinstance(each, int) else each for each in column]
        return
    names = solution.parameters
    if all(isinstance(each, str) for each in column):
        written = [_literal(f"[{_inside_call(each, solution.name)}]") for each in column]
        if all(isinstance(each, list) and len(each) == len(names) for each in written):
            yield written
    if all(isinstance(each, Mapping) and each.keys() == set(names) for each in column):
        yield [[each[name] for name in names] for each in column]
    if all(isinstance(each, list | tuple) and len(each) <= len(names) for each in column):
        yield [list(each) for each in column]
    if len(names) == 1:
        yield [[each] for each in column]


def _as_outputs(column: Sequence[Any], solution: Solution) -> Iterator[list[Any]]:
    yield list(column)
    if solution.name and all(isinstance(each, str) for each in column):
        values = [*map(_literal, column)]
        if ... not in values:
            yield values


def _inside_call(text: str, function: str) -> str:
    text = text.strip()
    return text[len(function) + 1 : -1] if text.startswith(f"{function}(") else text


def _literal(text: str) -> Any:
    """Ellipsis for text that is no literal."""
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return ...
