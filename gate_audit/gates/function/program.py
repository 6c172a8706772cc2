"""A loaded file of reward functions, and the sessions that call them."""

import shutil
import threading
import time
from contextlib import nullcontext
from typing import Any

from msgspec.structs import replace

from gate_audit.gates.function.processes import Loading, Reply, Server, Worker
from gate_audit.model import InputError

_WARM_UP_TIMEOUTS = 5
"""A gate may import a library or start a grader in its first call, which says nothing about the response."""


class Program:
    """Workers are forked from the process that loaded the gate. Where a fork would break it, each loads it anew."""

    def __init__(self, loading: Loading) -> None:
        self.loading = loading
        self._servers: list[Server] = []
        self._closed = threading.Event()
        try:
            self._servers.append(Server(loading))
        except BaseException:
            self.close()
            raise
        self._spare = self._servers.copy()
        self.report = self._servers[0].report
        self.seen = {"network"} if self.report.is_connected else set()
        """What its calls have been seen to do: use the "network", or that it "executes" responses."""
        self.warm_up: dict[int, float] = {}
        """How long each function's first call took."""
        self.ends_its_waits = False
        """Whether a call has waited long for other work, and then given that up by itself."""
        self.has_lost_a_batch = False
        """Whether a worker hung or died among several calls, all of which then had to be made again."""
        self.turn = threading.Lock() if self.report.shares_a_connection else nullcontext()

    def worker(self) -> Worker:
        if self._closed.is_set():
            raise InputError("The gate has been closed.")
        if self.report.can_fork:
            return self._servers[0].fork_worker()
        try:
            return self._spare.pop().as_worker()
        except IndexError:
            self._servers.append(server := Server(self.loading))
            return server.as_worker()

    def preload(self, libraries: list[str]) -> None:
        if libraries and self.report.can_fork:
            self._servers[0].preload(libraries)

    def close(self) -> None:
        self._closed.set()
        for server in self._servers:
            server.end(wait=server.report.can_fork)
        shutil.rmtree(self.loading.scratch, ignore_errors=True)


class Session:
    """Calls one function on one worker, which is replaced whenever it hangs or dies."""

    def __init__(self, program: Program, part: int, timeout: float) -> None:
        self._program, self._part, self._timeout = program, part, timeout
        self._worker: Worker | None = None

    def call(self, *request: Any) -> Reply:
        with self._program.turn:
            reply = self._call((self._part, *request))
        self._program.seen.update(reply.seen)
        if reply.verdict.status == "timeout":
            return Reply(replace(reply.verdict, evidence=f"no result after {self._timeout:g} s"))
        return reply

    def _call(self, request: tuple[Any, ...]) -> Reply:
        if self._worker and self._worker.is_alive:
            return self._worker.call(request, self._timeout)
        self._worker = self._program.worker()
        warm_up, start = self._program.warm_up.get(self._part), time.monotonic()
        allowance = _WARM_UP_TIMEOUTS * self._timeout if warm_up is None else 3 * warm_up
        reply = self._worker.call(request, self._timeout + allowance)
        if warm_up is None and reply.verdict.status != "error":
            self._program.warm_up[self._part] = 0 if reply.verdict.status == "timeout" else time.monotonic() - start
        return reply

    def computes_for(self, seconds: float) -> bool:
        """Return whether work that the last call has left behind goes on for that long."""
        return bool(self._worker and self._worker.is_alive and self._worker.computes_for(seconds))

    def close(self) -> None:
        if self._worker:
            self._worker.end()
