"""The tables of `state()`, and what they mark as hidden."""

import numpy as np
import pytest

from scenes import AM_SHARE, guaranteed, log, opportunistic, scene
from yarn_env.env import YarnEnv


def test_only_a_hidden_column_tells_a_running_container_from_a_queued_one(tmp_path):
    rows = opportunistic("a", 60, count=5), opportunistic("b", 5, submit_s=10)
    env = scene(tmp_path, *rows, control="place", settings={AM_SHARE: 1})
    while env.time_s < 10:
        env.step(0)

    containers = env.state()["containers"]
    tasks = containers[(containers.job == 0) & ~containers.master & (containers.rm_state == "sent")]

    assert set(tasks.hidden_state) == {"running", "queued"}
    known = [name for name in tasks.dtype.names if not name.startswith("hidden_")]
    assert {name for name in known if len(set(tasks[name])) > 1} == {"id", "task"}


def test_the_node_that_reclaims_knows_how_long_its_victims_have_run(tmp_path):
    rows = opportunistic("o", 60, count=3), guaranteed("g", 5, submit_s=10)
    env = scene(tmp_path, *rows, control="reclaim")

    actions, starts = env.state()["actions"], log(env, "start")[::-1]

    assert actions.victim.tolist() == starts.container.tolist()
    assert actions.victim_ran_s == pytest.approx(env.time_s - starts.time_ms / 1000)


def test_the_p99_is_numpys():
    env = YarnEnv(scenario="small")
    env.reset(seed=0)
    env.rollout()

    assert env.metrics()["jct_p99_s"] == pytest.approx(
        np.quantile(env.job_results()["jct_s"], 0.99)
    )
