"""Whether a guaranteed container fits, as the resource calculator sees it."""

from yarn_env.core.state.sizes import Size
from yarn_env.core.state.world import World
from yarn_env.jit.kernel import kernel


@kernel
def within(w: World, memory_mb: int, vcores: int, room_mb: int, room_vcores: int) -> bool:
    """Compare as the resource calculator does: the default one sees memory only."""
    return memory_mb <= room_mb and (vcores <= room_vcores or not w.config.dominant)


@kernel
def dominant_share(w: World, used: Size, total: Size) -> float:
    share = used.memory_mb / max(total.memory_mb, 1)
    return max(share, used.vcores / max(total.vcores, 1)) if w.config.dominant else share


@kernel
def fits(w: World, size: Size, room: Size) -> bool:
    return within(w, size.memory_mb, size.vcores, room.memory_mb, room.vcores)


@kernel
def has_resources(w: World, d: int, n: int, now: bool) -> bool:
    """Say whether the node has the ask's custom resources: free `now`, or at all."""
    types = w.config.custom_types
    for kind in range(types):
        used = w.used_resources[n * types + kind] if now else 0
        if w.admitted_resources[d * types + kind] + used > w.node_resources[n * types + kind]:
            return False
    return True


@kernel
def fits_now(w: World, d: int, n: int) -> bool:
    return fits(w, w.admitted[d].granted, w.scheduler_nodes[n].unallocated) and has_resources(
        w, d, n, True
    )


@kernel
def is_node_heartbeated(now_ms: int, last_heartbeat_ms: int, skip_interval_ms: int) -> bool:
    """Say whether a node has been heard from lately enough to be given containers."""
    return now_ms - last_heartbeat_ms <= skip_interval_ms
