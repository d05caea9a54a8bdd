import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import DummyVecEnv

from yarn_agents import make_sb3_env
from yarn_env.env import YarnEnv

TINY = {"nodes": 2, "jobs": 4, "tasks_max": 10}


def test_it_matches_sb3s_own_batch_of_single_environments_across_resets():
    native, reference = make_sb3_env(3, **TINY), DummyVecEnv([lambda: YarnEnv(**TINY)] * 3)
    native.seed(7)
    reference.seed(7)
    assert data_equivalence(native.reset(), dict(reference.reset()), exact=True)

    episodes = 0
    while episodes < 10:
        masks = get_action_masks(native)
        assert np.array_equal(masks, get_action_masks(reference))
        *ours, infos = native.step(masks.argmax(axis=1))
        observations, *theirs, their_infos = reference.step(masks.argmax(axis=1))
        assert data_equivalence(tuple(ours), (dict(observations), *theirs), exact=True)
        for info, other in zip(infos, their_infos, strict=True):
            assert (info["elapsed_s"], info["action"]) == (other["elapsed_s"], other["action"])
            if "terminal_observation" in other:
                episodes += 1
                for key in ("terminal_observation", "TimeLimit.truncated", "metrics"):
                    assert data_equivalence(info[key], other[key], exact=True)
                assert info["episode"]["r"] == pytest.approx(-info["metrics"]["jct_s"])
                assert info["episode"]["l"] == max(info["metrics"]["decisions"], 1)


def test_stock_maskable_ppo_trains_on_it_and_takes_only_legal_actions():
    envs = make_sb3_env(4, seed=0, scenario="small")
    MaskablePPO("MultiInputPolicy", envs, n_steps=32, n_epochs=1, seed=0).learn(128)
    metrics = envs.env_method("metrics")
    assert [(each["decisions"], each["invalid_actions"]) for each in metrics] == [(32, 0)] * 4


def test_refused_options_do_not_block_later_resets_and_attributes_are_per_environment():
    envs = make_sb3_env(2, seed=0, **TINY)
    envs.set_options({"nodes": 3})
    with pytest.raises(ValueError, match="options"):
        envs.reset()

    envs.reset()

    assert envs.get_attr("time_s") == envs.native.time_s.tolist()
