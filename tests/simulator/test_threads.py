"""A batch gives the same results on any number of threads."""

import hashlib
import multiprocessing
import pickle

import pytest

from yarn_env.simulator.simulator import Simulator
from yarn_env.vector import YarnVectorEnv


@pytest.fixture(autouse=True)
def share_even_small_batches(monkeypatch):
    monkeypatch.setattr("yarn_env.simulator.threads.ENVS_WORTH_A_THREAD", 1)
    monkeypatch.setattr("joblib.cpu_count", lambda: 32)


def digest_of_steps(envs, steps=1500):
    digest = hashlib.sha256()
    for _ in range(steps):
        observations, *outcome, info = envs.step(envs.builtin_action())
        for array in (*observations.values(), *outcome, info["action"], info["elapsed_s"]):
            digest.update(array)
    return digest.hexdigest()


def started(threads):
    envs = YarnVectorEnv(17, scenario="small", jobs=10, threads=threads)
    envs.reset(seed=0)
    return envs


@pytest.mark.parametrize("threads", [2, 3, 17])
def test_threads_change_nothing(threads):
    assert digest_of_steps(started(threads)) == digest_of_steps(started(1))


def test_a_pickled_batch_goes_on_with_its_threads():
    envs = started(2)
    digest_of_steps(envs, 50)

    assert digest_of_steps(pickle.loads(pickle.dumps(envs))) == digest_of_steps(envs)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_child_that_was_forked_while_helpers_were_busy_steps_and_rolls_out():
    envs, context = started(2), multiprocessing.get_context("fork")
    results = context.Queue()

    def go_on():
        return digest_of_steps(envs), envs.rollout().tolist()

    digest_of_steps(envs, 50)
    child = context.Process(target=lambda: results.put(go_on()), daemon=True)
    child.start()

    assert results.get(timeout=120) == go_on()
    child.join()


def test_ctrl_c_in_a_rollout_stops_the_other_threads_too(monkeypatch):
    envs, rollout = YarnVectorEnv(40, threads=2), Simulator.rollout
    envs.reset(seed=0)

    def interrupted(simulator, out, row, e, horizon_s):
        if e == 0:
            raise KeyboardInterrupt
        rollout(simulator, out, row, e, horizon_s)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Simulator, "rollout", interrupted)
        envs.rollout()

    assert envs.metrics(39)["finished_jobs"] == 0
    envs.rollout()
    assert {metrics["unfinished_jobs"] for metrics in envs.metrics()} == {0}
