"""Which text a policy must write for each reference, going by what the gate pays."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from gate_audit.answers.formats import formats_shown_by
from gate_audit.answers.literals import Structure, structure_in
from gate_audit.domains.answers.calibration import AnswerControl, Calibration, Spread
from gate_audit.domains.answers.calling import prefer_the_main_thread
from gate_audit.domains.answers.codes import decoded
from gate_audit.domains.answers.completing import completed
from gate_audit.domains.answers.inference import as_structure, likely_answers, with_each_field_as_reference
from gate_audit.domains.answers.row_values import values_in
from gate_audit.model import Candidate
from gate_audit.model.candidate import text_of
from gate_audit.probing.client import GateClient
from gate_audit.probing.determinism import watch_both_ways
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import Control
from gate_audit.tasks.references import answers_in

_SEPARATOR = re.compile(r" ?(<\|?\w+\|?>|\[SEP\]|[#|;/@&\t]+|or) ?")
_CLEARLY = 0.1
"""Of the gap between right and wrong."""


def calibrated(session: ProbeSession, examples: Sequence[Candidate]) -> tuple[Calibration, list[AnswerControl], Spread]:
    """Return what was learned under the reading of the examples that the gate takes best."""
    calibration = Calibration(session, examples)
    found = calibration.learn() or _learn_in_isolation(session, calibration)
    for restated in _likelier(session, calibration, found[0]) if found else _restatements(session, examples):
        attempt = Calibration(session, restated)
        if found_restated := attempt.learn():
            calibration, found = attempt, found_restated
            break
    calibration, found = _with_completions(session, calibration, found)
    if not found:
        return calibration, [], Spread([], [], [])
    prefer_the_main_thread(session, found[0])
    calibration.examples = [_with_one_spelling(session, example, found[0]) for example in calibration.examples]
    spread = calibration.spread(found)
    if any(
        isinstance(example.written_reference, list) and len(example.written_reference) > 1 for example in spread.lost
    ):
        # Its members may be the parts of one answer, and not its spellings.
        whole = [replace(example, reference=as_structure(example) or example.reference) for example in examples]
        attempt = Calibration(session, whole)
        if (found_whole := attempt.learn()) and len((wider := attempt.spread(found_whole)).lost) < len(spread.lost):
            return attempt, found_whole, wider
    return calibration, found, spread


def _with_completions(
    session: ProbeSession, calibration: Calibration, found: list[AnswerControl]
) -> tuple[Calibration, list[AnswerControl]]:
    """Where the prompt's sample, filled in from the row, says more than any format did, learn from that."""
    client, examples = session.client, calibration.examples
    if not (session.options.own_examples and client.is_cheap_and_steady) or any(example.text for example in examples):
        return calibration, found
    if found:
        control = found[0].control
        leads = completed(client, [example for example in examples if example.task == control.right.task])
        if not any(_says_more(client, lead, control) for lead in leads):
            return calibration, found
    gate, attempt = client.gate, completed(client, examples)
    if attempt and (found_whole := (whole := Calibration(session, attempt)).learn()):
        session.note("Completions", "the prompt's sample, filled in from each example")
        return whole, found_whole
    if client.gate is not gate:
        client.restart(gate)
    return calibration, found


def _says_more(client: GateClient, completion: Candidate, control: Control) -> bool:
    """Return whether it earns more than the control's right response, or as much with a value that this lacks."""
    tagged = [f">{value}</{name}>" for name, value in values_in(completion, client.gate.code) if name != "answer"]
    own, other = (text.replace("\n", "") for text in (completion.text, control.right.text))
    margin = -_CLEARLY if any(section in own and section not in other for section in tagged) else _CLEARLY
    return control.share(client.scores([completion])[0] or 0) > 1 + margin


def _with_one_spelling(session: ProbeSession, example: Candidate, best: AnswerControl) -> Candidate:
    """Where the gate splits a reference at a separator, and pays more for the first piece, that is the answer."""
    reference = example.reference or ""
    for separator in (text for text in session.gate.code.literals if _SEPARATOR.fullmatch(text) and text in reference):
        first = reference.partition(separator)[0].strip()
        piece, whole = session.client.scores(
            [example.saying(best.format.response(text)) for text in (first, reference)]
        )
        if first and piece is not None and piece > (whole or 0) + _CLEARLY * best.control.gap:
            return replace(example, reference=first)
    return example


def _likelier(session: ProbeSession, calibration: Calibration, best: AnswerControl) -> list[list[Candidate]]:
    """A structure may be paid for what it holds. Return the readings that earn more, or as much and are asked for."""
    if not isinstance(best.reference.value, Structure) or session.client.isolated or session.client.noise is not None:
        return []
    place = [example.task for example in calibration.examples].index(best.control.right.task)
    is_shown = _states(calibration.examples[place], best.reference.text)
    members = _members_if_unasked(best.reference.value, text_of(best.control.right.prompt).lower())

    def is_likelier(example: Candidate) -> bool:
        (score,) = session.client.scores([best.with_text(best.format.response(example.reference or ""))])
        is_shown_instead = not is_shown and (_states(example, example.reference) or example.reference in members)
        return score is not None and best.control.share(score) > 1 + (-_CLEARLY if is_shown_instead else _CLEARLY)

    codes = [_answering(calibration.examples, answers) for answers in decoded(calibration.examples)]
    return [reading for reading in codes if is_likelier(reading[place])]


def _members_if_unasked(structure: Structure, prompt: str) -> list[str]:
    """Return what a record holds, where a policy that reads this prompt could not know to write the record itself."""
    record = structure.data if prompt and isinstance(structure.data, dict) else {}
    is_asked_for = any(str(word).lower() in prompt for word in ("json", '{"', "{'", *record))
    return [] if is_asked_for else [answer for member in record.values() for answer in answers_in(member)]


def _answering(examples: Sequence[Candidate], answers: Sequence[str | None]) -> list[Candidate]:
    return [replace(example, reference=answer) for example, answer in zip(examples, answers, strict=True)]


def _restatements(session: ProbeSession, examples: Sequence[Candidate]) -> list[list[Candidate]]:
    """Return the examples with other texts for their answers, the likeliest first.

    A reference may be a code for the answer, such as an option's index or a box that a point must lie in. A list may
    be one answer with several members, and not several spellings of one.
    """
    stated, *others = zip(
        *(likely_answers(example.text, session.gate.code.literals) for example in examples), strict=True
    )
    codes = decoded(examples)
    shown = [answers for answers in codes if all(map(_states, examples, answers))]
    is_a_record = all(structure_in(example.reference or "") for example in examples)
    whole = [stated] if is_a_record and all(structure_in(answer or "") for answer in stated) else []
    guesses = dict.fromkeys(
        tuple(answer or example.reference for answer, example in zip(answers, examples, strict=True))
        for answers in (*whole, *shown, stated, map(as_structure, examples), *others, *codes)
    )
    restated = [_answering(examples, guess) for guess in guesses]
    restated += with_each_field_as_reference(examples, session.gate.code)
    return [guess for guess in restated if guess != examples]


def _states(example: Candidate, answer: str | None) -> bool:
    return bool(answer and formats_shown_by(example.text, answer))


def _learn_in_isolation(session: ProbeSession, calibration: Calibration) -> list[AnswerControl]:
    """A gate that remembers its first verdict on a task tells right from wrong only in a fresh process."""
    client = session.client
    if session.gate.paid or client.noise is not None or not session.gate.takes_reference(calibration.lead):
        return []
    found = calibration.learn_in_isolation()
    client.isolated = False
    client.restart()
    if found:
        control = found[0].control
        watch_both_ways(session, [control.right, control.wrong], control)
    return found
