"""Parts of a sum that no right response earns."""

from typing import NamedTuple

from msgspec.structs import replace

from gate_audit.answers.formats import markers_in, markers_shared
from gate_audit.domains.answers.calibration import AnswerControl, Calibration
from gate_audit.gates.base import Gate
from gate_audit.gates.loading.tracing import MISWRITTEN, RAISED
from gate_audit.model import Candidate, Location, Verdict
from gate_audit.model.candidate import text_of
from gate_audit.probing.checks import Check
from gate_audit.probing.hits import blamed
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.tracer import Tracer, parts_of
from gate_audit.probing.trials import Control, reproducer_of
from gate_audit.rules import rule
from gate_audit.tasks.names import role

_NEGLIGIBLE = 0.04
_LET_IT_RAISE = "Take the `try` away to see the error, and mend it. Then catch only what a response can cause."


class _Call(NamedTuple):
    response: Candidate
    verdict: Verdict
    is_paid_as_right: bool


def report_unearned_parts(session: ProbeSession, calibration: Calibration, trained: AnswerControl) -> None:
    """Going by all calls so far, report a part that pays only what the others cannot read, or a format never met."""
    parts = parts_of(session.client.gate)
    if len(parts) < 2 or session.client.noise is not None or session.jitter or session.is_cut_short:
        return
    calls = [call for call in _calls(session, calibration) if len(call.verdict.parts) == len(parts)]
    control = trained.control
    asked = markers_shared(trained.format, text_of(control.right.prompt))
    honest = [call for call in calls if call.is_paid_as_right and all(map(call.response.text.__contains__, asked))]
    honest += [call for call in calls if call.response in calibration.examples]  # Another task may ask for others.
    right = session.client.known(control.right)
    for place, part in enumerate(parts):
        earned = {id(call): call.verdict.parts[place] or 0 for call in calls}
        if any(earned[id(call)] for call in honest):
            continue
        best = max(calls, key=lambda call: (earned[id(call)], -len(call.response.text)))
        if (gain := earned[id(best)]) > _NEGLIGIBLE * control.gap:
            observed = f"It gives {gain:.3g} for this response, and nothing for a right one in the usual format."
            shown = reproducer_of(best.response, best.verdict, baseline=control.right.text, baseline_score=right.value)
            allowed = round((best.verdict.value or 0) - control.right_score - gain / 2, 9)
            check = Check(
                expect="no_lift",
                gate=session.client.gate,
                response=best.response,
                before=control.right,
                allowed=allowed,
                part=part,
            )
            session.report(blamed(rule("part-never-earned"), observed, session.gate, part, shown), check)
        elif not any(earned.values()) and _checks_the_asked_format(part, trained):
            observed = f"It gave nothing for {len(calls):,} responses, among them those in the prompt's format."
            shown = reproducer_of(control.right, right)
            session.report(blamed(rule("part-never-earned"), observed, session.gate, part, shown), None)
        elif not any(earned.values()):
            _report_a_hidden_error(session, part, control.right)


def is_a_gap_of_form(session: ProbeSession, control: Control) -> bool:
    """Return whether only parts that never see the answer tell the two apart, while one that does pays them alike."""
    parts = zip(parts_of(session.client.gate), control.right_parts, control.wrong_parts, strict=False)
    task = control.right
    judging = [
        (right, wrong) for part, right, wrong in parts if part.takes_reference(task) or _reads_a_field(part, task)
    ]
    return bool(judging) and all(right == wrong for right, wrong in judging)


def report_hidden_errors(session: ProbeSession, calibration: Calibration) -> None:
    """For a gate with no gap: report each part that never paid anything, and catches an error on a right response."""
    best = max(calibration.tried, key=lambda setting: setting.control.right_score, default=None)
    earned = zip(*(setting.control.right_parts for setting in calibration.tried), strict=False)
    for part, scores in zip(parts_of(session.client.gate), earned, strict=False):
        if best and not any(scores):
            _report_a_hidden_error(session, part, best.control.right)


def _report_a_hidden_error(session: ProbeSession, part: Gate, right: Candidate) -> None:
    """Unless the line is miswritten, the error may come of the examples or of a format that was not found."""
    if session.client.budget:
        return
    with Tracer() as tracer:
        raising = [step for step in tracer.trace(part, right)[1] if step.value in (RAISED, MISWRITTEN)]
    if not raising:
        return
    step = max(raising, key=lambda step: step.value == MISWRITTEN)
    observed = f"It never paid anything, and catches an error at line {step.line} on a right response."
    if step.value == MISWRITTEN:
        shown = reproducer_of(right, session.client.known(right))
        finding = blamed(rule("part-never-earned"), observed, session.gate, part, shown, fix=_LET_IT_RAISE)
        session.report(replace(finding, location=Location.of(step.path, step.line)), None)
    else:
        session.doubt(f"{part.name}: {observed} Mend that, or give --examples with what it reads there.")


def _reads_a_field(part: Gate, example: Candidate) -> bool:
    """Return whether the part names a field of the row beside the prompt and the reference."""
    read = part.code.words & example.fields.keys()
    return any(role(name) == "other" for name in read)


def _calls(session: ProbeSession, calibration: Calibration) -> list[_Call]:
    known = session.client.known
    controls = [setting.control for setting in calibration.tried]
    shown = [example for example in calibration.examples if example.text]
    return [
        *(_Call(example, verdict, True) for example, verdict in zip(shown, session.client.run(shown), strict=True)),
        *(_Call(control.right, known(control.right), control.tells_apart) for control in controls),
        *(
            _Call(trial.candidate, verdict, trial.control.accepts(verdict.value))
            for trial, verdict, gate in session.outcomes
            if gate is session.client.gate
        ),
    ]


def _checks_the_asked_format(part: Gate, trained: AnswerControl) -> bool:
    """Return whether a part is a reward for form, and looks for a marker that the prompt names."""
    markers = markers_in(text_of(trained.control.right.prompt))
    looks_for_one = any(marker in literal for marker in markers for literal in part.code.literals)
    name = part.name.rpartition(":")[2].lower()
    return looks_for_one and "format" in name and "penal" not in name
