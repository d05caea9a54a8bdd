"""Posts events, and keeps the clocks of things that repeat.

An event that is posted for the current millisecond runs in it. A posted event is never taken back:
its handler finds it stale.
"""

from yarn_env.core.clock.calendar import add_event
from yarn_env.core.clock.kinds import HEARTBEAT, KIND_SHIFT, MASTER_CALL, SORT
from yarn_env.core.state.codes import APP_RUNNING, NEVER
from yarn_env.core.state.world import World
from yarn_env.jit.kernel import hot_kernel, kernel


@hot_kernel
def post(w: World, time_ms: int, kind: int, tie: int, row: int) -> None:
    add_event(w, time_ms, kind << KIND_SHIFT | int(tie), row)


@kernel
def next_tick_ms(w: World, anchor_ms: int, interval_ms: int, kind: int, tie: int) -> int:
    """Return when an event that repeats from `anchor_ms` would next run, were none skipped."""
    late_ms = w.run.now_ms - anchor_ms
    if not 0 <= late_ms < interval_ms:
        late_ms %= interval_ms
    if late_ms == 0 and (kind << KIND_SHIFT | int(tie)) > w.run.passed_order:
        return w.run.now_ms
    return w.run.now_ms + interval_ms - late_ms


@kernel
def wake_node(w: World, n: int) -> None:
    """Make sure that the node's next heartbeat runs. The others would change nothing."""
    node = w.nodes[n]
    if node.beat_due_ms == NEVER and not node.silent:
        node.beat_due_ms = next_tick_ms(w, node.beat_anchor_ms, w.config.heartbeat_ms, HEARTBEAT, n)
        post(w, node.beat_due_ms, HEARTBEAT, n, n)


@kernel
def beat_now(w: World, n: int) -> None:
    """Send a heartbeat out of turn, which restarts the wait for the next."""
    node = w.nodes[n]
    if node.beat_due_ms != w.run.now_ms and not node.silent:
        node.beat_due_ms = w.run.now_ms
        post(w, node.beat_due_ms, HEARTBEAT, n, n)


@kernel
def next_call_ms(w: World, a: int) -> int:
    app = w.apps[a]
    return next_tick_ms(w, app.call_anchor_ms, w.config.am_heartbeat_ms, MASTER_CALL, app.job)


@kernel
def wake_master(w: World, a: int) -> None:
    """Make sure that the AM's next call runs. The others would change nothing."""
    app = w.apps[a]
    if app.call_due_ms == NEVER and app.state == APP_RUNNING:
        app.call_due_ms = next_call_ms(w, a)
        post(w, app.call_due_ms, MASTER_CALL, app.job, a)


@kernel
def post_sort(w: World) -> None:
    if not w.monitor.sort_posted:
        w.monitor.sort_posted = True
        post(w, next_tick_ms(w, 0, w.config.sort_interval_ms, SORT, 0), SORT, 0, 0)
