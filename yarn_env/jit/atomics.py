"""Counters that threads share. A change also publishes all that its thread wrote before it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload


class Counter:
    value: int


def _word(builder: Any, counter: Any) -> Any:
    return builder.bitcast(counter, ir.IntType(64).as_pointer())


@intrinsic
def _load(_: Any, counter: Any) -> Any:
    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load_atomic(_word(builder, args[0]), "acquire", 8)

    return types.int64(counter), lower


def _changer(operation: str) -> Any:
    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.atomic_rmw(operation, _word(builder, args[0]), args[1], "seq_cst")

    change = intrinsic(lambda _, counter, value: (types.int64(counter, types.int64), lower))
    return lambda counter, value: lambda counter, value: change(counter, value)


def read(counter: Counter) -> int:
    return counter.value


def swap(counter: Counter, value: int) -> int:
    """Set the counter, and return what it was."""
    before, counter.value = counter.value, value
    return before


def add(counter: Counter, value: int) -> int:
    """Add to the counter, and return what it was."""
    return swap(counter, counter.value + value)


overload(read)(lambda counter: lambda counter: _load(counter))
overload(swap)(_changer("xchg"))
overload(add)(_changer("add"))
