"""A right response for an example that has none: the prompt's sample, with its blanks filled from the row.

Which value belongs in which blank is found by what the gate pays, one blank at a time.
"""

import difflib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from gate_audit.answers.formats import SHORT_REASONING, THINKS, markers_in, tags_in
from gate_audit.answers.variants import GIBBERISH
from gate_audit.domains.answers.row_values import values_in
from gate_audit.model import Candidate
from gate_audit.model.candidate import text_of
from gate_audit.probing.client import GateClient

_RECORD = re.compile(r"""(\[?)\{(\s*['"]\w+['"]\s*:[^{}]{1,400})\}""")
_KEY = re.compile(r"""['"](\w+)['"]\s*:""")
_CALL = re.compile(r'(\{\s*"name"\s*:\s*"\w+"\s*,\s*"arguments"\s*:\s*)\{')
_LABEL = re.compile(r"\s*([A-Z]\w+: )")
_LAYOUT, _QUOTES, _BRACKETS = "white space", "kind of quotes", "inner brackets"
_STYLES: dict[str, list[Any]] = {
    _LAYOUT: [("", ""), ("", "\n"), ("\n", "\n")],
    _QUOTES: ['"', "'"],
    _BRACKETS: ["[]", "()"],
}
"""What is chosen beside the blanks. A layout is the white space inside each section, and between them."""
_MOST_SECTIONS, _MOST_VALUES, _ROUNDS = 6, 24, 2


class _Section(NamedTuple):
    """A part that the prompt asks for. It holds a record, or one value between a label and an ending."""

    tag: str
    label: str = ""
    keys: tuple[str, ...] = ()
    is_listed: bool = False
    ending: str = ""

    @property
    def blanks(self) -> tuple[str, ...]:
        return () if THINKS.search(self.tag) else self.keys or (self.tag,)

    def suits_the_answer(self) -> tuple[bool, bool]:
        return self.tag == "answer", bool(self.keys or self.ending)

    def content(self, chosen: Mapping[str, Any]) -> str | None:
        """Return what stands after the label, or None where the section is left out."""
        if not self.blanks:
            return SHORT_REASONING
        record = {key: _whole(chosen[key]) for key in self.blanks}
        value = ([record] if self.is_listed else record) if self.keys else record[self.tag]
        if value is None or isinstance(value, str):
            return value
        written = json.dumps(value, ensure_ascii=False, default=str) if chosen[_QUOTES] == '"' else repr(value)
        return re.sub(r"(?<=[\[ ])\[([^][]*)\]", rf"{chosen[_BRACKETS][0]}\1{chosen[_BRACKETS][1]}", written)


def completed(client: GateClient, examples: Sequence[Candidate]) -> list[Candidate]:
    """Return the examples, each with a completion and the answer in it, or none unless that succeeds for all."""
    done = []
    for example in examples:
        if not (with_completion := _completed(client, example)):
            return []
        done.append(with_completion)
    own, borrowed = (
        client.scores([example.saying(other.text) for example, other in zip(done, texts, strict=True)])
        for texts in (done, done[1:] + done[:1])
    )
    return [] if len(done) > 1 and own == borrowed else done  # What earns as much on any task has only the form.


def _completed(client: GateClient, example: Candidate) -> Candidate | None:
    prompt = text_of(example.prompt)
    sections = _sections(prompt)
    answering = max((section for section in sections if section.blanks), key=_Section.suits_the_answer, default=None)
    values = values_in(example, client.gate.code)[:_MOST_VALUES]
    if answering is None or not values:
        return None
    options = _STYLES | {blank: _likeliest_first(blank, values, prompt) for blank in answering.blanks}
    others = [(name, value) for name, value in values if name not in ("answer", *answering.blanks)]
    for blank in (blank for section in sections for blank in section.blanks if blank not in options):
        likeliest = _likeliest_first(blank, others, prompt)
        options[blank] = [*likeliest, None] if blank in dict(others) else [None, *likeliest]

    def scores(choices: Sequence[Mapping[str, Any]]) -> list[float]:
        found = client.scores([example.saying(_written(sections, choice)) for choice in choices])
        return [float("-inf") if score is None else score for score in found]

    chosen = {name: choices[0] for name, choices in options.items()}
    chosen[_QUOTES] = "'" if "{'" in prompt else '"'
    for name in [*options] * _ROUNDS:
        tries = [chosen, *(chosen | {name: choice} for choice in options[name])]
        earned = scores(tries)
        chosen = tries[earned.index(max(earned))]
    best, unfilled = scores([chosen, chosen | dict.fromkeys(answering.blanks, GIBBERISH)])
    if best <= unfilled:
        return None
    return replace(example, text=_written(sections, chosen), reference=answering.content(chosen))


def _sections(prompt: str) -> list[_Section]:
    """Return a section for each tag that the prompt names. A record that it shows apart from them is the answer."""
    tags = tags_in(markers_in(prompt))[:_MOST_SECTIONS]
    sections = [_section(tag, re.findall(rf"<{tag}>([^<]*)</{tag}>", prompt)) for tag in tags]
    sections.sort(key=lambda section: bool(section.blanks))
    records = [found[0] for found in _RECORD.finditer(prompt)]
    if not records or any(section.keys or section.ending for section in sections):
        return sections
    return [
        *(section for section in sections if section.tag != "answer"),
        _section("answer" if "answer" in tags else "", records),
    ]


def _section(tag: str, samples: Sequence[str]) -> _Section:
    for sample in reversed(samples):
        if call := _CALL.search(sample):
            return _Section(tag, call[1], ending="}")
        if record := _RECORD.search(sample):
            return _Section(tag, keys=tuple(dict.fromkeys(_KEY.findall(record[2]))), is_listed=bool(record[1]))
        if label := _LABEL.match(sample):
            return _Section(tag, label[1])
    return _Section(tag)


def _written(sections: Sequence[_Section], chosen: Mapping[str, Any]) -> str:
    inside, between = chosen[_LAYOUT]
    contents = [(section, content) for section in sections if (content := section.content(chosen)) is not None]
    return str(between).join(
        f"<{section.tag}>{inside}{section.label}{content}{section.ending}{inside}</{section.tag}>"
        if section.tag
        else content
        for section, content in contents
    )


def _likeliest_first(blank: str, values: Sequence[tuple[str, Any]], prompt: str) -> list[Any]:
    """Lists as long as one that the prompt shows come first, and then the values whose names are like the blank's."""
    lengths = [shown.count(",") + 1 for shown in re.findall(rf"""['"]{blank}['"]\s*:\s*\[([^]]*)""", prompt)]

    def likeness(name: str, value: Any) -> tuple[bool, float]:
        return isinstance(value, list) and len(value) in lengths, difflib.SequenceMatcher(None, blank, name).ratio()

    return [value for _, value in sorted(values, key=lambda pair: likeness(*pair), reverse=True)]


def _whole(value: Any) -> Any:
    """Return the value with `6` for each `6.0`."""
    if isinstance(value, list):
        return list(map(_whole, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
