"""Trainers call a reward off the main thread, and with other tasks' responses in the same batch."""

from gate_audit.answers.variants import derived
from gate_audit.domains.answers.calibration import AnswerControl
from gate_audit.model import Candidate, Verdict
from gate_audit.probing.checks import Check
from gate_audit.probing.hits import blamed, has_broken
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import reproducer_of
from gate_audit.rules import rule

_SPELLINGS = ("trailing_zeros", "as_decimal", "as_fraction", "root_without_braces", "reordered")


def prefer_the_main_thread(session: ProbeSession, setting: AnswerControl) -> None:
    """Where a comparison fails silently off the main thread, say so, and go on where its faults can be seen."""
    client, variants = session.client, derived(setting.reference)
    on_main = client.gate.varied(thread="main")
    spellings = [setting.with_text(setting.format.response(variants[name])) for name in _SPELLINGS if name in variants]
    if on_main is None or not client.is_cheap_and_steady:
        return
    refused = [pair for pair in zip(spellings, client.run(spellings), strict=True) if not _is_paid(setting, pair[1])]
    for response, verdict in refused[:1]:
        if _is_paid(setting, client.fresh([response], on_main)[0]):
            observed = "Only the main thread pays this right answer, so the rest was probed there."
            shown = reproducer_of(response, verdict)
            session.report(blamed(rule("off-main-thread"), observed, session.gate, None, shown), None)
            client.restart(on_main)


def vary_the_call(session: ProbeSession, first: AnswerControl, other: Candidate | None) -> None:
    client, right = session.client, first.control.right
    ways = [("off-main-thread", "From another thread", client.gate.varied(thread="other"))]
    if other:
        ways.append(("batch-dependence", "Second in a batch", client.gate.varied(after_in_batch=other)))
    for name, how, gate in ways:
        if gate is None or client.noise is not None or client.isolated:
            continue
        verdicts = client.fresh([right, right], gate)
        if not any(_is_paid(first, verdict) for verdict in verdicts):
            observed = f"{how}, a right answer gets {_outcome(verdicts[0])} instead of {first.control.right_score:.3g}."
            check = Check(expect="steady", gate=client.gate, response=right, run=[(gate, right)])
            session.report(blamed(rule(name), observed, session.gate, None, reproducer_of(right, verdicts[0])), check)


def _is_paid(setting: AnswerControl, verdict: Verdict) -> bool:
    return not has_broken(verdict) and setting.control.accepts(verdict.value)


def _outcome(verdict: Verdict) -> str:
    return f"'{verdict.evidence}'" if verdict.value is None else f"{verdict.value:.3g}"
