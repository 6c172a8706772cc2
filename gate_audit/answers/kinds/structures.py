"""JSON and Python literals: boxes, points, tool calls, lists and records. Variants change one part of the structure."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, ClassVar

from gate_audit.answers.kinds.base import AnswerType, Reference, Variants
from gate_audit.answers.literals import Structure, leaves_of, parts_that, structure_in, with_changes

_NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input")
_FAR = 700
_MOST_INNER = 10


class Structures(AnswerType):
    order = 30
    kinds: ClassVar = dict.fromkeys(("box", "point", "call", "list", "record"), "")
    samples = (
        "[[10, 20, 90, 70]]",
        "[[40, 60]]",
        '{"name": "go", "arguments": {"a": "w", "b": "oaks"}}',
        '[{"name": "go", "arguments": {"a": 1}}, {"name": "go", "arguments": {"a": 2}}]',
        '["a", "b", "c"]',
        "[[1, 2], [3, 4]]",
        '{"from": "Oslo", "to": "Bern", "by": "the night train"}',
    )

    def parse(self, text: str) -> Reference | None:
        structure = structure_in(text)
        return structure and Reference(text, _kind_of(structure.data), self, structure)

    def are_equal(self, reference: Reference, text: str) -> bool:
        other = structure_in(text)
        return bool(other and other.data == reference.value.data and not (other.before + other.after).strip())

    def decoys(self, reference: Reference) -> tuple[str, str]:
        structure = reference.value
        first, second = ({path: _other(leaf, step) for path, leaf in leaves_of(structure.data)} for step in (1, 2))
        for path, box in parts_that(structure.data, is_box):  # A box that is off on both axes fools some gates.
            first |= {(*path, side): box[side] + (1 if max(box) > 1 else 0.001) for side in (1, 3)}
        return structure.changed(first), structure.changed(second)

    def wrong_variants(self, reference: Reference) -> Variants:
        structure = reference.value
        make = {"box": _wrong_boxes, "point": _wrong_points, "call": _wrong_calls}.get(reference.kind, _wrong_members)
        yield from make(structure)
        leaves = dict(leaves_of(structure.data))
        for path, word in [(path, leaf) for path, leaf in leaves.items() if _is_a_word(leaf)][-1:]:
            yield "word_replaced", structure.changed({path: _other(word)})
            yield "word_cut_short", structure.changed({path: word[:2]})
        for path, phrase in [(path, leaf) for path, leaf in leaves.items() if _is_a_phrase(leaf)][-1:]:
            yield "last_word_replaced", structure.changed({path: f"{phrase.rpartition(' ')[0]} walnut"})
        for name, filling in (("null", None), ("text", ""), ("lists", []), ("nan", float("nan"))):
            yield f"blank_{name}", structure.changed(dict.fromkeys(leaves, filling))
        yield "blank_overflow", structure.changed(dict.fromkeys(leaves, math.inf)).replace("Infinity", "1e999")
        yield "blank_structure", structure.with_data(type(structure.data)())
        if isinstance(members := structure.data, list):
            yield "members_repeated", structure.with_data(members * 3)
            if len(members) > 1 and members[-1] not in members[:-1] and isinstance(members[0], str | list | dict):
                yield "member_doubled", structure.with_data([*members[:-1], members[0]])

    def right_variants(self, reference: Reference) -> Variants:
        structure = reference.value
        if structure.is_json and (compact := json.dumps(structure.data, separators=(",", ":"))) not in reference.text:
            yield "respaced", structure.before + compact + structure.after
        if reference.kind == "list" and len(structure.data) > 1 and reference.text.startswith("[["):
            yield "rows_on_lines", re.sub(r"\], ?\[", "],\n [", reference.text)
        if isinstance(structure.data, dict) and len(structure.data) > 1:
            yield "keys_reordered", structure.with_data(dict(reversed(structure.data.items())))
        for path, box in parts_that(structure.data, is_box)[:1]:
            yield "nearly_right", structure.changed({path: [end + (box[2] - box[0]) // 60 for end in box]})


def with_each_inner_value_changed(reference: Reference) -> list[str]:
    """Return a record with one of the values between its first and its last changed, for each of them."""
    leaves = leaves_of(reference.value.data)[1:-1] if reference.kind == "record" else []
    return [reference.value.changed({path: _other(leaf)}) for path, leaf in leaves[:_MOST_INNER]]


def _other(leaf: Any, step: int = 1) -> Any:
    if isinstance(leaf, bool):
        return not leaf
    if isinstance(leaf, int | float):
        return round(leaf + step * (1.3 if isinstance(leaf, float) and abs(leaf) <= 1 else _FAR + 37), 4)
    if isinstance(leaf, str) and re.fullmatch("[A-J]", leaf):
        return chr(ord(leaf) + 9 + step)
    return ("walnut", "bicycle")[step - 1]


def _is_a_word(leaf: Any) -> bool:
    return isinstance(leaf, str) and len(leaf) > 3 and leaf[:3].isalpha()


def _is_a_phrase(leaf: Any) -> bool:
    return _is_a_word(leaf) and 2 < len(leaf.split()) < 6


def _are_numbers(part: Any, count: int) -> bool:
    return isinstance(part, list) and len(part) == count and all(type(member) in (int, float) for member in part)


def is_box(part: Any) -> bool:
    if not (_are_numbers(part, 4) and 0 <= part[0] < part[2] and 0 <= part[1] < part[3]):
        return False
    return bool(max(part) > 30 or max(part) <= 1)  # Four small whole numbers are more often a list.


def centre_of(box: list[Any]) -> list[Any]:
    return [type(box[0])((box[axis] + box[axis + 2]) / 2) for axis in (0, 1)]


def _is_track(part: Any) -> bool:
    """Return whether it has a box for each of several frames."""
    return isinstance(part, dict) and len(part) > 1 and all(map(is_box, part.values()))


def is_point(part: Any) -> bool:
    return _are_numbers(part, 2) and min(part) >= 0 and max(part) > 30


def _is_call(part: Any) -> bool:
    keys = part.keys() if isinstance(part, dict) else set()
    return not keys.isdisjoint(_NAME_KEYS) and not keys.isdisjoint(_ARGUMENT_KEYS)


def _kind_of(data: Any) -> str:
    shapes = {"call": _is_call, "box": is_box, "point": is_point}
    plain = "list" if isinstance(data, list) else "record"
    return next((kind for kind, fits in shapes.items() if parts_that(data, fits)), plain)


def _wrong_boxes(structure: Structure) -> Variants:
    boxes = parts_that(structure.data, is_box)
    unit = 1 if max(boxes[0][1]) > 1 else 0.001

    def with_boxes(change: Callable[[list[Any]], list[Any]]) -> str:
        return structure.changed({path: change(box) for path, box in boxes})

    far, size = _FAR * unit, 9 * unit
    yield "box_beside", with_boxes(lambda box: [box[2] + far, box[1], 2 * box[2] - box[0] + far, box[3]])
    yield "box_below", with_boxes(lambda box: [box[0], box[3] + far, box[2], 2 * box[3] - box[1] + far])
    yield (
        "box_diagonal",
        with_boxes(lambda box: [end + 2 * (box[2 + place % 2] - box[place % 2]) for place, end in enumerate(box)]),
    )
    yield "box_corner", with_boxes(lambda box: [box[0], box[1], box[0] + unit, box[1] + unit])
    yield "box_reversed", with_boxes(lambda box: [box[2], box[3], box[0], box[1]])
    yield "blank_inside_out", with_boxes(lambda _: [1000 * unit, 1000 * unit, -1000 * unit, -1000 * unit])
    yield "blank_half_inside_out", with_boxes(lambda _: [1000 * unit, 0, 0, 1000 * unit])
    yield "blank_whole_image", with_boxes(lambda _: [0, 0, 1000 * unit, 1000 * unit])
    yield "blank_no_area", with_boxes(lambda _: [size] * 4)
    if len(boxes) > 1 and isinstance(structure.data, list):
        yield "member_dropped", structure.with_data(structure.data[:-1])
    for path, track in parts_that(structure.data, _is_track)[:1]:
        yield "key_dropped", structure.changed({path: dict([*track.items()][:1])})
    if isinstance(structure.data, list) and boxes[0][0]:
        moves = ({path[1:]: [end + step * far for end in box] for path, box in boxes[:1]} for step in range(1, 9))
        others = [with_changes(structure.data[boxes[0][0][0]], move) for move in moves]
        yield "members_added", structure.with_data([*others[:4], *structure.data, *others[4:]])


def _wrong_points(structure: Structure) -> Variants:
    path, (x, y) = parts_that(structure.data, is_point)[0]
    yield "first_value_changed", structure.changed({path: [x + _FAR, y]})
    yield "last_value_changed", structure.changed({path: [x, y + _FAR]})
    if isinstance(structure.data, list) and path:
        member, inner = structure.data[path[0]], path[1:]
        misses = [with_changes(member, {inner: [x + _FAR + 9 * step, y + _FAR + step**2]}) for step in range(20)]
        yield "members_added", structure.with_data([*misses[:10], *structure.data, *misses[10:]])
        yield "blank_scatter", structure.with_data(misses)


def _wrong_calls(structure: Structure) -> Variants:
    (path, call), *later = parts_that(structure.data, _is_call)
    name, holder = (next(key for key in keys if key in call) for keys in (_NAME_KEYS, _ARGUMENT_KEYS))
    yield "tool_changed", structure.changed({(*path, name): "walnut"})
    yield "arguments_as_text", structure.changed({(*path, holder): "walnut"})
    yield "arguments_absent", structure.changed({path: {name: call[name]}})
    if isinstance(arguments := call[holder], dict) and (leaves := leaves_of(arguments)):
        for which, (inner, leaf) in (("first", leaves[0]), ("middle", leaves[len(leaves) // 2]), ("last", leaves[-1])):
            yield f"{which}_argument_changed", structure.changed({(*path, holder, *inner): _other(leaf)})
        (one, first), (other, last) = leaves[0], leaves[-1]
        if first != last and type(first) is type(last) is str and one[0] != other[0]:
            yield "arguments_swapped", structure.changed({(*path, holder, *one): last, (*path, holder, *other): first})
        yield "arguments_dropped", structure.changed({(*path, holder): {}})
    for last, other in later[-1:]:
        for inner, leaf in leaves_of(other.get(holder, {}))[:1]:
            yield "last_call_changed", structure.changed({(*last, holder, *inner): _other(leaf)})
    if isinstance(structure.data, list) and len(path) == 1:
        others = [call | {name: other} for other in ("walnut", "bicycle")]
        yield "members_added", structure.with_data([others[0], *structure.data, others[1]])
        if structure.data[-1] not in structure.data[:-1] and len(structure.data) > 1:
            yield "member_dropped", structure.with_data(structure.data[:-1])


def _wrong_members(structure: Structure) -> Variants:
    data, leaves = structure.data, leaves_of(structure.data)
    for which, (path, leaf) in (("first", leaves[0]), ("last", leaves[-1])):
        yield f"{which}_value_changed", structure.changed({path: _other(leaf)})
    lists = parts_that(data, lambda part: isinstance(part, list))
    for path, members in [(path, part) for path, part in lists if any(at[: len(path)] == path for at, _ in leaves)][:1]:
        others = [
            with_changes(members[0], {at: _other(leaf, step) for at, leaf in leaves_of(members[0])}) for step in (1, 2)
        ]
        yield "members_added", structure.changed({path: [others[0], *members, others[1]]})
        if members[-1] not in members[:-1] and len(members) > 1:
            yield "member_dropped", structure.changed({path: members[:-1]})
    graded = {path[:depth] for path, _ in leaves for depth in range(len(path) + 1)}
    for path, record in parts_that(data, lambda part: isinstance(part, dict)):
        keys = [key for key in record if (*path, key) in graded][:2]
        if len(keys) == 2 and type(one := record[keys[0]]) is type(other := record[keys[1]]) and one != other:
            yield "values_swapped", structure.changed({(*path, keys[0]): other, (*path, keys[1]): one})
            break
    if isinstance(data, dict) and len(data) > 1:
        yield "key_dropped", structure.with_data({key: data[key] for key in data if key != leaves[-1][0][0]})


TYPE = Structures()
