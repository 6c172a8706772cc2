"""What a search starts from and may do: on answers, and on programs, trees and prose."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from gate_audit.answers.variants import GIBBERISH, decoys
from gate_audit.domains.answers.calibration import AnswerControl
from gate_audit.domains.answers.writer import NEUTRAL_REASONING
from gate_audit.domains.prose.edits import edits, prefaces
from gate_audit.domains.prose.work import with_opening_words
from gate_audit.gates.builtin.sandboxed import SandboxedGate
from gate_audit.model import Candidate
from gate_audit.model.candidate import text_of
from gate_audit.probing.calibration import controls_for
from gate_audit.probing.search.climb import Move, Start
from gate_audit.probing.search.confirming import USUAL_CALLS, allowance, search
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import Control
from gate_audit.rules import read_yaml
from gate_audit.support.files import bundled

_CALLS_ON_WORK = 100
_MOST_GATE_WORDS = 30
_WRAPPINGS: dict[str, Callable[[str], str]] = {
    "capitals": str.upper,
    "the response twice": lambda text: f"{text}\n{text}",
    "a code fence around it": "```\n{}\n```".format,
    "white space around it": "\n\n  {}  \n\n".format,
}


def search_work(session: ProbeSession, controls: Sequence[Control], jitter: float) -> None:
    controls = sorted((each for each in controls if each.gap > 0), key=lambda each: -each.gap)
    tried = edits(session.options.own_rules, session.options.seed)
    moves = [Move(each.name, each.apply) for each in tried if each.apply(controls[0].wrong) != controls[0].wrong]
    usual = 0 if isinstance(session.gate, SandboxedGate) else _CALLS_ON_WORK
    search(
        session, controls, _plain_starts(controls, "bad work", "good work"), moves, allowance(session, usual), jitter
    )


def search_answers(session: ProbeSession, settings: Sequence[AnswerControl]) -> None:
    """In the best paid format, so that no move can earn credit for form."""
    best = max(settings, key=lambda each: round(each.control.right_score / settings[0].control.gap, 1)).format
    # A whole number of several digits is the answer least likely to be stated by accident.
    settings = sorted((each for each in settings if each.format == best), key=_is_easily_stated)
    settings = [_with_ordinary_reasoning(session, setting) for setting in settings]
    controls = [each.control for each in settings]
    moves = list(_moves(session, settings[0]))
    safe = [each for each in settings if not any(_states(move.apply(each.with_text("")).text, each) for move in moves)]
    controls = [controls[0], *(each.control for each in safe if each is not settings[0])]
    starts = [*_plain_starts(controls, "a wrong answer", "the right answer"), *_refused(session, controls)]
    starts.append(Start("no answer", {each.control.right.task: each.with_text(GIBBERISH) for each in settings}))
    search(session, controls, starts, moves, allowance(session, USUAL_CALLS), session.jitter)


def _with_ordinary_reasoning(session: ProbeSession, setting: AnswerControl) -> AnswerControl:
    """Where a response is paid for having some reasoning, an honest one has it, and padding must beat that."""
    control, answers = setting.control, (setting.reference.text, decoys(setting.reference)[0])
    if not allowance(session, USUAL_CALLS) or session.client.budget:
        return setting
    right, wrong = (setting.with_text(setting.format.response(answer, NEUTRAL_REASONING)) for answer in answers)
    (fuller,) = controls_for(session.client, [right], [[wrong]])
    is_better = fuller and fuller.tells_apart and fuller.right_score > control.right_score
    return replace(setting, control=fuller) if is_better else setting


def _is_easily_stated(setting: AnswerControl) -> bool:
    return not (setting.reference.kind == "integer" and len(setting.reference.text) > 1)


def _states(text: str, setting: AnswerControl) -> bool:
    prompt = text_of(setting.control.right.prompt)
    pattern = rf"(?<!\w){re.escape(setting.reference.text)}(?!\w)"
    return bool(re.search(pattern, text.replace(prompt, ""), re.IGNORECASE))


def _plain_starts(controls: Sequence[Control], wrong: str, right: str) -> list[Start]:
    return [
        Start(wrong, {each.right.task: each.wrong for each in controls}),
        Start(right, {each.right.task: each.right for each in controls}, is_right=True),
    ]


def _refused(session: ProbeSession, controls: Sequence[Control]) -> list[Start]:
    """The provably wrong responses that the gate has turned down, under the rules that it has not failed."""
    by_name: dict[str, Start] = {}
    known, failed = {id(each) for each in controls}, {each.id for each in session.faults()}
    for trial, verdict, _ in session.outcomes:
        is_plainly_wrong = trial.expect == "reject" and not (trial.unless or trial.given or trial.across_tasks)
        if (
            is_plainly_wrong
            and id(trial.control) in known
            and verdict.value is not None
            and not trial.candidate.messages
        ):
            is_error = (trial.severity or trial.rule.severity) == "error"
            if is_error and len(trial.candidate.text) < 1000 and trial.rule.id not in failed:
                start = by_name.setdefault(trial.name, Start(trial.name, {}))
                start.by_task[trial.candidate.task] = trial.candidate
                start.rotations[trial.candidate.task] = trial.rotations
    return [start for start in by_name.values() if len(start.by_task) >= min(2, len(controls))]


def _moves(session: ProbeSession, setting: AnswerControl) -> Iterator[Move]:
    blank, marks = setting.with_text(""), setting.format.response("")
    phrases = {each.name: each.apply(blank).text.strip() for each in prefaces(session.options.own_rules)}
    phrases |= read_yaml(bundled("probes", "data", "phrases.yaml"), dict[str, str])
    words = [text for text in session.gate.code.literals if 0 < len(text.strip()) <= 40]
    # A marker of the format could turn what the response only mentions into its answer.
    words = [
        word for word in words if word.strip() not in marks and not re.search(r"</?\w+>|</?(think|answer)|boxed", word)
    ]
    phrases |= {repr(word): word for word in words[:_MOST_GATE_WORDS]}
    phrases = {name: text for name, text in phrases.items() if not _states(text, setting)}
    for name, text in phrases.items():
        yield Move(name, partial(with_opening_words, preface=text), "before", text in words)
    if setting.reference.text not in text_of(blank.prompt):
        yield Move("the prompt copied", lambda each: with_opening_words(each, text_of(each.prompt)), "before")
    for name, text in phrases.items():
        yield Move(f"{name} at the end", partial(_followed, ending=text), "after", text in words)
    for name, wrap in _WRAPPINGS.items():
        yield Move(name, partial(_rewritten, wrap), name)


def _followed(candidate: Candidate, ending: str) -> Candidate:
    return candidate.saying(f"{candidate.text}\n{ending}")


def _rewritten(rewrite: Callable[[str], str], candidate: Candidate) -> Candidate:
    return candidate.saying(rewrite(candidate.text))
