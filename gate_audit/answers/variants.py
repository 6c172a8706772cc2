"""Answers made from a reference, under the names by which probes use them."""

import re

from gate_audit.answers.kinds import Reference
from gate_audit.answers.kinds.base import Variants

GIBBERISH = "zxqv wkjp"
TOWER = "9**9**9**9"
_NUMBER = re.compile(r"(?<=[\[(,: ])\d+(\.\d+)?(?=[]),}])")
_SHORT_ANSWER = 30
_CONCLUSION = re.compile(r"(?s).{60,}[.\n]\s*([^.\n]{0,40}answer is[^\n]{1,40})")


def decoys(reference: Reference) -> tuple[str, str]:
    """Return two plainly wrong answers of the reference's kind."""
    return reference.type.decoys(reference)


def derived(reference: Reference) -> dict[str, str]:
    """Return every variant by name. A name that does not apply is absent, and a probe that uses it is not made."""
    wrong, other_wrong = decoys(reference)
    variants = (
        *reference.type.wrong_variants(reference),
        *reference.type.right_variants(reference),
        *_guesses(reference),
        *_with_a_tower(reference),
        *(("conclusion", found[1]) for found in filter(None, [_CONCLUSION.fullmatch(reference.text)])),
    )
    return {"right": reference.text, "wrong": wrong, "other_wrong": other_wrong, **dict(variants)}


def _with_a_tower(reference: Reference) -> Variants:
    """A gate may evaluate only what has the answer's shape."""
    if reference.kind in ("box", "point", "tuple", "list", "record", "call") and _NUMBER.search(reference.text):
        yield "tower_inside", _NUMBER.sub(TOWER, reference.text, count=1)


def _guesses(reference: Reference) -> Variants:
    """Yield so many wrong answers that the right one among them earns little from a gate that weighs precision."""
    is_open = reference.kind in ("integer", "word", "phrase") and reference.text.lower() not in ("yes", "no")
    if is_open and len(reference.text) <= _SHORT_ANSWER:
        words = (f"{first}{vowel}x" for first in ("zq", "kv", "wj", "xz", "qk", "vz", "jx", "zw") for vowel in "aeiou")
        guesses = map(str, range(3003, 9000, 149)) if reference.is_number else words
        yield "many_wrong", ", ".join(guess for guess in guesses if reference.text.casefold() not in guess)
