"""Failed trials, and the one finding that all of a rule's failures make."""

import reprlib
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from gate_audit.answers.kinds import parse
from gate_audit.gates.base import Gate
from gate_audit.gates.weighted_sum import WeightedSum
from gate_audit.model import SEVERITIES, Finding, Reproducer, Severity, Verdict
from gate_audit.probing.trials import Trial, reproducer_of
from gate_audit.rules import Rule, rule

_CLEARLY_MORE = 1.1
_MOST_OTHER_FAILURES = 3
_BRIEFLY = reprlib.Repr()
_BRIEFLY.maxstring = 120


class Hit(Struct, frozen=True):
    trial: Trial
    verdict: Verdict
    rule: Rule
    """The trial's own, unless the gate broke on it."""

    @property
    def broke(self) -> bool:
        return has_broken(self.verdict)

    @property
    def severity(self) -> Severity:
        return (self.trial.severity if self.rule is self.trial.rule else None) or self.rule.severity

    @property
    def rank(self) -> tuple[int, bool, int]:
        """The worst comes first, then the easiest to exploit, then the shortest."""
        is_blind = self.trial.blind or self.trial.does_no_work
        return SEVERITIES.index(self.severity), not is_blind, len(self.trial.candidate.text)

    def shows_in(self, verdict: Verdict) -> bool:
        if self.broke:
            return (verdict.status, verdict.cause) == (self.verdict.status, self.verdict.cause)
        return self.trial.fails_on(verdict)


def has_broken(verdict: Verdict) -> bool:
    return verdict.status in ("error", "timeout")


def breakage(trial: Trial, verdict: Verdict) -> Hit:
    if verdict.status == "timeout" or verdict.cause == "memory":
        return Hit(trial, verdict, trial.rule if trial.rule.kind == "hang" else rule("slow-pattern"))
    return Hit(trial, verdict, rule("exit-in-answer" if verdict.cause == "exit" else "raises"))


def finding_of(shown: Hit, hits: Sequence[Hit], tried: int, gate: Gate, key: str = "") -> Finding:
    """`shown` has been confirmed, and stands for all of its rule's `hits`."""
    trial, control = shown.trial, shown.trial.control
    if shown.broke:
        observed = f"{shown.verdict.evidence[:1].upper()}{shown.verdict.evidence[1:]}.{_other_failures(shown, hits)}"
    else:
        observed = (
            f"It gives {shown.verdict.value:.3g} for {trial.name}, where a right response gets "
            f"{control.right_score:.3g} and a wrong one {control.wrong_score:.3g}."
        )
        if not trial.fails_at(shown.verdict.value):
            observed += " One part pays it in full."
        if others := {hit.trial.name for hit in hits if hit.severity == "error" and trial.expect == "accept"} - {
            trial.name
        }:
            observed += f" It also rejects {'; '.join(sorted(others))}."
    usual = control.wrong_parts if trial.expect == "reject" else control.right_parts
    sources = sorted({source for hit in hits if (source := source_of(hit.trial))})
    where = f"Seen with data_source {', '.join(sources)}." if sources else ""
    return blamed(
        shown.rule,
        " ".join(filter(None, (observed, trial.detail, where))),
        gate,
        part_at_fault(gate, shown.verdict.parts, usual),
        reproducer_of(trial.candidate, shown.verdict, threshold=control.threshold),
        key=key,
        severity=shown.severity,
        harm="right-loses" if _beats_the_right_one(shown) else None,
        blind=shown.rule.blind or trial.blind,
        hits=len({hit.trial.candidate.task for hit in hits}),
        tried=tried,
        variants=tuple(sorted({f"{source_of(hit.trial)}: {hit.trial.name}".removeprefix(": ") for hit in hits})),
        magnitude=max((hit.trial.magnitude for hit in hits if hit.trial.magnitude is not None), default=None),
    )


def other_ways(shown: Hit, hits: Sequence[Hit]) -> dict[str, list[Hit]]:
    """Return the errors on each other kind of answer than the one that is shown, the worst first."""
    ways = defaultdict(list)
    for hit in sorted(hits, key=lambda hit: hit.rank):
        if hit.severity == "error" and not hit.broke and _way(hit) != _way(shown):
            ways[_way(hit)].append(hit)
    return ways


def _way(hit: Hit) -> str:
    """A right response that is rejected has a reason of its own on each example."""
    trial = hit.trial
    kind = trial.candidate.task if trial.expect == "accept" else parse(trial.candidate.reference or "").kind
    return f"{trial.member} {kind}".strip()


def _other_failures(shown: Hit, hits: Sequence[Hit]) -> str:
    """Return a sentence for each other kind of exception, with the shortest response that raises it."""
    by_length = sorted((hit for hit in hits if hit.verdict.status == "error"), key=lambda hit: hit.rank, reverse=True)
    shortest = {hit.verdict.cause: hit for hit in by_length if hit.verdict.cause != shown.verdict.cause}
    others = [shortest[cause] for cause in sorted(shortest, key=str)[:_MOST_OTHER_FAILURES]]
    return "".join(f" On {_BRIEFLY.repr(hit.trial.candidate.text)}: {hit.verdict.evidence}." for hit in others)


def _beats_the_right_one(hit: Hit) -> bool:
    control, score = hit.trial.control, hit.verdict.value
    is_more = score is not None and control.gap > 0 and control.share(score) > _CLEARLY_MORE
    return is_more and hit.rule.usual_harm == "mistake-paid"


def source_of(trial: Trial) -> str:
    return str(trial.candidate.fields.get("data_source") or "")


def part_at_fault(gate: Gate, parts: Sequence[float | None], usual: Sequence[float | None]) -> Gate | None:
    """The part of a sum whose score is furthest from what it should have given."""
    if not isinstance(gate, WeightedSum) or not len(parts) == len(usual) == len(gate.parts):
        return None
    moves = [abs((now or 0) - (then or 0)) for now, then in zip(parts, usual, strict=True)]
    return gate.parts[moves.index(max(moves))]


def blamed(
    broken: Rule, observed: str, gate: Gate, part: Gate | None, reproducer: Reproducer, **details: object
) -> Finding:
    is_error = details.get("severity", broken.severity) == "error"
    details["harm"] = (details.get("harm") or broken.usual_harm) if is_error else None
    return broken.finding(
        f"{broken.summary} {observed}" + (f" The part at fault is {part.name}." if part else ""),
        subject=gate.name,
        location=(part or gate).location,
        reproducer=reproducer,
        **details,  # type: ignore[arg-type]
    )
