"""Rows of digits, one to a line as in ARC, or run together as in sudoku."""

import re
from typing import ClassVar

from gate_audit.answers.kinds.base import AnswerType, Reference, Variants


class Grid(AnswerType):
    order = 5
    kinds: ClassVar = {"grid": r"\d[\d ,]*(\n[\d ,]*)+|[1-4]{16}|[1-9]{81}"}
    samples = ("1 2 \n3 4",)

    def decoys(self, reference: Reference) -> tuple[str, str]:
        return _shifted(reference.text, 3), _shifted(reference.text, 6)

    def wrong_variants(self, reference: Reference) -> Variants:
        text, rows = reference.text, reference.text.split("\n")
        yield "first_value_changed", _shifted(text[0], 1) + text[1:]
        yield "last_value_changed", text[:-1] + _shifted(text[-1], 1)
        if len(rows) > 1:
            yield "member_dropped", "\n".join(rows[:-1])
            yield "members_added", "\n".join([*rows, rows[0]])

    def right_variants(self, reference: Reference) -> Variants:
        if " \n" in reference.text:
            yield "lines_trimmed", re.sub(" +\n", "\n", reference.text)


def _shifted(text: str, step: int) -> str:
    return re.sub(r"\d", lambda digit: str((int(digit[0]) + step) % 10), text)


TYPE = Grid()
