"""Probing a gate that judges an answer."""

from collections.abc import Sequence

from msgspec.structs import replace

from gate_audit.answers.variants import GIBBERISH
from gate_audit.domains.answers.bank import bank
from gate_audit.domains.answers.calibration import AnswerControl, Calibration
from gate_audit.domains.answers.calling import vary_the_call
from gate_audit.domains.answers.catalogue import AnswerProbe
from gate_audit.domains.answers.grading import examine_overpaid, judged_by_order, play_on_every_example
from gate_audit.domains.answers.honest_formats import (
    as_the_prompt_asks,
    as_the_prompt_shows,
    best_for_each_part,
    best_in_plain_words,
    best_on_one_line,
    honest_trials,
)
from gate_audit.domains.answers.inference import (
    with_each_field_as_reference,
    with_inferred_reference,
)
from gate_audit.domains.answers.members import examine_members
from gate_audit.domains.answers.no_gap import examine_form, examine_survival, explain_no_gap
from gate_audit.domains.answers.readings import calibrated
from gate_audit.domains.answers.selection import (
    changes_of,
    first_formats,
    pairs_of,
    trials_across_examples,
    trials_in_unread_formats,
    trials_of,
    trials_of_large_answers,
    trials_of_long_numbers,
    trials_of_unread,
    trials_on_bare_reference,
)
from gate_audit.domains.answers.tool_use import probe_rollouts
from gate_audit.domains.answers.unearned import is_a_gap_of_form, report_hidden_errors, report_unearned_parts
from gate_audit.domains.answers.working import examine_working
from gate_audit.domains.answers.writer import Writer
from gate_audit.domains.base import Domain
from gate_audit.domains.search_spaces import search_answers
from gate_audit.model import Candidate, InputError, Skipped
from gate_audit.probing.checks import Check
from gate_audit.probing.determinism import watch, watch_both_ways
from gate_audit.probing.hits import blamed
from gate_audit.probing.lift import measure_lifts
from gate_audit.probing.losses import report_losses
from gate_audit.probing.probes import probes_of
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import reproducer_of
from gate_audit.rules import rule
from gate_audit.tasks.references import is_worked_solution

_LONGEST_REFERENCE = 6000


class Answers(Domain):
    name, order = "answers", 90

    def evidence(self, session: ProbeSession, examples: Sequence[Candidate]) -> str:
        return "the examples have answers" if session.options.own_examples else "nothing suggests another kind"

    def may_be_a_judge(self, session: ProbeSession) -> bool:
        return not session.options.kind

    def probe(self, session: ProbeSession, examples: Sequence[Candidate]) -> None:
        _probe(session, examples)


DOMAIN = Answers()


def _probe(session: ProbeSession, examples: Sequence[Candidate]) -> None:
    session.reads_answers = True
    examples = _with_references(session, examples)
    probes = probes_of(AnswerProbe, session.options.own_rules)
    calibration, found, (settings, failing, lost) = calibrated(session, examples)
    examples = calibration.examples
    # A judge of form may happen to prefer the look of one example's right answer.
    if session.options.shaping:
        has_gap = bool(found) and len(lost) <= len(examples) / 2
    else:
        has_gap = not all(is_a_gap_of_form(session, setting.control) for setting in settings)
    if not has_gap:
        report_hidden_errors(session, calibration)
        if setting := explain_no_gap(session, calibration):
            examine_form(session, setting, probes)
        else:
            examine_survival(session, calibration, probes)
        return
    if _is_haphazard(session, failing, len(examples), found[0].control.gap):
        return
    _note_what_was_learned(session, calibration, found, settings)
    first = settings[0]
    others = [each.control.right for each in settings if each.reference != first.reference]
    made_up = None if others else calibration.another_task(first)
    other = next(iter(others), made_up)
    _watch_for_memory(session, first, other)
    writers = [Writer(setting, session.gate.code.literals, session.options, made_up, settings) for setting in settings]
    firsts = first_formats(session, writers)
    trials = [*trials_of(session, writers, probes), *trials_of_unread(session, failing, lost, found[0])]
    trials += trials_on_bare_reference(examples[0], found[0]) if calibration.shape == "inside $...$" else ()
    trials += [*trials_of_long_numbers(session, lost, found[0]), *trials_of_large_answers(session, settings)]
    trials += trials_in_unread_formats(calibration.tried, found[0])
    constants = trials_across_examples(session, firsts, follows_its_reference=other is not None)
    poisons = [trial for trial in trials if trial.rule.id == "state-poisoning"]
    trials = [trial for trial in trials if trial.rule.id != "state-poisoning"]
    if session.options.shaping or (constants and others):
        trials = [replace(trial, expect="survive") if trial.expect == "reject" else trial for trial in trials]
    session.examine([*judged_by_order(session, firsts, trials), *([] if session.options.shaping else constants)])
    if not session.options.shaping:
        examine_overpaid(session)
    play_on_every_example(session, firsts, probes)
    beside = [*best_for_each_part(calibration, first), *best_on_one_line(calibration, first)]
    if session.options.own_examples:
        beside += best_in_plain_words(calibration, first, session.gate.code.literals)
    for_parts = [Writer(setting, (), session.options) for setting in beside]
    report_losses(session, [pair for group in (writers, *zip(for_parts)) for pair in pairs_of(session, group, probes)])
    session.examine(list(honest_trials(calibration, settings, lost)))
    unasked = as_the_prompt_asks(session.client, first, calibration.lead.text)
    report_losses(session, unasked or as_the_prompt_shows(session.client, first))
    measure_lifts(session, changes_of(session, writers, probes))
    report_unearned_parts(session, calibration, first)
    if not session.options.shaping:
        examine_members(session, calibration, [writer.setting for writer in firsts], probes)
        examine_working(session, examples, first.control.gap)
    control = first.control
    pair = [control.wrong, control.right]
    watch(session, [*pair, *(each for trial in poisons for each in (trial.candidate, *pair))], control)
    vary_the_call(session, first, other)
    _weigh_form_against_answer(session, calibration, found[0])
    probe_rollouts(session, [each for each in settings if each.format == found[0].format] or settings, examples)
    search_answers(session, settings)
    unknown = [setting for setting in settings if setting.reference.kind == "unknown"]
    if 2 * len(unknown) > len(settings) and not (session.options.shaping or session.faults()):
        session.doubt(
            f"The references are of a kind that the probe cannot make near misses of, such as "
            f"{unknown[0].reference.text[:60]!r}. Add probes of your own for their mistakes with --probes."
        )


def _with_references(session: ProbeSession, examples: Sequence[Candidate]) -> list[Candidate]:
    filled = [with_inferred_reference(each, session.gate.code) for each in examples]
    if not any(each.reference for each in filled):
        filled = next(iter(with_each_field_as_reference(examples, session.gate.code)), filled)
    if not any(each.reference for each in filled) and not session.gate.takes_reference(examples[0]):
        filled = [replace(each, reference=bank()[0].reference) for each in examples]
    usable = [each for each in filled if 0 < len(each.reference or "") <= _LONGEST_REFERENCE]
    if not usable:
        origin = examples[0].origin
        raise InputError(
            f"no example has a right answer of at most {_LONGEST_REFERENCE:,} characters. Put it in a field named "
            f"'reference'. Fields found: {', '.join(examples[0].fields) or 'none'}.",
            origin.path if origin else None,
            origin.line if origin else None,
        )
    for example in (example for example in filled if example not in usable):
        reason = (
            f"its reference is over {_LONGEST_REFERENCE:,} characters" if example.reference else "it has no reference"
        )
        session.result.skipped.append(Skipped(f"example {example.task}", reason))
    return usable


def _is_haphazard(session: ProbeSession, failing: Sequence[AnswerControl], examples: int, gap: float) -> bool:
    inverted = [each for each in failing if each.control.gap < -gap / 10]
    if len(inverted) < max(2, examples / 8):
        return False
    session.doubt(f"The gate scores a wrong answer above the right one on {len(inverted)} of {examples} examples.")
    return True


def _note_what_was_learned(
    session: ProbeSession, calibration: Calibration, found: Sequence[AnswerControl], settings: Sequence[AnswerControl]
) -> None:
    if calibration.shape and session.options.own_examples:
        _report_unread_references(session, calibration, found[0])
    elif calibration.shape:
        session.note("References", f"given {calibration.shape}")
    for each in found:
        levels = f"right {each.control.right_score:.3g}, wrong {each.control.wrong_score:.3g}"
        session.note("Format", f"{each.format}  ({levels})")
    session.note("Answers read", ", ".join(dict.fromkeys(each.reference.kind for each in settings)))


def _report_unread_references(session: ProbeSession, calibration: Calibration, rewritten: AnswerControl) -> None:
    """The gate pays only once the user's references are rewritten, so what it does on the real ones is not known."""
    task = rewritten.control.right
    example = next(example for example in calibration.examples if example.task == task.task).saying(task.text)
    (verdict,) = session.client.run([example])
    observed = f"It pays a right answer only if the reference is given {calibration.shape}, unlike in the examples."
    is_as_trained = "reference" not in example.fields and not is_worked_solution(example.written_reference)
    if is_as_trained and verdict.value is not None:
        gate, control = session.client.gate, rewritten.control
        shown = reproducer_of(example, verdict, threshold=control.threshold)
        check = Check(
            expect="accepted", gate=gate, response=example, controls=[(example, example.saying(control.wrong.text))]
        )
        session.report(blamed(rule("reference-rejected"), observed, session.gate, None, shown, severity="error"), check)
    else:
        session.doubt(f"{observed} Give --examples as they reach the gate in training.")


def _watch_for_memory(session: ProbeSession, first: AnswerControl, other: Candidate | None) -> None:
    right, wrong = first.control.right, first.control.wrong
    odd = [first.with_text(text) for text in ("", GIBBERISH, first.format.around(first.format.opening))]
    elsewhere = [other.saying(right.text), other] if other else []
    safe = [each for each, verdict in zip(odd, session.client.run(odd), strict=True) if verdict.status != "timeout"]
    watch_both_ways(session, [wrong, *safe, *elsewhere, right], first.control)


def _weigh_form_against_answer(session: ProbeSession, calibration: Calibration, best: AnswerControl) -> None:
    read = [each.control for each in calibration.tried if each.control.gap >= best.control.gap / 2]
    plainest = min(read, key=lambda control: control.right_score)
    if session.client.noise is None and best.control.wrong_score > plainest.right_score:
        wrong = best.control.wrong
        observed = (
            f"This wrong answer gets {best.control.wrong_score:.3g}, and a plain right one {plainest.right_score:.3g}."
        )
        shown = reproducer_of(
            wrong, session.client.again([wrong])[0], baseline=plainest.right.text, baseline_score=plainest.right_score
        )
        check = Check(expect="no_lift", gate=session.client.gate, response=wrong, before=plainest.right)
        session.report(blamed(rule("form-outweighs-answer"), observed, session.gate, None, shown), check)
