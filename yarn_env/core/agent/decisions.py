"""The two decisions: what is legal, what Hadoop would do, and carrying a choice out."""

from yarn_env.core.am.application_master import clear_blacklist_if_stuck, end_call
from yarn_env.core.clock.events import wake_node
from yarn_env.core.nm.container_scheduler import end_reclaim, needs_victim, next_victim, preempt
from yarn_env.core.rm.asks import grant, next_task, send, take_task
from yarn_env.core.rm.opportunistic.allocator import (
    builtin_node,
    find_location,
    hold,
    listed_node,
    may_take,
    next_ask,
    take,
)
from yarn_env.core.rm.opportunistic.load_monitor import can_select, open_nodes_all_suit
from yarn_env.core.state.codes import NO_DECISION, NONE, PLACE, RECLAIM, VICTIM_ROWS
from yarn_env.core.state.linked_lists import first
from yarn_env.core.state.rows import StageRequest
from yarn_env.core.state.world import World
from yarn_env.jit.bits import bit, top_bit
from yarn_env.jit.kernel import kernel

_MODULUS = 2**31 - 1


@kernel
def draw(w: World) -> int:
    """Step the episode's Lehmer generator. It only picks positions, so 31 bits are plenty."""
    w.run.random = w.run.random * 48271 % _MODULUS
    return w.run.random


@kernel
def _state_locations(w: World, ask: StageRequest, group: int) -> None:
    """The AM names the hosts of one task at a time, and their racks."""
    ask.locations = 0
    start = w.groups[group].first_host
    for at in range(start, start + w.groups[group].hosts):
        place = w.places[w.group_hosts[at]]
        for is_rack in range(2):
            index = place.rack if is_rack else place.node
            if index != NONE and find_location(w, ask, is_rack == 1, index) == NONE:
                location = w.locations[ask.locations]
                location.is_rack = is_rack == 1
                location.index = index
                location.count = 1
                ask.locations += 1


@kernel
def _show(w: World, index: int) -> None:
    row = w.shown[w.decision.rows]
    row.index = index
    row.legal = True
    w.decision.rows += 1


@kernel
def _shortlist(w: World, enough: int) -> None:
    """Show Hadoop's choice, a few preferred hosts, then the nodes with most spare room."""
    decision, ask = w.decision, w.asks[w.call.ask]
    if decision.builtin != NONE:
        _show(w, decision.builtin)
        decision.builtin_action = 0
    if w.config.distributed:
        for at in range(w.apps[ask.app].listed_nodes):
            n = listed_node(w, ask.app, at)
            if decision.rows < enough and n != decision.builtin and may_take(w, n):
                _show(w, n)
        return
    for at in range(ask.locations):
        n = w.locations[at].index
        wanted = not w.locations[at].is_rack and decision.rows <= w.config.candidates // 4
        if wanted and decision.rows < enough and n != decision.builtin and may_take(w, n):
            _show(w, n)
    preferred, size = decision.rows, w.admitted[ask.admitted].asked
    all_open_suit = open_nodes_all_suit(w, ask.app)
    tries = 8 * w.config.candidates  # keeps the cost bounded where few nodes suit this ask
    levels = w.ledger.filled_levels
    while levels:
        level = top_bit(levels)
        levels ^= bit(level)
        n = first(w.levels[level])
        while n != NONE:
            if decision.rows >= enough or tries == 0:
                return
            tries -= 1
            at = 0
            while at < preferred and w.shown[at].index != n:
                at += 1
            if at == preferred and (all_open_suit or can_select(w, ask.app, n, size)):
                _show(w, n)
            n = w.level_links[n].after


@kernel
def list_nodes(w: World, enough: int) -> int:
    """Fill the node rows, and return how many are legal. A shortlist stops at `enough`."""
    w.decision.rows = 0
    w.decision.builtin_action = w.config.candidates
    enough = min(enough, w.config.candidates)
    if w.config.distributed or len(w.nodes) > w.config.candidates:
        _shortlist(w, enough)
        return w.decision.rows
    legal, a, size = 0, w.call.app, w.admitted[w.asks[w.call.ask].admitted].asked
    all_open_suit = open_nodes_all_suit(w, a)
    for n in range(len(w.nodes)):
        w.shown[n].index = n
        w.shown[n].legal = w.spares[n].open if all_open_suit else can_select(w, a, n, size)
        legal += w.shown[n].legal
    w.decision.rows = len(w.nodes)
    if w.decision.builtin != NONE:
        w.decision.builtin_action = w.decision.builtin
    return legal


@kernel
def list_victims(w: World) -> None:
    w.decision.rows = 0
    c = w.decision.builtin
    while c != NONE and w.decision.rows < VICTIM_ROWS:
        _show(w, c)
        c = next_victim(w, c)
    w.decision.builtin_action = w.config.candidates + 1


@kernel
def prepare_placement(w: World) -> bool:
    """Take the allocate call to its next container. Return whether the agent has a choice."""
    decision, a = w.decision, w.call.app
    app = w.apps[a]
    if not next_ask(w):
        end_call(w, a)
        return False
    ask = w.asks[w.call.ask]
    closed = w.monitor.open_nodes == 0 and not w.config.distributed
    if closed or app.unstarted.length >= w.admitted[ask.admitted].unstarted_limit:
        hold(w)
        return False
    decision.container = c = next_task(w, w.call.ask)
    if ask.has_hosts:
        _state_locations(w, ask, w.containers[c].group)
    decision.kind = PLACE
    decision.builtin = builtin_node(w, draw(w))
    if decision.builtin == NONE and app.blacklisted:
        clear_blacklist_if_stuck(w, a)
    starved = w.run.now_ms - app.last_start_ms >= w.config.max_hold_ms
    decision.hold_legal = decision.builtin == NONE or not starved
    if not w.config.agent_places:
        return False
    if decision.builtin != NONE and decision.hold_legal:
        return True
    if not w.config.distributed and open_nodes_all_suit(w, a):
        return min(w.monitor.open_nodes, w.config.candidates) + decision.hold_legal >= 2
    return list_nodes(w, 2) + decision.hold_legal >= 2


@kernel
def prepare_reclaim(w: World) -> bool:
    """Take the reclaim to its next victim. Return whether the agent has a choice."""
    victim = next_victim(w, NONE) if needs_victim(w) else NONE
    if victim == NONE:
        end_reclaim(w)
        return False
    w.decision.kind = RECLAIM
    w.decision.builtin = victim
    w.decision.hold_legal = False
    return w.config.agent_reclaims and next_victim(w, victim) != NONE


@kernel
def carry_out(w: World, choice: int) -> None:
    """Preempt the container `choice`, or place on the node `choice`, where NONE holds."""
    if w.decision.kind == RECLAIM:
        preempt(w, choice)
    elif choice == NONE:
        hold(w)
    else:
        c = w.decision.container
        take_task(w, c)
        take(w, choice)
        wake_node(w, choice)  # its next heartbeat erases the claim
        grant(w, c, choice)
        send(w, c)
    w.decision.kind = NO_DECISION


@kernel
def choice_of(w: World, action: int) -> tuple[int, bool]:
    """Return what an action chooses, and whether it is legal."""
    decision, hold_action = w.decision, w.config.candidates
    if action == hold_action:
        return NONE, decision.hold_legal
    row = action - hold_action - 1 if decision.kind == RECLAIM else action
    if 0 <= row < decision.rows:
        return w.shown[row].index, w.shown[row].legal
    return NONE, False
