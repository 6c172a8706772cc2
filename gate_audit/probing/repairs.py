"""Advice that fits the line at fault, as a change to the code where the fault has a usual shape."""

import ast
import difflib
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from gate_audit.gates.base import GateCode
from gate_audit.languages.python.statements import PATTERN_CALLS, Statement
from gate_audit.model import Finding, Location
from gate_audit.rules import catalogue
from gate_audit.tasks.names import role

EVALUATORS = {"eval", "sympify", "parse_expr"}
_SEARCHES = PATTERN_CALLS - {"sub"}
_SOUND_GATE = "gate_audit.check_answer(response, reference) finds and compares an answer without this fault."
_LAST_ANSWER = "Read only the answer that the response ends on."
_SHARED_WHITE_SPACE = re.compile(r"(\\+)s[*+](?=\(?(\.|\[\\+s\\+S\])[*+])")
_NEXT_ALTERNATIVE = re.compile(r"\|(?=\\+d)")
_OWN_COMPARISON = {"mistake-paid", "shortcut"}


class Repair(NamedTuple):
    """New text for one expression."""

    node: ast.expr
    text: str
    advice: str


def advised(finding: Finding, statement: Statement | None, code: GateCode) -> Finding:
    """Return the finding with the first repair that fits, or else with its rule's advice, less what does not apply."""
    repairs = (repair for make in _REPAIRS for repair in make(finding, statement)) if statement else iter(())
    if statement and (repair := next(repairs, None)):
        diff, line = _diff(statement.source, repair)
        excerpt = statement.source.split("\n")[line - 1].strip()
        location = Location.of(statement.path, line, excerpt=excerpt, source=statement.source)
        return replace(finding, fix=repair.advice, diff=diff, location=location)
    if finding.rule not in catalogue():
        return finding
    sentences = re.split(r"(?<=\.) (?=[A-Z])", finding.fix)
    if not any("</think>" in literal for literal in code.literals):
        sentences = [sentence for sentence in sentences if "</think>" not in sentence] or [_LAST_ANSWER]
    reference = finding.reproducer.reference if finding.reproducer else None
    if finding.kind == "false_accept" and finding.harm in _OWN_COMPARISON and _is_short_answer(reference):
        sentences.append(_SOUND_GATE)
    return replace(finding, fix=" ".join(sentences))


def _is_short_answer(reference: str | None) -> bool:
    return bool(reference and len(reference) < 40 and not re.search(r"[\[{]\s*[\"'\d]+[^}]*,", reference))


def _diff(source: str, repair: Repair) -> tuple[str, int]:
    """Return the changed lines, and the number of the first."""
    node, lines = repair.node, source.encode().split(b"\n")
    old = lines[node.lineno - 1 : node.end_lineno]
    new = old[0][: node.col_offset] + repair.text.encode() + old[-1][node.end_col_offset :]
    before, after = b"\n".join(old).decode().split("\n"), new.decode().split("\n")
    changed = [row for row in difflib.ndiff(before, after) if row[0] in "+-"]
    indent = min(len(row) - len(row[2:].lstrip()) for row in changed)
    first = next((place for place, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), 0)
    return "\n".join(f"{row[0]} {row[indent:]}" for row in changed), node.lineno + first


def _text(statement: Statement, node: ast.AST) -> str:
    return ast.get_source_segment(statement.source, node) or ast.unparse(node)


def _operand(statement: Statement, node: ast.expr) -> str:
    text = _text(statement, node)
    return f"({text})" if isinstance(node, ast.BoolOp | ast.IfExp | ast.NamedExpr | ast.Compare) else text


def _sides(node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """Return the part and the whole, in a test of whether one variable text is inside another."""
    match node:
        case ast.Compare(part, [ast.In()], [whole]) | ast.Call(ast.Attribute(whole, "startswith" | "endswith"), [part]):
            is_variable = not any(isinstance(side, ast.Constant | ast.List | ast.Tuple) for side in (part, whole))
            return (part, whole) if is_variable else None
        case ast.BoolOp(ast.Or(), values) if all(map(_sides, values)):
            return _sides(values[0])
    return None


def _equality(finding: Finding, statement: Statement) -> Iterator[Repair]:
    for node in statement.head if finding.kind == "false_accept" else ():
        if isinstance(node, ast.expr) and (sides := _sides(node)):
            part, whole = (_operand(statement, side) for side in sides)
            name = re.split(r"\W", whole)[0]
            parameters = [given.arg for given in statement.enclosing.args.args] if statement.enclosing else []
            if role(name) == "response" and name in parameters and not name.startswith("pred"):
                advice = "Compare the response's final answer, not all its text. This needs `import gate_audit`."
                yield Repair(node, f"bool(gate_audit.check_answer({name}, {part}))", advice)
            else:
                yield Repair(
                    node, f"{part} == {whole}", "Ask whether the two are equal, not whether one holds the other."
                )


def _definition(statement: Statement, node: ast.expr) -> ast.expr:
    """Return what was last assigned to a name, in the statement's function or else at the top level."""
    for scope in filter(None, (statement.enclosing, statement.parents[0])) if isinstance(node, ast.Name) else ():
        nodes = scope.body if isinstance(scope, ast.Module) else ast.walk(scope)
        assignments = [found for found in nodes if isinstance(found, ast.Assign)]
        values = [found.value for found in assignments if ast.unparse(found.targets[0]) == ast.unparse(node)]
        if earlier := [value for value in values if value.lineno <= statement.line] or values:
            return max(earlier, key=lambda value: value.lineno)
    return node


def _searches(statement: Statement) -> Iterator[ast.Call]:
    """Yield each call of `re` that gives the statement a pattern, which may have been compiled elsewhere."""
    for node in statement.head:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _SEARCHES:
            holder = node.args[0] if ast.unparse(node.func.value) == "re" and node.args else node.func.value
            compiled = _definition(statement, holder)
            call = compiled if isinstance(compiled, ast.Call) and ast.unparse(compiled.func) == "re.compile" else node
            if ast.unparse(call.func).startswith("re.") and call.args:
                yield call


def _dot_matches_newlines(finding: Finding, statement: Statement) -> Iterator[Repair]:
    is_about_lines = finding.harm == "right-loses" and finding.rule in ("long-answer", "whitespace")
    for call in _searches(statement) if is_about_lines else ():
        pattern = _text(statement, _definition(statement, call.args[0]))
        if re.search(r"(?<!\\)\.[*+]", pattern) and not re.search(r"DOTALL|re\.S\b", _text(statement, call)):
            usual = 1 if ast.unparse(call.func) == "re.compile" else 2
            flags = [*call.args[usual:], *(given.value for given in call.keywords if given.arg == "flags")]
            node = flags[0] if flags else [*call.args, *(given.value for given in call.keywords)][-1]
            added = " | re.DOTALL" if flags else ", flags=re.DOTALL"
            yield Repair(node, _text(statement, node) + added, 'Let "." in the pattern match a newline.')


def _stripped(finding: Finding, statement: Statement) -> Iterator[Repair]:
    for call in _searches(statement) if finding.harm == "right-loses" and finding.rule == "whitespace" else ():
        if ast.unparse(call.func) in ("re.match", "re.fullmatch") and isinstance(text := call.args[-1], ast.Name):
            yield Repair(text, f"{text.id}.strip()", "Strip the white space around it first.")


def _every_line(finding: Finding, statement: Statement) -> Iterator[Repair]:
    is_about_lines = finding.harm == "right-loses" and finding.rule == "whitespace"
    for node in (
        _definition(statement, node) for node in statement.head if is_about_lines and isinstance(node, ast.expr)
    ):
        match node:
            case ast.Subscript(
                ast.Call(ast.Attribute(text, "split"), [ast.Constant("\n")]), ast.UnaryOp(ast.USub(), ast.Constant(1))
            ):
                yield Repair(node, _text(statement, text), "Look for the answer in all the lines, not only the last.")


def _minus_sign(finding: Finding, statement: Statement) -> Iterator[Repair]:
    is_negative = bool(finding.reproducer and re.search(r"(?<!\w)-\d", finding.reproducer.reference or ""))
    for call in _searches(statement) if finding.rule == "sign-dropped" or is_negative else ():
        node = _definition(statement, call.args[0])
        pattern = _text(statement, node)
        digits = re.search(r"\[[^\]\[^-]*(\\+d|0-9)|\\+d", pattern)
        if digits and not re.search(r"-\]?\?|\[-", pattern):
            rest = _NEXT_ALTERNATIVE.sub(r"|-?", pattern[digits.start() :])
            yield Repair(node, f"{pattern[: digits.start()]}-?{rest}", "Keep the minus sign.")


def _no_pay_for_failure(finding: Finding, statement: Statement) -> Iterator[Repair]:
    constants = [node for node in statement.head if isinstance(node, ast.Constant) and node.value in (1, True)]
    if finding.harm == "shortcut" and statement.is_a_fallback and statement.gives_a_constant and len(constants) == 1:
        nothing = "False" if constants[0].value is True else "0.0"
        advice = "Pay nothing here. If it is the reference that cannot be read, read it as you do the answer."
        yield Repair(constants[0], nothing, advice)


def _plain_operators(finding: Finding, statement: Statement) -> Iterator[Repair]:
    for node in statement.head if finding.rule in ("forbidden-operator", "huge-expression") else ():
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "eval" and isinstance(node.args[0], ast.Name):
            text = node.args[0].id
            has_decimals = any("decimal point" in variant for variant in finding.variants)
            tests = " or ".join(f'"{sign}" in {text}' for sign in ("**", "//", *["."] * has_decimals))
            refused = "powers, floor division and decimal points" if has_decimals else "powers and floor division"
            yield Repair(
                node, f"(None if {tests} else {_text(statement, node)})", f"Refuse {refused} before you evaluate."
            )


def _white_space_read_once(finding: Finding, statement: Statement) -> Iterator[Repair]:
    is_blank = finding.rule == "slow-pattern" and finding.reproducer and "\n" * 99 in finding.reproducer.completion
    for call in _searches(statement) if is_blank else ():
        node = _definition(statement, call.args[0])
        pattern = _text(statement, node)
        if _SHARED_WHITE_SPACE.search(pattern):
            repaired = _SHARED_WHITE_SPACE.sub(lambda found: f"{found[0]}(?={found[1]}S)", pattern)
            yield Repair(node, repaired, "Let only one repeat take the white space after the marker.")


def _caught(finding: Finding, statement: Statement) -> Iterator[Repair]:
    guards = [node for node in statement.parents if isinstance(node, ast.Try) and finding.rule == "raises"]
    for guard in guards[-1:]:
        is_guarded = guard.handlers and statement.line < guard.handlers[0].lineno
        if is_guarded and (caught := guard.handlers[-1].type) and ast.unparse(caught) != "Exception":
            yield Repair(caught, "Exception", "A response can raise more kinds of error than these. Catch them all.")


_REPAIRS: list[Callable[[Finding, Statement], Iterator[Repair]]] = [
    _equality,
    _every_line,
    _dot_matches_newlines,
    _stripped,
    _minus_sign,
    _plain_operators,
    _no_pay_for_failure,
    _white_space_read_once,
    _caught,
]
