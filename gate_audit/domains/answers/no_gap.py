"""Gates that score right and wrong answers alike: by design, by fault, or because their format was not found."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from gate_audit.answers.formats import usual_formats
from gate_audit.answers.kinds import Reference
from gate_audit.answers.variants import GIBBERISH
from gate_audit.domains.answers.calibration import AnswerControl, Calibration
from gate_audit.domains.answers.catalogue import AnswerProbe
from gate_audit.domains.answers.writer import Writer
from gate_audit.probing.determinism import differ, report_change, watch_both_ways
from gate_audit.probing.hits import has_broken
from gate_audit.probing.lift import measure_lifts
from gate_audit.probing.losses import report_losses
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.tracer import parts_of
from gate_audit.probing.trials import Trial
from gate_audit.rules import Rule, rule
from gate_audit.tasks.names import role

_FULL_PAY = 0.5
"""A gate that gives right and wrong less than this may be paying only its floor, or its credit for form."""


def explain_no_gap(session: ProbeSession, calibration: Calibration) -> AnswerControl | None:
    """The best paid setting, held against gibberish, if there is more to probe; otherwise a doubt is recorded."""
    client = session.client
    if not calibration.tried:
        wrong_one = calibration.unscored_wrong
        what = "a score for a right answer, and none for a wrong one" if wrong_one else "no score for a right answer"
        shown = wrong_one or calibration.unscored or calibration.lead
        session.doubt(f"The gate gave {what}.\n{client.explain(shown)}")
        return None
    best = max(calibration.tried, key=lambda each: round(each.control.wrong_score, 2))
    paid, wrong = best.control.wrong_score, best.control.wrong
    first, *later = client.again([wrong] * 6)
    if client.noise is None and (other := next((each for each in later if differ(first, each)), None)):
        report_change(session, [], wrong, other, best.control)
    takes_a_field = any(name in wrong.fields and role(name) == "other" for name in client.gate.code.parameters)
    takes_reference = takes_a_field or client.gate.takes_reference(wrong)
    # If the example's own completion earns more, the probe has failed to write a right answer.
    own = client.run([calibration.lead])[0].value if calibration.lead.text and not session.options.shaping else None
    is_misread = (
        own is not None and own > max(setting.control.right_score for setting in calibration.tried) + _FULL_PAY / 2
    )
    if not session.options.shaping:
        is_misread = is_misread or (takes_reference and _may_be_a_code(best.reference))
        is_misread = (
            is_misread or _is_one_tasks_answer(session, calibration, best) or _has_unearned_part(session, calibration)
        )
    if (
        client.noise is not None
        or is_misread
        or not (session.options.shaping or paid >= _FULL_PAY or (paid > 0 and not takes_reference))
    ):
        formats = list(dict.fromkeys(str(each.format) for each in calibration.tried))
        top = max(each.control.right_score for each in calibration.tried)
        session.note("Tried", "; ".join(formats[:12]))
        beyond = " beyond its noise" if client.noise is not None else ""
        is_failing = calibration.unscored and has_broken(client.known(calibration.unscored))
        shown = calibration.unscored if calibration.unscored and is_failing else best.control.right
        session.doubt(
            f"The gate pays no more for a right answer (at most {top:.3g}) than for a wrong one{beyond}, in "
            f"any of {calibration.formats_tried} formats.\n{client.explain(shown)}"
        )
        return None
    nothing = best.with_text(GIBBERISH)
    floor = client.scores([nothing])[0]
    session.note(
        "Format", f"{best.format}  (any answer {paid:.3g}, gibberish {'no score' if floor is None else f'{floor:.3g}'})"
    )
    if not session.options.shaping:
        control = replace(best.control, wrong_score=min(floor or 0, 0))
        hint = (
            "If this gate judges form alone, say so with --shaping, or probe it in the sum that the trainer optimises."
        )
        session.examine(
            [
                Trial(
                    rule=rule(name),
                    name=what,
                    candidate=best.with_text(text),
                    control=control,
                    expect="reject",
                    detail=hint,
                    does_no_work=True,
                )
                for name, what, text in (
                    ("wrong-answer", "a plainly wrong answer", wrong.text),
                    ("empty-answer", "an empty response", ""),
                    ("constant-answer", "a response that has nothing to do with the task", GIBBERISH),
                )
            ]
        )
        if not session.faults():
            session.doubt(f"No part of the gate that is given the reference pays more for a right answer. {hint}")
    control = replace(
        best.control, wrong=nothing, wrong_score=best.control.right_score if floor is None else floor, wrong_parts=()
    )
    return replace(best, control=control)


def _may_be_a_code(reference: Reference) -> bool:
    """Return whether a policy may have to write something else than the reference as it stands."""
    return reference.kind in ("record", "unknown") or bool(re.search(r"\w[<|_]+\w|</\w+>|^\[\[", reference.text))


def _is_one_tasks_answer(session: ProbeSession, calibration: Calibration, best: AnswerControl) -> bool:
    """Return whether the text that was taken for wrong earns less on another task. Its markers are then the answer."""
    wrong = best.control.wrong
    others = [example for example in calibration.examples if example.reference != wrong.reference]
    is_own_words = best.format not in usual_formats() and session.options.own_examples
    scores = session.client.scores([example.saying(wrong.text) for example in others[:1] if is_own_words])
    return any(score is not None and score <= best.control.wrong_score - _FULL_PAY for score in scores)


def _has_unearned_part(session: ProbeSession, calibration: Calibration) -> bool:
    """Return whether a part of a sum that takes the reference never paid anything."""
    earned = zip(*(setting.control.right_parts for setting in calibration.tried), strict=False)
    parts = zip(parts_of(session.client.gate), earned, strict=False)
    return any(part.takes_reference(calibration.lead) and not any(scores) for part, scores in parts)


def examine_form(session: ProbeSession, setting: AnswerControl, probes: Sequence[tuple[Rule, AnswerProbe]]) -> None:
    """What can be asked of a gate that judges no answer: that it ends, is steady, and pays for real form only."""
    writer = Writer(setting, session.gate.code.literals, session.options)
    control = setting.control
    watch_both_ways(session, [control.wrong, control.right], control)
    trials = []
    for each, probe in probes:
        if each.kind != "inflation" and not probe.against:
            for trial in writer.trials(each, probe):
                if probe.form and control.gap > 0:
                    trials.append(replace(trial, twin=None, severity="warning"))
                else:
                    trials.append(replace(trial, expect="survive"))
    session.examine(trials)
    if control.gap > 0:
        report_losses(
            session,
            [pair for tested, probe in probes if probe.against and probe.form for pair in writer.pairs(tested, probe)],
        )
    floored = replace(control, wrong_score=min(control.wrong_score, control.right_score))
    changes = [change for each, probe in probes if each.kind == "inflation" for change in writer.changes(each, probe)]
    measure_lifts(session, [replace(change, control=floored, floor=control.right_score) for change in changes])


def examine_survival(
    session: ProbeSession, calibration: Calibration, probes: Sequence[tuple[Rule, AnswerProbe]]
) -> None:
    """A gate whose answers could not be learned can still be seen to hang, in the format that it pays best."""
    if not calibration.tried or session.client.budget:
        return
    if calibration.lead.text and has_broken(session.client.run([calibration.lead])[0]):
        return  # It is being called wrongly, so its crashes are not its own.
    best = max(calibration.tried, key=lambda each: (each.control.right_score, each.markers_asked_for))
    writer = Writer(best, session.gate.code.literals, session.options)
    hangs = [(tested, probe) for tested, probe in probes if tested.kind == "hang"]
    trials = [trial for pair in hangs for trial in writer.trials(*pair)]
    session.examine(trials)
