"""Queue trees and resource types, against a real Capacity Scheduler's reading of them."""

from collections.abc import Iterator
from random import Random
from typing import Any

from conformance.suites import Script
from conformance.suites._records import Near, describe, type_properties
from yarn_env import InputError
from yarn_env.scenario.settings import Settings
from yarn_env.scenario.settings.names import CAPACITY

JAVA_CLASS = "conformance.QueuesSuite"

SPLITS = {
    1: [[100]],
    2: [[50, 50], [12.5, 87.5], [0, 100]],
    3: [[10, 30, 60], [0, 40, 60], [33.3, 33.3, 33.4]],
}
ACLS = [" ", " ", "*", "ann", "ann,bob", " ops", "bob ops,dev"]
# Each property of a queue: how often it is set, and to what.
OPTIONS = {
    "maximum-capacity": (0.5, ["100", "-1", "90", "87.5", "100.0f"]),
    "maximum-am-resource-percent": (0.2, ["0.5", "1"]),
    "accessible-node-labels": (0.15, ["*", "x", "x,y", " x, y", "x,*", " "]),
    "default-node-label-expression": (0.1, ["x", " x ", " "]),
    "maximum-allocation-mb": (0.15, ["2048", "1536", "8192", "-1", "4096", "9000"]),
    "maximum-allocation-vcores": (0.15, ["1", "2", "4"]),
    "maximum-allocation": (
        0.1,
        ["memory-mb=4096,vcores=2", "memory=2G, vcores=1", "memory=4096", "memory=3000m,gpu=2"],
    ),
    "acl_submit_applications": (0.5, ACLS),
    "acl_administer_queue": (0.5, ACLS),
    "allow-zero-capacity-sum": (0.3, ["true"]),
    "state": (0.1, ["RUNNING", "stopped"]),
}
CLUSTER_OPTIONS = {
    "yarn.scheduler.minimum-allocation-mb": ["512", "0x400", "2048", "1", "0"],
    "yarn.scheduler.maximum-allocation-mb": ["8192", "16384", "4096"],
    "yarn.scheduler.maximum-allocation-vcores": ["4", "32"],
    "yarn.resource-types.memory-mb.minimum-allocation": ["256", "-1"],
    "yarn.resource-types.vcores.maximum-allocation": ["16"],
    "yarn.resource-types.yarn.io/gpu.maximum-allocation": ["8", "1"],
    "yarn.resource-types.disk.minimum-allocation": ["10"],
    f"{CAPACITY}maximum-am-resource-percent": ["0.25"],
}


def generate(rng: Random) -> Script:
    # The scheduler's static constants fix the number of resource types for the life of a JVM.
    properties = type_properties(custom=True)
    calculator = "Dominant" if rng.random() < 0.97 else "Default"
    properties[f"{CAPACITY}resource-calculator"] = (
        f"org.apache.hadoop.yarn.util.resource.{calculator}ResourceCalculator"
    )
    for key, values in CLUSTER_OPTIONS.items():
        if rng.random() < 0.2:
            properties[key] = rng.choice(values)
    paths = list(_add_queue(rng, properties, "root", labelled=rng.random() < 0.6))
    names = [*paths, *(path.rpartition(".")[2] for path in paths), "absent"]
    lookups = [
        {
            "op": "queue",
            "queue": rng.choice(names),
            "partition": rng.choice(["", "", "x", "x", "y"]),
            "user": rng.choice(["ann", "bob", "eve"]),
            "groups": rng.choice([[], ["ops"]]),
        }
        for _ in range(25)
    ]
    return [{"op": "configure", "properties": properties}, *lookups]


def _add_queue(rng: Random, properties: dict[str, str], path: str, labelled: bool) -> Iterator[str]:
    """Set the properties of a queue and of all below it, and yield their paths."""
    yield path
    for suffix, (chance, values) in OPTIONS.items():
        if rng.random() < chance:
            properties[f"{CAPACITY}{path}.{suffix}"] = rng.choice(values)
    if path != "root" and (path.count(".") == 3 or rng.random() < 0.7):
        return
    names = rng.sample("abcdefg", rng.randrange(1, 4))
    properties[f"{CAPACITY}{path}.queues"] = rng.choice([",", ", "]).join(names)
    weighted = rng.random() < 0.25
    for label in ["", "accessible-node-labels.x."] if labelled else [""]:
        for name, share in zip(names, rng.choice(SPLITS[len(names)]), strict=True):
            wrong = rng.random() < 0.01
            amount = f"{share + 1:g}w" if weighted else f"{share - wrong:g}"
            if amount != "0" or rng.random() < 0.3:
                properties[f"{CAPACITY}{path}.{name}.{label}capacity"] = amount
    for name in names:
        has_label = f"{CAPACITY}{path}.{name}.accessible-node-labels.x.capacity" in properties
        yield from _add_queue(rng, properties, f"{path}.{name}", has_label)


def answer(script: Script) -> Iterator[Any]:
    try:
        settings = Settings.from_properties(script[0]["properties"])
    except InputError:
        yield from ["malformed", *[None] * len(script[1:])]
        return
    yield [describe(settings.resource_types.minimum), describe(settings.resource_types.maximum)]
    for op in script[1:]:
        index = settings.find_queue(op["queue"])
        if index is None:
            yield None
            continue
        queue, partition = settings.queues[index], op["partition"]
        yield {
            "path": queue.path,
            "labels": sorted(queue.labels),
            "default_label": queue.default_label,
            "maximum_allocation": {
                name: list(amount) for name, amount in describe(queue.maximum_allocation).items()
            },
            "state": "STOPPED" if queue.stopped else "RUNNING",
            "shares": [
                Near(queue.capacity(partition)),
                Near(queue.maximum(partition)),
                Near(queue.am_share(partition)) if queue.maximum(partition) else None,
            ],
            "access": [
                acl.allows(op["user"], op["groups"])
                for acl in (queue.submitters, queue.administrators)
            ],
        }
