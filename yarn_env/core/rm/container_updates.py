"""Container updates: the AM asks, the RM checks and grants, and the node applies."""

from yarn_env.core.clock.events import next_call_ms, post, wake_node
from yarn_env.core.clock.kinds import UPDATE_ARRIVAL
from yarn_env.core.nm.container_scheduler import change_type, resize
from yarn_env.core.records.event_log import log
from yarn_env.core.rm.fit import has_resources, within
from yarn_env.core.rm.guaranteed import has_headroom, wake_scheduler
from yarn_env.core.rm.ledger import book
from yarn_env.core.state.codes import (
    APP_RUNNING,
    DEMOTION,
    ENDED,
    INCORRECT_VERSION,
    INVALID_CONTAINER_ID,
    LOG_UPDATE,
    LOG_UPDATE_ERROR,
    NEW_SIZE,
    NO_UPDATE,
    NODE_RUNNING,
    NONE,
    OUTSIDE_ALLOWED_RANGE,
    PROMOTION,
    REPORTED,
    UPDATE_OUTSTANDING,
)
from yarn_env.core.state.linked_lists import append, first, remove
from yarn_env.core.state.rows import Container
from yarn_env.core.state.sizes import add, copy_size, fits_in
from yarn_env.core.state.world import World
from yarn_env.jit.kernel import kernel


@kernel
def update_error(w: World, container: Container, update: int) -> int:
    """Return why the RM refuses an update, or 0."""
    if container.state == REPORTED:
        return INVALID_CONTAINER_ID
    if container.known_version != container.version:
        return INCORRECT_VERSION
    if container.update != NO_UPDATE:
        return UPDATE_OUTSTANDING
    if update == NEW_SIZE and not w.admitted[container.admitted].update_in_range:
        return OUTSIDE_ALLOWED_RANGE
    return 0


@kernel
def _approve(w: World, c: int) -> None:
    container = w.containers[c]
    book(w, c, -1)
    if container.update == NEW_SIZE:
        copy_size(container.booked, w.admitted[container.admitted].updated)
    else:
        container.booked_guaranteed = container.update == PROMOTION
    book(w, c, 1)
    container.version += 1
    wake_scheduler(w)
    # The AM fetches the new token at its next call and takes it to the node.
    at_ms = next_call_ms(w, container.app) + w.config.launch_delay_ms
    post(w, at_ms, UPDATE_ARRIVAL, container.serial, c)


@kernel
def request_update(w: World, c: int, update: int) -> None:
    container = w.containers[c]
    if w.apps[container.app].state != APP_RUNNING:
        return
    if update == (DEMOTION if container.opportunistic else PROMOTION):
        return  # it is of that type already
    if update == DEMOTION and not w.config.opportunistic_enabled:
        return
    error = update_error(w, container, update)
    if error:
        w.tally.update_errors += 1
        log(w, LOG_UPDATE_ERROR, c, error)
        return
    container.update = update
    grows = update == NEW_SIZE and not fits_in(
        w.admitted[container.admitted].updated, container.booked
    )
    if update == PROMOTION or (grows and container.booked_guaranteed):
        container.update_waiting = True
        append(w.update_links, w.scheduler_nodes[container.node].updates, c)
    else:
        _approve(w, c)
    wake_node(w, container.node)


@kernel
def approve_waiting_updates(w: World, n: int) -> None:
    """Grant the promotions and increases for which their own node now has guaranteed room."""
    host = w.scheduler_nodes[n]
    c = first(host.updates) if w.nodes[n].state == NODE_RUNNING else NONE
    while c != NONE:
        after = w.update_links[c].after
        container = w.containers[c]
        memory_mb, vcores = container.booked.memory_mb, container.booked.vcores
        if container.update == NEW_SIZE:
            memory_mb = w.admitted[container.admitted].updated.memory_mb - memory_mb
            vcores = w.admitted[container.admitted].updated.vcores - vcores
        room = host.unallocated
        has_room = within(w, memory_mb, vcores, room.memory_mb, room.vcores)
        if has_room and (
            container.booked_guaranteed or has_resources(w, container.admitted, n, True)
        ):
            if has_headroom(w, container.admitted, n, memory_mb, vcores):
                container.update_waiting = False
                remove(w.update_links, host.updates, c)
                _approve(w, c)
            wake_node(w, n)  # headroom can come back on any node, so keep looking
        c = after


@kernel
def apply_update(w: World, c: int) -> None:
    container = w.containers[c]
    update = container.update
    container.update = NO_UPDATE
    container.known_version = container.version
    if container.state >= ENDED or not container.arrived:
        return
    if update == NEW_SIZE:
        add(w.nodes[container.node].unfinished, container.held, -1)
        resize(w, c, container.booked)
        add(w.nodes[container.node].unfinished, container.held, 1)
    else:
        change_type(w, c, update == DEMOTION)
    w.tally.updates += 1
    log(w, LOG_UPDATE, c, update)
    wake_node(w, container.node)
