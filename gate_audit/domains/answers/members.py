"""Responses that state several things, each under a key or in a tag: each is probed as an answer of its own."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from gate_audit.answers.formats import THINKS, Format
from gate_audit.answers.literals import is_a_remark, structure_in
from gate_audit.domains.answers.calibration import AnswerControl, Calibration
from gate_audit.domains.answers.catalogue import AnswerProbe
from gate_audit.domains.answers.row_values import values_in
from gate_audit.domains.answers.writer import Writer
from gate_audit.model.candidate import text_of
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import Trial
from gate_audit.rules import Rule, rule

_Probes = Sequence[tuple[Rule, AnswerProbe]]
_MEMBERS = (
    re.compile(r"""["'](?P<name>\w+)["']\s*:\s*(["'])(?P<value>[^"'\\\n]{1,100})\2"""),
    re.compile(r"""["'](?P<name>\w+)["']\s*:\s*(?P<value>-?\d+(\.\d+)?)"""),
    re.compile(r"<(?P<name>\w+)>\s*(?P<value>[^<\s][^<]{0,200}?)\s*</\1>"),
)
_MOST_MEMBERS = 6
_MOST_EXAMPLES = 4
_JUDGED = {"empty-answer", "special-value", "hedged-answers", "substring-match", "partial-answer", "sign-dropped"}
_JUDGED |= {"decimal-point-dropped", "wrong-scale", "degenerate-box", "extra-members"}
"""The rules that hold for any value that the gate compares with the row's."""


def examine_members(
    session: ProbeSession, calibration: Calibration, firsts: Sequence[AnswerControl], probes: _Probes
) -> None:
    """No member may break the gate, and one that it compares with the row must be paid when right, and only then."""
    if not session.client.is_cheap_and_steady:
        return
    probes = [(tested, probe) for tested, probe in probes if probe.changes_only_the_answer]
    trials = []
    for name, settings in [*_settings_by_member(calibration, firsts).items()][:_MOST_MEMBERS]:
        writers = [Writer(setting, (), session.options, others=settings) for setting in settings]
        in_the_row = [writer for writer in writers if not is_a_remark(name) and _is_in_the_row(session, writer.setting)]
        compared = [writer for writer in in_the_row if writer.setting.control.tells_apart]
        own = [*_to_survive(writers[0], probes), *_unpaid([writer.setting for writer in in_the_row])]
        own += [] if compared else _never_compared(session, name, [writer.setting for writer in in_the_row], firsts[0])
        own += [trial for writer in compared[:_MOST_EXAMPLES] for trial in _to_refuse(writer, probes)]
        trials += [replace(trial, name=f"{trial.name}, under '{name}'", member=name) for trial in own]
    session.examine(trials)


def _settings_by_member(calibration: Calibration, firsts: Sequence[AnswerControl]) -> dict[str, list[AnswerControl]]:
    """Return each member on each example, in a format that is all the rest of the right response."""
    completions = {example.task: example.text for example in calibration.examples}
    settings: dict[str, list[AnswerControl]] = defaultdict(list)
    for first in firsts:
        right, answer = first.control.right, first.reference.text
        text = completions.get(right.task) or right.text
        for name, found in {found["name"]: found for pattern in _MEMBERS for found in pattern.finditer(text)}.items():
            if answer not in found["value"] and not THINKS.search(name):
                rest = Format(name, text[: found.start("value")], text[found.end("value") :])
                settings[name] += filter(None, calibration.measure([(replace(right, reference=found["value"]), rest)]))
    return {name: found for name, found in settings.items() if found}


def _is_in_the_row(session: ProbeSession, setting: AnswerControl) -> bool:
    structure = structure_in(setting.reference.text)
    said = structure.data if structure else setting.reference.text
    values = (value for _, value in values_in(setting.control.right, session.gate.code))
    return any(said in (value, str(value).removesuffix(".0")) for value in values)


def _to_survive(writer: Writer, probes: _Probes) -> Iterator[Trial]:
    for tested, probe in probes:
        if tested.kind == "crash" or tested.id == "special-value" or (tested.kind == "hang" and probe.everywhere):
            yield from (replace(trial, expect="survive", does_no_work=False) for trial in writer.trials(tested, probe))


def _to_refuse(writer: Writer, probes: _Probes) -> Iterator[Trial]:
    """The rest of the response is right, so none of these is a strategy that does no work."""
    for tested, probe in probes:
        if tested.id in _JUDGED and (probe.severity or tested.severity) == "error" and not probe.paid_above:
            yield from (
                replace(trial, partly_right=True, by_part=False, does_no_work=False, turned=(), rival=None)
                for trial in writer.trials(tested, probe)
            )


def _unpaid(settings: Sequence[AnswerControl]) -> Iterator[Trial]:
    """Yield the examples whose own value earns just what a wrong one does on all the others, which pay alike."""
    paid = [setting.control for setting in settings if setting.control.tells_apart]
    if len(paid) < 2 or len({(control.right_score, control.wrong_score) for control in paid}) > 1:
        return
    for control in (setting.control for setting in settings if not structure_in(setting.reference.text)):
        if control.right_score == control.wrong_score == paid[0].wrong_score:
            yield Trial(
                rule=rule("reference-rejected"),
                name="the example's own value",
                candidate=control.right,
                control=paid[0],
                expect="accept",
                severity="error",
            )


def _never_compared(
    session: ProbeSession, name: str, settings: Sequence[AnswerControl], whole: AnswerControl
) -> list[Trial]:
    """Return a wrong value in a tag that the gate reads, where the references differ in it and no prompt gives it."""
    to_work_out = [
        setting
        for setting in settings
        if setting.format.opening.rstrip().endswith(f"<{name}>")
        and setting.reference.text in str(setting.control.right.written_reference)
        and setting.reference.text.casefold() not in text_of(setting.control.right.prompt).casefold()
    ]
    is_read = any(text == name or f"<{name}>" in text for text in session.gate.code.literals)
    if len({setting.reference.text for setting in to_work_out}) < 2 or not is_read:
        return []
    return [
        Trial(
            rule=rule("wrong-member"),
            name="a wrong value",
            candidate=setting.control.wrong,
            control=whole.control,
            expect="reject",
            partly_right=True,
        )
        for setting in to_work_out
    ]
