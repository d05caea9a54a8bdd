"""State is safe to extend: what is left out is an error, and the observation only reads."""

import numpy as np
import pytest

from invariants import mixed_options
from scenes import random_action
from yarn_env.core.state import inputs
from yarn_env.core.state.lifetimes import cleared, declarations
from yarn_env.core.state.world import SHARED_TABLES
from yarn_env.env import YarnEnv
from yarn_env.jit.rows import Table
from yarn_env.jit.tables import Block


def test_a_table_that_declares_no_length_is_an_error():
    class Forgetful(Block):
        declared: Table[int] = cleared("nodes")
        forgotten: Table[int]

    with pytest.raises(TypeError, match="forgotten"):
        declarations(Forgetful, "cleared")


def test_a_field_of_the_configuration_that_nothing_fills_is_an_error(monkeypatch):
    monkeypatch.setitem(inputs.Config.__annotations__, "forgotten_ms", int)

    with pytest.raises(TypeError, match="forgotten_ms"):
        YarnEnv(nodes=11, jobs=11)


def test_a_shared_table_that_nothing_supplies_is_an_error(monkeypatch):
    monkeypatch.setattr("yarn_env.episode.SHARED_TABLES", SHARED_TABLES | {"forgotten"})

    with pytest.raises(TypeError, match="forgotten"):
        YarnEnv(scenario="small").reset(seed=0)


@pytest.mark.parametrize("seed", range(8))
def test_observing_changes_no_table_and_gives_the_same_again(seed):
    env, rng = YarnEnv(**mixed_options(seed)), np.random.default_rng(seed)
    seen, _ = env.reset(seed=seed)

    for _ in range(200):
        if env.terminated:
            break
        before = env.snapshot().content
        again = env.observation()
        assert env.snapshot().content == before
        assert all(np.array_equal(again[key], seen[key]) for key in seen)
        seen = env.step(random_action(env, rng))[0]
