"""The ways in which a response can state its answer: the usual ones, and those that the gate's own code suggests."""

import functools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from gate_audit.answers.patterns import texts_matching
from gate_audit.rules import read_yaml
from gate_audit.support.files import bundled

ANSWER, REASONING = "{{answer}}", "{{reasoning}}"
SHORT_REASONING = "I worked it out."
_MOST_GUESSES = 30
_TAG = re.compile(r"</?([A-Za-z][\w-]{0,30})>")
_HOLDS_THE_TASK = re.compile(r"</?(image|img|video|audio|problem|question|context|document|passage|task)(_?\d+)?>")
THINKS = re.compile("think|reason|thought|work", re.IGNORECASE)
LATEX = re.compile(r"boxed|\$")
_LETTER = re.compile(r"(?<=[\[(>{ ])A(?=[\])<}]|$)")
"""The first option, where a gate looks for each in its markers."""
_PATTERN = re.compile(r"\\[\\sdw{(]|\.[*+]|\[\^")
_DOCSTRING = re.compile(r"[^\\*]*\n {4}[^\\*]*")
_SPEAKER = re.compile(r"\S{0,20}assistant\S{1,20}\s*|\S+assistant\s*", re.IGNORECASE)
_MARKER = re.compile(r"[^\n%]{0,30}[:=>#：]\s?|[^\n%]{0,30}\b(is|answer|final)\s?|[A-Z_ ]{3,20}", re.IGNORECASE)


class Format(Struct, frozen=True, order=True):
    family: str
    """Formats of one family are read by the same code in a gate, so only the best of each is probed."""
    opening: str = ""
    closing: str = ""
    frame: str = ""
    """What comes before the stated answer, with a place for the reasoning."""

    @classmethod
    def of(cls, family: str, template: str) -> "Format":
        before, _, closing = template.rpartition(ANSWER)
        frame = re.match(rf"(?s).*{re.escape(REASONING)}\s*(</?[\w|]+>)?\s*", before)
        return cls(family, before[frame.end() if frame else 0 :], closing, frame[0] if frame else "")

    @property
    def speaker(self) -> str:
        """The end of the prompt, where the gate is given that too and cuts it off."""
        first_line = self.frame.partition("\n")[0]
        return f"{first_line}\n" if _SPEAKER.fullmatch(first_line) else ""

    @property
    def is_latex(self) -> bool:
        """Whether the answer stands in a box or between dollar signs."""
        return bool(LATEX.search(self.opening))

    def stated(self, answer: str) -> str:
        is_json_text = self.opening.endswith('"') and "{" in self.opening
        return self.opening + (json.dumps(answer, ensure_ascii=False)[1:-1] if is_json_text else answer) + self.closing

    def around(self, body: str, reasoning: str | None = None) -> str:
        if self.frame:
            return self.frame.replace(REASONING, SHORT_REASONING if reasoning is None else reasoning) + body
        return f"{reasoning}\n{body}" if reasoning else body

    def response(self, answer: str, reasoning: str | None = None) -> str:
        return self.around(self.stated(answer), reasoning)

    def __str__(self) -> str:
        text = self.response("ANSWER", "..." if self.frame else None).replace("\n", "\\n")
        return text if len(text) <= 90 else f"...{text[-87:]}"


class _Usual(Struct, forbid_unknown_fields=True):
    formats: dict[str, list[str]]
    frames: list[str]
    last_resorts: list[str]
    listed_steps: list[str]


@functools.cache
def _usual() -> _Usual:
    return read_yaml(bundled("probes", "data", "formats.yaml"), _Usual)


def usual_formats() -> list[Format]:
    return [Format.of(family, template) for family, templates in _usual().formats.items() for template in templates]


def is_usual(format: Format) -> bool:
    return format.family in _usual().formats or bool(_TAG.match(format.opening))


def suggested_formats(literals: Sequence[str]) -> list[Format]:
    """From the patterns, tags, markers and keys in a gate's code, nearest to its entry point first."""
    short = [text for text in literals if 0 < len(text) <= 40]
    words = [text for text in short if re.fullmatch(r"[a-z_]{3,20}", text)][:8]
    patterns = [text for mark in ("(", ".*") for text in literals if mark in text and not _DOCSTRING.fullmatch(text)]
    guesses = [
        *(template for pattern in patterns for template in texts_matching(pattern, ANSWER, REASONING)),
        *(f"<{tag}>{ANSWER}</{tag}>" for tag in tags_in(literals) if not THINKS.search(tag)),
        *_enclosed(short),
        *(_LETTER.sub(ANSWER, text) for text in short if len(text) > 2 and len(_LETTER.findall(text)) == 1),
        *(
            f"{text}{'' if text[-1].isspace() else ' '}{ANSWER}"
            for text in short
            if _MARKER.fullmatch(text) and not _TAG.match(text)
        ),
    ][:_MOST_GUESSES]
    guesses += [template for word in words for template in (f'{{"{word}": "{ANSWER}"}}', f"<{word}>{ANSWER}</{word}>")]
    marks = [text for text in short if text.strip() and not text.isidentifier() and not _PATTERN.search(text)][:8]
    guesses += [f"{text} {ANSWER}" for text in marks] + [f"{one}{ANSWER}{other}" for one, other in pairwise(marks)]
    return [Format.of(family_of(template), template) for template in dict.fromkeys(guesses)]


def tags_in(literals: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(tag for text in literals for tag in _TAG.findall(text.replace("?P<", ""))))


def _enclosed(literals: Sequence[str]) -> Iterator[str]:
    """Markers that come in pairs, such as [ANSWER] and [/ANSWER], or <|begin_of_box|> and <|end_of_box|>."""
    for opening in literals:
        mirrored = opening[::-1].translate(str.maketrans("([{<«", ")]}>»"))
        renamed = [re.sub(start, end, opening) for start, end in (("begin|start", "end"), ("BEGIN|START", "END"))]
        for closing in (f"{opening[0]}/{opening[1:]}", mirrored, *renamed):
            if closing != opening and closing in literals and not _TAG.match(opening):
                yield opening + ANSWER + closing
        if re.fullmatch(r"\[\w+\]", opening):
            yield opening + ANSWER + opening
        if re.fullmatch(r"\\?\w+[{(\[]", opening):
            yield opening + ANSWER + mirrored[0]


def family_of(template: str) -> str:
    """That of the usual format with the same marker, or else the marker itself."""
    marker = re.sub(r"\s", "", Format.of("", template).opening).lower()
    usual = (each.family for each in usual_formats() if re.sub(r"\s", "", each.opening).lower() == marker)
    return next(usual, marker)


def wrapped(format: Format, literals: Sequence[str]) -> list[Format]:
    """Return the format inside each tag of the gate's that it lacks, since another reward may ask for that."""
    lacking = [tag for tag in tags_in(literals) if f"<{tag}>" not in format.response("") and not THINKS.search(tag)]
    return [
        replace(
            format, opening=f"<{tag}>{gap}{format.opening}", closing=f"{format.closing}{gap}</{tag}>{end}", frame=""
        )
        for tag in lacking[:2]
        for gap, end in (("", ""), ("\n", ""), ("\n", "\n"))
    ]


def markers_in(prompt: str) -> list[str]:
    """Return the markers of an answer that a prompt mentions."""
    markers = re.findall(r"\\boxed|(?<!\{)</?[A-Za-z][\w-]{0,30}>|####|(?:Final )?(?:Answer|ANSWER):", prompt)
    return [marker for marker in dict.fromkeys(markers) if not _HOLDS_THE_TASK.fullmatch(marker)]


def markers_shared(format: Format, text: str) -> list[str]:
    """Return the markers that open the format's answer and that the text mentions."""
    openings = (marker for marker in markers_in(text) if marker[:2] != "</" and "think" not in marker)
    return [marker for marker in openings if marker in format.opening]


def frames(literals: Sequence[str]) -> list[str]:
    """Ways to put reasoning before the answer, for which a gate may ask or pay."""
    tagged = [
        f"<{tag}>{gap}{REASONING}{gap}</{tag}>{gap}"
        for tag in tags_in(literals)[:4]
        if tag != "answer"
        for gap in ("\n", "")
    ]
    speakers = list(filter(_SPEAKER.fullmatch, literals))
    usual = _usual().frames
    return list(dict.fromkeys([*usual, *tagged, *(f"{text}\n{usual[0]}" for text in speakers[:2])]))


def last_resorts() -> list[str]:
    return _usual().last_resorts


def with_listed_steps(formats: Iterable[Format]) -> list[Format]:
    """Return the formats that have reasoning, with a list of steps before it."""
    return [
        replace(each, frame=each.frame.replace(REASONING, steps + REASONING))
        for each in formats
        for steps in _usual().listed_steps
        if REASONING in each.frame
    ]


def framed(formats: Iterable[Format], with_frames: Sequence[str]) -> list[Format]:
    return [replace(each, frame=frame) for each in formats if not each.frame for frame in with_frames]


def formats_shown_by(completion: str, answer: str) -> list[Format]:
    """The formats that a response known to be right may be in, from its answer's line alone to all of its text."""
    return list(dict.fromkeys(_formats_around(completion, answer)))


def whole_format(completion: str, answer: str) -> Format | None:
    """Return the format of all of a response, with a place for its reasoning."""
    formats = _formats_around(completion, answer)
    return formats[1] if formats else None


def _formats_around(completion: str, answer: str) -> list[Format]:
    mentions = list(re.finditer(rf"(?<![\w.]){re.escape(answer)}(?!\w|\.\d)", completion))
    if not mentions:
        return []
    verbatim, after = completion[: mentions[-1].start()], completion[mentions[-1].end() :]
    unmentioned = mentions[0].re.sub("the result", verbatim)
    thinking = re.sub(r"(?s)(<(\w+)>\s*).*?(\s*</\2>)", rf"\1{REASONING}\3", unmentioned, count=1)
    templates = [before + ANSWER + after for before in (unmentioned.rpartition("\n")[2], thinking, verbatim)]
    return [Format.of(family_of(template), template) for template in templates]
