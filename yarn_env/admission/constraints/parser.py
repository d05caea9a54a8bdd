"""The text syntax of placement constraints.

`parse_constraint` and `parse_placement_spec` accept exactly what `PlacementConstraintParser` does,
slips included. `read_constraint` also refuses the slips.
"""

import re
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from yarn_env.admission.constraints.tree import (
    MAX_NESTING,
    NODE_PARTITION,
    Composite,
    Constraint,
    Simple,
    Target,
    simple_parts,
)
from yarn_env.errors import InputError
from yarn_env.resources import INT_MAX

MAX_LENGTH = 10_000

_NAMESPACES = ("self", "not-self", "all", "app-id", "app-tag")
_FORMS = (
    "expected in,SCOPE,TAG or notin,SCOPE,TAG or cardinality,SCOPE,TAG,MIN,MAX "
    "or and(A:B) or or(A:B) or NAME=VALUE or NAME!=VALUE"
)
_ATTRIBUTE_NAME = re.compile(r"(?:[A-Za-z0-9][\w.-]*/)?[A-Za-z0-9][\w.-]*", re.ASCII)


class PlacementSpec(NamedTuple):
    """One entry of a specification such as `web(3),notin,node,web`."""

    tag: str
    allocations: int
    constraint: Constraint | None


class _Malformed(Exception):
    """The text is no constraint, whichever form it is taken for."""


class _NotThisForm(_Malformed):
    """The text is not the form that it resembles, but Hadoop still tries it as an attribute."""


def parse_constraint(text: str) -> Constraint:
    """Parse one expression, such as `and(notin,node,db:in,rack,cache)`."""
    try:
        return _expression(_bounded(text), 0)
    except _Malformed as fault:
        raise _refusal(text, str(fault)) from None


def parse_placement_spec(text: str) -> list[PlacementSpec]:
    """Parse entries of `tag(count)` or `tag(count),constraint`, separated by colons."""
    try:
        entries = [_entry(part) for part in _split_outside_brackets(_bounded(text))]
        if len(entries) > 1 and any(not entry.tag and not entry.allocations for entry in entries):
            raise _Malformed("an entry without tag(count) must be the only one")
    except _Malformed as fault:
        raise _refusal(text, str(fault)) from None
    return entries


def read_constraint(text: str) -> Constraint:
    """Parse a user's expression, and refuse one that Hadoop would take in an unintended sense."""
    text = " ".join(text.split())
    constraint = parse_constraint(text)
    if slip := _slip_in_text(text, constraint) or _slip_in_targets(constraint):
        raise _refusal(text, slip)
    return constraint


def _slip_in_text(text: str, constraint: Constraint) -> str | None:
    """Find text that Hadoop's parser would drop."""
    depths = list(accumulate((char == "(") - (char == ")") for char in text))
    if min(depths) < 0 or depths[-1]:
        return "its brackets do not match"
    if re.search(r"=[^=,:]+=|![^=]", text):
        return "an attribute is compared as NAME=VALUE or NAME!=VALUE"
    if not isinstance(constraint, Composite):
        return None
    keywords = re.findall(r"(?:^|(?<=[(:])) ?(?:and|or|AND|OR) ?\(", text)
    closes_early = 0 in depths[text.index("(") : -1]
    if closes_early or len(keywords) < text.count("(") or re.search(r"\) ?[^ :)]", text):
        return "there is stray text around the brackets of an and(...) or or(...)"
    return None


def _slip_in_targets(constraint: Constraint) -> str | None:
    """Find a tag or attribute that can only be a mistyped constraint."""
    for part in simple_parts(constraint):
        if not part.targets:
            return "it names no tag"
        for target in part.targets:
            if any(re.search(r"[():]", value) for value in target.values):
                return "several constraints are joined as and(A:B) or or(A:B)"
            if not all(target.values):
                return "a tag or value is blank"
            if target.kind == "ALLOCATION_TAG" or target.key == NODE_PARTITION:
                continue
            keywords = {"in", "notin", "cardinality"}.intersection(map(str.lower, target.values))
            if not _ATTRIBUTE_NAME.fullmatch(target.key) or (keywords and len(target.values) > 2):
                return f"Hadoop would take {target.key!r} for a node attribute; {_FORMS}"
    return None


def _refusal(text: str, reason: str) -> InputError:
    return InputError(f"malformed placement constraint {text!r:.300}: {reason}")


def _bounded(text: str) -> str:
    if len(text) > MAX_LENGTH:
        raise _Malformed(f"it is longer than the limit of {MAX_LENGTH} characters")
    return text


def _expression(text: str, depth: int) -> Constraint:
    items = _items(text)
    keyword = items[0].lower() if items else ""
    if not items or (keyword in ("in", "notin") and len(items) == 1):
        raise _Malformed(_FORMS)
    try:
        if keyword in ("in", "notin"):
            limits = (1, INT_MAX) if keyword == "in" else (0, 0)
            return Simple(_scope(items[1]), _tags(items[2:]), *limits)
        if keyword == "cardinality":
            if len(items) < 5:
                raise _NotThisForm("expected cardinality,SCOPE,TAG,MIN,MAX")
            return Simple(_scope(items[1]), _tags(items[2:-2]), _int(items[-2]), _int(items[-1]))
        if text.startswith(("and", "AND", "or", "OR")):
            return _conjunction(text, depth + 1)
        raise _NotThisForm(_FORMS)
    except _NotThisForm:
        if attribute := _attribute(items):
            return attribute
        raise


def _conjunction(text: str, depth: int) -> Composite:
    brackets = re.search(r"\(([^\n\r]*)\)", text)
    if brackets is None:
        raise _NotThisForm(_FORMS)
    if depth > MAX_NESTING:
        raise _Malformed(f"it nests past the limit of {MAX_NESTING} levels")
    parts = _split_outside_brackets(brackets[1])
    if not parts:
        raise _NotThisForm("there is nothing in the brackets")
    children = tuple(_expression(part.strip(), depth) for part in parts)
    return Composite("AND" if text[0] in "aA" else "OR", children)


def _attribute(items: list[str]) -> Simple | None:
    """Read `name=a,b` or `name!=a`, or return None."""
    name, values = "", set()
    operator: Literal["EQ", "NE"] = "EQ"
    for item in items:
        sides = _pieces(item, "!=")
        if len(sides) < 2:
            sides = _pieces(item, "=")
        if len(sides) < 2:
            values.add(item)
            continue
        if values or "=" not in item:
            return None
        name, operator = sides[0], "NE" if "!=" in item else "EQ"
        values.add(sides[1])
    if not name:
        return None
    target = Target("NODE_ATTRIBUTE", name, tuple(sorted(values)))
    return Simple("node", (target,), -1, -1, operator)


def _entry(text: str) -> PlacementSpec:
    source, comma, expression = text.partition("),")
    if not comma and (attribute := _attribute(_items(text))):
        return PlacementSpec("", 0, attribute)
    source += comma[:1]
    parts = _pieces(source, "(")
    if len(parts) != 2 or not source.endswith(")"):
        raise _Malformed(f"expected tag(count), not {source!r}")
    return PlacementSpec(
        parts[0], _int(parts[1][:-1]), _expression(expression, 0) if comma else None
    )


def _split_outside_brackets(text: str) -> list[str]:
    """Split at each colon that no brackets enclose and, like Hadoop, at an unclosed bracket."""
    cuts: list[int] = []
    for position, char in enumerate(text):
        if char in ":(":
            cuts.append(position)
        elif char == ")":
            while cuts and text[cuts.pop()] != "(":
                pass
    if not cuts:
        return [text]
    parts = (text[start + 1 : end] for start, end in pairwise([-1, *cuts, len(text)]))
    return [part for part in parts if part]


def _pieces(text: str, separators: str) -> list[str]:
    return re.findall(f"[^{separators}]+", text)


def _items(text: str) -> list[str]:
    return [item.strip() for item in _pieces(text, ",")]


def _scope(text: str) -> str:
    if text.lower() not in ("node", "rack"):
        raise _NotThisForm(f"the scope is node or rack, not {text!r}")
    return text.lower()


def _tags(items: list[str]) -> tuple[Target, ...]:
    targets = set()
    for item in items:
        namespace, slash, tag = item.rpartition("/")
        if slash and namespace not in _NAMESPACES:
            raise _NotThisForm(f"a tag's namespace is self, not-self or all, not {namespace!r}")
        targets.add(Target("ALLOCATION_TAG", namespace or "self", (tag,)))
    return tuple(sorted(targets))


def _int(text: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,40}", text) or not -INT_MAX - 1 <= int(text) <= INT_MAX:
        raise _NotThisForm(f"expected a 32-bit whole number, not {text!r}")
    return int(text)
