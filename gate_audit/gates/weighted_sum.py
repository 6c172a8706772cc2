"""Several rewards as the one that a trainer optimises."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from msgspec.structs import replace

from gate_audit.gates.base import NO_REFERENCE, BatchJudge, Gate, GateCode, GateProfile, Judge, Misfit, Thread
from gate_audit.gates.registry import as_spec, open_gate
from gate_audit.model import Candidate, InputError, Verdict
from gate_audit.model.arguments import GateLike, GateSpec, PathLike, Seconds
from gate_audit.support.cores import usable_cores


def open_sum(
    *,
    parts: Sequence[GateLike],
    weights: Sequence[float] | None = None,
    threshold: float | None = None,
    python: PathLike | None = None,
    timeout: Seconds | None = None,
    allow_unisolated: bool | None = None,
    tasks: PathLike | None = None,
    trainer: str | None = None,
    cache: bool | None = None,
) -> Gate:
    """Open each part, with whichever of the other options it takes."""
    weights = list(weights or [1.0] * len(parts))
    if len(weights) != len(parts) or not parts:
        raise InputError(
            f"There are {len(parts)} gates and {len(weights)} weights. Give one weight a gate; a list is one."
        )
    overrides = {"python": python and os.fspath(python), "timeout": timeout, "allow_unisolated": allow_unisolated}
    overrides |= {"tasks": tasks, "trainer": trainer, "cache": cache}
    gates = _opened_together(list(map(as_spec, parts)), overrides) or _opened(parts, overrides)
    total = WeightedSum(gates, weights)
    total.threshold = threshold
    return total


def _opened_together(specs: Sequence[GateSpec], overrides: dict[str, Any]) -> list[Gate]:
    """Load functions of one file in one process, as their trainer does. Return none where they are anything else."""
    homes, _, expressions = zip(*(str(spec.use).partition(":") for spec in specs), strict=True)
    are_alike = all(isinstance(spec.use, str) and not spec.options and spec.root == specs[0].root for spec in specs)
    if len(specs) < 2 or len(set(homes)) > 1 or not (are_alike and all(expressions)):
        return []
    listed = "".join(f"({expression}), " for expression in expressions)
    try:
        together = open_gate(replace(specs[0], use=f"{homes[0]}:[{listed}]"), **overrides)
    except InputError:  # Opened one by one, the part at fault is named.
        return []
    if not isinstance(together, WeightedSum) or together.weights != [1] * len(specs):
        together.close()
        return []
    for part, spec in zip(together.parts, specs, strict=True):
        part.name = spec.name
    return together.parts


def _opened(parts: Sequence[GateLike], overrides: dict[str, Any]) -> list[Gate]:
    """Open all the parts or none. Those that start an interpreter of their own do so side by side."""
    with ExitStack() as opened:

        def open_part(part: GateLike) -> Gate:
            return opened.enter_context(open_gate(part, **overrides))

        if all(isinstance(use := as_spec(part).use, str) and ":" in use for part in parts):
            with ThreadPoolExecutor(usable_cores()) as pool:
                gates = list(pool.map(open_part, parts))
        else:
            gates = list(map(open_part, parts))
        opened.pop_all()
    return gates


class WeightedSum(Gate):
    """A part that returns None counts as zero, as in TRL; there is no verdict only when every part does."""

    def __init__(self, parts: Sequence[Gate], weights: Sequence[float]) -> None:
        self.parts: list[Gate] = []
        self.weights: list[float] = []
        for part, weight in zip(parts, weights, strict=True):
            self.parts += part.parts if isinstance(part, WeightedSum) else [part]
            self.weights += [weight * own for own in (part.weights if isinstance(part, WeightedSum) else [1.0])]
        self.location = self.parts[0].location
        self.judges = next((part.judges for part in self.parts if part.judges), None)
        self.code = self._code_of_parts()

    def _code_of_parts(self) -> GateCode:
        codes = [part.code for part in self.parts]
        return GateCode(
            literals=[text for code in codes for text in code.literals],
            tables=[table for code in codes for table in code.tables],
            sources=list(dict.fromkeys(source for code in codes for source in code.sources)),
            entries=[entry for code in codes for entry in code.entries],
            parameters={name: needed for code in codes for name, needed in code.parameters.items()},
            runs_programs=any(code.runs_programs for code in codes),
            evaluates=any(code.evaluates for code in codes),
            limits_time=any(code.limits_time for code in codes),
        )

    @property
    def paid(self) -> bool:
        return any(part.paid for part in self.parts)

    @property
    def takes_many_texts(self) -> bool:
        return all(part.takes_many_texts for part in self.parts)

    @property
    def is_quick(self) -> bool:
        return all(part.is_quick for part in self.parts)

    def identity(self) -> str:
        return f"{[part.identity() for part in self.parts]} {self.weights} {self.threshold}"

    def learn_calling(self, examples: Sequence[Candidate]) -> str:
        return "\n".join(filter(None, [part.learn_calling(examples) for part in self.parts]))

    def learn_code(self, example: Candidate) -> None:
        for part in self.parts:
            part.learn_code(example)
        self.code = self._code_of_parts()

    def profiles(self) -> list[GateProfile]:
        return [profile for part in self.parts for profile in part.profiles()]

    def misfits(self, example: Candidate, is_users: bool) -> list[Misfit]:
        return [misfit for part in self.parts for misfit in part.misfits(example, is_users)]

    def explain(self, candidate: Candidate) -> str:
        """Explain the first part that fails, or else the first that takes the reference."""
        judging = [part for part in self.parts if part.takes_reference(candidate)]
        for part in self.parts:
            with part.session() as judge:
                if judge(candidate).status == "error":
                    return part.explain(candidate)
        return (judging or self.parts)[0].explain(candidate)

    def isolation(self) -> str:
        return max((part.isolation() for part in self.parts), key=lambda text: (text.startswith("none"), text))

    def missing_modules(self) -> list[str]:
        return sorted({name for part in self.parts for name in part.missing_modules()})

    def takes_reference(self, example: Candidate) -> bool:
        return any(part.takes_reference(example) for part in self.parts)

    def takes_messages(self) -> bool:
        return any(part.takes_messages() for part in self.parts)

    def varied(self, *, thread: Thread | None = None, after_in_batch: Candidate | None = None) -> Gate | None:
        varied = [part.varied(thread=thread, after_in_batch=after_in_batch) for part in self.parts]
        view = copy.copy(self)
        view.parts = [new or old for new, old in zip(varied, self.parts, strict=True)]
        return view if any(varied) else None

    def watched(self, *, is_endless: bool = False) -> Gate:
        view = copy.copy(self)
        view.parts = [part.watched(is_endless=is_endless) for part in self.parts]
        return view

    def waiting(self, seconds: float) -> Gate:
        view = copy.copy(self)
        view.parts = [part.waiting(seconds) for part in self.parts]
        return view

    @contextmanager
    def session(self) -> Iterator[Judge]:
        with ExitStack() as sessions:
            judges = [sessions.enter_context(part.session()) for part in self.parts]
            yield lambda candidate: self._total(judge(candidate) for judge in judges)

    @contextmanager
    def batch_session(self) -> Iterator[BatchJudge]:
        def judge_batch(candidates: Sequence[Candidate]) -> Iterator[Verdict]:
            if len(candidates) == 1:  # A part that fails then spares the others their calls.
                yield self._total(next(judge(candidates)) for judge in judges)
            else:
                yield from map(self._total, zip(*(judge(candidates) for judge in judges), strict=True))

        with ExitStack() as sessions:
            judges = [sessions.enter_context(part.batch_session()) for part in self.parts]
            yield judge_batch

    def _total(self, verdicts: Iterable[Verdict]) -> Verdict:
        scores: list[float | None] = []
        for part, weight, verdict in zip(self.parts, self.weights, verdicts, strict=True):
            if verdict.status in ("error", "timeout"):
                return Verdict(verdict.status, cause=verdict.cause, evidence=f"{verdict.evidence}, in {part.name}")
            if verdict is NO_REFERENCE:
                return verdict
            scores.append(None if verdict.value is None else weight * verdict.value)
        if all(score is None for score in scores):
            return Verdict("none", evidence="every part returned None")
        return Verdict("scored", sum(score or 0 for score in scores), parts=tuple(scores))

    def close(self) -> None:
        for part in self.parts:
            part.close()
