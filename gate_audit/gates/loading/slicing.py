"""The part of a script that a gate needs: all that could change what it does, and nothing that trains."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .effects import Module
from .syntax import (
    DEFINITIONS,
    FUNCTIONS,
    arguments_of,
    binds,
    bound_by,
    is_future_import,
    last_name,
    one_import_each,
    reads,
    root_name,
    run_at_once,
)

_STARTS_TRAINING = re.compile(r"(train|fit|learn|backward|launch|run_ppo|\w*Trainer)$")
_SETS_UP_INTERPRETER = re.compile(
    r"sys\.(path\.|set)|os\.environ\.(update|setdefault|pop|clear)|site\.|(dotenv\.)?load_dotenv$|random\.seed$"
)
_NO_PART_OF_A_GATE = {"@os", "@sys", "@logging", "@warnings", "@argparse", "@random", "@matplotlib", "@wandb"}
"""Modules whose top-level use is the script's own business, unless it sets up the interpreter."""
_DEEPEST = 4


class Step(NamedTuple):
    """A statement to run. One with a reason to be `withheld` is not run, and its names are absent."""

    statement: ast.stmt
    changes: frozenset[str] = frozenset()
    withheld: str = ""


def needed_steps(
    path: Path, tree: ast.Module, expression: ast.Expression, whole_environment: bool = False
) -> tuple[list[Step], ast.Expression]:
    """Return the statements to run, and the expression to evaluate after them.

    A name may be bound inside a function such as `main`, whose body is then read as if it stood at the top level.
    Of a function that builds an environment only the rubric is needed, unless `whole_environment` is set.
    """
    script = _Script(path, tree)
    expression = script.reach(expression, whole_environment)
    beside = _envs_beside_a_taskset(tree) if whole_environment else set()
    return script.needed(reads(expression) | beside), expression


class _Script:
    def __init__(self, path: Path, tree: ast.Module) -> None:
        self._path = path
        self._unbound: dict[int, str] = {}
        self._guarded = [inner for outer in tree.body if _is_main_guard(outer) for inner in outer.body]  # type: ignore[attr-defined]
        self._statements = [statement for statement in one_import_each(tree.body) if not _is_main_guard(statement)]
        self._functions = {node.name: node for node in self._statements if isinstance(node, FUNCTIONS)}
        self._policies = {
            argument.id
            for call in ast.walk(tree)
            if isinstance(call, ast.Call) and last_name(call.func).endswith("Trainer")
            for argument in [*call.args[:1], *(keyword.value for keyword in call.keywords if keyword.arg == "model")]
            if isinstance(argument, ast.Name)
        }

    def reach(self, expression: ast.Expression, whole_environment: bool) -> ast.Expression:
        """Bring to the top level the code that runs before training starts, and the code that defines the gate."""
        head = expression.body.func if isinstance(expression.body, ast.Call) else expression.body
        builder = self._functions.get(head.id) if isinstance(head, ast.Name) else None
        if builder and not whole_environment and (rubric := _rubric_in(builder)):
            self._statements += self._body_of(
                builder, expression.body if isinstance(expression.body, ast.Call) else None
            )
            return ast.Expression(rubric)
        lacking = reads(expression) - bound_by(self._statements)
        if lacking & bound_by(self._guarded) or any(map(self._trains, self._guarded)):
            self._statements += one_import_each(self._guarded)
        self._statements = list(self._opened(self._statements, lacking))
        lacking -= bound_by(self._statements)
        for function in [function for function in self._functions.values() if lacking & bound_by(function.body)][:1]:
            self._statements += self._body_of(function, None)
        return expression

    def needed(self, wanted: set[str]) -> list[Step]:
        module = Module(self._path, self._statements)
        steps = [self._step(statement, module) for statement in self._statements]
        trainings = [place for place, step in enumerate(steps) if self._trains(step.statement)]
        started = trainings[-1] if trainings else len(steps)
        policy = bound_by(step.statement for step in steps if step.withheld)
        watches_modules = any(change[0] == "@" for step in steps for change in step.changes)
        names, kept = wanted | {"*"}, set()
        waiting = {
            place: binds(step.statement) | (step.changes - policy if place < started else set())
            for place, step in enumerate(steps)
        }
        while found := [place for place, affected in waiting.items() if affected & names]:
            for place in found:
                del waiting[place]
                statement, _, withheld = steps[place]
                defines = bool(binds(statement) & names)
                # A statement that only uses the gate, such as a loop that logs its scores, is no part of it.
                if defines or not (withheld or wanted & self._callees(statement) & self._functions.keys()):
                    kept.add(place)
                    names |= set() if withheld else self._needs(statement, module, watches_modules)
        return [step for place, step in enumerate(steps) if place in kept or is_future_import(step.statement)]

    def _needs(self, statement: ast.stmt, module: Module, watches_modules: bool) -> set[str]:
        names = reads(statement)
        if "globals" in names:
            names |= self._functions.keys()
        if any(isinstance(node, ast.arg) and node.arg == "parser" for node in ast.walk(statement)):
            names.add("parser")  # A function that takes a parser gets the script's own.
        if not watches_modules or "*" in binds(statement):
            return names
        # Every `import *` runs, but its modules matter only to code that reads a name that nothing else binds.
        stars = [other for other in self._statements if "*" in binds(other)]
        is_from_a_star = bool(stars and names - bound_by(self._statements) - vars(builtins).keys())
        return names.union(*map(module.modules_used, [statement, *stars] if is_from_a_star else [statement]))

    def _step(self, statement: ast.stmt, module: Module) -> Step:
        if id(statement) in self._unbound:
            return Step(statement, withheld=self._unbound[id(statement)])
        if self._trains(statement) or (binds(statement) & self._policies and self._callees(statement)):
            return Step(statement, withheld=f"line {statement.lineno} would load the policy or start training")
        changes = module.changes(statement) - _NO_PART_OF_A_GATE
        return Step(statement, frozenset(changes | {"*"} if _sets_up_interpreter(statement) else changes))

    def _callees(self, statement: ast.stmt) -> set[str]:
        """Return the names of what the statement calls, also through the script's own functions."""
        nodes = [] if isinstance(statement, DEFINITIONS) else list(run_at_once(statement))
        callees: set[str] = set()
        while new := {last_name(node.func) for node in nodes if isinstance(node, ast.Call)} - callees:
            callees |= new
            nodes = [node for name in new & self._functions.keys() for node in ast.walk(self._functions[name])]
        return callees

    def _trains(self, statement: ast.stmt) -> bool:
        return any(map(_STARTS_TRAINING.match, self._callees(statement)))

    def _opened(self, statements: Sequence[ast.stmt], wanted: set[str], depth: int = 0) -> Iterator[ast.stmt]:
        """Replace each call of a function that trains by its body, less the locals that would hide a global."""
        for statement in statements:
            calls = [node for node in run_at_once(statement) if isinstance(node, ast.Call)]
            own = [call for call in calls if isinstance(call.func, ast.Name) and call.func.id in self._functions]
            if not (own and isinstance(statement, ast.Expr) and self._trains(statement) and depth < _DEEPEST):
                yield statement
                continue
            function = self._functions[root_name(own[0])]
            declared = {name for node in ast.walk(function) if isinstance(node, ast.Global) for name in node.names}
            taken = bound_by(self._statements) - declared - wanted
            body = [inner for inner in self._body_of(function, own[0]) if not binds(inner) & taken]
            yield from self._opened(body, wanted, depth + 1)

    def _body_of(self, function: ast.FunctionDef | ast.AsyncFunctionDef, call: ast.Call | None) -> list[ast.stmt]:
        values = arguments_of(function, call)
        if function.args.kwarg:
            values[function.args.kwarg.arg] = ast.Dict([], [])
        statements: list[ast.stmt] = []
        for name, value in values.items():
            assignment = ast.Assign([ast.Name(name, ast.Store())], value or ast.Constant(None))
            if value is None:
                self._unbound[id(assignment)] = f"{function.name} takes it as an argument"
            if not (isinstance(value, ast.Name) and value.id == name):
                statements.append(ast.fix_missing_locations(ast.copy_location(assignment, function)))
        body = [_NonlocalIsGlobal().visit(statement) for statement in function.body if _can_stand_alone(statement)]
        return [*statements, *one_import_each(body)]


class _NonlocalIsGlobal(ast.NodeTransformer):
    def visit_Nonlocal(self, node: ast.Nonlocal) -> ast.stmt:
        return ast.copy_location(ast.Global(node.names), node)


def _can_stand_alone(statement: ast.stmt) -> bool:
    return not any(isinstance(node, (ast.Return, ast.Yield, ast.Await, ast.Global)) for node in run_at_once(statement))


def _rubric_in(function: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.expr | None:
    """Return the rubric with which a function builds its environment, so that its data set need not be loaded."""
    nodes = [node for statement in function.body for node in run_at_once(statement)]
    given = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "rubric"]
    return given[0] if len({ast.dump(value) for value in given}) == 1 else None


def _envs_beside_a_taskset(tree: ast.Module) -> set[str]:
    """Return the classes that may run a taskset of verifiers, which finds them though nothing refers to them."""
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    defined = {node.name for node in classes if any(re.search(r"Env\b", ast.unparse(base)) for base in node.bases)}
    imported = bound_by(node for node in tree.body if isinstance(node, ast.ImportFrom))
    return defined | {name for name in imported if name.endswith("Env")} if "Taskset" in ast.dump(tree) else set()


def is_a_script(tree: ast.Module) -> bool:
    """Return whether the file is meant to be run, and not only imported."""
    calls = [last_name(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return any(map(_is_main_guard, tree.body)) or any(map(_STARTS_TRAINING.match, calls))


def _is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"


def _sets_up_interpreter(statement: ast.stmt) -> bool:
    for node in run_at_once(statement):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) and root_name(node) == "os":
            return True
        if isinstance(node, ast.Call) and _SETS_UP_INTERPRETER.match(ast.unparse(node.func)):
            return True
    return False
