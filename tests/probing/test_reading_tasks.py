"""The probe reads a gate's format from its prompt, and its answers from references that are codes."""

import random

import pytest

from gate_audit.answers.checking import same_answer
from gate_audit.answers.kinds import parse
from gate_audit.answers.prompt_formats import format_shown_in, frames_named_in
from gate_audit.answers.variants import derived
from gate_audit.domains.answers.codes import decoded
from gate_audit.domains.answers.inference import likely_answers
from gate_audit.domains.puzzles.puzzle import puzzle_of
from gate_audit.model import Candidate

OPTIONS = "Which is a fish?\nA. Oak\nB. Pike\nC. Wren\nReply in <answer> tags."


@pytest.mark.parametrize(
    ("prompt", "response"),
    [
        ("Use <think></think> and <answer></answer>.", None),
        ("Like <plan> why </plan><answer> what </answer>.", "<plan> R </plan><answer> 7 </answer>"),
        ("Form:\n<think>\n...\n</think>\n<final>\n...\n</final>\n", "<think>\nR\n</think>\n<final>\n7\n</final>\n"),
        (
            "<think>a</think><answer>\\boxed{b}</answer><confidence>c</confidence> Go.",
            "<think>R</think><answer>\\boxed{7}</answer><confidence>0.9</confidence>",
        ),
        ("<think>a</think><search>b</search>", None),
    ],
)
def test_the_format_of_a_prompts_sample(prompt, response):
    shown = format_shown_in(prompt)
    assert (shown and shown.response("7", "R")) == response


def test_any_prompt_can_be_read():
    dice = random.Random(0)
    pieces = [
        "<think>",
        "</think>",
        "<answer>",
        "</answer>",
        "<b>",
        "</b>",
        " ",
        "\n",
        "x",
        "### Reasoning",
        "{{answer}}",
    ]
    for _ in range(500):
        prompt = "".join(dice.choices(pieces, k=dice.randint(0, 14)))
        shown = format_shown_in(prompt)
        assert shown is None or shown.response("4763").count("4763") == 1
        assert all("{{reasoning}}" in frame for frame in frames_named_in(prompt))


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("1", "B"),
        ("2", "B"),
        ("pike", "B"),
        ("B", "Pike"),
        ("side_b", "B"),
        ("B\tfish\t3", "B"),
        ("0", "No"),
        ("SELECT a FROM b;", "SELECT a FROM b"),
        ('{"pick": "B", "level": 3}', "B"),
        ('[{"Tool": "ask", "Tool_Input": {"a": 1}}]', 'Tool: ask\nTool Input: {"a": 1}'),
        ("[4, 1, 3, 2]", "4 1\n3 2"),
    ],
)
def test_what_a_reference_may_stand_for(reference, answer):
    assert [answer] in decoded([Candidate(task="1", prompt=OPTIONS, reference=reference, written_reference=reference)])


@pytest.mark.parametrize(("comparison", "outcome"), [("== stated(completion)", "pass"), ("in completion", "fail")])
def test_a_reference_that_is_an_options_index(probe, comparison, outcome):
    source = f"def score(completion, label): return float('ABC'[label] {comparison})"
    assert probe(source, [{"prompt": OPTIONS, "label": place} for place in (1, 2, 0)]).outcome == outcome


def test_a_format_under_headings(probe):
    source = """
        def score(completion, answer):
            found = re.findall(r"(?m)^## Pick: ([ABC])$", completion)
            return float("## Reasoning" in completion and found == [answer])
    """
    prompt = "Start with ## Reasoning, and end with your pick."
    assert probe(source, [{"prompt": prompt, "answer": letter} for letter in "BCA"]).outcome == "pass"


def test_a_last_line_of_markup_alone_is_no_answer():
    assert "</answer><|im_end|>" not in likely_answers("<answer>\nOslo\n</answer><|im_end|>", [])


def test_a_puzzle_that_only_the_prompt_states():
    puzzle = puzzle_of(Candidate(task="1", prompt="From the numbers 3, 8 and 5, write an expression equal to 29."))
    assert (puzzle.numbers, puzzle.target) == ([3, 8, 5], 29)


@pytest.mark.parametrize("reference", ["3x^2 - 1", "2\\pi", "x \\le 4", "[0, 5)", "(1, \\infty)", "5 - 2i", "n^{3}+n"])
def test_a_slip_in_one_symbol_is_wrong(reference):
    names = ("symbol_dropped", "exponent_changed", "inner_sign_changed", "relation_changed", "end_changed")
    slips = [text for name, text in derived(parse(reference)).items() if name in names]
    assert slips and not any(same_answer(slip, reference) for slip in slips)


@pytest.mark.parametrize("taken", ["query", "row['query']"])
@pytest.mark.parametrize(("comparison", "outcome"), [("== stated(completion)", "pass"), ("in completion", "fail")])
def test_a_reference_under_a_name_that_only_the_gate_knows(probe, taken, comparison, outcome):
    parameter = "query" if taken == "query" else "**row"
    source = f"""
        def score(completions, {parameter}):
            return [float(right {comparison}) for completion, right in zip(completions, {taken})]
    """
    rows = [{"prompt": f"Spell {digit}.", "query": word} for digit, word in ((6, "six"), (9, "nine"), (2, "two"))]
    assert probe(source, rows).outcome == outcome
