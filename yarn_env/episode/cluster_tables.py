"""A scenario's cluster and settings as the tables that the kernels read."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yarn_env.admission import Admission
from yarn_env.core.state import codes, inputs
from yarn_env.core.state.sizes import WEIGHT_PER_VCORE, set_size
from yarn_env.core.state.world import CALENDAR_LEVELS, SHORTLIST_LEVELS, fixed_rows
from yarn_env.jit.tables import dtype_of
from yarn_env.resolution import Resolved
from yarn_env.scenario.cluster import Cluster
from yarn_env.scenario.settings import Settings

Tables = dict[str, NDArray[Any]]

# Hadoop can be told to assign without limit in one heartbeat. The node's room still limits it.
_MOST_ASSIGNMENTS = 1000


def table(row: type, rows: Iterable[tuple[Any, ...]]) -> NDArray[Any]:
    return np.array(list(rows), dtype_of(row))


def rack_numbers(cluster: Cluster) -> dict[str, int]:
    return {rack: at for at, rack in enumerate(dict.fromkeys(n.rack for n in cluster.nodes))}


def _ms(seconds: float) -> int:
    return round(seconds * 1000)


def nodes_used(settings: Settings, nodes: int) -> int:
    return nodes if settings.nodes_used < 0 else min(settings.nodes_used, nodes)


def _fill(config: NDArray[Any], source: object, values: dict[str, Any]) -> None:
    """Write `values`, and every other field that has the name of an attribute of `source`."""
    for name, kind in inputs.Config.__annotations__.items():
        if name in values:
            config[name] = values[name]
        elif hasattr(source, name) and not dtype_of(kind).names:
            config[name] = getattr(source, name)


def settings_config(settings: Settings, nodes: int) -> NDArray[Any]:
    """Return the configuration table, as far as Hadoop's settings decide it."""
    by_wait = settings.comparator == "QUEUE_WAIT_TIME"
    by_resources = settings.queue_policy == "BY_RESOURCES"
    unlimited = settings.assignments_limit == -1
    assignments = _MOST_ASSIGNMENTS if unlimited else settings.assignments_limit
    values: dict[str, Any] = {
        "queue_capacity": 0 if by_resources else settings.queue_capacity,
        "by_resources": by_resources,
        "distributed": settings.distributed and settings.opportunistic_enabled,
        "comparator": codes.COMPARATORS.index(settings.comparator),
        "sorts_drift": settings.sort_interval_ms % settings.heartbeat_ms != 0,
        "limit_minimum": settings.min_queue_wait_ms if by_wait else settings.min_queue_length,
        "limit_maximum": settings.max_queue_wait_ms if by_wait else settings.max_queue_length,
        "placement_processor": settings.placement_handler == "placement-processor",
        "skip_node_ms": settings.skip_node_multiplier * settings.heartbeat_ms,
        "assignments_limit": min(assignments, _MOST_ASSIGNMENTS),
        "queues": len(settings.queues),
        "custom_types": len(settings.custom_types),
        "blacklist_words": -(-nodes // 32),
    }
    config = np.zeros(1, dtype_of(inputs.Config))
    set_size(config[0].minimum, settings.minimum_mb, settings.minimum_vcores, settings.vmem_ratio)
    _fill(config, settings, values)
    return config


def _config(resolved: Resolved, specs: NDArray[Any]) -> NDArray[Any]:
    scenario, settings, nodes = resolved.scenario, resolved.settings, len(specs)
    memory_mb, vcores = int(specs["memory_mb"].sum()), int(specs["vcores"].sum())
    promote_after_s = scenario.promote_after_s
    values: dict[str, Any] = {
        "start_timeout_ms": max(_ms(scenario.start_timeout_s), 1),
        "promote_after_ms": codes.NEVER if promote_after_s is None else _ms(promote_after_s),
        # Hadoop only looks at its best few nodes, so one of those must stay open.
        "blacklist_limit": max(min(nodes_used(settings, nodes) - 1, (nodes + 1) // 3), 0),
        "agent_places": scenario.control != "reclaim",
        "agent_reclaims": scenario.control != "place",
        "candidates": nodes if scenario.candidates == "all" else scenario.candidates,
        "max_hold_ms": _ms(scenario.max_hold_s),
        "slowdown_objective": scenario.objective == "slowdown",
        "weight_per_mb": WEIGHT_PER_VCORE * vcores / memory_mb,
        "level_weight": WEIGHT_PER_VCORE * int(specs["vcores"].max()) // (SHORTLIST_LEVELS // 2),
        "calendar_lanes": 8 if nodes >= 512 else 1,  # on few nodes, most lanes would be empty
        "run_idle_events": False,
    }
    config = settings_config(settings, nodes)
    set_size(config[0].cluster, memory_mb, vcores, settings.vmem_ratio)
    _fill(config, scenario, values)
    return config


def rack_tables(node_racks: NDArray[Any]) -> Tables:
    """Index the nodes by rack, given each node's rack number."""
    sizes = np.bincount(node_racks)
    return {
        "racks": table(inputs.Rack, zip(sizes.cumsum() - sizes, sizes, strict=True)),
        "rack_nodes": np.argsort(node_racks, kind="stable").astype(np.int32),
    }


def cluster_tables(resolved: Resolved, admission: Admission) -> Tables:
    cluster, racks = resolved.cluster, rack_numbers(resolved.cluster)
    partitions = {name: at for at, name in enumerate(admission.partitions)}
    first_change = {change.node: change.kind for change in reversed(cluster.changes)}
    joiners = {node for node, kind in first_change.items() if kind == "join"}
    specs = table(
        inputs.NodeSpec,
        (
            (n.memory_mb, n.vcores, racks[n.rack], partitions[n.partition], at in joiners)
            for at, n in enumerate(cluster.nodes)
        ),
    )
    quotas = (
        (queue.capacity(partition), queue.maximum(partition), queue.am_share(partition))
        for partition in partitions
        for queue in resolved.settings.queues
    )
    changes = (
        (c.at_ms, c.node, codes.NODE_CHANGES.index(c.kind), c.memory_mb, c.vcores)
        for c in cluster.changes
    )
    return {
        "config": _config(resolved, specs),
        "specs": specs,
        "node_resources": np.ascontiguousarray(admission.node_resources, np.int64).ravel(),
        "quotas": table(inputs.Quota, quotas),
        "exclusive": np.array([cluster.exclusive.get(name, True) for name in partitions]),
        **rack_tables(specs["rack"]),
        "changes": table(inputs.Change, changes),
    }


def state_rows(resolved: Resolved, tables: Tables) -> dict[str, int]:
    """Return the lengths of the state's tables that no workload changes."""
    config, nodes = tables["config"][0], len(tables["specs"])
    buckets = max(nodes, 16)
    return fixed_rows(nodes, nodes_used(resolved.settings, nodes)) | {
        "occupied": CALENDAR_LEVELS,
        "slots": 64 * CALENDAR_LEVELS * config.calendar_lanes,
        "used_resources": len(tables["node_resources"]),
        "usages": len(tables["quotas"]),
        "partitions": len(tables["exclusive"]),
        "node_wheel": min(buckets, config.heartbeat_ms),
        "master_wheel": min(buckets, config.am_heartbeat_ms),
        "shown": max(config.candidates, codes.VICTIM_ROWS),
    }


def places(cluster: Cluster, host_names: Sequence[str]) -> NDArray[Any]:
    """Look up "host", "/rack/host" and "/rack/" in the cluster."""
    racks = rack_numbers(cluster)
    nodes = {node.name: at for at, node in enumerate(cluster.nodes)} if len(host_names) else {}

    def place(name: str) -> tuple[int, int, bool]:
        rack, _, host = name.rpartition("/")
        n = nodes.get(name, nodes.get(host, codes.NONE))
        if n != codes.NONE:
            rack = cluster.nodes[n].rack
        return n, racks.get(rack, codes.NONE), not host and rack in racks

    return table(inputs.Place, map(place, host_names))
