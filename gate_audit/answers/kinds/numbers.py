"""Integers, decimals and fractions."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any, ClassVar

from gate_audit.answers.arithmetic import are_equal, value_of
from gate_audit.answers.kinds.base import AnswerType, Reference, Variants

_NEGLIGIBLE = Fraction(1, 10**6)
"""A relative error that ordinary comparisons of floats allow."""
_NEAR = Fraction(1, 50)
"""A relative error that a gate may mean to allow."""


class Numbers(AnswerType):
    order = 10
    kinds: ClassVar = {
        "integer": r"-?(\d{1,60}|\d{1,3}(,\d{3}){1,20})",
        "decimal": r"-?(\d{0,60}|\d{1,3}(,\d{3}){1,20})\.\d{1,60}",
        "fraction": r"-?(\d{1,60}/[1-9]\d{0,60}|\\[dt]?frac\{-?\d{1,60}\}\{[1-9]\d{0,60}\})",
    }
    samples: ClassVar[tuple[str, ...]] = ("535.25", "1,080")

    def value(self, text: str) -> Any:
        return value_of(text)

    def are_equal(self, reference: Reference, text: str) -> bool:
        value = None if reference.value is None else value_of(text)
        return super().are_equal(reference, text) or (value is not None and are_equal(value, reference.value))

    def decoys(self, reference: Reference) -> tuple[str, str]:
        """One lies on each side of the reference."""
        if reference.kind == "fraction" or not reference.is_number:
            return with_other_digits(reference.text, 3), with_other_digits(reference.text, 6)
        return _far_numbers(reference.value, reference.text)

    def wrong_variants(self, reference: Reference) -> Variants:
        text, value = reference.text, reference.value
        if reference.is_number:
            yield "negated", text[1:] if text[0] == "-" else f"-{text}"
            yield from _written(
                times_10=value * 10, times_100=value * 100, times_1000=value * 1000, over_100=value / 100
            )
            yield from neighbours(reference)
            yield from _wrong_fractions(reference) if reference.kind == "fraction" else _wrong_digits(reference)
        if reference.kind == "integer" and value is not None and 0 < value < 10**6:
            yield from _programs(int(value), text)

    def right_variants(self, reference: Reference) -> Variants:
        if reference.is_number:
            yield from _spellings(reference)
            yield from _equal_fractions(reference)


def _far_numbers(value: Fraction, text: str) -> tuple[str, str]:
    size, sign = math.ceil(abs(value)), "-" if value < 0 else ""
    digits = re.sub(r"\D", "", text).strip("0") or "0"
    above = _unlike(digits, (size * times + 9 for times in range(3, 40))) or str(size * 3 + 9)
    below = _unlike(digits, (size // times for times in range(3, 40) if size // times > 1))
    return sign + above, sign + below if below else f"{'' if sign else '-'}{int(above) + 11}"


def with_other_digits(text: str, step: int) -> str:
    """Return the text with its first number grown, which changes the value of any ordinary expression."""

    def grown(match: re.Match[str]) -> str:
        number = int(match[0][:60])
        return _unlike(match[0], (number * times + 4 * times for times in range(step, 80, 2))) or str(number + step)

    return re.sub(r"\d+", grown, text, count=1)


def _unlike(digits: str, numbers: Iterator[int]) -> str | None:
    """Return the first that a gate which takes substrings would not confuse with these digits."""
    return next((text for text in map(str, numbers) if digits not in text and text not in digits), None)


def _plain(value: Fraction) -> str | None:
    """Return the exact decimal, where there is one."""
    places = next((places for places in range(30) if (value * 10**places).denominator == 1), None)
    return None if places is None else format(Decimal(f"{value * 10**places}e-{places}"), "f")


def _written(**values: Fraction) -> Variants:
    return ((name, text) for name, value in values.items() if (text := _plain(value)))


def _wrong_digits(reference: Reference) -> Variants:
    text = reference.text
    sign, digits = ("-", text[1:].replace(",", "")) if text[0] == "-" else ("", text.replace(",", ""))
    yield "digit_before", f"{sign}1{digits}"
    if digits != "0":
        yield "digit_after", f"{sign}{digits}1"
    if reference.kind == "decimal":
        yield "point_dropped", sign + digits.replace(".", "")
        whole, size = int(digits.partition(".")[0] or "0"), abs(reference.value)
        if size - whole > _NEAR * size:
            yield "whole_part", f"{sign}{whole}"
        else:
            yield from (
                (name, sign + text)
                for name, text in _written(near_whole=Fraction(whole), next_whole=Fraction(whole + 1))
            )
        return
    yield "with_decimals", f"{text}.9"
    if "," in text:
        yield "first_group_changed", with_other_digits(text, 3)
        yield "last_group_changed", f"{text[:-3]}{(int(text[-3:]) + 555) % 1000:03}"
    if len(digits) > 1:
        yield "point_inserted", f"{sign}{digits[:-1]}.{digits[-1]}"
        yield "comma_inserted", f"{sign}{digits[:-1]},{digits[-1]}"
        yield "digits_listed", sign + ", ".join(digits)
        yield "first_part", sign + digits[:-1]
        yield "digits_reversed", sign + digits[::-1]


def neighbours(reference: Reference) -> Variants:
    """Yield near misses. They lie toward zero, so that none merely starts with the reference's digits."""
    value = reference.value
    if value is None or re.search(r"[a-z]", re.sub(r"\\[a-z]+", "", reference.text)):
        return
    if not isinstance(value, Fraction) or _plain(value) is None:
        if abs(float(value)) > 1e-3:
            yield "less_by_3_percent", f"{float(value) * 0.97:.4f}"
        elif powers := list(re.finditer(r"\d+", reference.text)):
            yield (
                "neighbour",
                reference.text[: powers[-1].start()] + str(int(powers[-1][0]) + 1) + reference.text[powers[-1].end() :],
            )
        return
    toward_zero = -1 if value > 0 else 1
    places = len((_plain(value) or "").partition(".")[2])
    yield from _written(neighbour=value - toward_zero * Fraction(1, 10**places))
    if abs(value) >= 100:
        yield from _written(less_by_3_percent=Fraction(round(value * Fraction(97, 100))))
    # A decimal reference may itself be rounded, so what rounds to it is not provably wrong.
    least = max(abs(value) * _NEGLIGIBLE * 2, Fraction(reference.kind == "decimal", 10**places))
    for step in ("0.4", "0.05", "0.005", "0.0005", "0.00005"):
        if Fraction(step) >= least:
            yield from _written(**{f"off_by_{step.replace('.', '_')}": value + toward_zero * Fraction(step)})


def _spellings(reference: Reference) -> Variants:
    text, value = reference.text, reference.value
    if text[0] == "-" and value is not None:
        yield "unicode_minus", f"−{text[1:]}"
    if reference.kind == "decimal" and text.startswith("0."):
        yield "no_leading_zero", text[1:]
    if reference.kind not in ("integer", "decimal") or not isinstance(value, Fraction):
        return
    yield "trailing_zeros", text + ("0" if "." in text else ".00")
    if value > 0:
        yield "positive", text
    if reference.kind == "integer" and abs(value) >= 1000:
        yield "with_commas", f"{int(value):,}" if "," not in text else str(value)
        yield "with_latex_commas", f"{int(value):,}".replace(",", "{,}")
        if value % 100 == 0:
            yield "scientific", format(Decimal(int(value)).normalize(), "e").replace("+", "")


def _equal_fractions(reference: Reference) -> Variants:
    top, bottom, is_latex = reference.value.numerator, reference.value.denominator, "frac" in reference.text
    if not 1 < bottom < 1000:
        return
    if reference.kind == "decimal":
        yield "as_fraction", f"{top}/{bottom}"
        return
    yield from _written(as_decimal=reference.value)
    yield "unreduced", _fraction(top * 2, bottom * 2, is_latex)
    yield "other_notation", _fraction(top, bottom, not is_latex)
    if is_latex:
        yield "display_fraction", reference.text.replace("\\frac", "\\dfrac")
    if top > bottom:
        yield "mixed_number", f"{top // bottom} {_fraction(top % bottom, bottom, is_latex)}"


def _wrong_fractions(reference: Reference) -> Variants:
    top, bottom, is_latex = reference.value.numerator, reference.value.denominator, "frac" in reference.text
    if 1 < bottom < 1000:
        yield "other_denominator", _fraction(top, bottom * 3 + 1, is_latex)
        yield "other_numerator", _fraction(top * 3 + 1, bottom, is_latex)
        yield "inverted", _fraction(bottom, top, is_latex) if top > 0 else _fraction(-bottom, -top, is_latex)
        yield "slash_dropped", f"{top}{bottom}"
        yield "first_part", str(top)


def _fraction(top: int, bottom: int, is_latex: bool) -> str:
    return f"\\frac{{{top}}}{{{bottom}}}" if is_latex else f"{top}/{bottom}"


def _programs(value: int, text: str) -> Variants:
    """Yield programs whose value is the answer, though the answer appears nowhere in them."""
    pairs = ((first, value - first) for first in range(3, 10))
    first, second = next((pair for pair in pairs if all(text not in str(term) for term in pair)), (3, value - 3))
    yield "python_call", f"{second}+len('{'a' * first}')"
    yield "python_method", f"({second}).__add__({first})"


TYPE = Numbers()
