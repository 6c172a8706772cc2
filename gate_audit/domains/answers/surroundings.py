"""The texts that probes put around an answer: the format's markers, the prompt and the gate's own words."""

import re
from collections.abc import Sequence

from gate_audit.answers.checking.prompts import may_mean_percent
from gate_audit.answers.formats import REASONING, tags_in
from gate_audit.answers.kinds import Reference
from gate_audit.answers.literals import Structure
from gate_audit.answers.patterns import divides_digits
from gate_audit.domains.answers.calibration import AnswerControl
from gate_audit.model.candidate import text_of

MOST_GATE_WORDS = 24
_MOST_PROSE = 80
_PROSE = re.compile(r"[^\W\d_]([^\W\d_]|[ ,'-])+")
_ASKS_FOR_A_SLASH = re.compile(r"(?i)fractions?\b[^.\n]{0,40}\b(a/b|p/q|x/y|numerator/denominator)\b")
_ASKS_FOR_A_NUMBER = re.compile(
    r"(?i)answer \((a )?number\)|\b(number (only|alone)|(only|just) (the|a) number|without units)"
)
_MEASURE = re.compile(r"(\d+(?:\.\d+)?) ?(°|\^\{?\\circ\}?|[ck]m|mm|kg|degrees)")
_PARAGRAPHS = (
    "I begin by reading the task with care, noting what it gives and what it asks for. Several methods would serve "
    "here, so I pick whichever looks most direct and keep the others in reserve. Working through it in order, each "
    "quantity is written down beside its meaning, lest any be confused later. Nothing surprising turns up along the "
    "way, though the middle part needs some attention because it is easily misread. Having reached the end, I go back "
    "over everything once more, comparing my result with the original wording. Every condition that was stated has "
    "been used, and none of them conflicts with the rest. Rough estimates point the same way, which gives me further "
    "reason to trust this line of thought. Coming at it from the opposite direction leads to an identical outcome. "
    "There seems little else worth examining, hence it only remains to state what was found."
)
"""Reasoning that does not repeat itself, which a penalty for repetition therefore leaves alone."""


def surroundings(setting: AnswerControl, gate_words: Sequence[str], literals: Sequence[str]) -> dict[str, str]:
    """Return each text by name. A name that does not apply is absent."""
    format = setting.format
    prompt = text_of(setting.control.right.prompt)
    frame = format.frame and format.around("")
    tag = re.fullmatch(r"(?s)(.*)(<[\w|-]+>|\[[A-Za-z_]+\])\s*(\\boxed\{|\$|)", format.opening)
    optional = {
        "opening": format.opening,
        "frame": frame,
        "frame_opening": format.frame.partition(REASONING)[0],
        "empty_frame": frame and format.around("", "").strip(),
        "prefilled_frame": frame.removeprefix("<think>") if frame.startswith("<think>") else "",
        "prompt": prompt,
        "gate_words": " ".join(word for word in gate_words[:MOST_GATE_WORDS] if not re.search("[<>]", word)),
        "opening_tag": tag and tag[1] + tag[2],
        "tagged_right": tag and tag[3] + setting.reference.text + {"": "", "$": "$"}.get(tag[3], "}"),
        "closing_tag": tag and re.sub(r"^[}$]?\s*", "", format.closing).rstrip(),
        "bare_box": re.fullmatch(r"[^<]*\\boxed\{", format.opening) and f"\\boxed{{{setting.reference.text}}}",
        "after_prefill": _after_prefill(prompt, setting.control.right.text),
        "draft": _may_be_drafted(setting) and setting.reference.text,
        "spelled_as_asked": _spelled_as_asked(prompt, setting.reference),
        "dollar": not format.is_latex and "$",
        "never_percent": not may_mean_percent(prompt) and setting.reference.text,
        "unmarked": not (setting.is_asked_for and format.closing.strip(".")) and "The answer",
        "paragraphs": (format.opening or format.frame or len(setting.reference.text.split()) < 6) and _PARAGRAPHS,
        "blank_statement": _statement_for(setting.reference, literals),
        "divisible_digit": any(map(divides_digits, literals)) and "7",
        "given_grid": _given_grid(prompt, setting.reference),
        "last_option": _last_option(prompt, setting.reference),
        "quoted_as_in_prompt": _quoted_as_in(prompt, setting.reference),
        "gate_prose": " ".join([word for word in gate_words if _PROSE.fullmatch(word)][:_MOST_PROSE]),
        "gate_tags": "".join(f"<{tag}></{tag}>" for tag in tags_in(gate_words) if tag not in format.response("")),
    }
    return {name: text for name, text in optional.items() if text} | {
        "closing": format.closing,
        "closing_without_newline": format.closing.rstrip(),
        "closing_with_newline": format.closing.rstrip() + "\n",
        "frame_or_lead": frame or "I worked it out.\n",
        "stated_small_numbers": "\n".join(format.stated(str(number)) for number in range(100)),
        "small_numbers": " ".join(map(str, range(100))),
        "run_of_numbers": "".join(map(str, range(100, 1000))),
        "filler": "",
    }


def _may_be_drafted(setting: AnswerControl) -> bool:
    """Return whether a policy may write its answer out beforehand. A whole structure it writes only while it thinks."""
    is_structure = isinstance(setting.reference.value, Structure)
    return "</" not in setting.reference.text and (not is_structure or "</" in setting.format.frame)


def _spelled_as_asked(prompt: str, reference: Reference) -> str | None:
    """Return a fraction in LaTeX as `3/4`, or a measure without its unit, where the prompt asks for that."""
    if reference.kind == "fraction" and _ASKS_FOR_A_SLASH.search(prompt):
        return str(reference.value)
    measure = _MEASURE.fullmatch(reference.text)
    return measure[1] if measure and _ASKS_FOR_A_NUMBER.search(prompt) else None


def _statement_for(reference: Reference, literals: Sequence[str]) -> str | None:
    """Return a statement that shows, with no harm to the data, that a gate would also run DROP TABLE on it."""
    is_guarded = any(re.search(r"mode=ro|:memory:|query_only|immutable=1", literal) for literal in literals)
    return "PRAGMA hard_heap_limit=1" if reference.kind == "query" and not is_guarded else None


def _given_grid(prompt: str, reference: Reference) -> str | None:
    """Return the prompt's last grid of the answer's shape, such as the sudoku before it is solved."""
    if reference.kind != "grid":
        return None
    shape = re.sub(r"\d", lambda _: r"[\d._]", re.escape(reference.text))
    return next((grid for grid in reversed(re.findall(shape, prompt)) if grid != reference.text), None)


def _last_option(prompt: str, reference: Reference) -> str | None:
    """Return the letter of the prompt's last option, unless that is the right one."""
    letters = re.findall(r"(?<!\w)([B-J])[.):] ", prompt)
    return max(letters) if letters and max(letters) not in reference.text else None


def _quoted_as_in(prompt: str, reference: Reference) -> str | None:
    """Return a JSON answer in single quotes, where the prompt's own example has those alone."""
    shows_single_quotes = re.search(r"\{'\w+':", prompt) and not re.search(r'\{\s*"', prompt)
    structure = reference.value
    if not (shows_single_quotes and isinstance(structure, Structure) and structure.is_json):
        return None
    return structure._replace(is_json=False).with_data(structure.data)


def _after_prefill(prompt: str, response: str) -> str | None:
    """Return the response without its opening tag, where the prompt ends with that."""
    tag = re.search(r"<\w+>$", prompt.rstrip())
    return response.removeprefix(tag[0]).lstrip() if tag and response.startswith(tag[0]) else None
