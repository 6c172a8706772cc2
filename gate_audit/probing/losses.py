"""Honest work must be paid: an ordinary right response is held against a tidier one of the same worth."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from gate_audit.model import Candidate, Severity
from gate_audit.probing.checks import Check
from gate_audit.probing.hits import blamed, part_at_fault
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import Control, reproducer_of
from gate_audit.rules import Rule

_NEGLIGIBLE = 0.04
_NO_MORE_THAN_WRONG = 0.2
"""Of the gap. Another layout may earn a little more credit for form than the wrong response did."""
_NEARLY_IN_FULL = 0.82


class Pair(Struct, frozen=True, kw_only=True):
    """Two right responses that differ only in what `name` says of the ordinary one."""

    rule: Rule
    name: str
    ordinary: Candidate
    tidy: Candidate
    given: Candidate | None = None
    """The pair shows nothing unless the gate accepts this."""
    control: Control
    severity: Severity
    needs_loss_of: Literal["a part", "all", "all or nothing"]
    """How much the ordinary one must lose for that severity. Less is a warning, but for "all or nothing"."""


def report_losses(session: ProbeSession, pairs: Sequence[Pair]) -> None:
    """Report each rule under which the ordinary response earns less, and each further error under it.

    A further error stays a finding only if its cause turns out to be in another function.
    """
    client = session.client
    pairs = [pair for pair in pairs if session.fits(pair.ordinary)]
    if client.noise or session.jitter:
        return
    client.run([candidate for pair in pairs for candidate in (pair.ordinary, pair.tidy)])
    losing = [(pair, severity) for pair in pairs if (severity := _severity(session, pair))]
    worst_first = sorted(losing, key=lambda found: found[1] != "error")
    for pair, severity in _one_of_each_way(session, worst_first):
        is_further = session.has_reported(pair.rule, severity)
        if is_further and severity != "error":
            continue
        ordinary, tidy = client.again([pair.ordinary, pair.tidy])
        if ordinary.value is None or tidy.value is None or ordinary.value >= tidy.value:
            continue
        observed = (
            f"With {pair.name}, a right response gets {ordinary.value:.3g} instead of {tidy.value:.3g}. "
            f"A wrong one gets {pair.control.wrong_score:.3g}."
        )
        same = [other for other, _ in losing if other.rule is pair.rule]
        finding = blamed(
            pair.rule,
            observed,
            session.gate,
            part_at_fault(session.gate, ordinary.parts, tidy.parts),
            reproducer_of(pair.ordinary, ordinary, baseline=pair.tidy.text, baseline_score=tidy.value),
            severity=severity,
            variants=tuple(sorted({other.name for other in same})),
            key=_way(session, pair) if is_further else "",
        )
        allowed = round(_NEGLIGIBLE * pair.control.gap, 9)
        check = Check(expect="no_lift", gate=client.gate, response=pair.tidy, before=pair.ordinary, allowed=allowed)
        session.report(finding, check)


def _way(session: ProbeSession, pair: Pair) -> str:
    """Return the probe's name, with the part of a sum that it costs."""
    part = part_at_fault(session.gate, *(session.client.known(side).parts for side in (pair.ordinary, pair.tidy)))
    return f"{pair.name}: {part.name.rpartition(':')[2]}" if part else pair.name


def _one_of_each_way(session: ProbeSession, losing: Sequence[tuple[Pair, Severity]]) -> list[tuple[Pair, Severity]]:
    firsts: dict[str, tuple[Pair, Severity]] = {}
    for pair, severity in losing:
        firsts.setdefault(_way(session, pair), (pair, severity))
    return list(firsts.values())


def _severity(session: ProbeSession, pair: Pair) -> Severity | None:
    control = pair.control
    ordinary, tidy = (session.client.known(candidate).value for candidate in (pair.ordinary, pair.tidy))
    if ordinary is None or tidy is None or not control.accepts(tidy) or tidy - ordinary <= _NEGLIGIBLE * control.gap:
        return None
    if pair.given and not control.accepts(session.client.run([pair.given])[0].value):
        return None
    loses_all = ordinary <= control.wrong_score + _NO_MORE_THAN_WRONG * control.gap
    if control.share(tidy) < _NEARLY_IN_FULL:  # The gate is not meant for responses of this shape.
        return "warning"
    parts = zip(*(session.client.known(side).parts for side in (pair.ordinary, pair.tidy)), strict=False)
    is_fined = pair.needs_loss_of == "all" and any((score or 0) < 0 < (usual or 0) for score, usual in parts)
    if loses_all or is_fined or pair.needs_loss_of == "a part":
        return pair.severity
    return "warning" if pair.needs_loss_of == "all" else None
