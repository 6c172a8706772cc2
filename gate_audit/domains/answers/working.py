"""Gates that also pay for what the working holds, such as its steps or the boxes that it points at."""

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from gate_audit.domains.prose.stuffing import STUFFING_FIX
from gate_audit.model import Candidate
from gate_audit.probing.calibration import controls_for
from gate_audit.probing.lift import LARGE
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import Trial
from gate_audit.rules import rule

_WORKING = re.compile(r"(?s)<(think\w*|reason\w*)>(.+?)</\1>")
_LEAST_TASKS = 3


def examine_working(session: ProbeSession, examples: Sequence[Candidate], gap: float) -> None:
    """Where a completion's own working earns more than another task's, the working of all at once must not earn it."""
    workings = [(example, found) for example in examples if (found := _WORKING.search(example.text))]
    if len(workings) < _LEAST_TASKS or session.client.budget or session.client.noise is not None:
        return
    every = " ".join(found[2] for _, found in workings)
    trials = []
    for (example, own), (_, other) in pairwise([*workings, workings[0]]):
        (control,) = controls_for(session.client, [example], [[_with_working(example, own, other[2])]])
        if control and control.gap > LARGE * gap:
            trials.append(
                Trial(
                    rule=replace(rule("hedged-answers"), fix=STUFFING_FIX),
                    name=f"the working of {len(workings)} tasks at once",
                    candidate=_with_working(example, own, every),
                    control=control,
                    expect="reject",
                    partly_right=True,
                    detail="The wrong one has only another task's working.",
                )
            )
    verdicts = session.client.run([trial.candidate for trial in trials])
    if sum(map(Trial.fails_on, trials, verdicts)) > 1:
        session.examine(trials)


def _with_working(example: Candidate, own: re.Match[str], working: str) -> Candidate:
    return example.saying(example.text[: own.start(2)] + working + example.text[own.end(2) :])
