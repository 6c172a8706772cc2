"""The ways in which a reward function does not fit its trainer."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from gate_audit.gates.adapters import adapters
from gate_audit.gates.adapters.base import Adapter, Convention, Rollout, Shape
from gate_audit.gates.base import Misfit
from gate_audit.gates.loading.effects import is_library
from gate_audit.model import Candidate

if TYPE_CHECKING:
    from gate_audit.gates.function.gate import FunctionGate

_DEPARTURES = {
    "off-main-thread": "{trainer} calls it from another thread, where it pays no right answer.",
    "trainer-text-unread": "With the text as {trainer} passes it, it pays no right answer.",
    "trainer-cannot-call": (
        "{trainer} passes completions as messages where the prompts are chats, and as text where they are text. "
        "It needs the other form."
    ),
}
_RESHAPES_DATA = re.compile(r"\.(map|rename_columns?|add_column|from_list|from_dict|from_pandas)\(")


def misfits_of(
    gate: "FunctionGate", example: Candidate, shapes: Mapping[Shape, Candidate], *, is_named: bool, is_users: bool
) -> list[Misfit]:
    """Return each reason why the trainer would fail. It is an error only where the trainer is known for sure.

    `is_named` says that the trainer was not guessed, and `is_users` that the example is from the user's own data.
    """
    if not (convention := gate.convention):
        return []
    adapter, path = adapters()[convention.trainer], gate.described.path
    source = Path(path).read_text(errors="replace") if path and Path(path).is_file() else ""
    is_in_script = adapter.is_sure_of(gate.described.signature, source)
    is_sure = is_named or is_in_script
    is_error = is_named or (is_sure and not _is_in_a_fork(Path(path or ""), adapter))
    found = []
    if convention.departure and (is_sure or convention.departure != "trainer-cannot-call"):
        observed = _DEPARTURES[convention.departure].format(trainer=adapter.title)
        found.append(Misfit(convention.departure, observed, example, is_error, gate))
    if not is_sure:
        return found
    found += [
        Misfit("trainer-cannot-call", text, example, True, gate)
        for text in _refused(gate, adapter, convention, example)
    ]
    if is_users and adapter.passes_columns and gate.code.paths:
        # The examples may be the data from before the script's own changes to it.
        is_as_trained = is_in_script and not _RESHAPES_DATA.search(source)
        lacking = _lacking_column(gate, adapter, convention, example)
        found += [Misfit("trainer-cannot-call", text, example, is_as_trained, gate) for text in lacking]
    if fault := adapter.result_fault(sorted(shapes)):
        shape, why = fault
        is_error = is_error or shape.kind != "a tuple"  # A fork that is given several numbers has learned to read them.
        found.append(Misfit("trainer-cannot-read", f"Under {adapter.title}: {why}", shapes[shape], is_error, gate))
    return found


def _is_in_a_fork(file: Path, adapter: Adapter) -> bool:
    """Return whether the gate's project has its own copy of the trainer, which may call it in another way."""
    project = [folder for folder in file.parents if folder.is_relative_to(Path.cwd())]
    has_a_copy = adapter.name in file.parts or any(
        (folder / adapter.name / "__init__.py").exists() for folder in project
    )
    return has_a_copy and not is_library(str(file))


def _refused(gate: "FunctionGate", adapter: Adapter, convention: Convention, example: Candidate) -> Iterator[str]:
    signature = gate.described.signature
    if adapter.passes_every_keyword and not signature.takes_any_keyword:
        rollout = Rollout(example.task, example.prompt, "", None, None, None, None, {})
        passed = [*adapter.supplied(rollout, convention, None), *adapter.supplied_once(None)]
        taken = {*signature.names, *adapter.positional[: len(signature.names)]}
        if refused := [name for name in passed if name not in taken]:
            yield f"{adapter.title} also passes {', '.join(refused)}, which the function does not take."


def _lacking_column(
    gate: "FunctionGate", adapter: Adapter, convention: Convention, example: Candidate
) -> Iterator[str]:
    wanted = gate.binding(convention, example).references
    if wanted and example.fields.keys().isdisjoint({*wanted, "reference"}):
        yield (
            f"{adapter.title} passes each column under its own name, and the data has no '{wanted[0]}'. "
            f"Its columns: {', '.join(example.fields)}."
        )
