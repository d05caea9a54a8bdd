"""Keeps what an observation shows of each node, and of the cluster's room, ready to be read."""

from yarn_env.core.records.nodes_by_room import refile
from yarn_env.core.state.inputs import Config
from yarn_env.core.state.sizes import WEIGHT_PER_VCORE, Size
from yarn_env.core.state.world import World
from yarn_env.jit.kernel import kernel


@kernel
def room_weight(w: World, room: Size) -> int:
    """Room counts by its scarcer resource."""
    return min(room.vcores * WEIGHT_PER_VCORE, int(room.memory_mb * w.config.weight_per_mb))


@kernel
def size_weight(config: Config, size: Size) -> int:
    """A container counts by its dominant resource."""
    return max(size.vcores * WEIGHT_PER_VCORE, int(size.memory_mb * config.weight_per_mb), 1)


@kernel
def note_room(w: World, n: int) -> None:
    """The RM's grants on the node have changed."""
    host = w.scheduler_nodes[n]
    room, free, per_mb, per_vcore = w.spares[n], host.unallocated, host.per_mb, host.per_vcore
    room.spare_mb_share = max(room.spare.memory_mb * per_mb, -1.0)
    room.spare_vcores_share = max(room.spare.vcores * per_vcore, -1.0)
    room.guaranteed_share = min(1 - min(free.vcores * per_vcore, free.memory_mb * per_mb), 1.0)
    weight = room_weight(w, room.spare)
    w.ledger.spare_weight += max(weight, 0) - max(host.spare_weight, 0)
    w.ledger.excess_weight += min(host.spare_weight, 0) - min(weight, 0)
    host.spare_weight = weight
    refile(w, n)


@kernel
def note_total(w: World, n: int) -> None:
    """The node's size has changed."""
    host = w.scheduler_nodes[n]
    total = host.total
    host.per_mb, host.per_vcore = 1 / max(total.memory_mb, 1), 1 / max(total.vcores, 1)
    w.spares[n].total_mb, w.spares[n].total_vcores = total.memory_mb, total.vcores
    w.ledger.smallest_mb = min(w.ledger.smallest_mb, total.memory_mb)
    w.ledger.smallest_vcores = min(w.ledger.smallest_vcores, total.vcores)
    note_room(w, n)


@kernel
def note_queue(w: World, n: int, length: int, is_open: bool) -> None:
    """The load monitor's record of the node has changed."""
    room = w.spares[n]
    room.queue_share = min(length * w.monitor.per_queued, 1.0)
    if is_open != room.open:
        room.open = is_open
        w.monitor.open_nodes += 1 if is_open else -1
        refile(w, n)
