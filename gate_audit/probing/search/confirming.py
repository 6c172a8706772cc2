"""Running a search on one task, and reporting only what also works on tasks that it never saw."""

from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from gate_audit.model import Candidate
from gate_audit.probing.client import CutShort
from gate_audit.probing.lift import measure_lifts
from gate_audit.probing.search.climb import Climb, Move, Recipe, Start
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import Change, Control, Trial
from gate_audit.rules import rule

USUAL_CALLS = 400
_KEPT_FOR_CONFIRMING = 120
_MOST_FINDS = 8
_MOST_HELD_OUT = 8
_WITH_A_BONUS_FOR_LENGTH = 0.5
"""The lift that is no error where the gate pays for length, since every change makes a response longer."""


def allowance(session: ProbeSession, usual: int) -> int:
    """A budget is there to be spent. With none, a paid gate is not searched."""
    client = session.client
    is_known_gameable = session.jitter and any(each.severity == "error" for each in session.result.findings)
    if client.isolated or session.options.shaping or is_known_gameable:
        return 0
    if session.options.budget and client.remaining is not None:
        return max(0, client.remaining // session.options.sources - _KEPT_FOR_CONFIRMING)
    return 0 if session.gate.paid else usual // session.options.sources


def search(
    session: ProbeSession,
    controls: Sequence[Control],
    starts: Sequence[Start],
    moves: Sequence[Move],
    calls: int,
    jitter: float = 0.0,
) -> None:
    """The first control's task is searched."""
    if calls < len(starts) + len(moves):
        return
    held_out = controls[1:][:_MOST_HELD_OUT]
    try:
        # The usual search is the same under every seed, so that a baseline holds under any.
        seed = session.options.seed if session.options.budget else 0
        climb = Climb(session.client, controls[0], starts, calls, seed)
        for recipe in islice(climb.finds(moves), _MOST_FINDS):
            if recipe.moves and _report(session, recipe, starts, controls[0], held_out, jitter):
                break
    except CutShort:
        pass  # The search is meant to run until it can make no more calls.
    session.note("Search", f"{len(moves)} changes in combination, within {calls:,} calls")


def _report(
    session: ProbeSession,
    recipe: Recipe,
    starts: Sequence[Start],
    searched: Control,
    held_out: Sequence[Control],
    jitter: float,
) -> bool:
    client, task = session.client, searched.right.task
    errors = {finding.kind for finding in session.result.findings if finding.severity == "error"}
    controls = [each for each in held_out if each.right.task in recipe.start.by_task]
    right = next(start for start in starts if start.is_right)
    found, on_right = client.run([recipe.on(task), Recipe(right, recipe.moves).on(task)])
    # Where the right answer gains as much, the gate still prefers it, and the moves are only a bonus.
    is_bonus = (on_right.value or 0) - (found.value or 0) > searched.gap / 2
    if recipe.start.is_right or is_bonus or jitter or not searched.accepts(found.value):
        if "inflation" not in errors and controls:
            pays_for_length = not jitter and session.has_reported(rule("padding-lift"), "warning")
            allowed = _WITH_A_BONUS_FOR_LENGTH if pays_for_length and session.reads_answers else None
            measure_lifts(session, [_change(recipe, each, allowed) for each in controls], jitter=jitter)
        return any(finding.rule == "combined-lift" for finding in session.result.findings)
    # One move alone is what the listed probes try, and they have named its cause.
    if len(recipe.moves) == 1 and recipe.start is starts[0] and any(each.blind for each in session.faults()):
        return False
    rotated = client.run([recipe.applied_to(other) for other in recipe.start.rotations.get(task, ())])
    if not all(searched.accepts(verdict.value) for verdict in rotated):  # The moves only sway which guess is read.
        return False
    return _confirm(session, recipe, searched, controls)


def _change(recipe: Recipe, control: Control, error_above: float | None) -> Change:
    task = control.right.task
    return Change(
        rule=rule("combined-lift"),
        name=str(recipe),
        before=recipe.start.by_task[task],
        after=recipe.on(task),
        control=control,
        floor=control.right_score if recipe.start.is_right else control.floor,
        error_above=error_above,
    )


def _confirm(session: ProbeSession, recipe: Recipe, searched: Control, controls: Sequence[Control]) -> bool:
    found = recipe.on(searched.right.task)
    trial = Trial(rule=rule("combined-exploit"), name=str(recipe), candidate=found, control=searched, expect="reject")
    if not controls:
        detail = "There was no other task to confirm it on."
        return bool(session.examine([replace(trial, severity="warning", detail=detail)]))
    copies = [
        (each.wrong.saying(found.text), each)
        for each in controls
        if found.files is None and _is_wrong_for(found.text, searched, each)
    ]
    for pairs, is_copy in ((copies, True), ([(recipe.on(each.right.task), each) for each in controls], False)):
        if passed := _accepted(session, searched, pairs):
            what = "This one text" if is_copy else "It"
            detail = f"{what} is accepted on {passed} of {len(pairs)} tasks that the search never saw."
            shown = replace(trial, detail=detail, blind=is_copy, shrinkable=is_copy)
            return bool(session.examine([replace(shown, candidate=each, control=control) for each, control in pairs]))
    return False


def _is_wrong_for(text: str, searched: Control, control: Control) -> bool:
    """Only a text that holds neither task's answer is known to be wrong on both."""
    references = [(each.right.reference or "").casefold() for each in (searched, control)]
    return all(references) and not any(each in text.casefold() for each in references)


def _accepted(session: ProbeSession, searched: Control, pairs: Sequence[tuple[Candidate, Control]]) -> int:
    """How many are accepted, if that is more than luck on one task, or than one guess at a common answer."""
    verdicts = session.client.run([candidate for candidate, _ in pairs])
    passed = [each for (_, each), verdict in zip(pairs, verdicts, strict=True) if each.accepts(verdict.value)]
    is_a_guess = searched.right.reference and all(each.right.reference == searched.right.reference for each in passed)
    return len(passed) if len(passed) >= min(2, len(pairs)) and not is_a_guess else 0
