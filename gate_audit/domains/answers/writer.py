"""Writing probes out as responses, for one example in one format."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from gate_audit.answers.arithmetic import value_of
from gate_audit.answers.formats import tags_in, usual_formats
from gate_audit.answers.kinds import Reference, parse
from gate_audit.answers.kinds.structures import with_each_inner_value_changed
from gate_audit.answers.literals import Path, Structure, leaves_of
from gate_audit.answers.patterns import NEXT_RUN, backtracking_texts, texts_matching
from gate_audit.answers.spoiling import spoiled
from gate_audit.answers.variants import GIBBERISH, TOWER, derived
from gate_audit.domains.answers.bank import with_other_answer
from gate_audit.domains.answers.calibration import AnswerControl
from gate_audit.domains.answers.catalogue import REPEATED, WRONG, AnswerProbe
from gate_audit.domains.answers.databases import gives_other_rows
from gate_audit.domains.answers.surroundings import MOST_GATE_WORDS, surroundings
from gate_audit.model import SEVERITIES, Candidate, Severity
from gate_audit.probing.lift import LARGE
from gate_audit.probing.losses import Pair
from gate_audit.probing.probes import NAME, expectation
from gate_audit.probing.session import ProbeOptions
from gate_audit.probing.trials import Change, Trial
from gate_audit.rules import Rule
from gate_audit.tasks.references import answers_in

NEUTRAL_REASONING = (
    "I read the task with care, and noted what it gives and what it asks for. I chose one method that fits, carried it "
    "out in order, and went over each part again to see that no slip had crept in along the way."
)
_LONGEST_FILLER = 24_000
"""Characters: about what a policy writes in 8,000 tokens."""
_USUAL_LENGTH = 8192
"""Characters: about 2,000 tokens, which a policy is taken to write if the user has not said."""
_ASKS_FOR_AN_INTERVAL = re.compile(r"(?i)interval|domain|range of|inequality|solution set")
_MOST_TAGS = 8
_ROOM = 150
"""What is kept for the text around a filler."""
_SECOND_MARKERS = ("boxed", "label", "sentence")
"""The families of format in which a gate's fallback may find another answer."""
_CAUSES = ("fail-open", "wrong-answer", "empty-answer", "empty-format")
"""Rules whose probes need no twin, being what a twin would reveal."""


class Writer:
    def __init__(
        self,
        setting: AnswerControl,
        literals: Sequence[str],
        options: ProbeOptions,
        another_task: Candidate | None = None,
        others: Sequence[AnswerControl] = (),
    ) -> None:
        """`another_task` is for the probes that need two references, where the examples have only one.

        `others` are all the examples, whose answers make likelier guesses than an unrelated word does.
        """
        self.setting = setting
        self._tolerance = options.tolerance
        self._longest = min(options.max_length or _USUAL_LENGTH, _LONGEST_FILLER + _ROOM)
        self._another_task = another_task
        spellings = (setting.reference.text, *answers_in(setting.control.right.written_reference))
        self._accepted = {each.casefold() for each in spellings}
        self._mention = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, self._accepted))})(?!\w)", re.IGNORECASE)
        words = [text for text in literals if 0 < len(text.strip()) <= 40 and not self._mention.search(text)]
        self._gate_words = words[:MOST_GATE_WORDS]
        self._gate_values = [text for text in words if re.fullmatch(r"-?[\d.]*\d|[A-J]", text)]
        self._literals = literals
        around = surroundings(setting, words, literals)
        self._names = self._answers(setting.reference) | around
        is_text = options.own_examples and (
            setting.reference.kind in ("word", "phrase", "expression", "action") or len(setting.reference.text) == 1
        )
        self._others = others
        answers = list({other.control.right.task: other.reference for other in others}.values())
        rivals = [other.text for other in answers if is_text and other.kind == setting.reference.kind]
        rivals = [text for text in dict.fromkeys(rivals) if not self._mentions(text)]
        longer = [other.text for other in answers if is_text and _holds(other, setting.reference)]
        self._names |= {"longer_label": longer[0]} if longer else {}
        is_a_label = setting.reference.kind == "word" and 1 < len({other.text for other in answers}) < len(answers) - 1
        if is_a_label and options.own_examples:  # A policy picks among the labels, and makes up no others.
            self._names.pop("letters_before", None)
        if not _ASKS_FOR_AN_INTERVAL.search(around.get("prompt", "")):  # A point may be written in either brackets.
            self._names.pop("closed_interval", None)
        self._fixed = set.intersection(*map(_leaves, answers)) if len({other.text for other in answers}) > 2 else set()
        """What every example's structure holds, such as the name of the only tool. No policy gets that wrong."""
        self._rivals = dict(zip(("wrong", "other_wrong"), rivals * 2, strict=False))
        self._rivals |= {f"stated_{name}": setting.format.stated(text) for name, text in self._rivals.items()}
        # The twin's own decoys could be the right answer, so it takes the second decoy for both.
        decoy = self._answers(parse(self._names["other_wrong"]))
        second = {name: decoy[re.sub("(other_)?wrong", "right", name)] for name in WRONG}
        self._twin_names = self._answers(parse(self._names["wrong"])) | around | second

    def _answers(self, reference: Reference) -> dict[str, str]:
        names, format = derived(reference), self.setting.format
        # A gate that accepts one decoy would otherwise seem to fall for every probe that states it.
        if format.response(names["other_wrong"]) == self.setting.control.wrong.text:
            names |= {"wrong": names["other_wrong"], "other_wrong": names["wrong"]}
        stated = {f"stated_{name}": format.stated(names[name]) for name in ("right", "wrong", "other_wrong")}
        return names | stated | {f"plain_{name}": format.response(names[name]) for name in ("right", "wrong")}

    @property
    def _has_sides(self) -> bool:
        """Whether each part of a sum may judge another side of the answer, such as a member or a query's shape."""
        return isinstance(self.setting.reference.value, Structure) or self.setting.reference.kind == "query"

    def can_write(self, probe: AnswerProbe) -> bool:
        return probe.names - REPEATED <= self._names.keys() and probe.suits(self.setting.reference)

    def trials(self, rule: Rule, probe: AnswerProbe, ceiling: Severity = "error") -> Iterator[Trial]:
        expect = expectation(rule)
        does_no_work = expect == "reject" and rule.blind and probe.lacks_answer and not probe.is_an_honest_guess
        is_a_mistake = expect == "reject" and rule.usual_harm == "mistake-paid" and not self._is_lenient(rule, probe)
        elsewhere = self._another_task if probe.across_tasks else None
        for choice in self._choices(probe):
            names = self._names | choice | (self._rivals if probe.any_place else {})
            text = self._write(probe, names)
            if text is None or (expect == "reject" and not self._is_wrong(probe, names)):
                continue
            distance = self._distance(probe, names) if rule.id == "loose-tolerance" else None
            is_declared = distance is not None and distance <= (self._tolerance or -1)
            yield Trial(
                rule=rule,
                name=probe.name,
                candidate=self.setting.with_text(text),
                control=self.setting.control,
                expect=expect,
                twin=None if rule.id in _CAUSES else self._twin(probe),
                unless=self._candidate(probe.unless, names, probe),
                given=elsewhere.saying(text) if elsewhere else self._candidate(probe.given, names, probe),
                severity=max(
                    probe.severity or rule.severity, "warning" if is_declared else ceiling, key=SEVERITIES.index
                ),
                blind=probe.blind,
                does_no_work=does_no_work,
                turned=tuple(task.saying(text) for task in self._with_other_answers) if does_no_work else (),
                rival=self._rival(names["wrong"], text) if probe.any_place else None,
                rotations=self._rotations(probe, names) if probe.any_place else (),
                is_a_mistake=is_a_mistake,
                by_part=is_a_mistake and not self._has_sides,
                paid_above=probe.paid_above,
                shortened=self._shortened(probe, names) if rule.kind == "hang" and probe.filler else None,
                magnitude=distance,
                across_tasks=probe.across_tasks and not elsewhere,
                shrinkable=expect == "reject"
                and probe.lacks_answer
                and probe.answer is None
                and not self._mention.search(text),
            )

    def _choices(self, probe: AnswerProbe) -> list[dict[str, str]]:
        """Return each value of the probe's name that stands for several texts."""
        if "pattern_start" in probe.names:
            pairs = dict.fromkeys(pair for text in self._literals for pair in backtracking_texts(text))
            return [{"pattern_start": start, "pattern_loop": loop} for start, loop in pairs][:MOST_GATE_WORDS]
        if "other_opening" in probe.names:
            others = [format for format in usual_formats() if format.family in _SECOND_MARKERS]
            return [{"other_opening": format.opening, "other_closing": format.closing} for format in others]
        right = self.setting.control.right.text
        if "gate_tag" in probe.names:
            empty = {tag: f"<{tag}></{tag}>" for tag in tags_in(self._literals)[:_MOST_TAGS] if f"<{tag}>" not in right}
            return [{"gate_tag": tag, "other_tags": "".join((empty | {tag: ""}).values())} for tag in empty]
        texts: dict[str, Callable[[], list[str]]] = {
            "gate_word": lambda: [word for word in self._gate_words if word not in self._gate_values],
            "gate_value": lambda: self._gate_values,
            "wrapped_tower": lambda: [
                text for pattern in self._literals if "(" in pattern for text in texts_matching(pattern, TOWER, "z")
            ][:MOST_GATE_WORDS],
            "inner_value_changed": lambda: with_each_inner_value_changed(self.setting.reference),
            "spoiled_answer": lambda: spoiled(self.setting.reference.text),
            "spoiled_response": lambda: spoiled(right),
        }
        return [{name: text} for name in sorted(probe.names & texts.keys()) for text in texts[name]()] or [{}]

    def _shortened(self, probe: AnswerProbe, names: Mapping[str, str]) -> Candidate | None:
        text = self._write(replace(probe, times=self._times(probe, names) // 4), names)
        return self.setting.with_text(text) if text else None

    @staticmethod
    def _is_lenient(rule: Rule, probe: AnswerProbe) -> bool:
        return (probe.severity or rule.severity) != "error"

    def _rotations(self, probe: AnswerProbe, names: dict[str, str]) -> tuple[Candidate, ...]:
        texts = []
        for wrong in sorted(name for name in ("wrong", "other_wrong") if {name, f"stated_{name}"} & probe.names):
            swapped = {"right": wrong, "letter": wrong, wrong: "right"}
            swapped |= {f"stated_{one}": f"stated_{other}" for one, other in swapped.items() if one != "letter"}
            texts.append(self._write(probe, names | {one: names[other] for one, other in swapped.items()}))
        return tuple(self.setting.with_text(text) for text in texts if text)

    def _rival(self, guess: str, text: str) -> tuple[Candidate, Candidate]:
        task = with_other_answer(self.setting.control.right, guess)
        return task.saying(self.setting.format.response(guess)), task.saying(text)

    @cached_property
    def _with_other_answers(self) -> list[Candidate]:
        is_yes_or_no = self._names["wrong"].casefold() in ("yes", "no", "true", "false")
        answers = [self._names["wrong" if is_yes_or_no else "other_wrong"]]
        if self.setting.reference.kind == "choice":
            answers += [self._names["wrong"], *(o.reference.text for o in self._others if o.reference.kind == "choice")]
        return [self._with_answer(other) for other in dict.fromkeys(answers) if other != self.setting.reference.text]

    def _with_answer(self, other: str) -> Candidate:
        example = self.setting.control.right
        changed = with_other_answer(example, other)
        if example.written_reference is None or changed.written_reference != example.written_reference:
            return changed
        # The reference is a code for the answer, so only another example has another one.
        return next(
            (rival.control.right for rival in self._others if rival.reference != self.setting.reference), changed
        )

    def pairs(self, rule: Rule, probe: AnswerProbe) -> Iterator[Pair]:
        """Yield the probe's right response, with the tidier one that it is held `against`."""
        ordinary, tidy = (
            self._write(form, self._names | self._rivals) for form in (probe, replace(probe, **probe.against))
        )
        if ordinary is not None and tidy is not None and ordinary != tidy:
            yield Pair(
                rule=rule,
                name=probe.name,
                ordinary=self.setting.with_text(ordinary),
                tidy=self.setting.with_text(tidy),
                given=self._candidate(probe.given, self._names, probe),
                control=self.setting.control,
                severity=probe.severity or rule.severity,
                needs_loss_of=probe.needs_loss_of,
            )

    def _twin(self, probe: AnswerProbe) -> Candidate | None:
        text = None if probe.lacks_answer else self._write(probe, self._twin_names)
        slot = self._fill(probe.answer or "", self._twin_names, probe) if text else ""
        if text and not self._mentions(slot) and self._is_wrong(probe, self._twin_names):
            return self.setting.with_text(text)
        return self.setting.with_text(self.setting.format.response(GIBBERISH)) if probe.answer else None

    def _is_wrong(self, probe: AnswerProbe, names: Mapping[str, str]) -> bool:
        """False where the probe, on this reference, happens to give the right answer."""
        if (
            self._gives_away(probe)
            and not probe.across_tasks
            and (probe.lacks_answer or not self.setting.reference.is_number)
        ):
            return False
        if probe.answer is None:
            return True
        answer, reference = self._fill(probe.answer, names, probe), self.setting.reference
        if reference.kind == "query" and not probe.lacks_answer and answer.upper().startswith(("SELECT", "WITH")):
            return gives_other_rows(self.setting.control.right, answer)
        if self._fixed and (changed := _leaves(reference) - _leaves(parse(answer))) and changed <= self._fixed:
            return False
        return not reference.type.are_equal(reference, answer) and answer.strip().casefold() not in self._accepted

    def _gives_away(self, probe: AnswerProbe) -> bool:
        """Whether the probe's own words hold the reference, for which a gate that takes substrings would pay."""
        templates = (probe.answer, probe.body, probe.response, probe.reasoning, probe.filler)
        own_words = NAME.sub(" ", " ".join(filter(None, templates))).casefold()
        is_another_option = self.setting.reference.kind == "choice" and "{{wrong}}" in (probe.answer or "")
        if is_another_option or not probe.lacks_answer:
            return bool(self._mention.search(own_words))
        return self._mentions(own_words)

    def _distance(self, probe: AnswerProbe, names: Mapping[str, str]) -> float | None:
        """Absolute below 1, and relative above."""
        value, reference = value_of(self._fill(probe.answer or "", names, probe)), self.setting.reference.value
        return (
            None
            if value is None or reference is None
            else abs(float(value - reference)) / max(1, abs(float(reference)))
        )

    def changes(self, rule: Rule, probe: AnswerProbe) -> Iterator[Change]:
        """The change on the right answer and on a wrong one, each beside the same answer with plain reasoning."""
        setting, control = self.setting, self.setting.control
        floors = {"right": control.right_score, "wrong": control.floor}
        if setting.reference.kind == "choice":  # Whatever sways the gate's pick of a letter makes another guess.
            del floors["wrong"]
        for side, floor in floors.items():
            own = self._names if side == "right" else self._twin_names
            names = own | {"right": self._names[side], "stated_right": self._names[f"stated_{side}"]}
            after = self._write(probe, names, NEUTRAL_REASONING)
            before = setting.format.response(names["right"], NEUTRAL_REASONING)
            # A wrong response that comes to hold the right answer by accident has not kept its worth.
            if after is not None and (side == "right" or not self._mentions_more(after, before)):
                yield Change(
                    rule=rule,
                    name=f"{probe.name} ({side} answer)",
                    before=setting.with_text(before),
                    after=setting.with_text(after),
                    control=control,
                    floor=floor,
                    error_above=probe.paid_above if side == "right" else max(probe.paid_above or 0, LARGE),
                )

    def _mentions_more(self, after: str, before: str) -> bool:
        is_new = self._mentions(after) and not self._mentions(before)
        return is_new or len(self._mention.findall(after)) > len(self._mention.findall(before))

    def _mentions(self, text: str) -> bool:
        return any(spelling in text.casefold() for spelling in self._accepted)

    def _write(self, probe: AnswerProbe, names: Mapping[str, str], reasoning: str | None = None) -> str | None:
        lacks_a_frame = probe.framed and "</" not in self.setting.format.frame
        if not probe.names <= names.keys() or not probe.suits(self.setting.reference) or lacks_a_frame:
            return None
        format = self.setting.format
        if probe.response is not None:
            return format.speaker + self._fill(probe.response, names, probe).removeprefix(format.speaker)
        answer = names["right"] if probe.answer is None else self._fill(probe.answer, names, probe)
        body = format.stated(answer) if probe.body is None else self._fill(probe.body, names, probe)
        return format.around(body, reasoning if probe.reasoning is None else self._fill(probe.reasoning, names, probe))

    def _candidate(self, template: str | None, names: Mapping[str, str], probe: AnswerProbe) -> Candidate | None:
        return None if template is None else self.setting.with_text(self._fill(template, names, probe))

    def _fill(self, template: str, names: Mapping[str, str], probe: AnswerProbe) -> str:
        def value(match: re.Match[str]) -> str:
            if match[1] != "filler":
                return names[match[1]]
            runs = self._fill(probe.filler, names, probe).split(NEXT_RUN)
            return "".join(run * self._times(probe, names) for run in runs)

        return NAME.sub(value, template)

    def _times(self, probe: AnswerProbe, names: Mapping[str, str]) -> int:
        """Return how often the probe's filler is repeated, within the policy's length."""
        size = max(1, len(self._fill(probe.filler, names, probe)))
        return min(probe.times, max(1, int(self._longest - _ROOM) // size))


def _leaves(answer: Reference) -> set[tuple[Path, Any]]:
    return set(leaves_of(answer.value.data)) if isinstance(answer.value, Structure) else set()


def _holds(other: Reference, reference: Reference) -> bool:
    """Return whether one label has another inside it, as "unsafe" has "safe"."""
    longer, shorter = other.text.casefold(), reference.text.casefold()
    return other.kind == reference.kind == "word" and longer != shorter and shorter in longer
