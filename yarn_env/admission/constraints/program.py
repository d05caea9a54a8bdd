"""Compiles a placement constraint into the postfix program that the core evaluates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from yarn_env.admission.constraints.tree import (
    NODE_PARTITION,
    Constraint,
    DelayedOr,
    Simple,
    Target,
)
from yarn_env.core.state.codes import Namespace, Op, Scope
from yarn_env.resources import INT_MAX
from yarn_env.scenario.cluster import Node

_SCOPES: dict[str, Scope] = {"node": "node", "rack": "rack"}
_NAMESPACES: dict[str, Namespace] = {"self": "self", "not-self": "not-self", "all": "all"}
_OTHER_APPLICATION = re.compile(r"app-tag/[^/]+|app-id/application_[0-9]+_[0-9]+")


@dataclass(frozen=True, eq=False)
class Step:
    """One step. "and" and "or" take the two results before them; the others add a result.

    As in Hadoop, an "error" counts only if the operand on its left has not settled the outcome.
    """

    op: Op
    # For "tag": the count of containers with the tag must be from `minimum` to `maximum`.
    tag: str | None = None  # None stands for every tag that is present
    scope: Scope = "node"
    namespace: Namespace = "self"
    minimum: int = 0
    maximum: int = INT_MAX
    # For "nodes": which of the cluster's nodes pass.
    nodes: NDArray[np.bool_] | None = None


def compile_constraint(constraint: Constraint, nodes: Sequence[Node]) -> tuple[Step, ...]:
    """Return the program. What depends only on a node's label and attributes is settled here."""
    if isinstance(constraint, DelayedOr):
        return (Step("error"),)
    if isinstance(constraint, Simple):
        targets = (_target(constraint, target, nodes) for target in constraint.targets)
        return _join("and", targets, nodes)
    children = (compile_constraint(child, nodes) for child in constraint.children)
    return _join("and" if constraint.kind == "AND" else "or", children, nodes)


def _join(
    op: Literal["and", "or"], programs: Iterable[tuple[Step, ...]], nodes: Sequence[Node]
) -> tuple[Step, ...]:
    steps: list[Step] = []
    for program in programs:
        steps += (*program, Step(op)) if steps else program
    return tuple(steps) or (Step("nodes", nodes=np.full(len(nodes), op == "and")),)


def _target(constraint: Simple, target: Target, nodes: Sequence[Node]) -> tuple[Step, ...]:
    if target.kind == "NODE_ATTRIBUTE":
        return (_attribute(constraint, target, nodes),)
    namespace = _namespace(target.key)
    if namespace is None:
        return (Step("error"),)
    scope = _SCOPES.get(constraint.scope, "other")
    tags: Sequence[str | None] = target.values or (None,)
    steps = (
        (Step("tag", tag, scope, namespace, constraint.minimum, constraint.maximum),)
        for tag in tags
    )
    return _join("and", steps, nodes)


def _namespace(key: str) -> Namespace | None:
    """Return whose containers count, or None if Hadoop cannot tell."""
    parts = [part for part in (key or "self").split("/") if part]
    # Simulated applications have neither Hadoop's ids nor application tags.
    if _OTHER_APPLICATION.fullmatch("/".join(parts)):
        return "none"
    return _NAMESPACES.get(parts[0]) if 1 <= len(parts) <= 2 else None


def _attribute(constraint: Simple, target: Target, nodes: Sequence[Node]) -> Step:
    if target.key == NODE_PARTITION:
        partition = first_in_hash_set(target.values) if target.values else ""
        passes = [node.partition == partition for node in nodes]
    elif not target.values:
        return Step("error")
    else:
        # Of several values Hadoop compares only one.
        wanted = (_qualified(target.key), first_in_hash_set(target.values))
        equal = (
            any((_qualified(name), value) == wanted for name, value in node.attributes)
            for node in nodes
        )
        passes = [constraint.operator == ("EQ" if is_equal else "NE") for is_equal in equal]
    return Step("nodes", nodes=np.array(passes, dtype=np.bool_))


def _qualified(name: str) -> tuple[str, ...]:
    """Return an attribute's prefix and name. Without a prefix, it is one that the RM set."""
    parts = name.rstrip("/").split("/")
    return ("rm.yarn.io", name) if len(parts) == 1 else tuple(parts[:2])


def first_in_hash_set(values: Sequence[str]) -> str:
    """Return the string that Java's `HashSet` yields first when it is made from `values`."""
    buckets = max(16, 1 << int(len(values) / 0.75).bit_length())

    def bucket(value: str) -> int:
        code = 0
        for unit in np.frombuffer(value.encode("utf-16-le", "surrogatepass"), "<u2").tolist():
            code = (31 * code + unit) % 2**32
        return (code ^ code >> 16) % buckets

    return min(values, key=bucket)
