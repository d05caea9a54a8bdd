"""Generated scenarios that mix every feature, under random and under Hadoop's play."""

import numpy as np
import pytest

from invariants import check_end, check_state, mixed_options, world_of
from scenes import finish, random_action
from yarn_env.env import YarnEnv
from yarn_env.simulator.running_episode import RunningEpisode

SEEDS = range(60)


def play_randomly(env, seed, check_every=40):
    rng = np.random.default_rng(seed)
    env.reset(seed=seed)

    def check():
        if rng.integers(check_every) == 0:
            check_state(world_of(env))
            assert env.observation() in env.observation_space
            assert env.action_masks()[env.builtin_action()]

    return finish(env, lambda: random_action(env, rng), check)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_play_keeps_the_books_and_finishes_every_task_once(seed):
    options = mixed_options(seed)
    env = YarnEnv(event_log=True, **options)

    rewards = play_randomly(env, seed)

    assert env.terminated
    check_state(world_of(env))
    check_end(world_of(env), env.events())
    measure = "slowdown" if options["objective"] == "slowdown" else "jct_s"
    assert sum(rewards) == pytest.approx(-env.metrics()[measure], rel=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_stepping_with_the_builtin_action_equals_rollout(seed):
    stepped, rolled = (YarnEnv(event_log=True, **mixed_options(seed)) for _ in range(2))
    stepped.reset(seed=seed)
    rolled.reset(seed=seed)

    rewards = finish(stepped, stepped.builtin_action)

    assert rolled.rollout() == pytest.approx(sum(rewards), rel=1e-9)
    assert rolled.metrics() == stepped.metrics()
    assert np.array_equal(rolled.events(), stepped.events())


def override_config(monkeypatch, field, value):
    """Give later episodes another value in a field that no option sets."""

    def load_changed(running, episode, random, load=RunningEpisode.load):
        load(running, episode, random)
        assert running.world.config[field] != value
        running.world.attach("config", running.world.arrays["config"].copy())
        running.world.config[field] = value

    monkeypatch.setattr(RunningEpisode, "load", load_changed)


@pytest.mark.parametrize("seed", SEEDS)
def test_skipping_idle_heartbeats_sorts_and_calls_changes_nothing(seed, monkeypatch):
    def play():
        env = YarnEnv(event_log=True, **mixed_options(seed))
        rng = np.random.default_rng(seed)
        seen = [env.reset(seed=seed)[0]]
        for _ in range(500):
            if not env.terminated:
                seen.append(env.step(random_action(env, rng))[0])
        env.rollout()
        columns = [np.array([each[key] for each in seen]).tobytes() for key in seen[0]]
        return env.events().tolist(), env.metrics(), columns

    skipping = play()
    override_config(monkeypatch, "run_idle_events", True)

    for fast, slow in zip(skipping, play(), strict=True):
        assert fast == slow


def test_the_calendars_lanes_change_no_result(monkeypatch):
    def play():
        env = YarnEnv(event_log=True, nodes=600, jobs=300, load=1.5)
        env.reset(seed=0)
        env.rollout()
        return env.events().tolist(), env.metrics()

    with_lanes = play()
    override_config(monkeypatch, "calendar_lanes", 1)

    assert with_lanes == play()


def test_everything_happens_in_the_full_stack_preset():
    env = YarnEnv(scenario="full-stack", event_log=True)

    play_randomly(env, seed=0)

    metrics, events = env.metrics(), env.events()
    assert metrics["finished_jobs"] + metrics["rejected_jobs"] == metrics["jobs"]
    for count in ("pauses", "rejected_jobs", "rejected_requests", "aborted", "updates"):
        assert metrics[count] > 0
    assert {"promote", "demote", "resize"} <= set(events.reason)
    assert {message.reason for message in env.rejections()} == {1, 2}
    assert len(env.rejections()) == metrics["rejected_requests"]
