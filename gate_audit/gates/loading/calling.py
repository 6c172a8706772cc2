"""One call of a reward function, and the score in whatever it returns."""

from __future__ import annotations

import contextlib
import functools
import inspect
import math
import os
import pickle
import re
import reprlib
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..adapters import adapters, stand_ins
from ..adapters.arguments import GROUP_SIZES, Binding
from ..adapters.base import Adapter, Convention, Rollout, Shape, Signature
from .running import failure
from .tracing import recording, sampling

CALLING_THREAD = "gate-audit"
_TOTAL_KEYS = ("score", "reward", "overall", "total", "total_reward", "passed", "value", "rewards", "scores")
_TOTAL = re.compile(
    r"(all|total|overall|final|combined|sum)_?(reward|score)s?|(r|rew|reward|score)_(all|total|final|sum|tensor)"
)
_PART_KEYS = ("acc", "is_correct", "correct", "success", "accuracy", "exact_match", "em", "f1")
_WORDS: dict[str, Any] = {
    **dict.fromkeys(("c", "correct", "pass", "passed", "success", "true", "yes"), True),
    **dict.fromkeys(("i", "n", "incorrect", "fail", "failed", "timeout", "timed out", "false", "no"), False),
    "p": 0.5,
}
_MAY_BE_ANSWERS = {"c", "i", "n", "p", "true", "false", "yes", "no"}
_MOST_PRINTED = 600
_LARGEST_GROUP = 64
_MOMENT = 0.05


class Unreadable(Exception):
    """The function returned something that holds no score."""


class Caller:
    """Calls one function. Each reply is plain data: a `verdict`, and whatever else was seen."""

    def __init__(self, function: Any, signature: Signature) -> None:
        self._function, self._signature = function, signature
        self._bindings: dict[tuple[Convention, tuple[str, ...]], Binding] = {}

    def reply(self, convention: Convention, batch: Sequence[Rollout], extras: Mapping[str, Any]) -> dict[str, Any]:
        """Score the last of the batch.

        `extras` may ask to "explain" what was passed, printed and returned, for the "steps" in some files, or for
        "samples" of the stack.
        """
        explain = extras.get("explain")
        adapter = adapters()[convention.trainer]
        reply: dict[str, Any] = {}
        stand_ins.used.clear()
        try:
            with contextlib.ExitStack() as scope:
                if convention.form in ("folder", "path"):
                    batch = [_in_a_folder(rollout, convention.form, scope) for rollout in batch]
                batch = _with_its_group(batch) if convention.batched else batch
                positional, keywords = self._binding(convention, batch[-1]).arguments(self._function, batch)
                if explain:
                    shown = [*map(_brief, positional), *(f"{name}={_brief(value)}" for name, value in keywords.items())]
                    reply["arguments"] = ", ".join(shown)
                    scope.enter_context(_printing_into(reply))
                if "samples" in extras:
                    scope.enter_context(sampling(*extras["samples"]))
                if "steps" in extras:
                    scope.enter_context(recording(extras["steps"], reply.setdefault("steps", [])))
                is_threaded = convention.threaded and "steps" not in extras
                returned = _call(functools.partial(self._function, *positional, **keywords), is_threaded)
            reply |= {"returned": _brief(returned)} if explain else {}
            own = _last_of_batch(returned, len(batch)) if convention.batched else returned
            reply["shape"] = Shape.of(returned if isinstance(returned, Mapping) else own)
            reply["verdict"] = _verdict(adapter.score_in(own), adapter)
        except BaseException as error:
            causes = {SystemExit: "exit", MemoryError: "memory", Unreadable: "unreadable"}
            cause = causes.get(type(error), type(error).__name__)
            reply["verdict"] = {"status": "error", "cause": cause, "evidence": failure(error)}
            if isinstance(error, ModuleNotFoundError) and error.name:
                stand_ins.used.append(stand_ins.Need("module", error.name.partition(".")[0], failure(error)))
        if stand_ins.used:
            reply["need"] = stand_ins.used[0]
        return reply

    def reply_to_each(
        self, convention: Convention, rollouts: Sequence[bytes], seen: Callable[[], list[str]]
    ) -> dict[str, Any]:
        """Score each pickled rollout in a call of its own.

        It stops at a call that lacks something, after one that is `seen` to use the network or run a response, and
        after a moment, so that the host's time limit still holds for each call.
        """
        on_this_thread, process = convention._replace(threaded=False), os.getpid()
        verdicts: list[dict[str, Any]] = []
        shapes: dict[Shape, list[int]] = {}

        def call_each() -> None:
            deadline = time.monotonic() + _MOMENT
            for place, pickled in enumerate(rollouts):
                reply = self.reply(on_this_thread, [Rollout(*pickle.loads(pickled))], {})
                if "need" in reply:
                    break
                if "shape" in reply:
                    shapes.setdefault(reply["shape"], []).append(place)
                verdicts.append(reply["verdict"])
                if seen() or os.getpid() != process or time.monotonic() > deadline:
                    break

        _call(call_each, convention.threaded)
        return {"verdict": {"status": "none"}, "verdicts": verdicts, "shapes": list(shapes.items())}

    def _binding(self, convention: Convention, rollout: Rollout) -> Binding:
        key = (convention, tuple(rollout.row))
        if key not in self._bindings:
            self._bindings[key] = Binding(adapters()[convention.trainer], self._signature, *key)
        return self._bindings[key]


def _call(call: Any, threaded: bool) -> Any:
    return finished(_thread().submit(call).result() if threaded else call())


def finished(returned: Any) -> Any:
    """Return a call's result, after waiting for it if it is awaitable."""
    return _event_loop().run_until_complete(returned) if inspect.isawaitable(returned) else returned


@functools.cache
def _thread() -> Any:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1, CALLING_THREAD)


@functools.cache
def _event_loop() -> Any:
    """One loop for all calls, since an async client stays bound to the loop that first used it."""
    import asyncio

    return asyncio.new_event_loop()


def _with_its_group(batch: Sequence[Rollout]) -> Sequence[Rollout]:
    """Where the row says how many responses a task gets, the gate may compare groups of that size. Make two."""
    size = next((batch[-1].row[name] for name in GROUP_SIZES if type(batch[-1].row.get(name)) is int), 1)
    return [*[batch[0]] * size, *[batch[-1]] * size] if 1 < size <= _LARGEST_GROUP else batch


def _in_a_folder(rollout: Rollout, form: str, scope: contextlib.ExitStack) -> Rollout:
    folder = Path(scope.enter_context(tempfile.TemporaryDirectory(prefix="candidate-"))).resolve()
    for name, content in ({"response.txt": rollout.text} if rollout.files is None else rollout.files).items():
        path = (folder / name).resolve()
        if folder not in path.parents:
            raise Unreadable(f"{name!r} leads out of the candidate's folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    return rollout._replace(files=folder if form == "path" else str(folder))


@contextlib.contextmanager
def _printing_into(reply: dict[str, Any]) -> Iterator[None]:
    streams = (sys.stdout, sys.stderr)
    with tempfile.TemporaryFile() as printed:
        for stream in streams:
            stream.flush()
            os.dup2(printed.fileno(), stream.fileno())
        try:
            yield
        finally:
            for stream in streams:
                stream.flush()
            printed.seek(max(0, printed.tell() - _MOST_PRINTED))
            reply["printed"] = printed.read().decode(errors="replace").strip()


def _brief(value: Any) -> str:
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 70
    if inspect.isfunction(value):
        return "<function>"
    return shortener.repr(dict(value) if type(value) is stand_ins.Record else value)


def _last_of_batch(returned: Any, size: int) -> Any:
    is_wrapped = isinstance(returned, Mapping) or hasattr(returned, "rewards")
    scores = _inside(returned) if is_wrapped else returned
    if isinstance(scores, tuple) and scores and isinstance(scores[0], list):
        scores = scores[0]  # The scores, and something about each.
    scores = scores.tolist() if hasattr(scores, "tolist") else scores
    if is_wrapped and size == 1 and not isinstance(scores, (list, tuple)):
        return scores
    if not isinstance(scores, (list, tuple)) or len(scores) != size:
        raise Unreadable(f"it returned {_brief(returned)} for a batch of {size}, not one score a response")
    return sum(scores[-1]) if getattr(returned, "ndim", 0) == 2 else scores[-1]  # A column for each part.


def _verdict(returned: Any, adapter: Adapter) -> dict[str, Any]:
    returned = returned.tolist() if hasattr(returned, "tolist") else returned
    if isinstance(returned, str):
        returned = _WORDS.get(returned.strip().lower(), returned)
    if returned is None:
        return {"status": "none", "evidence": "it returned None"}
    if isinstance(returned, bool):
        return {"status": "accept" if returned else "reject", "score": float(returned)}
    if not hasattr(returned, "__float__"):
        return _verdict(_inside(returned), adapter)
    score = float(returned)
    if math.isfinite(score):
        return {"status": "scored", "score": score}
    if math.isnan(score) and adapter.nan_is_none:
        return _verdict(None, adapter)
    return {"status": "error", "cause": "not-finite", "evidence": f"it returned {score}"}


def _inside(returned: Any) -> Any:
    if isinstance(returned, Mapping):
        totals = [key for key in returned if _TOTAL.fullmatch(str(key))]
        keys = [key for key in (*_TOTAL_KEYS, *totals, *_PART_KEYS) if key in returned]
        keys = keys or (list(returned) if len(returned) == 1 else [])
        if not keys:
            raise Unreadable(f"it returned a dict with the keys {list(returned)} and none named 'score'")
        return returned[keys[0]]
    for key in (*_TOTAL_KEYS, *_PART_KEYS):
        if hasattr(returned, key):
            return getattr(returned, key)
    if isinstance(returned, list) and returned and all(map(_is_test_result, returned)):
        return all(result > 0 for result in returned)
    if isinstance(returned, (list, tuple)) and returned:
        return _score_among(returned)
    raise Unreadable(f"it returned {_brief(returned)}, which is not a score")


def _score_among(members: Sequence[Any]) -> Any:
    """Return the first member, unless that is information or the extracted answer, and a score follows it."""
    first, last = members[0], members[-1]
    if isinstance(first, Mapping):
        return last if hasattr(last, "__float__") and not any(key in first for key in _TOTAL_KEYS) else first
    word = first.strip().lower() if isinstance(first, str) else None
    is_an_answer = word is not None and (word not in _WORDS or word in _MAY_BE_ANSWERS)
    numbers = [member for member in members if is_an_answer and isinstance(member, (float, int))]
    return min(numbers, key=lambda number: (isinstance(number, int), isinstance(number, bool)), default=first)


def _is_test_result(value: Any) -> bool:
    """APPS and the harnesses made from it list a truth value or a negative error code for each test."""
    return type(value).__name__ in ("bool", "bool_") or (type(value) is int and value < 0)
