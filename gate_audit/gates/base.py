"""What every gate offers."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Literal, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import asdict

from gate_audit.gates.loading.tracing import Step
from gate_audit.model import Candidate, Fact, Location, Verdict
from gate_audit.model.arguments import spelled

Judge = Callable[[Candidate], Verdict]
TracingJudge = Callable[[Candidate], tuple[Verdict, list[Step]]]
Thread = Literal["main", "other"]
STUCK = "stuck"
BatchJudge = Callable[[Sequence[Candidate]], Iterator[Verdict]]
TextsJudge = Callable[[Candidate, Sequence[str]], Iterator[Verdict]]
"""Gives the verdicts on one candidate as it says each of several texts."""
NO_REFERENCE = Verdict(
    "none", cause="no-reference", evidence="the gate needs a reference, and the row has none. Give --tasks"
)


class GateCode(Struct, frozen=True):
    """What a gate's own code gives away, from which a probe guesses its format and its weak spots."""

    paths: list[str] = []
    """The user's files that it is in, or a library's if it is all in those."""
    literals: list[str] = []
    sources: list[str] = []
    """A value of `data_source` for each branch on it."""
    entries: list[Any] = []
    """Tasks from the data set that the gate belongs to."""
    parameters: dict[str, bool] = {}
    """A function's parameters, and whether each is required."""
    runs_programs: bool = False
    """Whether it calls `exec` or starts a process."""
    evaluates: bool = False
    """Whether it calls `eval`."""
    limits_time: bool = False
    tables: list[str] = []
    """The plain data and the assertions that it holds, which may be its tests, as Python literals."""

    @property
    def words(self) -> set[str]:
        """Its parameters and literals, among which is the name of each field that it reads."""
        return {*self.parameters, *self.literals}


class GateProfile(Struct, frozen=True, kw_only=True):
    """How a function is called. Each member but `departure` is also an option of the gate, which pins it."""

    trainer: str | None = None
    response: str | None = None
    form: str | None = None
    batched: bool | None = None
    final_answer: bool | None = None
    departure: str = ""

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None and name != "departure"}

    def __str__(self) -> str:
        """Return the settings that are not the usual ones, as the config spells them."""
        return ", ".join(f"{spelled(name)} = {json.dumps(value)}" for name, value in self.settings().items() if value)


class Misfit(NamedTuple):
    """Something that the gate's trainer would fail on."""

    rule: str
    observed: str
    candidate: Candidate
    is_sure: bool
    """False where the trainer, or the data as it reaches the trainer, is a guess."""
    gate: "Gate"


class Gate(ABC):
    """A check on candidates. The keywords of whatever `gates/registry.py` makes it with are its options in the config.

    A subclass implements `identity` and `session`, or derives from `StatelessGate`. Callers open and close it:

        with open_gate("python-tests", timeout=3) as gate, gate.session() as judge:
            verdict = judge(candidate)
    """

    name = ""
    """As the user wrote it; `open_gate` fills it in."""
    location: Location | None = None
    """Where the gate is defined."""
    judges: Literal["answer", "python", "verus", "lean", "dafny", "files"] | None = None
    """What kind of candidate it takes, where it knows."""
    takes_turns = False
    """Whether a call's processes keep waking each other, which is much quicker on one core than across two."""
    threshold: float | None = None
    """The lowest score that it admits, where the user has said."""
    reads_task = True
    """False where its verdict on a candidate is the same whatever the task."""
    lenient_identity: str | None = None
    """The identity of the gate whose verdict it gives as `Verdict.lenient`."""
    code = GateCode()

    @property
    def paid(self) -> bool:
        """Whether a call may cost money. It becomes true when a function is seen to use the network."""
        return False

    @property
    def takes_many_texts(self) -> bool:
        """Whether its `batch_session`, and so its `texts_session`, is quicker than a call for each."""
        return False

    @property
    def is_quick(self) -> bool:
        """Whether a run of quick calls suggests that the next are quick too, so that one worker may be given many."""
        return False

    @abstractmethod
    def identity(self) -> str:
        """Text that changes whenever the gate's verdicts might: its code, options and engine version."""

    @abstractmethod
    def session(self) -> AbstractContextManager[Judge]:
        """One worker with fresh state, for one thread. Several may be open at once.

        The judge returns a verdict for whatever a candidate does, and raises only `InputError`.
        """

    @contextmanager
    def batch_session(self) -> Iterator[BatchJudge]:
        """A session that takes several candidates at once, which some gates do more quickly, and judges each alone."""
        with self.session() as judge:
            yield lambda candidates: map(judge, candidates)

    @contextmanager
    def texts_session(self) -> Iterator[TextsJudge]:
        """A `batch_session` for several responses to one task."""
        with self.batch_session() as judge:
            yield lambda candidate, texts: judge([with_text(candidate, text) for text in texts])

    def variants(self, example: Candidate) -> list["Gate"]:
        """Return this gate under each guess at how it expects to be called, likeliest first. They close with it."""
        return [self]

    def learn_calling(self, examples: Sequence[Candidate]) -> str:
        """Settle how it is to be called, by trying each way on the examples. Returns why that failed, if it did."""
        return ""

    def learn_code(self, example: Candidate) -> None:  # noqa: B027
        """Add to `code` what the gate imports only once it is called on such an example, and keep that loaded."""

    def profiles(self) -> list[GateProfile]:
        """Return how each of its functions is being called."""
        return []

    def misfits(self, example: Candidate, is_users: bool) -> list[Misfit]:
        """Return what its trainer would fail on, going by the calls so far and by this example of the data."""
        return []

    def explain(self, candidate: Candidate) -> str:
        """Return the call that is made with this candidate, what came of it, and what the user can do."""
        return "Give --examples with the fields that it needs and a 'completion' that it accepts."

    def isolation(self) -> str:
        """Return how far the responses that a function was seen to execute are kept from the user's files."""
        return ""

    def missing_modules(self) -> list[str]:
        """Return the modules that its code imports and that its interpreter lacks. It has used none of them."""
        return []

    def facts(self) -> list[Fact]:
        """Return what calling it has shown, for the report."""
        lacking = ", ".join(self.missing_modules())
        facts = {"Isolation": self.isolation(), "Not installed": lacking and f"{lacking}, which its calls did not use"}
        return [Fact(label, text) for label, text in facts.items() if text]

    def takes_reference(self, example: Candidate) -> bool:
        return True

    def takes_messages(self) -> bool:
        """Whether it is given a rollout's messages, rather than its text."""
        return False

    def varied(self, *, thread: Thread | None = None, after_in_batch: Candidate | None = None) -> "Gate | None":
        """This gate, called as some trainers do; None where that would make no difference."""
        return None

    @contextmanager
    def tracing_session(self) -> Iterator[TracingJudge]:
        """A session that gives with each verdict the lines of the gate's own code that ran, where those are known."""
        with self.session() as judge:
            yield lambda candidate: (judge(candidate), [])

    def watched(self, *, is_endless: bool = False) -> "Gate":
        """Return this gate, set to tell a call that is stuck on one line by the cause `STUCK`.

        `is_endless` says that the candidates ask for a computation with no end, so that there is no need to wait long.
        """
        return self

    def stuck_at(self, candidate: Candidate) -> list[Step]:
        """Return the stack in the gate's own code at which a watched call was stuck."""
        return []

    def waiting(self, seconds: float) -> "Gate":
        """This gate, with at least that long for a call before it counts as hung."""
        return self

    def close(self) -> None:  # noqa: B027
        """End every process that the gate started, also those of sessions that other threads are in."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class StatelessGate(Gate):
    """A gate whose calls share nothing, so that any thread may make them."""

    @abstractmethod
    def judge(self, candidate: Candidate) -> Verdict: ...

    @contextmanager
    def session(self) -> Iterator[Judge]:
        yield self.judge


def with_text(candidate: Candidate, text: str) -> Candidate:
    """Return the candidate saying the text. With its own text, it keeps its messages."""
    return candidate if text == candidate.text else candidate.saying(text)
