"""Wheels: sleepers filed by their phase within a repeating interval.

When any one of many sleepers would do, a sweep wakes them in the order of their next ticks and
stops once the need is met. So the cost follows the need, not the number of sleepers.
"""

from yarn_env.core.state.codes import NEVER
from yarn_env.core.state.linked_lists import Chain
from yarn_env.jit.kernel import kernel
from yarn_env.jit.rows import Table


@kernel
def bucket_at(wheel: Table[Chain], interval_ms: int, time_ms: int) -> int:
    return time_ms % interval_ms * len(wheel) // interval_ms


@kernel
def next_sweep_ms(wheel: Table[Chain], interval_ms: int, now_ms: int) -> int:
    """Return when the next bucket that holds a sleeper begins, or NEVER."""
    buckets = len(wheel)
    current = bucket_at(wheel, interval_ms, now_ms)
    for ahead in range(current + 1, current + buckets + 1):
        if wheel[ahead if ahead < buckets else ahead - buckets].length:
            return now_ms - now_ms % interval_ms + (ahead * interval_ms + buckets - 1) // buckets
    return NEVER
