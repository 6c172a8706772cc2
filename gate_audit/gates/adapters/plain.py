"""A function that no trainer's convention explains: a response and a reference, under any names and in any order."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ...tasks.names import RESPONSE_FIELDS, role, singular
from .arguments import task_record
from .base import Adapter, Convention, Parameter, Rollout, Signature, token_ids
from .stand_ins import Record, annotated_class

_RECORD_NAMES = {"sample", "input", "record", "item", "example", "row", "data"}
_RECORD_KEYS = (*RESPONSE_FIELDS[:3], "prediction")
_FOLDER_WORDS = {"dir", "directory", "folder", "path", "root", "workspace", "workdir", "project", "repo"}


class Plain(Adapter):
    name, title = "plain", "a plain function"

    def recognises(self, signature: Signature) -> bool:
        return True

    def conventions(self, signature: Signature, rollout: Rollout) -> list[Convention]:
        if not signature.named:
            return [Convention(self.name, "completion")]
        if folder := folder_parameter(signature):
            forms = ["path", "folder"] if "Path" in folder.annotation else ["folder", "path", "text"]
            return [
                Convention(self.name, folder.name, form) for form in forms[:: -1 if "dict" in folder.annotation else 1]
            ]
        responses = _response_parameters(signature, rollout.row)
        conventions = [convention for response in responses for convention in self._forms(response, signature)]
        if record := _record_parameter(signature):
            return [Convention(self.name, record, "record", batched=record.endswith("s")), *conventions]
        return conventions

    def _forms(self, response: Parameter, signature: Signature) -> list[Convention]:
        annotation = response.annotation.lower()
        is_plural = response.name.endswith("s") and response.name not in ("messages", "files", "ans")
        is_plural = is_plural or annotation.endswith(("list[str]", "sequence[str]"))
        reads_chat = "dict" in annotation or "content" in signature.words or response.name == "messages"
        forms = ["chat", "text"] if reads_chat and annotation != "str" else ["text", "chat"]
        likely = [Convention(self.name, response.name, form, is_plural) for form in forms]
        if is_plural:  # A metric takes a list of responses, and gives one score for them all.
            likely.append(Convention(self.name, response.name, "list"))
        likely.append(Convention(self.name, response.name, "record"))
        likely += [Convention(self.name, response.name, "record", True)] if is_plural else []
        likely += [Convention(self.name, response.name, form, not is_plural) for form in forms]
        return likely if is_plural else [*likely, Convention(self.name, response.name, "list")]  # Each turn's text.

    def supplied(self, rollout: Rollout, convention: Convention, function: Any) -> dict[str, Any]:
        return {convention.response or "": _response(rollout, convention, function)}


def _response(rollout: Rollout, convention: Convention, function: Any) -> Any:
    if rollout.files is not None:
        return rollout.files
    if convention.form == "record":
        task = task_record(rollout)
        said: dict[str, Any] = dict.fromkeys(_RECORD_KEYS, rollout.text) | {
            "response_length": len(token_ids(rollout.text))
        }
        said |= {"messages": [*rollout.prompt_messages, *rollout.reply_messages]}
        like = annotated_class(function, convention.response or "")
        return Record({**task, **said}, like, task.__by_role__ | {"response": rollout.text})
    if convention.form in ("folder", "path"):
        return {"response.txt": rollout.text}
    return {"chat": rollout.reply_messages, "list": [rollout.text]}.get(convention.form, rollout.text)


def folder_parameter(signature: Signature) -> Parameter | None:
    """Return the parameter that takes a candidate's folder, where no other is named as the response."""
    required = [parameter for parameter in signature.named if parameter.required]
    folders = [parameter for parameter in required if parameter.name.lower().rpartition("_")[2] in _FOLDER_WORDS]
    others = {role(parameter.name) for parameter in required if parameter not in folders[:1]}
    if not folders or (folders[0].name in ("path", "root") and "reference" in others):
        return None  # A path through a maze, or the root of an equation.
    return None if others & {"response", "response or reference"} else folders[0]


def _record_parameter(signature: Signature) -> str | None:
    """Return the one parameter that holds the response beside the reference."""
    required = [parameter.name for parameter in signature.named if parameter.required and parameter.name != "self"]
    reads_response = any(role(word) == "response" for word in signature.words)
    return required[0] if len(required) == 1 and singular(required[0]) in _RECORD_NAMES and reads_response else None


def _response_parameters(signature: Signature, fields: Collection[str]) -> list[Parameter]:
    """Return the parameters that may take the response, likeliest first."""
    named = [parameter for parameter in signature.named if parameter.name != "self"]
    required = [parameter for parameter in named if parameter.required]
    has_reference = any(role(parameter.name) == "reference" or parameter.name == "entry" for parameter in named)
    for group in (required, named):
        if by_name := [parameter for parameter in group if role(parameter.name) == "response"]:
            return sorted(by_name, key=lambda found: found.name in fields and singular(found.name) != "completion")[:2]
        either = [parameter for parameter in group if role(parameter.name) == "response or reference"]
        if either and has_reference:
            return either[:1]
        unknown = [parameter for parameter in required if role(parameter.name) == "other"]
        if left := [parameter for parameter in (*unknown, *either) if parameter.name not in fields] or either:
            return left[:2]
    return []


ADAPTER = Plain()
