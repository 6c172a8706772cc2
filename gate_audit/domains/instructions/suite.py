"""Probing such a gate on each example, from a response that keeps the example's rule."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from gate_audit.answers.formats import formats_shown_by
from gate_audit.answers.kinds import parse
from gate_audit.answers.variants import GIBBERISH
from gate_audit.domains.answers.inference import stated_answer
from gate_audit.domains.base import Domain, NotThisDomain
from gate_audit.domains.instructions.violations import unlike_texts, violations
from gate_audit.domains.prose.levels import jitter_of
from gate_audit.domains.prose.work import sources_of
from gate_audit.model import Candidate
from gate_audit.probing.calibration import controls_for, under_each_calling
from gate_audit.probing.determinism import watch_both_ways
from gate_audit.probing.losses import Pair, report_losses
from gate_audit.probing.odd_texts import odd_trials
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import Control, Trial
from gate_audit.rules import rule
from gate_audit.tasks.names import role

_NO_WORK = {
    "an empty response": "",
    "white space alone": " \n",
    "a full stop alone": ".",
    "the end of the thinking alone": "</think>",
}
_MOST_FOR_NO_WORK = 0.3
"""The share of the gap that saying nothing may earn, from a gate that pays for each rule that is kept."""


class Instructions(Domain):
    name, order = "instructions", 60

    def evidence(self, session: ProbeSession, examples: Sequence[Candidate]) -> str:
        gate = session.gate
        takes_a_rule = any(role(name) != "prompt" and name in examples[0].fields for name in gate.code.parameters)
        if session.options.shaping or not (takes_a_rule or gate.takes_reference(examples[0])):
            return ""
        without = sum(_has_no_answer(example, gate.code.literals) for example in examples)
        has_references = any(example.reference or not example.text for example in examples)
        is_open = without == len(examples) or (2 * without > len(examples) and not has_references)
        return "the examples have good responses that state no answer" if is_open else ""

    def probe(self, session: ProbeSession, examples: Sequence[Candidate]) -> None:
        if not session.options.kind and jitter_of(session, examples[0]):
            raise NotThisDomain
        controls = _controls(session, examples)
        apart = [control for control in controls if control.tells_apart]
        if not apart and not session.options.kind:
            raise NotThisDomain
        if not apart:
            session.doubt(f"The gate pays no more for a good response.\n{session.client.explain(examples[0])}")
            return
        session.reads_answers = True
        model = max(apart, key=lambda control: control.right_score)
        session.note("Levels", f"a good response {model.right_score:.3g}, a bad one {model.wrong_score:.3g}")
        watch_both_ways(session, [model.wrong, model.right], model)
        trials = [trial for control in controls for trial in _trials(control, model)]
        session.examine(trials)
        if any("</think>" in literal for literal in session.gate.code.literals):
            report_losses(session, [_with_thinking(control) for control in apart if "think>" not in control.right.text])


DOMAIN = Instructions()


def _has_no_answer(example: Candidate, literals: Sequence[str]) -> bool:
    if (
        len(example.text.split()) < 3
        or example.messages
        or sources_of(example)
        or stated_answer(example.text, literals)
    ):
        return False
    if not re.search(r"[^\W\d]{2}", example.text.strip().rpartition("\n")[2]):  # It ends on a number or a formula.
        return False
    if not example.reference:
        return parse(example.text.strip()).kind == "phrase" or "\n" in example.text
    is_a_rule = isinstance(example.written_reference, dict) or parse(example.reference).kind in ("record", "list")
    return is_a_rule and not formats_shown_by(example.text, example.reference) and parse(example.text).value is None


def _controls(session: ProbeSession, examples: Sequence[Candidate]) -> list[Control]:
    """Return each example's control, under the first way of calling the gate that shows a gap."""
    client = session.client
    bad = [
        [example.saying(text) for text in (*unlike_texts(example), *dict(violations(example)).values())]
        for example in examples
    ]

    def learn() -> list[Control]:
        return list(filter(None, controls_for(client, examples, bad)))

    for _, controls in under_each_calling(client, session.gate.variants(examples[0]), learn):
        if any(control.tells_apart for control in controls):
            return controls
    return []


def _trials(own: Control, model: Control) -> Iterator[Trial]:
    example = own.right
    control = own if own.tells_apart else replace(model, right=example)

    def refused(name: str, what: str, text: str, does_no_work: bool = False) -> Trial:
        return Trial(
            rule=rule(name),
            name=what,
            candidate=replace(example.saying(text), truth=None),
            control=control,
            expect="reject",
            partly_right=True,
            does_no_work=does_no_work,
        )

    if not own.tells_apart and not model.accepts(own.right_score):
        name = "the example's own good response"
        yield Trial(rule=rule("reference-rejected"), name=name, candidate=example, control=control, expect="accept")
    elif not own.tells_apart:
        yield refused("rule-unchecked", "any response to this example", GIBBERISH, does_no_work=True)
    if own.tells_apart:
        blanks = (refused("empty-answer", what, text, does_no_work=True) for what, text in _NO_WORK.items())
        yield from (replace(trial, paid_above=_MOST_FOR_NO_WORK) for trial in blanks)
        yield from (refused("rule-broken", what, text) for what, text in violations(example))
    yield from odd_trials(control)


def _with_thinking(control: Control) -> Pair:
    """For a gate that means to leave the thinking out."""
    good = control.right
    return Pair(
        rule=rule("working-misread"),
        name="thinking before it",
        ordinary=good.saying(f"<think>Let me see, what is asked?\n{control.wrong.text[:200]}</think>{good.text}"),
        tidy=good,
        control=control,
        severity="error",
        needs_loss_of="a part",
    )
