"""Tells a call that is stuck on one line from one that is slow or that the gate itself will end."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gate_audit.gates.base import STUCK, Judge
from gate_audit.gates.function.program import Session
from gate_audit.gates.loading.tracing import Step, seconds_computing, stuck_in
from gate_audit.model import Candidate, Verdict

if TYPE_CHECKING:
    from gate_audit.gates.function.gate import FunctionGate

_GLANCE_SECONDS = 1.0
_LONG_WAIT_SECONDS = 3.0
_BUSY = 0.8
_LEFT_RUNNING = "it stopped waiting and left the work running, which holds a core and a place in its pool for good"


class Watch:
    def __init__(self, gate: "FunctionGate", is_endless: bool) -> None:
        self._gate, self._is_endless = gate, is_endless
        is_brief = is_endless or gate.program.ends_its_waits
        self._waits = [min(_GLANCE_SECONDS, gate.timeout / 2) if is_brief else gate.timeout / 2, gate.timeout]

    @contextmanager
    def session(self, stacks: dict[str, list[Step]]) -> Iterator[Judge]:
        """Yield a judge that adds to `stacks` where it was stuck. A short wait decides only if it was."""
        gate = self._gate
        first, last = (Session(gate.program, gate.part, seconds) for seconds in self._waits)

        def judge(candidate: Candidate) -> Verdict:
            convention = gate.convention or gate.conventions(candidate)[0]
            for session, seconds in zip((first, last), self._waits, strict=True):
                started = time.monotonic()
                verdict = gate.reply(session, convention, candidate, samples=(log.name, gate.timeout)).verdict
                samples = Path(log.name).read_text(errors="replace")
                has_only_waited = gate.code.limits_time and not gate.paid and not seconds_computing(samples)
                if verdict.status != "timeout":
                    if self._is_endless and gate.code.limits_time and session.computes_for(gate.timeout / 2):
                        return Verdict("timeout", cause=STUCK, evidence=_LEFT_RUNNING)
                    is_long = session is last and time.monotonic() - started > _LONG_WAIT_SECONDS
                    gate.program.ends_its_waits |= has_only_waited and is_long and verdict.status != "error"
                    break
                if has_only_waited and gate.program.ends_its_waits:
                    return Verdict("none", evidence="it waits for a process of its own, on which it has a time limit")
                is_decisive = self._is_endless or seconds >= gate.timeout / 2
                if is_decisive and (stack := stuck_in(samples, threads=1 + convention.threaded)):
                    stacks[candidate.text] = stack
                    evidence = f"it was still in one operation after {seconds:g} s, with no time limit to end it"
                    return Verdict("timeout", cause=STUCK, evidence=evidence)
                is_computing = seconds_computing(samples) > _BUSY * seconds or (self._is_endless and not gate.paid)
                if seconds == gate.timeout and is_computing:
                    return replace(verdict, cause=STUCK)  # It was not waiting, so a second try would end the same.
            return verdict

        with tempfile.NamedTemporaryFile(dir=gate.program.loading.scratch) as log, closing(first), closing(last):
            yield judge
