"""Every call that a probe makes: counted against the budget, spread over workers, and never made twice by chance."""

import statistics
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from gate_audit.gates.base import STUCK, Gate
from gate_audit.model import Candidate, InputError, Verdict
from gate_audit.support import progress
from gate_audit.support.progress import Advance

REPEATS = 12
"""Calls that are averaged where a gate is noisy."""
PAID_BUDGET = 2500
_MOST_TIMEOUTS = 6
_CALLS_TO_EXPLAIN = 2
"""A sum first calls each part, to find the one to explain."""
_BATCH = 16
_WORTH_SHARING = 4
"""Fewer calls than this stay on one worker, since starting another may cost more."""
LEFT_OUT = Verdict("none", cause="left-out")


class CutShort(Exception):
    """The probe can make no more calls."""


class Worker:
    """One worker, and what it has been given."""

    def __init__(self, gate: Gate) -> None:
        self._stack = ExitStack()
        self._judge = self._stack.enter_context(gate.texts_session())
        self.history: list[Candidate] = []

    def judge(self, candidates: Sequence[Candidate]) -> list[Verdict]:
        """Return the verdicts on responses that differ only in their text, up to the first that times out."""
        verdicts = []
        texts = [candidate.text for candidate in candidates]
        for candidate, verdict in zip(candidates, self._judge(candidates[0], texts), strict=True):
            verdicts.append(verdict)
            if verdict.status == "timeout":
                break
            if verdict.cause not in ("killed", "memory"):  # Too slow to replay.
                self.history.append(candidate)
        return verdicts

    def close(self) -> None:
        self._stack.close()


class GateClient:
    """Makes a probe's calls. `run` gives a remembered verdict where there is one; `again` and `fresh` always call."""

    def __init__(self, gate: Gate, *, jobs: int, budget: int | None, advance: Advance = lambda _: None) -> None:
        self.gate = gate
        self._budget = budget
        self._has_warned = False
        self.calls = 0
        self.noise: float | None = None
        """The standard deviation between equal calls, once they have been seen to differ."""
        self.isolated = False
        """Whether each call gets a fresh worker, because calls have been seen to affect each other."""
        self.workers: list[Worker] = []
        self._jobs = jobs
        self._advance = advance
        self._known: dict[Hashable, Verdict] = {}
        self._timeouts: Counter[Hashable] = Counter()
        self._counting = threading.Lock()

    @property
    def budget(self) -> int | None:
        """The most calls that may be made. A gate that may cost money has a limit from the moment that is known."""
        if not self.gate.paid:
            return self._budget
        budget = self._budget or PAID_BUDGET
        if not self._has_warned:
            self._has_warned = True
            progress.say(
                f"{self.gate.name} may cost money. This probe will make at most {budget:,} calls; --budget sets that."
            )
        return budget

    @property
    def remaining(self) -> int | None:
        return None if self.budget is None else self.budget - self.calls

    @property
    def is_cheap_and_steady(self) -> bool:
        """Whether calls have no limit, can share a worker, and score alike when they are repeated."""
        return not (self.budget or self.isolated) and self.noise is None

    def restart(self, gate: Gate | None = None) -> None:
        """Forget every verdict and end every worker."""
        self.close()
        self.gate = gate or self.gate
        self._known.clear()

    def close(self) -> None:
        while self.workers:
            self.workers.pop().close()

    def run(self, candidates: Sequence[Candidate], groups: Sequence[Hashable] | None = None) -> list[Verdict]:
        """A verdict for each. Once one of a group has timed out, the group's others are `LEFT_OUT`."""
        keys = [_key(candidate) for candidate in candidates]
        new = {key: index for index, key in enumerate(keys) if key not in self._known}
        self._afford(len(new))

        def group_of(index: int) -> Hashable:
            return groups[index] if groups else keys[index]

        def judge(worker: Worker, indices: list[int]) -> None:
            if not (indices := [index for index in indices if not self._timeouts[group_of(index)]]):
                return
            if self._timeouts.total() >= _MOST_TIMEOUTS:
                raise CutShort(f"the gate timed out {_MOST_TIMEOUTS} times")
            batch = [candidates[index] for index in indices]
            verdicts = self.fresh(batch) if self.isolated else self._calls(worker, batch)
            for index, verdict in zip(indices, verdicts, strict=False):
                self._known[keys[index]] = verdict
                if verdict.status == "timeout":
                    self._timeouts[group_of(index)] += 1
            for index in indices[len(verdicts) :]:
                judge(worker, [index])

        self._share(self._batches(candidates, list(new.values())), judge)
        return [self.known(candidate) for candidate in candidates]

    def run_watched(self, candidates: Sequence[Candidate], group: Hashable, watched: Gate) -> None:
        """Judge candidates on a watched view of the gate, until one hangs it. `run` then knows their verdicts."""
        if watched is self.gate or self.isolated or self._timeouts[group] or not candidates:
            return
        with closing(Worker(watched)) as worker:
            for candidate in candidates:
                verdict = self._known.get(_key(candidate)) or self._call(worker, candidate)
                if verdict.status != "error":  # An error may come of the gate's own time limit, which rang early.
                    self._known[_key(candidate)] = verdict
                if verdict.status == "timeout":
                    self._timeouts[group] += 1
                    return

    def run_shortened(self, pairs: Sequence[tuple[Candidate, Candidate]], group: Hashable) -> None:
        """Each pair is a shortened text and the whole. Where the first is stuck, the second is not waited for."""
        watched = self.gate.watched(is_endless=True)
        if watched is self.gate or self.isolated or self.budget or self._timeouts[group]:
            return
        with closing(Worker(watched)) as worker:
            for shortened, whole in pairs:
                self._known[_key(shortened)] = self._call(worker, shortened)
                if self.known(shortened).cause == STUCK and self._call(worker, whole).cause == STUCK:
                    evidence = "it is stuck in one operation for over a second even on a quarter of this text"
                    self._known[_key(whole)] = Verdict("timeout", cause=STUCK, evidence=evidence)
                    self._timeouts[group] += 1
                    return

    def learn_calling(self, example: Candidate) -> None:
        """Settle how the gate is called, and which code it runs. One that turns out to be paid has then had a call."""
        if not self.budget:
            with suppress(InputError):  # A domain may supply what the gate lacks on this example.
                self.gate.learn_calling([example])
                if not self.gate.paid:
                    self.gate.learn_code(example)
            self.calls += int(self.gate.paid)

    def explain(self, candidate: Candidate) -> str:
        """Return the call that is made with this candidate and what came of it, if the budget allows."""
        if self.remaining is not None and self.remaining < _CALLS_TO_EXPLAIN:
            return ""
        self.calls += _CALLS_TO_EXPLAIN
        return self.gate.explain(candidate)

    def known(self, candidate: Candidate) -> Verdict:
        return self._known.get(_key(candidate), LEFT_OUT)

    def scores(self, candidates: Sequence[Candidate]) -> list[float | None]:
        """Each one's score; where the gate is noisy, the mean of new calls."""
        if self.noise is None:
            return [verdict.value for verdict in self.run(candidates)]
        return [statistics.fmean(values) if (values := self.sample(each)) else None for each in candidates]

    def sample(self, candidate: Candidate, times: int = REPEATS) -> list[float]:
        return [verdict.value for verdict in self.again([candidate] * times) if verdict.value is not None]

    def again(self, candidates: Sequence[Candidate], worker: Worker | None = None) -> list[Verdict]:
        """New calls, one after another, on a worker that is already running."""
        if self.isolated:
            return [self.fresh([candidate])[0] for candidate in candidates]
        self._afford(len(candidates))
        return [self._call(worker or self._workers(1)[0], candidate) for candidate in candidates]

    def fresh(self, candidates: Sequence[Candidate], gate: Gate | None = None) -> list[Verdict]:
        """New calls, one after another, on a worker that has judged nothing else."""
        self._afford(len(candidates))
        worker = Worker(gate or self.gate)
        try:
            return [self._call(worker, candidate) for candidate in candidates]
        finally:
            worker.close()

    def before(self, candidate: Candidate) -> list[Candidate]:
        """What the worker that judged this candidate had judged until then."""
        key = _key(candidate)
        for worker in self.workers:
            for index, each in enumerate(worker.history):
                if _key(each) == key:
                    return worker.history[:index]
        return []

    def _afford(self, calls: int) -> None:
        if self.remaining is not None and calls > self.remaining:
            raise CutShort(f"the budget of {self.budget:,} calls ran out")

    def _batches(self, candidates: Sequence[Candidate], indices: list[int]) -> list[list[int]]:
        """Put texts for one task together where a message to the worker costs more than a call."""
        if self.isolated or self.budget or not self.gate.takes_many_texts:
            return [[index] for index in indices]
        by_task = defaultdict(list)
        for index in indices:
            candidate = candidates[index]
            is_text = candidate.files is None and candidate.messages is None
            by_task[_key(candidate.saying("")) if is_text else index].append(index)
        return [group[start : start + _BATCH] for group in by_task.values() for start in range(0, len(group), _BATCH)]

    def _call(self, worker: Worker, candidate: Candidate) -> Verdict:
        return self._calls(worker, [candidate])[0]

    def _calls(self, worker: Worker, candidates: Sequence[Candidate]) -> list[Verdict]:
        with self._counting:
            self._afford(len(candidates))
            self.calls += len(candidates)
        self._advance(len(candidates))
        return worker.judge(candidates)

    def _workers(self, count: int) -> list[Worker]:
        self.workers += [Worker(self.gate) for _ in range(count - len(self.workers))]
        return self.workers[:count]

    def _share(self, batches: list[list[int]], judge: Callable[[Worker, list[int]], None]) -> None:
        """Each worker gets a fixed share, so that even a gate with memory gives the same result every time."""
        workers = self._workers(max(1, min(self._jobs, len(batches), sum(map(len, batches)) // _WORTH_SHARING)))

        def work(place: int) -> None:
            for batch in batches[place :: len(workers)]:
                judge(workers[place], batch)

        if len(workers) == 1:
            work(0)
            return
        with ThreadPoolExecutor(len(workers)) as pool:
            try:
                list(pool.map(work, range(len(workers))))
            except KeyboardInterrupt:
                self.gate.close()
                raise


def _key(candidate: Candidate) -> Hashable:
    """A task's other fields never vary within a probe, but the shape in which its reference is passed does."""
    files = tuple((candidate.files or {}).items())
    passed = repr((candidate.written_reference, candidate.fields.get("data_source"), candidate.messages))
    return candidate.task, candidate.text, files, passed
