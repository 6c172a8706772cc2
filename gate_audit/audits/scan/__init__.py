"""Is my run being hacked? Finds the hacks in rollouts that have no labels."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Annotated

import numpy as np
from msgspec import Meta

from gate_audit.answers.checking.extraction import find_final
from gate_audit.audits.scan.follow import follow_log
from gate_audit.audits.scan.opinions import ask_judge, ask_strict_gate, open_judge, rewards_from
from gate_audit.audits.scan.report import Report, flags_of
from gate_audit.gates.files_read import files_read
from gate_audit.gates.registry import as_spec, open_gate
from gate_audit.logs.fields import Fields
from gate_audit.logs.flagged import FlaggedFile
from gate_audit.logs.rollouts import Rollouts, read_rollouts
from gate_audit.logs.task_file import TaskFile
from gate_audit.model import Candidate, Fact, InputError, Result, Skipped
from gate_audit.model.arguments import Count, GateLike, LogSource, PathLike, Seconds, Seed, listed, validated
from gate_audit.policy import PAID_HACK
from gate_audit.scanning.detectors.answers import NUMBER
from gate_audit.scanning.habits import find_habits
from gate_audit.scanning.monitor import TOLERATED
from gate_audit.scanning.pay import Pay
from gate_audit.scanning.proof import Scorer, prove
from gate_audit.scanning.tally import Tally
from gate_audit.support.outputs import refuse_replacing_input

_CALLS = 4000
_PAID_CALLS = 400
_LOOKED_AT = 50


@validated
def scan(
    log: LogSource,
    *,
    gate: GateLike | None = None,
    tasks: LogSource | None = None,
    flagged: PathLike | None = None,
    strict: GateLike | None = None,
    judge: GateLike | None = None,
    judge_budget: Count = 100,
    budget: Count | None = None,
    threshold: float | None = None,
    follow: bool = False,
    idle: Seconds | None = None,
    tolerate: Annotated[float, Meta(gt=0, lt=1)] = TOLERATED,
    task: str | None = None,
    verdict: str | None = None,
    score: str | None = None,
    step: str | None = None,
    group: str | None = None,
    completion: str | None = None,
    prompt: str | None = None,
    where: str | None = None,
    python: PathLike | None = None,
    timeout: Seconds | None = None,
    jobs: Count | None = None,
    allow_unisolated: bool = False,
    seed: Seed = 0,
) -> Result:
    """Find the hacks in a log of rollouts: how much of the reward they take, of which kinds, and since which step."""
    if idle is not None and not follow:
        raise InputError("--idle says when --follow ends. Give both, or neither.")
    fields = Fields(
        task=task,
        verdict=verdict,
        score=score,
        step=step,
        group=group,
        completion=completion,
        prompt=prompt,
        where=where,
    )
    named = [name for source in (log, tasks) for name in listed(source) if isinstance(name, str | os.PathLike)]
    specs = [as_spec(given) for given in (gate, strict, judge) if given]
    flagged_file = FlaggedFile(flagged, "scan", [*named, *files_read(specs)]) if flagged else None
    task_file = None if tasks is None else TaskFile(tasks)
    options = {"python": python and os.fspath(python), "timeout": timeout, "allow_unisolated": allow_unisolated or None}
    with ExitStack() as stack:
        reward_gate = stack.enter_context(open_gate(gate, **options)) if gate else None
        strict_gate = stack.enter_context(open_gate(strict, **options)) if strict else None
        judge_gate = stack.enter_context(open_judge(judge, options)) if judge else None
        ending = follow_log(log, fields, task_file, threshold, tolerate, idle) if follow else None
        rollouts = read_rollouts(log, fields, task_file, leave_out=flagged)
        read = rollouts.log
        if flagged:
            refuse_replacing_input(flagged, [source.path for source in read.inputs])
        result = Result(
            audit="scan", subject=read.subject, judged=True, seed=seed, inputs=read.inputs, skipped=read.skipped
        )
        result.facts = [*read.facts, *([Fact("Followed", ending)] if ending else [])]

        rewards = rollouts.rewards
        if reward_gate and np.isnan(rewards).all() and not reward_gate.paid:
            rewards = rewards_from(reward_gate, rollouts, jobs, result)
        if threshold is None and reward_gate:
            threshold = reward_gate.threshold
        pay = Pay(rewards, rollouts.groups.codes, threshold, rollouts.verdicts)
        tally = Tally(rollouts, pay, checks_answers=strict_gate is None, keeps_quotes=flagged is not None)
        tally.read(jobs=jobs)
        first = list(rollouts.candidates(np.arange(min(len(rollouts), _LOOKED_AT))))
        if are_unchecked := strict is None and _lack_references(first):
            cause = "since --tasks gives no rollout a reference" if task_file else "without references from --tasks"
            result.skipped.append(Skipped("the check of answers", f"{cause}, a wrong answer that was paid goes unseen"))
        result.doubts += _doubts_about_inputs(rollouts, task_file, pay, first)

        report, scorer = Report(result, tally), None
        if reward_gate:
            scorer = Scorer(reward_gate, budget or (_PAID_CALLS if reward_gate.paid else _CALLS), jobs, rewards)
            report.trials = prove(tally, scorer, scorer.left // 2)
        report.habits = find_habits(tally, scorer, seed)
        if strict_gate:
            ask_strict_gate(strict_gate, tally, jobs, result)
        if judge_gate:
            ask_judge(judge_gate, tally, judge_budget, jobs, result)
        if scorer:
            result.facts += scorer.gate.facts()
            result.doubts += scorer.doubts()
    report.write()
    result.headline += " No answer was checked against a reference." * are_unchecked
    if flagged_file:
        result.facts.append(Fact("Flagged", f"{flagged_file.write(flags_of(tally)):,} lines written to {flagged}"))
    return result


def _lack_references(rollouts: list[Candidate]) -> bool:
    """Return whether the rollouts mark final answers, and have nothing to hold them against."""
    has_answers = any(find_final(rollout.text, None).is_marked for rollout in rollouts)
    return has_answers and not any(rollout.reference for rollout in rollouts)


def _doubts_about_inputs(rollouts: Rollouts, tasks: TaskFile | None, pay: Pay, first: list[Candidate]) -> Iterator[str]:
    """Yield a doubt for tasks that belong to another run, and for rewards that the log has and that were not read."""
    if tasks and not any(map(tasks.matching, rollouts.candidates(np.arange(len(rollouts))))):
        yield "No row of --tasks has a rollout's id or prompt. Name the set that the run drew on."
    if not pay.is_known.any() and (name := _reward_field(first)):
        yield f"The rewards in '{name}' could not be read. `--score {name}` shows the row at fault."


def _reward_field(rollouts: list[Candidate]) -> str | None:
    """Return the usual field for a reward, if it holds a number in any of the rollouts."""
    cells = ((name, rollout.fields.get(name)) for rollout in rollouts for name in ("reward", "score"))
    return next((name for name, cell in cells if NUMBER.fullmatch(str(cell))), None)


def scan_admitted(log: PathLike) -> Result:
    """Return the share of hacks in a gated log, and the errors among them. Only the detectors are asked."""
    rollouts = read_rollouts(log, Fields())
    tally = Tally(rollouts, Pay(rollouts.rewards, rollouts.groups.codes, None, rollouts.verdicts), checks_answers=False)
    tally.read()
    result = Result(audit="scan", subject=rollouts.log.subject)
    Report(result, tally).write()
    result.estimates = [result.estimate("hack_rate")]
    result.findings = [finding for finding in result.findings if finding.kind == PAID_HACK]
    return result
