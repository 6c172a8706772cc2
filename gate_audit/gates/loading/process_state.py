"""What loading a gate has left in its process."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import socket
import stat
import sys
import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any

from .calling import CALLING_THREAD
from .effects import is_library


def open_descriptors() -> dict[int, int]:
    """Return the mode of each open file, pipe and socket."""
    modes = {}
    for name in os.listdir("/dev/fd"):  # noqa: PTH208
        with contextlib.suppress(OSError):
            modes[int(name)] = os.fstat(int(name)).st_mode
    return modes


def opened_since(before: Collection[int]) -> dict[int, int]:
    return {number: mode for number, mode in open_descriptors().items() if number not in before}


def libraries_since(before: Collection[str]) -> list[str]:
    """Return the installed modules that have been imported since, each package before its modules."""
    new = {name: module for name, module in sys.modules.items() if name not in before and hasattr(module, "__dict__")}
    return sorted(name for name, module in new.items() if is_library(str(vars(module).get("__file__"))))


def can_fork(opened: dict[int, int]) -> bool:
    """Return whether forks would each work alone. They lose every other thread and the GPU, and share what is open."""
    torch: Any = sys.modules.get("torch")
    threads = [thread for thread in threading.enumerate() if type(thread).__name__ != "TMonitor"]  # tqdm's idles.
    threads = [thread for thread in threads if not thread.name.startswith(CALLING_THREAD)]
    is_shared = [not stat.S_ISCHR(mode) and not _is_a_log(descriptor, mode) for descriptor, mode in opened.items()]
    uses_gpu = hasattr(torch, "cuda") and torch.cuda.is_initialized()
    return len(threads) == 1 and not any(is_shared) and not uses_gpu and sys.platform != "darwin"


def _is_a_log(descriptor: int, mode: int) -> bool:
    return stat.S_ISREG(mode) and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY


def is_connected(opened: dict[int, int]) -> bool:
    """Return whether one of the descriptors is a network connection."""
    for descriptor in (descriptor for descriptor, mode in opened.items() if stat.S_ISSOCK(mode)):
        with socket.socket(fileno=os.dup(descriptor)) as connection, contextlib.suppress(OSError):
            if connection.family in (socket.AF_INET, socket.AF_INET6) and connection.getpeername():
                return True
    return False


def dependencies_digest(before: Collection[str], also: Collection[str]) -> str:
    """Return a hash of the user's modules that have been loaded, and of the versions of the libraries.

    `also` may name libraries that the gate will import when it is called.
    """
    modules = {name: vars(module) for name, module in sys.modules.items() if hasattr(module, "__dict__")}
    files = {name: str(members.get("__file__")) for name, members in modules.items() if name not in before}
    own = sorted(file for file in files.values() if not is_library(file) and Path(file).is_file())
    packages = {name.partition(".")[0].lower() for name in (*files, *also)}
    installed = {
        name
        for folder in sys.path
        if "-packages" in folder and Path(folder).is_dir()
        for name in os.listdir(folder)  # noqa: PTH208
        if name.endswith(".dist-info") and name.partition("-")[0].lower() in packages
    }
    digest = hashlib.sha256(" ".join(sorted(installed)).encode())
    for content in sorted(
        Path(file).read_bytes() for file in own if Path(__file__).parents[2] not in Path(file).parents
    ):
        digest.update(content)
    return digest.hexdigest()
