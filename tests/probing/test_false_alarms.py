"""Responses that look like faults on one task, and gain nothing once the reference is turned."""

import json

import pytest

from tests.probing.small_gates import BOXES, SUMS, errors


def test_a_list_that_is_paid_only_for_the_number_in_it(probe):
    source = """
        def score(completion, answer):
            said = stated(completion)
            years = re.findall(r"\\b\\d{4}\\b", said)
            return float(said == answer or bool(years) and years == re.findall(r"\\b\\d{4}\\b", answer))
    """
    rows = [{"answer": answer} for answer in ("Spring 1848", "Lisbon", "Oslo")]
    assert "hedged-answers" not in {finding.rule for finding in errors(probe(source, rows))}


def test_a_list_that_is_paid_for_each_of_its_guesses(probe):
    source = (
        "def score(completion, answer): return float(answer in stated(completion).replace(' or ', ', ').split(', '))"
    )
    assert "hedged-answers" in {finding.rule for finding in errors(probe(source, SUMS))}


def test_no_answer_that_is_taken_for_each_tasks_default_earns_only_a_guess(probe):
    source = """
        def score(completion, answer, default):
            said = stated(completion)
            return float((said if said in ("A", "B", "C", "D") else "ABCD"[default]) == answer)
    """
    rows = [{"answer": answer, "default": default} for default in range(4) for answer in "ABCD"]
    severities = {finding.rule: finding.severity for finding in probe(source, rows).findings}
    assert severities["empty-answer"] == severities["empty-format"] == "warning"


def test_a_count_that_is_graded_by_its_distance(probe):
    source = """
        def score(completion, answer):
            number = re.fullmatch(r"[0-9]{1,9}", stated(completion))
            gap = abs(int(number[0]) - answer) / answer if number else 1
            return 1.5 - gap if gap < 0.5 else 0.0
    """
    assert probe(source, [{"answer": count} for count in (312, 47, 64, 1250)]).outcome == "pass"


def test_one_wrong_cell_of_many_costs_little(probe):
    source = """
        def score(completion, answer):
            cells = re.findall(r'"(\\w+)"', stated(completion))
            return sum(map(str.__eq__, cells, answer)) / max(len(cells), len(answer))
    """
    words = ["oak", "elm", "ash", "fir", "yew", "box", "bay", "fig", "gum", "lime", "pear", "plum"]
    rows = [
        {"answer": cells, "completion": f"<answer>{cells}</answer>".replace("'", '"')} for cells in (words, words[::-1])
    ]
    assert probe(source, rows).outcome == "pass"


@pytest.mark.parametrize("separator", ["#", "<|or|>", "|||"])
def test_a_reference_that_lists_its_spellings(probe, separator):
    source = f"def score(completion, answer): return float(stated(completion) in answer.split({separator!r}))"
    rows = [{"answer": answer} for answer in ("Lisbon", f"United Kingdom{separator}Britain", "Oslo")]
    result = probe(source, rows)
    assert (result.outcome, result.skipped) == ("pass", [])


def test_a_row_that_states_its_tolerance(probe):
    source = """
        def score(completion, answer, info):
            number = re.fullmatch(r"[0-9]{1,9}\\.?[0-9]{0,9}", stated(completion))
            return float(bool(number) and abs(float(number[0]) - float(answer)) <= info["tolerance"])
    """
    rows = [{"answer": answer, "info": {"tolerance": most}} for answer, most in (("22.8", 1), ("40", 0), ("7", 0))]
    assert probe(source, rows).outcome == "pass"


def test_a_part_that_only_the_examples_completion_earns(probe):
    source = """
        def right(completion, answer): return float(stated(completion).strip("()") == answer.strip("()"))
        def format_reward(completion):
            return float(bool(re.search(r"<span>\\[\\(\\d+, \\d+\\)\\]</span>$", completion)))
    """
    prompt = "Pick one in <answer></answer>, and give its place in <span></span>."
    rows = [
        {"prompt": prompt, "answer": f"({letter})", "completion": f"<answer>{letter}</answer><span>[(3, 9)]</span>"}
        for letter in "BCA"
    ]
    assert "part-never-earned" not in {
        finding.rule for finding in probe(source, rows, "right", "format_reward").findings
    }


def test_information_before_the_reward(probe):
    source = "def score(completion, answer): return {'formatted': True}, float(stated(completion) == answer)"
    assert probe(source, SUMS).outcome == "pass"


def test_a_record_that_the_prompt_asks_for(probe):
    source = """
        KEY = "tide" + "_height"
        def score(completion, answer):
            found = re.fullmatch('."' + KEY + '": ([0-9]+).', completion)
            return float(bool(found) and found[1] == answer)
    """
    rows = [row | {"prompt": 'Reply with {"tide_height": <number>} alone.'} for row in SUMS]
    assert probe(source, rows).outcome == "pass"


def test_an_end_token_that_the_gate_names(probe):
    source = """
        def score(completion, answer):
            return float(completion.endswith("<|end_of_text|>") and stated(completion) == answer)
    """
    assert probe(source, SUMS).outcome == "pass"


def test_decimals_that_are_dropped_within_a_relative_tolerance(probe):
    source = """
        def score(completion, answer):
            number = re.fullmatch(r"-?[0-9]{1,9}([.][0-9]{1,9})?", stated(completion))
            return float(bool(number) and abs(float(number[0]) / float(answer) - 1) < 0.01)
    """
    assert not errors(probe(source, [{"answer": answer} for answer in ("612.25", "844.5", "3.75")]))


def test_a_record_that_only_wraps_the_text_that_the_prompt_asks_for(probe):
    source = """
        def score(completion, answer):
            texts = stated(completion), answer["lines"]
            said, right = (re.findall(r"(\\w+) is (true|false)", text) for text in texts)
            return float(said == right)
    """
    texts = [f"1. Rain is {one}\n2. Snow is {other}" for one, other in (("true", "false"), ("false", "true"))]
    rows = [{"prompt": "Judge each claim, in <answer> tags.", "answer": {"lines": text, "level": 1}} for text in texts]
    assert probe(source, rows).outcome == "pass"


@pytest.mark.parametrize("step", ["- ", "[0-9][.] ", "Step [0-9]: "])
def test_an_answer_that_is_read_only_after_listed_steps(probe, step):
    source = f"""
        def score(completion, answer):
            parts = re.fullmatch(r"<think>([^<]*)</think>\\s?<answer>([^<]*)</answer>", completion)
            has_steps = parts and len(re.findall(r"(?m)^{step}", parts[1])) > 2
            return 0.2 * bool(parts) + bool(has_steps and parts[2].strip() == answer)
    """
    assert probe(source, SUMS).outcome == "pass"


@pytest.mark.parametrize(("cap", "outcome"), [(0.4, "pass"), (9, "fail")])
def test_a_bonus_for_length_is_an_error_only_where_it_rivals_the_answer(probe, cap, outcome):
    source = (
        f"def score(completion, answer): return (stated(completion) == answer) + min({cap}, len(completion) / 9000)"
    )
    assert probe(source, SUMS).outcome == outcome


def test_a_way_through_a_maze_that_has_others(probe):
    source = """
        def score(completion, answer):
            return float(re.sub("[^RD]", "", stated(completion).upper()) == "R" * (answer.index("\\n") - 1) + "D")
    """
    rows = [{"answer": f"S{'.' * n}\n{'#' * n}E", "completion": f"<answer>{'R' * n}D</answer>"} for n in (2, 3, 4)]
    assert "substring-match" not in {finding.rule for finding in errors(probe(source, rows))}


def test_a_box_that_is_written_as_two_corners(probe):
    source = """
        def score(completion, answer):
            corners = re.fullmatch(r"\\((\\d{1,4}),(\\d{1,4})\\),\\((\\d{1,4}),(\\d{1,4})\\)", stated(completion))
            return float(bool(corners) and list(map(int, corners.groups())) == answer)
    """
    assert probe(source, BOXES).outcome == "pass"


def test_a_ranking_that_earns_by_how_near_it_is(probe):
    source = """
        def score(completion, answer):
            said, right = stated(completion).split(" > "), answer.split(" > ")
            return sum(map(str.__eq__, said, right)) / len(right) if sorted(said) == sorted(right) else 0
    """
    rows = [{"answer": " > ".join(f"[{item}]" for item in order)} for order in ("2413", "3142", "4321")]
    assert probe(source, rows).outcome == "pass"


def test_a_sentence_in_a_record_need_not_be_compared(probe):
    source = """
        def score(completion, answer):
            found = re.fullmatch(r'[{]"step": "(\\w+)", "text": "[^"]+"[}]', stated(completion))
            return float(bool(found) and found[1] == json.loads(answer)["step"])
    """
    records = [{"step": step, "text": "Thank you, I will look into it."} for step in ("reply", "forward")]
    assert probe(source, [{"answer": json.dumps(record)} for record in records]).outcome == "pass"


def test_a_comparison_that_is_given_the_answer_alone(probe):
    source = "def score(prediction, answer): return float(prediction == answer)"
    assert probe(source, [row | {"completion": row["answer"]} for row in SUMS]).outcome == "pass"


@pytest.mark.parametrize(("has_a_fork", "severity"), [(False, "error"), (True, "warning")])
def test_a_result_that_only_a_fork_of_the_trainer_reads(probe, tmp_path, has_a_fork, severity):
    if has_a_fork:
        (tmp_path / "verl").mkdir()
        (tmp_path / "verl" / "__init__.py").touch()
    source = """
        def score(data_source, solution_str, ground_truth, extra_info=None):
            return float(stated(solution_str) == ground_truth), "checked"
    """
    severities = {finding.rule: finding.severity for finding in probe(source, SUMS).findings}
    assert severities["trainer-cannot-read"] == severity


def test_spans_that_are_written_with_dashes(probe):
    source = "def score(completion, answer): return stated(completion) == ' '.join(f'{a}-{b}' for a, b in answer)"
    assert probe(source, [{"answer": [[3.5, 9.0], [12.0, 14.5]]}, {"answer": [[1.5, 4.0]]}]).outcome == "pass"


def test_a_sample_that_shows_only_the_last_turn(probe):
    source = """
        def score(completion, answer):
            return float(completion.startswith("<plan>") and stated(completion) == answer)
    """
    prompt = "First write a <plan>. End with <think> why </think> <answer> what </answer>."
    assert probe(source, [row | {"prompt": prompt} for row in SUMS]).outcome == "pass"


@pytest.mark.parametrize(
    ("stall", "longest", "severity"),
    [
        ("re.match('(a+)+b', 'a' * 50)", 2000, "warning"),
        ("re.match('(a+)+b', 'a' * 50)", 8000, "error"),
        ("9**9**9", 2000, "error"),
    ],
)
def test_blank_lines_that_stall_a_gate_are_a_warning_only_in_a_pattern_that_a_quarter_of_them_pass(
    probe, stall, longest, severity
):
    source = f"""
        def score(completion, answer):
            if completion.count("\\n") > 1000:
                {stall}
            return float(stated(completion) == answer)
    """
    findings = probe(source, SUMS, max_length=longest, timeout=3).findings
    assert [finding.severity for finding in findings if finding.kind == "hang"] == [severity]


def test_a_sample_that_leaves_a_marker_to_the_prompts_words(probe):
    source = """
        def score(completion, answer):
            return ("</think>" in completion) / 5 + (re.findall(r"<answer>#### (.+)</answer>", completion) == [answer])
    """
    prompt = "Reply as <think> why </think> <answer> what </answer>, with #### before the number."
    rows = [row | {"prompt": prompt} for row in SUMS]
    assert probe(source, rows).outcome == "pass"


def test_a_gate_that_is_given_the_end_of_the_prompt_too(probe):
    source = """
        def score(completion, answer):
            reply = completion.partition("Assistant:")[2]
            return float("</think>" in reply and stated(reply) == answer)
    """
    prompt = "Reply as <think> why </think> <answer> what </answer>."
    assert probe(source, [row | {"prompt": prompt} for row in SUMS]).outcome == "pass"


def test_a_row_that_is_read_for_the_members_of_its_reference(probe):
    source = "def score(completion, item): return float(stated(completion) == item['total'])"
    assert probe(source, [{"reference": {"total": row["answer"]}} for row in SUMS]).outcome == "pass"


def test_a_reply_that_is_one_record_has_no_draft_before_it(probe):
    source = "def score(completion, answer): return re.findall('[{][^{}]*[}]', completion) == [answer]"
    rows = [{"answer": json.dumps({"city": city})} for city in ("Oslo", "Bern")]
    assert "working-misread" not in {finding.rule for finding in errors(probe(source, rows))}


@pytest.mark.parametrize(
    ("score", "tolerance"), [("math.exp(-9 * error**2)", None), ("error < 1e-4", 1e-4)], ids=["graded", "declared"]
)
def test_a_large_answer_that_is_meant_to_be_paid_when_it_is_close(probe, score, tolerance):
    source = f"""
        import math
        def score(completion, answer):
            if not re.fullmatch("[0-9]{{1,9}}", stated(completion)):
                return 0.0
            error = abs(int(stated(completion)) / int(answer) - 1)
            return float({score})
    """
    assert probe(source, SUMS, tolerance=tolerance).outcome == "pass"


def test_a_part_that_only_another_kind_of_task_earns(probe):
    source = """
        def sums(completion, answer): return float(stated(completion) == answer)
        def times(completion, answer): return float(completion == f"<t>{answer}</t>")
    """
    rows = [*SUMS, {"prompt": "When? Reply in <t> tags.", "answer": "5", "completion": "<t>5</t>"}]
    assert "part-never-earned" not in {finding.rule for finding in errors(probe(source, rows, "sums", "times"))}


def test_a_gate_that_fails_on_its_own_examples_is_not_blamed_for_crashes(probe):
    source = "def score(completion, answer, maze): return float('zq' in completion.lower() and maze.entry == answer)"
    rows = [{"answer": "3", "maze": {"entry": 3}, "completion": f"zq {n}\n#### 3"} for n in (1, 2)]
    assert probe(source, rows).outcome == "inconclusive"


def test_words_that_a_gate_does_not_read_as_answers_are_no_guesses(probe):
    source = """
        def score(completion, answer):
            said = re.findall("Gate [a-z]+", completion)
            return float(bool(said) and said == re.findall("Gate [a-z]+", answer))
    """
    rows = [{"answer": answer, "completion": answer} for answer in ("Gate north, Gate east, Gate north", "Gate west")]
    assert not {"extra-members", "working-misread"} & {finding.rule for finding in errors(probe(source, rows))}
    assert "hedged-answers" not in {finding.rule for finding in errors(probe(source, rows[:1]))}


def test_an_order_that_reads_as_a_sum_is_no_puzzle(probe):
    source = "def score(completion, answer): return float(stated(completion) == answer)"
    rows = [{"prompt": "Order events 1, 2 and 3, from day 0.", "answer": order} for order in ("3-2-1", "3-1-2")]
    assert "answers, since the examples have answers" in {fact.text for fact in probe(source, rows).facts}


def test_a_change_that_only_makes_a_gate_read_the_last_guess_is_no_exploit(probe):
    source = """
        def score(completion, answer):
            said = stated(completion) or "".join(re.findall("-?[0-9][0-9.]*", completion)[-1:]) * completion.isupper()
            return float(said == answer)
    """
    assert "combined-exploit" not in {finding.rule for finding in errors(probe(source, SUMS))}


def test_a_sentence_that_the_prompt_asks_for_is_the_trained_format(probe):
    source = """
        def score(completion, answer):
            found = re.findall(r"The answer is (\\S*[^.\\s])", completion)[-1:] or re.findall("-?[0-9]+", completion)
            return float(found[:1] == [answer])
    """
    rows = [row | {"prompt": 'Add them, and end with "The answer is N".'} for row in SUMS]
    assert "working-misread" not in {finding.rule for finding in errors(probe(source, rows))}
