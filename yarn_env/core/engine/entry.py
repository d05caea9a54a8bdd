"""The compiled entry points: the only functions that Python calls during an episode."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from numba import boolean, float32, float64, int8, int64, literal_unroll, types

from yarn_env.core.agent.observation import open_outputs
from yarn_env.core.engine.batch_step import help_with_steps, step_all
from yarn_env.core.engine.planning import plan_episode
from yarn_env.core.engine.step import LOOK, Batch, open_batch, play_one
from yarn_env.core.state.world import open_world
from yarn_env.jit.cache import compiled, source_digest
from yarn_env.jit.kernel import kernel
from yarn_env.jit.tables import COMPILED

# Commands for the whole batch.
STEP_ALL = LOOK - 1  # each environment's action is in `Batch.actions`
HELP = LOOK - 2

BAD_ACTION = -1

# The status, reward, elapsed seconds, action and built-in action. Returning them saves a single
# environment from reading them out of arrays.
Answer = tuple[int, float, float, int, int]

# The tables of `Outputs`, as users get them.
OUTPUT_ARRAYS = (
    *(float32[:, ::1], float32[:, :, ::1], float32[:, :, ::1], int8[:, ::1]),
    *(float64[::1], float64[::1], int64[::1], boolean[::1], boolean[::1]),
)


@kernel
def _run_command(batch: Batch, out_handle: Any, row: int, command: int, e: int) -> Answer:
    """Give environment `e` a command, and write the result into `row`.

    STEP_ALL gives the two counts of `step_all`, first and last. If an action is outside the space
    nothing moves: BAD_ACTION comes first, and its environment fourth.

    All commands share one kernel, because each that an entry point calls is compiled whole.
    """
    if command == HELP:
        help_with_steps(batch, e)
        return 0, 0.0, 0.0, 0, 0
    out = open_outputs(out_handle)
    if command == STEP_ALL:
        count = len(out.action_mask) // len(out.action)
        for at in range(len(batch.actions)):
            if not 0 <= batch.actions[at] < count:
                return BAD_ACTION, 0.0, 0.0, at, 0
        stopped, missing = step_all(batch, out_handle)
        return stopped, 0.0, 0.0, 0, missing
    play_one(batch, e, command, out, row)
    return batch.status[e], out.reward[row], out.elapsed_s[row], out.action[row], batch.builtin[e]


class EntryPoints(NamedTuple):
    play: Callable[..., Any]
    plan: Callable[..., Any]
    point: Callable[..., Any]
    play_result: Any = None  # through which other compiled code can call `play`


def entry_functions() -> EntryPoints:
    digest = source_digest()

    def play(batch_handle: Any, out_handle: Any, row: int, command: int, e: int) -> Answer:
        digest  # noqa: B018 (what a function closes over is part of its cache key)
        return _run_command(open_batch(batch_handle), out_handle, row, command, e)

    def plan(handle: Any) -> None:
        digest  # noqa: B018
        plan_episode(open_world(handle))

    def point(header: Any, arrays: Any) -> None:
        """Make these arrays the first tables of a block. Their lengths must be as before."""
        at = 0
        for array in literal_unroll(arrays):
            header[at] = array.ctypes.data
            at += 1  # noqa: SIM113 (Numba unrolls only the plain loop)

    return EntryPoints(play, plan, point)


@cache
def entry_points() -> EntryPoints:
    """Return them compiled, or from Numba's cache."""
    functions = entry_functions()
    if not COMPILED:
        return functions
    play, plan = compiled(functions.play, *[int64] * 5), compiled(functions.plan, int64)
    point = compiled(functions.point, int64[::1], types.Tuple(OUTPUT_ARRAYS))
    return EntryPoints(play.entry_point, plan.entry_point, point.entry_point, play)
