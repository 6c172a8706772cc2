"""Learning how a gate is called, which formats it reads, and what it pays for right and wrong answers."""

import math
import re
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gate_audit.answers.formats import (
    Format,
    formats_shown_by,
    framed,
    frames,
    is_usual,
    last_resorts,
    markers_in,
    markers_shared,
    suggested_formats,
    usual_formats,
    whole_format,
    with_listed_steps,
    wrapped,
)
from gate_audit.answers.kinds import Reference, parse
from gate_audit.answers.prompt_formats import format_shown_in, formats_named_in, frames_named_in, under_asked_headings
from gate_audit.answers.variants import GIBBERISH, decoys
from gate_audit.domains.answers.bank import SHAPES, shaped, with_other_answer
from gate_audit.gates.adapters.base import ANY_END_TOKEN, END_TOKEN
from gate_audit.gates.base import Gate
from gate_audit.model import Candidate
from gate_audit.model.candidate import text_of
from gate_audit.probing.calibration import controls_for, under_each_calling
from gate_audit.probing.determinism import differ, report_change
from gate_audit.probing.session import ProbeSession
from gate_audit.probing.trials import Control

_MOST_FORMATS = 6
_BESIDE_BARE = ("boxed", "label", "sentence")
"""A gate that finds a bare answer finds it in any wrapping. These are the ones that it may treat specially."""
INCIDENTAL = ("bare", *_BESIDE_BARE)
_FAIR_SHARE = 0.25
"""Of the widest gap, which another format or example must reach."""
_STANDARD_ERRORS = 4
_LONGEST_MARKERS = 100


class AnswerControl(Struct, frozen=True):
    """One example in one format."""

    format: Format
    reference: Reference
    control: Control
    markers_asked_for: int = 0
    """How many kinds of this format's markers, such as a tag and a box, the example's prompt or completion shows."""
    is_shown: bool = False
    """Whether it is the format of the example's whole completion."""

    @property
    def is_asked_for(self) -> bool:
        return self.is_shown or self.markers_asked_for > 0

    @property
    def is_the_answer_alone(self) -> bool:
        """Whether the example's completion is a bare answer: the policy writes no more, or other code cuts it out."""
        return self.is_shown and self.control.right.text == self.reference.text

    def with_text(self, text: str) -> Candidate:
        return replace(self.control.right.saying(text), truth=None)


class Spread(NamedTuple):
    """The settings in which the gate tells right from wrong, those in which it does not, and the examples with none."""

    working: list[AnswerControl]
    failing: list[AnswerControl]
    lost: list[Candidate]


class Calibration:
    def __init__(self, session: ProbeSession, examples: Sequence[Candidate]) -> None:
        self._session = session
        self._client = session.client
        self.examples = examples
        self._literals = [*session.gate.code.literals, *markers_in(text_of(examples[0].prompt))]
        self.tried: list[AnswerControl] = []
        """Every setting that the gate scored, whether or not it told right from wrong."""
        self.unscored: Candidate | None = None
        """The first right response that the gate gave no score."""
        self.unscored_wrong: Candidate | None = None
        """A wrong response that it gave no score, in a format in which it scored the right one."""
        self.shape = ""
        self.lead = examples[0]
        self._formats_tried: set[Format] = set()

    @property
    def formats_tried(self) -> int:
        return len(self._formats_tried)

    def learn(self) -> list[AnswerControl]:
        """The formats in which the gate tells right from wrong, on one example: the best paid first."""
        leads = self._leads()
        variants = self._session.gate.variants(leads[0])
        best: tuple[list[AnswerControl], Gate] = ([], variants[0])
        answering = []

        def attempt() -> tuple[list[AnswerControl], bool]:
            return self._try(leads, best[0])

        for variant, (found, has_answered) in under_each_calling(self._client, variants, attempt):
            answering += [variant] if has_answered else []
            if len(found) > len(best[0]):
                best = (found, variant)
            if found and self._is_settled(found, variant, variants):
                break
        if not best[0]:
            best = self._learn_with_other_references(leads, answering or variants) or ([], (answering or variants)[0])
        if best[1] is not self._client.gate:
            self._client.restart(best[1])
        return best[0]

    def _leads(self) -> list[Candidate]:
        """Return the first example of each kind of answer, or a second of the only kind: the first may go unread."""
        kinds = {parse(example.reference or "").kind: example for example in reversed(self.examples)}
        firsts = [example for example in self.examples if example in kinds.values()]
        return (firsts if len(firsts) > 1 else list(self.examples[:2]))[: 2 if self._session.gate.paid else 5]

    def _try(self, leads: Sequence[Candidate], so_far: Sequence[AnswerControl]) -> tuple[list[AnswerControl], bool]:
        """Return the formats that work as the gate is now being called, and whether it gave any score at all."""
        scored = len(self.tried)
        searches = (self._formats_for(lead, thorough=not so_far) for lead in leads[: 1 if so_far else None])
        return next(filter(None, searches), []), len(self.tried) > scored

    def _is_settled(self, found: Sequence[AnswerControl], variant: Gate, variants: Sequence[Gate]) -> bool:
        """Under the wrong order of two unnamed parameters, a bare answer still matches itself."""
        responses = {profile.response for other in variants for profile in other.profiles()}
        is_bare = all(control.format.family == "bare" for control in found)
        return not is_bare or len(responses) <= len(variant.profiles()) or self._client.noise is not None

    def _learn_with_other_references(
        self, leads: Sequence[Candidate], variants: Sequence[Gate]
    ) -> tuple[list[AnswerControl], Gate] | None:
        """The bank's references can take any shape. Where the user's must, that shows why the gate pays nothing."""
        lead = leads[0]
        if (
            self._session.gate.paid
            or isinstance(lead.written_reference, dict | list)
            or not variants[0].takes_reference(lead)
        ):
            return None
        for shape, write in SHAPES.items():
            for variant in (
                variants[:2] if write(lead.reference or "") != (lead.written_reference or lead.reference) else ()
            ):
                self._client.restart(variant)
                for example in leads[:2]:
                    if found := self._formats_for(shaped(example, shape), thorough=False):
                        self.shape = shape
                        return found, variant
        return None

    def learn_in_isolation(self) -> list[AnswerControl]:
        self._client.isolated = True
        self._client.restart()
        formats = [*suggested_formats(self._literals)[:4], *_best_of_families(usual_formats())[:_MOST_FORMATS]]
        found = self._separating(self.lead, formats)
        return _distinct(found, self._literals) if self._is_paid(found) else []

    def _formats_for(self, lead: Candidate, thorough: bool) -> list[AnswerControl]:
        shown = formats_shown_by(lead.text, lead.reference or "")
        prompt = text_of(lead.prompt)
        shown += filter(None, [format_shown_in(prompt)])
        plain = [*usual_formats(), *suggested_formats(self._literals), *formats_named_in(prompt), *shown]
        if self._session.gate.paid:
            plain = [each for each in plain if each.family in ("bare", "sentence")][::3] + shown
        possible, scored = [*frames(self._literals), *frames_named_in(prompt)], len(self.tried)
        commonest = _best_of_families(plain)[:_MOST_FORMATS]
        found = self._separating(lead, [*plain, *framed(commonest, possible[:1])])
        if found:
            leaders = [each.format for each in found[:3]]
            siblings = [each for each in plain if each.family in {leader.family for leader in leaders}]
            found += self._separating(lead, framed(siblings, possible))
            inside = [format for leader in leaders for format in wrapped(leader, self._literals)]
            if not self._session.gate.paid and (nested := self._separating(lead, inside) if inside else []):
                found += nested + self._separating(lead, framed([other.format for other in nested[:6]], possible))
            best = [setting.format for setting in _ranked(found, self._literals)[:3]]
            found += self._separating(lead, under_asked_headings(best, prompt, self._literals))
        elif len(self.tried) > scored and not self._session.gate.paid and self._client.noise is None:
            found = self._separating(lead, framed(plain if thorough else commonest, possible))
            found = found or self._separating(lead, framed(commonest, last_resorts()))
            best_paid = sorted(self.tried[scored:], key=lambda setting: -setting.control.right_score)[:_MOST_FORMATS]
            found = found or self._separating(lead, with_listed_steps(setting.format for setting in best_paid))
            for token in _end_tokens(self._literals):
                ended = [replace(each, closing=each.closing + token) for each in plain]
                found = found or self._separating(lead, [*ended, *framed(_best_of_families(ended)[:2], possible)])
        return self._confirmed(lead, _distinct(found, self._literals)) if self._is_paid(found) else []

    def _is_paid(self, found: Sequence[AnswerControl]) -> bool:
        """Return False where a right answer earns nothing, and no more than none does: it only escapes a penalty."""
        best = max(found, key=lambda setting: setting.control.right_score, default=None)
        if best is None or best.control.right_score > 0:
            return best is not None
        return not any(map(best.control.accepts, self._client.scores([best.with_text(""), best.with_text(GIBBERISH)])))

    def _separating(self, lead: Candidate, formats: Sequence[Format]) -> list[AnswerControl]:
        settings = [each for each in self.measure([(lead, format) for format in dict.fromkeys(formats)]) if each]
        self.tried += settings
        self._formats_tried.update(formats)
        return _ranked([setting for setting in settings if setting.control.tells_apart], self._literals)

    def _confirmed(self, lead: Candidate, found: list[AnswerControl]) -> list[AnswerControl]:
        """The formats, if the best one's gap is no accident of noise or of the order of calls."""
        client, control = self._client, found[0].control
        if client.noise is None:
            sequence = [control.right, control.wrong] * 4
            for candidate, verdict in zip(sequence, client.again(sequence), strict=True):
                if differ(client.known(candidate), verdict):
                    was_isolated = client.isolated
                    report_change(self._session, client.before(candidate), candidate, verdict, control)
                    return [] if was_isolated and client.noise is None else self._formats_for(lead, thorough=False)
            return found
        rights, wrongs = client.sample(control.right, 24), client.sample(control.wrong, 24)
        if min(len(rights), len(wrongs)) < 2:
            return []
        error = math.sqrt(statistics.variance(rights) / len(rights) + statistics.variance(wrongs) / len(wrongs))
        return found if statistics.fmean(rights) - statistics.fmean(wrongs) > _STANDARD_ERRORS * error else []

    def measure(self, pairs: Sequence[tuple[Candidate, Format]]) -> list[AnswerControl | None]:
        """Return a control for each example in its format, where the gate read it."""
        references = [parse(example.reference or "") for example, _ in pairs]
        responses = [
            [
                replace(example.saying(format.response(answer)), truth=answer == reference.text)
                for answer in (reference.text, *decoys(reference))
            ]
            for (example, format), reference in zip(pairs, references, strict=True)
        ]
        rights = self._client.scores([right for right, *_ in responses])
        # Where some formats pay more than others for the right answer, the others have not been read.
        levels = {score for score in rights if score is not None}
        floor = min(levels) if len({example.task for example, _ in pairs}) == 1 and len(levels) > 1 else None
        wanted = [index for index, score in enumerate(rights) if score is not None and score != floor]
        if len(levels) == 1 and min(levels) <= 0:
            wanted = wanted[:_MOST_FORMATS]
        found = controls_for(
            self._client,
            [responses[index][0] for index in wanted],
            [responses[index][1:] for index in wanted],
            [rights[index] for index in wanted],
        )
        controls = dict(zip(wanted, found, strict=True))
        unscored = (group[0] for group, score in zip(responses, rights, strict=True) if score is None)
        self.unscored = self.unscored or next(unscored, None)
        self.unscored_wrong = self.unscored_wrong or next((responses[i][1] for i in wanted if not controls[i]), None)
        return [
            _in_format(example, format, reference, control) if (control := controls.get(index)) else None
            for index, ((example, format), reference) in enumerate(zip(pairs, references, strict=True))
        ]

    def spread(self, found: Sequence[AnswerControl]) -> Spread:
        """Try every example in every format."""
        least = _FAIR_SHARE * found[0].control.gap
        formats = [each.format for each in found]
        (unanswered,) = self._client.scores([found[0].with_text(GIBBERISH)])

        def is_read(control: Control) -> bool:
            """Where a wrong answer costs more than none, a right one that goes unread also leaves a gap."""
            is_unanswered = control.right_score == unanswered and not found[0].control.accepts(unanswered)
            return control.gap >= least and not is_unanswered

        working, failing, lost = [], [], []
        for example in self.examples:
            shown = formats_shown_by(example.text, example.reference or "")
            tries = [
                (self.shape, formats),
                *(("", [each]) for each in shown),
            ]
            if not self.shape and not self._session.options.own_examples:
                # A gate that reads LaTeX may take a bare reference only as far as it is a plain number.
                tries.append(("inside $...$", formats))
            measured: list[AnswerControl] = []
            for shape, candidates in tries:
                if not any(is_read(each.control) for each in measured):
                    measured += filter(None, (self.measure([(shaped(example, shape), each)])[0] for each in candidates))
            good = [each for each in measured if is_read(each.control)]
            working += [replace(each, control=replace(each.control, unanswered_score=unanswered)) for each in good]
            if not good:
                failing += measured[:1]
                lost.append(example)
            elif measured[0].control.right.written_reference != good[0].control.right.written_reference:
                # What it pays on the reference that it could not read must not be hidden.
                failing += [bare for bare in measured[:1] if found[0].control.accepts(bare.control.wrong_score)]
        return Spread(working, failing, lost)

    def another_task(self, first: AnswerControl) -> Candidate | None:
        """Where all examples have one answer: the first, with another for its right one, if the gate pays for that."""
        answer = min(decoys(first.reference), key=len)
        other = with_other_answer(first.control.right, answer).saying(first.format.response(answer))
        return other if first.control.accepts(self._client.fresh([other])[0].value) else None


def _end_tokens(literals: Sequence[str]) -> list[str]:
    """Return the end-of-sequence texts that a gate may expect after a response."""
    named = [text for text in literals if ANY_END_TOKEN.fullmatch(text) and re.search("(?i)end|eo[st]|/s", text)]
    return list(dict.fromkeys(named + [END_TOKEN for text in literals if "<|im_start|>" in text]))[:2]


def _in_format(example: Candidate, format: Format, reference: Reference, control: Control) -> AnswerControl:
    is_short = len(format.opening + format.closing) <= _LONGEST_MARKERS
    is_shown = is_short and format == whole_format(example.text, reference.text)
    prompt = text_of(example.prompt)
    asked_for = markers_shared(format, f"{prompt} {example.text}")
    asked_for += [format.opening] if format.family == "sentence" and format.opening in prompt else []
    return AnswerControl(format, reference, control, len({marker[0] for marker in asked_for}), is_shown)


def _best_of_families(formats: Sequence[Format]) -> list[Format]:
    firsts: dict[str, Format] = {}
    for each in formats:
        firsts.setdefault(each.family, each)
    return list(firsts.values())


def _ranked(settings: list[AnswerControl], literals: Sequence[str]) -> list[AnswerControl]:
    """The best paid first. Among equals: the completion's, the prompt's, one that the gate names, or the most usual."""
    widest = max((setting.control.gap for setting in settings), default=0)
    fair = [setting for setting in settings if setting.control.gap >= _FAIR_SHARE * widest]
    top = max((setting.control.right_score for setting in fair), default=0)

    def place(setting: AnswerControl) -> tuple[int, bool, int, bool]:
        marker = re.sub(r"[\s\\{$(]", "", setting.format.opening)
        is_named = len(marker) > 2 and is_usual(setting.format) and any(marker in text for text in literals)
        shortfall = round((top - setting.control.right_score) / widest * 25)
        return shortfall, not setting.is_shown, -setting.markers_asked_for, not is_named

    return sorted(fair, key=place)


def _distinct(settings: list[AnswerControl], literals: Sequence[str]) -> list[AnswerControl]:
    """The best of each family, less those that the gate reads only for another format inside them."""
    ranked = _ranked(settings, literals)
    bare = next((each for each in ranked if not each.format.opening), None)
    kept: list[AnswerControl] = []
    for setting in ranked:
        format = setting.format
        repeats = any(
            each.format.family == format.family or (each.format.opening and each.format.opening in format.opening)
            for each in kept
        )
        if not repeats and not (bare and bare in kept and _is_incidental(setting, bare.control, literals)):
            kept.append(setting)
    return kept[:_MOST_FORMATS]


def _is_incidental(setting: AnswerControl, bare: Control, literals: Sequence[str]) -> bool:
    """Whether the gate only finds the bare answer in it, or gives it part of the credit for the words they share."""
    marker = setting.format.opening.strip()
    is_named = is_usual(setting.format) and any(marker in text for text in literals)
    is_paid_in_part = setting.control.right_score < bare.right_score - _FAIR_SHARE * bare.gap
    return is_paid_in_part or not (is_named or setting.format.family in _BESIDE_BARE)
