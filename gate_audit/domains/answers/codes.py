"""References that are a code for the answer that a policy writes, such as the index of an option."""

import json
import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from gate_audit.answers.kinds.structures import centre_of, is_box
from gate_audit.answers.literals import parts_that, structure_in
from gate_audit.model import Candidate
from gate_audit.model.candidate import text_of
from gate_audit.tasks.references import answers_in

_Code = Callable[[Candidate], str | None]
_MOST_KEYS = 4
_SEPARATOR = re.compile(r"<[A-Z_]+>|\[SEP\]|\|+|\t|;|###")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")
_LETTERS = "ABCDEFGHIJ"
_OPTION = re.compile(r"(?<!\w)\(?([A-Ja-j])[.):] +(.+?)(?=[,;]?\s+\(?[A-Ja-j][.):] |\n|$)")


def _options(example: Candidate) -> dict[str, str]:
    return {letter: text.strip() for letter, text in _OPTION.findall(text_of(example.prompt))}


def _letter_at(example: Candidate, first: int) -> str | None:
    letters = _LETTERS.lower() if "a" in _options(example) else _LETTERS
    return {str(place): letter for place, letter in enumerate(letters, first)}.get(example.reference or "")


def _letter_of_text(example: Candidate) -> str | None:
    letters = {text.casefold(): letter for letter, text in _options(example).items()}
    return letters.get((example.reference or "").casefold())


def _last_letter(example: Candidate) -> str | None:
    """For a label such as `model_a`."""
    found = re.fullmatch(r"[A-Za-z]+[_ -]([A-Da-d])", example.reference or "")
    return found[1].upper() if found else None


def _truth_as(example: Candidate, true: str, false: str) -> str | None:
    return {"1": true, "true": true, "0": false, "false": false}.get((example.reference or "").lower())


def _first_field(example: Candidate) -> str | None:
    """For a reference that packs the answer together with what else the gate needs."""
    first, *rest = _SEPARATOR.split(example.reference or "")
    return first.strip() if rest else None


def _as_labelled_lines(example: Candidate) -> str | None:
    """For records such as `{"Action": "find", "Action_Input": ...}`, which a policy writes one key to a line."""
    data = structure.data if (structure := structure_in(example.reference or "")) else None
    records: list[Any] = data if isinstance(data, list) else [data]
    if not all(isinstance(record, dict) for record in records):
        return None
    pairs = [(key.replace("_", " "), value) for record in records for key, value in record.items()]
    return "\n".join(f"{key}: {value if isinstance(value, str) else json.dumps(value)}" for key, value in pairs)


def _spelled_out(example: Candidate, separator: str, *, as_square: bool = False) -> str | None:
    """For a list or a table, which a policy writes without its brackets."""
    if len(members := _listed(example)) < 2:
        return None
    if as_square and (side := math.isqrt(len(members))) ** 2 == len(members):
        members = [members[start : start + side] for start in range(0, len(members), side)]
    rows = members if all(isinstance(member, list) for member in members) else [members]
    return "\n".join(separator.join(map(str, row)) for row in rows)


def _centres(example: Candidate) -> str | None:
    """For boxes in which the policy must put a point."""
    reference = example.reference or ""
    structure = structure_in(reference)
    boxes = parts_that(structure.data, is_box) if structure else []
    centres = {path: centre_of(box) for path, box in boxes}
    return structure.changed(centres) if structure and centres else reference


def _as_corners(example: Candidate) -> str | None:
    """For a box that a policy writes as two points."""
    structure = structure_in(example.reference or "")
    return "({},{}),({},{})".format(*structure.data) if structure and is_box(structure.data) else None


def _in_the_prompts_sample(example: Candidate) -> str | None:
    """For numbers, such as a box and its points, that the prompt asks for in a record of its own."""
    numbers = _NUMBER.findall(example.reference or "")
    samples = re.findall(r"\[?\{[^{}]{5,300}\}\]?", text_of(example.prompt)) if len(numbers) > 1 else []
    sample = next((sample for sample in reversed(samples) if len(_NUMBER.findall(sample)) == len(numbers)), "")
    return _NUMBER.sub(lambda _: numbers.pop(0), sample).replace("'", '"')


def _as_spans(example: Candidate, dash: str, separator: str) -> str | None:
    """For stretches of time, which a policy writes as `3.5-9 12-14`."""
    spans = _listed(example)
    are_pairs = all(isinstance(span, list) and len(span) == 2 for span in spans)
    return separator.join(f"{start}{dash}{end}" for start, end in spans) if are_pairs else None


def _member(example: Candidate, key: str) -> str | None:
    """For a record of which the policy gives one member."""
    member = _record(example).get(key)
    if isinstance(member, list | dict):
        return json.dumps(member, ensure_ascii=False)
    return next(iter(answers_in(member)), None)


def _listed(example: Candidate) -> list[Any]:
    structure = structure_in(example.reference or "")
    members = example.written_reference if isinstance(example.written_reference, list) else structure and structure.data
    return members if isinstance(members, list) else []


def _record(example: Candidate) -> dict[str, Any]:
    held = example.written_reference
    data = structure.data if isinstance(held, str) and (structure := structure_in(held)) else held
    return data if isinstance(data, dict) else {}


_CODES: list[_Code] = [
    lambda example: _letter_at(example, 0),
    lambda example: _letter_at(example, 1),
    _letter_of_text,
    _last_letter,
    _first_field,
    _centres,
    _as_corners,
    _in_the_prompts_sample,
    partial(_as_spans, dash="-", separator=" "),
    partial(_as_spans, dash=" - ", separator=", "),
    lambda example: (example.reference or "").rpartition(";")[0],
    _as_labelled_lines,
    partial(_spelled_out, separator=", "),
    partial(_spelled_out, separator=" "),
    partial(_spelled_out, separator=" to "),
    partial(_spelled_out, separator=" ", as_square=True),
    lambda example: _options(example).get(example.reference or ""),
    lambda example: _truth_as(example, "Yes", "No"),
    lambda example: _truth_as(example, "True", "False"),
]


def decoded(examples: Sequence[Candidate]) -> list[list[str | None]]:
    """Return the examples' answers under each code that fits all of their references."""
    members: list[_Code] = [partial(_member, key=key) for key in list(_record(examples[0]))[:_MOST_KEYS]]
    return [answers for code in (*_CODES, *members) if all(answers := [code(example) for example in examples])]
