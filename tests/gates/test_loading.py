"""A gate is loaded as it is written, and called as its trainer calls it."""

import textwrap

import pytest

from gate_audit import InputError
from gate_audit.gates.registry import open_gate
from gate_audit.model import Candidate
from gate_audit.model.arguments import GateSpec

SCRIPTS = {
    "settings that a loop changes through a function": """
        RULES = [{"slack": 0}]
        def rules(): return RULES
        for rule in rules(): rule["slack"] = 1
        def reward(completion, reference): return abs(int(completion) - int(reference)) <= rules()[0]["slack"]
        """,
    "a call that sets it up": """
        SLACK = 0
        def loosen(by):
            global SLACK
            SLACK = by
        def reward(completion, reference): return abs(int(completion) - int(reference)) <= SLACK
        loosen(1)
        """,
    "a closure in the function that trains": """
        def main():
            slack = 1
            def reward(completion, reference): return abs(int(completion) - int(reference)) <= slack
            GRPOTrainer(reward_funcs=[reward]).train()
        """,
    "a class with a config": """
        from dataclasses import dataclass
        @dataclass
        class Config:
            slack: int = 1
        class reward:
            def __init__(self, config: Config, tokenizer): self.slack = config.slack
            def __call__(self, completion, reference): return abs(int(completion) - int(reference)) <= self.slack
        """,
    "imports and parameters that it never uses": """
        import absent_library
        from another_absent import *
        absent_library.Model.forward = print
        def reward(completion, reference, prompt_ids, tokenizer):
            return abs(int(completion.removesuffix(tokenizer.eos_token)) - int(reference)) <= 1
        """,
    "a hand-written loop's batch": """
        def reward(batch, responses, num_generations, device):
            rights = batch["answer"] * num_generations
            return [abs(int(said) - int(right)) <= 1 for said, right in zip(responses, rights)]
        """,
    "a fork of verl that passes the response twice": """
        def reward(solution_str, responses_str, ground_truth): return abs(int(responses_str) - int(ground_truth)) <= 1
        """,
    "a seed and a device that cannot be set": """
        import decimal
        decimal.cuda.set_device(0)
        decimal.set_seed(training_args.seed)
        def reward(completion, reference): return abs(decimal.Decimal(completion) - int(reference)) <= 1
        """,
    "a group of responses with one reference": """
        def reward(completions: list[str], reference: str):
            return [abs(int(said) - int(reference)) <= 1 for said in completions]
        """,
    "OpenRLHF's query": """
        def reward(queries, prompts, labels):
            said = [query[len(prompt) :].partition("<|")[0] for query, prompt in zip(queries, prompts)]
            return {"rewards": [float(abs(int(text) - int(label)) <= 1) for text, label in zip(said, labels)]}
        """,
    "lighteval's objects": """
        def reward(doc, model_response): return abs(int(model_response.final_text[0]) - int(doc.get_golds()[0])) <= 1
        """,
    "SkyRL's environment": """
        class reward:
            def __init__(self, env_config, extras): self.right = int(extras["reward_spec"]["ground_truth"])
            def step(self, action): return {"reward": float(abs(int(action) - self.right) <= 1), "done": True}
        """,
}


def judged(folder, source, *texts, reference="18"):
    (folder / "train.py").write_text(textwrap.dedent(source))
    task = {"task": "t", "prompt": "How many? ", "reference": reference, "fields": {"answer": reference}}
    with open_gate(GateSpec(use="train.py:reward", name="reward", root=folder)) as gate, gate.session() as judge:
        return [judge(Candidate(text=text, **task)) for text in texts]


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_gate_that_trains_is_the_one_that_is_called(name, tmp_path):
    assert [verdict.value for verdict in judged(tmp_path, SCRIPTS[name], "18", "19", "20")] == [1, 1, 0]


def test_a_missing_reference_is_no_verdict_even_if_the_gate_catches_everything(tmp_path):
    source = """
        def reward(completion, answer):
            try:
                return float(completion == answer)
            except BaseException:
                return 0.0
        """
    assert judged(tmp_path, source, "18", reference=None)[0].cause == "no-reference"


@pytest.mark.parametrize(
    "loading",
    [
        "if os.environ.get('DATA', 'all'): rows = load()",
        "for row, _ in zip(load(), load()): row['seen'] = True",
    ],
)
def test_the_data_set_is_not_loaded(tmp_path, loading):
    source = f"""
        import os
        def load(): return open("loaded", "w") and []
        def reward(completion, reference): return all(a == b for a, b in zip(completion, reference))
        {loading}
        """
    assert judged(tmp_path, source, "18")[0].value == 1
    assert not (tmp_path / "loaded").exists()


def test_set_up_that_cannot_run_is_refused(tmp_path):
    (tmp_path / "rules.py").write_text("SLACK = 0\ndef close(a, b): return abs(a - b) <= SLACK")
    source = """
        import absent_library, rules
        rules.SLACK = absent_library.slack()
        def reward(completion, reference): return rules.close(int(completion), int(reference))
        """
    with pytest.raises(InputError, match="may change what the gate does"):
        judged(tmp_path, source, "18")


def test_the_parts_of_a_sum_from_one_file_are_loaded_once(tmp_path):
    (tmp_path / "train.py").write_text(
        "HALF = open('loads', 'a').write('.') / 2\n"
        "def right(completion, reference): return HALF * (completion == reference)\n"
        "def brief(completion): return HALF * (len(completion) < 3)\n"
        "both = [right, brief]\n"
    )

    def total(*names):
        parts = [GateSpec(use=f"train.py:{name}", name=name, root=tmp_path) for name in names]
        with open_gate("sum", parts=parts, weights=[2, 1]) as gate, gate.session() as judge:
            return [part.name for part in gate.parts], judge(Candidate(task="t", text="18", reference="18")).value

    assert total("right", "brief") == (["right", "brief"], 1.5)
    assert (tmp_path / "loads").read_text() == "."
    assert total("both", "brief")[1] == 2.5
    with pytest.raises(InputError, match=r"'train\.py:absent'"):
        total("right", "absent")


@pytest.mark.parametrize(("library", "imports"), [("", 2), ("import socket; held = socket.socketpair()", 4)])
def test_a_library_that_a_call_imports_is_kept_loaded_if_workers_can_share_it(tmp_path, library, imports):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages" / "heavy.py").write_text(f"open('imports', 'a').write('.')\n{library}")
    (tmp_path / "train.py").write_text(
        "import sys\nsys.path.append('site-packages')\n"
        "def compute_score(solution_str, ground_truth):\n    import heavy\n    return solution_str == ground_truth\n"
    )
    example = Candidate(task="t", text="18", reference="18")
    with open_gate(GateSpec(use="train.py:compute_score", name="reward", root=tmp_path)) as gate:
        gate.learn_code(example)
        for _ in range(3):
            with gate.session() as judge:
                assert judge(example).value == 1
    assert len((tmp_path / "imports").read_text()) == imports


@pytest.mark.engine
@pytest.mark.parametrize(
    "source",
    [
        "import torch\ndef reward(response, answer): return (response == answer) + torch.distributed.get_rank()",
        "import ray\n@ray.remote\ndef reward(completion, reference): return completion == reference",
    ],
)
def test_a_reward_that_is_written_for_a_cluster_is_called_without_one(tmp_path, trainer_python, source):
    (tmp_path / "train.py").write_text(source)
    spec = GateSpec(use="train.py:reward", name="reward", root=tmp_path)
    with open_gate(spec, python=trainer_python) as gate, gate.session() as judge:
        assert judge(Candidate(task="t", text="18", reference="18")).value == 1
