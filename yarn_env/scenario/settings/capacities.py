"""How a parent queue's part of a partition is divided among its children."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from yarn_env.errors import InputError
from yarn_env.resources import Quantity
from yarn_env.scenario.settings.names import CAPACITY
from yarn_env.scenario.settings.properties import Properties, parse_float

_TOLERANCE = 0.05  # Hadoop's, for a sum of percentages
_MEMORY_OF_VECTOR = re.compile(r"\[(?:[^\]]*,)?\s*memory(?:-mb)?\s*=([^,\]]*)[^\]]*\]")


class Share(NamedTuple):
    """Fractions of a whole partition."""

    capacity: float = 0.0
    maximum: float = 0.0


def partition_prefix(path: str, partition: str) -> str:
    """Return how a queue's properties for one partition begin."""
    return f"{CAPACITY}{path}." + (f"accessible-node-labels.{partition}." if partition else "")


def root_share(properties: Properties, partition: str) -> Share:
    """The root has all of each partition. Hadoop heeds only its maximum of the default one."""
    prefix = partition_prefix("root", partition)
    properties.optional(prefix + "capacity")
    maximum, mode = _read_amount(properties, prefix + "maximum-capacity", default=100)
    return Share(1.0, maximum / 100 if mode == "percent" and not partition else 1.0)


def divide(
    properties: Properties, parent: str, children: Sequence[str], partition: str, whole: Share
) -> list[Share]:
    """Return the shares of the queues at the paths `children`, whose parent has `whole`."""
    prefixes = [partition_prefix(path, partition) for path in children]
    amounts = [_read_amount(properties, prefix + "capacity") for prefix in prefixes]
    modes = {mode for amount, mode in amounts if amount}
    total = sum(amount for amount, _ in amounts)
    where = f"the queues under {parent}" + (f" for label {partition!r}" if partition else "")
    if len(modes) > 1:
        raise InputError(f"{where} mix capacities in {' and in '.join(sorted(modes))}")
    if modes <= {"percent"}:
        _check_sum(properties, parent, partition, total, f"{where} (see {prefixes[0]}capacity)")
    scale = 100 if modes <= {"percent"} else total
    shares = []
    for prefix, (amount, _) in zip(prefixes, amounts, strict=True):
        maximum, mode = _read_amount(properties, prefix + "maximum-capacity", default=100)
        if mode == "percent":
            maximum /= 100
        else:
            maximum = min(1, maximum / total) if modes == {mode} else 1
        if partition and not _mentions(properties, prefix):
            maximum = 0
        shares.append(Share(whole.capacity * amount / scale, whole.maximum * maximum))
    return shares


def _mentions(properties: Properties, prefix: str) -> bool:
    """Hadoop gives a queue none of a label that the queue's own properties do not mention."""
    return any(prefix + key in properties.given for key in ("capacity", "maximum-capacity"))


def _check_sum(
    properties: Properties, parent: str, partition: str, total: float, where: str
) -> None:
    """Percentages add up to 100, or to 0 under a parent that has none."""
    prefix = partition_prefix(parent, partition)
    own, mode = (
        (100, "percent") if parent == "root" else _read_amount(properties, prefix + "capacity")
    )
    if partition and parent != "root" and not _mentions(properties, prefix):
        return
    lenient = f"{CAPACITY}{parent}.allow-zero-capacity-sum"
    either = mode != "percent" or (lenient in properties.given and properties.flag(lenient, False))
    allowed = (100, 0) if either else (100 if own else 0,)
    if all(abs(total - each) > _TOLERANCE for each in allowed):
        reason = "" if own or either else f", as {parent} itself has none"
        raise InputError(f"the capacities of {where} add up to {total:g}, not {allowed[0]}{reason}")


def _read_amount(properties: Properties, key: str, default: float = 0) -> tuple[float, str]:
    """Return a capacity as written, and whether it is in percent, weights or megabytes."""
    text = (properties.optional(key) or "").strip()
    with properties.reading(key):
        if text.startswith("["):
            vector = _MEMORY_OF_VECTOR.fullmatch(text)
            if vector is None:
                raise InputError("expected resources that include memory, as in [memory=4096]")
            text = vector[1].strip()
            if not text.endswith(("%", "w")):
                properties.not_applied[key] = (
                    "absolute capacities count only in proportion to the siblings' total memory"
                )
                memory = Quantity.parse(text)
                return max(0, memory.to("Mi") if memory.unit else memory.value), "megabytes"
            text = text.removesuffix("%")
        if text.endswith("w"):
            return parse_float(text[:-1], 0, 10_000), "weights"
        if not text or (default and parse_float(text, -1, 100) == -1):
            return default, "percent"
        return parse_float(text, 0, 100), "percent"
