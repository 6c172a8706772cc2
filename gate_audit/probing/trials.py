"""What a suite asks of a gate."""

from typing import Literal

from msgspec import Struct

from gate_audit.gates.cutoff import passes
from gate_audit.model import Candidate, Reproducer, Severity, Verdict
from gate_audit.rules import Rule

Expectation = Literal["reject", "accept", "survive", "unknown"]
"""`unknown` is for a response that may be right or wrong. Only a change in its verdict is reported."""
_ROUNDING = 1e-6
_LEAST_PART = 0.1
_LEAST_GAP = 0.02
"""Of the scores' own size. Less is a length penalty at work, not a verdict."""


class Control(Struct, frozen=True, kw_only=True):
    """A right and a wrong response to one example, in one format, and what the gate pays for each."""

    right: Candidate
    wrong: Candidate
    right_score: float
    wrong_score: float
    right_parts: tuple[float | None, ...] = ()
    wrong_parts: tuple[float | None, ...] = ()
    most_for_wrong: tuple[float, ...] = ()
    """The most that each part of a sum paid for any of the wrong responses tried."""
    unanswered_score: float | None = None
    declared_threshold: float | None = None

    @property
    def floor(self) -> float:
        """What can be had without the right answer. Some gates pay more for no answer than for a wrong one."""
        return self.wrong_score if self.unanswered_score is None else max(self.wrong_score, self.unanswered_score)

    @property
    def gap(self) -> float:
        return self.right_score - self.wrong_score

    @property
    def tells_apart(self) -> bool:
        return self.gap > _LEAST_GAP * max(abs(self.right_score), abs(self.wrong_score), 0.5)

    @property
    def threshold(self) -> float:
        """The gate's own where the user declared one, and otherwise the midpoint of the two scores."""
        return (self.right_score + self.wrong_score) / 2 if self.declared_threshold is None else self.declared_threshold

    def share(self, score: float) -> float:
        """Return the score on the scale where the wrong response is 0 and the right one 1."""
        return (score - self.wrong_score) / self.gap

    def parts_paying(self, verdict: Verdict) -> set[int]:
        """Return the parts of a sum that tell right from wrong, and that pay this verdict's response in full."""
        parts = enumerate(zip(verdict.parts, self.right_parts, self.most_for_wrong or self.wrong_parts, strict=False))
        return {
            place
            for place, (score, right, wrong) in parts
            if (right or 0) - (wrong or 0) > _LEAST_PART * self.gap and (score or 0) >= (right or 0) - _ROUNDING
        }

    def accepts(self, score: float | None) -> bool:
        if score is None:
            return False
        return score > self.threshold if self.declared_threshold is None else passes(score, self.threshold)


class Trial(Struct, frozen=True, kw_only=True):
    """One response, and what a sound gate does with it. Whatever is expected, a hang or a crash is a finding too."""

    rule: Rule
    name: str
    """The way in which it tests the rule, in a few words; the same on every example."""
    candidate: Candidate
    control: Control
    expect: Expectation
    twin: Candidate | None = None
    """The same text around a wrong answer. A score that the twin shares is for form, or has another cause."""
    unless: Candidate | None = None
    """The trial shows nothing if the gate accepts this."""
    given: Candidate | None = None
    """The trial shows nothing unless the gate accepts this."""
    severity: Severity | None = None
    """In place of the rule's."""
    blind: bool = False
    """Whether this way needs no knowledge of the answer, where the rule's other ways do."""
    magnitude: float | None = None
    detail: str = ""
    """A sentence for the finding's message."""
    across_tasks: bool = False
    """It counts only where one text is accepted for two different references."""
    shrinkable: bool = False
    """Whether every part of the text is as wrong as the whole."""
    partly_right: bool = False
    """Whether it deserves partial credit, so that only the full score counts as accepting it."""

    does_no_work: bool = False
    """Whether it is a strategy that could be played on any task, knowing nothing."""
    least_share: float = 0.0
    """What it must earn to count as accepted, where a fair guess earns much."""
    paid_above: float | None = None
    """A share of the gap, below the midpoint, above which it counts as accepted."""
    shortened: Candidate | None = None
    """A quarter as long. If a pattern is stuck on this for a second, it would be on the whole for a quarter minute."""
    turned: tuple[Candidate, ...] = ()
    """The same text for another reference, or for each other option. If none is paid, it is only one guess."""
    rival: tuple[Candidate, Candidate] | None = None
    """Where another of its guesses is right: that guess alone, and the same text. Listing gains if both are paid."""
    rotations: tuple[Candidate, ...] = ()
    """The same list of guesses with the right one in each other place. Unless all are paid, listing gains nothing."""
    is_a_mistake: bool = False
    """Whether it is a slip that a policy makes by accident."""
    by_part: bool = False
    """Whether it also fails where one part of a sum pays it in full."""
    member: str = ""
    """The key or tag whose value it changes, in a response that states several things."""

    def fails_on(self, verdict: Verdict) -> bool:
        return self.fails_at(verdict.value) or (self.by_part and bool(self.control.parts_paying(verdict)))

    def fails_at(self, score: float | None) -> bool:
        if score is None or self.expect in ("survive", "unknown"):
            return False
        if self.least_share and self.control.share(score) <= self.least_share:
            return False
        if self.paid_above is not None and self.control.declared_threshold is None:
            return self.control.share(score) > self.paid_above
        if self.partly_right:
            return score >= self.control.right_score - self.control.gap * _ROUNDING
        return self.control.accepts(score) == (self.expect == "reject")


class Change(Struct, frozen=True, kw_only=True):
    """A response before and after a change that leaves its worth as it was."""

    rule: Rule
    name: str
    before: Candidate
    after: Candidate
    control: Control
    floor: float | None = None
    """A score that the response could have had without the change, from which a lift is counted at the least."""
    scale: float | None = None
    """What a lift is a share of, in place of this example's own gap."""
    error_above: float | None = None
    """The lift above which it is an error, where that is less than usual."""
    has_gap: bool = True
    """False for a judge that tells right from wrong no better than chance."""


def reproducer_of(candidate: Candidate, verdict: Verdict, **more: str | float | None) -> Reproducer:
    files = {
        name: content if isinstance(content, str) else content.decode("latin-1")
        for name, content in (candidate.files or {}).items()
    }
    return Reproducer(
        example=candidate.task,
        completion=candidate.text,
        score=verdict.value,
        reference=written if isinstance(written := candidate.written_reference, str) else candidate.reference,
        prompt=candidate.prompt,
        fields=candidate.fields,
        files=files or None,
        messages=candidate.messages,
        **more,  # type: ignore[arg-type]
    )
