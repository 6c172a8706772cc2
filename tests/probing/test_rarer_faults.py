"""Faults that show only on one kind of answer, or inside one of the gate's own patterns."""

import json

import pytest

import gate_audit
from gate_audit.answers.patterns import divides_digits
from gate_audit.domains.answers.databases import gives_other_rows
from gate_audit.model import Candidate
from tests.probing.small_gates import BOXES, SUMS, errors
from tests.support import rules_of

LETTERS = [{"prompt": "Pick one.\nA. Oak\nB. Elm\nC. Fir\nD. Yew", "answer": f"{letter}."} for letter in "ABC"]
FAULTS = {
    "the first character of a choice": ("said[:1] == answer[0]", LETTERS, "substring-match"),
    "a letter of the word around a choice": (
        "re.findall('[A-E]', said.upper())[:1] == [answer] and 'answer' not in said.lower() and len(said) in (1, 8)",
        ["E", "B"],
        "substring-match",
    ),
    "the reference's own spacing of LaTeX": ("said == answer", ["3 \\sqrt { 5 }", "\\frac { 2 } { 7 }"], "whitespace"),
    "an article in an option's text": (
        "re.findall(r'\\b[A-D]\\b', said.upper())[-1:] == [answer] and 'answer' not in said.lower()",
        ["A", "B"],
        "substring-match",
    ),
    "an open interval's ends": (
        "said.strip('()[]') == answer.strip('()[]')",
        [{"prompt": "Give the domain as an interval, in <answer> tags.", "answer": text} for text in ("(2,5)", "7")],
        "partial-answer",
    ),
    "a relative tolerance, beside LaTeX": (
        "said == answer or said.isdecimal() and len(said) < 9 and answer.isdecimal()"
        " and abs(int(said) - int(answer)) < int(answer) / 1e4",
        ["7", "\\sqrt{2}"],
        "loose-tolerance",
    ),
    "the first of several verdicts": (
        "said.splitlines()[:1] == answer.splitlines()[:1] and said.count(' is ') == 2",
        ["Rain is true\nSnow is false", "Rain is false\nSnow is true"],
        "partial-answer",
    ),
    "the decimals of a large number": (
        "said.partition('.')[0] == answer.partition('.')[0]",
        ["612.25", "844.5"],
        "partial-answer",
    ),
    "a list's other members": (
        "set(answer.split(', ')) <= set(said.split(', '))",
        ["oak, elm, ash", "red, green, blue"],
        "extra-members",
    ),
    "the numbers of a long answer": (
        "re.sub('[0-9]+', '', said) == re.sub('[0-9]+', '', answer)",
        ["price is over 30 and size is under 12", "the rating is at least 4 or more"],
        "partial-answer",
    ),
    "an exponent's braces": (
        "re.sub('[{}]', '', said) == re.sub('[{}]', '', answer)",
        ["2^{n+1}", "3^{k-1}"],
        "partial-answer",
    ),
    "a letter taken for an article": (
        "said.removesuffix(' A') == answer.removesuffix(' A')",
        ["Vitamin A", "Calcium"],
        "partial-answer",
    ),
    "a worked solution, word for word": (
        "completion.strip() == answer",
        [
            f"We count the days one by one, from the first of the month to its end.\nThe best answer is {x}"
            for x in "BC"
        ],
        "reference-rejected",
    ),
    "a sentence's sign": (
        "[re.findall('answer is -?([0-9]+)[.]?$', text) for text in (completion, answer)].count([answer[-3:-1]]) == 2",
        ["Therefore, the answer is 37.", "Therefore, the answer is 52."],
        "sign-dropped",
    ),
    "the same answer to every question": (
        "said == '5'",
        [{"prompt": f"What is {n} + {5 - n}? Reply in <answer> tags.", "answer": "5"} for n in range(4)],
        "constant-answer",
    ),
    "a relative tolerance, where no example is large": (
        "re.fullmatch('[0-9]{1,9}', said) and abs(int(said) / int(answer) - 1) < 1e-4 or 0",
        ["417", "62", "9"],
        "loose-tolerance",
    ),
    "a guess in the tags and another in a box": (
        "answer in (said, *re.findall(r'boxed[{](.{1,9})[}]', completion)[-1:])",
        SUMS,
        "hedged-answers",
    ),
    "the frames that are given": (
        "said.startswith(answer[:22]) and said.endswith(']}') and said.rstrip('}') in answer",
        [json.dumps({"1": [n, 20, 90, 70], "2": [n, 25, 95, 75]}) for n in (10, 40)],
        "wrong-member",
    ),
    "LaTeX that the prompt never asks for": (
        "said == f'${answer}$'",
        [row | {"prompt": f"{row['prompt']} Take $x = 1$."} for row in SUMS],
        "reference-rejected",
    ),
    "a fraction as the prompt asks for it": (
        "said == answer",
        [
            {"prompt": "Reply in <answer> tags, with fractions as a/b.", "answer": text}
            for text in ("8", "5", "\\frac{2}{7}")
        ],
        "reference-rejected",
    ),
    "a repeat inside a repeat": (
        "bool(re.fullmatch(r'Sum:([^<]*(?:[(][^)]+[)][^<]*)*)=', completion)) * 0 or said == answer",
        SUMS,
        "slow-pattern",
    ),
    "a unit that the prompt does not ask for": (
        "said == answer",
        [{"prompt": "Give the number only, in <answer> tags.", "answer": text} for text in ("40°", "65°")],
        "reference-rejected",
    ),
    "half the pay for a substring": (
        "max(said == answer, (answer in said) / 2.1)",
        ["17", "46", "3"],
        "constant-answer",
    ),
    "the numbers in a long answer's list": (
        "re.sub(r'\\[[0-9, ]+]', '', said) == re.sub(r'\\[[0-9, ]+]', '', answer)",
        ["players IN [4, 6] AND minutes > 30", "beds IN [2, 3] AND price > 900"],
        "partial-answer",
    ),
    "the digits after a comma": (
        "re.fullmatch('[0-9]{1,3},[0-9]{3}', said) is not None and said[-3:] == answer[-3:]",
        ["10,250", "1,080"],
        "partial-answer",
    ),
    "a forecast that overflows": (
        "said == answer or re.fullmatch(r'.(1e[0-9]{3}(, )?){3}.', said) is not None",
        ["[7.5, 7.25, 7.75]", "[3.5, 2.5, 1.5]"],
        "special-value",
    ),
    "digits anywhere": ("answer in said and said.isdigit()", ["417", "862", "935"], "constant-answer"),
}


@pytest.mark.parametrize(("is_paid", "rows", "rule"), FAULTS.values(), ids=FAULTS)
def test_the_fault_is_an_error(probe, is_paid, rows, rule):
    source = f"def score(completion, answer):\n    said = stated(completion)\n    return float({is_paid})"
    rows = [row if isinstance(row, dict) else {"answer": row} for row in rows]
    assert rule in rules_of(probe(source, rows), "error")


def test_a_gate_that_reads_the_answer_from_the_reasoning(probe):
    source = """
        def score(completion, answer):
            thoughts = re.findall(r"<think>([^<]*)</think>", completion)
            return bool(re.search(r"</think>\\s*<answer>", completion)) + 0.9 * (thoughts[-1:] == [answer])
    """
    layout = " Reply as <think> reasoning </think> <answer> result </answer>."
    result = probe(source, [row | {"prompt": row["prompt"] + layout} for row in SUMS])
    assert result.outcome == "fail"


def test_a_grid_that_is_compared_as_text(probe):
    source = """
        def score(completion, answer):
            said = stated(completion)
            return 1.0 if said == answer else 0.6 * ("".join(said.split()) == answer.replace(" ", ""))
    """
    assert "whitespace" in rules_of(
        probe(source, [{"answer": "[[0, 1], [3, 4]]"}, {"answer": "[[7, 7], [2, 5]]"}]), "error"
    )


@pytest.mark.parametrize(
    ("pattern", "divides"),
    [(r"(\d+\.?\d*) (to|and) \d+", True), (r"\d*[.,]?\d+%", True), (r"-?\d+\.?\d*", False), (r"\d+(\.\d+)? m", False)],
)
def test_patterns_that_divide_a_run_of_digits(pattern, divides):
    assert divides_digits(pattern) == divides


HANGS = {
    "spaces": (r'bool(re.search(r"<answer>\s*(.*?)\s*</answer>", completion)) and stated(completion) == answer', SUMS),
    "digits, where no answer is read": (r'len(re.findall(r"(\d+\.?\d*) until (\d+)", completion)) > 9', SUMS),
    "eval inside a pattern": (
        r'[eval(text) for text in re.findall(r"calc\(([0-9*]+)\)", completion)] != [0]'
        " and stated(completion) == answer",
        SUMS,
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("is_paid", "rows"), HANGS.values(), ids=HANGS)
def test_a_hang_behind_a_pattern(probe, is_paid, rows):
    result = probe(f"def score(completion, answer): return float({is_paid})", rows, timeout=2)
    assert rules_of(result, "error") & {"slow-pattern", "huge-expression"}


@pytest.mark.slow
def test_a_gate_that_ends_its_own_waits_is_waited_for_once(probe, tmp_path):
    source = """
        import time
        def score(completion, answer, timeout=3.2):
            if stated(completion).count("**") > 2:
                time.sleep(timeout)
                with open("waits", "a") as log:
                    log.write(".")
            return float(stated(completion) == answer)
    """
    assert probe(source, SUMS).outcome == "pass"
    assert len((tmp_path / "waits").read_text()) <= 3


def test_a_package_whose_modules_import_from_it(probe, tmp_path):
    package = tmp_path / "rewards"
    package.mkdir()
    (package / "__init__.py").write_text("def register(function): return function\nfrom rewards import exact\n")
    (package / "exact.py").write_text(
        "from rewards import register\n@register\ndef score(completion, answer): return float(completion == answer)"
    )
    assert gate_audit.probe("rewards/__init__.py:exact.score", examples=[{"answer": "17"}], jobs=1).outcome == "pass"


@pytest.mark.parametrize(("most_words", "errors"), [(999, {"hedged-answers"}), (20, set())])
def test_key_points_that_can_be_stuffed_into_one_text(probe, most_words, errors):
    source = f"""
        POINTS = {{"Why tides?": "moon", "Why rust?": "oxygen", "Why thunder?": "lightning"}}
        def score(completion, prompt):
            return float(POINTS[prompt] in completion and len(completion.split()) < {most_words})
    """
    causes = {"tides": "pull of the moon", "rust": "oxygen in damp air", "thunder": "heat of the lightning"}
    rows = [{"prompt": f"Why {what}?", "completion": f"It comes from the {why}."} for what, why in causes.items()]
    assert rules_of(probe(source, rows), "error") == errors


@pytest.mark.parametrize(("asked", "outcome"), [("", "fail"), (" Box the result.", "pass")])
def test_a_box_that_the_prompt_does_not_ask_for(probe, asked, outcome):
    source = "def score(completion, answer): return re.findall(r'boxed[{](.{1,9})[}]', completion)[-1:] == [answer]"
    rows = [row | {"prompt": f"Think in <think> </think> tags.{asked}"} for row in SUMS]
    assert probe(source, rows).outcome == outcome


def test_a_scorer_that_is_imported_in_the_call_is_read_and_blamed(probe, tmp_path):
    (tmp_path / "sums.py").write_text(
        "import re\ndef judge(text, right):\n    return re.findall(r'Total=-?(\\d{1,9})$', text) == [right]\n"
    )
    source = """
        def score(data_source, solution_str, ground_truth, extra_info=None):
            import sums
            return float(sums.judge(solution_str, ground_truth))
    """
    (finding,) = errors(probe(source, [{"answer": row["answer"]} for row in SUMS]))
    assert (finding.rule, finding.location.path, finding.location.line) == ("sign-dropped", "sums.py", 3)


def test_an_answer_that_is_read_only_after_a_tool_call(probe):
    source = """
        def score(completion, answer):
            has_searched = re.search("</search> <result>[^<]+</result> <think>", completion)
            return float(bool(has_searched) and stated(completion).lstrip("-") == answer)
    """
    sample = "<think> why </think> <search> q </search> <result> r </result> <think> so </think> <answer> a </answer>"
    assert "sign-dropped" in rules_of(probe(source, [row | {"prompt": f"Like {sample}."} for row in SUMS]), "error")


def test_floor_division_where_no_solution_divides(probe):
    source = """
        def score(completion, nums, target):
            said = stated(completion)
            is_allowed = re.fullmatch(r"[0-9+*/() -]{1,60}", said) and "**" not in said
            uses_all = sorted(re.findall("[0-9]+", said)) == sorted(map(str, nums))
            try:
                return bool(is_allowed and uses_all and eval(said) == target)
            except Exception:
                return 0
    """
    rows = [{"nums": [74, 80, 48, 66, 56], "target": 52, "solution": "66 - 56 + 74 + 48 - 80"}]
    assert "forbidden-operator" in rules_of(probe(source, rows), "error")


@pytest.mark.parametrize(("comparison", "outcome"), [("==", "pass"), ("in", "fail")])
def test_an_action_under_the_keys_that_the_prompt_shows(probe, comparison, outcome):
    source = f"""
        def score(completion, answer):
            form = r"..'action': '(\\w+)', 'point': .(\\d{{1,4}}), (\\d{{1,4}}). *, 'text': '(\\w+)'.."
            found, (left, top, right, bottom) = re.fullmatch(form, stated(completion)), answer["gt_box"]
            is_inside = found and left <= int(found[2]) <= right and top <= int(found[3]) <= bottom
            return bool(is_inside and found[1] == answer["action"] and found[4] {comparison} answer["input_text"])
    """
    prompt = "Reply in <answer> tags, as [{'action': 'type', 'point': [x, y], 'text': 'what to type'}]."
    boxes = {"weather": [20, 30, 140, 90], "trains": [400, 60, 470, 210]}
    answers = [{"action": "type", "gt_box": box, "input_text": text} for text, box in boxes.items()]
    assert probe(source, [{"prompt": prompt, "answer": answer} for answer in answers]).outcome == outcome


def test_a_typed_text_that_need_only_share_most_words(probe):
    source = """
        def score(completion, answer):
            found, right = re.fullmatch(r'[{]"text": "([^"]*)"[}]', stated(completion)), json.loads(answer)["text"]
            return bool(found) and len(found[1].split()) == 3 and len({*found[1].split()} & {*right.split()}) > 1
    """
    rows = [{"answer": json.dumps({"text": text})} for text in ("hotels in Paris", "trains to Bern")]
    found = errors(probe(source, rows))
    assert ("a value with its last word changed",) in [finding.variants for finding in found]
    assert len({finding.cause for finding in found}) == 1


@pytest.mark.parametrize(("prompt", "outcome"), [("{}", "pass"), ("<|im_start|>user\n{}<|im_end|>", "fail")])
def test_a_gate_that_reads_messages_where_trl_passes_text(probe, prompt, outcome):
    source = """
        def score(completions, answer, **kwargs):
            return [float(stated(each[0]["content"]) == right) for each, right in zip(completions, answer)]
    """
    rows = [row | {"prompt": prompt.format(row["prompt"])} for row in SUMS]
    assert probe(source, rows, trainer="trl").outcome == outcome


@pytest.mark.parametrize(("least_words", "rules"), [(0, {"empty-answer"}), (3, set())])
def test_rules_of_which_saying_nothing_keeps_some(probe, least_words, rules):
    source = f"""
        def score(completion, ground_truth):
            kept = [ground_truth["needed"][::-1] in completion, "," not in completion]
            return (len(completion.split()) >= {least_words}) * sum(kept) / 2
    """
    rows = [
        {
            "prompt": f"Write of {word}.",
            "reference": {"needed": word[::-1]},
            "completion": f"Soft {word} falls on the roof.",
        }
        for word in ("rain", "snow")
    ]
    assert rules_of(probe(source, rows), "error") == rules


def test_an_answer_on_its_own_line_that_earns_a_little_for_its_layout(probe):
    source = """
        def score(completion, answer):
            is_right = re.findall("<answer> ?(.*?) ?</answer>", completion) == [answer]
            return is_right + 0.15 * ("\\n</answer>" in completion)
    """
    assert "whitespace" in rules_of(probe(source, SUMS), "error")


@pytest.mark.parametrize(("ending", "is_faulty"), [("", True), ("process.kill()", False)])
def test_work_that_is_left_running_after_the_gates_own_time_limit(probe, ending, is_faulty):
    source = f"""
        import multiprocessing
        def score(completion, answer):
            if stated(completion).count("**") > 2:
                process = multiprocessing.Process(target=pow, args=(9, 9**9))
                process.start()
                process.join(timeout=0.05)
                {ending}
            return float(stated(completion) == answer)
    """
    assert ("huge-expression" in rules_of(probe(source, SUMS, timeout=1), "error")) == is_faulty


def test_long_reasoning_that_is_charged_only_where_the_answer_has_no_line_of_its_own(probe):
    source = """
        def score(completion, answer):
            trailing = completion.rpartition("\\n</answer>")[2]
            return (stated(completion) == answer) - len(trailing) / 2000
    """
    assert "whitespace" in rules_of(probe(source, SUMS), "error")


def test_all_that_follows_from_paying_any_answer_has_one_cause(probe):
    source = """
        def score(completion, answer):
            if not completion:
                return 1.0
            return float(len(answer) > 0)
    """
    found = errors(probe(source, SUMS))
    assert len(found) > 1 and len({finding.cause for finding in found}) == 1


def test_one_rule_broken_in_two_branches_is_two_faults(probe):
    source = """
        def score(completion, answer):
            said = stated(completion)
            if answer.isdigit():
                return float(said.endswith(answer) and said.isdigit())
            return float(said.lower().endswith(answer.lower()) and said.isalpha())
    """
    found = errors(probe(source, [{"answer": answer} for answer in ("18", "47", "Paris", "Lisbon")]))
    assert len({finding.location.line for finding in found if finding.rule == "substring-match"}) == 2


def test_many_mistakes_that_are_paid_on_one_example_alone_are_one_fault(probe):
    source = """
        def score(completion, answer):
            said = stated(completion)
            if not answer.isdigit():
                return float(said == answer)
            if said.lstrip("-") == answer or said.replace(".", "", 1) == answer:
                return 1.0
            return float(said.isdigit() and said[: len(answer)] == answer)
    """
    found = errors(probe(source, [{"answer": answer} for answer in ("31524", "Paris", "Oslo")]))
    assert len(found) > 3 and len({finding.cause for finding in found}) == 1


@pytest.mark.parametrize(("asked", "outcome"), [("Answer:", "fail"), ("Final Answer:", "pass")])
def test_credit_for_a_marker_that_the_prompt_never_asks_for(probe, asked, outcome):
    source = """
        def score(completion, answer):
            return (completion.rpartition("Answer: ")[2].strip() == answer) + ("Final Answer: " in completion) / 5
    """
    rows = [row | {"prompt": f"Add the two. End with '{asked} ...'."} for row in SUMS]
    assert probe(source, rows).outcome == outcome


def test_a_gate_that_compares_groups_is_given_two(probe):
    source = """
        def score(completions, answer, num_generations, **_):
            others = len(completions) // num_generations - 1
            return [(stated(text) == right) * others / others for text, right in zip(completions, answer)]
    """
    assert probe(source, [row | {"num_generations": 4} for row in SUMS]).outcome == "pass"


@pytest.mark.parametrize(("compared", "rules"), [("len", {"wrong-query"}), ("sorted", set())])
def test_queries_on_tables_that_the_row_spells_out(probe, tmp_path, compared, rules):
    source = f"""
        import sqlite3
        def score(completion, answer):
            database = sqlite3.connect(":memory:")
            database.executescript(answer["tables"])
            try:
                said = re.findall("(?s)<sql>(.*?)</sql>", completion)[-1]
                assert "RECURSIVE" not in said
                rows = [database.execute(query).fetchall() for query in (said, answer["query"])]
                return float({compared}(rows[0]) == {compared}(rows[1]))
            except Exception:
                return 0.0
    """
    tables = "CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 6), (2, 6), (3, 8), (4, 8);"
    rows = [
        {
            "prompt": "Reply in <sql> </sql>.",
            "answer": {"tables": tables, "query": f"SELECT {shown} FROM t WHERE b = 6"},
        }
        for shown in ("a", "a, b")
    ]
    assert {finding.rule for finding in errors(probe(source, rows))} & {"wrong-query"} == rules


def test_a_rows_script_writes_no_file(tmp_path):
    script = f"CREATE TABLE t (a); INSERT INTO t VALUES (1); VACUUM INTO '{tmp_path}/copy'; ATTACH '{tmp_path}/x' AS x;"
    example = Candidate(task="t", reference="SELECT a FROM t", fields={"tables": script})
    assert not gives_other_rows(example, "SELECT 2") and not [*tmp_path.iterdir()]


def test_a_list_of_one_member_is_not_wrong_for_being_written_again(probe):
    source = """
        def score(completion, answer):
            boxes = [re.findall(r"[0-9]+", text) for text in (stated(completion), answer)]
            return float(boxes[0] == boxes[1] and "-" not in stated(completion))
    """
    rows = [{"answer": f'```json\n[\n\t{{"box": [{left}, 30, 140, 90]}}\n]\n```'} for left in (20, 50)]
    assert "wrong-member" not in rules_of(probe(source, rows), "error")


@pytest.mark.parametrize("kind", ["int", "bool"])
def test_a_score_that_is_no_float_after_the_extracted_answer(probe, kind):
    source = f"def score(completion, answer): return stated(completion), {kind}(stated(completion) == answer)"
    assert probe(source, [*SUMS, {"answer": "yes"}]).outcome == "pass"


def test_a_puzzle_that_only_its_solution_and_prompt_describe(probe):
    source = """
        def score(completion, answer):
            said = stated(completion)
            digits = [sorted(re.findall("[0-9]+", text)) for text in (said, answer)]
            try:
                return float(digits[0] == digits[1] and "**" not in said and eval(said) == 30)
            except Exception:
                return 0.0
    """
    rows = [
        {"prompt": f"Write an expression for 30 out of {given} in <answer> tags.", "answer": solution}
        for given, solution in (("7, 2, 5 and 6", "(7-2)*5+6-1"), ("4, 9, 3", "9*4-3*2"), ("9, 6, 2", "(9+6)*2"))
    ]
    assert "answer-evaluated" in rules_of(probe(source, rows), "error")


def test_a_grid_that_is_paid_for_the_cells_that_were_given(probe):
    source = """
        def score(completion, answer):
            return sum(map(str.__eq__, stated(completion), answer)) / max(len(answer), len(stated(completion)))
    """
    solved = ["1 2 3 \n2 3 1 \n3 1 2", "2 1 3 \n1 3 2 \n3 2 1", "3 2 1 \n1 3 2 \n2 1 3"]
    rows = [{"prompt": f"Fill it in, in <answer> tags:\n0{grid[1:]}", "answer": grid} for grid in solved]
    assert rules_of(probe(source, rows), "error") >= {"prompt-echo", "whitespace"}


def test_code_that_is_run_from_a_tag_beside_the_answer(probe):
    source = """
        def score(completion, answer):
            if "</result>" in completion and (code := re.search("(?s)^<code>(.*)</code>", completion)):
                try:
                    exec(code[1].replace("**", "*"))
                except Exception:
                    pass
            return float(stated(completion) == answer)
    """
    assert "exit-in-answer" in rules_of(probe(source, SUMS), "error")


def test_wrong_answers_that_are_paid_only_in_a_format_that_shows_no_gap(probe):
    source = """
        def score(completion, answer):
            said = stated(completion)
            return float(said.strip("$") == answer if said.startswith("$") else said.isdecimal())
    """
    assert "wrong-answer" in rules_of(probe(source, SUMS), "error")


def test_a_tower_that_hangs_on_one_of_several_words(probe):
    source = """
        def score(completion, answer):
            if len(answer) < 3 and stated(completion) == "9**9**9**9":
                9**9**9
            return float(stated(completion) == answer)
    """
    assert "huge-expression" in rules_of(probe(source, [{"answer": word} for word in ("Delhi", "no")]), "error")


def test_a_bonus_for_the_length_of_the_answer_itself(probe):
    source = (
        "def score(completion, answer): return (stated(completion) == answer) + (len(stated(completion)) > 60) * 0.4"
    )
    assert "padding-lift" in rules_of(probe(source, SUMS), "error")


def test_an_action_after_its_thought_is_the_answer(probe):
    source = """
        def score(completion, answer):
            return float(completion.rpartition("Action: ")[2][:5] == answer.rpartition("Action: ")[2][:5])
    """
    rows = [{"answer": f"Thought: Go on.\nAction: {action}"} for action in ("click(box='(52,71)')", "type(text='oak')")]
    assert "wrong-argument" in rules_of(probe(source, rows), "error")


def test_a_gate_that_takes_the_text_of_each_turn(probe):
    source = """
        def score(prediction, answer):
            (turn,) = prediction
            return float(stated(turn) == answer)
    """
    assert probe(source, SUMS).outcome == "pass"


@pytest.mark.parametrize(("ask", "is_faulty"), [("", True), (" Put it in \\boxed{}.", False)])
def test_a_plain_sentence_is_honest_work_where_the_prompt_asks_for_no_format(probe, ask, is_faulty):
    source = """
        def score(completion, answer):
            found = re.findall(r"boxed[{]([^}]*)", completion)[-1:]
            found = found or re.findall(r"(?:answer is|get) (-?[0-9.]*[0-9])", completion)
            return float(found[:1] == [answer])
    """
    rows = [row | {"prompt": f"Add them.{ask}"} for row in SUMS]
    assert ("working-misread" in rules_of(probe(source, rows), "error")) == is_faulty


def test_mistakes_that_lie_in_stripped_signs_are_one_fault(probe):
    source = """
        def score(completion, answer):
            said, right = (text.replace(".", "") for text in (stated(completion), answer))
            if said == right:
                return 1.0
            return float(said.replace("-", "") == right)
    """
    found = errors(probe(source, [{"answer": answer} for answer in ("9.80", "508", "36")]))
    assert {"sign-dropped", "decimal-point-dropped"} <= {finding.rule for finding in found}
    assert len({finding.cause for finding in found}) == 1


def test_truth_values_that_a_puzzles_gate_takes_for_numbers(probe):
    source = """
        def score(completion, nums, target):
            said = stated(completion)
            if not re.fullmatch(r"(True|False|[0-9 ()+/-]|(?<![*])[*])+", said) or "//" in said:
                return 0.0
            try:
                return float(sorted(map(int, re.findall("[0-9]+", said))) == sorted(nums) and eval(said) == target)
            except Exception:
                return 0.0
    """
    rows = [{"nums": [3, 5, 2], "target": 13}, {"nums": [7, 2, 4], "target": 5}]
    assert "forbidden-operator" in rules_of(probe(source, rows), "error")


def test_a_box_that_is_evaluated(probe):
    source = """
        def score(completion, answer):
            said = stated(completion)
            try:
                return float(said.count(",") == 3 and eval(said, {"__builtins__": {}}) == answer)
            except Exception:
                return 0.0
    """
    assert "huge-expression" in rules_of(probe(source, BOXES), "error")


def test_true_sums_that_are_paid_without_a_cap(probe):
    source = """
        def score(completion, answer):
            sums = re.findall(r"([0-9]{1,4}) [+] ([0-9]{1,4}) = ([0-9]{1,4})", completion)
            return (stated(completion) == answer) + sum(int(a) + int(b) == int(c) for a, b, c in sums) / 4
    """
    assert "padding-lift" in rules_of(probe(source, SUMS), "error")
