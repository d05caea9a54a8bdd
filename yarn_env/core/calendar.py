"""The store of future events: a hierarchical timing wheel, whose cost does not grow with it.

An event is filed under the highest base-64 digit in which its time differs from the present, and
is filed again, lower down, when the present reaches that digit. The events of the present
millisecond wait in a small heap, by their order.
"""

from yarn_env.core.bits import bit, top_bit
from yarn_env.core.codes import NONE
from yarn_env.core.compiler import kernel
from yarn_env.core.state import World
from yarn_env.core.tables import prefetch

_DIGIT_BITS = 6
_DIGIT_MASK = (1 << _DIGIT_BITS) - 1


@kernel
def _sift_up(w: World, at: int, order: int, row: int) -> None:
    while at > 0 and order < w.due[(at - 1) >> 1].order:
        parent = w.due[(at - 1) >> 1]
        w.due[at].order, w.due[at].row = parent.order, parent.row
        at = (at - 1) >> 1
    w.due[at].order, w.due[at].row = order, row


@kernel
def _make_due(w: World, order: int, row: int) -> None:
    w.calendar.due += 1
    _sift_up(w, w.calendar.due - 1, order, row)


@kernel
def _file(w: World, e: int) -> None:
    event = w.events[e]
    level = top_bit(event.time_ms ^ w.run.now_ms) // _DIGIT_BITS
    digit = (event.time_ms >> level * _DIGIT_BITS) & _DIGIT_MASK
    slot = level << _DIGIT_BITS | digit
    event.following = w.slots[slot] - 1
    w.slots[slot] = e + 1  # so that a zeroed slot is empty
    # The earliest digit has the top bit.
    w.occupied[level] |= bit(_DIGIT_MASK - digit)


@kernel
def add_event(w: World, time_ms: int, order: int, row: int) -> None:
    if len(w.slots) == 0:
        return  # a component that is used on its own has no future
    calendar = w.calendar
    w.run.events += 1
    if time_ms == w.run.now_ms:
        _make_due(w, order, row)
        return
    if calendar.free:
        e = calendar.free - 1
        calendar.free = w.events[e].following + 1
    else:
        e = calendar.touched
        calendar.touched += 1
    event = w.events[e]
    event.time_ms, event.order, event.row = time_ms, order, row
    _file(w, e)


@kernel
def _turn(w: World) -> None:
    """Move the present to the start of the earliest slot, and empty that slot."""
    level = 0
    while w.occupied[level] == 0:
        level += 1
    digit = _DIGIT_MASK - top_bit(w.occupied[level])
    w.occupied[level] ^= bit(_DIGIT_MASK - digit)
    shift = level * _DIGIT_BITS
    w.run.now_ms = ((w.run.now_ms >> shift) & ~_DIGIT_MASK | digit) << shift
    e = w.slots[level << _DIGIT_BITS | digit] - 1
    w.slots[level << _DIGIT_BITS | digit] = 0
    while e != NONE:
        event = w.events[e]
        following = event.following
        if level == 1 and len(w.nodes) > w.config.candidates:
            # Most of a large cluster's events are of a container that is far from the cache.
            prefetch(w.containers[min(event.row, len(w.containers) - 1)])
        if event.time_ms == w.run.now_ms:
            _make_due(w, event.order, event.row)
            event.following = w.calendar.free - 1
            w.calendar.free = e + 1
        else:
            _file(w, e)
        e = following


@kernel
def take_event(w: World) -> tuple[int, int]:
    """Move the present to the earliest event, remove it, and return its order and row."""
    calendar = w.calendar
    while calendar.due == 0:
        _turn(w)
        w.run.passed_order = NONE
    order, row = w.due[0].order, w.due[0].row
    w.run.passed_order = max(order, w.run.passed_order)
    w.run.events -= 1
    calendar.due -= 1
    end, at = calendar.due, 0
    while 2 * at + 2 < end:
        at_child = 2 * at + 1 + (w.due[2 * at + 2].order < w.due[2 * at + 1].order)
        w.due[at].order, w.due[at].row = w.due[at_child].order, w.due[at_child].row
        at = at_child
    if 2 * at + 1 < end:
        w.due[at].order, w.due[at].row = w.due[end - 1].order, w.due[end - 1].row
        at = end - 1
    _sift_up(w, at, w.due[end].order, w.due[end].row)
    return order, row
