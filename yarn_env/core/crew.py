"""Shares one step of a batch between threads.

Waking a thread takes longer than such a step, so helpers wait for the next one in compiled code,
as OpenMP's do. Any thread may take any part, so a step never depends on a helper being there.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

DONE, POSTED, TAKEN = range(3)


class Part:
    """A run of environments that one thread steps."""

    state: int  # first, where `_state_word` finds it
    first: int
    end: int
    stopped: int
    backwards: bool


def _state_word(builder: Any, part: Any) -> Any:
    return builder.bitcast(part, ir.IntType(64).as_pointer())


@intrinsic
def _load(_: Any, part: Any) -> Any:
    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load_atomic(_state_word(builder, args[0]), "acquire", 8)

    return types.int64(part), lower


@intrinsic
def _exchange(_: Any, part: Any, old: Any, new: Any) -> Any:
    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        state = _state_word(builder, args[0])
        return builder.extract_value(builder.cmpxchg(state, *args[1:], "seq_cst", "seq_cst"), 1)

    return types.boolean(part, types.int64, types.int64), lower


def state_of(part: Part) -> int:
    """Read what another thread may have written."""
    return part.state


def move(part: Part, old: int, new: int) -> bool:
    """Change the part's state if it is `old`, in one step that also publishes earlier writes."""
    moved = part.state == old
    if moved:
        part.state = new
    return moved


overload(state_of)(lambda part: lambda part: _load(part))
overload(move)(lambda part, old, new: lambda part, old, new: _exchange(part, old, new))
