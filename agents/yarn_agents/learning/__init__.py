"""Training. It imports torch only when asked to train."""

from typing import TYPE_CHECKING, Any

from yarn_agents.learning.extra import require_train_extra
from yarn_agents.learning.training import train

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

__all__ = ["make_sb3_env", "train"]


def make_sb3_env(num_envs: int = 1, seed: int | None = None, **options: Any) -> "VecEnv":
    """Return the native vector environment as a Stable-Baselines3 `VecEnv`, with action masks.

    `options` are the scenario's, and `threads`. The info of an episode's last step holds its
    `metrics`, and `episode` as `VecMonitor` would give it.
    """
    require_train_extra("stable_baselines3")
    from yarn_agents.sb3_env import YarnVecEnv

    env = YarnVecEnv(num_envs, **options)
    if seed is not None:
        env.seed(seed)
    return env
