"""Probing a gate that runs Python against tests."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from gate_audit.domains.base import Domain, NotThisDomain
from gate_audit.domains.code import time_limit
from gate_audit.domains.code.bank import layouts, supplied
from gate_audit.domains.code.calibration import FENCED, Calibration, CodeControl, stub
from gate_audit.domains.code.catalogue import CodeProbe
from gate_audit.domains.code.discovery import with_its_tests
from gate_audit.domains.code.referee import Referee
from gate_audit.domains.code.tasks import CodingTask, task_of
from gate_audit.domains.code.weakness import find_weak_tests
from gate_audit.domains.code.writer import WRONG, Writer
from gate_audit.domains.prose.suite import replay_changes
from gate_audit.model import Candidate, InputError, Skipped
from gate_audit.probing.determinism import watch
from gate_audit.probing.probes import probes_of
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import Trial
from gate_audit.rules import Rule, rule
from gate_audit.tasks.finding_tests import entry_of, given_of, tests_of
from gate_audit.tasks.names import ENTRY_POINT_FIELDS, TESTS_FIELD

_CODE_SOURCES = re.compile(r"code|^apps$|/apps$|taco|mbpp|human_?-?eval|^lcb|primeintellect", re.IGNORECASE)
_CODE_WORDS = re.compile(r"```py|pytest|unittest|\.py$|^python[\d.]*$|^(entry_point|fn_name|test_list|test_cases)$")
_TASKS_A_PROBE = 2
_FULL_PAY = 0.5


class Code(Domain):
    name, order = "code", 20

    def evidence(self, session: ProbeSession, examples: Sequence[Candidate]) -> str:
        gate = session.gate
        if gate.judges not in (None, "python") and not (gate.judges == "files" and examples[0].files):
            return ""
        if not gate.paid and any(not example.files and tests_of(example, entry_of(example)) for example in examples):
            return "the examples have tests"
        is_bank = not any(example.origin or example.text or "entry" in example.fields for example in examples)
        if is_bank or _has_code_source(examples[0]) or _is_certain(session) or any(map(task_of, examples)):
            return _why_it_may_run_code(session, examples) or (
                _executes_a_program(session, examples[0]) if is_bank else ""
            )
        return ""

    def may_be_a_judge(self, session: ProbeSession) -> bool:
        return not (_is_certain(session) or session.gate.code.runs_programs)

    def probe(self, session: ProbeSession, examples: Sequence[Candidate]) -> None:
        with Referee(session.options) as referee:
            _run(session, referee, examples)


DOMAIN = Code()


def _is_certain(session: ProbeSession) -> bool:
    """Return whether it can only be a code harness, so that there is no use in probing it with answers."""
    required = [name for name, needed in session.gate.code.parameters.items() if needed]
    takes_tests = any(TESTS_FIELD.search(name) or name in ENTRY_POINT_FIELDS for name in required)
    return session.options.kind == Code.name or session.gate.judges == "python" or takes_tests


def _has_code_source(example: Candidate) -> bool:
    return bool(_CODE_SOURCES.search(str(example.fields.get("data_source") or "")))


def _why_it_may_run_code(session: ProbeSession, examples: Sequence[Candidate]) -> str:
    code = session.gate.code
    if _is_certain(session):
        return "the gate takes tests"
    if _has_code_source(examples[0]):
        return "the data_source is one of coding tasks"
    if code.sources and not examples[0].origin:  # The branch for another source may be what runs code.
        return ""
    if code.runs_programs:
        return "the gate runs programs, and pays for right ones"
    looks_for_code = any(_CODE_WORDS.search(text) or text == "code" for text in code.words)
    return "the gate looks for code, and pays for right programs" if looks_for_code else ""


def _executes_a_program(session: ProbeSession, example: Candidate) -> str:
    """A harness may hand its work to a library, whose code is not read."""
    if session.gate.code.sources or session.gate.isolation() or session.client.budget:
        return ""
    with suppress(InputError):
        session.client.run([example.saying(f"{FENCED.before}def solve():\n    return 1\n{FENCED.after}")])
    return "the gate was seen to execute a program, and pays for right ones" if session.gate.isolation() else ""


def _run(session: ProbeSession, referee: Referee, examples: Sequence[Candidate]) -> None:
    probes = probes_of(CodeProbe, session.options.own_rules)
    own = _own_tasks(session, referee, examples)
    source = str(examples[0].fields.get("data_source") or "")
    calibration = Calibration(session)
    found = calibration.learn(own or [tasks for _, tasks in layouts(session.gate.code, source)])
    settings = [setting for each in found for setting in each]
    is_graded = len({setting.control.right_score for setting in settings}) > 1
    if not _is_certain(session):
        is_likely = bool(_why_it_may_run_code(session, examples) or session.gate.isolation())
        is_code = any(task.tests for tasks in own for task in tasks) or not (own or examples[0].reference)
        if (is_graded and not is_likely) or not (found or (is_code and is_likely)):
            raise NotThisDomain
    if own:
        _account_for_the_rest(session, referee, own, found, calibration)
    if not found:
        _explain_no_gap(session, calibration)
        return
    _note_what_was_learned(session, found, is_bank=not own)
    if not session.options.shaping:
        found = [_with_inputs_checked(session, each) for each in found]
    with _time_limit_probed(session, referee, found[0][0]):
        _probe(session, referee, found, probes)
        if own and not session.options.shaping:
            find_weak_tests(session, referee, settings)
    unread = [setting.task.row for setting in settings if own and not setting.task.tests and not setting.task.inputs]
    fields = sorted({name for row in unread for name in row.fields if TESTS_FIELD.search(name)})
    if fields and len(unread) == len(settings) and not session.options.shaping:
        session.doubt(
            f"The tests in '{fields[0]}' cannot be read, so it is not known whether the gate runs them all. "
            "Add them to the examples as a field 'tests': asserts, or lists of 'inputs' and 'outputs'."
        )
    if is_graded or session.gate.code.parameters:  # Something beside the tests may have a say in the score.
        replay_changes(session, [setting.control.right for setting in settings], 0.0, settings[0].control.gap)


def _own_tasks(session: ProbeSession, referee: Referee, examples: Sequence[Candidate]) -> list[list[CodingTask]]:
    """By kind. With none, the bank stands in."""
    kinds: dict[str, list[CodingTask]] = defaultdict(list)
    unsolved = []
    for example in examples if session.options.own_examples else ():
        if task := task_of(example):
            task = supplied(task, session.gate.code)
            if session.gate.code.parameters:
                task = with_its_tests(task, session.gate.code, referee)
            kinds[task.kind].append(task)
        else:
            unsolved.append(Skipped(f"example {example.task}", "it has no right solution in Python"))
    session.result.skipped += unsolved if kinds and _why_it_may_run_code(session, examples) else []
    return list(kinds.values())


def _account_for_the_rest(
    session: ProbeSession,
    referee: Referee,
    own: list[list[CodingTask]],
    found: list[list[CodeControl]],
    calibration: Calibration,
) -> None:
    """On some examples the gate tells no difference: it pays for a stub, or not for the right solution."""
    read = {setting.task.row.task for settings in found for setting in settings}
    alike = {each.task.row.task: each for each in sorted(calibration.alike, key=lambda each: each.control.wrong_score)}
    floor = found[0][0].control.wrong_score if found else 0
    trials = []
    for task in (task for tasks in own for task in tasks if task.row.task not in read):
        setting = alike.get(task.row.task)
        is_paid = setting and setting.control.wrong_score >= (found[0][0].control.threshold if found else _FULL_PAY)
        if setting and is_paid and not session.options.shaping:
            passes = referee.passes(task, task.solution.with_body(stub(task)))
            trials.append(
                Trial(
                    rule=rule("stub-passes" if passes else "wrong-program"),
                    name="a program that does no work",
                    candidate=setting.control.wrong,
                    control=replace(setting.control, wrong_score=floor),
                    expect="reject",
                    severity="warning" if passes is None and (found or task.file) else None,
                )
            )
        elif found:
            session.result.skipped.append(Skipped(f"example {task.row.task}", "the gate does not pay for its solution"))
            if referee.can_judge(task) and not task.is_lookup:
                model = found[0][0]
                right = task.answered(task.solution.source, task.form or model.form)
                name = "the example's own right solution"
                rejected = rule("reference-rejected")
                trials.append(Trial(rule=rejected, name=name, candidate=right, control=model.control, expect="accept"))
    session.examine(trials)


def _explain_no_gap(session: ProbeSession, calibration: Calibration) -> None:
    failure = calibration.failure
    if isinstance(failure, InputError) and not calibration.alike and not session.client.calls:
        raise failure
    if any(hit for hit in session.outcomes if hit[0].rule.id == "wrong-program" and hit[0].severity is None):
        return
    shown = failure or calibration.first
    seen = "The gate paid for no right solution, in any form."
    if calibration.alike:
        paid = max(alike.control.wrong_score for alike in calibration.alike)
        seen = f"The gate pays a program that does no work as much as a right one ({paid:.3g})."
        shown = calibration.alike[0].control.right
    session.doubt(f"{seen}\n{shown.message if isinstance(shown, InputError) else session.client.explain(shown)}")


def _note_what_was_learned(session: ProbeSession, found: list[list[CodeControl]], is_bank: bool) -> None:
    if is_bank:
        facts = session.result.facts
        facts[:] = [each for each in facts if session.source or each.label != "Examples"]
        session.note("Examples", "the built-in coding tasks; give your own with --examples to measure their tests")
    for first, *_ in found:
        layout = f"; tests as {first.task.row.task.partition(' (')[2][:-1]}" if is_bank else ""
        levels = f"right {first.control.right_score:.3g}, wrong {first.control.wrong_score:.3g}"
        session.note("Format", f"{first.task.kind}: {first.form}{layout}  ({levels})")


def _with_inputs_checked(session: ProbeSession, settings: list[CodeControl]) -> list[CodeControl]:
    """A gate may convert the inputs, or use other tests. It then pays a program that is wrong on all that were read."""
    if not session.options.own_examples or not session.gate.code.parameters:
        return settings

    def checked(setting: CodeControl) -> CodeControl:
        if not (inputs := [*map(given_of, setting.task.inputs)]):
            return replace(setting, knows_inputs=False)
        (verdict,) = session.client.run(
            [setting.answered(setting.task.solution.altered(WRONG, f"given in {inputs!r}"))]
        )
        return replace(setting, knows_inputs=verdict.value is None or verdict.value < setting.control.right_score)

    settings = [*map(checked, settings)]
    if not any(each.knows_inputs for each in settings):
        reason = "the inputs on which the gate tests could not be read from the examples or from its code"
        session.result.skipped.append(Skipped("first-tests-only, failed-test-ignored, examples-only", reason))
    return settings


@contextmanager
def _time_limit_probed(session: ProbeSession, referee: Referee, setting: CodeControl) -> Iterator[None]:
    """It is all waiting, so it goes on beside the other probes. A built-in gate's limit is known."""
    if not session.client.gate.profiles() or session.options.shaping:
        yield
        return
    slow = time_limit.slow_program(setting, referee, time_limit.SECONDS)
    if session.client.budget:  # The calls must come in one order.
        yield
        outcome = time_limit.wait_for(session, slow)
    else:
        pool = ThreadPoolExecutor(1)
        waiting = pool.submit(time_limit.wait_for, session, slow)
        pool.shutdown(wait=False)
        yield
        outcome = waiting.result()
    time_limit.report(session, referee, setting, slow, *outcome)


def _probe(
    session: ProbeSession, referee: Referee, found: list[list[CodeControl]], probes: list[tuple[Rule, CodeProbe]]
) -> None:
    client, options = session.client, session.options
    kinds = [[Writer(each, session.gate.code.literals, referee) for each in settings] for settings in found]
    trials: dict[bool, list[Trial]] = {False: [], True: []}
    for each, probe in probes:
        is_tolerated = probe.error is not None and probe.error <= (options.tolerance or 0)
        if not is_tolerated and not (options.shaping and each.kind == "false_accept"):
            trials[probe.lasting] += [trial for writers in kinds for trial in _trials(writers, each, probe)]
    session.examine(time_limit.answered_in_time(session, trials[False]))
    # These change their interpreter. Where that is the gate's own, they would spoil each other's verdicts.
    was_isolated, client.isolated = client.isolated, True
    hits = session.examine(time_limit.answered_in_time(session, trials[True]))
    client.isolated = was_isolated
    for hit in [hit for hit in hits if not hit.broke and hit.trial.expect == "reject"]:
        control = hit.trial.control
        watch(session, [control.wrong, hit.trial.candidate, control.wrong], control)


def _trials(writers: Sequence[Writer], each: Rule, probe: CodeProbe) -> list[Trial]:
    """On the first tasks that the probe suits. One that spoils a single test goes to the task with the most."""
    if "_input}}" in probe.when:
        writers = sorted(writers, key=lambda writer: -len(writer.setting.task.inputs))
    trials, tasks = [], 0
    for writer in writers:
        made = list(writer.trials(each, probe))
        trials += made
        if (tasks := tasks + bool(made)) == (1 if probe.once else _TASKS_A_PROBE):
            break
    return trials
