"""The compiled entry points: the only functions that Python calls during an episode."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from numba import boolean, float32, float64, int8, int64, literal_unroll, types

from yarn_env.core.caching import compiled, source_digest
from yarn_env.core.codes import DECIDE, NO_DECISION, NONE, TERMINATED, TRUNCATED
from yarn_env.core.compiler import kernel
from yarn_env.core.crew import DONE, POSTED, TAKEN, Part, move, state_of
from yarn_env.core.decisions import choice_of
from yarn_env.core.loop import advance, start
from yarn_env.core.objective import pay
from yarn_env.core.observation import Outputs, observe, open_outputs
from yarn_env.core.planning import plan_episode
from yarn_env.core.prefetch import prefetch_decision, prefetch_single_rows
from yarn_env.core.state import World, open_world
from yarn_env.core.tables import COMPILED, Block, Table, prefetch

# Commands other than an action.
RUN_ON = -1  # to the next choice; at one already, stay there
GO_ON = -2  # the same, to finish a step that came back early
LOOK = -3  # observe again, and change nothing
STEP_ALL = -4  # each environment's action is in `Batch.actions`
HELP = -5  # take one part of each STEP_ALL, for as long as they keep coming

BAD_ACTION = -1

# The status, reward, elapsed seconds, action and built-in action. Returning them saves a single
# environment from reading them out of arrays.
Answer = tuple[int, float, float, int, int]

# The tables of `Outputs`, as users get them.
OUTPUT_ARRAYS = (
    *(float32[:, ::1], float32[:, :, ::1], float32[:, :, ::1], int8[:, ::1]),
    *(float64[::1], float64[::1], int64[::1], boolean[::1], boolean[::1]),
)

_HELPER_LOOKS = 1 << 20  # about half a millisecond


class Batch(Block):
    """The environments of one simulator."""

    worlds: Table[int]  # their handles
    actions: Table[int]
    builtin_until_ms: Table[int]
    status: Table[int]
    builtin: Table[int]
    outputs: Table[int]  # the handle of those of the step under way
    parts: Table[Part]  # one for each thread


open_batch = Batch.opener()


@kernel
def _decide(w: World, action: int) -> int:
    """Record the agent's action, and return the one that will be carried out."""
    decision = w.decision
    if decision.kind == NO_DECISION:
        return w.config.candidates
    decision.choice, legal = choice_of(w, action)
    decision.made = True
    w.tally.decisions += 1
    if legal:
        return action
    w.tally.invalid_actions += 1
    decision.choice = decision.builtin
    return decision.builtin_action


@kernel
def _play(batch: Batch, e: int, command: int, out: Outputs, row: int) -> None:
    w = open_world(batch.worlds[e])
    out.reward[row] = out.elapsed_s[row] = 0.0
    if command != GO_ON:
        out.action[row] = NONE
    if command != LOOK:
        if not w.run.started:
            start(w)  # its action was meant for the episode before
        elif command >= 0 and batch.status[e] <= TRUNCATED:  # else it was interrupted midway
            out.action[row] = _decide(w, command)
        batch.status[e] = advance(w, batch.builtin_until_ms[e])
        if batch.status[e] > TRUNCATED:
            return
        if w.run.reset:
            out.reward[row], out.elapsed_s[row] = pay(w)
        else:
            # A reset pays nothing and ends nothing: the first step does.
            w.run.reset = True
            batch.status[e] = DECIDE
    out.terminated[row] = batch.status[e] == TERMINATED
    out.truncated[row] = batch.status[e] == TRUNCATED
    observe(w, out, row)
    batch.builtin[e] = w.decision.builtin_action


@kernel
def _play_part(batch: Batch, part: Part, out: Outputs) -> None:
    # Turning round at each step begins with the environments that are still in the cache.
    part.backwards = not part.backwards
    e, onward = (part.end - 1, -1) if part.backwards else (part.first, 1)
    stopped = 0
    for left in range(part.end - part.first, 0, -1):
        if left > 3:
            prefetch(open_world(batch.worlds[e + 3 * onward]))
        if left > 2:
            prefetch_single_rows(open_world(batch.worlds[e + 2 * onward]))
        if left > 1:
            prefetch_decision(open_world(batch.worlds[e + onward]))
        _play(batch, e, batch.actions[e], out, e)
        stopped += batch.status[e] != DECIDE
        e += onward
    part.stopped = stopped


@kernel
def _take_part(batch: Batch, part: Part) -> bool:
    taken = state_of(part) == POSTED and move(part, POSTED, TAKEN)
    if taken:
        _play_part(batch, part, open_outputs(batch.outputs[0]))
        move(part, TAKEN, DONE)
    return taken


@kernel
def _step_all(batch: Batch, out_handle: Any) -> int:
    batch.outputs[0] = out_handle
    for at in range(len(batch.parts)):
        move(batch.parts[at], state_of(batch.parts[at]), POSTED)
    for at in range(len(batch.parts)):
        _take_part(batch, batch.parts[at])
    stopped = 0
    for at in range(len(batch.parts)):
        while state_of(batch.parts[at]) != DONE:
            pass
        stopped += batch.parts[at].stopped
    return stopped


@kernel
def _help(batch: Batch, part: Part) -> None:
    looks = 0
    while looks < _HELPER_LOOKS:
        looks = 0 if _take_part(batch, part) else looks + 1


@kernel
def _obey(batch: Batch, out_handle: Any, row: int, command: int, e: int) -> Answer:
    """Give environment `e` a command, and write the result into `row`.

    STEP_ALL answers only how many environments ended or need Python. If an action is outside the
    space nothing moves: BAD_ACTION comes first, and its environment fourth.
    """
    if command == HELP:
        _help(batch, batch.parts[e])
        return 0, 0.0, 0.0, 0, 0
    out = open_outputs(out_handle)
    if command == STEP_ALL:
        count = len(out.action_mask) // len(out.action)
        for at in range(len(batch.actions)):
            if not 0 <= batch.actions[at] < count:
                return BAD_ACTION, 0.0, 0.0, at, 0
        return _step_all(batch, out_handle), 0.0, 0.0, 0, 0
    _play(batch, e, command, out, row)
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
        return _obey(open_batch(batch_handle), out_handle, row, command, e)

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
