"""From what the user named (a function, a class, a factory, a method, a list or a rubric) to functions to call."""

from __future__ import annotations

import inspect
from types import MethodType
from typing import Any

from ...tasks.names import role
from ..adapters import adapters
from ..adapters.arguments import tokenizer_attributes
from ..adapters.base import Part
from ..adapters.stand_ins import Absent, Need, Needed, Record, annotated_class, default_config, fail_for, owner_of
from ..environments import environment_in

_SETTINGS = ("config", "cfg", "args", "settings", "options", "tokenizer", "parser")
"""How the name ends of a parameter that makes a gate, rather than one that it judges."""
_SCORING_METHODS = (
    "score",
    "compute_score",
    "compute_reward",
    "reward",
    "get_reward",
    "evaluate",
    "verify",
    "grade",
    "compute",
)
_DEEPEST = 4


def parts_of(target: Any, depth: int = 0) -> list[Part]:
    if type(target) is Absent:
        fail_for(target.__need__)
    target = getattr(target, "__ray_actor_class__", target)
    target = target._function if type(target).__name__ == "RemoteFunction" else target  # Ray's.
    if isinstance(target, (list, tuple)) and target:
        return [
            part._replace(name=part.name or getattr(member, "__name__", type(member).__name__))
            for member in target
            for part in parts_of(member, depth + 1)
        ]
    parts = next(filter(None, (adapter.parts(target) for adapter in adapters().values())), None)
    if environment := environment_in(target):
        return environment.parts(parts)
    if parts:
        return parts
    if not callable(target):
        methods = [name for name in _SCORING_METHODS if callable(getattr(target, name, None))]
        if not methods:
            raise TypeError(f"it is {type(target).__name__}, which cannot be called. Name one of its methods")
        return parts_of(getattr(target, methods[0]), depth + 1)
    if depth < _DEEPEST and (inspect.isclass(target) or _is_factory(target)):
        return parts_of(_made(target), depth + 1)
    return [Part("", _with_instance(target))]


def _is_factory(function: Any) -> bool:
    """Return whether it takes nothing to judge."""
    parameters = inspect.signature(function).parameters.values()
    if all(parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) for parameter in parameters):
        return not parameters
    for parameter in parameters:
        is_text = parameter.default in ("", None, parameter.empty) if type(parameter.default) is not Absent else False
        if role(parameter.name) in ("response", "response or reference") and is_text:
            return False
        if _is_required(parameter) and not parameter.name.endswith(_SETTINGS):
            return False
    return True


def _is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind not in (
        parameter.VAR_POSITIONAL,
        parameter.VAR_KEYWORD,
    )


def _made(factory: Any, depth: int = 0) -> Any:
    """Call a class or a factory. What it requires is made with its own defaults, or else is absent."""
    takes = factory.__init__ if inspect.isclass(factory) and inspect.isfunction(factory.__init__) else factory
    required = [name for name, parameter in inspect.signature(factory).parameters.items() if _is_required(parameter)]
    return factory(**{name: _setting(name, annotated_class(takes, name), factory, depth) for name in required})


def _setting(name: str, like: Any, factory: Any, depth: int) -> Any:
    if like and depth < _DEEPEST and not tokenizer_attributes(name):
        try:
            return _made(like, depth + 1)
        except (Exception, Needed):
            return Record(like=like)
    if name.endswith(_SETTINGS[:5]):
        return Record()
    return Absent(Need("argument", name, factory.__name__), **tokenizer_attributes(name))


def _with_instance(function: Any) -> Any:
    """Bind a method that was named on its class, unless its trainer makes an instance for each task."""
    owner = owner_of(function)
    if owner is None or "trace" in inspect.signature(function).parameters:
        return function
    try:
        instance = _made(owner)
    except (Exception, Needed):
        instance = Record({"config": default_config(owner)}, like=owner)
    return MethodType(function, instance)
