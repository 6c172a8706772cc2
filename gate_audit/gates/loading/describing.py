"""What can be learned about a reward function without calling it."""

from __future__ import annotations

import ast
import inspect
import itertools
import re
from pathlib import Path
from types import CodeType
from typing import Any

from ..adapters.base import Parameter, Part, Signature
from .effects import is_library
from .reach import Reach

_OWN_EXAMPLES = 12
_MOST_TABLES = 100
_MOST_CELLS = 5000
_LONGEST_CELL = 20_000
_RUNS_PROGRAMS = {"subprocess", "Popen", "runpy", "exec_module", "create_subprocess_exec"}
_LIMITS_TIME = re.compile(r"time_?(out|limit)|alarm|itimer|deadline|rlimit_cpu|^(kill|terminate|timer|settrace)", re.I)


def describe(part: Part, home: str | None, follows_imports: bool = False) -> dict[str, Any]:
    """Return the members of a `Description`."""
    function = part.function
    reach = Reach(getattr(function, "__origin__", function), follows_imports)
    first = next((code for code in reach.codes[:1] if Path(code.co_filename).is_file()), None)
    paths = {path for path in {code.co_filename for code in reach.codes} if not _is_own(path)}
    if first and _is_own(first.co_filename) and home and not _is_own(home):
        first, paths = None, set()
    names = [name for code in reach.codes for name in code.co_names]
    variables = [name for code in reach.codes for name in code.co_varnames]
    parameters = [
        Parameter(name, given.kind.name, given.default is given.empty, _annotation(given))
        for name, given in inspect.signature(_decorated(function)).parameters.items()
    ]
    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    words = [word for word in dict.fromkeys((*reach.literals, *names)) if word.isidentifier()]
    return {
        "name": part.name,
        "weight": part.weight,
        "trainer": part.trainer,
        "signature": Signature(first.co_name if first else "", parameters, is_async, words),
        "path": first.co_filename if first else home,
        "line": first.co_firstlineno if first else None,
        "digest": reach.digest.hexdigest(),
        "code": {
            "literals": list(reach.literals),
            "paths": sorted({path for path in paths if not is_library(path)} or paths),
            "sources": _data_sources(reach.codes),
            "entries": _entries(function),
            "parameters": {given.name: given.required for given in parameters if given.kind[:4] != "VAR_"},
            "tables": _tables(reach.things),
            "runs_programs": any(map(_runs_programs, reach.codes)),
            "evaluates": any("eval" in code.co_names for code in reach.codes),
            "limits_time": any(map(_LIMITS_TIME.search, (*names, *variables, *reach.literals))),
        },
    }


def _is_own(path: str) -> bool:
    """Return whether a file is gate-audit's. No line of it is the user's to fix, though the reward may come from it."""
    return any(folder.name == "gate_audit" and (folder / "gates").is_dir() for folder in Path(path).parents)


def _decorated(function: Any) -> Any:
    """Return the function behind a decorator that passes on all its arguments and did not use `functools.wraps`."""
    kinds = {given.kind.name for given in inspect.signature(function).parameters.values()}
    if not inspect.isfunction(function) or kinds != {"VAR_POSITIONAL", "VAR_KEYWORD"}:
        return function
    held = [value for value in inspect.getclosurevars(function).nonlocals.values() if inspect.isfunction(value)]
    return _decorated(held[0]) if len(held) == 1 and held[0] is not function else function


def _annotation(parameter: inspect.Parameter) -> str:
    hint = parameter.annotation
    return "" if hint is parameter.empty else hint if type(hint) is str else re.sub(r"<class '|'>", "", repr(hint))


def _runs_programs(code: CodeType) -> bool:
    names = set(code.co_names)
    return "exec" in names or bool(names & _RUNS_PROGRAMS) or {"os", "system"} <= names


def _entries(function: Any) -> list[Any]:
    """Return the first tasks of a data set that scores its own entries, as reasoning-gym's do."""
    owner: Any = getattr(function, "__self__", None)
    if "entry" not in inspect.signature(function).parameters or not hasattr(owner, "__getitem__"):
        return []
    return [owner[index] for index in range(min(len(owner), _OWN_EXAMPLES))]


def _tables(things: list[Any]) -> list[str]:
    """Return the outermost pieces of plain data, and texts with assertions."""
    tables: list[str] = []
    covered: set[int] = set()
    likely = (
        thing for thing in things if type(thing) in (list, tuple, dict) or (type(thing) is str and "assert" in thing)
    )
    for thing in itertools.islice((thing for thing in likely if id(thing) not in covered), _MOST_TABLES):
        if cells := _cells(thing):
            covered.update(map(id, cells))
            tables.append(ascii(thing))
    return tables


def _cells(table: Any) -> list[Any]:
    """Return all that is in it, or nothing if it is large or not plain data."""
    cells = [table]
    for cell in cells:
        is_container = type(cell) in (list, tuple, dict)
        if is_container and len(cells) + len(cell) < _MOST_CELLS:
            cells += [*cell, *cell.values()] if type(cell) is dict else cell
        elif not (type(cell) in (bool, int, float, type(None)) or (type(cell) is str and len(cell) < _LONGEST_CELL)):
            return []
    return cells


def _data_sources(codes: list[CodeType]) -> list[str]:
    """Return a value of `data_source` for each branch on it."""
    values: dict[str, None] = {}
    for code in codes:
        is_readable = code.co_filename.endswith(".py") and Path(code.co_filename).is_file()
        if "data_source" in (*code.co_varnames, *code.co_consts) and is_readable:
            tree = ast.parse(Path(code.co_filename).read_bytes())
            for node in ast.walk(tree):
                if getattr(node, "name", "") == code.co_name:
                    values.update(dict.fromkeys(_routes(node, tree)))
    return list(values)


def _routes(function: Any, module: Any) -> list[str]:
    """Return the texts with which a function compares `data_source`, one for each branch."""
    tables = {ast.unparse(node.targets[0]): node.value for node in ast.walk(module) if isinstance(node, ast.Assign)}

    def texts(node: Any) -> list[str]:
        node = tables.get(node.id, node) if isinstance(node, ast.Name) else node
        if isinstance(node, ast.Dict):
            return [text for key in node.keys for text in texts(key)]
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            return texts(node.elts[0]) if node.elts else []
        return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []

    routes = []
    for node in sorted(ast.walk(function), key=lambda node: getattr(node, "lineno", 0)):
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
        elif isinstance(node, ast.Subscript):
            sides = [node.value, node.slice]
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("startswith", "endswith", "get"):
            sides = [node.func.value, *node.args[:1]]  # type: ignore[attr-defined]
        elif type(node).__name__ == "Match":
            sides = [node.subject, *(case.value for case in ast.walk(node) if type(case).__name__ == "MatchValue")]  # type: ignore[attr-defined]
        else:
            continue
        if any(re.match(r"data_source\b", ast.unparse(side)) for side in sides):
            routes += [text for side in sides for text in texts(side)]
    return routes
