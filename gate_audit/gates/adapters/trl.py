"""TRL: `f(prompts=, completions=, completion_ids=, **columns)`, all lists, with messages where prompts are chats."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Collection
from typing import Any

from .base import CHAT_TOKEN, Adapter, Convention, Rollout, Shape, Signature, Wiring, rows_of, token_ids
from .stand_ins import Record


class Trl(Adapter):
    name, title, response = "trl", "TRL", "completions"
    batched = passes_every_keyword = passes_columns = nan_is_none = True
    wiring = Wiring(keyword="reward_funcs", weights="reward_weights")

    def recognises(self, signature: Signature) -> bool:
        names = set(signature.names)
        takes_ids_alone = "completion_ids" in names and not any(
            name.startswith("completion") for name in names - {"completion_ids"}
        )
        takes_one_text = any(given.annotation == "str" and given.required for given in signature.named)
        is_for_own_loop = "prompt_ids" in names or (takes_one_text and not signature.takes_any_keyword)
        return not names or takes_ids_alone or ("completions" in names and not is_for_own_loop)

    def is_sure_of(self, signature: Signature, source: str) -> bool:
        is_listed = re.search(rf"\breward_funcs\s*=\s*(\[[^]]*)?\b{re.escape(signature.name)}\b", source)
        return bool(is_listed and re.search(r"^\s*(from|import) trl\b", source, re.MULTILINE))

    def conventions(self, signature: Signature, rollout: Rollout) -> list[Convention]:
        chat, text = (Convention(self.name, self.response, form, batched=True) for form in ("chat", "text"))
        if isinstance(rollout.prompt, list):
            return [chat, text._replace(departure="trainer-cannot-call")]
        if CHAT_TOKEN.search(rollout.prompt_text):
            return [text, chat._replace(departure="trainer-cannot-call")]
        # A script often turns plain questions into chats, so any other prompt that is text settles nothing.
        return [chat, text] if "content" in signature.words else [text, chat]

    def supplied(self, rollout: Rollout, convention: Convention, function: Any) -> dict[str, Any]:
        is_chat = convention.form == "chat"
        return {
            "prompts": rollout.prompt_messages if is_chat else rollout.prompt_text,
            "completions": list(map(_with_parsed_arguments, rollout.reply_messages)) if is_chat else rollout.text,
            "completion_ids": token_ids(rollout.text),
        }

    def supplied_once(self, function: Any) -> dict[str, Any]:
        state = Record({"global_step": 0, "max_steps": 1, "epoch": 0.0})
        return {"trainer_state": state, "log_extra": _log, "log_metric": _log}

    def received(self, arguments: dict[str, Any]) -> list[tuple[Any, dict[str, Any]]] | None:
        if "completions" not in arguments:
            return None
        columns = {
            "prompt" if name == "prompts" else name: values
            for name, values in arguments.items()
            if name != "completion_ids"
        }
        return [(row.pop("completions"), row) for row in rows_of(columns, len(arguments["completions"]))]

    def result_fault(self, shapes: Collection[Shape]) -> tuple[Shape, str] | None:
        for shape in shapes:
            if shape.kind not in ("a number", "None"):
                return shape, f"It gives {shape} for a completion, where the trainer needs a number or None."
        return None


def _log(*_: Any, **__: Any) -> None:
    pass


def _with_parsed_arguments(message: dict[str, Any]) -> dict[str, Any]:
    """TRL gives a tool call's arguments as a dict, where the OpenAI format has JSON text."""
    for call in message.get("tool_calls") or ():
        function = call.get("function", {})
        if isinstance(function.get("arguments"), str):
            with contextlib.suppress(ValueError):
                function["arguments"] = json.loads(function["arguments"] or "{}")
    return message


ADAPTER = Trl()
