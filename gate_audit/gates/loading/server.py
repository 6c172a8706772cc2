"""Loads the gate once, then forks a worker for each session, so that a hang or a crash costs no new import.

Requests are pickled and replies are JSON: the host never unpickles what a gate could have written.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import os
import resource
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from ..adapters.base import Convention, Rollout
from ..adapters.stand_ins import Needed
from ..environments.serving import ENVIRONMENT, answer
from .building import parts_of
from .calling import Caller
from .describing import describe
from .locating import load
from .process_state import can_fork, dependencies_digest, is_connected, libraries_since, open_descriptors, opened_since
from .reach import Reach
from .running import CannotLoad, failure, missing_modules
from .watching import Watch


def serve(descriptor: int, target: Any = None) -> None:
    """Answer the host until it says to quit. `target` is given when the host has forked itself."""
    os.set_inheritable(descriptor, False)
    host: Any = Connection(descriptor)
    workers: set[int] = set()
    try:
        request = host.recv()
        try:
            loaded = _Loaded(request, target)
        except BaseException as error:
            _reply(host, _load_failure(error))
            return
        _reply(host, loaded.report)
        _obey(host, loaded, workers)
    except (EOFError, OSError):
        pass  # The host has gone.
    finally:
        for worker in workers:
            _end(worker)
        os.killpg(0, signal.SIGKILL)


class _Loaded:
    def __init__(self, request: dict[str, Any], target: Any) -> None:
        os.environ["TMPDIR"] = tempfile.tempdir = request["scratch"]
        self._memory_mb = request["memory_mb"]
        self._watch = Watch(request["writable"])
        is_inherited = target is not None
        descriptors, modules = open_descriptors(), set(sys.modules)
        with _collecting_rarely():
            target, home = (target, None) if is_inherited else load(*request["load"])
            parts = parts_of(target)
        opened = opened_since(descriptors)
        described = [describe(part, home) for part in parts]
        self._parts, self._home = parts, home
        self._callers = [Caller(part.function, about["signature"]) for part, about in zip(parts, described)]
        words = [word for about in described for word in about["signature"].words]
        environments = {part.environment for part in parts}
        self._environment: Any = environments.pop() if len(environments) == 1 else None
        self.report = {
            "environment": self._environment and self._environment.report(),
            "parts": described,
            "can_fork": can_fork(opened) or is_inherited,
            "shares_a_connection": is_inherited and Reach(target).holds_a_connection,
            "is_connected": is_connected(opened),
            "dependencies": dependencies_digest(modules, words),
            "missing_modules": sorted(missing_modules),
        }

    def work(self, host: Any) -> None:
        """Answer calls, until the process is ended."""
        _limit_memory(self._memory_mb)
        _be_the_only_rank()
        own = os.getpid()
        while True:
            part, *request = host.recv()
            self._watch.start_call()
            reply = answer(self._environment, *request) if part == ENVIRONMENT else self._call(part, *request)
            if os.getpid() != own:
                os._exit(0)  # The gate forked, and its child returned.
            _reply(host, reply | {"seen": self._watch.seen()})

    def _call(self, part: int, fields: Any, batch: list[Any], extras: Any = None) -> dict[str, Any]:
        """A request without `extras` holds pickled rollouts, each for a call of its own."""
        caller, convention = self._callers[part], Convention(*fields)
        if extras is None:
            return caller.reply_to_each(convention, batch, self._watch.seen)
        rollouts = [Rollout(*rollout) for rollout in batch]
        if "code" not in extras:
            return caller.reply(convention, rollouts, extras)
        descriptors, modules = open_descriptors(), set(sys.modules)
        with _collecting_rarely():
            reply = caller.reply(convention, rollouts, extras)
        reply["libraries"] = libraries_since(modules) if can_fork(opened_since(descriptors)) else []
        return reply | {"code": describe(self._parts[part], self._home, follows_imports=True)["code"]}


@contextlib.contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Imports make many objects that last. Going through them for garbage takes a quarter of a large import."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(*usual)


def _load_failure(error: BaseException) -> dict[str, Any]:
    if isinstance(error, Needed):
        return {"need": error.args[0]}
    if isinstance(error, ModuleNotFoundError) and error.name:
        return {"need": ("module", error.name.partition(".")[0], failure(error))}
    return {"failure": str(error) if isinstance(error, CannotLoad) else failure(error)}


def _obey(host: Any, loaded: _Loaded, workers: set[int]) -> None:
    while True:
        order = host.recv()
        if order == "quit":
            return
        if order == "work":
            loaded.work(host)
        elif order == "fork":
            with socket.socket(fileno=os.dup(host.fileno())) as carrier:
                descriptor = socket.recv_fds(carrier, 1, 1)[1][0]
            worker = os.fork()
            if not worker:
                host.close()
                _become_worker(descriptor, loaded)
            os.close(descriptor)
            workers.add(worker)
            _reply(host, worker)
        elif isinstance(order, list):
            _preload(order)
            _reply(host, None)
        else:
            workers.discard(order)
            _reply(host, _end(order))


def _preload(libraries: list[str]) -> None:
    with _collecting_rarely():
        for name in libraries:
            with contextlib.suppress(Exception):  # A worker that needs it will try again.
                importlib.import_module(name)


def _become_worker(descriptor: int, loaded: _Loaded) -> None:
    try:
        os.setpgid(0, 0)
        os.set_inheritable(descriptor, False)
        torch: Any = sys.modules.get("torch")
        if hasattr(torch, "set_num_threads"):
            torch.set_num_threads(1)  # OpenMP's thread pool does not survive a fork.
        loaded.work(Connection(descriptor))
    finally:
        os._exit(0)


def _be_the_only_rank() -> None:
    """A reward may ask for its rank, to log from one. Outside a trainer there is no process group to answer."""
    distributed: Any = sys.modules.get("torch.distributed")
    if hasattr(distributed, "is_initialized") and not distributed.is_initialized():
        distributed.get_rank, distributed.get_world_size = lambda group=None: 0, lambda group=None: 1


def _limit_memory(memory_mb: int) -> None:
    """A soft limit, since some harnesses set their own; on data, since JVMs and CUDA reserve vast address space."""
    if sys.platform == "linux":
        in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        # Stacks count as data, and Lean would reserve a gigabyte for each of its threads.
        os.environ.setdefault("LEAN_STACK_SIZE_KB", "32768")
        soft = in_use + memory_mb * 2**20
        resource.setrlimit(resource.RLIMIT_DATA, (soft if hard == resource.RLIM_INFINITY else min(soft, hard), hard))


def _end(worker: int) -> int:
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            kill(worker, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])


def _reply(host: Any, value: Any) -> None:
    text = json.dumps(value, default=lambda odd: odd.tolist() if hasattr(odd, "tolist") else repr(odd), skipkeys=True)
    host.send_bytes(text.encode())
