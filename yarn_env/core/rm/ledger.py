"""The RM's books: what it has granted on each node and to each queue."""

from yarn_env.core.records.nodes_by_room import refile
from yarn_env.core.state.inputs import Config
from yarn_env.core.state.linked_lists import append, remove
from yarn_env.core.state.rows import QueueUsage
from yarn_env.core.state.sizes import WEIGHT_PER_VCORE, Size, add, copy_size
from yarn_env.core.state.world import World
from yarn_env.jit.kernel import hot_kernel, kernel


@kernel
def room_weight(w: World, room: Size) -> int:
    """Room counts by its scarcer resource."""
    return min(room.vcores * WEIGHT_PER_VCORE, int(room.memory_mb * w.config.weight_per_mb))


@kernel
def size_weight(config: Config, size: Size) -> int:
    """A container counts by its dominant resource."""
    return max(size.vcores * WEIGHT_PER_VCORE, int(size.memory_mb * config.weight_per_mb), 1)


@kernel
def usage_of(w: World, queue: int, partition: int) -> QueueUsage:
    return w.usages[partition * w.config.queues + queue]


@kernel
def _reweigh(w: World, n: int) -> None:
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


@hot_kernel
def book(w: World, c: int, by: int) -> None:
    """Enter a grant in the books, or strike it out with `by` -1."""
    container = w.containers[c]
    admitted = w.admitted[container.admitted]
    n = container.node
    host = w.scheduler_nodes[n]
    host.containers += by
    add(w.spares[n].spare, container.booked, -by)
    if container.booked_guaranteed:
        add(host.unallocated, container.booked, -by)
        add(usage_of(w, admitted.queue, host.partition).used, container.booked, by)
        w.ledger.guaranteed_weight += by * size_weight(w.config, container.booked)
        book_extras(w, c, by)
    _reweigh(w, n)


@kernel
def book_extras(w: World, c: int, by: int) -> None:
    """Custom resources and tags matter to guaranteed placement only."""
    container = w.containers[c]
    types = w.config.custom_types
    for kind in range(types):
        amount = w.admitted_resources[container.admitted * types + kind]
        w.used_resources[container.node * types + kind] += by * amount
    if w.admitted[container.admitted].tags:
        if by > 0:
            append(w.tag_links, w.scheduler_nodes[container.node].tagged, c)
        else:
            remove(w.tag_links, w.scheduler_nodes[container.node].tagged, c)


@kernel
def set_host_total(w: World, n: int, total: Size) -> None:
    host = w.scheduler_nodes[n]
    for by in range(-1, 2, 2):
        if by > 0:
            copy_size(host.total, total)
        add(w.spares[n].spare, host.total, by)
        add(host.unallocated, host.total, by)
        add(w.partitions[host.partition], host.total, by)
        w.ledger.total_weight += by * room_weight(w, host.total)
    host.per_mb, host.per_vcore = 1 / max(total.memory_mb, 1), 1 / max(total.vcores, 1)
    w.spares[n].total_mb, w.spares[n].total_vcores = total.memory_mb, total.vcores
    w.ledger.smallest_mb = min(w.ledger.smallest_mb, total.memory_mb)
    w.ledger.smallest_vcores = min(w.ledger.smallest_vcores, total.vcores)
    _reweigh(w, n)
