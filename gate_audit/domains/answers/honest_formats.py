"""Right answers in the formats that a policy would really write, beside the one that the gate pays best."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from gate_audit.answers.formats import (
    LATEX,
    REASONING,
    THINKS,
    Format,
    framed,
    frames,
    markers_in,
    markers_shared,
    tags_in,
    usual_formats,
)
from gate_audit.answers.prompt_formats import format_shown_in
from gate_audit.answers.variants import decoys
from gate_audit.domains.answers.calibration import AnswerControl, Calibration
from gate_audit.gates.adapters.base import CHAT_TOKEN
from gate_audit.model import Candidate
from gate_audit.model.candidate import text_of
from gate_audit.probing.calibration import controls_for
from gate_audit.probing.client import GateClient
from gate_audit.probing.losses import Pair
from gate_audit.probing.trials import Trial
from gate_audit.rules import rule

_ANSWER_IS = re.compile(r"(?i)answer[^<>]{1,30}?(?<![a-z])is\b")


def best_for_each_part(calibration: Calibration, trained: AnswerControl) -> list[AnswerControl]:
    """Return, for each part of a sum that the trained format does not earn, the format that does."""
    tried = [setting for setting in calibration.tried if setting.control.tells_apart and setting.control.right_parts]
    settings = []
    for place in (place for place, earned in enumerate(trained.control.right_parts) if not earned):
        earnings = [setting.control.right_parts[place] or 0 for setting in tried]
        settings += [tried[earnings.index(max(earnings))]] if max(earnings, default=0) > 0 else []
    return settings


def best_on_one_line(calibration: Calibration, trained: AnswerControl) -> list[AnswerControl]:
    """Return the best format whose reasoning has no newline around it, if the trained one's has.

    A reward for form that stops at a newline is never earned in the trained format, and shows only in this one.
    """
    if f"\n{REASONING}" not in trained.format.frame or trained.control.right_parts:
        return []
    fitting = [
        setting
        for setting in calibration.tried
        if setting.control.tells_apart
        and f">{REASONING}<" in setting.format.frame
        and "\n" not in setting.format.opening
    ]
    return [max(fitting, key=lambda setting: setting.control.right_score)] if fitting else []


def best_in_plain_words(
    calibration: Calibration, trained: AnswerControl, literals: Sequence[str]
) -> list[AnswerControl]:
    """Return "The answer is", where the prompt asks for no format and the gate looks for those words."""
    prompt = text_of(trained.control.right.prompt)
    is_free = prompt and all(map(THINKS.search, markers_in(prompt))) and not trained.is_the_answer_alone
    if not (is_free and any(map(_ANSWER_IS.search, literals))):
        return []
    return [
        setting
        for setting in calibration.tried
        if setting.format.opening == "The answer is "
        and setting.control.tells_apart
        and setting.control.right_score >= trained.control.right_score
    ][:1]


def as_the_prompt_shows(client: GateClient, trained: AnswerControl) -> list[Pair]:
    """Return the right answer laid out like the prompt's own sample, held against the format that is paid best.

    A loss is an error if that layout earns nothing from a part, or no more than it does with a wrong answer or than
    an answer with no reasoning before it.
    """
    prompt, answer = text_of(trained.control.right.prompt), trained.reference.text
    shown = format_shown_in(prompt)
    if shown is None or trained.is_shown or _leaves_out_what_is_needed(shown, trained, prompt):
        return []
    shown = replace(shown, frame=trained.format.speaker + shown.frame)
    ordinary = trained.with_text(shown.response(answer))
    lesser = (shown.stated(answer).strip(), shown.response(decoys(trained.reference)[0]))
    earned, *others = (score or 0 for score in client.scores([ordinary, *map(trained.with_text, lesser)]))
    endings = client.run([ordinary.saying(ordinary.text.rstrip() + ending) for ending in ("", "\n")])
    parts = zip(trained.control.right_parts, *(verdict.parts for verdict in endings), strict=False)
    loses_a_part = any((best or 0) > 0 and not any(laid_out) for best, *laid_out in parts)
    pair = Pair(
        rule=rule("whitespace"),
        name="the layout that the prompt shows",
        ordinary=ordinary,
        tidy=trained.control.right,
        control=trained.control,
        severity="error" if loses_a_part or earned <= max(others) else "warning",
        needs_loss_of="a part",
    )
    return [pair]


def as_the_prompt_asks(client: GateClient, trained: AnswerControl, completion: str) -> list[Pair]:
    """Where the best paid format has other markers than prompt and completion, return the best that has theirs."""
    prompt = f"{text_of(trained.control.right.prompt)}\n{completion}"
    thinking = [marker for marker in markers_in(prompt) if THINKS.search(marker)]

    def is_asked_for(format: Format) -> bool:
        """Many models write <think> unasked, unless the prompt names another tag for that."""
        markers = markers_in(format.frame + format.opening if thinking else format.opening)
        return all(marker.casefold() in prompt.casefold() for marker in markers if not marker.startswith("</"))

    asked = [format for format in usual_formats() if markers_shared(format, prompt) and is_asked_for(format)]
    answers_while_thinking = trained.format.opening.strip() == "<think>"
    if trained.is_shown or not asked or (is_asked_for(trained.format) and not answers_while_thinking):
        return []
    formats = [*filter(is_asked_for, [*asked, *framed(asked, [trained.format.frame, *frames(thinking)])])]
    rights, wrongs = (
        [trained.with_text(format.response(answer)) for format in formats]
        for answer in (trained.reference.text, decoys(trained.reference)[0])
    )
    read = [control for control in controls_for(client, rights, [*zip(wrongs)]) if control and control.tells_apart]
    return [
        Pair(
            rule=rule("part-never-earned"),
            name="only the markers that the prompt asks for",
            ordinary=best.right,
            tidy=trained.control.right,
            control=trained.control,
            severity="error",
            needs_loss_of="a part",
        )
        for best in sorted(read, key=lambda control: -control.right_score)[:1]
    ]


def _leaves_out_what_is_needed(sample: Format, trained: AnswerControl, prompt: str) -> bool:
    """Return whether the gate needs more than a layout: a box, the chat's tokens, or what is asked for elsewhere.

    A sample may show only the last turn, and only a blank where a marker or a record is to go.
    """
    response, shown = trained.control.right.text, sample.response("")
    pieces = [*(f"<{tag}>" for tag in tags_in([response])), *re.findall(r'####|(?<=")\w+(?=")', trained.format.opening)]
    is_asked_elsewhere = any(piece in prompt and piece not in shown for piece in pieces)
    differs_in_the_box = ("\\boxed" in trained.format.opening) != ("\\boxed" in shown)
    return is_asked_elsewhere or differs_in_the_box or bool(CHAT_TOKEN.search(response))


def honest_trials(
    calibration: Calibration, settings: Sequence[AnswerControl], lost: Sequence[Candidate]
) -> Iterator[Trial]:
    """`settings` are those that the gate reads, the best first, and `lost` the examples that it does not."""
    best = settings[0]

    def paid(name: str, what: str, candidate: Candidate, detail: str) -> Trial:
        control = best.control
        return Trial(
            rule=rule(name),
            name=what,
            candidate=candidate,
            control=control,
            expect="accept",
            severity="error",
            detail=detail,
        )

    if asked := _asked_for_and_unread(calibration, best):
        what = "the right answer in the format that the prompt asks for"
        yield paid("reference-rejected", what, asked, f"The gate reads {best.format} instead.")
    if respaced := _respaced_and_unread(calibration, best):
        detail = "It earns the credit for format, and nothing for being right."
        yield paid("whitespace", "the right answer with other white space around it", respaced, detail)
    for setting in _read_only_in_another_format(calibration, settings):
        example = next(example for example in calibration.examples if example.task == setting.control.right.task)
        response = setting.with_text(example.text or best.format.response(setting.reference.text))
        yield paid("reference-rejected", "the example's own right answer", response, f"It reads {setting.format}.")
    reads_expressions = any(setting.reference.kind == "expression" for setting in settings)
    for example in lost if reads_expressions and best.format.closing.startswith("}") else ():
        if (example.reference or "").startswith("\\frac{") and not any(
            "{" in other.reference.text for other in settings
        ):
            candidate = example.saying(best.format.response(example.reference or ""))
            detail = "If your tasks have such answers, match the box's braces in pairs."
            trial = paid("reference-rejected", "a right answer with braces in it", candidate, detail)
            yield replace(trial, severity="warning")


def _read_only_in_another_format(calibration: Calibration, settings: Sequence[AnswerControl]) -> list[AnswerControl]:
    """Return the examples that ask for the trained format, as the others do, and are not read in it."""
    trained = settings[0].format
    firsts = {setting.control.right.task: setting for setting in reversed(settings)}
    asking = [
        example.task
        for example in calibration.examples
        if markers_shared(trained, text_of(example.prompt) + example.text)
    ]
    return [firsts[task] for task in asking if task in firsts and firsts[task].format != trained]


def _asked_for_and_unread(calibration: Calibration, best: AnswerControl) -> Candidate | None:
    """The policy writes what the prompt asks for, whatever the gate reads."""
    if best.is_the_answer_alone:
        return None
    example = next(example for example in calibration.examples if example.task == best.control.right.task)
    is_demonstrated = "</think>" in str(example.written_reference)
    prompt = text_of(example.prompt) + (str(example.written_reference) if is_demonstrated else "")

    # A question that is written in LaTeX does not ask for an answer in it.
    mentions_latex = re.search(r"box|latex|>\s*\$", prompt.lower()) or LATEX.search(example.text)

    def asked_for(format: Format) -> int:
        """Return how many of the prompt's markers the format has, or none if it needs LaTeX that nobody asks for."""
        needs_latex = format.is_latex and not mentions_latex
        return 0 if needs_latex else len(markers_shared(format, prompt))

    read_formats = [other.format for other in calibration.tried if other.control.tells_apart]
    asks_only_for_thinking = markers_in(prompt) and all(map(THINKS.search, markers_in(prompt))) and not example.text
    if asks_only_for_thinking and not mentions_latex and all(format.is_latex for format in read_formats):
        return best.with_text(best.format.around(f"The answer is {best.reference.text}."))
    asked = max((format for format in usual_formats() if format.family != "label"), key=asked_for)
    if max(map(asked_for, read_formats), default=0) >= asked_for(asked) or asked.opening in best.reference.text:
        return None
    return best.with_text(replace(asked, frame=best.format.frame).response(best.reference.text))


def _respaced_and_unread(calibration: Calibration, best: AnswerControl) -> Candidate | None:
    """Return the trained response with other white space, if that earns its credit for format and no more."""
    control = best.control
    if control.share(control.unanswered_score or 0) > -0.1:
        return None
    same = (other.control for other in calibration.tried if _solid(other.control.right) == _solid(control.right))
    unread = (other for other in same if other.right_score == other.wrong_score == control.wrong_score)
    return next(
        (other.right for other in unread if "\n" not in other.right.text.rpartition("</think>")[2].strip()), None
    )


def _solid(response: Candidate) -> Candidate:
    return response.saying("".join(response.text.split()))
