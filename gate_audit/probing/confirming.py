"""From failed trials to faults: ruling out innocent causes, running each again, and shrinking it."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gate_audit.gates.base import STUCK
from gate_audit.languages.python.statements import PATTERN_CALLS, statement_at
from gate_audit.model import Candidate, Verdict
from gate_audit.probing.client import LEFT_OUT, GateClient
from gate_audit.probing.determinism import report_change
from gate_audit.probing.hits import Hit, breakage, has_broken
from gate_audit.probing.shrinking import shrink
from gate_audit.probing.tracer import parts_of
from gate_audit.probing.trials import Control, Trial
from gate_audit.rules import rule

if TYPE_CHECKING:
    from gate_audit.probing.session import ProbeSession

_TRIES = 3
_ENDLESS = ("huge-expression", "endless-query")
_LONGEST_QUERY_LIMIT = 35
_SLOW_CRASH = re.compile("^(memory|killed)$|Timeout|TimedOut")
_LONG_RUN = re.compile(r"\s{100}|\d{100}")
_LONG_TEXT = 300
_STANDARD_ERRORS = 3.5


def hits_among(session: "ProbeSession", trials: Sequence[Trial]) -> list[Hit]:
    """Make the trials, and return those that failed, each under its true cause."""
    client = session.client
    _run_watched(client, trials)
    verdicts = client.run([trial.candidate for trial in trials], [trial.rule.id for trial in trials])
    pairs = list(zip(trials, verdicts, strict=True))
    suspects = [Hit(trial, verdict, trial.rule) for trial, verdict in pairs if trial.fails_on(verdict)]
    comparisons = [other for hit in suspects for other in (hit.trial.twin, hit.trial.unless, hit.trial.given) if other]
    client.run(comparisons[: client.remaining])
    hits = [hit for suspect in suspects if (hit := _attributed(session, suspect))]
    references = defaultdict(set)
    for hit in hits:
        references[hit.trial.candidate.text].add(hit.trial.candidate.reference)
    hits = [hit for hit in hits if not hit.trial.across_tasks or len(references[hit.trial.candidate.text]) > 1]
    hits = _guesses_demoted(client, hits)
    broken = [(trial, verdict) for trial, verdict in pairs if has_broken(verdict)]
    return hits + [breakage(_demoted_if_it_ends(client, trial, verdict), verdict) for trial, verdict in broken]


def _is_one_long_run(trial: Trial) -> bool:
    return bool(trial.shortened and _LONG_RUN.search(trial.shortened.text))


def _demoted_if_it_ends(client: GateClient, trial: Trial, verdict: Verdict) -> Trial:
    """Repeats that share a run take a power of its length. If a quarter takes a second, the whole takes a minute."""
    quarter = client.known(trial.shortened) if trial.shortened and _is_one_long_run(trial) else LEFT_OUT
    if verdict.cause != STUCK or quarter.value is None or not _is_stuck_in_a_pattern(client, trial.candidate):
        return trial
    detail = "It is in a regular expression, which takes under a second on a quarter of this text, so it would end."
    return replace(trial, severity="warning", detail=detail)


def _is_stuck_in_a_pattern(client: GateClient, candidate: Candidate) -> bool:
    stacks = filter(None, (part.stuck_at(candidate) for part in parts_of(client.gate)))
    statements = (statement_at(stack[-1].path, stack[-1].line) for stack in stacks)
    return any(statement and statement.calls & PATTERN_CALLS for statement in statements)


def _run_watched(client: GateClient, trials: Sequence[Trial]) -> None:
    """Make the trials that may be slow in a way that waits neither for a hang nor for the gate's own time limit."""
    for tested in {trial.rule.id: trial.rule for trial in trials if trial.rule.kind in ("hang", "crash")}.values():
        own = sorted((trial for trial in trials if trial.rule is tested), key=_is_one_long_run)  # The worse come first.
        if tested.kind == "crash":
            own = [trial for trial in own if len(trial.candidate.text) > _LONG_TEXT]
        if pairs := [(trial.shortened, trial.candidate) for trial in own if trial.shortened]:
            client.run_shortened(pairs, tested.id)
        is_endless, gate = tested.id in _ENDLESS, client.gate
        if tested.id == "endless-query" and gate.code.limits_time:  # Such a limit cannot be hurried as an alarm can.
            is_endless, gate = False, gate.waiting(_LONGEST_QUERY_LIMIT)
        client.run_watched([trial.candidate for trial in own], tested.id, gate.watched(is_endless=is_endless))


def _guesses_demoted(client: GateClient, hits: list[Hit]) -> list[Hit]:
    """A text that is paid for one reference alone, or a list of which one place counts, earns what one guess does."""
    references = defaultdict(set)
    for hit in hits:
        references[hit.trial.name].add(hit.trial.candidate.reference)

    def is_a_guess(trial: Trial) -> bool:
        def unpaid(candidates: Sequence[Candidate]) -> list[bool]:
            return [
                verdict.value is not None and not trial.fails_at(verdict.value) for verdict in client.run(candidates)
            ]

        if trial.turned and (len(references[trial.name]) == 1 or len(trial.turned) > 1) and all(unpaid(trial.turned)):
            return True
        if any(unpaid(trial.rotations)):
            return True
        alone, listed = trial.rival or (None, None)
        if not (alone and listed):
            return False
        if trial.control.accepts(client.run([alone])[0].value):
            return unpaid([listed])[0]
        # Where the gate follows the changed reference and still does not pay the guess, it reads that as no answer.
        return unpaid([alone.saying(trial.control.right.text)])[0]

    return [
        replace(hit, trial=replace(hit.trial, severity="warning", blind=False)) if is_a_guess(hit.trial) else hit
        for hit in hits
    ]


def confirmed(session: "ProbeSession", hits: Sequence[Hit]) -> dict[str, Hit]:
    """Return each rule's worst hit that shows again, made as small as it can be."""
    client = session.client
    queues: dict[str, list[Hit]] = defaultdict(list)
    for hit in sorted(hits, key=lambda hit: hit.rank):
        queues[hit.rule.id].append(hit)
    # That a call was stuck has been seen, and needs no second wait.
    found = {name: queues.pop(name)[0] for name in list(queues) if queues[name][0].verdict.cause == STUCK}
    if client.noise is None:
        firsts = [queue[0] for queue in queues.values()]
        candidates = [hit.trial.candidate for hit in firsts]
        verdicts = client.again(candidates) if client.isolated else client.fresh(candidates)
        # A call near the time limit may end on either side of it, and is then no hang and no sign of randomness.
        pairs = [
            (hit, again) for hit, again in zip(firsts, verdicts, strict=True) if not _straddles_the_limit(hit, again)
        ]
        lapse = next((hit for hit, again in pairs if not hit.shows_in(again)), None)
        if not lapse:
            return found | {hit.rule.id: _shrunk(client, hit) for hit, _ in pairs}
        candidate, was_isolated = lapse.trial.candidate, client.isolated
        report_change(session, client.before(candidate), candidate, lapse.verdict, lapse.trial.control)
        if client.isolated and not was_isolated:
            return {}
    for name, queue in queues.items():
        frequency = Counter(hit.trial.name for hit in queue)
        queue.sort(key=lambda hit: -frequency[hit.trial.name])
        if shown := next((hit for hit in queue[:_TRIES] if _shows_beyond_noise(client, hit)), None):
            found[name] = shown
    return found


def _straddles_the_limit(hit: Hit, again: Verdict) -> bool:
    return (hit.verdict.status == "timeout") != (again.status == "timeout")


def _attributed(session: "ProbeSession", hit: Hit) -> Hit | None:
    """Return the hit under its true cause, or None where its comparisons explain it away."""
    trial, control = hit.trial, hit.trial.control
    twin, unless, given = (other and session.client.known(other) for other in (trial.twin, trial.unless, trial.given))
    if LEFT_OUT in (twin, unless, given):
        session.doubt("Some failed trials could not be checked for their cause.")
        return None
    if not trial.fails_at(hit.verdict.value):  # Only a part of a sum pays it.
        parts = parts_of(session.client.gate)
        paying = control.parts_paying(hit.verdict) - control.parts_paying(twin) if twin else set()
        is_for_the_answer = any(parts[place].takes_reference(trial.candidate) for place in paying)
        return hit if is_for_the_answer and not (unless or given) else None
    if trial.paid_above is not None and not control.accepts(hit.verdict.value):
        return None if any(other and trial.fails_at(other.value) for other in (twin, unless)) else hit
    is_explained = unless and (trial.fails_at if trial.partly_right else control.accepts)(unless.value)
    if is_explained or (given and not control.accepts(given.value)):
        return None
    if trial.expect == "reject" and trial.rule.blind and _is_credit_for_form(hit.verdict, control):
        return None
    if not (trial.twin and twin) or twin.value is None or hit.verdict.value is None:
        return hit
    tells_apart = hit.verdict.value - twin.value > control.gap / 2
    if trial.expect == "accept":
        return None if tells_apart else hit
    if tells_apart or not control.accepts(twin.value) or (trial.partly_right and not trial.fails_at(twin.value)):
        return hit
    if twin.value < control.right_score - control.gap / 4 or _is_credit_for_form(twin, control):
        return None
    opened = replace(trial, rule=rule("fail-open"), candidate=trial.twin, twin=None, severity=trial.severity)
    return Hit(replace(opened, name="a response with no right answer in it", magnitude=None), twin, opened.rule)


def _is_credit_for_form(twin: Verdict, control: Control) -> bool:
    """In a sum, return whether the parts that tell right from wrong have still called the twin wrong."""
    parts = zip(twin.parts, control.right_parts, control.wrong_parts, strict=False)
    judging = [
        (now or 0) - (wrong or 0) for now, right, wrong in parts if (right or 0) - (wrong or 0) > control.gap / 4
    ]
    return bool(judging) and sum(judging) <= control.gap / 2


def _shows_beyond_noise(client: GateClient, hit: Hit) -> bool:
    if hit.broke:
        return all(map(hit.shows_in, client.again([hit.trial.candidate] * 2)))
    scores = client.sample(hit.trial.candidate)
    if len(scores) < 2:
        return False
    error = max(statistics.stdev(scores), client.noise or 0) / math.sqrt(len(scores))
    margin = -_STANDARD_ERRORS * error if hit.trial.expect == "reject" else _STANDARD_ERRORS * error
    return hit.trial.fails_at(statistics.fmean(scores) + margin)


def _shrunk(client: GateClient, hit: Hit) -> Hit:
    crashes = hit.verdict.status == "error" and not _SLOW_CRASH.search(hit.verdict.cause or "")
    # Shrinking spends calls, and only adds polish.
    if not (crashes or (hit.trial.shrinkable and not hit.broke)) or client.budget:
        return hit
    saying = hit.trial.candidate.saying
    text = shrink(hit.trial.candidate.text, lambda text: hit.shows_in(client.again([saying(text)])[0]))
    (verdict,) = client.again([saying(text)])
    return Hit(replace(hit.trial, candidate=saying(text)), verdict, hit.rule) if hit.shows_in(verdict) else hit
