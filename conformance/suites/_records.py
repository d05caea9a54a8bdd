"""Resources and placement constraints as JSON, in the forms of JsonRecords.java."""

from dataclasses import asdict
from random import Random
from typing import Any

from yarn_env.admission.constraints.tree import (
    NODE_PARTITION,
    Composite,
    Constraint,
    DelayedOr,
    Simple,
    Target,
    Timed,
)
from yarn_env.resources import INT_MAX, MEMORY, VCORES, Quantity, Resource

# In the order of Java's hash table, which decides which of two faults Hadoop reports.
CUSTOM_UNITS = {"disk": "M", "yarn.io/gpu": ""}
TAGS = ["web", "db", "cache"]
ATTRIBUTES = ["java", "rm.yarn.io/java", "nm.yarn.io/java", "os"]
ATTRIBUTE_VALUES = ["1.7", "1.8", "17", "linux", "é"]
NAMESPACES = [
    *["self", "not-self", "all", ""] * 6,
    *["app-tag/batch", "app-id/application_9_0009", "app-id", "app-id/x", "other", "all/x", "/"],
]


class Near(float):
    """A float that equals Hadoop's 32-bit result."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | float) and abs(self - other) <= 1e-6 * max(1, abs(other))

    def __ne__(self, other: object) -> bool:
        return not self == other


def type_properties(custom: bool) -> dict[str, str]:
    units = {f"yarn.resource-types.{name}.units": unit for name, unit in CUSTOM_UNITS.items()}
    return {"yarn.resource-types": ",".join(CUSTOM_UNITS), **units} if custom else {}


def resource(amounts: dict[str, Any]) -> Resource:
    custom = {name: Quantity(*amounts[name]) for name in CUSTOM_UNITS if name in amounts}
    return Resource(amounts[MEMORY][0], amounts[VCORES][0], custom)


def describe(size: Resource) -> dict[str, Quantity]:
    return {name: size[name] for name in size.names if size[name].value}


def constraint(fields: dict[str, Any]) -> Constraint:
    """The inverse of `dataclasses.asdict`."""
    if "targets" in fields:
        targets = (
            Target(each["kind"], each["key"], tuple(each["values"])) for each in fields["targets"]
        )
        return Simple(**fields | {"targets": tuple(targets)})
    if "kind" in fields:
        return Composite(fields["kind"], tuple(map(constraint, fields["children"])))
    return DelayedOr(
        tuple(
            Timed(**each | {"constraint": constraint(each["constraint"])})
            for each in fields["children"]
        )
    )


def random_constraint(rng: Random, most_values: int = 3) -> dict[str, Any]:
    return asdict(_random_tree(rng, most_values, depth=3))


def _random_tree(rng: Random, most_values: int, depth: int) -> Constraint:
    if depth and rng.random() < 0.4:
        count = rng.choice([0, 1, 2, 2, 2, 3])
        children = tuple(_random_tree(rng, most_values, depth - 1) for _ in range(count))
        if rng.random() < 0.9:
            return Composite(rng.choice(["AND", "OR"]), children)
        unit = rng.choice(["MILLISECONDS", "OPPORTUNITIES"])
        return DelayedOr(tuple(Timed(child, rng.randrange(-1, 999), unit) for child in children))
    targets = {_random_target(rng, most_values) for _ in range(rng.choice([0, 1, 1, 1, 1, 2, 3]))}
    return Simple(
        rng.choice(["node"] * 5 + ["rack"] * 4 + ["room"]),
        tuple(sorted(targets)),
        rng.choice([-1, 0, 0, 0, 1, 1, 2]),
        rng.choice([-1, 0, 0, 1, 2, 3, INT_MAX, INT_MAX, INT_MAX]),
        rng.choice(["NO_OP", "EQ", "EQ", "NE", "NE"]),
    )


def _random_target(rng: Random, most_values: int) -> Target:
    def some(values: list[str], least: int) -> tuple[str, ...]:
        count = min(most_values, rng.choice([least, 1, 1, 1, 2, 3]))
        return tuple(sorted(rng.sample(values, count)))

    return rng.choices(
        [
            Target("ALLOCATION_TAG", rng.choice(NAMESPACES), some(TAGS, 0)),
            Target("NODE_ATTRIBUTE", rng.choice(ATTRIBUTES), some(ATTRIBUTE_VALUES, 1)),
            Target("NODE_ATTRIBUTE", NODE_PARTITION, some(["", "gpu", "ssd"], 0)),
        ],
        weights=[14, 3, 2],
    )[0]
