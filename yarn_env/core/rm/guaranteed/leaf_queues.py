"""The Capacity Scheduler's leaf queues: their limits, their asks and the AM share."""

import math

from yarn_env.core.clock.events import next_tick_ms, post, wake_node
from yarn_env.core.clock.kinds import NODE_SWEEP, SCHEDULING_PASS
from yarn_env.core.rm.fit import within
from yarn_env.core.rm.ledger import usage_of
from yarn_env.core.state.codes import APP_STARTING, NONE
from yarn_env.core.state.linked_lists import append, insert_after, last, remove
from yarn_env.core.state.rows import QueueUsage, StageRequest
from yarn_env.core.state.sizes import add
from yarn_env.core.state.world import World
from yarn_env.jit.kernel import kernel


@kernel
def wake_scheduler(w: World) -> None:
    """Note a change that may let a node take an ask which it could not take before."""
    scheduler = w.scheduler
    scheduler.woken_ms = w.run.now_ms
    if scheduler.submitted and not scheduler.sweep_posted:
        scheduler.sweep_posted = True
        if w.config.asynchronous:
            at_ms = next_tick_ms(w, 0, w.config.async_interval_ms, SCHEDULING_PASS, 0)
            post(w, at_ms, SCHEDULING_PASS, 0, 0)
        else:
            post(w, w.run.now_ms, NODE_SWEEP, 0, 0)


@kernel
def _home(w: World, ask: StageRequest) -> QueueUsage:
    return usage_of(w, w.admitted[ask.admitted].queue, w.admitted[ask.admitted].partition)


@kernel
def _is_served_before(w: World, ask: StageRequest, other: StageRequest) -> bool:
    if ask.app != other.app:
        return w.apps[ask.app].job < w.apps[other.app].job
    return ask.priority < other.priority


@kernel
def submit(w: World, k: int) -> None:
    """Tell the scheduler of a guaranteed ask that has tasks outstanding."""
    ask = w.asks[k]
    if not ask.submitted:
        asks = _home(w, ask).asks
        before = last(asks)
        while before != NONE and _is_served_before(w, ask, w.asks[before]):
            before = w.usage_links[before].before
        insert_after(w.usage_links, asks, before, k)
        ask.submitted = True
        w.scheduler.submitted += 1
        w.scheduler.pending_weight += ask.outstanding * w.admitted[ask.admitted].weight
    wake_scheduler(w)


@kernel
def reserve(w: World, k: int, n: int) -> None:
    w.scheduler_nodes[n].reserved_for = k
    append(w.reservation_links, w.asks[k].reservations, n)


@kernel
def unreserve(w: World, n: int) -> None:
    remove(w.reservation_links, w.asks[w.scheduler_nodes[n].reserved_for].reservations, n)
    w.scheduler_nodes[n].reserved_for = NONE
    wake_node(w, n)


@kernel
def retract(w: World, k: int) -> None:
    ask = w.asks[k]
    if ask.submitted:
        remove(w.usage_links, _home(w, ask).asks, k)
        ask.submitted = False
        w.scheduler.submitted -= 1
        w.scheduler.pending_weight -= ask.outstanding * w.admitted[ask.admitted].weight
        while ask.reservations.length:
            unreserve(w, ask.reservations.tail)


@kernel
def activate(w: World, usage: QueueUsage) -> None:
    """Let waiting applications ask for their AMs, within the AM limit. One always may."""
    while usage.waiting.length:
        a = usage.waiting.head
        size = w.admitted[w.asks[w.apps[a].master_ask].admitted].granted
        memory_mb = usage.masters.memory_mb + size.memory_mb
        vcores = usage.masters.vcores + size.vcores
        limit = usage.master_limit
        if usage.active and not within(w, memory_mb, vcores, limit.memory_mb, limit.vcores):
            return
        remove(w.app_links, usage.waiting, a)
        w.scheduler.waiting_apps -= 1
        usage.active += 1
        add(usage.masters, size, 1)
        w.apps[a].state = APP_STARTING
        submit(w, w.apps[a].master_ask)


@kernel
def add_application(w: World, a: int) -> None:
    usage = _home(w, w.asks[w.apps[a].master_ask])
    append(w.app_links, usage.waiting, a)
    w.scheduler.waiting_apps += 1
    activate(w, usage)


@kernel
def remove_application(w: World, a: int) -> None:
    ask = w.asks[w.apps[a].master_ask]
    usage = _home(w, ask)
    usage.active -= 1
    add(usage.masters, w.admitted[ask.admitted].granted, -1)
    activate(w, usage)


@kernel
def _round_up(amount: float, step: int) -> int:
    step = max(step, 1)
    return math.ceil(amount / step - 1e-9) * step


@kernel
def set_limits(w: World) -> None:
    """Work out every queue's limits from the nodes that are present."""
    minimum = w.config.minimum
    for at in range(len(w.usages)):
        usage, quota, total = w.usages[at], w.quotas[at], w.partitions[at // w.config.queues]
        maximum, limit = usage.maximum, usage.master_limit
        maximum.memory_mb = int(total.memory_mb * quota.maximum + 1e-6)
        maximum.vcores = int(total.vcores * quota.maximum + 1e-6)
        limit.memory_mb = _round_up(maximum.memory_mb * quota.masters, minimum.memory_mb)
        limit.vcores = _round_up(maximum.vcores * quota.masters, minimum.vcores)
        activate(w, usage)
    wake_scheduler(w)


@kernel
def has_headroom(w: World, d: int, n: int, memory_mb: int, vcores: int) -> bool:
    """Say whether the ask's queue may grow by this much on the node's partition."""
    admitted, partition = w.admitted[d], w.scheduler_nodes[n].partition
    if admitted.partition != partition and not w.exclusive[partition]:
        return True  # what is borrowed is not limited
    usage = usage_of(w, admitted.queue, partition)
    room_mb = usage.maximum.memory_mb - usage.used.memory_mb
    return within(w, memory_mb, vcores, room_mb, usage.maximum.vcores - usage.used.vcores)


@kernel
def drop_reservation(w: World, n: int) -> None:
    if w.scheduler_nodes[n].reserved_for != NONE:
        unreserve(w, n)
