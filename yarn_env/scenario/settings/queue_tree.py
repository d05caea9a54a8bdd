"""The Capacity Scheduler's queue tree, flattened into its leaves."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from yarn_env.errors import InputError
from yarn_env.resources import MEMORY, VCORES, Resource
from yarn_env.scenario.settings.acl import AccessControlList
from yarn_env.scenario.settings.capacities import Share, divide, partition_prefix, root_share
from yarn_env.scenario.settings.names import CAPACITY
from yarn_env.scenario.settings.properties import Properties
from yarn_env.scenario.settings.resource_types import parse_resource

ANY_LABEL = "*"
MAX_DEPTH = 32
MAX_QUEUES = 20_000
MAX_LABELS = 256

_AM_SHARE = "maximum-am-resource-percent"
_LABEL_IN_KEY = re.compile(r"\.accessible-node-labels\.([^.]+)\.")
# What the capacity-scheduler.xml that ships with Hadoop declares.
_STOCK_QUEUE = {f"{CAPACITY}root.queues": "default", f"{CAPACITY}root.default.capacity": "100"}


@dataclass(frozen=True)
class Queue:
    """A queue, with what it inherits from its ancestors worked in."""

    path: str
    labels: frozenset[str]  # those it may use; "*" stands for all
    default_label: str | None
    maximum_allocation: Resource
    submitters: AccessControlList
    administrators: AccessControlList
    stopped: bool
    shares: Mapping[str, Share]  # by partition
    am_shares: Mapping[str, float]

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    def can_access(self, partition: str) -> bool:
        return not partition or partition in self.labels or ANY_LABEL in self.labels

    def capacity(self, partition: str = "") -> float:
        """Return the fraction of the partition that the queue is guaranteed."""
        return self._share(partition).capacity

    def maximum(self, partition: str = "") -> float:
        """Return the largest fraction of the partition that the queue may use."""
        return self._share(partition).maximum

    def am_share(self, partition: str = "") -> float:
        """Return the fraction of the queue that application masters may use."""
        return self.am_shares.get(partition, self.am_shares[""])

    def _share(self, partition: str) -> Share:
        return self.shares.get(partition, Share()) if self.can_access(partition) else Share()


def read_queues(
    properties: Properties, cluster_maximum: Resource
) -> tuple[tuple[Queue, ...], dict[str, int]]:
    """Return the leaves, and their indices by path and by each name that only one queue has."""
    if f"{CAPACITY}root.queues" not in properties.given:
        properties.given = _STOCK_QUEUE | properties.given
    tree = list(_QueueReader(properties, cluster_maximum).walk_from_root())
    leaves = tuple(queue for queue, is_leaf in tree if is_leaf)
    uses = Counter(queue.name for queue, _ in tree)
    indices = {queue.path: index for index, queue in enumerate(leaves)}
    indices |= {queue.name: index for index, queue in enumerate(leaves) if uses[queue.name] == 1}
    return leaves, indices


class _QueueReader:
    def __init__(self, properties: Properties, cluster_maximum: Resource) -> None:
        self.properties = properties
        self.cluster_maximum = cluster_maximum
        self.am_share = properties.number(CAPACITY + _AM_SHARE, 0.1, 0, 100)
        self.count = 0
        labels = {found[1] for key in properties.given if (found := _LABEL_IN_KEY.search(key))}
        if len(labels) > MAX_LABELS:
            raise InputError(f"the queues name {len(labels)} labels; the limit is {MAX_LABELS}")
        self.partitions = ["", *sorted(labels)]

    def walk_from_root(self) -> Iterator[tuple[Queue, bool]]:
        shares = {
            partition: root_share(self.properties, partition) for partition in self.partitions
        }
        return self._walk(self._read("root", None, shares))

    def _walk(self, queue: Queue) -> Iterator[tuple[Queue, bool]]:
        """Yield the queue and all below it, each with whether it is a leaf."""
        paths = self._children(queue.path)
        yield queue, not paths
        if not paths:
            self._check_default_label(queue)
            return
        divided = {
            partition: divide(self.properties, queue.path, paths, partition, whole)
            for partition, whole in queue.shares.items()
        }
        for index, path in enumerate(paths):
            shares = {partition: parts[index] for partition, parts in divided.items()}
            yield from self._walk(self._read(path, queue, shares))

    def _children(self, path: str) -> list[str]:
        key = f"{CAPACITY}{path}.queues"
        names = self.properties.names(key)
        self.count += len(names)
        with self.properties.reading(key):
            if path == "root" and not names:
                raise InputError("the root needs at least one queue below it")
            if len(set(names)) < len(names):
                raise InputError("a queue is listed twice")
            if any("." in name for name in names):
                raise InputError("a queue's name cannot hold a dot")
            if self.count > MAX_QUEUES or (names and path.count(".") >= MAX_DEPTH):
                raise InputError(f"the limits are {MAX_QUEUES} queues and {MAX_DEPTH} levels")
        return [f"{path}.{name}" for name in names]

    def _read(self, path: str, parent: Queue | None, shares: dict[str, Share]) -> Queue:
        prefix = partition_prefix(path, "")
        labels = self._labels(prefix + "accessible-node-labels", parent)
        default_label = self.properties.optional(prefix + "default-node-label-expression")
        if default_label is not None:
            default_label = default_label.strip()
        elif parent and labels >= parent.labels:
            default_label = parent.default_label
        return Queue(
            path,
            labels,
            default_label,
            self._maximum_allocation(prefix + "maximum-allocation", parent),
            self._acl(prefix + "acl_submit_applications", parent.submitters if parent else None),
            self._acl(prefix + "acl_administer_queue", parent.administrators if parent else None),
            self._stopped(prefix + "state", parent),
            shares,
            self._am_shares(path),
        )

    def _labels(self, key: str, parent: Queue | None) -> frozenset[str]:
        labels = frozenset(self.properties.names(key))
        if parent is None or ANY_LABEL in labels:
            labels = frozenset([ANY_LABEL])
        elif key not in self.properties.given:
            return parent.labels
        if parent and (extra := sorted(label for label in labels if not parent.can_access(label))):
            with self.properties.reading(key):
                raise InputError(f"its parent {parent.path} has no access to {', '.join(extra)}")
        return labels

    def _stopped(self, key: str, parent: Queue | None) -> bool:
        inherited = parent is not None and parent.stopped
        if key not in self.properties.given:
            return inherited
        stopped = self.properties.choice(key, ["RUNNING", "STOPPED"]) == "STOPPED"
        if inherited and not stopped:
            with self.properties.reading(key):
                raise InputError("a queue cannot run under a parent that is stopped")
        return stopped

    def _check_default_label(self, queue: Queue) -> None:
        labels = (queue.default_label or "").split("&&")
        if not all(queue.can_access(label.strip()) for label in labels):
            raise InputError(
                f"queue {queue.path} has no access to its default label {queue.default_label!r}; "
                f"see {CAPACITY}{queue.path}.accessible-node-labels"
            )

    def _maximum_allocation(self, key: str, parent: Queue | None) -> Resource:
        maximum = parent.maximum_allocation if parent else self.cluster_maximum
        if text := self.properties.optional(key):
            with self.properties.reading(key):
                return self._within_cluster(parse_resource(text, maximum))
        for name, own_key in ((MEMORY, f"{key}-mb"), (VCORES, f"{key}-vcores")):
            if own_key in self.properties.given:
                value = self.properties.integer(own_key, -1, low=-1)
                if value != -1:
                    with self.properties.reading(own_key):
                        maximum = self._within_cluster(maximum.with_values({name: value}))
        return maximum

    def _within_cluster(self, maximum: Resource) -> Resource:
        for name in maximum.names:
            if maximum[name].value > (limit := self.cluster_maximum[name].value):
                raise InputError(f"the cluster's maximum allocation of {name} is only {limit}")
        return maximum

    def _acl(self, key: str, inherited: AccessControlList | None) -> AccessControlList:
        """Return who has this right on the queue or on any ancestor. The root's default is all."""
        text = self.properties.optional(key)
        if inherited is None:
            return AccessControlList.parse("*" if text is None else text)
        return inherited | AccessControlList.parse(text or "")

    def _am_shares(self, path: str) -> dict[str, float]:
        shares = {"": self.am_share}
        for partition in self.partitions:
            key = partition_prefix(path, partition) + _AM_SHARE
            if key in self.properties.given:
                shares[partition] = self.properties.number(key, 0, 0, 100)
        return shares
