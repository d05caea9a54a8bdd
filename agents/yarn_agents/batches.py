"""Hands a batch of observations to compiled policies, which do not check their indices."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from yarn_env import InputError
from yarn_env.features import FEATURE_NAMES

Array = NDArray[Any]
Observations = dict[str, Array]

compiled = njit(cache=True, nogil=True, error_model="numpy")

# A row's type holds its column names, so Numba's cache notices a change of layout.
DECISION, NODE, VICTIM = (
    np.dtype((np.record, [(column, np.float32) for column in columns]))
    for columns in FEATURE_NAMES.values()
)
_WIDTHS = tuple(len(columns) for columns in FEATURE_NAMES.values())


class CompiledPolicy:
    """A policy that `YarnEnv.play` can also run by itself, as `play(act, parameters)`.

    The functions belong to a subclass, since a pickled one would be compiled again.
    """

    act: Callable[..., int]
    act_on_batch: Callable[..., Array]
    parameters: Array

    def __call__(self, observations: Observations) -> Array:
        return self.act_on_batch(self.parameters, *as_arrays(observations))


def as_arrays(observations: Observations) -> tuple[Array, Array, Array, Array]:
    """Return the decisions, nodes, victims and masks, checked to be one batch."""
    decision = np.ascontiguousarray(observations["decision"], np.float32)
    nodes = np.ascontiguousarray(observations["nodes"], np.float32)
    victims = np.ascontiguousarray(observations["victims"], np.float32)
    mask = np.ascontiguousarray(observations["action_mask"], np.int8)
    if nodes.ndim == victims.ndim == 3:
        (count, candidates, node_width), (same, rows, victim_width) = nodes.shape, victims.shape
        if (
            decision.shape == (count, _WIDTHS[0])
            and (same, node_width, victim_width) == (count, _WIDTHS[1], _WIDTHS[2])
            and mask.shape == (count, candidates + 1 + rows)
        ):
            return decision, nodes, victims, mask
    shapes = {name: np.shape(array) for name, array in observations.items()}
    raise InputError(
        f"a policy takes a batch of observations, not arrays of shapes {shapes}. To make a batch"
        " of one, use {name: array[None] for name, array in observation.items()}"
    )


def as_rows(observations: Observations) -> tuple[Array, Array, Array, Array]:
    """Like `as_arrays`, with each row as a record: `nodes[e, n].fits`."""
    decision, nodes, victims, mask = as_arrays(observations)
    return (
        decision.view(DECISION)[:, 0],
        nodes.view(NODE)[:, :, 0],
        victims.view(VICTIM)[:, :, 0],
        mask,
    )
