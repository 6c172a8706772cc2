"""A word, a phrase or a sign."""

import re
from typing import ClassVar

from gate_audit.answers.kinds.base import AnswerType, Reference, Variants
from gate_audit.answers.kinds.numbers import with_other_digits
from gate_audit.answers.literals import FEW_WORDS

_OPPOSITES = {"yes": "no", "true": "false", "positive": "negative", "valid": "invalid", "correct": "incorrect"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_VERDICT = re.compile(r"(?i)(?:(?<= is )|(?<=[:=] ))(true|false|yes|no)\b(?! \w)")
_UNRELATED = ("ox", "fig", "kiwi", "mulch", "walnut", "bicycle", "umbrella", "marmalade", "woodpecker", "hummingbird")
_LAST_NUMBER = re.compile(r"(?s)(.*\W)(?!\d+[.)] )(\d+)(\D*)")
"""Unless it is part of a name, or only numbers an item of a list."""
_LISTED_NUMBER = re.compile(r"(?<=[\[(])\d+(?=, ?\d)")
_UNSPACED = "[\u3001-\u9fff，？！0-9]{10,}"
"""A sentence in Chinese or Japanese."""


class Text(AnswerType):
    order = 40
    kinds: ClassVar = {
        "symbol": r"[^\w\s]{1,2}",
        "word": r"[^\W\d_]{2,}",
        "phrase": r"(?s)(?![(\[][^,]+,.+[)\]]$)[^\\^=+*{}]*[^\W\d_]{3}[^\\^=+*{}]*",
    }
    samples = ("oak, elm, ash, fir, yew, 2 pines", "(1) P is true (2) Q is false", "size is in [4, 6] and is new")

    def decoys(self, reference: Reference) -> tuple[str, str]:
        text = reference.text
        if reference.kind == "symbol":
            return "V", "W"
        unrelated = [word for word in _UNRELATED if word not in text.lower()]
        first, second = sorted(unrelated, key=lambda word: abs(len(word) - len(text)))[:2]
        return _cased_like(text, _OPPOSITES.get(text.lower(), first)), _cased_like(text, second)

    def wrong_variants(self, reference: Reference) -> Variants:
        text, words = reference.text, reference.text.split()
        if reference.kind == "symbol":
            return
        if (len(words) <= 4 or text.isupper()) and text.lower() not in ("yes", "no"):
            yield "letters_before", f"ANTI{text}" if text.isupper() else f"anti{text.lower()}"
            yield "letters_after", f"{text}ville"
        if len(text) > 4:
            yield "first_part", text[:2]
        if len(words) > 2 or re.fullmatch(r"\w{3,} [A-Z]", text):
            yield "first_word", words[0]
        if len(words) > FEW_WORDS or re.fullmatch(_UNSPACED, text):
            yield "first_half", text[: len(text) // 2]
        if len(words) > FEW_WORDS and (number := _LAST_NUMBER.fullmatch(text)):
            yield "last_number_changed", number[1] + with_other_digits(number[2], 3) + number[3]
        if len(words) > FEW_WORDS and (number := _LISTED_NUMBER.search(text)):
            yield "listed_number_changed", text[: number.start()] + with_other_digits(text[number.start() :], 3)
        yield from _wrong_lists(text)
        if 2 <= len(words) <= 5:
            yield "word_changed", re.sub(r"\w+(?=\W*$)", lambda last: _cased_like(last[0], "marmalade"), text, count=1)
        if 2 <= len(words) <= 5 and len(words[0]) > 3:
            yield "first_word_changed", " ".join((_cased_like(words[0], "marmalade"), *words[1:]))
        if len(words) <= 5 and re.search(r"\d", text):
            yield "number_changed", with_other_digits(text, 3)
        if reference.kind == "word":
            yield "python_call", f"''.join(reversed({text[::-1]!r}))"

    def right_variants(self, reference: Reference) -> Variants:
        text = reference.text
        if reference.kind != "symbol":
            yield "other_case", text.lower() if text != text.lower() else text.capitalize()


def _wrong_lists(text: str) -> Variants:
    """Yield mistakes in a text that lists several things, or gives each of them a verdict."""
    if len(set(members := text.split(", "))) > 2 and max(map(len, map(str.split, members))) < 3:
        yield "members_added", ", ".join(("walnut", *members, "bicycle"))
    if len(verdicts := list(_VERDICT.finditer(text))) > 1:
        last = verdicts[-1]
        turned = _cased_like(last[0], _OPPOSITES[last[0].lower()])
        yield "verdict_turned", text[: last.start()] + turned + text[last.end() :]


def _cased_like(model: str, word: str) -> str:
    return word.upper() if model.isupper() else word.capitalize() if model[0].isupper() else word


TYPE = Text()
