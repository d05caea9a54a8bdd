"""The policy network and its compiled inference, which needs no torch.

It has three small heads. The gate decides whether to hold; the other two score each node and each
victim with weights that the rows share, so one network runs on any number of candidates.
"""

import math
from collections.abc import Mapping

import numpy as np
from numba import njit

from yarn_agents.policies.compiled import Array, CompiledPolicy, compiled
from yarn_env import InputError
from yarn_env.core.agent.actions import first_victim_action, hold_action
from yarn_env.features import FEATURE_NAMES

# Each head has one hidden layer. Its first unit is linear and the others are rectified.
UNITS = 16
# A head reads the decision's columns and then a row's. The gate's row is the largest value of
# each column over the legal nodes.
HEADS = {"gate": "nodes", "nodes": "nodes", "victims": "victims"}

Weights = dict[str, Array]


def weight_shapes() -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {}
    for head, rows in HEADS.items():
        inputs = len(FEATURE_NAMES["decision"]) + len(FEATURE_NAMES[rows])
        shapes |= {f"{head}.hidden": (inputs, UNITS), f"{head}.bias": (UNITS,)}
        shapes[f"{head}.output"] = (UNITS,)
    return shapes


def flatten(weights: Mapping[str, Array]) -> Array:
    return np.concatenate([weights[name].ravel() for name in weight_shapes()], dtype=np.float32)


def unflatten(vector: Array) -> Weights:
    shapes = weight_shapes()
    parts = np.split(vector.astype(np.float32), np.cumsum([np.prod(s) for s in shapes.values()]))
    return {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=False)}


# With sizes known at compile time, a row's units stay in vector registers.
_DECISION_WIDTH, _NODE_WIDTH, _VICTIM_WIDTH = map(len, FEATURE_NAMES.values())
_NODE_HEAD_SIZE = (_DECISION_WIDTH + _NODE_WIDTH + 2) * UNITS
_SIZE = sum(map(math.prod, weight_shapes().values()))
# Fixed, so that a saved policy draws as before when columns are appended.
_DRAWN_COLUMNS = 28
_inlined = njit(inline="always")


@_inlined
def _add_inputs(units: Array, start: Array, inputs: Array, width: int, matrix: Array) -> None:
    for unit in range(UNITS):
        total = start[unit]
        for at in range(width):
            total += inputs[at] * matrix[at * UNITS + unit]
        units[unit] = total


@_inlined
def _best_row(
    head: Array, decision: Array, rows: Array, width: int, legal: Array, scratch: Array
) -> tuple[int, float]:
    """Return the legal row with the highest score, and that score."""
    by_row, shared, units = head[_DECISION_WIDTH * UNITS :], scratch[:UNITS], scratch[UNITS:]
    bias, output = by_row[width * UNITS :], by_row[(width + 1) * UNITS :]
    _add_inputs(shared, bias, decision, _DECISION_WIDTH, head)
    best, highest = -1, np.float32(-np.inf)
    for row in range(len(rows)):
        if legal[row]:
            _add_inputs(units, shared, rows[row], width, by_row)
            score = units[0] * output[0]
            for unit in range(1, UNITS):
                score += max(units[unit], np.float32(0)) * output[unit]
            if best < 0 or score > highest:
                best, highest = row, score
    return best, float(highest)


@compiled
def _draw(decision: Array) -> float:
    """Return a number in (0, 1) that looks random, but depends on the decision alone."""
    mixed = np.uint64(0)
    for bits in decision[:_DRAWN_COLUMNS].view(np.uint32):
        mixed = np.multiply(mixed ^ np.uint64(bits), np.uint64(0x9E3779B97F4A7C15))  # it may wrap
    return (float(mixed >> np.uint64(40)) + 0.5) / 2**24


@compiled
def _act(weights: Array, decision: Array, nodes: Array, victims: Array, mask: Array) -> int:
    if len(weights) != _SIZE:
        raise InputError("give play the policy's parameters too")
    hold, victim = hold_action(len(nodes)), first_victim_action(len(nodes))
    scratch = np.empty(2 * UNITS + _NODE_WIDTH, np.float32)
    if mask[victim]:
        head, legal = weights[2 * _NODE_HEAD_SIZE :], mask[victim:]
        return victim + _best_row(head, decision, victims, _VICTIM_WIDTH, legal, scratch)[0]
    pooled, has_node = scratch[2 * UNITS :].reshape((1, _NODE_WIDTH)), False
    pooled[:] = -1
    for n in range(len(nodes)):
        if mask[n]:
            has_node = True
            for column in range(_NODE_WIDTH):
                pooled[0, column] = max(pooled[0, column], nodes[n, column])
    if not has_node:
        return hold
    if mask[hold]:
        log_odds = _best_row(weights, decision, pooled, _NODE_WIDTH, mask[hold:], scratch)[1]
        if _draw(decision) * (1 + math.exp(min(-log_odds, 700))) < 1:
            return hold
    return _best_row(weights[_NODE_HEAD_SIZE:], decision, nodes, _NODE_WIDTH, mask, scratch)[0]


@compiled
def _act_on_batch(w: Array, decisions: Array, nodes: Array, victims: Array, mask: Array) -> Array:
    return np.array(
        [_act(w, decisions[e], nodes[e], victims[e], mask[e]) for e in range(len(mask))]
    )


class NetworkPolicy(CompiledPolicy):
    """Hold with the probability that the gate gives, and otherwise take the best-scored row.

    A job asks again every second, so a small chance of placing is a rate, which rounding to "never"
    would turn into starvation. The draw is a hash of the observation, so the policy needs no seed.
    """

    act, act_on_batch = staticmethod(_act), staticmethod(_act_on_batch)

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.parameters = flatten(weights)
