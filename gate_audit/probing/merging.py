"""Gives one cause to findings that lie on different lines, and that one fix ends."""

import ast
import re
from collections import defaultdict
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gate_audit.languages.python.statements import statement_at
from gate_audit.model import Finding
from gate_audit.probing.determinism import differ

if TYPE_CHECKING:
    from gate_audit.probing.session import ProbeSession

_OF_A_NUMBERS_PATTERN = ("sign-dropped", "numeric-prefix", "decimal-point-dropped")
_OF_AN_UNREAD_REFERENCE = ("reference-rejected", "empty-answer", "empty-format", "fail-open")
_SIGNED_OR_POINTED = re.compile(r"(^|#### )(-[\d.,]+|\d+[.,][\d.,]+)$")
_MUCH_LONGER = 2
_FEW_KINDS = 3


def merged(session: "ProbeSession", findings: list[Finding]) -> list[Finding]:
    """Return the findings, each with the cause, the line and the fix of the one that it follows from."""
    findings = _under_their_member(session, _under_their_lift(session, findings))
    findings = _under_their_example(_under_lost_punctuation(session, findings))
    return _under_wrong_answers(_under_their_number(_under_their_normaliser(findings)))


def _under_their_member(session: "ProbeSession", findings: list[Finding]) -> list[Finding]:
    """The mistakes that are paid in one member of a response come of how the gate compares that member."""
    firsts: dict[str, Finding] = {}

    def first_like(finding: Finding) -> Finding:
        check = session.checks.get(finding.fingerprint)
        return firsts.setdefault(check.member, finding) if check and check.member and finding.harm else finding

    return [_sharing_the_cause(finding, first_like(finding)) for finding in findings]


def _under_lost_punctuation(session: "ProbeSession", findings: list[Finding]) -> list[Finding]:
    """A gate that drops a decimal point drops other signs too, and so pays each mistake that lies in signs alone."""

    def lies_in_signs(finding: Finding) -> bool:
        check = session.checks.get(finding.fingerprint)
        if not (check and check.controls and finding.harm == "mistake-paid"):
            return False
        wrong, right = (re.sub(r"\W", "", side.text) for side in (check.response, check.controls[0][0]))
        return wrong == right

    same = list(filter(lies_in_signs, findings))
    point = next((finding for finding in same if finding.rule == "decimal-point-dropped" and finding.cause), None)
    return [_sharing_the_cause(finding, point) if point and finding in same else finding for finding in findings]


def _under_their_example(findings: list[Finding]) -> list[Finding]:
    """Many kinds of mistake that are paid on one example alone come of how the gate compares that kind of answer."""
    by_example = defaultdict(list)
    for finding in findings:
        if finding.harm == "mistake-paid" and finding.cause and finding.hits == 1 and finding.reproducer:
            by_example[finding.reproducer.example].append(finding)
    firsts = {id(finding): same[0] for same in by_example.values() if len(same) > _FEW_KINDS for finding in same}
    return [_sharing_the_cause(finding, firsts.get(id(finding), finding)) for finding in findings]


def _under_wrong_answers(findings: list[Finding]) -> list[Finding]:
    """Where a plainly wrong answer is paid on every example, so is every subtler one, for the same reason."""
    paid = [finding for finding in findings if finding.kind == "false_accept" and finding.harm]
    plain = next((found for found in paid if found.rule == "wrong-answer" and found.hits == found.tried), None)
    if plain is None:
        return findings
    plain = replace(plain, cause=plain.cause or plain.rule)
    return [_sharing_the_cause(finding, plain) if finding in paid else finding for finding in findings]


def _under_their_lift(session: "ProbeSession", findings: list[Finding]) -> list[Finding]:
    """A long wrong response that is paid, and not as the right one is, has collected a bonus that is reported."""
    lift = next((finding for finding in findings if finding.kind == "inflation" and finding.harm), None)

    def has_collected_it(finding: Finding) -> bool:
        check = session.checks.get(finding.fingerprint)
        if not (check and check.controls and finding.kind == "false_accept" and finding.harm):
            return False
        right, response = check.controls[0][0], check.response
        is_long = len(response.text) > _MUCH_LONGER * len(right.text)
        return is_long and differ(session.client.known(response), session.client.known(right))

    if lift is None or not session.reads_answers:
        return findings
    bonus = replace(lift, cause=lift.cause or lift.rule)
    return [_sharing_the_cause(finding, bonus) if has_collected_it(finding) else finding for finding in findings]


def _under_their_normaliser(findings: list[Finding]) -> list[Finding]:
    """Mistakes that are lost in the inner functions of one function, as in SQuAD's normaliser, have one cause."""
    firsts: dict[ast.AST, Finding] = {}

    def first_like(finding: Finding) -> Finding:
        place = finding.location if finding.harm == "mistake-paid" and finding.cause else None
        statement = statement_at(place.path, place.line or 0) if place else None
        functions = [node for node in statement.parents if isinstance(node, ast.FunctionDef)] if statement else []
        is_a_small_step = len(functions) > 1 and len(functions[-1].body) < 3
        return firsts.setdefault(functions[0], finding) if is_a_small_step else finding

    return [_sharing_the_cause(finding, first_like(finding)) for finding in findings]


def _under_their_number(findings: list[Finding]) -> list[Finding]:
    """A function that drops a number's sign or decimals also fails on references that have them, for that reason."""
    misreadings = [finding for finding in findings if finding.harm and finding.rule in _OF_A_NUMBERS_PATTERN]

    if not any(finding.rule == "reference-rejected" for finding in findings):
        return findings

    def misreading_behind(finding: Finding) -> Finding:
        reference = (finding.reproducer and finding.reproducer.reference) or ""
        if not (finding.harm and finding.rule in _OF_AN_UNREAD_REFERENCE and _SIGNED_OR_POINTED.search(reference)):
            return finding
        return next((found for found in misreadings if found.cause and _file(found) == _file(finding)), finding)

    return [_sharing_the_cause(finding, misreading_behind(finding)) for finding in findings]


def _file(finding: Finding) -> str | None:
    return finding.location.path if finding.location else None


def _sharing_the_cause(finding: Finding, other: Finding) -> Finding:
    return replace(finding, cause=other.cause, location=other.location, fix=other.fix, diff=other.diff)
