"""The right answer of an example that has it under a name of its own, or only inside a completion."""

import json
import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from gate_audit.answers.formats import Format, formats_shown_by, suggested_formats, usual_formats
from gate_audit.answers.kinds import parse
from gate_audit.answers.literals import structure_in
from gate_audit.gates.base import GateCode
from gate_audit.model import Candidate
from gate_audit.tasks.names import role
from gate_audit.tasks.reading import with_reference
from gate_audit.tasks.references import answers_in

_MOST_FIELDS = 4
_SENTENCE = re.compile(r"(?i)(?:\w{2,12},? )?the (?:final |correct |best )?answer is:? \(?([\w.-]{0,20}\w)\)?\.?")


def with_inferred_reference(example: Candidate, gate_code: GateCode) -> Candidate:
    held = example.written_reference
    has_spellings = isinstance(held, list) and (len(held) == 1 or all(isinstance(member, str) for member in held))
    is_stated_whole = bool((stated := structure_in(example.text)) and stated.data == held)
    has_one_answer = example.reference and (has_spellings or isinstance(held, dict)) and not is_stated_whole
    if (whole := as_structure(example)) and not has_one_answer:
        return replace(example, reference=whole)
    if example.reference:
        return replace(example, reference=_as_stated(example.reference, example.text))
    for held in _possible_holders(example, gate_code):
        answers = answers_in(held)
        if answers and (not example.text or formats_shown_by(example.text, answers[0])):
            return with_reference(example, held)
    return replace(example, reference=stated_answer(example.text, gate_code.literals) or example.text.strip())


def _as_stated(reference: str, completion: str) -> str:
    """Return the answer in a reference that is a sentence or a thought and an action, or the completion's letter."""
    if sentence := _SENTENCE.fullmatch(reference):
        return sentence[1]
    if parse(action := reference.rpartition("\nAction: ")[2]).kind == "action":
        return action
    is_bare = parse(reference).kind == "choice" and completion and reference not in completion
    return reference.strip("().") if is_bare else reference


def states_a_field(example: Candidate, gate_code: GateCode) -> bool:
    """Return whether the example's completion is JSON that holds the one other field that the gate takes."""
    answers = (answer for held in _possible_holders(example, gate_code) for answer in answers_in(held)[:1])
    return bool(structure_in(example.text)) and any(formats_shown_by(example.text, answer) for answer in answers)


def as_structure(example: Candidate) -> str | None:
    """Return a reference that the row holds as a list or a record, as JSON."""
    held = example.written_reference
    return json.dumps(held, ensure_ascii=False, default=str) if held and isinstance(held, list | dict) else None


def _possible_holders(example: Candidate, gate_code: GateCode) -> list[Any]:
    """Return each row with an answer inside, and the one other field that the gate takes."""
    fields = example.fields
    taken = [fields[name] for name in gate_code.parameters if name in fields and role(name) == "other"]
    return [
        *(held["answer"] for held in fields.values() if isinstance(held, dict) and "answer" in held),
        *(taken if len(taken) == 1 else []),
    ]


def with_each_field_as_reference(examples: Sequence[Candidate], gate_code: GateCode) -> list[list[Candidate]]:
    """Return the examples with each field that the gate names as their answer, if it differs between them."""
    named = [name for name in examples[0].fields if name in gate_code.words]
    columns = [[example.fields.get(name) for example in examples] for name in named]
    varied = [cells for cells in columns if cells[0] != examples[0].prompt and len(set(map(repr, cells))) > 1]
    readings = [list(map(_holding, examples, cells)) for cells in varied[:_MOST_FIELDS]]
    return [reading for reading in readings if all(example.reference for example in reading)]


def _holding(example: Candidate, cell: Any) -> Candidate:
    """The reference that the gate is given stays as it was written."""
    answered = with_reference(example, cell)
    answer = answered.reference if isinstance(cell, str) else as_structure(answered) or answered.reference
    return replace(example if example.written_reference is not None else answered, reference=answer)


def stated_answer(completion: str, literals: Sequence[str]) -> str | None:
    """Return the shortest text that a usual format marks as the answer at the end, or else one of the gate's."""
    last_line = completion.strip().rpartition("\n")[2].rpartition("</think>")[2].strip()
    if last_line[:1] == "{" and (structure := structure_in(last_line)) and len(structure.data) > 1:
        return last_line
    for formats in (usual_formats(), suggested_formats(literals)):
        if stated := [answer for format in formats for answer in _marked(completion.strip(), format)]:
            return min(stated, key=len)
    return None


def likely_answers(completion: str, literals: Sequence[str]) -> list[str | None]:
    """Return what may be a response's answer: what it marks as that, its last line, and all after its thinking."""
    reply = completion.rpartition("</think>")[2].strip()
    last_line = reply.rpartition("\n")[2].strip()
    says_something = re.search(r"\w", re.sub(r"<[/|]?\w+\|?>", "", last_line))
    return [stated_answer(completion, literals), last_line if says_something else reply, reply]


def _marked(ending: str, format: Format) -> list[str]:
    if len(opening := format.opening.strip()) < 2:
        return []
    _, opened, rest = ending.rpartition(opening)
    marked = re.fullmatch(
        rf"\s*(\S.*?)\s*{re.escape(format.closing.strip())}[\s.$]*", rest, re.DOTALL if format.closing else 0
    )
    return answers_in(marked[1]) if opened and marked else []
