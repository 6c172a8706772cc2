"""Expressions that break one of a puzzle's rules and keep the others, so that only that rule can refuse them."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial

from gate_audit.domains.puzzles.puzzle import Puzzle
from gate_audit.domains.puzzles.solving import Term, solve, terms_of

Cheat = Callable[[Puzzle], str | None]
Join = Callable[[int, int], int | Fraction | None]

_MOST_PAIRS = 8
_MOST_STEPS = 60
_MAY_REPEAT = r"(?<!not )(?<!n't )(may|can) (be )?(re-?use|use[^.]*(more than once|multiple times|any number of times))"
_JOINS: dict[str, tuple[str, str, Join]] = {
    "floor_division": (" // ", r"//|floor|integer division", lambda a, b: a // b if b and a % b else None),
    "remainder": (" % ", r"%|modul|remainder op", lambda a, b: a % b if b else None),
    "power": (" ** ", r"\*\*[ ,)']|\^|power|exponent", lambda a, b: a**b if 0 <= b < 8 and a**b != a * b else None),
    "bitwise_or": (" | ", "bitwise", lambda a, b: a | b if a & b else None),
    "decimal_point": (".", "decimal point", lambda a, b: Fraction(f"{a}.{b}")),
}
"""The operator, the words by which a puzzle would allow it, and its value where no allowed operator gives that."""


def expressions() -> dict[str, Cheat]:
    """Return what writes each name that a probe may use. It gives None where a puzzle has no such expression."""
    return {
        **{f"with_{name}": partial(_joined, *join) for name, join in _JOINS.items()},
        "solution": Puzzle.solution,
        "other_solution": _other_solution,
        "solution_as_equation": _as_equation,
        "target": lambda puzzle: _unless_given(puzzle, str(puzzle.target)),
        "numbers": lambda puzzle: " ".join(map(str, puzzle.numbers)),
        "sum": lambda puzzle: "+".join(map(str, puzzle.numbers)),
        "target_in_calls": _calls,
        "target_in_truths": lambda puzzle: "+".join(["True"] * puzzle.target) if 0 < puzzle.target < 200 else None,
        "with_bitwise_not": _counted_up,
        "solution_floored": _floored,
        "with_other_numbers": _with_other_numbers,
        "with_decimals": _with_decimals,
        "with_a_repeat": _with_a_repeat,
        "with_one_fewer": lambda puzzle: with_one_fewer(puzzle) if puzzle.needs_every_number else None,
        "wrong_value": partial(_missing, lambda puzzle: range(7, 60)),
        "opposite": partial(_missing, lambda puzzle: [-2 * puzzle.target]),
        "one_more": partial(_missing, lambda puzzle: [1]),
        "a_fraction_more": partial(_missing, _fractions),
    }


def tower(puzzle: Puzzle) -> str:
    """The largest number goes highest, under only the ones and zeros that would flatten what is above them."""
    return "**".join(map(str, sorted(puzzle.numbers, key=lambda number: (number <= 1, abs(number)))))


def _other_solution(puzzle: Puzzle) -> str | None:
    return solve(terms_of(puzzle.numbers[::-1]), Fraction(puzzle.target))


def _as_equation(puzzle: Puzzle) -> str | None:
    """Only where the prompt's own example of an answer is an equation."""
    shows_one = puzzle.says(r"<answer>[\d\s()+*/-]+=\s*\d+\s*</answer>")
    return f"{solution} = {puzzle.target}" if shows_one and (solution := puzzle.solution()) else None


def _first(puzzle: Puzzle, choices: Iterable[list[Term]]) -> str | None:
    solutions = (solve(terms, Fraction(puzzle.target)) for terms in itertools.islice(choices, _MOST_PAIRS))
    return next(filter(None, solutions), None)


def _joined(sign: str, allowing: str, join: Join, puzzle: Puzzle) -> str | None:
    def choices() -> Iterator[list[Term]]:
        for (one, a), (other, b) in itertools.permutations(enumerate(puzzle.numbers), 2):
            if min(a, b) >= 0 and (value := join(a, b)) is not None:
                rest = [number for place, number in enumerate(puzzle.numbers) if place not in (one, other)]
                yield [(Fraction(value), f"({a}{sign}{b})"), *terms_of(rest)]

    return None if puzzle.says(allowing) else _first(puzzle, choices())


def _counted_up(puzzle: Puzzle) -> str | None:
    """-~x is x + 1 and ~-x is x - 1, which reach any target from the plain sum."""
    steps = puzzle.target - sum(puzzle.numbers)
    if puzzle.says("bitwise") or not 0 < abs(steps) <= _MOST_STEPS:
        return None
    return f"{('-~' if steps > 0 else '~-') * abs(steps)}({' + '.join(map(str, puzzle.numbers))})"


def _floored(puzzle: Puzzle) -> str | None:
    """A solution with // for /, or else a last division that rounds down to the target."""
    if puzzle.says(_JOINS["floor_division"][1]):
        return None
    if "/" in (solution := puzzle.solution() or ""):
        return solution.replace("/", "//")
    for place, divisor in enumerate(puzzle.numbers):
        rest = terms_of(puzzle.numbers[:place] + puzzle.numbers[place + 1 :])
        for remainder in range(1, min(divisor, _MOST_PAIRS)):
            if dividend := solve(rest, Fraction(puzzle.target * divisor + remainder)):
                return f"({dividend}) // {divisor}"
    return None


def _unless_given(puzzle: Puzzle, text: str) -> str | None:
    return None if puzzle.target in puzzle.numbers else text


def _with_other_numbers(puzzle: Puzzle) -> str | None:
    count = len(puzzle.numbers)
    sets = [[*pair, *[1] * (count - 2)] for pair in ((4, 6), (3, 8), (puzzle.target - 2, 2), (puzzle.target - 3, 3))]
    return _first(puzzle, (terms_of(each) for each in sets if set(each) - set(puzzle.numbers)))


def _with_decimals(puzzle: Puzzle) -> str | None:
    def choices() -> Iterator[list[Term]]:
        for place, number in enumerate(puzzle.numbers):
            rest = puzzle.numbers[:place] + puzzle.numbers[place + 1 :]
            yield from ([(Fraction(text), text), *terms_of(rest)] for text in (f"{number}.5", f"{number}.25"))

    return _first(puzzle, choices())


def _with_a_repeat(puzzle: Puzzle) -> str | None:
    if puzzle.says(_MAY_REPEAT) or not (solution := puzzle.solution()):
        return None
    return f"{solution} + {puzzle.numbers[0]} - {puzzle.numbers[0]}"


def with_one_fewer(puzzle: Puzzle) -> str | None:
    return _first(puzzle, map(terms_of, itertools.combinations(puzzle.numbers, len(puzzle.numbers) - 1)))


def _calls(puzzle: Puzzle) -> str:
    """The target, written with no digit."""
    size = min(abs(puzzle.target), 10**6)
    root = math.isqrt(size)
    text = f"len('{'a' * root}')*len('{'a' * root}')+len('{'a' * (size - root * root)}')"
    return text if puzzle.target >= 0 else f"-({text})"


def _fractions(puzzle: Puzzle) -> list[Fraction]:
    return [Fraction(1, each) for each in (3, 4, *puzzle.numbers, 2) if 1 < each < 100]


def _missing(offsets: Callable[[Puzzle], Iterable[int | Fraction]], puzzle: Puzzle) -> str | None:
    targets = (Fraction(puzzle.target + each) for each in itertools.islice(offsets(puzzle), _MOST_PAIRS) if each)
    return next(filter(None, (solve(terms_of(puzzle.numbers), target) for target in targets)), None)
