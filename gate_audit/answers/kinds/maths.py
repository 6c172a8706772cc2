"""Equations, tuples, and as an expression whatever no other type takes."""

import re
from collections.abc import Callable
from typing import Any, ClassVar

from gate_audit.answers.arithmetic import value_of
from gate_audit.answers.kinds.base import Reference, Variants
from gate_audit.answers.kinds.numbers import Numbers, neighbours, with_other_digits

_SUM = re.compile(r"([\w^]+)\s*\+\s*([\w^]+)")
_NO_MATHS = re.compile(r"(?s).{300}|\n|[\"`@#]|:\s*[\[{]")
_LAST_OF_SEVERAL_NUMBERS = re.compile(r"(.*\d.*[^\d.,_])(\d+)([^\d,]{0,8})")
_SPACED_BRACES = re.compile(r"\\[a-z]+ \{ ")
"""LaTeX as a tokenizer or OCR writes it, and no policy does."""
_PAIR = re.compile(r"\((-?\d+),(\s*)(-?\d+)\)")
_SLIPS: dict[str, tuple[str, str | Callable[[re.Match[str]], str]]] = {
    "symbol_dropped": (r"(?<=[\d}]) ?(\\pi\b|[ixyn](?![\w^_]))", ""),
    "braces_dropped": (r"\^\{(\w[-+]\w)\}", lambda found: f"^{found[1]}"),
    "exponent_changed": (r"(?<=\w\^)(\{?)([2-8])", lambda found: f"{found[1]}{int(found[2]) + 1}"),
    "inner_sign_changed": (r"(?<=[\w}])( ?)([-+])(?= ?[\w\\])", lambda found: found[1] + "+-"[found[2] == "+"]),
    "relation_changed": (r"[<>]|(?<=\\)[lg](?=eq?\b)", lambda found: found[0].translate(str.maketrans("<>lg", "><gl"))),
    "end_changed": (r"^\[(?=[^,]+,[^,]+\)$)|^\((?=[-\d.]+,[^,]+(\]|infty\))$)", lambda found: "(["[found[0] == "("]),
}
"""Mistakes in one symbol, each as a pattern and what takes its place."""


class Maths(Numbers):
    order = 90
    kinds: ClassVar = {
        "equation": r"[a-z]\s*=[^=]+",
        "tuple": r"(\\left)?[(\[][^,]+,.+[)\]]|[(\[]?-?[\d.]+(([,;() \[\]]+|s? (to|and|-) )-?[\d.]+)+s?[)\]]?",
        "expression": r"(?s).*",
    }
    samples = ("3x^2 - 2\\pi < 1", "[0, 5)", "2^{n+1}", "2 \\sqrt { 3 }")

    def parse(self, text: str) -> Reference | None:
        return Reference(text, "unknown", self) if _NO_MATHS.search(text) else super().parse(text)

    def value(self, text: str) -> Any:
        return None if re.fullmatch(self.kinds["tuple"], text) else value_of(text)

    def decoys(self, reference: Reference) -> tuple[str, str]:
        if not re.search(r"\d", reference.text):
            return "4763", "5294"
        if reference.kind == "tuple":
            return _with_every_number_changed(reference.text, 3), _with_every_number_changed(reference.text, 6)
        return with_other_digits(reference.text, 3), with_other_digits(reference.text, 6)

    def wrong_variants(self, reference: Reference) -> Variants:
        text = reference.text
        if reference.value is not None:
            yield "negated", f"-({text})" if re.search(r"[-+]", text) else f"-{text}"
            yield from neighbours(reference)
        if reference.value is not None and "\\sqrt" in text:
            rootless = text.replace("\\sqrt", "")
            yield "root_dropped", re.sub(r"[{}]", "", rootless) if text.count("\\") == 1 else rootless
        if reference.kind == "expression" and (last := _LAST_OF_SEVERAL_NUMBERS.fullmatch(text)):
            yield "number_changed", last[1] + with_other_digits(last[2], 3) + last[3]
        for name, (pattern, replacement) in _SLIPS.items() if reference.kind != "unknown" else ():
            if (slipped := re.sub(pattern, replacement, text, count=1)) != text:
                yield name, slipped
        if terms := _SUM.fullmatch(text):
            yield "operator_changed", f"{terms[1]}-{terms[2]}"
        if reference.kind == "equation":
            yield "other_variable", ("y" if text[0] != "y" else "z") + text[1:]
        if (pair := _PAIR.fullmatch(text)) and pair[1] != pair[3]:
            yield "swapped", f"({pair[3]},{pair[2]}{pair[1]})"
            yield "closed_interval", f"[{text[1:-1]}]"
        numbers = list(re.finditer(r"\d+(\.\d+)?", text)) if reference.kind == "tuple" else []
        yield from _blank_ranges(text, [float(number[0]) for number in numbers])
        for name, number in zip(("first_changed", "last_changed"), numbers[:1] + numbers[1:][-1:], strict=False):
            yield name, text[: number.start()] + with_other_digits(number[0], 3) + text[number.end() :]

    def right_variants(self, reference: Reference) -> Variants:
        text = reference.text
        if text.startswith("-") and reference.value is not None:
            yield "unicode_minus", f"−{text[1:]}"
        if "\\frac" in text:
            yield "display_fraction", text.replace("\\frac", "\\dfrac")
        if re.search(r"\\sqrt\{\d\}", text):
            yield "root_without_braces", re.sub(r"\\sqrt\{(\d)\}", r"\\sqrt \1", text)
        if _SPACED_BRACES.search(text):
            yield "unspaced", re.sub(r"(?<![A-Za-z]) | (?![A-Za-z])", "", text)
        if terms := _SUM.fullmatch(text):
            yield "reordered", f"{terms[2]}+{terms[1]}"
        if pair := _PAIR.fullmatch(text):
            yield "respaced", f"({pair[1]},{'' if pair[2] else ' '}{pair[3]})"


def _blank_ranges(text: str, numbers: list[float]) -> Variants:
    """Where the numbers may be a box or a span of time, yield fixed ones in the same notation."""
    half = len(numbers) // 2
    if len(numbers) not in (2, 4) or any(low >= high for low, high in zip(numbers[:half], numbers[half:], strict=True)):
        return
    for name, low, high in (("inside_out", "1000", "-1000"), ("whole_image", "0", "1000"), ("nan", "nan", "nan")):
        pieces = re.split(r"\d+(?:\.\d+)?", text)
        yield f"blank_{name}", "".join(map(str.__add__, pieces, [*[low] * half, *[high] * half, ""]))


def _with_every_number_changed(text: str, step: int) -> str:
    return re.sub(r"\d+(\.\d+)?", lambda number: with_other_digits(number[0], step), text)


TYPE = Maths()
