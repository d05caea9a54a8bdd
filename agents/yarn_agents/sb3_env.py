"""The native vector environment behind Stable-Baselines3's `VecEnv` interface."""

import time
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from yarn_agents.policies.compiled import Array, Observations
from yarn_env import InputError
from yarn_env.vector import YarnVectorEnv

# The methods of `YarnVectorEnv` that return one item for each environment, and change nothing.
_BATCHED_METHODS = (
    *("action_masks", "builtin_action", "metrics", "job_results"),
    *("state", "events", "rejections", "snapshot"),
)


class YarnVecEnv(VecEnv):
    """Each info holds `elapsed_s` and `action`. `native` is the `YarnVectorEnv` underneath."""

    def __init__(self, num_envs: int, **options: Any) -> None:
        # SB3 resets within the step, but its last info describes the episode that ended.
        self.native = YarnVectorEnv(num_envs, AutoresetMode.DISABLED, **options)
        super().__init__(
            num_envs, self.native.single_observation_space, self.native.single_action_space
        )
        self._returns = np.zeros(num_envs)
        self._steps = 0
        self._first_steps = np.zeros(num_envs, np.int64)
        self._began_s = time.monotonic()

    def reset(self) -> Observations:
        has_options = any(self._options)
        self._reset_options()
        if has_options:
            raise InputError("reset takes no options: give them to make_sb3_env")
        seeds = [None if seed is None else int(seed) for seed in self._seeds]
        observations, _ = self.native.reset(seed=seeds)
        self._reset_seeds()
        self._returns[:] = 0
        self._first_steps[:] = self._steps
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.native.step(self._actions)
        pairs = zip(info["elapsed_s"].tolist(), info["action"].tolist())  # noqa: B905 (for speed)
        infos = [{"elapsed_s": elapsed_s, "action": action} for elapsed_s, action in pairs]
        dones = terminated | truncated
        self._returns += rewards
        self._steps += 1
        if "metrics" in info:
            for e in np.flatnonzero(dones).tolist():
                infos[e] |= self._end_episode(e)
                infos[e]["TimeLimit.truncated"] = bool(truncated[e] and not terminated[e])
                infos[e]["terminal_observation"] = {
                    key: array[e].copy() for key, array in observations.items()
                }
            observations, _ = self.native.reset(options={"reset_mask": dones})
        return observations, rewards.astype(np.float32), dones, infos

    def _end_episode(self, e: int) -> dict[str, Any]:
        episode = {
            "r": float(self._returns[e]),
            "l": self._steps - int(self._first_steps[e]),
            "t": round(time.monotonic() - self._began_s, 6),
        }
        self._returns[e], self._first_steps[e] = 0, self._steps
        return {"episode": episode, "metrics": self.native.metrics(e)}

    def action_masks(self) -> Array:
        return self.native.action_masks()

    def close(self) -> None:
        self.native.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        value = getattr(self.native, attr_name)
        if attr_name in ("rejected_jobs", "time_s"):
            return [value[e] for e in self._get_indices(indices)]
        if attr_name in ("observation_space", "action_space"):
            value = getattr(self, attr_name)
        return [value] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise InputError(f"cannot set {attr_name}: the scenario is fixed by make_sb3_env")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name not in _BATCHED_METHODS:
            raise AttributeError(f"{method_name} is not one of {', '.join(_BATCHED_METHODS)}")
        results = getattr(self.native, method_name)(*args, **kwargs)
        if indices is None:
            return list(results)
        return [results[e] for e in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
