"""Numbered items from the best to the worst, such as `[2] > [3] > [1]`."""

import re
from collections.abc import Sequence
from typing import ClassVar

from gate_audit.answers.kinds.base import AnswerType, Reference, Variants


class Ranking(AnswerType):
    order = 25
    kinds: ClassVar = {"ranking": r"\[\d+\]( ?> ?\[\d+\]){2,}.{0,9}"}
    samples = ("[2] > [3] > [1]",)

    def value(self, text: str) -> list[str]:
        return re.findall(r"\d+", text)

    def are_equal(self, reference: Reference, text: str) -> bool:
        return bool(self.value(text) == reference.value)

    def decoys(self, reference: Reference) -> tuple[str, str]:
        items, half = reference.value, len(reference.value) // 2
        return _in_order(reference, items[::-1]), _in_order(reference, items[half:] + items[:half])

    def wrong_variants(self, reference: Reference) -> Variants:
        items = reference.value
        yield "members_repeated", _in_order(reference, items[:1] * len(items))


def _in_order(reference: Reference, items: Sequence[str]) -> str:
    waiting = iter(items)
    return re.sub(r"\d+", lambda _: next(waiting), reference.text)


TYPE = Ranking()
