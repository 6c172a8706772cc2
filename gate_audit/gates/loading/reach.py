"""The code and the data that a function can get at."""

from __future__ import annotations

import dis
import functools
import hashlib
import inspect
import re
import sys
from collections import deque
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from ..adapters.stand_ins import Absent, Record
from .effects import is_library, is_own_module

_MOST_OBJECTS = 3000
_MOST_ITEMS = 100
_LONGEST_LITERAL = 400
_CONNECTIONS = ("subprocess", "socket", "ssl", "multiprocessing", "concurrent", "sqlite3")
"""The packages whose objects hold a pipe, a pool or a connection."""


class Reach:
    """Everything that a function refers to at any remove, nearest first, short of other libraries' insides."""

    def __init__(self, function: Any, follows_imports: bool = False) -> None:
        """With `follows_imports`, also the user's modules that a function imports as it runs, once it has done so."""
        self._follows_imports = follows_imports
        self.codes: list[CodeType] = []
        self.literals: dict[str, None] = {}
        self.digest = hashlib.sha256()
        waiting = deque([inspect.unwrap(function), function])
        seen: dict[int, Any] = {}
        while waiting and len(seen) < _MOST_OBJECTS:
            thing = waiting.popleft()
            if id(thing) not in seen and type(thing) is not Absent:
                seen[id(thing)] = thing
                waiting.extend(self._visit(thing))
        self.things = list(seen.values())

    @property
    def holds_a_connection(self) -> bool:
        return any(str(type(thing).__module__).partition(".")[0] in _CONNECTIONS for thing in self.things)

    def _visit(self, thing: Any) -> list[Any]:
        if isinstance(thing, (str, int, float)):
            self.digest.update(ascii(thing)[:_LONGEST_LITERAL].encode())
            if isinstance(thing, str) and len(thing) <= _LONGEST_LITERAL:
                self.literals[thing] = None
            return []
        if isinstance(thing, CodeType):
            self.codes.append(thing)
            self.digest.update(thing.co_code + " ".join(thing.co_names).encode())
            return list(thing.co_consts)
        if not isinstance(thing, FunctionType):
            return _held_by(thing)
        imported = _own_imports(thing) if self._follows_imports else []
        return _used_by(thing, [sys.modules[name] for name in imported if name in sys.modules])


def _own_imports(function: FunctionType) -> list[str]:
    """Return the names under which the function's body may import modules of its own package."""
    code, package = function.__code__, function.__globals__.get("__package__") or ""
    if dis.opmap["IMPORT_NAME"] not in code.co_code[::2]:
        return []
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    names = []
    for level, members, step in zip(steps, steps[1:], steps[2:]):
        if step.opname == "IMPORT_NAME" and (level.argval or is_own_module(step.argval)):
            base = package.rsplit(".", level.argval - 1)[0] if level.argval else ""
            module = f"{base}.{step.argval}".strip(".")
            names += [module, *(f"{module}.{member}" for member in members.argval or ())]
    return names


def _names(code: CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)]
    return [*code.co_names, *inner]


def _used_by(function: FunctionType, imported: list[ModuleType]) -> list[Any]:
    code = function.__code__
    if is_library(code.co_filename) and "-packages" not in code.co_filename:
        return []
    names = [name for name in _names(code) if name[:2] != "__"]
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [thing for thing in used if type(thing) is not Absent and isinstance(thing, ModuleType)]
    modules = [module for module in (*modules, *imported) if module.__name__ not in sys.builtin_module_names]
    used += [vars(module)[name] for module in modules for name in names if name in vars(module)]
    cells = [cell.cell_contents for cell in function.__closure__ or () if "empty" not in repr(cell)]
    used += [function.__defaults__, function.__kwdefaults__, *cells]
    # Helpers in the same package hold the gate's patterns; another library's insides would drown them.
    package = (function.__module__ or "").partition(".")[0]
    return [code, *(thing for thing in used if not _is_foreign(thing, package))]


def _is_foreign(thing: Any, package: str) -> bool:
    if isinstance(thing, (re.Pattern, functools.partial)) or type(thing).__name__.endswith("Parser"):
        return False
    home = str(getattr(thing if isinstance(thing, (type, FunctionType)) else type(thing), "__module__", ""))
    path = getattr(sys.modules.get(home), "__file__", None) or ""
    return home.partition(".")[0] != package and "site-packages" in path


def _held_by(thing: Any) -> list[Any]:
    if type(thing) is Record:
        return [thing.__like__]
    if isinstance(thing, re.Pattern):
        return [thing.pattern]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, functools.partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, dict):
        return [part for item in list(thing.items())[:_MOST_ITEMS] for part in item]
    if isinstance(thing, (list, tuple)):
        return list(thing[:_MOST_ITEMS])
    if isinstance(thing, (set, frozenset)):
        return sorted(member for member in thing if isinstance(member, str))[:_MOST_ITEMS]
    if isinstance(thing, ModuleType) or str(type(thing).__module__).partition(".")[0] in ("logging", "os", "threading"):
        return []
    members = getattr(thing, "__dict__", {})
    held = [value for name, value in members.items() if name[:2] != "__" or name in ("__call__", "__wrapped__")]
    return held if isinstance(thing, type) else [getattr(type(thing), "__call__", None), *held, type(thing)]  # noqa: B004
