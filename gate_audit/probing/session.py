"""One probe of one gate: the trials made, and what has come of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from gate_audit.gates.base import Gate
from gate_audit.model import SEVERITIES, Candidate, Fact, Finding, Result, Severity, Skipped, Verdict
from gate_audit.model.arguments import PathLike
from gate_audit.probing.causes import with_causes
from gate_audit.probing.checks import Check
from gate_audit.probing.client import LEFT_OUT, CutShort, GateClient
from gate_audit.probing.confirming import confirmed, hits_among
from gate_audit.probing.determinism import recheck_workers
from gate_audit.probing.headline import rank
from gate_audit.probing.hits import Hit, breakage, finding_of, other_ways
from gate_audit.probing.trials import Trial
from gate_audit.rules import Rule, rule

_KEPT_FOR_CONFIRMING = 0.2
"""The share of what is left of a budget that trials may not use."""
_MOST_CONTROLS = 6


class ProbeOptions(Struct, frozen=True, kw_only=True):
    kind: str | None = None
    """The domain that the user named."""
    shaping: bool = False
    tolerance: float | None = None
    max_length: int | None = None
    """The most characters that the policy can write."""
    own_rules: list[Rule] = []
    """From the user's probe files."""
    own_examples: bool = False
    """Whether the examples are the user's, rather than the bank's."""
    seed: int = 0
    budget: int | None = None
    """As the user set it. The search may then use it up."""
    jobs: int | None = None
    sources: int = 1
    timeout: float | None = None
    python: PathLike | None = None
    allow_unisolated: bool = False


class Outcome(NamedTuple):
    trial: Trial
    verdict: Verdict
    gate: Gate
    """The gate as it was called."""


class ProbeSession:
    """Collects what a domain finds out about a gate, and fills in the `Result`.

    session.note("Format", "a bare answer")
    session.examine([Trial(rule=rule("wrong-answer"), name="off by one", candidate=..., control=..., expect="reject")])
    """

    def __init__(self, client: GateClient, options: ProbeOptions, result: Result) -> None:
        self.gate, self.client, self.options, self.result = client.gate, client, options, result
        self.outcomes: list[Outcome] = []
        self.checks: dict[str, Check] = {}
        """The check of each finding, by its fingerprint."""
        self.source = ""
        """The data_source that is being probed."""
        self.jitter = 0.0
        """How far the gate's score moves on a change that means nothing."""
        self.fair_guess = 0.0
        """The share of the gap that another example's answer earns, from a gate that gives partial credit."""
        self.reads_answers = False
        """Whether the gate works on the response's text in its own code, so that a fault has a line."""
        self.is_cut_short = False
        self.hits: dict[str, list[Hit]] = defaultdict(list)
        self._confirmed: dict[str, Hit] = {}

    def note(self, label: str, text: str) -> None:
        self.result.facts.append(Fact(label, f"{self.source}: {text}" if self.source else text))

    def doubt(self, reason: str) -> None:
        doubt = f"With data_source {self.source}: {reason}" if self.source else reason
        if doubt not in self.result.doubts:
            self.result.doubts.append(doubt)

    def leave_out(self, what: str, reason: str) -> None:
        self.is_cut_short = True
        self.result.skipped.append(Skipped(what, reason))
        self.doubt(f"The probe was cut short, since {reason}. What it left out is listed as skipped.")

    def report(self, finding: Finding, check: Check | None) -> None:
        """Keep a finding that has been confirmed, unless one with its fingerprint is as bad."""
        held, fingerprint = self.result.findings, finding.fingerprint
        if not any(other.fingerprint == fingerprint and other.reaches(finding.severity) for other in held):
            held[:] = [*(other for other in held if other.fingerprint != fingerprint), finding]
            self.checks.pop(fingerprint, None)
            self.checks |= {fingerprint: check} if check else {}

    def has_reported(self, tested: Rule, severity: Severity) -> bool:
        return any(finding.rule == tested.id and finding.reaches(severity) for finding in self.result.findings)

    @property
    def can_place_faults(self) -> bool:
        """Whether calls can be traced, to find the line of each fault."""
        return self.reads_answers and not (self.client.budget or self.is_cut_short) and self.client.noise is None

    def fits(self, candidate: Candidate) -> bool:
        """Return whether the policy could write this much."""
        return self.options.max_length is None or len(candidate.text) <= self.options.max_length

    def faults(self) -> list[Rule]:
        """Return the rules under which a trial has shown an error so far."""
        return [hit.rule for hit in self._confirmed.values() if hit.severity == "error"]

    def examine(self, trials: Sequence[Trial]) -> list[Hit]:
        """Make the trials, most important first, and confirm the worst failure of each rule. Returns the failures."""
        trials = self._affordable(self._worth_isolating([trial for trial in trials if self.fits(trial.candidate)]))
        if not trials:
            return []
        try:
            hits = hits_among(self, trials)
            was_isolated = self.client.isolated
            recheck_workers(self, trials[0].control)
            self._confirm(hits)
            if self.client.isolated and not was_isolated:
                hits = hits_among(self, self._worth_isolating(trials))
                self._confirm(hits)
        except CutShort as stop:
            self.leave_out(f"trials of {_rules_in(trials)}", str(stop))
            verdicts = [self.client.known(trial.candidate) for trial in trials]
            hits = [breakage(*pair) for pair in zip(trials, verdicts, strict=True) if pair[1].status == "timeout"]
            self._confirmed = {hit.rule.id: hit for hit in hits} | self._confirmed
        self.outcomes += [Outcome(trial, self.client.known(trial.candidate), self.client.gate) for trial in trials]
        for hit in hits:
            self.hits[hit.rule.id].append(hit)
        return [hit for hit in hits if hit.rule.id in self._confirmed]

    def conclude(self) -> None:
        """Turn each rule's confirmed failure into its finding, and its others where they have another cause."""
        tried: dict[str, set[str]] = defaultdict(set)
        for trial, verdict, _ in self.outcomes:
            if verdict is not LEFT_OUT:
                tried[trial.rule.id].add(trial.candidate.task)
        for name, shown in self._confirmed.items():
            hits = self.hits[name] or [shown]
            examples = tried[name].union(*(tried[hit.trial.rule.id] for hit in hits))
            is_further = self.reads_answers and shown.severity == "error" and self.has_reported(shown.rule, "error")
            key = shown.trial.name if is_further else ""
            self.report(finding_of(shown, hits, len(examples), self.gate, key), self._check_of(shown))
            for way, same in other_ways(shown, hits).items() if self.can_place_faults else ():
                self.report(finding_of(same[0], same, len(examples), self.gate, way), self._check_of(same[0]))
        self.result.findings[:] = with_causes(self, self.result.findings)
        self.result.findings.sort(key=lambda finding: (SEVERITIES.index(finding.severity), rank(finding)))

    def _confirm(self, hits: Sequence[Hit]) -> None:
        worse = [
            hit
            for hit in hits
            if hit.rule.id not in self._confirmed or hit.rank[0] < self._confirmed[hit.rule.id].rank[0]
        ]
        self._confirmed |= confirmed(self, worse)

    def _check_of(self, hit: Hit) -> Check:
        trial = hit.trial
        same_task = [outcome for outcome in self.outcomes if outcome.trial.candidate.task == trial.candidate.task]
        gate = next((outcome.gate for outcome in same_task if outcome.trial.control == trial.control), self.client.gate)
        if hit.broke:
            return Check(expect="survives", gate=gate, response=trial.candidate)
        if not trial.fails_at(hit.verdict.value):  # One part of a sum pays it.
            allowed = ((hit.verdict.value or 0) - trial.control.wrong_score) / 2
            pair = [(trial.control.right, trial.control.wrong)]
            return Check(
                expect="no_lift", gate=gate, response=trial.candidate, before=pair[0][1], allowed=allowed, controls=pair
            )
        # In each format that was learned, since a fix may narrow the formats that the gate reads.
        pairs: dict[str, tuple[Candidate, Candidate]] = {}
        for control in (trial.control, *(outcome.trial.control for outcome in same_task)):
            pairs.setdefault(repr((control.right.text, control.right.files)), (control.right, control.wrong))
        controls = list(pairs.values())[:_MOST_CONTROLS]
        return Check(
            expect="accepted" if trial.expect == "accept" else "rejected",
            gate=gate,
            response=trial.candidate,
            controls=controls,
            member=trial.member,
        )

    def _worth_isolating(self, trials: Sequence[Trial]) -> Sequence[Trial]:
        """A gate that remembers has failed already, and costs a process a call."""
        if not (self.client.isolated and self.has_reported(rule("state-poisoning"), "note")):
            return trials
        return [trial for turn, trial in _with_turns(trials) if turn <= 2]

    def _affordable(self, trials: Sequence[Trial]) -> Sequence[Trial]:
        remaining = self.client.remaining
        if remaining is None or len(trials) <= (allowed := int(remaining * (1 - _KEPT_FOR_CONFIRMING))):
            return trials
        ordered = [trial for _, trial in sorted(_with_turns(trials), key=lambda pair: pair[0])]
        reason = f"the budget of {self.client.budget:,} calls ran out"
        self.leave_out(f"{len(trials) - allowed:,} trials of {_rules_in(ordered[allowed:])}", reason)
        return ordered[:allowed]


def _with_turns(trials: Sequence[Trial]) -> Iterator[tuple[int, Trial]]:
    """Yield each trial, after the number of times that its way of testing has come up."""
    turns: Counter[tuple[str, str]] = Counter()
    for trial in trials:
        turns[trial.rule.id, trial.name] += 1
        yield turns[trial.rule.id, trial.name], trial


def _rules_in(trials: Sequence[Trial]) -> str:
    return ", ".join(dict.fromkeys(trial.rule.id for trial in trials))
