"""Where the kernels write what steps return."""

import math
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yarn_env.core.agent.observation import Outputs
from yarn_env.core.engine.entry import OUTPUT_ARRAYS, entry_points
from yarn_env.features import observation_shapes
from yarn_env.jit.tables import COMPILED

_CHUNK_BYTES = 1 << 14


# Small arrays are rows of a larger one, which is cheaper. No Python code may run inside these
# supplies: Ctrl-C could strike there, and a chain that has raised stays empty.


def _empty_arrays(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Iterator[Any]:
    count = _CHUNK_BYTES // (math.prod(shape) * dtype.itemsize)
    if count < 4:
        return map(np.empty, repeat(shape), repeat(dtype))
    return chain.from_iterable(map(np.empty, repeat((count, *shape)), repeat(dtype)))


def true_arrays(length: int) -> Iterator[NDArray[np.bool_]]:
    chunk = np.ones((max(_CHUNK_BYTES // length, 1), length), np.bool_)
    return chain.from_iterable(map(np.ndarray.copy, repeat(chunk)))


class OutputBuffer:
    """Room for `rows` results: one per environment of a batch, or per step of a single one.

    Results go to new arrays, which are handed out.
    """

    def __init__(self, rows: int, candidates: int) -> None:
        self.block = Outputs(**dict.fromkeys(Outputs.tables(), 0))
        self.handle = self.block.handle
        self.rows = rows
        shapes = observation_shapes(candidates)
        supplies = [
            _empty_arrays((rows, *shapes.get(key, ())), np.dtype(kind.dtype.name))
            for key, kind in zip(self.block.arrays, OUTPUT_ARRAYS, strict=True)
        ]
        self._supply = zip(*supplies, strict=False)
        self._point = entry_points().point
        self.renew()
        self._attach()

    def _attach(self) -> None:
        for (key, table), array in zip(self.block.arrays.items(), self._arrays, strict=True):
            self.block.attach(key, array.ravel().view(table.dtype))

    def renew(self) -> dict[str, NDArray[Any]]:
        """Point the kernels at new arrays, and return the observations, which are not yet set."""
        self._arrays = arrays = next(self._supply)
        if COMPILED:
            self._point(self.block.header, arrays)  # `_attach` would take twenty times as long
        else:
            self._attach()
        decision, nodes, victims, mask = arrays[:4]
        self.reward, self.elapsed_s, self.action, self.terminated, self.truncated = arrays[4:]
        return {"action_mask": mask, "decision": decision, "nodes": nodes, "victims": victims}
