"""Where the kernels write what steps return."""

from ctypes import addressof, c_char
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yarn_env.core.observation import Outputs
from yarn_env.core.tables import COMPILED, dtype_of
from yarn_env.features import FEATURE_NAMES, observation_shapes

_SLOTS = list(Outputs.__annotations__)
# Gymnasium marks which environments of a batch have each key of the info.
_MARKS = ("_action_mask", "_elapsed_s", "_action")


class OutputBuffer:
    """Room for `rows` results: one per environment of a batch, or per step of a single one.

    Results go to new arrays, which are handed out. The small ones are the fields of `results`: one
    allocation is cheaper than nine, and whoever keeps a reward does not keep an observation.
    """

    def __init__(self, rows: int, candidates: int) -> None:
        self.block = Outputs()
        self.handle = self.block.handle
        self.rows = rows
        shapes = {key: (rows, *shape) for key, shape in observation_shapes(candidates).items()}
        self._features = [(key, _SLOTS.index(key), shapes[key]) for key in FEATURE_NAMES]
        small = [
            (key, dtype_of(hint), shapes.get(key, rows))
            for key, hint in Outputs.__annotations__.items()
            if key not in FEATURE_NAMES
        ]
        self._dtype = np.dtype(small + [(key, np.bool_, rows) for key in _MARKS], align=True)
        self._offsets = [(_SLOTS.index(key), self._dtype.fields[key][1]) for key, *_ in small]
        blank = np.zeros((), self._dtype)
        for key in _MARKS:
            blank[key] = True
        self._blank = blank.tobytes()
        self._header = self.block.header.data
        self.renew()
        self._attach()

    def _attach(self) -> None:
        for key, table in self.block.arrays.items():
            array = self._observation[key] if key in FEATURE_NAMES else self.results[key]
            self.block.attach(key, array.ravel().view(table.dtype))

    def renew(self) -> dict[str, NDArray[Any]]:
        """Point the kernels at new arrays, and return the observations, which are not yet set."""
        # The lengths stay the same, and `_attach` would take ten times as long.
        header, memory = self._header, bytearray(self._blank)
        start = addressof(c_char.from_buffer(memory))
        for slot, offset in self._offsets:
            header[slot] = start + offset
        self.results: NDArray[Any] = np.ndarray((), self._dtype, memory)
        observation = {"action_mask": self.results["action_mask"]}
        for key, slot, shape in self._features:
            observation[key] = array = np.empty(shape, np.float32)
            header[slot] = addressof(c_char.from_buffer(array.data))
        self._observation = observation  # keeps them alive while the kernels write
        if not COMPILED:
            self._attach()
        return observation.copy()
