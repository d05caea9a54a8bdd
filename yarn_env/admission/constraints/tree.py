"""Placement constraints as trees, the form that both text and protobuf messages are read into."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from yarn_env.resources import INT_MAX

MAX_NESTING = 32
NODE_PARTITION = "yarn_node_partition/"  # the attribute that stands for a node's label


@dataclass(frozen=True, order=True)
class Target:
    kind: Literal["NODE_ATTRIBUTE", "ALLOCATION_TAG"]
    key: str = ""  # an attribute's name, or the namespace of tags
    values: tuple[str, ...] = ()  # a set, kept sorted


@dataclass(frozen=True)
class Simple:
    """Holds when each target does. The cardinalities apply to tags, the operator to attributes."""

    scope: str
    targets: tuple[Target, ...]  # a set, kept sorted
    minimum: int = 0
    maximum: int = INT_MAX  # which means no limit
    operator: Literal["NO_OP", "EQ", "NE"] = "NO_OP"


@dataclass(frozen=True)
class Composite:
    kind: Literal["AND", "OR"]
    children: tuple["Constraint", ...]


@dataclass(frozen=True)
class Timed:
    constraint: "Constraint"
    delay: int
    unit: Literal["MILLISECONDS", "OPPORTUNITIES"] = "MILLISECONDS"


@dataclass(frozen=True)
class DelayedOr:
    """Hadoop carries this on the wire, but fails when it has to evaluate one."""

    children: tuple[Timed, ...]


Constraint = Simple | Composite | DelayedOr


def simple_parts(constraint: Constraint) -> Iterator[Simple]:
    if isinstance(constraint, Simple):
        yield constraint
        return
    for child in constraint.children:
        yield from simple_parts(child.constraint if isinstance(child, Timed) else child)


def within_partition(constraint: Constraint | None, partition: str) -> Constraint:
    """Add a node label, which a scheduling request has no field for, to its constraint."""
    target = Target("NODE_ATTRIBUTE", NODE_PARTITION, (partition,))
    if isinstance(constraint, Simple):
        return replace(constraint, targets=tuple(sorted({*constraint.targets, target})))
    alone = Simple("node", (target,), minimum=1)
    return alone if constraint is None else Composite("AND", (alone, constraint))


def named_partitions(constraint: Constraint | None) -> tuple[str, ...]:
    """Return the partitions that the scheduler finds in a constraint. It looks only at the top."""
    targets = constraint.targets if isinstance(constraint, Simple) else ()
    return tuple(
        value
        for target in targets
        if (target.kind, target.key) == ("NODE_ATTRIBUTE", NODE_PARTITION)
        for value in target.values
    )
