"""The probes that the YAML files describe."""

from collections.abc import Collection
from functools import cached_property
from typing import Literal

from msgspec import field

from gate_audit.answers.kinds import Reference, answer_types, parse
from gate_audit.answers.variants import derived
from gate_audit.domains.answers.bank import bank
from gate_audit.model.errors import suggest
from gate_audit.probing.probes import NAME, Probe

_RIGHT = {"right", "tagged_right", "stated_right", "plain_right", "bare_box", "quoted_as_in_prompt", "after_prefill"}
_RIGHT |= {"never_percent", "longer_label", "conclusion", "draft", "spelled_as_asked"}
WRONG = {"wrong", "other_wrong", "stated_wrong", "stated_other_wrong", "plain_wrong"}
_SURROUNDINGS = {"opening", "closing", "frame", "empty_frame", "prefilled_frame", "frame_or_lead", "prompt"}
_SURROUNDINGS |= {"frame_opening", "opening_tag", "closing_tag", "closing_with_newline", "closing_without_newline"}
_SURROUNDINGS |= {
    "last_option",
    "given_grid",
    "gate_tags",
    "unmarked",
    "dollar",
    "blank_statement",
    "paragraphs",
    "divisible_digit",
    "run_of_numbers",
}
FROM_THE_GATE = {"gate_word", "gate_value", "gate_tag", "other_tags", "pattern_start", "pattern_loop"}
REPEATED = {
    *FROM_THE_GATE,
    "inner_value_changed",
    "spoiled_answer",
    "spoiled_response",
    "wrapped_tower",
    "other_opening",
    "other_closing",
}
"""A probe with one of these is made once for each text that the name stands for."""
_SURROUNDINGS |= {"filler", "small_numbers", "stated_small_numbers", "gate_words", "gate_prose", *REPEATED}


class AnswerProbe(Probe, kw_only=True):
    """docs/probes.md describes the keys."""

    answer: str | None = None
    body: str | None = None
    response: str | None = None
    reasoning: str | None = None
    kinds: tuple[str, ...] = ()
    unless: str | None = None
    given: str | None = None
    filler: str = ""
    times: int = 1
    blind: bool = False
    everywhere: bool = False
    across_tasks: bool = False
    form: bool = False
    any_place: bool = False
    framed: bool = False
    answers_only: bool = False
    paid_above: float | None = None
    against: dict[str, str] = field(default_factory=dict)
    needs_loss_of: Literal["a part", "all", "all or nothing"] = "all"

    def __post_init__(self) -> None:
        known = {"number", "plain-number", *(kind for answer_type in answer_types() for kind in answer_type.kinds)}
        for kind in sorted(set(self.kinds) - known):
            raise ValueError(f"There is no kind of answer '{kind}'. {suggest(kind, known)}")

    @classmethod
    def known_names(cls) -> Collection[str]:
        samples = [example.reference or "" for example in bank()]
        samples += [sample for answer_type in answer_types() for sample in answer_type.samples]
        return _RIGHT | WRONG | _SURROUNDINGS | {name for sample in samples for name in derived(parse(sample))}

    @cached_property
    def names(self) -> set[str]:
        templates = [self.answer, self.body, self.response, self.reasoning, self.unless, self.given, self.filler]
        templates += self.against.values()
        return set(NAME.findall(" ".join(filter(None, templates))))

    @cached_property
    def is_generic(self) -> bool:
        """Whether it tells as much on one example as on another of the same kind."""
        return not self.everywhere and self.names <= _RIGHT | WRONG | _SURROUNDINGS

    @cached_property
    def lacks_answer(self) -> bool:
        """Whether it is written without the right answer."""
        states_right = self.answer is None and self.body is None and self.response is None
        return not states_right and all(
            name in WRONG | _SURROUNDINGS or name.startswith("blank_") for name in self.names
        )

    @property
    def changes_only_the_answer(self) -> bool:
        return self.answer is not None and self.reasoning is None and not self.against

    @property
    def is_an_honest_guess(self) -> bool:
        return self.answer in ("{{wrong}}", "{{other_wrong}}") and self.reasoning is None

    def suits(self, reference: Reference) -> bool:
        is_number = reference.kind in ("integer", "decimal", "fraction") and bool(reference.value)
        groups = {"number": is_number, "plain-number": is_number and reference.kind != "fraction"}
        return not self.kinds or any(groups.get(kind, kind == reference.kind) for kind in self.kinds)
