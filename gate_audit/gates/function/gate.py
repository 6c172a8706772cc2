"""The gate that calls a user's reward function, as its trainer would."""

import copy
import os
import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, Self

from msgspec.structs import replace

from gate_audit.answers.formats import usual_formats
from gate_audit.execution.sandbox import landlock
from gate_audit.gates.adapters import adapters, recognised
from gate_audit.gates.adapters.arguments import Binding
from gate_audit.gates.adapters.base import Convention, Rollout, Shape
from gate_audit.gates.adapters.plain import folder_parameter
from gate_audit.gates.base import NO_REFERENCE, BatchJudge, Gate, GateProfile, Judge, Misfit, Thread, TracingJudge
from gate_audit.gates.function import advice
from gate_audit.gates.function.hangs import Watch
from gate_audit.gates.function.learning import best_convention
from gate_audit.gates.function.misfits import misfits_of
from gate_audit.gates.function.processes import Loading, Reply
from gate_audit.gates.function.program import Program, Session
from gate_audit.gates.loading.tracing import Step
from gate_audit.gates.weighted_sum import WeightedSum
from gate_audit.logs.task_file import TaskFile
from gate_audit.model import Candidate, InputError, Location, Verdict
from gate_audit.model.arguments import Count, PathLike, Seconds
from gate_audit.model.errors import suggest
from gate_audit.tasks.references import is_worked_solution

Form = Literal["text", "chat", "list", "record", "folder", "path", "object"]
_SHARED_TEMPORARY = ("/tmp", "/var/tmp")
_DEVICES = ("/dev/shm", "/dev/null", "/dev/zero", "/dev/tty", "/dev/pts", "/dev/ptmx")


def open_function(
    *,
    use: str | Callable[..., Any],
    root: Path,
    tasks: PathLike | None = None,
    python: PathLike | None = None,
    timeout: Seconds = 12,
    memory_mb: Count = 4096,
    threshold: float | None = None,
    paid: bool | None = None,
    whole_file: bool = False,
    whole_environment: bool = False,
    trainer: str | None = None,
    response: str | None = None,
    form: Form | None = None,
    batched: bool | None = None,
    final_answer: bool | None = None,
    writable: Sequence[PathLike] = (),
    allow_unisolated: bool = False,
) -> Gate:
    """Load what `use` names. A rubric or a list of functions becomes their weighted sum."""
    if python and not isinstance(use, str):
        raise InputError("A function object runs in this interpreter. To use another, name it as FILE.py:NAME.")
    if trainer is not None and trainer not in adapters():
        raise InputError(f"There is no trainer '{trainer}'. {suggest(trainer, adapters())}")
    task_file = TaskFile(tasks) if tasks else None
    scratch = tempfile.mkdtemp(prefix="gate-audit-")
    folders = None if allow_unisolated else [scratch, *_temporary_folders(root), *map(os.path.abspath, writable)]
    interpreter = os.fspath(python) if python else None
    program = Program(
        Loading(
            use=use,
            root=root,
            python=interpreter,
            memory_mb=memory_mb,
            whole_file=whole_file,
            whole_environment=whole_environment,
            scratch=scratch,
            writable=folders,
        )
    )
    pinned = GateProfile(trainer=trainer, response=response, form=form, batched=batched, final_answer=final_answer)
    parts = [FunctionGate(program, part, pinned, timeout, paid, task_file) for part in range(len(program.report.parts))]
    weights = [described.weight for described in program.report.parts]
    gate = parts[0] if weights == [1] else WeightedSum(parts, weights)
    if isinstance(use, str):
        for part in parts:
            part.name = f"{use.partition(':')[0]}:{part.name}"
    gate.threshold = threshold
    return gate


def _temporary_folders(root: Path) -> list[str]:
    """A project that is itself kept in a temporary folder is not one."""
    own = (root.resolve(), Path.cwd(), Path.home())
    folders = {tempfile.gettempdir(), *_SHARED_TEMPORARY}
    return [*(folder for folder in folders if not any(path.is_relative_to(folder) for path in own)), *_DEVICES]


class FunctionGate(Gate):
    """One function of a `Program`."""

    def __init__(
        self,
        program: Program,
        part: int,
        pinned: GateProfile,
        timeout: float,
        paid: bool | None,
        tasks: TaskFile | None,
    ) -> None:
        self.program, self.part, self.timeout = program, part, timeout
        self.described = described = program.report.parts[part]
        self.name, self.code = described.name, described.code
        self.convention: Convention | None = None
        self._pinned, self._paid, self._tasks = pinned, paid, tasks
        self._before: list[Candidate] = []
        self._watch: Watch | None = None
        self._stacks: dict[str, list[Step]] = {}
        """Where the call with each response was stuck."""
        self._shapes: dict[Shape, Candidate] = {}
        """The shortest response on which each kind of result was returned."""
        if "files" in described.signature.names[:2] or folder_parameter(described.signature):
            self.judges = "files"
        if described.path:
            self.location = Location.of(described.path, described.line)

    def identity(self) -> str:
        settings = (
            self.program.loading.python,
            self.timeout,
            self.threshold,
            self._pinned,
            self._tasks and self._tasks.digest,
        )
        return f"{self.name} {self.described.digest} {self.program.report.dependencies} {settings}"

    @property
    def paid(self) -> bool:
        return "network" in self.program.seen if self._paid is None else self._paid

    @property
    def takes_many_texts(self) -> bool:
        return not (self.paid or "executes" in self.program.seen or self._before or self.code.runs_programs)

    @property
    def is_quick(self) -> bool:
        return self.takes_many_texts and not self.program.has_lost_a_batch

    def isolation(self) -> str:
        if "executes" not in self.program.seen:
            return ""
        if self.program.loading.writable is None or not landlock.version():
            return "none: the gate executes responses or starts programs, which can change your files"
        return "the responses and programs that the gate executes can write only to temporary folders and `writable`"

    def missing_modules(self) -> list[str]:
        return self.program.report.missing_modules

    def conventions(self, example: Candidate) -> list[Convention]:
        """Return the ways in which the function may expect to be called, likeliest first."""
        pinned, signature, rollout = self._pinned, self.described.signature, rollout_of(example)
        trainer = pinned.trainer or self.described.trainer
        fitting = [adapters()[trainer]] if trainer else recognised(signature)[: 1 if signature.named else None]
        found = [convention for adapter in fitting for convention in adapter.conventions(signature, rollout)]
        if pinned.response and not any(convention.response == pinned.response for convention in found):
            found = [Convention("plain", pinned.response, form) for form in ("text", "chat")]
        if not found:
            raise InputError(advice.for_unknown_response(signature, self.name))
        if is_worked_solution(example.written_reference):
            takes_it_renamed = [convention for convention in found if self._renames_reference(convention, example)]
            found += [convention._replace(final_answer=True) for convention in takes_it_renamed]
        settings = {name: value for name, value in pinned.settings().items() if name in Convention._fields}
        found = [convention._replace(**settings) for convention in found]
        return sorted(dict.fromkeys(found), key=lambda convention: bool(convention.departure))

    def _renames_reference(self, convention: Convention, example: Candidate) -> bool:
        """A gate that takes the reference under another name than the row has is used after a step that makes it."""
        binding = self.binding(convention, example)
        is_own = "reward_model" in example.fields or any(map(binding.field_for, binding.references))
        return binding.takes_reference and not is_own

    def binding(self, convention: Convention, example: Candidate) -> Binding:
        return Binding(adapters()[convention.trainer], self.described.signature, convention, rollout_of(example).row)

    def variants(self, example: Candidate) -> list[Gate]:
        conventions = self.conventions(example)
        ordered = sorted(conventions, key=lambda convention: convention != self.convention)
        return [self._with(convention=convention, _shapes={}) for convention in ordered]

    def learn_calling(self, examples: Sequence[Candidate]) -> str:
        if self.convention:
            return ""
        examples = list(map(self._joined, examples))
        conventions = self.conventions(examples[0])
        with closing(Session(self.program, self.part, self.timeout)) as session:
            found = best_convention(self, conventions, examples, lambda *call: self.reply(session, *call).verdict)
        self.convention = found or self.convention
        is_unclear = not found and len({convention.response for convention in conventions}) > 1
        return (
            advice.for_unknown_response(self.described.signature, self.name)
            if is_unclear and self.described.signature.named
            else ""
        )

    def learn_code(self, example: Candidate) -> None:
        example = self._joined(example)
        if example.reference and not example.text:
            example = example.saying(usual_formats()[0].response(example.reference))
        with closing(Session(self.program, self.part, self.timeout)) as session:
            reply = self.reply(session, self.convention or self.conventions(example)[0], example, code=True)
        if reply.code:
            self.code = replace(reply.code, runs_programs=self.code.runs_programs, sources=self.code.sources)
        if not reply.seen:  # What a response has imported must stay in its confined worker.
            self.program.preload(reply.libraries)

    def profiles(self) -> list[GateProfile]:
        if not self.convention:
            return []
        trainer, response, form, batched, *_ = self.convention
        settled = {"trainer": trainer, "response": response, "form": form, "batched": batched}
        return [GateProfile(**settled, final_answer=self.convention.final_answer, departure=self.convention.departure)]  # type: ignore[arg-type]

    def misfits(self, example: Candidate, is_users: bool) -> list[Misfit]:
        is_named = bool(self._pinned.trainer or self.described.trainer)
        return misfits_of(self, example, self._shapes, is_named=is_named, is_users=is_users)

    def explain(self, candidate: Candidate) -> str:
        convention = self.convention or self.conventions(candidate)[0]
        with closing(Session(self.program, self.part, self.timeout)) as session:
            reply = self.reply(session, convention, candidate, explain=True)
        outcome = f"It returned: {reply.returned}" if reply.returned else f"It failed: {reply.verdict.evidence}"
        binding = self.binding(convention, candidate)
        fields = [*(binding.references or ["reference"]), *candidate.fields]
        return advice.for_failed_call(
            self.name, self.described.signature.name, reply.arguments, reply.printed, outcome, fields
        )

    def takes_reference(self, example: Candidate) -> bool:
        return self.binding(self.convention or self.conventions(example)[0], example).takes_reference

    def takes_messages(self) -> bool:
        convention = self.convention
        return bool(convention and (convention.form == "chat" or convention.trainer in ("inspect", "verifiers")))

    def varied(self, *, thread: Thread | None = None, after_in_batch: Candidate | None = None) -> Gate | None:
        convention = self.convention
        if convention and after_in_batch and convention.batched and adapters()[convention.trainer].mixes_tasks:
            return self._with(_before=[after_in_batch])
        # Of a known trainer, it is known on which thread it calls.
        if convention and thread == "other" and convention.trainer == "plain":
            return self._with(convention=convention._replace(threaded=True))
        if convention and thread == "main" and convention.threaded:
            return self._with(convention=convention._replace(threaded=False))
        return None

    @contextmanager
    def tracing_session(self) -> Iterator[TracingJudge]:
        def judge(candidate: Candidate) -> tuple[Verdict, list[Step]]:
            convention = self.convention or self.conventions(candidate)[0]
            reply = self.reply(session, convention, candidate, steps=self.code.paths)
            return reply.verdict, reply.steps

        with closing(Session(self.program, self.part, self.timeout)) as session:
            yield judge

    def watched(self, *, is_endless: bool = False) -> Gate:
        return self._with(_watch=Watch(self, is_endless)) if self.convention else self

    def stuck_at(self, candidate: Candidate) -> list[Step]:
        return [step for step in self._stacks.get(candidate.text, []) if step.path in self.code.paths]

    def waiting(self, seconds: float) -> Gate:
        return self._with(timeout=max(seconds, self.timeout))

    def _with(self, **changes: Any) -> Self:
        view = copy.copy(self)
        vars(view).update(changes)
        return view

    @contextmanager
    def session(self) -> Iterator[Judge]:
        if self._watch:
            with self._watch.session(self._stacks) as judge:
                yield judge
            return
        with closing(Session(self.program, self.part, self.timeout)) as session:
            yield lambda candidate: self._judge(session, candidate)

    @contextmanager
    def batch_session(self) -> Iterator[BatchJudge]:
        if self._watch:
            with super().batch_session() as judge:
                yield judge
            return
        with closing(Session(self.program, self.part, self.timeout)) as session:
            yield lambda candidates: self._judge_batch(session, candidates)

    def _judge_batch(self, session: Session, candidates: Sequence[Candidate]) -> Iterator[Verdict]:
        """One message to the worker serves for many, since it costs more than a simple call. The rest go singly."""
        while self.convention and self.takes_many_texts and len(candidates) > 1:
            joined = list(map(self._joined, candidates))
            # Each is pickled apart, so that a call that changes its row changes no other's.
            rollouts = [pickle.dumps(tuple(rollout_of(candidate))) for candidate in joined]
            reply = session.call(tuple(self.convention), rollouts)
            for shape, places in reply.shapes:
                for place in places:
                    self._note(shape, joined[place])
            if reply.verdict.status != "none":
                self.program.has_lost_a_batch = True
            yield from reply.verdicts
            candidates = candidates[len(reply.verdicts) :]
            if reply.seen or not reply.verdicts:
                break
        yield from (self._judge(session, candidate) for candidate in candidates)

    def _note(self, shape: Shape, candidate: Candidate) -> None:
        """Keep the shortest response on which this kind of result was returned."""
        known, text = self._shapes.get(shape), candidate.text
        if known is None or (len(text), text, candidate.task) < (len(known.text), known.text, known.task):
            self._shapes[shape] = candidate

    def request(self, candidate: Candidate, convention: Convention | None = None) -> tuple[Any, ...]:
        """Return the convention and the batch, as a worker is sent them."""
        convention = convention or self.convention or self.conventions(candidate)[0]
        return tuple(convention), [tuple(rollout_of(member)) for member in (*self._before, candidate)]

    def reply(self, session: Session, convention: Convention, candidate: Candidate, **extras: Any) -> Reply:
        reply = session.call(*self.request(candidate, convention), extras)
        if reply.need and reply.need.kind == "reference":
            return replace(reply, verdict=NO_REFERENCE, need=None)
        if reply.need:
            lacking = advice.for_need(reply.need, self.name, candidate.fields)
            return replace(reply, verdict=Verdict("error", cause="absent", evidence=lacking))
        return reply

    def _joined(self, candidate: Candidate) -> Candidate:
        return self._tasks.joined(candidate) if self._tasks else candidate

    def _judge(self, session: Session, candidate: Candidate) -> Verdict:
        """Until a convention is known, the first under which the function answers is kept."""
        candidate, failures = self._joined(candidate), []
        for convention in [self.convention] if self.convention else self.conventions(candidate):
            reply = self.reply(session, convention, candidate)
            if reply.verdict.status == "timeout" or reply.verdict is NO_REFERENCE:
                return reply.verdict
            if reply.shape and (reply.verdict.status != "error" or self.convention):
                self._note(reply.shape, candidate)
            if reply.verdict.status != "error":
                self.convention = convention
                return reply.verdict
            failures.append(reply)
        if failures[0].need:
            raise InputError(f"The gate '{self.name}' cannot be called. {failures[0].verdict.evidence}")
        return failures[0].verdict

    def close(self) -> None:
        self.program.close()


def rollout_of(candidate: Candidate) -> Rollout:
    """The field that the response was read from is no part of the task, whatever it is called."""
    row = candidate.fields
    if candidate.response_field in row:
        row = {name: value for name, value in row.items() if name != candidate.response_field}
    reference = candidate.reference if candidate.written_reference is None else candidate.written_reference
    return Rollout(
        candidate.task,
        candidate.prompt,
        candidate.said,
        candidate.messages,
        candidate.files,
        reference,
        candidate.reference,
        row,
    )
