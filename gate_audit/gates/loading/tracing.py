"""Two ways to look inside a call: the lines that it runs, and the line at which it is stuck."""

from __future__ import annotations

import contextlib
import faulthandler
import re
import signal
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from traceback import walk_tb
from types import FrameType, TracebackType
from typing import Any, NamedTuple

RAISED = "<raised>"
"""The value of a step at which an exception arose."""
MISWRITTEN = "<miswritten>"
"""The value of the step after that, if the exception is one that no response can cause, such as a misspelt name."""
_MISWRITTEN = re.compile(r"^(name|module) '|unexpected keyword argument|missing \d+ required|positional arguments? but")
_ENDINGS = (StopIteration, StopAsyncIteration, GeneratorExit)
_MOST_STEPS = 4000
_LONGEST_VALUE = 300
_TICK_SECONDS = 0.15
_TICKS_WHEN_STUCK = 4
_HASTE = 25
_FRAME = re.compile(r'File "(.*)", line (\d+) in')


class Step(NamedTuple):
    """A line that ran, and a value that it assigned or returned, if any."""

    path: str
    line: int
    value: str = ""


@contextlib.contextmanager
def recording(paths: Collection[str], steps: list[Step]) -> Iterator[None]:
    """Add to `steps` what runs in these files."""

    def enter(frame: FrameType, _event: str, _argument: Any) -> Any:
        if frame.f_code.co_filename not in paths or len(steps) > _MOST_STEPS:
            return None
        path, line, held = frame.f_code.co_filename, 0, _variables(frame)

        def advance(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal line, held
            now = _variables(frame)
            changed = [value for name, value in now.items() if held.get(name) != value]
            if event == "return" and argument is not None:
                changed.append(_summary(argument))
            steps.extend(Step(path, line, value) for value in changed if line)
            if event == "line":
                steps.append(Step(path, frame.f_lineno))
            elif event == "exception" and argument[0] not in _ENDINGS and _is_innermost(argument[2], paths):
                steps.append(Step(path, frame.f_lineno, RAISED))
                if argument[0] in (NameError, AttributeError, TypeError) and _MISWRITTEN.search(str(argument[1])):
                    steps.append(Step(path, frame.f_lineno, MISWRITTEN))
            line, held = frame.f_lineno, now
            return advance if len(steps) < _MOST_STEPS else None

        return advance

    sys.settrace(enter)
    try:
        yield
    finally:
        sys.settrace(None)


def _is_innermost(traceback: TracebackType, paths: Collection[str]) -> bool:
    """Return whether an exception has passed through no other frame of these files."""
    return not any(frame.f_code.co_filename in paths for frame, _ in walk_tb(traceback.tb_next))


def _variables(frame: FrameType) -> dict[str, str]:
    return {name: _summary(value) for name, value in frame.f_locals.items() if name[0] != "."}


def _summary(value: Any, depth: int = 0) -> str:
    """Return text that is equal for equal data. A batch of one is shown as its member."""
    kind = type(value)
    if kind is re.Match:
        return _summary(value.groups() or value[0], depth)
    if kind in (list, tuple, set, dict) and depth < 3:
        members = [_summary(member, depth + 1) for member in list(value.values() if kind is dict else value)[:12]]
        return members[0] if len(members) == 1 else f"[{', '.join(members)}]"
    if kind is str and len(value) > _LONGEST_VALUE:
        return f"{value[:20]!r}...{hash(value)}"
    is_plain = kind in (str, float, bool, type(None)) or (kind is int and value.bit_length() < 200)
    return repr(value) if is_plain else kind.__name__


@contextlib.contextmanager
def sampling(log: str, longest_alarm: float) -> Iterator[None]:
    """Write the stacks to a file as the call uses the processor, and let the alarms that it sets ring early.

    The signal's handler is in C, so it also runs during one endless operation on a huge number.
    """
    alarm, set_timer = signal.alarm, signal.setitimer

    def early(which: int, seconds: float, interval: float = 0) -> tuple[float, float]:
        return set_timer(which, seconds / _HASTE if seconds <= longest_alarm else seconds, interval)

    with Path(log).open("w") as file:
        faulthandler.register(signal.SIGVTALRM, file)
        set_timer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)
        signal.setitimer = early
        signal.alarm = lambda seconds: round(early(signal.ITIMER_REAL, seconds)[0])
        try:
            yield
        finally:
            signal.alarm, signal.setitimer = alarm, set_timer
            set_timer(signal.ITIMER_VIRTUAL, 0)


def stuck_in(log: str, threads: int) -> list[Step]:
    """Return the stack, outermost first, if the last samples all show it. Another thread might yet end the call."""
    samples = re.findall(rf"(?m)(?:^(?:Current t|T)hread .*\n(?:  .*\n)*\n?){{{threads}}}", log)[-_TICKS_WHEN_STUCK:]
    names = set(re.findall(r"hread (0x\w+)", log))
    if len(samples) < _TICKS_WHEN_STUCK or len(names) > threads or len({*map(str, map(_FRAME.findall, samples))}) > 1:
        return []
    return [Step(path, int(line)) for path, line in reversed(_FRAME.findall(samples[-1]))]


def seconds_computing(log: str) -> float:
    """Return how long the sampled call has used the processor."""
    return log.count("Current thread") * _TICK_SECONDS
