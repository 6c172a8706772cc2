"""What a launch is using now. Processes and files may vanish at any moment, and then count for nothing."""

import os
import re
import stat
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from gate_audit.execution.sandbox.inside.cleanup import threads

_BLOCK = 4096
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_READ_AND_SEARCH = stat.S_IRUSR | stat.S_IXUSR


def memory_exceeds(processes: Sequence[int], limit: int) -> bool:
    def held(task: int) -> int:
        return 1024 * _total(task, "status", "RssAnon|RssShmem|VmSwap|VmPTE")

    # A process whose first thread has ended shows its memory only under the others.
    tasks = [max(threads(process), default=process) for process in processes]
    if sum(map(held, tasks)) <= limit:
        return False
    # Forks share pages. Counting each once is slow, so it comes second.
    shares = (1024 * _total(task, "smaps_rollup", "Pss_Anon|Pss_Shmem|SwapPss") or held(task) for task in tasks)
    return sum(shares) > limit


def seconds_queued(processes: Sequence[int]) -> float:
    """The longest that one of them has waited for a core."""
    waits = (_read(process, "schedstat").split()[1:2] for process in processes)
    return max((int(wait[0]) / 1e9 for wait in waits if wait), default=0)


def is_running(task: int) -> bool:
    """Return whether a thread is on a core, or waiting for one."""
    return "\nState:\tR" in _read(task, "status")


def disk_exceeds(folder: Path, processes: Sequence[int], limit: int) -> bool:
    used = 0
    for file in chain(_deleted_but_open(processes), _beneath(folder)):
        used += max(_BLOCK, file.st_blocks * 512)
        if used > limit:
            return True
    return False


class _Level(NamedTuple):
    """A folder on the way down to the one that is being measured."""

    status: os.stat_result
    unvisited: list[str]
    unlocked: bool


def _beneath(folder: Path) -> Iterator[os.stat_result]:
    """Yield all that a folder holds, however deep or locked. It holds one folder open, and climbs back by `..`."""
    with suppress(OSError):
        here = os.open(folder, _FOLDER)
        try:
            trail = [_Level(os.fstat(here), (yield from _listing(here)), unlocked=False)]
            while len(trail) > 1 or trail[0].unvisited:
                if trail[-1].unvisited:
                    try:
                        there, status, unlocked = _enter(here, trail[-1].unvisited.pop())
                    except OSError:
                        continue
                    os.close(here)
                    here = there
                    trail.append(_Level(status, (yield from _listing(here)), unlocked))
                    continue
                there = os.open("..", _FOLDER, dir_fd=here)
                if (left := trail.pop()).unlocked:
                    os.fchmod(here, stat.S_IMODE(left.status.st_mode))
                os.close(here)
                here = there
                if not os.path.samestat(os.fstat(here), trail[-1].status):
                    return  # It was moved meanwhile, which cannot happen in the check at a launch's end.
        finally:
            os.close(here)


def _listing(folder: int) -> Generator[os.stat_result, None, list[str]]:
    """Yield the status of each entry, and return the names of those that are folders."""
    subfolders = []
    for name in os.listdir(folder):
        try:
            status = os.lstat(name, dir_fd=folder)
        except OSError:
            continue
        yield status
        if stat.S_ISDIR(status.st_mode):
            subfolders.append(name)
    return subfolders


def _enter(parent: int, name: str) -> tuple[int, os.stat_result, bool]:
    """Open a subfolder. Returns its descriptor, its status, and whether its mode had to be changed to read it."""
    # Held before it is unlocked, since by then its name could be a link to a file of the user's.
    held = os.open(name, _FOLDER | getattr(os, "O_PATH", 0), dir_fd=parent)
    try:
        status = os.fstat(held)
        locked = status.st_mode & _READ_AND_SEARCH != _READ_AND_SEARCH
        if locked:
            Path(f"/proc/self/fd/{held}").chmod(stat.S_IMODE(status.st_mode) | _READ_AND_SEARCH)
        return os.open(".", _FOLDER, dir_fd=held), status, locked
    finally:
        os.close(held)


def _deleted_but_open(processes: Sequence[int]) -> list[os.stat_result]:
    files = {}
    for process in processes:
        for descriptor in _entries(f"/proc/{process}/fd"):
            with suppress(OSError):
                file = Path(f"/proc/{process}/fd/{descriptor}").stat()
                if stat.S_ISREG(file.st_mode) and not file.st_nlink:
                    files[file.st_ino] = file
    return list(files.values())


def _entries(folder: str) -> list[int]:
    try:
        return [int(entry.name) for entry in Path(folder).iterdir()]
    except OSError:
        return []


def _total(process: int, table: str, names: str) -> int:
    return sum(map(int, re.findall(rf"^(?:{names}):\s*(\d+)", _read(process, table), re.MULTILINE)))


def _read(process: int, table: str) -> str:
    try:
        return Path(f"/proc/{process}/{table}").read_text(errors="replace")
    except OSError:
        return ""
