"""The interface that each trainer's adapter implements."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

END_TOKEN = "<|im_end|>"
"""Stands for whichever end-of-sequence text the policy's tokenizer has."""
CHAT_TOKEN = re.compile(r"<[|｜][^<>]{1,30}[|｜]>|<(?:start|end)_of_turn>")
"""Found in a text that has been through a chat template."""
ANY_END_TOKEN = re.compile(rf"({CHAT_TOKEN.pattern}|</s>|<eos>)\s*$")


class Parameter(NamedTuple):
    name: str
    kind: str
    required: bool
    annotation: str = ""


class Signature(NamedTuple):
    """What is known of a reward function before it is called."""

    name: str
    parameters: list[Parameter]
    is_async: bool
    words: list[str]
    """The strings and attribute names in its code, among them any key that it looks up."""

    @property
    def named(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if not parameter.kind.startswith("VAR_")]

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.named]

    @property
    def takes_any_keyword(self) -> bool:
        return any(parameter.kind == "VAR_KEYWORD" for parameter in self.parameters)


class Rollout(NamedTuple):
    """A task and one response to it, as plain data. `reference` and `row` are exactly as the user wrote them."""

    task: str
    prompt: Any
    text: str
    messages: list[dict[str, Any]] | None
    files: Any
    reference: Any
    answer: str | None
    """The bare answer in the reference."""
    row: dict[str, Any]

    @property
    def prompt_text(self) -> str:
        return joined(self.prompt) if isinstance(self.prompt, list) else self.prompt or ""

    @property
    def prompt_messages(self) -> list[dict[str, Any]]:
        return self.prompt if isinstance(self.prompt, list) else [{"role": "user", "content": self.prompt or ""}]

    @property
    def rendered_prompt(self) -> str:
        """The prompt under the commonest chat template, at whose markers many gates cut their text."""
        if "<|im_start|>" in self.prompt_text:
            return self.prompt_text
        turns = [f"<|im_start|>{turn['role']}\n{turn['content']}{END_TOKEN}\n" for turn in self.prompt_messages]
        return "".join(turns) + "<|im_start|>assistant\n"

    @property
    def reply_messages(self) -> list[dict[str, Any]]:
        return self.messages or [{"role": "assistant", "content": self.text}]

    @property
    def last_reply(self) -> str:
        return joined([message for message in self.reply_messages if message["role"] == "assistant"][-1:])


class Convention(NamedTuple):
    """One way of calling a function."""

    trainer: str
    response: str | None
    """The parameter that takes the response."""
    form: str = "text"
    """What the response is passed as: text, chat, list, record, folder, path, or an object of the trainer's own."""
    batched: bool = False
    threaded: bool = False
    """Whether the call is made off the main thread."""
    framed: bool = False
    """Whether the text comes with what the trainer leaves around it, such as the end token."""
    final_answer: bool = False
    """Whether the reference is cut down from a worked solution to its final answer."""
    departure: str = ""
    """The rule that the gate breaks if it works only when it is called like this, which its trainer never does."""


class Part(NamedTuple):
    """One function of the sum that a trainer optimises."""

    name: str
    function: Callable[..., Any]
    weight: float = 1.0
    trainer: str | None = None
    environment: Any = None
    """The environment that it is a reward of, which can also be played."""


class Wiring(NamedTuple):
    """Where a trainer is told which rewards to use. `init` and `check` look for it."""

    keyword: str = ""
    """The keyword or setting that lists the functions."""
    weights: str = ""
    callee: str = ""
    """The end of the name of the class that takes `keyword`."""
    file_setting: str = ""
    """The setting that names the file, the module, or either with the function."""
    name_setting: str = ""
    usual_name: str = ""
    keywords_setting: str = ""
    data_setting: str = ""


class Adapter:
    """How one trainer calls a reward function, and what it makes of the result.

    A subclass sets `name`, and implements `recognises` and `supplied`. The other members have defaults. For a trainer
    that calls `f(reply=..., gold=...)`:

        class Mine(Adapter):
            name, title, response = "mine", "My trainer", "reply"

            def recognises(self, signature):
                return {"reply", "gold"} <= set(signature.names)

            def supplied(self, rollout, convention, function):
                return {"reply": rollout.text, "gold": rollout.reference}

    A parameter that the trainer does not supply gets the row's field of that name, or what its name suggests.
    """

    name = ""
    """As `trainer` in the config spells it."""
    title = ""
    response = ""
    """The trainer's name for the argument that holds the response."""
    positional: tuple[str, ...] = ()
    """The arguments that it passes by position, in order."""
    form = "text"
    batched = False
    mixes_tasks = True
    """Whether a batch may hold responses to several tasks."""
    threaded = False
    """Whether it calls a synchronous function off the main thread."""
    framed = False
    passes_every_keyword = False
    """Whether a function must accept all that is supplied."""
    passes_columns = False
    """Whether each column of the data set is passed under its own name."""
    nan_is_none = False
    wiring = Wiring()

    def recognises(self, signature: Signature) -> bool:
        """Return whether a function with these parameters may have been written for this trainer."""
        raise NotImplementedError

    def is_sure_of(self, signature: Signature, source: str) -> bool:
        """Return whether the parameters, or the source of the function's file, leave no doubt of the trainer."""
        return False

    def supplied(self, rollout: Rollout, convention: Convention, function: Any) -> dict[str, Any]:
        """Return the arguments that the trainer passes for one rollout. A batched trainer passes a list of each."""
        raise NotImplementedError

    def supplied_once(self, function: Any) -> dict[str, Any]:
        """Return the arguments that are the same for a whole batch."""
        return {}

    def conventions(self, signature: Signature, rollout: Rollout) -> list[Convention]:
        """Return how the trainer calls the function, and then each departure that would explain a failure."""
        usual = Convention(self.name, self.response, self.form, self.batched, framed=self.framed)
        return with_departures(usual._replace(threaded=self.threaded and not signature.is_async))

    def parts(self, target: Any) -> list[Part] | None:
        """Return the reward functions in one of the trainer's own objects, or None for any other object."""
        return None

    def received(self, arguments: dict[str, Any]) -> list[tuple[Any, dict[str, Any]]] | None:
        """For `reward_function`: return each response and its row in this trainer's call, or None for another's."""
        return None

    def result_for(self, scores: list[float | None], arguments: dict[str, Any]) -> Any:
        """For `reward_function`: return the scores as the trainer wants them."""
        return scores

    def score_in(self, returned: Any) -> Any:
        """Return what the trainer reads from one result, where that is not the usual."""
        return returned

    def result_fault(self, shapes: Collection[Shape]) -> tuple[Shape, str] | None:
        """Of the kinds of result that a function gave, return one on which the trainer would fail, and why."""
        return None


class Shape(NamedTuple):
    """The kind of value that a function returned: None, a number, a dict with certain keys, or another type."""

    kind: str
    keys: tuple[str, ...] = ()

    @classmethod
    def of(cls, returned: Any) -> Shape:
        if isinstance(returned, Mapping):
            return cls("a dict", tuple(sorted(map(str, returned))))
        if returned is None:
            return cls("None")
        return cls("a number" if hasattr(returned, "__float__") else f"a {type(returned).__name__}")

    def __str__(self) -> str:
        return f"{self.kind} with the keys {', '.join(self.keys)}" if self.keys else self.kind


def with_departures(usual: Convention) -> list[Convention]:
    conventions = [usual]
    if usual.threaded:
        conventions.append(usual._replace(threaded=False, departure="off-main-thread"))
    if usual.framed:
        conventions.append(usual._replace(framed=False, departure="trainer-text-unread"))
    return conventions


def lacking_key(shapes: Collection[Shape], key: str, numbers_too: bool = False) -> tuple[Shape, str] | None:
    """Return the first shape that is not a dict with this key, for `Adapter.result_fault`."""
    wanted = f"a number, or a dict with '{key}'" if numbers_too else f"a dict with '{key}'"
    for shape in shapes:
        if key not in shape.keys and not (numbers_too and shape.kind == "a number"):
            return shape, f"It returns {shape}, where the trainer needs {wanted}."
    return None


def rows_of(columns: Mapping[str, Any], size: int) -> list[dict[str, Any]]:
    """Return the rows of those arguments that have a value for each response of a batch."""
    lists = {
        name: values
        for name, values in columns.items()
        if isinstance(values, (list, tuple)) or getattr(values, "ndim", 0) > 0
    }
    return [{name: values[place] for name, values in lists.items() if len(values) == size} for place in range(size)]


def joined(messages: Sequence[Mapping[str, Any]]) -> str:
    return "\n".join(str(message.get("content") or "") for message in messages)


def token_ids(text: str) -> list[int]:
    """Return made-up ids, one for each four bytes, which is about as many as a tokenizer would give."""
    data = text.encode(errors="replace")
    return list(memoryview(data + b" " * (len(data) % 2)).cast("H")[::2])


def with_end_token(text: str, convention: Convention) -> str:
    """Return the text as it is decoded with its special tokens. A logged response may have its own already."""
    return text + END_TOKEN if convention.framed and not ANY_END_TOKEN.search(text[-60:]) else text
