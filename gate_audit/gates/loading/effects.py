"""What running a statement changes, read from the source of the user's own modules.

A change is the name of a top-level variable, or `@` and a module: the file of one of the user's, or a library's name.
"""

from __future__ import annotations

import ast
import functools
import re
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path

from .syntax import DEFINITIONS, FUNCTIONS, arguments_of, binds, last_name, root_name, run_at_once

_SETS_UP = re.compile(
    r"(set|config|register|enable|disable|use|patch|apply|update|add|download|append|extend|insert|pop|clear|remove"
    r"|discard|shuffle)",
    re.IGNORECASE,
)
"""How the name of a library's function starts if it changes how the library behaves."""
_SETS_UP_TRAINING = re.compile(r"set_(seed|(default_)?device|verbosity\w*|num_threads|start_method)$")
"""No reward turns on these, and many fail on a machine that cannot train."""
_ONLY_WORKS = re.compile(r"(main|run|save|write|dump|print|log|plot|show|push|upload|eval|test|start|serve|close|exit)")
_STANDARD_LIBRARY = sysconfig.get_paths()["stdlib"]
_MOST_MODULES = 400


def is_library(path: str) -> bool:
    """Return whether a file is installed, rather than the user's own."""
    return "site-packages" in path or "dist-packages" in path or path.startswith((_STANDARD_LIBRARY, "<frozen"))


def is_own_module(dotted: str) -> bool:
    """Return whether a module of this name is among the user's files."""
    return Path(_module_named(dotted, tuple(sys.path))[1:]).is_absolute()


class Module:
    """The top-level statements of one of the user's files."""

    def __init__(self, path: Path, statements: Sequence[ast.stmt]) -> None:
        self.path = path
        self.statements = statements
        self.functions = {statement.name: statement for statement in statements if isinstance(statement, FUNCTIONS)}
        self._imports = {
            name: node
            for statement in statements
            for node in run_at_once(statement)
            if isinstance(node, (ast.Import, ast.ImportFrom))
            for name in binds(node)
        }
        self._following: set[str] = set()

    def changes(self, statement: ast.stmt) -> set[str]:
        """Return what the statement changes in place."""
        changed = self._with_modules(self._changed_by(list(run_at_once(statement))))
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            for module in filter(None, map(read_module, self._sources(statement))):
                changed |= module.changes_on_import
        return changed

    @functools.cached_property
    def changes_on_import(self) -> set[str]:
        """The other modules that importing this one changes, as by registering or patching something there."""
        nodes = [node for statement in self.statements for node in run_at_once(statement)]
        return {change for change in self._with_modules(self._changed_by(nodes)) if change.startswith("@")}

    def modules_used(self, statement: ast.stmt) -> set[str]:
        """Return the modules that the statement's code imports, and those that the user's among them do."""
        found: set[str] = set()
        waiting: list[tuple[Module, ast.AST]] = [(self, statement)]
        while waiting and len(found) < _MOST_MODULES:
            module, code = waiting.pop()
            imports = [node for node in ast.walk(code) if isinstance(node, (ast.Import, ast.ImportFrom))]
            for source in {source for node in imports for source in module._sources(node)} - found:
                found.add(source)
                if inner := read_module(source):
                    waiting.append((inner, ast.Module(list(inner.statements), [])))
        return found

    def _changed_by(self, nodes: Sequence[ast.AST]) -> set[str]:
        statements = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        changed: set[str] = set()
        for node in nodes:
            if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
                changed.add(root_name(node))
            elif isinstance(node, ast.Call):
                changed |= self._changed_by_call(node, id(node) in statements)
            elif isinstance(node, DEFINITIONS):
                for decorator in node.decorator_list:
                    changed |= self._changed_by_call(ast.Call(getattr(decorator, "func", decorator), [], []), True)
        for node in nodes:  # What is changed under another name.
            source = node.iter if isinstance(node, ast.For) else node.value if isinstance(node, ast.Assign) else None
            is_alias = isinstance(node, ast.For) or isinstance(source, (ast.Name, ast.Attribute, ast.Subscript))
            if source and is_alias and any(binds(target) & changed for target in getattr(node, "targets", [node])):
                changed |= _roots_of(source)
        return changed - {""}

    def _changed_by_call(self, call: ast.Call, is_statement: bool) -> set[str]:
        root, name = root_name(call.func), last_name(call.func)
        if root == name and name in ("setattr", "delattr"):
            return {root_name(argument) for argument in call.args[:1]}
        if root == name and name in self.functions:
            return self._changed_by_function(name, call, self)
        if root not in self._imports:
            return {root} if is_statement and isinstance(call.func, ast.Attribute) else set()
        own = [module for module in map(read_module, self._sources(self._imports[root], root)) if module]
        for module in own:
            name = self._original_name(root) if isinstance(call.func, ast.Name) else name
            if name in module.functions:
                return module._changed_by_function(name, call, self)
        is_set_up = not _ONLY_WORKS.match(name) if own else _SETS_UP.match(name) and not _SETS_UP_TRAINING.match(name)
        return {root, *map(root_name, call.args[:1])} if is_statement and is_set_up else set()

    def _changed_by_function(self, name: str, call: ast.Call, caller: Module) -> set[str]:
        if name in self._following:
            return set()
        self._following.add(name)
        function = self.functions[name]
        nodes = [node for statement in function.body for node in ast.walk(statement)]
        inside = self._changed_by(nodes)
        self._following.remove(name)
        given = arguments_of(function, call)
        declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        outside = (inside - given.keys() - {name for node in function.body for name in binds(node)}) | declared
        if caller is not self:
            outside = {change if change[0] == "@" else f"@{self.path}" for change in self._with_modules(outside)}
        return outside | {root_name(value) for name, value in given.items() if name in inside and value}

    def _with_modules(self, changed: Iterable[str]) -> set[str]:
        """A change to something imported is a change to the module that it came from."""
        imported = [name for name in changed if name in self._imports]
        modules = {source for name in imported for source in self._sources(self._imports[name], name)}
        return {*changed, *modules}.difference(imported)

    def _original_name(self, bound: str) -> str:
        return next(alias.name for alias in self._imports[bound].names if (alias.asname or alias.name) == bound)

    def _sources(self, node: ast.Import | ast.ImportFrom, only: str | None = None) -> list[str]:
        """Return the modules that an import reads from, each as `@` and its file or its library."""
        aliases = [alias for alias in node.names if only in (None, alias.asname or alias.name.partition(".")[0])]
        if isinstance(node, ast.Import):
            return [_module_named(alias.name, tuple(sys.path)) for alias in aliases]
        folders = (
            (str(self.path.parents[node.level - 1]),) if 0 < node.level <= len(self.path.parents) else tuple(sys.path)
        )
        names = [f"{node.module or ''}.{alias.name}".strip(".") for alias in aliases]
        return [_module_named(name, folders) for name in names]


def _roots_of(source: ast.expr) -> set[str]:
    """Return the variables whose members an expression gives, also through `zip` and its like."""
    if isinstance(source, ast.Call) and isinstance(source.func, ast.Name):
        return {root for argument in source.args for root in _roots_of(argument)} or {source.func.id}
    return {root_name(source)}


@functools.cache
def _module_named(dotted: str, folders: tuple[str, ...]) -> str:
    parts = dotted.split(".")
    for length in (len(parts), len(parts) - 1):
        for folder in (folder for folder in folders if not is_library(folder)):
            stem = Path(folder, *parts[:length])
            for path in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py"):
                if (length or len(folders) == 1) and path.is_file():
                    return f"@{path.resolve()}"
    return f"@{parts[0]}"


@functools.cache
def read_module(source: str) -> Module | None:
    """Return one of the user's own modules, or None for a library."""
    path = Path(source[1:])
    try:
        return Module(path, ast.parse(path.read_bytes()).body) if path.is_absolute() else None
    except (OSError, SyntaxError, ValueError):
        return None
