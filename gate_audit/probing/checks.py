"""What a finding rests on: the calls that show it, and what a sound gate does in them."""

from typing import Literal

from msgspec import Struct

from gate_audit.gates.base import Gate
from gate_audit.model import Candidate

Call = tuple[Gate, Candidate]
"""A response, and the gate as it is to be called with it."""


class Check(Struct, frozen=True, kw_only=True):
    """It fails for as long as its finding's fault is there. `--emit-tests` writes each as a test."""

    expect: Literal["rejected", "accepted", "no_lift", "survives", "steady"]
    gate: Gate
    response: Candidate
    controls: list[tuple[Candidate, Candidate]] = []
    """Right and wrong responses, between whose scores the line of `rejected` and `accepted` lies."""
    before: Candidate | None = None
    allowed: float = 0.0
    """For `no_lift`: the response that this one is held against, and by how much it may outscore that."""
    run: list[Call] = []
    """For `steady`: calls in one process, of which the last must score as the response does alone."""
    member: str = ""
    """The key or tag whose value is at fault."""
    part: Gate | None = None
    """The part of a sum that is at fault, where it is not the one whose score moves most."""
