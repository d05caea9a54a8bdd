"""A stand-in for the Capacity Scheduler: it places guaranteed containers, one node at a time.

Like Hadoop's, it does not see opportunistic containers.
"""

from yarn_env.core.clock.events import post, wake_master, wake_node
from yarn_env.core.clock.kinds import NODE_SWEEP
from yarn_env.core.clock.sleepers import bucket_at, next_sweep_ms
from yarn_env.core.records.event_log import reject
from yarn_env.core.rm.asks import (
    LOCALITY_WINDOW,
    grant,
    next_task,
    send,
    state_preferences,
    take_task,
)
from yarn_env.core.rm.constraints import evaluate
from yarn_env.core.rm.fit import (
    dominant_share,
    fits,
    fits_now,
    has_resources,
    is_node_heartbeated,
)
from yarn_env.core.rm.guaranteed.leaf_queues import (
    has_headroom,
    reserve,
    retract,
    unreserve,
    wake_scheduler,
)
from yarn_env.core.rm.ledger import usage_of
from yarn_env.core.rm.locality import locality
from yarn_env.core.state.codes import (
    COULD_NOT_SCHEDULE_ON_NODE,
    GRANTED,
    MET,
    NEVER,
    NODE_LOCAL,
    NODE_RUNNING,
    NONE,
    OFF_SWITCH,
    RACK_LOCAL,
    UNEVALUABLE,
)
from yarn_env.core.state.linked_lists import append, first, remove
from yarn_env.core.state.rows import StageRequest
from yarn_env.core.state.world import World
from yarn_env.jit.kernel import hot_kernel, kernel

# What an attempt on a node can give, beside the locality of an assignment.
_NOTHING, _QUEUE_FULL, _NODE_TAKEN = -1, -2, -3


@kernel
def allocate(w: World, c: int, n: int) -> None:
    """Grant a task that has left its ask. The RM launches an AM itself; an AM fetches the rest."""
    container = w.containers[c]
    grant(w, c, n)
    if container.master:
        w.apps[container.app].master = c
        send(w, c)
    else:
        container.state = GRANTED
        append(w.owner_links, w.apps[container.app].granted, c)
        wake_master(w, container.app)
    wake_scheduler(w)


@kernel
def _assign(w: World, k: int, c: int, n: int) -> int:
    ask = w.asks[k]
    if c == NONE:
        c = next_task(w, k)
    nearness = NONE if ask.stage == NONE else locality(w, w.containers[c].group, n)
    take_task(w, c)
    state_preferences(w, k)
    if ask.outstanding == 0:
        retract(w, k)
    elif ask.reservations.length > ask.outstanding:
        unreserve(w, ask.reservations.tail)
    if nearness > OFF_SWITCH:
        ask.missed_locality = 0
    if w.scheduler_nodes[n].partition == w.admitted[ask.admitted].partition:
        ask.missed_partition = 0
    allocate(w, c, n)
    return max(nearness, OFF_SWITCH)


@kernel
def _nearest_task(w: World, k: int, n: int) -> tuple[int, int, int]:
    """Return the task nearest to `n` (NONE for any), its locality, and the hosts stated."""
    ask = w.asks[k]
    if not ask.has_hosts:
        return NONE, NONE, 0
    best, nearest, hosts = first(ask.pending), NONE, 0
    c, looked, anywhere = best, 0, NONE
    while c != NONE and looked < LOCALITY_WINDOW:
        nearness = locality(w, w.containers[c].group, n)
        if nearness == NODE_LOCAL:
            return c, NODE_LOCAL, hosts
        if nearness > nearest:
            best, nearest = c, nearness
        if nearness == NONE and anywhere == NONE:
            anywhere = c
        hosts += w.groups[w.containers[c].group].hosts
        looked += 1
        c = w.owner_links[c].after
    return (best, nearest, hosts) if anywhere == NONE else (anywhere, NONE, hosts)


@kernel
def _waits_for_locality(w: World, ask: StageRequest, nearness: int, hosts: int) -> bool:
    """Delay scheduling: pass up some offers in the hope of a nearer node."""
    if nearness == NONE or nearness == NODE_LOCAL:
        return False
    nodes, config = w.scheduler.nodes, w.config
    if nearness == RACK_LOCAL:
        delay = min(nodes, config.node_locality_delay)
    elif config.rack_locality_delay >= 0:
        delay = min(nodes, config.node_locality_delay + config.rack_locality_delay)
    else:
        delay = min(nodes, ask.outstanding * min(hosts, nodes) // nodes)
    if ask.missed_locality >= delay:
        return False
    ask.missed_locality += 1
    wake_scheduler(w)
    return True


@kernel
def _meets_constraint(w: World, ask: StageRequest, n: int) -> bool:
    """Under the `scheduler` handler an unmet constraint waits, and only an error counts."""
    verdict = evaluate(w, ask.app, ask.admitted, n)
    if verdict == UNEVALUABLE and ask.attempt < w.config.placement_retries:
        ask.attempt += 1
        wake_scheduler(w)
        if ask.attempt == w.config.placement_retries:
            reject(w, ask.stage, COULD_NOT_SCHEDULE_ON_NODE, ask.outstanding)
    return verdict == MET


@kernel
def _may_borrow(w: World, ask: StageRequest) -> bool:
    """A shared partition takes others' tasks only once their own has had its chances."""
    if ask.stage == NONE:
        return False
    if ask.missed_partition >= w.scheduler.nodes:
        return True
    ask.missed_partition += 1
    wake_scheduler(w)
    return False


@kernel
def _offer_to_ask(w: World, k: int, n: int) -> int:
    ask, host = w.asks[k], w.scheduler_nodes[n]
    d = ask.admitted
    size = w.admitted[d].granted
    reserved = host.reserved_for == k
    has_room = fits_now(w, d, n)
    if reserved and not has_room and fits(w, size, host.total):
        return _NODE_TAKEN
    if not reserved and w.admitted[d].partition != host.partition and not _may_borrow(w, ask):
        return _NOTHING
    if w.admitted[d].steps and not _meets_constraint(w, ask, n):
        return _NOTHING
    if not has_headroom(w, d, n, size.memory_mb, size.vcores):
        return _QUEUE_FULL  # later applications do not get past it
    if not fits(w, size, host.total) or not has_resources(w, d, n, False):
        return _NOTHING
    if not has_room and ask.reservations.length >= ask.outstanding:
        return _NOTHING
    c, nearness, hosts = _nearest_task(w, k, n)
    if reserved:
        unreserve(w, n)
    elif _waits_for_locality(w, ask, nearness, hosts):
        return _NOTHING
    if not has_room:
        reserve(w, k, n)
        return _NODE_TAKEN
    assigned = _assign(w, k, c, n)
    return _NODE_TAKEN if reserved else assigned


@kernel
def _neediest_queue(w: World, partition: int, n: int) -> int:
    """Return the untried queue with asks that uses least of its capacity, or NONE."""
    total = w.partitions[w.scheduler_nodes[n].partition]
    best, least = NONE, 0.0
    for queue in range(w.config.queues):
        usage = usage_of(w, queue, partition)
        if usage.asks.length == 0 or usage.tried == w.scheduler.turn:
            continue
        used = usage_of(w, queue, w.scheduler_nodes[n].partition).used
        fraction = dominant_share(w, used, total)
        capacity = w.quotas[partition * w.config.queues + queue].capacity
        fullness = fraction / capacity if capacity > 0 else 1e9 + fraction
        if best == NONE or fullness < least:
            best, least = queue, fullness
    return best


@kernel
def _has_minimum(w: World, n: int) -> bool:
    running = w.nodes[n].state == NODE_RUNNING
    return running and fits(w, w.config.minimum, w.scheduler_nodes[n].unallocated)


@kernel
def _offer(w: World, n: int) -> int:
    """Try for one assignment on a node: to its reservation, its partition, then the default."""
    host = w.scheduler_nodes[n]
    if host.reserved_for == NONE and not _has_minimum(w, n):
        return _NOTHING
    w.scheduler.turn += 1
    partition = host.partition
    k = host.reserved_for
    while True:
        while k == NONE:
            queue = _neediest_queue(w, partition, n)
            if queue != NONE:
                usage_of(w, queue, partition).tried = w.scheduler.turn
                k = usage_of(w, queue, partition).asks.head
            elif w.exclusive[partition]:
                return _NOTHING
            else:
                partition = 0
        outcome = _offer_to_ask(w, k, n)
        if outcome != _NOTHING and outcome != _QUEUE_FULL:
            return outcome
        if host.reserved_for != NONE:
            unreserve(w, n)  # it can no longer serve the ask that it was kept for
            wake_scheduler(w)
            return _NOTHING
        k = w.usage_links[k].after if outcome == _NOTHING else NONE


@hot_kernel
def file_in_wheel(w: World, n: int) -> None:
    host = w.scheduler_nodes[n]
    bucket = NONE
    if host.reserved_for == NONE and _has_minimum(w, n):
        bucket = bucket_at(w.node_wheel, w.config.heartbeat_ms, w.run.now_ms)
    if bucket != host.bucket:
        if host.bucket != NONE:
            remove(w.wheel_links, w.node_wheel[host.bucket], n)
        if bucket != NONE:
            append(w.wheel_links, w.node_wheel[bucket], n)
        host.bucket = bucket


@kernel
def assign_on_heartbeat(w: World, n: int) -> None:
    config = w.config
    if config.asynchronous:
        return
    assigned = off_switch = 0
    while w.scheduler.submitted and assigned < config.assignments_limit:
        outcome = _offer(w, n)
        if outcome < OFF_SWITCH:
            break
        assigned += 1
        off_switch += outcome == OFF_SWITCH
        if off_switch >= config.offswitch_limit:
            break
    file_in_wheel(w, n)


@kernel
def sweep_nodes(w: World) -> None:
    """Wake the nodes with room in turn, until the asks are met or a whole lap was fruitless."""
    scheduler, interval_ms = w.scheduler, w.config.heartbeat_ms
    scheduler.sweep_posted = False
    if scheduler.submitted == 0 or w.run.now_ms > scheduler.woken_ms + interval_ms:
        return
    n = first(w.node_wheel[bucket_at(w.node_wheel, interval_ms, w.run.now_ms)])
    while n != NONE:
        wake_node(w, n)
        n = w.wheel_links[n].after
    at_ms = next_sweep_ms(w.node_wheel, interval_ms, w.run.now_ms)
    if at_ms != NEVER:
        scheduler.sweep_posted = True
        post(w, at_ms, NODE_SWEEP, 0, 0)


@kernel
def scheduling_pass(w: World) -> None:
    """One lap of asynchronous scheduling: at most one assignment on each node."""
    scheduler = w.scheduler
    scheduler.sweep_posted = False
    n = scheduler.cursor
    for _ in range(len(w.nodes)):
        if scheduler.submitted == 0:
            return
        node = w.nodes[n]
        # Only a silent node is ever late: the others' idle heartbeats are merely skipped.
        overdue = node.silent and not is_node_heartbeated(
            w.run.now_ms, node.beat_anchor_ms, w.config.skip_node_ms
        )
        following = n + 1 if n + 1 < len(w.nodes) else 0
        if not overdue and _offer(w, n) != _NOTHING and w.scheduler_nodes[n].reserved_for == NONE:
            scheduler.cursor = following
        n = following
