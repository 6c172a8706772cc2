"""The processes that a reward function runs in."""

import contextlib
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import msgspec

from gate_audit.execution.sandbox.usage import is_running, seconds_queued
from gate_audit.gates.adapters.base import Shape, Signature
from gate_audit.gates.adapters.stand_ins import Need
from gate_audit.gates.base import GateCode
from gate_audit.gates.function.advice import for_need
from gate_audit.gates.loading.tracing import Step
from gate_audit.model import InputError, Verdict

PACKAGE = Path(__file__).parents[2]
# The worker's modules load by path under a private name: the user's interpreter need not have gate-audit.
BOOTSTRAP = """
import sys
sys.path[:] = [entry for entry in sys.path if entry]
import types
sys.modules["_gate_audit"] = package = types.ModuleType("_gate_audit")
package.__path__ = [sys.argv.pop()]
from _gate_audit.gates.loading.server import serve
serve(int(sys.argv.pop()))
"""
_LOAD_SECONDS = 600
_EXIT_SECONDS = 2
_GLANCE_SECONDS = 0.02
_MOST_QUEUED = 8
"""Waiting for a core does not count against a time limit, up to this many times the limit."""


class Loading(msgspec.Struct, frozen=True, kw_only=True):
    """What to load, and how."""

    use: str | Callable[..., Any]
    root: Path
    python: str | None
    memory_mb: int
    whole_file: bool
    whole_environment: bool
    scratch: str
    writable: list[str] | None
    """Where the responses that the gate executes may write. None is anywhere."""

    @property
    def request(self) -> dict[str, Any]:
        home, expression = self.use.split(":", 1) if isinstance(self.use, str) else ("", "")
        settings = {"memory_mb": self.memory_mb, "scratch": self.scratch, "writable": self.writable}
        return {"load": (home, expression, self.whole_file, self.whole_environment), **settings}


class Description(msgspec.Struct, frozen=True):
    """One function that was loaded."""

    name: str
    weight: float
    trainer: str | None
    signature: Signature
    path: str | None
    line: int | None
    digest: str
    code: GateCode


class EnvironmentReport(msgspec.Struct, frozen=True):
    """An environment that was loaded. `gates/environments/base.py` describes the members."""

    title: str
    is_single_turn: bool
    takes_rows: bool
    has_functions: bool


class LoadReport(msgspec.Struct, frozen=True):
    parts: list[Description]
    can_fork: bool
    shares_a_connection: bool
    """Whether all workers would use one pipe or pool, which a function object brought with it."""
    is_connected: bool
    dependencies: str
    missing_modules: list[str]
    environment: EnvironmentReport | None


class Reply(msgspec.Struct, frozen=True):
    """What came of one call. The members from `arguments` on are filled only when they were asked for."""

    verdict: Verdict
    shape: Shape | None = None
    need: Need | None = None
    seen: list[str] = []
    verdicts: list[Verdict] = []
    """Where several rollouts were sent: the verdicts on them, up to the first that needs a call of its own."""
    shapes: list[tuple[Shape, list[int]]] = []
    """Each kind of result among those, with the places of the rollouts that got it."""
    played: Any = None
    """An environment's tasks, or an episode."""
    arguments: str = ""
    printed: str = ""
    returned: str = ""
    steps: list[Step] = []
    code: GateCode | None = None
    """With that of the modules which the call has imported."""
    libraries: list[str] = []
    """The libraries that the call imported, if a process that has them can still be forked."""


class Server:
    """A process that has loaded the gate."""

    def __init__(self, loading: Loading) -> None:
        self.loading = loading
        self.channel, theirs = Pipe()
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._code: int | None = None
        with theirs:
            self._pid = self._launch(theirs.fileno()) if isinstance(loading.use, str) else self._fork(theirs.fileno())
        try:
            self.report = self._load()
        except BaseException:
            self.end(wait=False)
            raise

    def _launch(self, descriptor: int) -> int:
        python = shutil.which(self.loading.python or sys.executable)
        if python is None:
            raise InputError(f"There is no interpreter at '{self.loading.python}'. Name one such as .venv/bin/python.")
        self._process = subprocess.Popen(
            [Path(python).absolute(), "-c", BOOTSTRAP, str(descriptor), PACKAGE],
            cwd=self.loading.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=None if os.environ.get("GATE_AUDIT_DEBUG") else subprocess.DEVNULL,
            pass_fds=[descriptor],
            start_new_session=True,
        )
        return self._process.pid

    def _fork(self, descriptor: int) -> int:
        """A function from the Python API may be a closure or a lambda, which only a fork can carry."""
        from gate_audit.gates.loading.server import serve

        if pid := os.fork():
            return pid
        try:
            os.setsid()
            self.channel.close()
            nowhere = Path(os.devnull).open("r+")  # noqa: SIM115
            for stream in range(3):
                os.dup2(nowhere.fileno(), stream)
            sys.stdin = sys.stdout = sys.stderr = nowhere
            # A notebook's running loop comes along in a fork, and would refuse an async gate's.
            if events := sys.modules.get("asyncio.events"):
                events._set_running_loop(None)
            serve(descriptor, self.loading.use)
        finally:
            os._exit(0)

    def _load(self) -> LoadReport:
        use = self.loading.use
        name = use if isinstance(use, str) else getattr(use, "__name__", "")
        try:
            self.channel.send(self.loading.request)
            if not self.channel.poll(_LOAD_SECONDS):
                raise InputError(f"Cannot load the gate '{name}': it was still loading after {_LOAD_SECONDS} s.")
            reply = json.loads(self.channel.recv_bytes())
        except (EOFError, ConnectionError):
            raise InputError(
                f"Cannot load the gate '{name}': its interpreter {_ending(self.end())}. It needs Python 3.9 or later. "
                "Set GATE_AUDIT_DEBUG=1 to see its output."
            ) from None
        if "need" in reply:
            raise InputError(f"Cannot load the gate '{name}'. {for_need(Need(*reply['need']), name)}")
        if "failure" in reply:
            raise InputError(f"Cannot load the gate '{name}': {reply['failure']}.")
        return msgspec.convert(reply, LoadReport)

    def fork_worker(self) -> "Worker":
        ours, theirs = Pipe()
        with self._lock, theirs:
            self.channel.send("fork")
            # Not multiprocessing's send_handle, whose handshake differs between versions of Python.
            with socket.socket(fileno=os.dup(self.channel.fileno())) as carrier:
                socket.send_fds(carrier, [b"."], [theirs.fileno()])
            pid = json.loads(self.channel.recv_bytes())
        return Worker(ours, pid, lambda: self._end_worker(pid))

    def preload(self, libraries: list[str]) -> None:
        """Import libraries, so that the workers that are forked from now on need not."""
        with self._lock:
            self.channel.send(libraries)
            self.channel.recv_bytes()

    def as_worker(self) -> "Worker":
        self.channel.send("work")
        return Worker(self.channel, self._pid, lambda: self.end(wait=False))

    def _end_worker(self, pid: int) -> int:
        with self._lock, contextlib.suppress(EOFError, OSError):
            self.channel.send(pid)
            return int(self.channel.recv_bytes())
        return -signal.SIGKILL

    def end(self, wait: bool = True) -> int:
        """End the server, which ends its workers first if it is given the time. Returns its exit code."""
        if self._lock.acquire(timeout=_EXIT_SECONDS):
            self._lock.release()
        else:  # A thread is waiting for a server that does not answer.
            self._kill()
        with self._lock:
            if self._code is None:
                with contextlib.suppress(OSError, EOFError):
                    if wait:
                        self.channel.send("quit")
                        self.channel.poll(_EXIT_SECONDS)
                self._kill()
                process = self._process
                self._code = process.wait() if process else os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
            return self._code

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, signal.SIGKILL)


class Worker:
    """A process that answers calls until it hangs, dies or is ended."""

    def __init__(self, channel: Any, pid: int, end: Callable[[], int]) -> None:
        self._channel, self._pid, self._end = channel, pid, end
        self._code: int | None = None
        self._replies = select.poll()  # The channel's own `poll` builds a selector on every call.
        self._replies.register(channel, select.POLLIN)

    @property
    def is_alive(self) -> bool:
        return self._code is None

    def call(self, request: Any, seconds: float) -> Reply:
        try:
            self._channel.send(request)
            if self._answers_within(seconds):
                reply = msgspec.convert(json.loads(self._channel.recv_bytes()), Reply)
                if "confined" in reply.seen:
                    self.end()
                return reply
        except (EOFError, OSError):
            code = self.end()
            return Reply(
                Verdict("error", cause="exit" if code >= 0 else "killed", evidence=f"its process {_ending(code)}")
            )
        self.end()
        return Reply(Verdict("timeout", cause="timeout", evidence=f"no result after {seconds:g} s"))

    def _answers_within(self, seconds: float) -> bool:
        """Wait for a reply. The time that the worker spends waiting for a core is not held against it."""
        glance = min(_GLANCE_SECONDS, seconds)
        if self._replies.poll(1000 * glance):
            return True
        start, waited = time.monotonic() - glance, self._seconds_queued()
        queued = 0.0
        while (left := seconds + min(queued, _MOST_QUEUED * seconds) - (time.monotonic() - start)) > 0:
            if self._channel.poll(max(left, glance)):
                return True
            now = self._seconds_queued()
            queued = max((now[task] - waited.get(task, 0) for task in now), default=0)
        return False

    def computes_for(self, seconds: float) -> bool:
        """Return whether, between calls, one of its threads or processes runs for all that time without a pause."""
        running, deadline = set(filter(is_running, self._tasks())), time.monotonic() + seconds
        while running and time.monotonic() < deadline:
            time.sleep(_GLANCE_SECONDS)
            running = set(filter(is_running, running))
        return bool(running)

    def _seconds_queued(self) -> dict[int, float]:
        return {task: seconds_queued([task]) for task in self._tasks()}

    def _tasks(self) -> Iterator[int]:
        """Yield the worker's threads, and those of the processes that they have started."""
        processes = [self._pid]
        for process in processes:
            for task in Path(f"/proc/{process}/task").glob("*"):
                yield int(task.name)
                with contextlib.suppress(OSError):
                    processes += map(int, (task / "children").read_text().split())

    def end(self) -> int:
        if self._code is None:
            self._code = self._end()
            self._channel.close()
        return self._code


def _ending(code: int) -> str:
    return f"exited with code {code}" if code >= 0 else f"was killed by {signal.Signals(-code).name}"
