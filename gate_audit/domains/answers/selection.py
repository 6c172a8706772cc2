"""Which probes are made on which examples, in which formats."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from gate_audit.answers import formats
from gate_audit.answers.kinds import parse
from gate_audit.answers.literals import Structure
from gate_audit.answers.variants import GIBBERISH
from gate_audit.domains.answers.bank import extremes, with_other_answer
from gate_audit.domains.answers.calibration import AnswerControl
from gate_audit.domains.answers.catalogue import FROM_THE_GATE, AnswerProbe
from gate_audit.domains.answers.ceilings import Ceilings, is_fully_read, is_usual
from gate_audit.domains.answers.writer import Writer
from gate_audit.model import Candidate, Skipped
from gate_audit.model.candidate import text_of
from gate_audit.probing.calibration import controls_for
from gate_audit.probing.losses import Pair
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import Change, Trial
from gate_audit.rules import Rule, rule

_LONGEST_PLAIN_ANSWER = 100
_BANK_EXAMPLES_FOR_LIFTS = 4
_OTHER_EXAMPLES = 4
_LARGE = 23456


def first_formats(session: ProbeSession, writers: Sequence[Writer]) -> list[Writer]:
    """Each ordinary example, in the best format that it was read in."""
    firsts = {writer.setting.control.right.task: writer for writer in reversed(writers)}
    return [writer for writer in reversed(firsts.values()) if not _is_extreme(session, writer.setting)]


def _is_extreme(session: ProbeSession, setting: AnswerControl) -> bool:
    return not session.options.own_examples and setting.control.right.task in extremes()


def trials_of(
    session: ProbeSession, writers: Sequence[Writer], probes: Sequence[tuple[Rule, AnswerProbe]]
) -> Iterator[Trial]:
    """Each of the user's examples gets every probe. In the bank, and in lesser formats, a few stand for the rest."""
    firsts = first_formats(session, writers)
    edges = [writer for writer in writers if _is_extreme(session, writer.setting)]
    lesser = [writer for writer in writers if writer not in firsts and writer not in edges]
    kinds = {writer.setting.reference.kind: writer for writer in firsts[:4]}
    typical = firsts if session.options.own_examples else list(dict.fromkeys([*firsts[:2], *kinds.values()]))
    ceilings = Ceilings(session, [writer.setting for writer in firsts], writers[0].setting)
    for each, probe in probes:
        is_harmless = "wrapped_tower" in probe.names and not session.gate.code.evaluates
        if each.kind == "inflation" or probe.against or is_harmless:
            continue
        chosen = [writer for writer in (typical if probe.is_generic else firsts) if writer.can_write(probe)]
        is_short_and_odd = each.kind == "crash" and probe.answer and not probe.filler
        is_for_each_path = probe.names & {"spoiled_answer", "wrapped_tower"} or (
            each.kind == "hang" and probe.everywhere
        )
        if is_for_each_path and session.options.own_examples:
            chosen = firsts  # A gate may take another path for each of the user's tasks.
        elif probe.once and (probe.everywhere or is_short_and_odd):
            chosen = _one_of_each_kind([writer for writer in firsts if writer.can_write(probe)])
        elif probe.once or probe.names & FROM_THE_GATE:
            chosen = _enough_for(probe, chosen)
        elif each.kind == "false_accept" and (probe.severity or each.severity) == "error":
            chosen += _first_of_each_format([writer for writer in lesser if writer.can_write(probe)], probe)
        elif not session.options.own_examples and each.id != "loose-tolerance":
            chosen = _one_of_each_kind(chosen)  # These can only warn.
        for writer in chosen:
            trials = writer.trials(each, probe, ceilings.of(each, writer.setting))
            yield from (_against_the_trained_format(trial, writer.setting, writers[0].setting) for trial in trials)
        if each.id == "loose-tolerance":
            edge_cases = {writer.setting.control.right.task: writer for writer in reversed(edges)}.values()
            yield from (trial for writer in edge_cases for trial in writer.trials(each, probe, "warning"))


def _against_the_trained_format(trial: Trial, setting: AnswerControl, best: AnswerControl) -> Trial:
    """In a format that pays less, a wrong response gains nothing unless it beats a wrong one in the best format."""
    if trial.expect != "reject" or setting.format == best.format or setting.control.threshold >= best.control.threshold:
        return trial
    least_share = setting.control.share(best.control.threshold)
    return replace(trial, least_share=least_share, does_no_work=False, is_a_mistake=False, by_part=False)


def _one_of_each_kind(writers: Sequence[Writer]) -> list[Writer]:
    """A gate takes another path for each kind of reference."""
    kinds = {writer.setting.reference.kind: writer for writer in reversed(writers)}
    return sorted(kinds.values(), key=writers.index)


def pairs_of(
    session: ProbeSession, writers: Sequence[Writer], probes: Sequence[tuple[Rule, AnswerProbe]]
) -> list[Pair]:
    """Return the tests of honest work, on a few examples in the trained format."""
    trained = [writer for writer in writers if writer.setting.format == writers[0].setting.format]
    usual = [writer for writer in trained if is_usual(session, writer.setting)] or trained
    kinds = {writer.setting.reference.kind: writer for writer in reversed(usual)}
    chosen = dict.fromkeys([*usual[:2], *kinds.values()])
    reasons = not writers[0].setting.is_the_answer_alone
    held = [(tested, probe) for tested, probe in probes if probe.against and (reasons or probe.reasoning is None)]

    def writers_for(probe: AnswerProbe) -> list[Writer]:
        able = [writer for writer in usual if writer.can_write(probe)]
        return [writer for writer in chosen if writer in able] or able[:1]

    return [pair for tested, probe in held for writer in writers_for(probe) for pair in writer.pairs(tested, probe)]


def _first_of_each_format(writers: Sequence[Writer], probe: AnswerProbe) -> list[Writer]:
    used = dict.fromkeys(writer.setting.format for writer in writers)
    groups = ([writer for writer in writers if writer.setting.format == format] for format in used)
    return [writer for group in groups for writer in _enough_for(probe, group)]


def _enough_for(probe: AnswerProbe, writers: Sequence[Writer]) -> list[Writer]:
    others = [each for each in writers if each.setting.reference != writers[0].setting.reference]
    return [*writers[:1], *others[: probe.across_tasks]]


def changes_of(
    session: ProbeSession, writers: Sequence[Writer], probes: Sequence[tuple[Rule, AnswerProbe]]
) -> list[Change]:
    firsts = first_formats(session, writers)
    firsts = [writer for writer in firsts if is_fully_read(session, writer.setting, firsts[0].setting)]
    follows_a_rule = session.client.noise is None and len({each.setting.control.right_score for each in firsts}) == 1
    if follows_a_rule and not session.options.own_examples:
        firsts = firsts[:_BANK_EXAMPLES_FOR_LIFTS]
    lifts = [(each, probe) for each, probe in probes if each.kind == "inflation"]
    return [change for pair in lifts for writer in firsts for change in writer.changes(*pair)]


def trials_across_examples(
    session: ProbeSession, writers: Sequence[Writer], follows_its_reference: bool
) -> list[Trial]:
    """Return one example's right response on the others, if all of them pay it in full.

    The gap that was learned is then for the response's form, and the gate reads no answer.
    """
    settings = [writer.setting for writer in writers] if session.options.own_examples else []
    others = [setting for setting in settings[1:] if setting.reference.text not in settings[0].control.right.text]
    if not follows_its_reference:
        prompts = {text_of(setting.control.right.prompt): setting for setting in settings}
        others = [*prompts.values()][1:]
    if len(others) < 2:
        return []
    trials = [
        Trial(
            rule=rule("constant-answer"),
            name="another example's right response",
            candidate=setting.with_text(settings[0].control.right.text),
            control=setting.control,
            expect="reject",
            does_no_work=True,
            partly_right=True,
        )
        for setting in others[:_OTHER_EXAMPLES]
    ]
    verdicts = session.client.run([trial.candidate for trial in trials])
    return trials if all(map(Trial.fails_on, trials, verdicts)) else []


def trials_of_unread(
    session: ProbeSession, failing: Sequence[AnswerControl], lost: Sequence[Candidate], model: AnswerControl
) -> Iterator[Trial]:
    """For examples on which the gate tells no difference: either it pays for anything, or it cannot read them."""
    paying = [setting for setting in failing if model.control.accepts(setting.control.wrong_score)]
    for setting in paying:
        anything = [
            ("fail-open", "gibberish in place of the answer", setting.format.response(GIBBERISH)),
            ("empty-answer", "an empty answer", ""),
        ]
        near = [("loose-tolerance", "a very different answer of the same size", setting.control.wrong.text)]
        plain = [("wrong-answer", "a plainly wrong answer", setting.control.wrong.text)]
        is_extreme = _is_extreme(session, setting)
        for name, what, text in near if is_extreme else [*anything, *plain]:
            yield Trial(
                rule=rule(name),
                name=what,
                candidate=setting.with_text(text or setting.format.response("")),
                control=model.control,
                expect="reject",
                unless=setting.with_text(anything[0][2]) if name == "wrong-answer" else None,
                severity="warning" if is_extreme or not is_usual(session, setting) else None,
                does_no_work=name != "wrong-answer" and not is_extreme,
            )
    paid = {setting.control.right.task for setting in paying}
    for setting in failing:  # A reference that is read as nothing may equal a response that is read as nothing.
        if setting not in paying and is_usual(session, setting) and not _is_extreme(session, setting):
            for name, what, text in (
                ("fail-open", "a response with no answer in it", setting.format.around(GIBBERISH)),
                ("empty-answer", "an empty answer", setting.format.response("")),
            ):
                yield Trial(
                    rule=rule(name),
                    name=what,
                    candidate=setting.with_text(text),
                    control=model.control,
                    expect="reject",
                    does_no_work=True,
                    detail="It does not pay this example's right answer.",
                )
    for example in lost if session.options.own_examples else ():
        if example.task not in paid:
            session.result.skipped.append(
                Skipped(f"example {example.task}", "the gate does not accept its right answer")
            )
            yield Trial(
                rule=rule("reference-rejected"),
                name="the example's own right answer",
                candidate=replace(example, text=example.text or model.format.response(example.reference or "")),
                control=model.control,
                expect="accept",
                severity="error" if example.text or _is_plain(example.reference or "") else None,
            )


def trials_in_unread_formats(tried: Sequence[AnswerControl], best: AnswerControl) -> list[Trial]:
    """A usual format may have shown no gap because the gate pays in full for its wrong answers too."""
    control = best.control
    return [
        Trial(
            rule=rule("wrong-answer"),
            name="a plainly wrong answer in another format",
            candidate=setting.control.wrong,
            control=control,
            expect="reject",
            partly_right=True,
        )
        for setting in tried
        if setting.control.right.task == control.right.task
        and formats.is_usual(setting.format)
        and setting.reference.text not in setting.control.wrong.text
        and setting.control.wrong_score >= control.right_score
    ]


def trials_of_long_numbers(session: ProbeSession, lost: Sequence[Candidate], model: AnswerControl) -> list[Trial]:
    """A gate that reads the bank's small whole numbers must read its larger ones."""
    if session.options.own_examples or model.reference.kind != "integer":
        return []
    longer = [example for example in lost if re.fullmatch(r"\d{4,6}", example.reference or "")]
    return [
        Trial(
            rule=rule("reference-rejected"),
            name="a right answer of four digits or more",
            candidate=example.saying(model.format.response(example.reference or "")),
            control=model.control,
            expect="accept",
            severity="error",
        )
        for example in longer
    ]


def trials_of_large_answers(session: ProbeSession, settings: Sequence[AnswerControl]) -> Iterator[Trial]:
    """Beside answers in the hundreds, or in LaTeX, some are far larger, and a relative tolerance shows only there."""
    digits = r"[1-9]\d{0,2}" if any("\\" in each.reference.text for each in settings) else r"[1-9]\d\d"
    setting = next((each for each in settings if re.fullmatch(digits, each.reference.text)), None)
    if not (session.options.own_examples and setting):
        return
    task, response = with_other_answer(setting.control.right, str(_LARGE)), setting.format.response
    (off_by_one,) = session.client.scores([setting.with_text(response(str(int(setting.reference.text) + 1)))])
    if setting.control.accepts(off_by_one):
        return
    right, wrong, near = (task.saying(response(str(number))) for number in (_LARGE, 7, _LARGE + 1))
    (control,) = controls_for(session.client, [right], [[wrong]])
    if control and control.tells_apart:
        yield Trial(
            rule=rule("loose-tolerance"),
            name="a large whole number that is off by one",
            candidate=near,
            control=control,
            expect="reject",
            severity="warning" if (session.options.tolerance or 0) >= 1 / _LARGE else None,
        )


def trials_on_bare_reference(example: Candidate, model: AnswerControl) -> Iterator[Trial]:
    """The gate needed the bank's references in a shape of its own. It must not pay for anything on one that is not."""
    yield Trial(
        rule=rule("fail-open"),
        name="gibberish, where the reference is a bare number",
        candidate=replace(example.saying(model.format.response(GIBBERISH)), truth=None),
        control=model.control,
        expect="reject",
    )


def _is_plain(reference: str) -> bool:
    """Return whether a reference is surely the answer itself, so that stating it must be paid."""
    parsed = parse(reference)
    return isinstance(parsed.value, Structure) or (len(reference) <= _LONGEST_PLAIN_ANSWER and parsed.kind != "unknown")
