import os
import sys
import threading

import gymnasium as gym
import joblib
import numpy as np
import pytest

from yarn_agents import PerEpisode, compare, get_policy
from yarn_env import ENV_ID, InputError
from yarn_env.scenario.settings import names

SMALL = {"scenario": "small", "jobs": 15, "episodes": 3}


def first_legal(observations):
    return observations["action_mask"].argmax(axis=1)


def jct_s(result, name):
    return result["policies"][name]["jct_s"]


def test_scores_are_those_of_the_test_splits_episodes():
    env = gym.make(ENV_ID, scenario="small", jobs=15, split="test").unwrapped
    returns = []
    for seed in (7, 8, 9):
        env.reset(seed=seed)
        returns.append(env.rollout())

    result = compare("least-loaded", seed=7, **SMALL)

    assert jct_s(result, "least-loaded")["mean"] == pytest.approx(-np.mean(returns))


def test_hadoops_rule_scores_the_same_in_the_kernel_in_a_batch_and_one_episode_at_a_time():
    alone = PerEpisode(lambda env: lambda _: env.unwrapped.builtin_action())
    policies = {"batch": get_policy("least-loaded"), "alone": alone, "kernel": "least-loaded"}

    result = compare(policies, **SMALL)

    assert result["baseline"] == "kernel"
    assert jct_s(result, "batch") == jct_s(result, "alone") == jct_s(result, "kernel")
    assert result["speedups"]["batch"]["kernel"] == {"mean": 1, "low": 1, "high": 1}


def test_a_speedup_is_the_baselines_time_over_the_policys():
    result = compare(["random", "opportunistic-off"], baseline="opportunistic-off", **SMALL)

    ratio = jct_s(result, "opportunistic-off")["mean"] / jct_s(result, "random")["mean"]
    assert result.speedup("random")["mean"] == pytest.approx(ratio)
    assert f"{ratio:.2f}x" in str(result)


def test_results_do_not_depend_on_the_number_of_workers():
    policies = {"hadoop": "least-loaded", "random": "random", "mine": lambda o: first_legal(o)}
    options = {"scenario": "small", "jobs": 5, "episodes": 20}

    assert compare(policies, workers=1, **options) == compare(policies, workers=2, **options)


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs a second process")
def test_trouble_in_a_worker_process_is_explained():
    class Unloadable:
        __call__ = staticmethod(first_legal)

        def __reduce__(self):
            return int, ("not a number",)

    lock = threading.Lock()
    options = {"scenario": "small", "jobs": 2, "episodes": 20, "workers": 2}

    with pytest.raises(InputError, match="cannot be copied"):
        compare({"locked": lambda o: lock and first_legal(o)}, **options)
    with pytest.raises(InputError, match="cannot be copied"):
        compare({"unloadable": Unloadable()}, **options)
    with pytest.raises(InputError, match="worker process died"):
        compare({"fatal": lambda o: os._exit(1)}, **options)


def test_a_progress_bar_leaves_a_policys_prints_on_standard_output(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")

    compare({"chatty": lambda o: print("thinking") or first_legal(o)}, **SMALL)

    out, err = capsys.readouterr()
    assert "thinking" in out and "Playing episodes" in err


def test_a_setting_after_the_name_holds_for_that_contender_alone():
    changed = f"short=least-loaded@{names.QUEUE_LENGTH}=1"

    both = compare(["least-loaded", changed], **SMALL)
    alone = compare("least-loaded", settings={names.QUEUE_LENGTH: 1}, **SMALL)

    assert jct_s(both, "short") == jct_s(alone, "least-loaded") != jct_s(both, "least-loaded")


def test_a_contender_can_be_limited_to_one_kind_of_decision():
    result = compare(["random", "random@control=reclaim"], **SMALL)

    both, reclaim = (row["decisions"]["mean"] for row in result["policies"].values())
    assert reclaim < both / 2


def test_with_the_feature_off_nothing_is_killed_but_jobs_keep_their_class():
    on, off = compare(["least-loaded", "opportunistic-off"], **SMALL)["policies"].values()

    assert off["kills"]["mean"] == 0 < on["kills"]["mean"]
    assert "opportunistic_jct_s" in off


def test_a_recurrent_policy_is_reset_before_each_batch_and_keeps_its_rows():
    class Recurrent:
        def __init__(self):
            self.batches = []

        def reset(self, seeds):
            self.batches.append(list(seeds))

        def __call__(self, observations):
            assert len(observations["nodes"]) == len(self.batches[-1])
            return first_legal(observations)

    policy = Recurrent()
    compare({"mine": policy}, scenario="small", jobs=2, episodes=18)

    assert policy.batches == [list(range(9)), list(range(9, 18))]


def test_wrappers_change_what_a_policy_sees_but_not_how_it_is_scored():
    def only_the_mask(env):
        space = env.observation_space["action_mask"]
        return gym.wrappers.TransformObservation(env, lambda o: o["action_mask"], space)

    wrappers = [only_the_mask, lambda env: gym.wrappers.TransformReward(env, lambda _: 0.0)]
    wrapped = PerEpisode(lambda env: np.argmax, wrappers)

    result = compare({"wrapped": wrapped, "bare": first_legal}, **SMALL)

    assert jct_s(result, "wrapped") == jct_s(result, "bare")


def test_a_list_of_policies_is_several_runs_of_one_method():
    runs = [first_legal, get_policy("fit-or-hold")]

    result = compare({"method": runs, "a": runs[0], "b": runs[1]}, **SMALL)

    means = [jct_s(result, "a")["mean"], jct_s(result, "b")["mean"]]
    assert result["runs"]["method"]["jct_s"] == pytest.approx(means)
    assert jct_s(result, "method")["mean"] == pytest.approx(np.mean(means))
    assert "2 training runs" in str(result)


def test_a_truncated_contender_gets_no_ratio():
    cut_short = PerEpisode(
        lambda env: lambda _: env.unwrapped.builtin_action(),
        [lambda env: gym.wrappers.TimeLimit(env, 5)],
    )

    result = compare({"least-loaded": "least-loaded", "stuck": cut_short}, **SMALL)

    assert result["speedups"] == {"least-loaded": {}, "stuck": {}}
    assert any("lower bounds" in note for note in result["notes"])


def test_contenders_that_finish_different_jobs_get_no_ratio(write_trace):
    trace = write_trace(
        "job,submit_s,duration_s,memory_mb,execution_type",
        "light,0,10,1024,guaranteed",
        "heavy,0,10,8192,guaranteed",
    )
    strict = "strict=least-loaded@yarn.scheduler.maximum-allocation-mb=4096"

    result = compare(["least-loaded", strict], trace=trace, nodes=2)

    assert result.speedup("strict") is None
    assert list(result["rejected"]["strict"].values()) == [["heavy"]]
    assert any("finished different jobs" in note for note in result["notes"])
    assert "Under strict only, heavy" in str(result)


def test_masked_actions_are_reported():
    result = compare({"last": lambda o: np.full(len(o["nodes"]), 32)}, **SMALL)

    assert any("masked action" in note for note in result["notes"])


def test_a_whole_trace_is_replayed_fewer_times_than_windows_of_it(write_trace):
    trace = write_trace("job,submit_s,duration_s", *(f"j{i},{i},5" for i in range(60)))

    assert compare("least-loaded", trace=trace)["episodes"] == 10
    assert compare("least-loaded", trace=trace, jobs=5)["episodes"] == 30


@pytest.mark.parametrize(
    ("policies", "options", "message"),
    [
        ("least-laoded", {}, "Did you mean least-loaded"),
        ("runs/none", {}, "runs/none: no such run folder"),
        ("no_such_module:policy", {}, "cannot import no_such_module:policy"),
        ("math:pi", {}, "math:pi is a float, not a policy"),
        ("random,pretrained", {}, "put spaces between"),
        ("random@fast", {}, "expected KEY=VALUE"),
        ("random@nodes-used=3", {}, "random@nodes-used=3: .*allocation.nodes-used"),
        (["random", "random"], {}, "2 policies are called random"),
        ([], {}, "no policy"),
        ({"mine": 3}, {}, "mine is a"),
        ({"mine": lambda o: (first_legal(o), None)}, {}, "return its first item"),
        ({"mine": lambda o: 0}, {}, "mine: .*shape"),
        ({"mine": lambda o: np.full(3, 99)}, {}, "mine: .*99"),
        ({"mine": lambda o: o["typo"]}, {}, r"mine: the policy failed at .*test_compare.py:\d+"),
        ("random", {"episodes": 0}, "episodes must be"),
        ("random", {"episodes": 2.5}, "episodes must be"),
        ("random", {"seed": -1}, "seed must be"),
        ("random", {"workers": 0}, "workers must be"),
        ("random", {"baseline": "other"}, "'other' is not among"),
        ("random", {"scenario": ["small", "large"]}, "one scenario"),
        ("random", {"node": 3}, "did you mean 'nodes'"),
    ],
)
def test_bad_input_is_named(policies, options, message):
    with pytest.raises(InputError, match=message):
        compare(policies, **SMALL | options)


def test_settings_alone_are_not_offered_as_a_policy():
    with pytest.raises(InputError, match="Hadoop settings, not a policy"):
        get_policy("opportunistic-off")


@pytest.mark.parametrize(
    ("arguments", "message"), [([3], "name or a folder"), (["random", -1], "seed")]
)
def test_get_policy_names_a_bad_argument(arguments, message):
    with pytest.raises(InputError, match=message):
        get_policy(*arguments)


def test_a_speedup_of_someone_who_did_not_play_lists_those_who_did():
    with pytest.raises(InputError, match="'randon' is not among the policies: random"):
        compare("random", **SMALL).speedup("randon")
