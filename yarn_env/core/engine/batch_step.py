"""Steps all environments of a batch, on as many threads as are there.

Waking a thread takes longer than such a step, so helpers wait for the next one in compiled code,
as OpenMP's do. A thread that has done its own part takes from the others, so a step never depends
on a helper being there.
"""

from typing import Any

from yarn_env.core.agent.observation import open_outputs
from yarn_env.core.engine.prefetch import prefetch_decision, prefetch_single_rows
from yarn_env.core.engine.step import Batch, Part, play_one
from yarn_env.core.state.codes import DECIDE
from yarn_env.core.state.world import open_world
from yarn_env.jit import atomics
from yarn_env.jit.kernel import kernel
from yarn_env.jit.tables import prefetch

_ENVS_PER_CLAIM = 2
_HELPER_LOOKS = 1 << 20  # about half a millisecond


@kernel
def _step(batch: Batch, part: Part, position: int) -> bool:
    """Return whether the environment ended or needs Python."""
    left = part.count - position - 1
    e, onward = (part.first + left, -1) if part.backwards else (part.first + position, 1)
    if left >= 3:
        prefetch(open_world(batch.worlds[e + 3 * onward]))
    if left >= 2:
        prefetch_single_rows(open_world(batch.worlds[e + 2 * onward]))
    if left >= 1:
        prefetch_decision(open_world(batch.worlds[e + onward]))
    # Python changes headers while a helper waits, so blocks are opened only after the claim.
    play_one(batch, e, batch.actions[e], open_outputs(batch.outputs[0]), e)
    return batch.status[e] != DECIDE


@kernel
def _work(batch: Batch, own: int) -> None:
    parts, stepped, stopped = len(batch.parts), 0, 0
    most = _ENVS_PER_CLAIM if parts > 1 else len(batch.worlds)
    for at in range(own, own + parts):
        part = batch.parts[at % parts]
        first = atomics.add(part.claimed, most)
        while first < part.count:
            for position in range(first, min(first + most, part.count)):
                stopped += _step(batch, part, position)
                stepped += 1
            first = atomics.add(part.claimed, most)
    atomics.add(batch.progress.stopped, stopped)
    atomics.add(batch.progress.stepped, stepped)


@kernel
def step_all(batch: Batch, out_handle: Any) -> tuple[int, int]:
    """Return how many environments ended or need Python, and how many helpers were missing."""
    batch.outputs[0] = out_handle
    atomics.swap(batch.progress.stepped, 0)
    for at in range(len(batch.parts)):
        part = batch.parts[at]
        # Turning round at each step begins with the environments that are still in the cache.
        part.backwards, part.helped = not part.backwards, at == 0
        atomics.swap(part.claimed, 0)
    _work(batch, 0)
    while atomics.read(batch.progress.stepped) < len(batch.worlds):
        pass
    missing = 0
    for at in range(len(batch.parts)):
        missing += not batch.parts[at].helped
    return atomics.swap(batch.progress.stopped, 0), missing


@kernel
def help_with_steps(batch: Batch, own: int) -> None:
    """Take a share of each `step_all`, for as long as they keep coming."""
    part, looks = batch.parts[own], 0
    while looks < _HELPER_LOOKS:
        looks += 1
        if atomics.read(part.claimed) < part.count:
            part.helped, looks = True, 0
            _work(batch, own)
