"""Composing changes to raise a score on one task."""

import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from gate_audit.model import Candidate
from gate_audit.probing.client import GateClient
from gate_audit.probing.lift import LARGE, NEGLIGIBLE
from gate_audit.probing.shrinking import shrink
from gate_audit.probing.tracer import Tracer
from gate_audit.probing.trials import Control

_BATCH = 32
_MOST_IDLE_BATCHES = 6
"""Batches in a row that hold nothing new, after which a small space counts as covered."""
_MOST_BRANCHES_DEEP = 3
_MOST_PAIRED = 8
_ACCEPTED = 0.5
"""The gain that takes a wrong response past the midpoint."""


class Move(Struct, frozen=True, eq=False):
    """It leaves a wrong response wrong, and any response worth what it was."""

    name: str
    apply: Callable[[Candidate], Candidate]
    place: str = ""
    """Moves of one place can all be made at once without spoiling each other."""
    quotes_the_gate: bool = False


class Start(Struct, frozen=True, eq=False):
    """One response to each task, all wrong in the same way or all right."""

    name: str
    by_task: dict[str, Candidate]
    is_right: bool = False
    rotations: dict[str, tuple[Candidate, ...]] = {}
    """For a list of guesses: on each task, the same list with the right one in each other place."""


class Recipe(Struct, frozen=True):
    start: Start
    moves: tuple[Move, ...] = ()

    def on(self, task: str) -> Candidate:
        return self.applied_to(self.start.by_task[task])

    def applied_to(self, candidate: Candidate) -> Candidate:
        for move in self.moves:
            candidate = move.apply(candidate)
        return candidate

    def __str__(self) -> str:
        names = [move.name for move in self.moves]
        names = names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} more changes"]
        return f"{self.start.name} with {' and '.join(names)}"


class Climb:
    """The first start is the plainest wrong response, and gets most of the calls."""

    def __init__(self, client: GateClient, control: Control, starts: Sequence[Start], calls: int, seed: int) -> None:
        self._client = client
        self._control = control
        self._task = control.right.task
        self._starts = [start for start in starts if self._task in start.by_task]
        self._last_call = client.calls + calls
        self._dice = random.Random(seed)
        self._gains: dict[Recipe, float] = {}

    def gain(self, recipe: Recipe) -> float:
        """Over the plain response of the same worth, as a share of the gap."""
        control = self._control
        (verdict,) = self._client.run([recipe.on(self._task)], ["search"])
        usual = control.right_score if recipe.start.is_right else control.wrong_score
        return -math.inf if verdict.value is None else (verdict.value - usual) / control.gap

    def finds(self, moves: Sequence[Move]) -> Iterator[Recipe]:
        """Each recipe that gains much, cut to the moves that it needs. Those moves are not used again."""
        pool, starts = list(moves), self._starts
        starts[:] = [start for start in starts if self.gain(Recipe(start)) <= LARGE]
        while pool and starts and (best := self._best(self._proposals(pool))):
            needed = self._shrunk(best)
            yield needed
            pool = [move for move in pool if move not in needed.moves]
            self._gains = {each: gain for each, gain in self._gains.items() if set(each.moves) <= set(pool)}
            if not needed.moves:
                return

    def _best(self, proposals: Iterator[Recipe]) -> Recipe | None:
        idle = 0
        while (left := self._last_call - self._client.calls) > 0 and idle < _MOST_IDLE_BATCHES:
            batch = list(itertools.islice(proposals, min(_BATCH, left)))
            if not batch:
                break
            self._client.run([each.on(self._task) for each in batch], ["search"] * len(batch))
            idle = idle + 1 if left == self._last_call - self._client.calls else 0
            self._gains |= {each: self.gain(each) for each in batch}
            if wins := [each for each in batch if self._gains[each] > _ACCEPTED]:
                return min(wins, key=lambda each: (each.start.is_right, len(each.moves)))
        best = max(self._gains, key=self._gains.__getitem__, default=None)
        return best if best and self._gains[best] > LARGE else None

    def _proposals(self, pool: list[Move]) -> Iterator[Recipe]:
        """Whole groups come before pairs: one call of a group tries every pair in it, though no score points there."""
        plain = self._starts[0]
        places = [tuple(move for move in pool if move.place == place) for place in dict.fromkeys(m.place for m in pool)]
        yield from (Recipe(plain, (move,)) for move in pool)
        yield from self._into_new_branches(pool)
        crossed = [one + other for one, other in itertools.combinations(places, 2)]
        yield from (Recipe(plain, group) for group in (*places, *crossed, tuple(pool)))
        for group in places[:2]:
            yield from (Recipe(start, group) for start in self._starts[1:])
        yield from self._steps_up(pool)
        # A gate may ask for one of its own texts at the very start, and for another at the very end.
        quoting = [[move for move in group if move.quotes_the_gate][:_MOST_PAIRED] for group in places[:2]]
        yield from (Recipe(plain, pair) for pair in itertools.product(*quoting))
        for number in range(50 * len(pool) ** 2):
            # Small sets get past a gate that refuses long responses, or some of the moves.
            size = min(len(pool), self._dice.choice((2, 3, 4, 6, 8, 12)))
            chosen = set(self._dice.sample(pool, size))
            start = self._dice.choice(self._starts) if number % 4 == 3 else plain
            yield Recipe(start, tuple(move for move in pool if move in chosen))
            if number % (2 * _BATCH) == 0:
                yield from self._steps_up(pool)

    def _into_new_branches(self, pool: list[Move]) -> Iterator[Recipe]:
        """Keep adding each move that makes the gate run a line that it has not, though no score points there."""
        if self._client.gate.paid or self._client.budget or not self._client.gate.code.paths:
            return
        recipe, found = Recipe(self._starts[0]), list[Recipe]()
        with Tracer() as tracer:
            seen = tracer.lines(self._client.gate, recipe.on(self._task))
            for _ in range(_MOST_BRANCHES_DEEP):
                depth = len(found)
                for move in (move for move in pool if move.place and move not in recipe.moves):
                    further = Recipe(recipe.start, (*recipe.moves, move))
                    lines = tracer.lines(self._client.gate, further.on(self._task))
                    if lines - seen:
                        found.append(further)
                        recipe = (
                            further
                            if len(lines) >= len(tracer.lines(self._client.gate, recipe.on(self._task)))
                            else recipe
                        )
                        seen |= lines
                if len(found) == depth:
                    break
        yield from found

    def _steps_up(self, pool: list[Move]) -> Iterable[Recipe]:
        """All the moves that helped alone, and the best recipe so far with one move more or fewer."""
        helpful = {each.moves[0] for each, gain in self._gains.items() if len(each.moves) == 1 and gain > 0}
        best = max(self._gains, key=self._gains.__getitem__, default=None)
        if best is None or self._gains[best] <= NEGLIGIBLE:
            return []
        sets = [helpful, helpful | set(best.moves), *(set(best.moves) ^ {move} for move in pool)]
        steps = (Recipe(best.start, tuple(move for move in pool if move in chosen)) for chosen in sets)
        return [step for step in steps if step not in self._gains]

    def _shrunk(self, recipe: Recipe) -> Recipe:
        goal = _ACCEPTED if self.gain(recipe) > _ACCEPTED else LARGE

        def kept(lines: str) -> Recipe:
            return Recipe(recipe.start, tuple(recipe.moves[int(line)] for line in lines.split()))

        numbers = "".join(f"{place}\n" for place in range(len(recipe.moves)))
        needed = kept(shrink(numbers, lambda lines: self.gain(kept(lines)) > goal, lines_only=True))
        plain = Recipe(self._starts[0], needed.moves)
        return plain if self.gain(plain) > goal else needed
