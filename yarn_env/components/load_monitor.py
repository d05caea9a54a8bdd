"""The ResourceManager's NodeQueueLoadMonitor, with its QueueLimitCalculator."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from yarn_env.components.convert import read_settings, refill, size_of
from yarn_env.core.rm.opportunistic import load_monitor as kernels
from yarn_env.core.rm.opportunistic import sorted_nodes
from yarn_env.core.rm.opportunistic.blacklist import set_blacklisted
from yarn_env.core.state.codes import NONE, QUEUE_WAIT_TIME
from yarn_env.core.state.world import World
from yarn_env.episode.cluster_tables import rack_numbers, rack_tables
from yarn_env.episode.config import component_config, nodes_used
from yarn_env.errors import InputError
from yarn_env.resources import Resource
from yarn_env.scenario.cluster import Cluster, Node
from yarn_env.scenario.settings import Settings

APP = 0  # the one row of the table of applications, lent to whoever is asking
MAX_METRIC = (1 << 29) - 1  # what the sort's keys have room for


class ClusterNode(NamedTuple):
    """The monitor's record of a node: its last heartbeat, plus the claims made since."""

    queue_length: int
    queue_capacity: int
    wait_ms: int
    total: Resource
    allocated: Resource
    updated_ms: int


class QueuingLimit(NamedTuple):
    """What each heartbeat response carries. -1 is no limit."""

    max_queue_length: int
    max_queue_wait_ms: int


class NodeQueueLoadMonitor:
    """Keeps the load of these `nodes`, sorts them when told to, and selects among them.

    The nodes begin registered, and none can be chosen until its first `update_node`. `settings`
    maps Hadoop's property names to values. Where Hadoop goes by hash order, this goes by the order
    of `nodes`. Each `select_*_node` claims a place on the node whose name it returns.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        settings: Mapping[str, object] | Settings | None = None,
        *,
        seed: int | None = None,
    ) -> None:
        self.nodes = tuple(nodes)
        self.settings = read_settings(settings)
        self.node_rows = {node.name: n for n, node in enumerate(self.nodes)}
        count = len(self.nodes)
        if not 0 < len(self.node_rows) == count:
            raise InputError("a load monitor needs one or more nodes, with different names")
        self.rack_rows = rack_numbers(Cluster(self.nodes))
        self._rng = np.random.default_rng(seed)
        self._nodes_used = nodes_used(self.settings, count)

        w = self.world = World.of(nodes=count, nodes_used=self._nodes_used, apps=1)
        racks = w.arrays["scheduler_nodes"]["rack"]
        racks[:] = [self.rack_rows[node.rack] for node in self.nodes]
        w.attach_all({"config": component_config(self.settings, count), **rack_tables(racks)})
        w.config.candidates = count  # so that no shortlist is kept
        w.config.sorts_drift = False  # sorts happen only when asked for
        sorted_nodes.start_monitor(w)
        for node in self.nodes:
            self.add_node(node.name)

    def add_node(self, name: str) -> None:
        """A node that was removed registers again."""
        kernels.add_node(self.world, self._row(name))

    def remove_node(self, name: str) -> None:
        kernels.remove_node(self.world, self._row(name))

    def update_node(
        self,
        name: str,
        *,
        queue_length: int = 0,
        queue_capacity: int = 0,
        wait_ms: int = 0,
        allocated: Resource | None = None,
        total: Resource | None = None,
        decommissioning: bool = False,
        at_ms: int | None = None,
    ) -> None:
        """A heartbeat arrives, by default 1 ms after the last. `total` defaults to the node's."""
        w, n = self.world, self._row(name)
        if not w.cluster_nodes[n].indexed:
            raise InputError(f"node {name!r} was removed: add it again before it sends a heartbeat")
        if not (0 <= queue_length <= MAX_METRIC and -1 <= wait_ms <= MAX_METRIC):
            raise InputError(
                f"node {name!r}: queue_length must be 0 to {MAX_METRIC}, and wait_ms that or -1"
            )
        capability = size_of(w, total or Resource(self.nodes[n].memory_mb, self.nodes[n].vcores))
        in_use = size_of(w, allocated or Resource())
        w.run.now_ms = w.run.now_ms + 1 if at_ms is None else at_ms
        kernels.update_node(
            w, n, queue_length, queue_capacity, wait_ms, capability, in_use, decommissioning
        )

    def sort(self) -> None:
        """Do what Hadoop's timer does: publish the sorted list, then the queue limit."""
        sorted_nodes.sort_nodes(self.world)

    def record(self, name: str) -> ClusterNode | None:
        records = self.world.arrays["cluster_nodes"]
        record = dict(zip(records.dtype.names or (), records.item(self._row(name)), strict=True))
        if not record["exists"]:
            return None
        return ClusterNode(
            record["queue_length"],
            record["queue_capacity"],
            record["wait_ms"],
            Resource(record["total_mb"], record["total_vcores"]),
            Resource(record["allocated_mb"], record["allocated_vcores"]),
            record["updated_ms"],
        )

    @property
    def queuing_limit(self) -> QueuingLimit:
        w = self.world
        wait_ms = w.monitor.limit if w.config.comparator == QUEUE_WAIT_TIME else -1
        return QueuingLimit(int(sorted_nodes.queue_length_limit(w)), int(wait_ms))

    def select_least_loaded_nodes(self, count: int = -1) -> list[str]:
        """Return the first `count` nodes of the last sort, or all if it is negative."""
        w = self.world
        self._keep_best(len(self.nodes) if count < 0 else min(count, len(self.nodes)))
        names = [self.nodes[w.best_nodes[at]].name for at in range(sorted_nodes.best_nodes(w))]
        self._keep_best(self._nodes_used)
        return names

    def select_local_node(
        self, name: str, size: Resource, blacklist: Collection[str] = ()
    ) -> str | None:
        w, n = self.world, self.node_rows.get(name, NONE)
        self.use_blacklist(blacklist)
        return self._claim(kernels.select_local_node(w, APP, n, size_of(w, size)), size)

    def select_rack_local_node(
        self, rack: str, size: Resource, blacklist: Collection[str] = ()
    ) -> str | None:
        w, row = self.world, self.rack_rows.get(rack, NONE)
        self.use_blacklist(blacklist)
        return self._claim(kernels.select_rack_local_node(w, APP, row, size_of(w, size)), size)

    def select_any_node(
        self, size: Resource, blacklist: Collection[str] = (), *, start: int | None = None
    ) -> str | None:
        """Go once round the best nodes, from position `start` or else from a random one."""
        w = self.world
        self.use_blacklist(blacklist)
        return self._claim(
            kernels.select_any_node(w, APP, size_of(w, size), self.draw(start)), size
        )

    # The allocators share these two, with `world`, `node_rows` and `rack_rows`.

    def draw(self, start: int | None) -> int:
        return int(self._rng.integers(1 << 31)) if start is None else start

    def use_blacklist(self, names: Collection[str]) -> None:
        w = self.world
        w.arrays["blacklists"][:] = w.apps[APP].blacklisted = 0
        for name in names:
            if name in self.node_rows:
                set_blacklisted(w, APP, self.node_rows[name], True)

    def _row(self, name: str) -> int:
        if name not in self.node_rows:
            raise InputError(f"the monitor has no node {name!r}")
        return self.node_rows[name]

    def _claim(self, n: int, size: Resource) -> str | None:
        if n == NONE:
            return None
        kernels.claim(self.world, n, size_of(self.world, size))
        return self.nodes[n].name

    def _keep_best(self, count: int) -> None:
        if count != len(self.world.best_nodes):
            refill(self.world, "best_nodes", count)
            self.world.monitor.best_known = False
