"""Rejected scheduling requests as plain values, like Hadoop's record classes."""

from dataclasses import dataclass
from enum import IntEnum

from yarn_env.admission.constraints.tree import Constraint
from yarn_env.core.state import codes
from yarn_env.resources import ExecutionType, Resource


class RejectionReason(IntEnum):
    COULD_NOT_PLACE_ON_NODE = codes.COULD_NOT_PLACE_ON_NODE  # no node had room and suited
    COULD_NOT_SCHEDULE_ON_NODE = codes.COULD_NOT_SCHEDULE_ON_NODE  # the scheduler refused the node


@dataclass(frozen=True)
class SchedulingRequest:
    """None stands for a field that is not set."""

    allocation_request_id: int = 0
    priority: int | None = None
    execution_type: ExecutionType | None = None
    enforce_execution_type: bool = False
    tags: frozenset[str] = frozenset()
    count: int | None = None
    size: Resource | None = None
    constraint: Constraint | None = None


@dataclass(frozen=True)
class RejectedSchedulingRequest:
    reason: RejectionReason
    request: SchedulingRequest
