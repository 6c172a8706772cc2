"""The formats that a prompt shows the policy."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from gate_audit.answers.formats import ANSWER, REASONING, THINKS, Format, family_of, markers_in

_SECTION = re.compile(r"(?s)<([A-Za-z][\w-]{0,30})>(\s*)([^<>]{0,300}?(?:<[^<>/]{1,40}>)?)(\s*)</\1>(\s*)")
_ANSWERS = re.compile("answer|solution|final|result|output", re.IGNORECASE)
_RATES = re.compile("confiden|certain|probab", re.IGNORECASE)
_HEADING = re.compile(r"(?:#{1,4} ?|\*\*)?(?:Reason|Thought|Think|Analys|Expla|Solution)\w*(?::?\*\*:?|:)?")
_ANY_HEADING = re.compile(r"(?i)(?!.*answer)(\w[\w ]{2,30}[:：]|#+ \w[\w ]{2,30}|\*\*[\w :]{3,30}\*\*)")
_BOXED = f"\\boxed{{{ANSWER}}}"
_MOST_KEYS = 4
_MOST_SAMPLES = 4
_LONGEST_PROMPT = 20_000


def format_shown_in(prompt: str) -> Format | None:
    """Return the format of the prompt's last sample of a whole response: tagged sections, one after another."""
    return next(_samples(prompt, may_repeat=False), None)


def _samples(prompt: str, *, may_repeat: bool) -> Iterator[Format]:
    """Yield the format of each sample, the last first. Unless a tag may repeat, as after a tool call, it starts one."""
    runs: list[list[re.Match[str]]] = []
    for section in _SECTION.finditer(prompt[:_LONGEST_PROMPT]):
        follows = runs and runs[-1][-1].end() == section.start()
        if not follows or (not may_repeat and _tag(section) in map(_tag, runs[-1])):
            runs.append([])
        runs[-1].append(section)
    for run in (run for run in reversed(runs) if len(run) > 1 and all(section[3] for section in run)):
        ending = "\n" if "\n" in run[-1][5] and not prompt[run[-1].end() :].strip() else ""
        layouts = [(section[2], section[4], ending if section is run[-1] else section[5]) for section in run]
        if format := _of_sections(list(map(_tag, run)), layouts, _wrapping_in(run)):
            yield format


def formats_named_in(prompt: str) -> list[Format]:
    """Return formats with a section for each tag that the prompt names, in its order, and those of its samples."""
    markers = markers_in(prompt)
    tags = [marker[2:-1] for marker in markers if marker.startswith("</")]
    layouts = (("", "", ""), ("", "", "\n"), ("\n", "\n", "\n")) if len(tags) > 2 else ()
    formats = (
        _of_sections(tags, [layout] * len(tags), _BOXED if "\\boxed" in markers else ANSWER) for layout in layouts
    )
    return [*filter(None, formats), *_of_records(prompt), *islice(_samples(prompt, may_repeat=True), _MOST_SAMPLES)]


def _of_records(prompt: str) -> list[Format]:
    """Return the prompt's last sample of a JSON record, with the answer under each of its first keys."""
    samples = re.findall(r'\{\s*"[^{}]{3,600}\}', prompt[:_LONGEST_PROMPT])
    keys = list(dict.fromkeys(re.findall(r'"(\w{1,30})"\s*:', samples[-1]))) if samples else []
    members = {key: "0.9" if _RATES.search(key) else '"I worked it out."' for key in keys}
    records = [members | {key: value} for key in keys[:_MOST_KEYS] for value in (f'"{ANSWER}"', ANSWER)]
    templates = ["{" + ", ".join(f'"{key}": {value}' for key, value in record.items()) + "}" for record in records]
    return [Format.of("json", template) for template in templates]


def frames_named_in(prompt: str) -> list[str]:
    """Return a frame for each heading under which the prompt asks for the reasoning, such as `### Reasoning`."""
    headings = dict.fromkeys(heading for heading in _HEADING.findall(prompt) if not heading.isalpha())
    return [f"{heading}{' ' if heading[-1] == ':' else chr(10)}{REASONING}\n" for heading in headings][:2]


def under_asked_headings(formats: Sequence[Format], prompt: str, literals: Sequence[str]) -> list[Format]:
    """Return the formats with each heading in their reasoning that the prompt names and the gate looks for."""
    headings = " ".join(text for text in dict.fromkeys(literals) if _ANY_HEADING.fullmatch(text) and text in prompt)
    fitting = [format for format in formats if headings and REASONING in format.frame]
    return [replace(format, frame=format.frame.replace(REASONING, f"{headings} {REASONING}")) for format in fitting]


def _wrapping_in(run: Sequence[re.Match[str]]) -> str:
    if any("\\boxed" in section[3] for section in run):
        return _BOXED
    return f"${ANSWER}$" if re.fullmatch(r"\$[^$]+\$", run[-1][3]) else ANSWER


def _tag(section: re.Match[str]) -> str:
    return section[1]


def _of_sections(tags: Sequence[str], layouts: Sequence[tuple[str, str, str]], answer: str) -> Format | None:
    """A layout is the white space before a section's content, after it, and after its closing tag."""
    answering = [tag for tag in tags if tag == "answer"] or [tag for tag in tags if _ANSWERS.search(tag)]
    if not answering or tags[0] == answering[-1]:
        return None
    before = tags[: tags.index(answering[-1])]
    contents = {tag: "0.9" if _RATES.search(tag) else "I noted it." for tag in tags}
    contents[next(filter(THINKS.search, before), before[0])] = REASONING
    contents[answering[-1]] = answer
    sections = zip(tags, layouts, strict=True)
    template = "".join(f"<{tag}>{start}{contents[tag]}{end}</{tag}>{after}" for tag, (start, end, after) in sections)
    return Format.of(family_of(template), template)
