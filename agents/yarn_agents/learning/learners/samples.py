"""Decisions that a policy meets, sorted by the head of the network that would take them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from yarn_agents.learning.learners.actor import pool
from yarn_agents.policies.compiled import Policy
from yarn_env.core.agent.actions import first_victim_action
from yarn_env.resolution import Resolved
from yarn_env.vector import YarnVectorEnv

ENVS = 64
# Neighbouring decisions are much alike, so only one step in this many is kept.
STRIDE = 10


class Choices(NamedTuple):
    """For the gate there is one row, and `chosen` says whether to hold."""

    decision: Tensor
    rows: Tensor
    legal: Tensor
    chosen: Tensor

    def take(self, index: Tensor) -> "Choices":
        return Choices(*(part[index] for part in self))


def collect(
    player: Policy, teacher: Policy, scenarios: Sequence[Resolved], steps: int, seed: int
) -> dict[str, Choices]:
    """Let `player` play about `steps` decisions, and note what `teacher` would have done."""
    envs = YarnVectorEnv(ENVS, scenario=list(scenarios))
    observations, _ = envs.reset(seed=seed)
    kept = []
    stride = STRIDE * max(envs.hold_action // 16, 1)  # wider observations take no more memory
    for step in range(max(steps // ENVS, 1)):
        if step % stride == 0:
            kept.append(observations | {"action": np.asarray(teacher(observations))})
        observations = envs.step(player(observations))[0]
    seen = {key: torch.from_numpy(np.concatenate([one[key] for one in kept])) for key in kept[0]}
    decision, nodes, action = seen["decision"], seen["nodes"], seen["action"]
    mask, hold = seen["action_mask"] > 0, envs.hold_action
    legal, victim = mask[:, :hold], first_victim_action(nodes.shape[1])
    gate = Choices(decision, pool(nodes, legal), mask[:, hold, None], action == hold)
    victims = Choices(decision, seen["victims"], mask[:, victim:], action - victim)
    return {
        "gate": gate.take(mask[:, hold] & legal.any(1)),
        "nodes": Choices(decision, nodes, legal, action).take((action < hold) & (legal.sum(1) > 1)),
        "victims": victims.take(action > hold),
    }
