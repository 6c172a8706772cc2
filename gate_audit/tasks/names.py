"""What data sets call their fields, and reward functions their parameters.

Workers import this under the user's interpreter, so it needs only Python 3.9 and its standard library.
"""

from __future__ import annotations

import functools
import re
from typing import Literal

ID_FIELDS = ("task_id", "problem_id", "question_id", "id")
PROMPT_FIELDS = ("prompt", "question", "problem")
STATEMENT_FIELDS = (*PROMPT_FIELDS, "question_content", "query", "instruction", "brief", "description")
RESPONSE_FIELDS = ("completion", "response", "output", "generation", "candidate", "completions", "responses")
REFERENCE_FIELDS = (
    *("reference", "reward_model.ground_truth", "reward_spec.ground_truth", "ground_truth", "solution", "answer"),
    "gts",
)
"""In order of preference. Where a row has none of them, any field whose `role` is a reference will do."""
ANSWER_KEYS = ("target", "answer", "ground_truth", "value", "solution", "label", "reference", "gold")
"""Where a reference that is a record keeps its answer."""
VERDICT_FIELDS = ("score", "reward", "gate", "correct")
"""A log's own verdicts, which are no part of its tasks."""

SOLUTION_FIELDS = ("canonical_solution", "code", "solutions", "solution", "reference_solution", "reference", "answer")
TEST_LAYOUT_FIELDS = ("test", "test_list", "input_output")
OTHER_TEST_FIELDS = ("plus_input", "hidden_tests", "private_tests", "generated_tests", "private_test_cases")
ENTRY_POINT_FIELDS = ("entry_point", "fn_name", "function_name", "func_name")
TEST_INPUT_KEYS = ("inputs", "input", "args", "arguments", "stdin")
TEST_OUTPUT_KEYS = ("outputs", "output", "expected", "expected_outputs", "expected_output", "stdout")
TESTS_FIELD = re.compile(r"(^|_)((unit)?tests?|(test)?cases|asserts?|assertions|checks)(_|$)|^(in_outs|input_output)$")

PUZZLE_NUMBER_FIELDS = ("numbers", "nums", "cards")
PUZZLE_TARGET_FIELDS = ("target", "goal")

Role = Literal["response", "reference", "response or reference", "prompt", "row", "other"]

_RESPONSE_NAMES = {"solution_str", "messages", "queries", "trace", "sequences_str", "last_reply"}
_PROMPT_NAMES = {*STATEMENT_FIELDS, "input", "prompt_str", "prompt_text", "input_text", "user_prompt"}
_ROW_NAMES = {"entry", "example", "row", "doc", "item", "info", "extra_info", "task_info", "metadata"}
_RESPONSE_WORDS = {
    *("completion", "response", "output", "prediction", "pred", "predict", "predicted", "generation", "generated"),
    *("candidate", "submission", "submitted", "given", "student", "model", "llm", "reply", "attempt", "guess"),
    *("text", "content", "code", "program", "hypothesis", "action", "resp", "rollout", "proof", "files"),
    *("potential", "proposed", "sampled"),
}
_REFERENCE_WORDS = {
    *("truth", "gt", "gold", "golden", "reference", "ref", "target", "label", "expected", "correct", "true"),
    *("groundtruth", "ideal", "oracle", "key"),
}
_EITHER_WORDS = {"answer", "solution", "ans", "sol"}
_OTHER_WORDS = {
    *("ids", "id", "idx", "len", "length", "score", "reward", "name", "dir", "path", "tokens", "tokenized", "weight"),
    *("type", "api", "test", "prompt", "question", "tag", "pattern", "tokenizer", "config", "format", "fn", "func"),
}


def singular(name: str) -> str:
    return name if name.endswith("ss") else name.removesuffix("s")


@functools.lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """Return a column's heading as code would spell it: `Ground Truth` becomes `ground_truth`."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


@functools.lru_cache(maxsize=4096)
def role(name: str) -> Role:
    """Return what a field or a parameter of this name usually holds."""
    spellings = {name, singular(name)}
    words = {form for word in name.lower().split("_") for form in (word, singular(word))}
    if spellings & _RESPONSE_NAMES:
        return "response"
    if spellings & _PROMPT_NAMES:
        return "prompt"
    if spellings & _ROW_NAMES:
        return "row"
    if words & _OTHER_WORDS or name == "key":  # IFEval numbers its rows under that name.
        return "other"
    if words & _REFERENCE_WORDS:
        return "reference"
    if words & _RESPONSE_WORDS:
        return "response"
    return "response or reference" if words & _EITHER_WORDS else "other"


def may_be_reference(name: str) -> bool:
    return role(name) in ("reference", "response or reference")
