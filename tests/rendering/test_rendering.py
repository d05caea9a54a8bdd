import copy
import pickle
import subprocess
import sys

import gymnasium as gym
import matplotlib
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import ImageColor

import yarn_env
from scenes import AM_SHARE, PAUSE, guaranteed, opportunistic, scene
from yarn_env.env import YarnEnv
from yarn_env.rendering import picture
from yarn_env.rendering.scene import Kind

matplotlib.use("agg")

SHARE = {AM_SHARE: 1}  # so that a second job can start on a small cluster


def make(mode, **options):
    return gym.make(yarn_env.ENV_ID, render_mode=mode, **{"scenario": "small", **options}).unwrapped


def rendered(env, mode):
    env.render_mode = mode
    return env.render()


def line_of(node, env):
    lines = rendered(env, "ansi").splitlines()
    return next(line.strip() for line in lines if f" {node} " in line and "|" in line)


def pixels(frame, colour):
    """Count a colour among the bars, leaving out the heading and the legend."""
    return int((frame[76:-36] == ImageColor.getrgb(colour)).all(axis=2).sum())


def at_a_reclaim(folder, **options):
    """Of eight vcores, two masters have one each, and six opportunistic tasks the rest."""
    rows = opportunistic("batch", 1000, count=9), guaranteed("urgent", 50, submit_s=30)
    env = scene(folder, *rows, vcores=8, control="reclaim", settings={**SHARE, **options})
    env.step(env.builtin_action())  # the first is for the second job's master
    return env


def test_text_shows_what_runs_what_waits_and_the_reclaim(tmp_path):
    env = at_a_reclaim(tmp_path)

    _, question, victims, *_ = rendered(env, "ansi").splitlines()

    assert line_of("node-0", env) == "*  node-0  |AAAAAAAAoooooooooooooooooooooooo| Qqqq"
    assert question == (
        "Reclaim 1,024 MB and 1 vcore for urgent on node-0. Hadoop would stop victim 17."
    )
    assert victims.count("(") == env.action_masks().sum() == 6


def test_a_paused_container_leaves_the_bar_and_waits(tmp_path):
    assert line_of("node-0", at_a_reclaim(tmp_path, **{PAUSE: True})).endswith("o| Qpqq")


def test_text_gives_each_legal_node_its_action_and_shows_a_placement_on_its_way(tmp_path):
    env = scene(tmp_path, opportunistic("batch", 100, count=5), nodes=3)

    env.step(2)

    builtin = env.builtin_action()
    assert line_of("node-2", env).endswith("| >")
    assert [line_of(f"node-{n}", env).split()[0] for n in range(3)] == [
        f"{'*' * (n == builtin)}{n}" for n in range(3)
    ]
    assert f"for batch. Hadoop would pick node-{builtin}." in rendered(env, "ansi")


def test_a_bar_measures_the_fuller_resource(tmp_path):
    rows = opportunistic("wide", 100, memory_mb=7168), opportunistic("late", 1, submit_s=50)
    env = scene(tmp_path, *rows, settings=SHARE)

    env.rollout(horizon_s=20)

    # Three of four vcores are taken, but only 9 of 16 GB.
    assert "|AAAAAAAAAAAAAAAAoooooooo........|" in line_of("node-0", env)


def test_the_pictures_areas_are_in_proportion_and_hadoops_victim_stands_out(tmp_path):
    frame = rendered(at_a_reclaim(tmp_path), "rgb_array")

    areas = {kind: pixels(frame, picture.COLOURS[kind]) for kind in Kind}

    assert areas[Kind.OPPORTUNISTIC] / areas[Kind.MASTER] == pytest.approx(5 / 2, rel=0.1)
    assert areas[Kind.QUEUED] / areas[Kind.QUEUED_GUARANTEED] == pytest.approx(3, rel=0.1)
    assert pixels(frame, picture.BUILTIN) > areas[Kind.MASTER] / 2
    assert areas[Kind.GUARANTEED] == areas[Kind.PAUSED] == 0


@pytest.mark.parametrize("nodes", [1, 25, 64, 65, 1280, 3000])
def test_a_cluster_of_any_size_fits_one_frame_and_one_screen_of_text(nodes):
    env = make("rgb_array", nodes=nodes, jobs=max(nodes // 4, 20))
    env.reset(seed=0)
    while not (env.state()["containers"].hidden_ran_s > 1).any():
        env.rollout(horizon_s=2)

    frame, text = env.render(), rendered(env, "ansi")

    assert frame.shape == (picture.HEIGHT, picture.WIDTH, 3) and frame.dtype == np.uint8
    assert pixels(frame, picture.COLOURS[Kind.MASTER]) > 0
    assert len(text.splitlines()) <= 40
    assert (f"mean of {nodes:,}" in text) == (nodes > 32)
    legal = env.state()["actions"]
    assert all(f" node-{node} " in text for node in legal.node[legal.legal])


def test_a_node_that_has_left_says_so(tmp_path):
    changes = [{"at_s": 1, "node": "node-1", "kind": "leave"}]

    env = scene(tmp_path, opportunistic("job", 5), nodes=3, node_changes=changes)
    env.rollout()

    assert line_of("node-1", env).endswith("absent")


def test_a_long_name_or_one_with_control_characters_stays_on_its_line(tmp_path):
    env = scene(tmp_path, opportunistic("red\x1b[31m" + "x" * 200, 5))

    question = rendered(env, "ansi").splitlines()[1]

    assert question.isprintable() and len(question) < 100 and "red" in question


def test_rendering_every_kind_of_state_changes_nothing():
    watched, alone = (make("ansi", scenario="full-stack", jobs=60) for _ in range(2))
    watched.reset(seed=0)
    alone.reset(seed=0)

    while not alone.terminated:
        assert watched.rollout(horizon_s=40) == alone.rollout(horizon_s=40)
        assert np.array_equal(rendered(watched, "rgb_array"), watched.render())
        text = rendered(watched, "ansi")

    assert "No decision is pending" in text
    assert watched.metrics() == alone.metrics()


@pytest.fixture
def screen(monkeypatch):
    """Let Matplotlib's off-screen canvas stand in for a window."""
    monkeypatch.setattr(FigureCanvasAgg, "required_interactive_framework", "headless")
    monkeypatch.setattr(FigureCanvasAgg.manager_class, "show", lambda self: None)
    monkeypatch.setitem(YarnEnv.metadata, "render_fps", 1000)


def test_a_window_follows_each_step_of_the_same_episode_until_it_is_closed(screen):
    watched, filmed = make("human", jobs=2), make("rgb_array", jobs=2)
    assert data_equivalence(watched.reset(seed=0), filmed.reset(seed=0), exact=True)
    figure = pyplot.gcf()
    (image,) = figure.axes[0].images

    for action in (0, 32, 16):
        assert data_equivalence(watched.step(action), filmed.step(action), exact=True)
        assert np.array_equal(image.get_array(), filmed.render())
    last = filmed.render()
    pyplot.close(figure)  # as its user would
    watched.step(1)

    assert np.array_equal(image.get_array(), last)
    assert pickle.loads(pickle.dumps(watched)).time_s == copy.deepcopy(watched).time_s


def test_closing_the_environment_closes_its_window(screen):
    before = pyplot.get_fignums()

    with make("human") as env:
        env.reset(seed=0)
        assert len(pyplot.get_fignums()) == len(before) + 1

    assert pyplot.get_fignums() == before


def test_with_no_screen_human_mode_says_so_once_and_plays_on(caplog):
    env = make("human")

    env.reset(seed=0)
    env.step(env.builtin_action())

    assert caplog.text.count("has no window") == 1


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_accepts_every_mode():
    env = make("rgb_array")

    check_env(env)

    assert set(env.metadata["render_modes"]) == {"rgb_array", "human", "ansi"}


def test_rendering_needs_a_mode_and_a_reset():
    with pytest.raises(ResetNeeded):
        make("ansi").render()
    with pytest.warns(UserWarning, match="needs a render_mode"):
        assert make(None).render() is None


def test_text_needs_no_drawing_library():
    code = (
        "import sys, gymnasium; env = gymnasium.make('yarn_env:YarnScheduling-v0', render_mode="
        "'ansi'); env.reset(); env.render(); print({'PIL', 'matplotlib'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
