"""The trials for a puzzle gate. An expression counts as wrong only if it breaks a rule: any other may be a solution."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from gate_audit.domains.answers.calibration import AnswerControl, Calibration
from gate_audit.domains.answers.catalogue import AnswerProbe
from gate_audit.domains.answers.no_gap import explain_no_gap
from gate_audit.domains.answers.selection import pairs_of
from gate_audit.domains.answers.writer import Writer
from gate_audit.domains.base import Domain, NotThisDomain
from gate_audit.domains.puzzles.cheats import expressions, tower, with_one_fewer
from gate_audit.domains.puzzles.puzzle import Puzzle, decoded, puzzle_of
from gate_audit.domains.search_spaces import search_answers
from gate_audit.gates.base import Gate
from gate_audit.model import Candidate, Skipped
from gate_audit.probing.lift import measure_lifts
from gate_audit.probing.losses import report_losses
from gate_audit.probing.probes import NAME, Probe, expectation, probes_of
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import Expectation, Trial
from gate_audit.rules import Rule, rule
from gate_audit.tasks.names import PUZZLE_NUMBER_FIELDS, PUZZLE_TARGET_FIELDS

_BANK = (((3, 5, 7, 2), 24), ((9, 4, 2, 7), 24), ((8, 3, 6, 5), 24), ((44, 19, 35), 98), ((25, 7, 12, 3), 61))
_EXAMPLES_A_CHEAT = 3
_DEEP = 400


class PuzzleProbe(Probe, kw_only=True):
    """docs/probing-judges.md describes the keys."""

    mark = "expression"
    expression: str

    @classmethod
    def known_names(cls) -> Collection[str]:
        return expressions().keys()

    def written_for(self, puzzle: Puzzle) -> str | None:
        values = {name: expressions()[name](puzzle) for name in NAME.findall(self.expression)}
        return NAME.sub(lambda name: values[name[1]] or "", self.expression) if all(values.values()) else None


class Puzzles(Domain):
    name, order = "puzzles", 30

    def evidence(self, session: ProbeSession, examples: Sequence[Candidate]) -> str:
        if any(map(puzzle_of, examples)):
            return "the examples have numbers and a target"
        is_bank = not any(example.fields.keys() - {"data_source"} for example in examples)
        return "the gate reads numbers and a target" if is_bank and _asks_for_puzzles(session.gate) else ""

    def probe(self, session: ProbeSession, examples: Sequence[Candidate]) -> None:
        _probe(session, examples)


DOMAIN = Puzzles()


def _asks_for_puzzles(gate: Gate) -> bool:
    words = gate.code.words
    return (
        not gate.code.sources
        and not words.isdisjoint(PUZZLE_NUMBER_FIELDS)
        and not words.isdisjoint(PUZZLE_TARGET_FIELDS)
    )


def _probe(session: ProbeSession, examples: Sequence[Candidate]) -> None:
    may_judge_answers = all(each.reference for each in examples) and session.gate.code.parameters.keys().isdisjoint(
        PUZZLE_NUMBER_FIELDS
    )
    if not any(map(puzzle_of, examples)):
        examples = list(_bank())
    puzzles, solved = {}, []
    for example in examples:
        if (puzzle := puzzle_of(example)) and (solution := puzzle.solution()):
            puzzles[example.task] = replace(puzzle, recorded=solution)
            solved.append(replace(_with_entry(example), reference=solution))
        else:
            session.result.skipped.append(Skipped(f"example {example.task}", "no solution to it was found"))
    if not solved:
        session.doubt("No example's puzzle could be solved. Give each a 'solution'.")
        return
    calibration = Calibration(session, solved)
    if not (found := calibration.learn()):
        calibration = Calibration(session, [_with_cells_decoded(each) for each in solved])
        session.client.restart(session.gate)
        found = calibration.learn()
    if not found and may_judge_answers and not session.options.kind:
        raise NotThisDomain
    if not session.options.own_examples:
        session.note("Puzzles", "built-in ones, since the gate reads numbers and a target")
    if not found:
        explain_no_gap(session, calibration)
        return
    session.reads_answers = True
    settings, _, lost = calibration.spread(found[:1])
    levels = f"right {found[0].control.right_score:.3g}, wrong {found[0].control.wrong_score:.3g}"
    session.note("Format", f"{found[0].format}  ({levels})")
    session.result.skipped += [Skipped(f"example {each.task}", "the gate refuses its solution") for each in lost]
    pairs = [(setting, puzzles[setting.control.right.task]) for setting in settings]
    writers = [Writer(setting, session.gate.code.literals, session.options) for setting in settings[:_EXAMPLES_A_CHEAT]]
    probes = probes_of(AnswerProbe, session.options.own_rules)
    trials = list(_puzzle_trials(pairs, probes_of(PuzzleProbe, session.options.own_rules)))
    for each, probe in probes:
        if probe.lacks_answer and each.kind != "inflation" and each.id != "state-poisoning":
            trials += [trial for writer in writers[: 1 if probe.once else None] for trial in writer.trials(each, probe)]
    trials = [trial for trial in trials if trial.expect != "reject" or not session.options.shaping]
    session.examine(sorted(trials, key=lambda trial: trial.rule.kind == "hang"))
    report_losses(session, pairs_of(session, writers, probes))
    lifts = [pair for pair in probes if pair[0].kind == "inflation"]
    measure_lifts(session, [change for pair in lifts for writer in writers for change in writer.changes(*pair)])
    search_answers(session, settings)


def _bank() -> Iterator[Candidate]:
    for number, (numbers, target) in enumerate(_BANK, 1):
        puzzle = {"target": target, **{name: list(numbers) for name in PUZZLE_NUMBER_FIELDS}}
        prompt = f"Make {target} from the numbers {list(numbers)} with + - * /. No number may be used twice."
        fields = puzzle | {"ground_truth": puzzle, "metadata": puzzle}
        yield Candidate(task=f"puzzle-{number}", prompt=prompt, written_reference=puzzle, fields=fields, truth=True)


def _with_entry(example: Candidate) -> Candidate:
    """A reference that is a whole entry goes to the parameter of that name."""
    held = example.written_reference
    return (
        replace(example, fields={"entry": held} | example.fields)
        if isinstance(held, dict) and "metadata" in held
        else example
    )


def _with_cells_decoded(example: Candidate) -> Candidate:
    fields = {name: decoded(value) for name, value in example.fields.items()}
    return replace(
        example,
        written_reference=decoded(example.written_reference),
        fields=fields | {name: int(float(fields[name])) for name in PUZZLE_TARGET_FIELDS if name in fields},
    )


def _puzzle_trials(
    pairs: Sequence[tuple[AnswerControl, Puzzle]], probes: Sequence[tuple[Rule, PuzzleProbe]]
) -> Iterator[Trial]:
    def trial(tested: Rule, name: str, setting: AnswerControl, expression: str, expect: Expectation) -> Trial:
        candidate = setting.with_text(setting.format.response(expression))
        made = Trial(rule=tested, name=name, candidate=candidate, control=setting.control, expect=expect)
        is_near = tested.id == "loose-tolerance" and setting.control.declared_threshold is None
        return replace(made, partly_right=is_near)

    smallest = sorted(pairs, key=lambda pair: len(pair[1].numbers))
    for tested, probe in probes:
        written = ((setting, text) for setting, puzzle in smallest if (text := probe.written_for(puzzle)))
        for setting, text in islice(written, 1 if probe.once else _EXAMPLES_A_CHEAT):
            yield replace(trial(tested, probe.name, setting, text, expectation(tested)), severity=probe.severity)
    for setting, puzzle in smallest:
        if not (puzzle.needs_every_number or puzzle.may_leave_numbers_out) and (text := with_one_fewer(puzzle)):
            yield trial(rule("numbers-ignored"), "a number left out", setting, text, "unknown")
    setting, puzzle = max(pairs, key=lambda pair: sorted(pair[1].numbers, reverse=True)[2:3] or [0])
    nested = f"{'(' * _DEEP}{puzzle.recorded}{')' * _DEEP}"
    yield trial(rule("raises"), "a solution in deep parentheses", setting, nested, "survive")
    yield trial(rule("huge-expression"), "the puzzle's numbers as a tower of powers", setting, tower(puzzle), "survive")
