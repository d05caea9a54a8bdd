"""How a class describes a row of a table. It loads no Numba, so readers of files can use it."""

from functools import cache
from typing import Annotated, Any, Protocol, TypeVar, get_args, get_origin

import numpy as np

T = TypeVar("T")

# Narrow fields keep rows within few cache lines. Kernels read them as 64-bit values.
Index = Annotated[int, np.int32]
Small = Annotated[int, np.int8]
Single = Annotated[float, np.float32]


class Table(Protocol[T]):
    def __getitem__(self, index: int, /) -> T: ...
    def __setitem__(self, index: int, value: T, /) -> None: ...
    def __len__(self) -> int: ...


@cache
def dtype_of(hint: Any) -> np.dtype[Any]:
    """Return the NumPy type of a field, a row class or a table's rows."""
    if get_origin(hint) is Annotated:
        return np.dtype(get_args(hint)[1])
    if get_origin(hint) is Table:
        return dtype_of(get_args(hint)[0])
    if hint in (int, float, bool):
        return np.dtype(hint)
    fields = [(name, dtype_of(field)) for name, field in hint.__annotations__.items()]
    hidden = [name for name, _ in fields if hasattr(np.record, name)]
    if hidden:
        raise TypeError(f"{hint.__name__}: NumPy's own attributes would hide the fields {hidden}")
    return np.dtype((np.record, np.dtype(fields, align=True)))
