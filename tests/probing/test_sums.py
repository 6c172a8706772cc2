"""Sums whose gap between right and wrong does not come from the part that is given the reference."""

from pathlib import Path

import pytest

from tests.probing.small_gates import SUMS, errors

IN_RANGE = "def in_range(completion): return (stated(completion) in map(str, range(10, 130))) / 2\n"
HIDING = """
def near(completion, answer{}):
    try:
        return float(stated(completion, {}) == answer)
    except Exception:
        return 0.0
"""


def test_a_gap_that_only_a_check_of_form_makes_is_no_verdict(probe):
    result = probe(IN_RANGE + "def unread(completion, answer): return 0.0", SUMS, "in_range", "unread")
    assert result.outcome == "inconclusive"


def test_a_part_that_hides_its_own_error_is_never_earned(probe):
    (found,) = errors(probe(IN_RANGE + HIDING.format("", "strict=True"), SUMS, "in_range", "near"))
    assert found.rule == "part-never-earned"
    assert "strict" in Path("gate.py").read_text().splitlines()[found.location.line - 1]


def test_an_error_that_an_unknown_format_may_cause_is_no_fault(probe):
    source = """
def parsed(completion, answer):
    try:
        return float(json.loads(completion[::-1])["x"] == answer)
    except Exception:
        return 0.0
"""
    assert probe(IN_RANGE + source, SUMS, "in_range", "parsed").outcome == "inconclusive"


def test_a_format_that_is_paid_best_without_the_marker_that_the_prompt_asks_for(probe):
    source = """
        def exact(completion, answer): return float(re.findall("-?[0-9][0-9.]*", completion)[-1:] == [answer])
        def tidy(completion): return float(bool(re.fullmatch("(?s)<think>(.*)</think>", completion)))
    """
    assert "part-never-earned" in {finding.rule for finding in errors(probe(source, SUMS, "exact", "tidy"))}


@pytest.mark.parametrize("beside", ["in_range", "exact"])
def test_an_error_that_a_field_may_cause_leaves_no_verdict(probe, beside):
    source = IN_RANGE + HIDING.format(", scale", "scale.width")
    source += "def exact(completion, answer): return float(stated(completion) == answer)"
    result = probe(source, [row | {"scale": 10} for row in SUMS], beside, "near")
    assert result.outcome == "inconclusive" and any("gate.py:near: " in doubt for doubt in result.doubts)


EXACT = r"""
def exact(completion, answer):
    return float(answer in re.findall(r"(?:boxed[{]|<answer>)\s*([^{}<\s]+)\s*[}<]", completion)[-1:])
"""


def test_a_reward_for_form_that_hides_its_own_error(probe):
    source = (
        EXACT + "def tidy(completion):\n try: return re.fulmatch('<.*>', completion)\n except Exception: return 0.0"
    )
    assert "catches an error" in " ".join(found.message for found in errors(probe(source, SUMS, "exact", "tidy")))


@pytest.mark.parametrize(
    ("ask", "paid", "is_faulty"),
    [
        ("Think in <think> tags, then reply in <answer> tags.", "<reasoning>", True),
        ("Think in <reasoning> tags, then reply in <answer> tags.", "<reasoning>", False),
        ("Put it in \\boxed{}.", "<answer>", True),
        ("Put it in \\boxed{}.", "<think>", False),
    ],
)
def test_a_reward_for_a_tag_that_the_prompt_does_not_ask_for(probe, ask, paid, is_faulty):
    source = EXACT + f"def tidy(completion): return ({paid!r} in completion) * 1.0"
    found = errors(probe(source, [row | {"prompt": f"Add them. {ask}"} for row in SUMS], "exact", "tidy"))
    assert ("part-never-earned" in {finding.rule for finding in found}) == is_faulty


def test_a_marker_that_the_completion_shows_is_asked_for(probe):
    source = EXACT + "def tidy(completion): return ('<answer>' in completion) / 2"
    shown = "Well. <answer>{0}</answer> So it is {0} in all."
    rows = [row | {"prompt": "Add them. Use \\boxed{}.", "completion": shown.format(row["answer"])} for row in SUMS]
    assert "part-never-earned" not in {finding.rule for finding in errors(probe(source, rows, "exact", "tidy"))}
