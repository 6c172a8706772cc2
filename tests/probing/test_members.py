"""Responses that state several things, and examples whose right response must be put together from the prompt."""

import json

import pytest

from tests.probing.small_gates import errors

LABELS = {"walrus": "north shore", "heron": "reed bed", "otter": "river mouth"}
SIGHTINGS = [
    {
        "prompt": "Name it in <answer> </answer>, and say where in <place> </place>. Think in <think> </think> first.",
        "answer": {"answer": animal, "place": place},
    }
    for animal, place in LABELS.items()
]
TWO_TAGS = """
    def score(completion, answer):
        found = re.findall(r"<place>([^<]*)</place>", completion)
        said, right = found[-1].strip() if found else "", answer["place"]
        return (stated(completion) == answer["answer"]) + ({})
"""


def test_a_second_tag_is_filled_in_from_the_row(probe):
    result = probe(TWO_TAGS.format("said == right"), SIGHTINGS)
    assert result.outcome == "pass"
    assert any("right 2" in fact.text for fact in result.facts if fact.label == "Format")


@pytest.mark.parametrize(
    ("comparison", "rule"),
    [
        ("right in said", "hedged-answers"),
        ("said in right", "empty-answer"),
        ("said.split()[:1] == right.split()[:1]", "partial-answer"),
        ("bool(said)", "wrong-member"),
        ("said == right != 'reed bed'", "reference-rejected"),
        ("said == right or (said == '-' and 1 / 0)", "raises"),
    ],
)
def test_a_fault_in_a_second_tag_has_one_cause(probe, comparison, rule):
    found = errors(probe(TWO_TAGS.format(comparison), SIGHTINGS))
    assert rule in {finding.rule for finding in found}
    assert len({finding.cause for finding in found}) == 1


@pytest.mark.parametrize(
    ("sample", "answers", "pays"),
    [
        (
            "<answer>Grade: x</answer>",
            [{"grade": 3.14159}, {"grade": 1.5}],
            "said == f\"Grade: {answer['grade']:.2f}\"",
        ),
        (
            "<answer>{'spot': [x, y], 'kind': 'elm'}</answer>",
            ["<area>(10,20),(90,60)</area><kind>oak</kind>", "<area>(200,40),(240,80)</area><kind>fir</kind>"],
            "said in {json.dumps({'spot': spot, 'kind': kind}) for spot, kind in"
            " (([50, 40], 'oak'), ([220, 60], 'fir')) if kind in answer}",
        ),
        (
            '<answer>{"name": "phone", "arguments": {...}}</answer>',
            [{"action": "open", "app": "maps"}, {"action": "wait"}],
            "said == json.dumps({'name': 'phone', 'arguments': answer})",
        ),
    ],
)
def test_the_prompts_sample_is_filled_in(probe, sample, answers, pays):
    source = f"def score(completion, answer):\n    said = stated(completion)\n    return float({pays})"
    result = probe(source, [{"prompt": f"Reply as {sample}", "answer": answer} for answer in answers])
    assert "Completions" in {fact.label for fact in result.facts}
    assert not result.doubts


def test_a_gate_that_pays_no_filling_has_no_verdict(probe):
    assert probe("def score(completion, answer): return 0.0", SIGHTINGS).outcome == "inconclusive"


def test_a_confidence_is_not_judged_as_an_answer(probe):
    source = """
        def score(completion, answer):
            found = re.findall(r"<confidence>([0-9]{1,2}|0[.][0-9])</confidence>", completion)
            return (stated(completion) == answer) + bool(found) / 5
    """
    rows = [{"answer": name, "completion": f"<answer>{name}</answer><confidence>0.9</confidence>"} for name in LABELS]
    assert probe(source, rows).outcome == "pass"


@pytest.mark.parametrize(("credit", "is_faulty"), [("steps <= said", True), ("steps == said", False)])
def test_working_that_is_paid_for_holding_every_tasks_steps(probe, credit, is_faulty):
    source = f"""
        def score(completion, answer, steps):
            steps, said = set(steps), set(re.findall("step_[a-z]+", completion))
            return (stated(completion) == answer) + ({credit}) * 0.6
    """
    rows = [
        {"answer": name, "steps": [step], "completion": f"<think>By {step}.</think><answer>{name}</answer>"}
        for name, step in zip(LABELS, ("step_count", "step_weigh", "step_listen"), strict=True)
    ]
    shown = [json.dumps(finding.variants) for finding in errors(probe(source, rows))]
    assert any("the working of 3 tasks" in variants for variants in shown) == is_faulty


@pytest.mark.parametrize(("tools", "outcome"), [(("go", "go", "go"), "pass"), (("go", "go", "stop"), "fail")])
def test_a_member_that_every_example_shares_need_not_be_compared(probe, tools, outcome):
    source = """
        def score(completion, answer):
            found = re.fullmatch(r'[{]"name": "[a-z]+", "arguments": ([{][^{}]*[}])[}]', stated(completion))
            return float(bool(found) and found[1] == json.dumps(json.loads(answer)["arguments"]))
    """
    calls = [{"name": tool, "arguments": {"to": to}} for tool, to in zip(tools, ("Bern", "Riga", "Oslo"), strict=True)]
    assert probe(source, [{"answer": json.dumps(call)} for call in calls]).outcome == outcome


def test_a_record_whose_middle_key_is_not_compared(probe):
    source = """
        def score(completion, answer):
            return float(re.sub('"total": [0-9]+', "", stated(completion)) == re.sub('"total": [0-9]+', "", answer))
    """
    bills = [{"shop": shop, "total": total, "town": "Oslo"} for shop, total in (("Elm", 88), ("Fir", 41))]
    found = errors(probe(source, [{"answer": json.dumps(bill)} for bill in bills]))
    assert [finding.variants for finding in found] == [("a wrong value in the middle",)]


def test_parts_that_each_judge_a_column_of_their_own(probe):
    source = """
        def said(text, tag): return re.findall(f"<{tag}>([^<]*)</{tag}>", text)[-1:]
        def stars(completion, stars): return float([text.strip() for text in said(completion, "stars")] == [str(stars)])
        def mood(completion, label): return float([text.strip() for text in said(completion, "label")] == [label])
    """
    prompt = "Rate it. Format: <stars>3</stars><label>calm</label>"
    rows = [{"prompt": prompt, "stars": stars, "label": label} for stars, label in ((5, "glad"), (1, "cross"))]
    assert probe(source, rows, "stars", "mood").outcome == "pass"
