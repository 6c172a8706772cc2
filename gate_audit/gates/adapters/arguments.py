"""Which value each of a function's parameters gets."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

from ...tasks.names import ANSWER_KEYS, PROMPT_FIELDS, TESTS_FIELD, VERDICT_FIELDS, may_be_reference, role, singular
from .base import END_TOKEN, Adapter, Convention, Parameter, Rollout, Signature, token_ids
from .stand_ins import Absent, Need, Record, annotated_class

_SETTINGS: dict[str, Any] = {"timeout": 3.0, "data_source": "default", "task": "default", "state": {}}
GROUP_SIZES = ("num_generations", "group_size")
_FOR_THE_BATCH: dict[str, Any] = {**dict.fromkeys(GROUP_SIZES, 1), "device": "cpu"}
"""Settings that a hand-written training loop passes once, beside a batch."""
_LOOKED_UP = {*ANSWER_KEYS, "prompt", "info"}
"""Keywords that are passed to a function that only looks them up in `**kwargs`."""
_NO_LIST = re.compile(r"dict|str( \| None)?|(typing\.)?Optional\[str\]")
_UNBOUND = object()
NO_REFERENCE = Need("reference", "reference")


class Binding:
    """The source of each argument, for one function under one convention, on rows with one set of fields.

    In order of preference, a parameter gets: what the trainer supplies; the row's field of that name, as it was
    written; the reference, the prompt or the row, if its name says so; and otherwise an `Absent`.
    """

    def __init__(self, adapter: Adapter, signature: Signature, convention: Convention, fields: Collection[str]) -> None:
        self._adapter, self._signature, self._convention, self._fields = adapter, signature, convention, fields
        self._trainers_names = _by_position(adapter, signature)
        others = [parameter for parameter in signature.named if self._trainers_name(parameter) != convention.response]
        self.references = self._reference_parameters(others)
        """The parameters and keywords that take the reference."""
        self._looked_up = self._looked_up_keywords() if signature.takes_any_keyword else []
        self.references += [name for name in self._looked_up if may_be_reference(name)]
        single = [parameter.name for parameter in others if _NO_LIST.fullmatch(parameter.annotation)]
        self._shared_by_the_batch = single if adapter.name == "plain" else []
        """A hand-written loop may pass one reference for a group of responses."""

    @property
    def takes_reference(self) -> bool:
        is_in_object = self._convention.form in ("record", "object") or "self" in self._signature.names
        is_in_row = any(role(name) == "row" or name in ("batch", "args") for name in self._signature.names)
        return bool(self.references) or is_in_object or is_in_row or not self._signature.named

    def field_for(self, name: str) -> str | None:
        spellings = (name, singular(name)) if self._convention.batched else (name,)
        return next((spelling for spelling in spellings if spelling in self._fields), None)

    def arguments(self, function: Any, batch: Sequence[Rollout]) -> tuple[list[Any], dict[str, Any]]:
        """Return the positional and the keyword arguments of one call."""
        rollouts = [self._with_reference(rollout) for rollout in batch]
        columns = [self._values(function, rollout) for rollout in rollouts]
        values = columns[-1]
        if self._convention.batched:
            batched = {name: _batched(name, [column.get(name) for column in columns]) for name in values}
            values = batched | {name: values[name] for name in self._shared_by_the_batch if name in values}
        values |= self._adapter.supplied_once(function)
        positional, keywords = [], {}
        for parameter in self._signature.named:
            value = values.pop(self._trainers_name(parameter), _UNBOUND)
            if value is not _UNBOUND and parameter.kind == "POSITIONAL_ONLY":
                positional.append(value)
            elif value is not _UNBOUND:
                keywords[parameter.name] = value
        if not self._signature.named:
            positional = [values.pop(name) for name in self._adapter.positional]
            if self._adapter.name == "plain":
                positional, values = [values["completion"], rollouts[-1].reference], {}
        return positional, {**values, **keywords} if self._signature.takes_any_keyword else keywords

    def _with_reference(self, rollout: Rollout) -> Rollout:
        reference = rollout.answer if self._convention.final_answer else rollout.reference
        return rollout._replace(reference=Absent(NO_REFERENCE) if reference is None else reference)

    def _values(self, function: Any, rollout: Rollout) -> dict[str, Any]:
        values = {}
        if self._adapter.passes_columns:
            values = {name: value for name, value in rollout.row.items() if name not in ("prompt", "completion")}
        supplied = self._adapter.supplied(rollout, self._convention, function)
        optional = [Parameter(name, "KEYWORD_ONLY", False) for name in self._looked_up]
        for parameter in (*self._signature.named, *optional):
            name = self._trainers_name(parameter)
            if name not in supplied and (value := self._value(parameter, function, rollout)) is not _UNBOUND:
                values[name] = value
        return values | supplied

    def _value(self, parameter: Parameter, function: Any, rollout: Rollout) -> Any:
        name = parameter.name
        field = self.field_for(name)
        if field and (parameter.required or name not in VERDICT_FIELDS):
            is_missing = rollout.row[field] is None and name in self.references
            like = annotated_class(function, name) if type(rollout.row[field]) is dict else None
            return (
                Absent(NO_REFERENCE) if is_missing else Record(rollout.row[field], like) if like else rollout.row[field]
            )
        if name in self.references:
            wants_list = singular(name) != name and name != "ans" and not self._convention.batched
            return [rollout.reference] if wants_list and type(rollout.reference) is str else rollout.reference
        value = self._by_name(name, function, rollout)
        if value is _UNBOUND and parameter.required:
            return (_SETTINGS | _FOR_THE_BATCH).get(
                name if name in _FOR_THE_BATCH else singular(name),
                Absent(Need("field", name), **tokenizer_attributes(name)),
            )
        return value

    def _by_name(self, name: str, function: Any, rollout: Rollout) -> Any:
        like = annotated_class(function, name)
        if name == "args" and self._adapter.name == "plain":
            return task_record(rollout, like)
        is_code_task = name in ("problem", "task") and any(map(TESTS_FIELD.search, rollout.row))
        if (
            role(name) == "row"
            or name == "batch"
            or is_code_task
            or (like and role(name) in ("prompt", "other") and _holds_a_task(name))
        ):
            return task_record(rollout, like) if like else described_row(rollout)
        if role(name) == "prompt":
            is_chat = self._convention.form == "chat" and singular(name) == "prompt"
            return rollout.prompt_messages if is_chat else rollout.prompt_text
        if singular(name.removesuffix("_str")) == "response" and self._adapter.name == "verl":
            return rollout.text  # Forks that put the prompt in `solution_str` pass the response alone beside it.
        if singular(name) in ("completion_id", "response_id"):
            return token_ids(rollout.text)
        if singular(name) in ("response_length", "completion_length", "valid_response_length"):
            return len(token_ids(rollout.text))
        return _SETTINGS["data_source"] if singular(name) == "data_source" else _UNBOUND

    def _trainers_name(self, parameter: Parameter) -> str:
        return self._trainers_names.get(parameter.name, parameter.name)

    def _reference_parameters(self, others: list[Parameter]) -> list[str]:
        required = [parameter.name for parameter in others if parameter.required]
        if by_name := [name for name in required if may_be_reference(self._trainers_names.get(name, name))]:
            return by_name
        optional = [parameter.name for parameter in others if parameter.annotation not in ("float", "bool")]
        if by_name := [name for name in optional if may_be_reference(name)]:
            return sorted(by_name, key=lambda name: not self.field_for(name))[:1]
        unknown = [name for name in required if name not in self._trainers_names and self._is_unknown(name)]
        return unknown if len(unknown) == 1 and self._convention.form != "object" else []

    def _is_unknown(self, name: str) -> bool:
        is_usual = singular(name) in (*_SETTINGS, "self", "arg", "parser", "tokenizer", "batch")
        is_usual = is_usual or name in _FOR_THE_BATCH or singular(name).endswith("_length")
        return role(name) == "other" and not (is_usual or name.endswith("_ids") or self.field_for(name))

    def _looked_up_keywords(self) -> list[str]:
        columns = set(self._fields).difference(VERDICT_FIELDS)
        words = [word for word in self._signature.words if singular(word) in _LOOKED_UP or word in columns]
        return [word for word in dict.fromkeys(words) if word not in self._signature.names]


def _batched(name: str, values: list[Any]) -> Any:
    """Return an argument for a batch: one setting, the columns of its rows, or else the list of values."""
    first = values[0]
    if name in _FOR_THE_BATCH or (type(first) is Absent and first.__need__.kind == "field"):
        return first
    if name == "batch" and type(first) is dict:
        return {column: [row.get(column) for row in values] for column in first}
    return values


def _by_position(adapter: Adapter, signature: Signature) -> dict[str, str]:
    """Return the trainer's name for each parameter that it fills by position."""
    names = [parameter.name for parameter in signature.named if parameter.kind != "KEYWORD_ONLY"]
    places = dict(zip([name for name in names if name != "self"], adapter.positional))
    # A function that has the trainer's names in other places is for a version that passes them as keywords.
    return {} if any(name != own and own in names for name, own in places.items()) else places


def _holds_a_task(name: str) -> bool:
    return name.rpartition("_")[2] in ("task", "problem", "question", "sample", "instance", "case", "data", "record")


def tokenizer_attributes(name: str) -> dict[str, str]:
    """Return what a tokenizer can be asked without being loaded. Under any other name, nothing."""
    return {"eos_token": END_TOKEN, "pad_token": "<|endoftext|>"} if "tokenizer" in name.lower() else {}


def described_row(rollout: Rollout) -> dict[str, Any]:
    """Return the row, with the reference, its members and the prompt also under each name that it does not use."""
    usual = dict.fromkeys(ANSWER_KEYS, rollout.reference) | dict.fromkeys(PROMPT_FIELDS, rollout.prompt_text)
    members = rollout.reference if type(rollout.reference) is dict else {}
    return members | usual | {"metadata": {}, "split": "train", "index": 0} | rollout.row


def task_record(rollout: Rollout, like: Any = None) -> Record:
    """Return the task as an object that has the reference and the prompt under any name that suggests them."""
    by_role = dict.fromkeys(("reference", "response or reference"), rollout.reference)
    row = described_row(rollout)
    return Record(
        {"id": rollout.task, **row, "metadata": row["metadata"] or row}, like, by_role | {"prompt": row["prompt"]}
    )
