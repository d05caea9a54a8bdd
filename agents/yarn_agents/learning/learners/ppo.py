"""sb3-contrib's MaskablePPO, with weights shared across rows and a discount by simulated time.

With a discount per step, holding would look good: idle decisions push the cost out of sight.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from yarn_agents.baselines.simple import RandomPolicy
from yarn_agents.learning.learners.actor import Actor
from yarn_agents.learning.learners.plan import Plan
from yarn_agents.learning.learners.samples import collect
from yarn_agents.learning.learners.shaping import ShapedEnv
from yarn_agents.policies.compiled import Array
from yarn_agents.policies.network import HEADS, Weights
from yarn_agents.policies.run_folder import read_tensors
from yarn_agents.policies.saved_columns import Features, Widening, input_places
from yarn_agents.sb3_env import YarnVecEnv
from yarn_env.features import FEATURE_NAMES

ENVS = 128
ROLLOUT_STEPS = 256
# A rollout's size is a multiple of this, so no minibatch has one sample, which would give NaN.
MINIBATCH = 1024
EPOCHS = 1
# The actor's gradient is mostly noise, so Adam moves it far less than its rate suggests. At
# 0.015, some seeds grow certain of holding too early, and never recover.
ACTOR_RATE, CRITIC_RATE = 0.006, 0.003
# Both horizons are in typical task durations, so they suit tasks of seconds and of hours.
DISCOUNT_HORIZON = 0.3
ADVANTAGE_HORIZON = 0.5
CALIBRATION_STEPS = 300_000
# New weights lean as Hadoop does, to emptier nodes and newer victims, and hold half of the time.
# With no leaning, the best-scored row of an early checkpoint may be the fullest node every time.
_FIRST_LEANINGS = {"nodes": ("room", 3.0), "victims": ("age", -2.0)}

# The critic reads only what does not depend on which job is calling, so its value moves smoothly.
# Spare room is left out: it goes with good times, so the critic would teach the actor to hoard it.
_CRITIC_COLUMNS = torch.tensor(
    [
        FEATURE_NAMES["decision"].index(name)
        for name in (
            *("cluster_guaranteed", "guaranteed_pending", "masters_waiting"),
            *("jobs_present", "jobs_waiting", "waiting_breadth"),
        )
    ]
)


class TimedBuffer(MaskableDictRolloutBuffer):
    """Generalised advantage estimation in which each step decays by the time that it took."""

    def __init__(self, *args: Any, env: ShapedEnv, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._env = env
        self.durations = np.zeros((self.buffer_size, self.n_envs))

    def add(self, *args: Any, **kwargs: Any) -> None:
        self.durations[self.pos] = self._env.durations
        super().add(*args, **kwargs)

    def compute_returns_and_advantage(self, last_values: Tensor, dones: Array) -> None:
        goes_on = 1 - np.vstack([self.episode_starts[1:], dones])
        discounts = np.exp(-self.durations / DISCOUNT_HORIZON) * goes_on
        next_values = np.vstack([self.values[1:], last_values.numpy().flatten()])
        errors = self.rewards + discounts * next_values - self.values
        decays = discounts * np.exp(-self.durations / ADVANTAGE_HORIZON)
        advantage = np.zeros(self.n_envs)
        for step in reversed(range(self.buffer_size)):
            self.advantages[step] = advantage = errors[step] + decays[step] * advantage
        self.returns = self.advantages + self.values


class RowPolicy(MaskableMultiInputActorCriticPolicy):
    """`Actor`, and a critic of the cluster's state. Masks come from the observation."""

    def _build(self, lr_schedule: Schedule) -> None:
        self.actor = Actor()
        for head, (column, weight) in _FIRST_LEANINGS.items():
            at = len(FEATURE_NAMES["decision"]) + FEATURE_NAMES[head].index(column)
            self.actor.heads[head].hidden.data[at, 0] = weight
        self.critic = nn.Sequential(
            nn.Linear(len(_CRITIC_COLUMNS), 32), nn.SiLU(), nn.Linear(32, 1)
        )
        groups = [{"params": part.parameters()} for part in (self.actor, self.critic)]
        self.optimizer = torch.optim.Adam(groups, eps=1e-5, fused=True)

    def predict_values(self, obs: Any) -> Tensor:
        # The columns lie mostly between 0 and 0.5, so this centres and widens them.
        return self.critic(6 * obs["decision"].index_select(1, _CRITIC_COLUMNS) - 1.5)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self.actor(obs))

    # These two skip the distribution object, whose checks cost more than the network does.

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs = self.actor(obs)
        gumbel = 0 if deterministic else -(-torch.rand_like(log_probs).clamp(min=1e-20).log()).log()
        actions = (log_probs + gumbel).argmax(1, keepdim=True)
        return actions[:, 0], self.predict_values(obs), log_probs.gather(1, actions)[:, 0]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs = self.actor(obs)
        entropy = -(log_probs.clamp(min=-30).exp() * log_probs.clamp(min=-30)).sum(1)
        return self.predict_values(obs), log_probs.gather(1, actions[:, None])[:, 0], entropy


class TimedPPO(MaskablePPO):
    progress = 0.0  # of the whole run, which may span many calls of `learn`

    def __init__(self, env: ShapedEnv, rollout_steps: int, seed: int) -> None:
        super().__init__(
            RowPolicy,
            env,
            n_steps=rollout_steps,
            batch_size=MINIBATCH,
            n_epochs=EPOCHS,
            rollout_buffer_class=TimedBuffer,
            rollout_buffer_kwargs={"env": env},
            seed=seed,
            device="cpu",
        )

    def _update_learning_rate(self, optimizers: Any) -> None:
        for group, rate in zip(optimizers.param_groups, (ACTOR_RATE, CRITIC_RATE), strict=True):
            group["lr"] = rate * max(1 - self.progress, 0.05)

    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: Array | None = None) -> None:
        if dones is None or dones.any():
            super()._update_info_buffer(infos, dones)


class PpoLearner:
    def __init__(self, plan: Plan, steps: int, seed: int, log: Logger) -> None:
        env = ShapedEnv(YarnVecEnv(ENVS, scenario=plan.scenarios))
        # A very short run still gets a few updates.
        minibatches = min(math.ceil(steps / 8 / MINIBATCH), ENVS * ROLLOUT_STEPS // MINIBATCH)
        self._model = TimedPPO(env, minibatches * MINIBATCH // ENVS, seed)
        self._model.set_logger(log)
        self._scenarios, self._seed = plan.scenarios, seed
        self._calibration_steps = min(steps // 4, CALIBRATION_STEPS)
        self._policy: Any = self._model.policy

    def start(self, weights: Weights | None) -> None:
        player = RandomPolicy(self._seed)
        seen = collect(player, player, self._scenarios, self._calibration_steps, self._seed)
        for name, head in self._policy.actor.heads.items():
            head.standardise(seen[name].decision, seen[name].rows[seen[name].legal])
        if weights is not None:
            self._policy.actor.set_weights(weights)

    def improve(self, steps_done: int, progress: float) -> int:
        model = self._model
        model.num_timesteps, model.progress = steps_done, progress
        # The policy reads the masks from the observation, so they need not be fetched again.
        model.learn(1, reset_num_timesteps=False, use_masking=False)
        return model.num_timesteps - steps_done

    def weights(self) -> Weights:
        return self._policy.actor.weights()

    def state(self) -> dict[str, Array]:
        """Adam's moments are left out: it has them again within one update."""
        return {name: tensor.numpy() for name, tensor in self._policy.state_dict().items()}

    def resume(self, checkpoint: Path, saved: Features) -> None:
        shapes = {name: array.shape for name, array in self.state().items()}
        widenings = {
            f"actor.{head}.{part}": Widening(input_places(saved, head), fill=fill)
            for head in HEADS
            for part, fill in (("hidden", 0), ("mean", 0), ("scale", 1))
        }
        state = read_tensors(checkpoint, shapes, widenings)
        self._policy.load_state_dict({name: torch.tensor(state[name]) for name in shapes})
