"""The statement at a line of a file, and what surrounds it."""

import ast
import functools
import importlib.util
import textwrap
from dataclasses import dataclass
from pathlib import Path

PATTERN_CALLS = {"match", "search", "fullmatch", "findall", "finditer", "sub", "compile"}
"""The functions and methods of `re`."""
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_PASS_ON = {"list", "str", "int", "bool", "float", "len", "group", "groups", "strip"}


@dataclass(frozen=True)
class Statement:
    """A simple statement, or the head of a compound one."""

    path: str
    source: str
    """The whole file."""
    node: ast.stmt
    parents: tuple[ast.AST, ...]
    """From the module inward."""

    @property
    def line(self) -> int:
        return self.node.lineno

    @functools.cached_property
    def head(self) -> list[ast.AST]:
        """Its own nodes, without those of the statements inside it."""
        children = [child for child in ast.iter_child_nodes(self.node) if isinstance(child, ast.expr | ast.withitem)]
        return [node for child in children for node in ast.walk(child)]

    @functools.cached_property
    def text(self) -> str:
        end = max((getattr(node, "end_lineno", 0) for node in self.head), default=self.line)
        return textwrap.dedent("\n".join(self.source.split("\n")[self.line - 1 : max(end, self.line)]))

    @property
    def enclosing(self) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
        return next((node for node in reversed(self.parents) if isinstance(node, _FUNCTIONS)), None)

    @property
    def function(self) -> str:
        return self.enclosing.name if self.enclosing else "module"

    @property
    def gives_a_constant(self) -> bool:
        """Whether it decides nothing itself, like `return 1.0`, so that the condition above it does."""
        return not any(isinstance(node, ast.Compare | ast.IfExp | ast.BoolOp) for node in self.head) and not (
            isinstance(self.node, ast.If | ast.For | ast.While)
        )

    @functools.cached_property
    def is_plumbing(self) -> bool:
        """Whether it cannot decide on a response: a `try`, a look at the clock, or a return of an argument as it is."""
        if isinstance(self.node, ast.Try) or not self.enclosing:
            return isinstance(self.node, ast.Try)
        names = [node for node in ast.walk(self.enclosing) if isinstance(node, ast.Name)]
        assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        parameters = [node.arg for node in ast.walk(self.enclosing.args) if isinstance(node, ast.arg)]
        read = {node.id for node in self.head if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
        if isinstance(self.node, ast.Assign):
            return bool(self.calls) and read.isdisjoint({*assigned, *parameters})
        returns_a_name = isinstance(self.node, ast.Return) and isinstance(self.node.value, ast.Name)
        return returns_a_name and read <= {*parameters[:1]} - assigned

    @property
    def is_a_fallback(self) -> bool:
        """Whether it stands directly under an `except` or an `else`."""
        parent = self.parents[-1]
        return isinstance(parent, ast.ExceptHandler) or self.node in getattr(parent, "orelse", ())

    @property
    def where_decided(self) -> "Statement":
        """For one that only passes a variable on, such as `if match:`, the statement that assigned it. Or this one."""
        compares = [
            node
            for node in self.head
            if isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.Is | ast.IsNot)
        ]
        texts = [
            node for node in self.head if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value
        ]
        if not self.calls <= _PASS_ON or compares or texts or any(isinstance(node, ast.BinOp) for node in self.head):
            return self
        read = {node.id for node in self.head if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
        assignments = [node for node in ast.walk(self.enclosing or self.node) if isinstance(node, ast.Assign)]
        lines = [
            node.lineno for node in assignments if ast.unparse(node.targets[0]) in read and node.lineno < self.line
        ]
        earlier = _statement_in(self.path, self.source, max(lines)) if lines else None
        return earlier.where_decided if earlier and earlier.line < self.line and earlier.calls else self

    @functools.cached_property
    def calls(self) -> set[str]:
        return {ast.unparse(node.func).rpartition(".")[2] for node in self.head if isinstance(node, ast.Call)}

    @property
    def condition_line(self) -> int | None:
        parent = self.parents[-1]
        return parent.lineno if isinstance(parent, ast.If) else None


def statement_at(path: str, line: int) -> Statement | None:
    """Return the innermost statement that covers the line, or None where the file is not Python source."""
    return _statement_in(path, _source_of(Path(path)), line)


def module_at(file: Path) -> ast.Module:
    """Return a file's syntax tree, which is empty where the file is not Python source."""
    return _parsed(_source_of(file))


def names_in(node: ast.AST, use: type[ast.expr_context] = ast.Load) -> set[str]:
    """Return the names that the code reads or, with `ast.Store`, those that it assigns."""
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, use)}


def _source_of(file: Path) -> str:
    is_python = file.suffix == ".py" and file.is_file()
    return _source(file, file.stat().st_mtime_ns, file.stat().st_size) if is_python else ""


@functools.lru_cache(maxsize=16)
def _source(file: Path, *_version: int) -> str:
    return importlib.util.decode_source(file.read_bytes())


@functools.lru_cache(maxsize=4096)
def _statement_in(path: str, source: str, line: int) -> Statement | None:
    found = None
    around: tuple[ast.AST, ...] = (_parsed(source),)
    while inner := next((node for node in ast.iter_child_nodes(around[-1]) if _covers(node, line)), None):
        found = Statement(path, source, inner, around) if isinstance(inner, ast.stmt) else found
        around = (*around, inner)
    return found


def _covers(node: ast.AST, line: int) -> bool:
    return isinstance(node, ast.stmt | ast.ExceptHandler) and node.lineno <= line <= (node.end_lineno or 0)


@functools.lru_cache(maxsize=16)
def _parsed(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError:  # It is for a newer Python than this one.
        return ast.Module([], [])
