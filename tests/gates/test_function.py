import functools
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest

from gate_audit.gates.registry import open_gate
from gate_audit.model import Candidate, InputError
from gate_audit.model.arguments import GateSpec

RIGHT = Candidate(task="t", text="18", reference="18", prompt="How many?", fields={"level": 3})
WRONG = Candidate(task="t", text="19", reference="18", prompt="How many?", fields={"level": 3})


def verdicts(gate, *candidates, **options):
    with open_gate(gate, **options) as opened, opened.session() as judge:
        return [judge(candidate) for candidate in candidates]


def script(folder, source, use="train.py:reward"):
    (folder / "train.py").write_text(textwrap.dedent(source))
    return GateSpec(use=use, name=use, root=folder)


async def verl_async(data_source, solution_str, ground_truth, extra_info=None):
    return {"score": float(solution_str == ground_truth), "pred": solution_str}


async def inspect_scorer(state, target):
    return type("Score", (), {"value": "C" if state.output.completion == target.text else "I"})()


class Task:
    def is_right(self, text):
        return text == self.data.answer

    async def reward(self, trace):
        return float(self.is_right(trace.last_reply))


class Callable:
    def __call__(self, completions, solution, completion_ids, **kwargs):
        assert all(completion_ids)
        return [float(each[0]["content"] == right) for each, right in zip(completions, solution, strict=True)]


def hidden(function):
    return lambda *args, **kwargs: function(*args, **kwargs)


CONVENTIONS = {
    "verl": lambda data_source, solution_str, ground_truth, extra_info: (solution_str == ground_truth, "why"),
    "verl, async": verl_async,
    "verl, batched": lambda data_sources, solution_strs, ground_truths, extra_infos: np.equal(
        solution_strs, ground_truths
    ),
    "TRL, text": lambda prompts, completions, answer, **kwargs: [completions[0].strip() == answer[0]],
    "TRL, columns": lambda completions, **columns: [
        completions[0] == columns["solution"][0] and columns["level"] == [3]
    ],
    "TRL, class": Callable,
    "TRL, factory": lambda strict=True: Callable(),
    "Inspect": inspect_scorer,
    "reasoning-gym": lambda answer, entry: answer == entry["answer"],
    "verifiers": lambda parser, completion, answer, state, info, **kwargs: parser.parse_answer(completion) == answer,
    "verifiers, chat": lambda completion, answer, prompt: (
        completion[-1]["content"] == answer and bool(prompt[0]["role"])
    ),
    "verifiers, trace": Task.reward,
    "EasyR1": lambda reward_inputs: [
        {"format": 1, "overall": each["response"] == each["ground_truth"]} for each in reward_inputs
    ],
    "slime": lambda args, sample: sample.response == f"{sample.label}<|im_end|>",
    "rllm": lambda task_info, action: action == task_info["ground_truth"],
    "lm-evaluation-harness": lambda doc, results: {"length": 2, "exact_match": results[0] == doc["answer"]},
    "reference first": lambda gold, pred: pred == gold and gold == "18",
    "fields": lambda level, guessed, reference: level == 3 and guessed == reference,
    "positional only": lambda response, label, /: response == label,
    "optional reference": lambda text, ground_truth=None, score=1.0: score * (text == ground_truth),
    "partial": functools.partial(lambda scale, output, target: scale * (output == target), 1),
    "hidden signature": hidden(lambda completions, solution, **_: [completions[0][0]["content"] == solution[0]]),
}


@pytest.mark.parametrize("name", CONVENTIONS)
def test_calling_conventions(name):
    assert [verdict.value for verdict in verdicts(CONVENTIONS[name], RIGHT, WRONG)] == [1, 0]


@pytest.mark.parametrize(
    ("returned", "status", "value"),
    [
        (None, "none", None),
        (float("nan"), "error", None),
        ("maybe", "error", None),
        ({"a": 1, "b": 0}, "error", None),
        ("P", "scored", 0.5),
        (("fail", []), "reject", 0),
        (("pass", 0.25), "accept", 1),
        (("C", -0.5, True), "scored", -0.5),
        (("print(1)", 1.0), "scored", 1),
        ((None, 0.5), "none", None),
        ({"r_format": 1, "r_total": 0.5}, "scored", 0.5),
        ({"passed": True, "result": "passed"}, "accept", 1),
        (np.float32(0.25), "scored", 0.25),
    ],
)
def test_what_a_gate_returns(returned, status, value):
    (verdict,) = verdicts(lambda completion, reference: returned, RIGHT)
    assert (verdict.status, verdict.value) == (status, value)


@pytest.mark.parametrize(
    ("act", "status", "cause"),
    [
        (lambda: time.sleep(60), "timeout", "timeout"),
        (lambda: sys.exit(0), "error", "exit"),
        (lambda: os._exit(0), "error", "exit"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "error", "killed"),
        (lambda: bytearray(8 * 2**30), "error", "memory"),
    ],
)
def test_a_hang_or_a_crash_costs_one_call(act, status, cause):
    def gate(completion, reference):
        print("gates print")
        return completion == reference or act()

    before, broken, after = verdicts(gate, RIGHT, WRONG, RIGHT, timeout=1)
    assert (before.value, broken.status, broken.cause, after.value) == (1, status, cause, 1)


def test_a_training_script_is_loaded_once_and_trains_nothing(tmp_path):
    gate = script(
        tmp_path,
        """
        import os, pathlib, re, no_such_trainer
        from typing import Optional
        from dataclasses import dataclass

        os.environ["MARK"] = "!"
        CHECKS, history = {}, []
        LOADS = pathlib.Path("loads").open("a").write(".")

        def register(function):
            CHECKS[function.__name__] = function

        @register
        def equal(a, b):
            return a == b

        def set_up():
            global PATTERN
            PATTERN = re.compile(r"\\d+")

        set_up()

        @dataclass
        class Weights:
            right: "float" = 1.0

        def reward(completion, reference) -> Optional[float]:
            history.append(LOADS)
            if completion == "19":
                os._exit(1)
            return Weights().right * CHECKS["equal"](PATTERN.match(completion)[0] + os.environ["MARK"], reference + "!")

        pathlib.Path("started").touch()
        model = no_such_trainer.load()
        for step in range(10):
            history.append(reward(model.sample(), "1"))
        no_such_trainer.GRPOTrainer(model=model, reward_funcs=[reward]).train()
        """,
    )
    assert [verdict.value for verdict in verdicts(gate, RIGHT, WRONG, RIGHT)] == [1, None, 1]
    assert (tmp_path / "loads").read_text() == "."
    assert not (tmp_path / "started").exists()


def test_a_reward_that_takes_a_parser_gets_the_scripts_own(tmp_path):
    source = """
        class Shifted:
            def parse_answer(self, completion): return str(int(completion) - 1)
        parser = Shifted()
        def reward(parser, completion, answer): return parser.parse_answer(completion) == answer
        """
    assert [each.value for each in verdicts(script(tmp_path, source), RIGHT, WRONG)] == [0, 1]


def test_a_reward_that_needs_the_policy_is_refused(tmp_path):
    source = """
        model, tokenizer = load_policy()
        def reward(completion, reference): return len(tokenizer(completion))
        GRPOTrainer(model=model).train()
        """
    with pytest.raises(InputError, match="'tokenizer', but line 2 would load the policy"):
        verdicts(script(tmp_path, source), RIGHT)


@pytest.mark.parametrize(
    "use", ["pack/rewards.py:reward", "pack.rewards:reward", "pack/rewards.py:lambda a, gold: same(a, gold)"]
)
def test_a_file_in_a_package_keeps_its_relative_imports(use, tmp_path):
    (tmp_path / "pack").mkdir()
    (tmp_path / "pack" / "__init__.py").write_text("from .rewards import reward, OTHER")
    (tmp_path / "pack" / "tools.py").write_text("def same(a, b): return a == b")
    (tmp_path / "pack" / "rewards.py").write_text(
        "from .tools import same\nOTHER = 1\ndef reward(pred, gold): return same(pred, gold)"
    )
    assert verdicts(GateSpec(use=use, name=use, root=tmp_path), RIGHT)[0].value == 1


def test_a_gate_that_relies_on_a_thread_of_its_own_is_not_forked(tmp_path):
    source = """
        from concurrent.futures import ThreadPoolExecutor
        POOL = ThreadPoolExecutor(1)
        POOL.submit(int).result()
        def reward(completion, reference): return POOL.submit(str.__eq__, completion, reference).result()
        """
    assert [each.value for each in verdicts(script(tmp_path, source), RIGHT, WRONG, timeout=2)] == [1, 0]


@pytest.mark.parametrize(
    ("source", "use", "message"),
    [
        ("def reward(a, b): pass", "train.py:rewrad", "defines: reward"),
        ("", "absent.py:reward", "no file absent.py"),
        ("import absent\ndef reward(a, b): absent.f()", "train.py:reward", "No module named 'absent'.*\\n.*--python"),
        ("def reward(:", "train.py:reward", "SyntaxError"),
        ("reward = 3", "train.py:reward", "cannot be called"),
        (
            "def reward(completion, nums, target): return sum(nums)",
            "train.py:reward",
            "needs 'nums'.*Fields found: level",
        ),
    ],
)
def test_a_gate_that_cannot_be_used_gets_one_clear_message(source, use, message, tmp_path):
    with pytest.raises(InputError, match=message):
        verdicts(script(tmp_path, source, use), RIGHT)


@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_stopping_a_probe_leaves_no_process(how, code, tmp_path):
    source = """
        import os, pathlib
        def reward(completion, reference):
            pathlib.Path("draft").write_text(f"{os.getpid()} {os.getppid()}")
            pathlib.Path("draft").rename("pids")
            while True: pass
        """
    script(tmp_path, source)
    command = [sys.executable, "-m", "gate_audit", "probe", "train.py:reward", "--jobs", "1"]
    process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until((tmp_path / "pids").exists)
    process.send_signal(how)
    assert process.wait(30) == code
    stats = [Path(f"/proc/{pid}/stat") for pid in (tmp_path / "pids").read_text().split()]
    wait_until(lambda: not any(stat.exists() and ") Z " not in stat.read_text() for stat in stats))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.engine
def test_a_worker_runs_under_the_newest_python(cli, tmp_path):
    python = os.environ.get("GATE_AUDIT_NEWEST_PYTHON") or pytest.skip("GATE_AUDIT_NEWEST_PYTHON is not set")
    (tmp_path / "gate.py").write_text(
        "import sys\ndef score(completion: str, reference: str) -> float:\n"
        "    return float(sys.version_info >= (3, 14) and reference in completion)\n"
    )
    findings = cli("probe", "gate.py:score", "--python", python, "--format", "json").json["findings"]
    assert "substring-match" in {finding["rule"] for finding in findings}
