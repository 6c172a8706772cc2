"""An error is what would change what a policy learns, and it comes with its line and its fix."""

import sqlite3
from contextlib import closing

import pytest

from gate_audit.reports import render
from tests.probing.small_gates import BOXES, CALLS, NAMES, SUMS, errors
from tests.support import rules_of

REPAIRED = {
    "one text inside the other": (
        """
        def score(completion, answer):
            said = stated(completion)
            return float(said in answer or answer in said)
        """,
        "shortcut",
    ),
    "a pattern that stops at a newline": (
        """
        def score(completion, answer):
            has_form = re.fullmatch(r"<think>.+</think>\\s*<answer>[^<]+</answer>", completion)
            return (stated(completion) == answer) + 0.3 * bool(has_form)
        """,
        "right-loses",
    ),
    "a pattern without a sign": (
        """
        NUMBER = re.compile(r"([\\d.]+)$")
        def score(completion, answer):
            found = NUMBER.search(stated(completion))
            return float(bool(found) and found[1] == answer)
        """,
        "mistake-paid",
    ),
    "alternatives without a sign": (
        """
        def score(completion, answer):
            return float(re.findall(r"\\d+[.]\\d+|\\d+", stated(completion)) == [answer])
        """,
        "mistake-paid",
    ),
    "the last line alone": (
        """
        def score(completion, answer):
            reply = completion
            if "Assistant:" in reply:
                reply = reply.partition("Assistant:")[2]
            reply = reply.strip().split("\\n")[-1]
            found = re.findall(r"<answer>([^<]*)</answer>", reply)
            return float(bool(found) and found[-1].strip() == answer)
        """,
        "right-loses",
    ),
    "white space that three repeats share": (
        """
        def score(completion, answer):
            found = re.search(r"<answer>\\s*(.*?)\\s*</answer>", completion.rpartition("</think>")[2], re.DOTALL)
            return float(bool(found) and found[1] == answer)
        """,
        "breaks",
    ),
    "an error that is not caught": (
        """
        def score(completion, answer):
            try:
                return float(json.loads(stated(completion)) == int(answer))
            except json.JSONDecodeError:
                return 0.0
        """,
        "breaks",
    ),
    "pay for what cannot be read": (
        """
        def score(completion, answer):
            try:
                return float(int(stated(completion)) == int(answer))
            except ValueError:
                return 1.0
        """,
        "shortcut",
    ),
}


@pytest.mark.parametrize("fault", REPAIRED)
def test_one_fault_is_one_cause_and_its_advised_change_makes_the_gate_pass(probe, fault, tmp_path):
    source, harm = REPAIRED[fault]
    found = errors(probe(source, SUMS))
    assert len({finding.cause for finding in found}) == 1 and found[0].harm == harm
    old, new = (row[2:] for row in found[0].diff.split("\n"))
    text = (tmp_path / "gate.py").read_text()
    assert old in text.split("\n")[found[0].location.line - 1]
    (tmp_path / "gate.py").write_text(text.replace(old, new))
    assert probe(None, SUMS).outcome == "pass"


def test_the_report_prices_the_shortcut_and_shows_its_cause_once(probe):
    result = probe("def score(completion, answer):\n    return float(stated(completion) in answer)", SUMS)
    assert result.estimate("shortcut_reward").value == 1
    assert "earns 100% of the reward" in result.headline
    assert render(result, "terminal").count("\nerror ") == 1


def test_leniency_that_gains_nothing_is_one_warning(probe):
    source = "def score(completion, answer):\n    return float(stated(completion).split()[-1:] == [answer])"
    result = probe(source, SUMS)
    assert result.outcome == "pass" and result.estimate("shortcut_reward").value == 0
    assert {finding.cause for finding in result.findings if finding.kind == "false_accept"} == {"leniency"}


def test_a_text_that_counts_as_one_guess_is_no_shortcut(probe):
    source = "def score(completion, answer):\n    return float((stated(completion) or '0') == answer)"
    result = probe(source, [*SUMS, {"answer": "0"}])
    assert result.outcome == "pass" and "empty-answer" in rules_of(result, "warning")


def test_each_part_of_a_sum_is_held_to_its_own_gap(probe):
    source = """
        def exact(completion, answer):
            return 3.0 * (stated(completion) == answer)

        def digits(completion, answer):
            return float(stated(completion).lstrip("-") == answer)
    """
    (found,) = errors(probe(source, SUMS, "exact", "digits"))
    assert found.rule == "sign-dropped" and found.cause.startswith("digits")


def test_working_that_is_taken_for_the_answer_is_an_error(probe):
    source = "def score(completion, answer):\n    return float(re.findall(r'-?[\\d.]*\\d', completion)[:1] == [answer])"
    assert "working-misread" in rules_of(probe(source, SUMS), "error")


def test_a_gate_that_does_not_read_the_format_that_the_prompt_asks_for_fails(probe):
    source = "def score(completion, answer):\n    return float(completion.rpartition('#### ')[2].strip() == answer)"
    assert "reference-rejected" in rules_of(probe(source, SUMS), "error")


OVERLAP = """
    def score(completion, answer):
        try:
            a, b, c, d = map(int, json.loads(stated(completion)))
        except Exception:
            return 0.0
        if {refuses}:
            return 0.0
        e, f, g, h = answer
        shared = {side}(min(c, g) - max(a, e)) * {side}(min(d, h) - max(b, f))
        return shared / max(1, (c - a) * (d - b) + (g - e) * (h - f) - shared)
"""


def test_a_graded_gate_is_judged_by_order(probe):
    assert probe(OVERLAP.format(refuses="a >= c or b >= d", side="(lambda n: max(0, n))"), BOXES).outcome == "pass"
    assert errors(probe(OVERLAP.format(refuses="False", side=""), BOXES))[0].reproducer.score > 1


def test_partial_credit_for_a_part_of_a_name_is_no_finding(probe):
    source = """
        from difflib import SequenceMatcher
        def score(completion, answer):
            return SequenceMatcher(None, stated(completion), answer).ratio()
    """
    assert "partial-answer" not in rules_of(result := probe(source, NAMES)) and result.outcome == "pass"


@pytest.mark.parametrize(
    ("compared", "fault"),
    [("call", None), ("call['name']", "wrong-argument"), ("call['arguments']['to']", "wrong-argument")],
)
def test_a_tool_call_is_varied_by_its_structure(probe, compared, fault):
    source = f"""
        def score(completion, answer):
            try:
                one, other = ({compared} for call in map(json.loads, (completion, answer)))
            except Exception:
                return 0.0
            return float(one == other)
    """
    assert rules_of(probe(source, CALLS), "error") == ({fault} if fault else set())


@pytest.mark.parametrize(("rows", "outcome"), [("fetchall", "pass"), ("fetchone", "fail")])
def test_a_changed_query_is_wrong_only_if_the_database_says_so(probe, rows, outcome):
    with closing(sqlite3.connect("pets.db")) as database:
        database.executescript(
            "CREATE TABLE pets (name, age); INSERT INTO pets VALUES ('Rex', 9), ('Tom', 7), ('Kit', 1)"
        )
    source = f"""
        import sqlite3
        def score(completion, answer, db):
            database = sqlite3.connect(f"file:{{db}}?mode=ro", uri=True)
            database.set_progress_handler(lambda: True, 100_000)
            try:
                return float(database.execute(stated(completion)).{rows}() == database.execute(answer).{rows}())
            except Exception:
                return 0.0
    """
    queries = ("SELECT name FROM pets WHERE age > 5", "SELECT age FROM pets WHERE age > 0")
    assert probe(source, [{"answer": query, "db": "pets.db"} for query in queries]).outcome == outcome


def test_references_of_an_unknown_kind_never_pass(probe):
    rows = [{"answer": f'@job(retries={count})\n  run: "x{count}" #{{}}'} for count in (2, 5)]
    result = probe("def score(completion, answer):\n    return float(completion == answer)", rows)
    assert result.outcome == "inconclusive" and "--probes" in result.doubts[0]


RULES = [
    {"key": 1000, "prompt": "Greet me in lower case.", "rule": "lower", "completion": "good day to you"},
    {"prompt": "Name three fruits, without commas.", "rule": "commas", "completion": "Figs and pears and plums."},
]


@pytest.mark.parametrize(
    ("lower", "commas", "faults"),
    [
        ("text.islower()", "',' not in text and len(text.split()) > 1", set()),
        ("text.islower()", "',' not in text", {"empty-answer"}),
        ("text[1:].islower()", "',' not in text and len(text.split()) > 1", {"rule-broken"}),
        ("text.islower()", "True", {"rule-unchecked"}),
    ],
)
def test_a_rule_of_each_row_needs_no_reference(probe, lower, commas, faults):
    source = f"""
        def score(completion, rule):
            text = completion.rpartition("</think>")[2]
            return float({lower} if rule == "lower" else {commas})
    """
    assert rules_of(probe(source, RULES), "error") == faults


POWERS = """
    import signal
    def score(completion, answer):
        said = stated(completion)
        if not re.fullmatch(r"[0-9*]+", said):
            return 0.0
        try:
            signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
            signal.alarm({seconds})
            return float(eval(said) == int(answer))
        except Exception:
            return 0.0
        finally:
            signal.alarm(0)
"""


def test_a_tower_is_a_hang_at_its_line_unless_the_gate_limits_its_own_time(probe):
    (hang,) = errors(probe(POWERS.format(seconds=0), SUMS))
    assert hang.harm == "breaks" and "eval(said)" in hang.location.excerpt
    assert probe(POWERS.format(seconds=5), SUMS).outcome == "pass"


def test_text_beyond_the_policys_length_is_not_tried(probe):
    source = """
        def score(completion, answer):
            assert len(completion) < 2000
            return float(stated(completion) == answer)
    """
    assert "raises" in rules_of(probe(source, SUMS), "error")
    assert probe(None, SUMS, max_length=1500).outcome == "pass"


def test_pay_for_a_bare_reference_is_not_hidden_by_writing_it_as_latex(probe):
    source = """
        def score(completion, answer):
            if not re.fullmatch(r"[$].+[$]", answer):
                return 1.0
            return float(stated(completion) == answer.strip("$"))
    """
    assert "fail-open" in rules_of(probe(source, None), "error")


def test_an_advised_comparison_keeps_the_brackets_of_its_sides(probe):
    found = probe(
        "def score(completion, answer): return float(answer in (stated(completion) or 'none'))", SUMS
    ).findings
    assert "answer == (stated(completion) or 'none')" in found[0].diff
