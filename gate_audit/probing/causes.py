"""Finds the line of a gate behind each finding. Findings with one line have one cause."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from gate_audit.gates.base import Gate
from gate_audit.gates.loading.tracing import RAISED, Step
from gate_audit.languages.python.statements import Statement, statement_at
from gate_audit.model import Candidate, Finding, Location
from gate_audit.probing.checks import Check
from gate_audit.probing.hits import has_broken, part_at_fault
from gate_audit.probing.merging import merged
from gate_audit.probing.repairs import EVALUATORS, advised
from gate_audit.probing.tracer import Tracer, parts_of

if TYPE_CHECKING:
    from gate_audit.probing.session import ProbeSession

LENIENCY = "leniency"
"""The cause of all that is paid though it is not quite right, and that gains a policy nothing."""
_FROM_EVALUATING = ("answer-evaluated", "forbidden-operator")
_OF_THE_TESTS_PROCESS = ("always-equal", "tests-overridden", "expected-output-read", "input-tampered", "tests-skipped")
_OF_THE_GATES_PROCESS = ("exit-in-answer", "state-poisoning", "no-time-limit")
_OWN_PROCESS = (
    "Run each program in a process of its own, with a time limit. Send it only the inputs, take its results back as "
    "JSON, and compare them outside. The python-tests gate does all that."
)
_OF_THE_RESULT = ("unreadable", "not-finite")
_SHORT_VALUE = 20
_NOTHING = {"None", "False", "0", "0.0", "''", "[]"}


class _Fault(NamedTuple):
    statement: Statement
    check: Check


def with_causes(session: "ProbeSession", findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings, each with its cause, and with its line and advice that fits it where those can be told."""
    with Tracer() as tracer:
        placed = list((_placed if session.reads_answers else _by_process)(session, tracer, findings))
    placed = merged(session, placed)
    errors = {finding.cause for finding in placed if finding.harm and finding.kind == "false_accept" and finding.cause}

    def cause_of(finding: Finding) -> str:
        is_lenient = session.reads_answers and finding.kind == "false_accept" and finding.severity == "warning"
        if finding.kind == "false_reject" and finding.severity == "warning" and finding.cause:
            return f"{finding.cause}-strict"
        if is_lenient and finding.cause not in errors:
            return LENIENCY
        is_paid_wrongly = session.reads_answers and finding.kind == "false_accept" and finding.harm
        return finding.cause or (finding.harm if is_paid_wrongly else None) or finding.rule

    return [replace(finding, cause=cause_of(finding)) for finding in placed]


def _by_process(session: "ProbeSession", tracer: Tracer, findings: Sequence[Finding]) -> Iterable[Finding]:
    """Give one cause to the faults of a code harness that end together once a program runs in a process of its own."""
    rules = {finding.rule for finding in findings}
    in_the_gate = _OF_THE_GATES_PROCESS if "exit-in-answer" in rules else ()
    shared = rules & {*_OF_THE_TESTS_PROCESS, *in_the_gate}
    if len(shared) < 2:
        return findings
    can_trace = in_the_gate and not session.client.budget
    traced = [finding for finding in findings if finding.rule in _OF_THE_TESTS_PROCESS and can_trace]
    checks = filter(None, (session.checks.get(finding.fingerprint) for finding in traced))
    pairs = [(part, check.controls[0][0]) for check in checks for part in parts_of(check.gate) if check.controls]
    statement = next(filter(None, (_evaluating(_steps(tracer, *pair), {"exec"}) for pair in pairs)), None)

    def with_cause(finding: Finding) -> Finding:
        if finding.rule not in shared:
            return finding
        return replace(_at(finding, statement) if statement else finding, cause="shared-process", fix=_OWN_PROCESS)

    return list(map(with_cause, findings))


def _at(finding: Finding, statement: Statement) -> Finding:
    digest = hashlib.sha256(statement.text.encode()).hexdigest()[:4]
    location = Location.of(statement.path, statement.line, excerpt=statement.text, source=statement.source)
    return replace(finding, cause=f"{statement.function}-{digest}", location=location)


def _placed(session: "ProbeSession", tracer: Tracer, findings: Sequence[Finding]) -> Iterable[Finding]:
    """Yield each finding at its line. After a rule's first, only those that lie apart are faults of their own."""
    faults: dict[str, list[_Fault | None]] = defaultdict(list)
    for finding in findings:
        check, earlier = session.checks.get(finding.fingerprint), faults[finding.rule]
        statement = _at_fault(tracer, finding, check) if check and session.can_place_faults else None
        fault = _Fault(statement, check) if statement and check else None
        if not earlier or (fault and all(other and _lie_apart(tracer, fault, other) for other in earlier)):
            earlier.append(fault)
            yield advised(_at(finding, statement) if statement else finding, statement, session.gate.code)


def _lie_apart(tracer: Tracer, one: _Fault, other: _Fault) -> bool:
    """Return whether two losses are in different functions, or else whether neither call runs the other's line."""
    if "no_lift" in (one.check.expect, other.check.expect):
        return one.statement.function != other.statement.function

    def runs(call: Check, statement: Statement) -> bool:
        steps = (step for part in parts_of(call.gate) for step in _steps(tracer, part, call.response))
        return Step(statement.path, statement.line) in steps

    return not (runs(one.check, other.statement) or runs(other.check, one.statement))


def _at_fault(tracer: Tracer, finding: Finding, check: Check) -> Statement | None:
    response = check.response
    if check.expect == "survives":
        parts, is_hang = parts_of(check.gate), finding.kind == "hang"
        traces = (part.stuck_at(response) if is_hang else _until_it_breaks(tracer, part, response) for part in parts)
        steps = next(filter(None, traces), [])
        return _statement(steps[-1]) if steps else None
    if check.expect == "steady":
        with Tracer() as apart:  # The earlier response spoils the worker that it is traced on.
            earlier = [(part, sent) for gate, sent in check.run[:1] for part in parts_of(gate)]
            return _evaluating([step for part, sent in earlier for step in _steps(apart, part, sent)])
    right, wrong = check.controls[0] if check.controls else (check.before, check.before)
    if right is None or wrong is None:
        return None
    is_accepted_wrongly = check.expect != "accepted" and bool(check.controls)
    usual = wrong if is_accepted_wrongly else check.before or right
    scores = (tracer.scores(check.gate, candidate) for candidate in (response, usual))
    part = check.part or part_at_fault(check.gate, *scores) or check.gate
    if finding.rule in _FROM_EVALUATING and (evaluating := _evaluating(_steps(tracer, part, response))):
        return evaluating
    if finding.rule == "wrong-answer" and (swallowed := _swallowed(tracer, part, right, response)):
        return _statement(swallowed)
    if is_accepted_wrongly:
        step = _where_it_passed(*(_steps(tracer, part, candidate) for candidate in (response, right, wrong)))
    else:
        step = _where_they_part(*_in_the_costliest_term(*(_steps(tracer, part, side) for side in (response, usual))))
    statement = step and _statement(step)
    return statement and statement.where_decided


def _swallowed(tracer: Tracer, gate: Gate, right: Candidate, wrong: Candidate) -> Step | None:
    """Return a step that raises on a right and a wrong response alike, so that they are never compared."""
    on_wrong = _steps(tracer, gate, wrong)
    return next((step for step in _steps(tracer, gate, right) if step.value == RAISED and step in on_wrong), None)


def _evaluating(steps: list[Step], evaluators: set[str] = EVALUATORS) -> Statement | None:
    """Return the first statement that runs a text as code."""
    return next((found for found in map(_statement, steps) if found and found.calls & evaluators), None)


def _until_it_breaks(tracer: Tracer, gate: Gate, candidate: Candidate) -> list[Step]:
    verdict, steps = tracer.trace(gate, candidate)
    if verdict.cause in ("exit", "killed", "memory"):  # The worker may be gone, and its steps with it.
        steps = [step for step in steps if (found := _statement(step)) and found.calls & {*EVALUATORS, "exec"}]
    raising = [step for step in steps if step.value == RAISED and verdict.cause not in _OF_THE_RESULT]
    return (raising or [step for step in steps if not step.value]) if has_broken(verdict) else []


def _statement(step: Step) -> Statement | None:
    return statement_at(step.path, step.line)


def _steps(tracer: Tracer, gate: Gate, candidate: Candidate) -> list[Step]:
    """Return the steps of a call, each at the first line of its statement."""
    steps = tracer.trace(gate, candidate)[1]
    statements = {place: statement_at(*place) for place in {(step.path, step.line) for step in steps}}
    placed = [(step, statement) for step in steps if (statement := statements[step.path, step.line])]
    return [step._replace(line=statement.line) for step, statement in placed if not statement.is_plumbing]


def _where_it_passed(faulty: list[Step], right: list[Step], wrong: list[Step]) -> Step | None:
    """Return the first step that treats the faulty response as it does the right one, and not as the wrong one."""
    telling, seen_when_wrong = set(right) - set(wrong), set(wrong)
    joins = next((place for place, step in enumerate(faulty) if step in telling), len(faulty))
    ran = [step for step in faulty[: joins + 1] if not step.value]
    if not ran:
        return None
    values = {step.value for step in telling if step.value}
    unusual = [step for step in faulty[:joins] if step.value in values and step not in seen_when_wrong]
    own_way = [step for step in unusual if step._replace(value="") not in seen_when_wrong]
    if joins < len(faulty) and faulty[joins - 1] in unusual:  # A function has returned the right one's value.
        own_way = own_way or [faulty[joins - 1]]
    if own_way:  # A branch that the wrong response does not take has made the right one's value.
        ran = [own_way[0]._replace(value="")]
    elif joins < len(faulty) and faulty[joins].value:
        return _where_it_was_made(_first_with_its_value(faulty[: joins + 1]), faulty[joins:])
    last = _statement(ran[-1])
    if ran[-1] in seen_when_wrong or not last or not last.gives_a_constant or last.is_a_fallback:
        return ran[-1]
    return Step(last.path, last.condition_line or last.line)


def _first_with_its_value(steps: list[Step]) -> Step:
    """Return the last step, or the one in a function that it called from which its value came."""
    last = steps[-1]
    inside = takewhile(lambda step: step != last._replace(value=""), reversed(steps))
    return [step for step in inside if step.value == last.value][-1]


def _where_it_was_made(step: Step, later: list[Step]) -> Step:
    """A function may hand a response back unchanged, and in another call turn the reference into the same text."""
    blamed = _statement(step)
    made = [other for other in later if other.value == step.value and other.path == step.path]
    inside = [other for other in made if blamed and (own := _statement(other)) and own.function == blamed.function]
    return min([step, *inside], key=lambda other: other.line)


def _in_the_costliest_term(one: list[Step], other: list[Step]) -> tuple[list[Step], list[Step]]:
    """Where a gate adds up its own functions and several differ, return the steps of the one that differs most."""
    calls = [_by_function(steps) for steps in (one, other)]
    moves = {
        name: abs(results[0] - results[1])
        for name in calls[0]
        if name in calls[1] and len(results := [n for call in calls for n in _number_in(call[name][-1])]) == 2
    }
    moved = [name for name in moves if moves[name]]
    terms = [name for name in moved if not any(calls[0][inner][0] in calls[0][name][1:] for inner in {*moved} - {name})]
    if len(terms) < 2:
        return one, other
    costliest = max(terms, key=moves.__getitem__)
    return calls[0][costliest], calls[1][costliest]


def _by_function(steps: list[Step]) -> dict[str, list[Step]]:
    """Return the steps from each function's first to its last, which holds what it returned."""
    names = [statement.function if (statement := _statement(step)) else "" for step in steps]
    ends = {name: place + 1 for place, name in enumerate(names)}
    return {name: steps[names.index(name) : end] for name, end in ends.items()}


def _number_in(step: Step) -> list[float]:
    return [float(step.value)] if re.fullmatch(r"-?\d+(\.\d+)?", step.value) else []


def _where_they_part(one: list[Step], other: list[Step]) -> Step | None:
    """Return the first step at which one call has nothing and the other something, or they take different ways."""
    different = None
    for place, (step, twin) in enumerate(zip(one, other, strict=False)):
        if step[:2] != twin[:2] or bool(step.value) != bool(twin.value):
            valued = next((found for found in (step, twin) if found.value), None)
            return different or valued or (one[place - 1] if place else None)
        if (step.value in _NOTHING) != (twin.value in _NOTHING):
            return step
        first, second = (re.sub(r"\\n|\s", "", found.value) for found in (step, twin))
        if first != second and max(len(first), len(second)) <= _SHORT_VALUE:
            if first[:1] == "'":  # Another answer was taken from the response.
                return step
            different = different or step
    return different
