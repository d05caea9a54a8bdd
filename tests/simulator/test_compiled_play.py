"""`play`: a compiled policy steps the environment with no Python in between."""

import subprocess
import sys

import numba
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence

from yarn_env import InputError
from yarn_env.env import YarnEnv


@numba.njit
def scatter(parameters, decision, nodes, victims, mask):
    """Depend on every argument, and often choose a masked action."""
    total = np.float64(decision[5]) + nodes[3, 2] + victims[0, 0] + mask[1]
    return int(abs(total) * parameters[0]) % len(mask)


def started(**options):
    env = YarnEnv(**options)
    env.reset(seed=1)
    return env


def step_by_hand(env, steps):
    observation, total = env.observation(), 0.0
    for _ in range(steps):
        arrays = (observation[key] for key in ("decision", "nodes", "victims", "action_mask"))
        observation, reward, terminated, *_ = env.step(scatter(np.float32([1000]), *arrays))
        total += reward
        if terminated:
            break
    return total


@pytest.mark.parametrize("steps", [0, 1, 700, 10**9])
def test_it_gives_what_stepping_by_hand_gives_also_when_tables_grow(steps):
    options = {"scenario": "small", "load": 3.0, "jobs": 60, "event_log": True}
    played, stepped = started(**options), started(**options)

    assert played.play(scatter, [1000], steps) == pytest.approx(step_by_hand(stepped, steps))
    assert played.metrics() == stepped.metrics()
    assert data_equivalence(played.observation(), stepped.observation(), exact=True)
    assert played.terminated == (steps == 10**9)


def test_an_ended_episode_stays_as_it_is_and_one_is_needed():
    env = started(scenario="small")
    env.rollout()

    assert env.play(scatter, [1]) == 0
    with pytest.raises(ResetNeeded):
        YarnEnv().play(scatter, [1])


@pytest.mark.parametrize(
    ("policy", "arguments", "message"),
    [
        (lambda *_: 0, (), "@numba.njit"),
        (numba.njit(lambda observation: 0), (), "does not compile"),
        (numba.njit(lambda p, d, n, v, m: 0.5), (), "np.int64"),
        (numba.njit("int64(int64)")(lambda p: 0), (), "does not compile"),
        (scatter, (None,), "parameters"),
        (numba.njit(lambda p, d, n, v, m: 33), (), "outside the space"),
        (numba.njit(lambda p, d, n, v, m: -3), (), "outside the space"),
        (scatter, ("many",), "parameters"),
        (scatter, ([1], -1), "steps"),
    ],
)
def test_a_policy_that_cannot_be_played_is_refused_and_the_episode_can_go_on(
    policy, arguments, message
):
    env = started(scenario="small")

    with pytest.raises(InputError, match=message):
        env.play(policy, *arguments)

    env.step(env.builtin_action())
    assert env.metrics()["decisions"] == 1


def test_the_policys_own_error_reaches_the_caller():
    @numba.njit
    def failing(parameters, decision, nodes, victims, mask):
        return 1 // int(parameters[0])

    with pytest.raises(ZeroDivisionError):
        started(scenario="small").play(failing, [0])


def test_threads_may_begin_to_play_at_the_same_moment():
    program = (
        "import yarn_agents, yarn_env; from concurrent.futures import ThreadPoolExecutor;"
        "policy = yarn_agents.get_policy('best-heuristic');"
        "envs = [yarn_env.YarnEnv(scenario='small') for _ in range(4)];"
        "[env.reset(seed=0) for env in envs];"
        "play = lambda env: env.play(policy.act, policy.parameters);"
        "print(len(set(ThreadPoolExecutor(4).map(play, envs))))"
    )

    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"1"
