"""Where a rule has a general form, which is checked against Hadoop, and a kernel, they agree."""

import itertools

import numpy as np
import pytest

import scenes as s
from invariants import world_of
from yarn_env import admission
from yarn_env.components.convert import size_of
from yarn_env.core.rm import fit
from yarn_env.core.state import codes
from yarn_env.core.state.world import World
from yarn_env.env import YarnEnv
from yarn_env.resources import Quantity, Resource

CALCULATORS = {
    False: admission.DefaultResourceCalculator(),
    True: admission.DominantResourceCalculator(),
}
AMOUNTS = list(itertools.product((0, 1024, 3072, 8192), (0, 1, 5)))


@pytest.mark.parametrize("dominant", CALCULATORS)
def test_the_kernels_fit_as_the_calculators_do(dominant):
    w = World.of(nodes=1, custom_types=int(dominant))
    w.rehouse({"admitted": 1, "admitted_resources": 1, "node_resources": 1})
    w.config.dominant, w.config.custom_types = dominant, int(dominant)

    for ask, room, asked, has in itertools.product(AMOUNTS, AMOUNTS, (0, 2), (0, 2)):
        w.admitted[0]["granted"] = size_of(w, Resource(*ask))
        w.scheduler_nodes[0]["unallocated"] = size_of(w, Resource(*room))
        w.admitted_resources[0], w.node_resources[0] = asked, has
        sizes = Resource(*ask, {"gpu": Quantity(asked)}), Resource(*room, {"gpu": Quantity(has)})
        assert fit.fits_now(w, 0, 0) == CALCULATORS[dominant].fits_in(*sizes)


@pytest.mark.parametrize("dominant", CALCULATORS)
def test_a_larger_dominant_share_is_larger_to_the_calculators(dominant):
    w, cluster = World.of(), Resource(16384, 12)
    w.config.dominant = dominant

    for pair in itertools.product(itertools.starmap(Resource, AMOUNTS), repeat=2):
        left, right = (fit.dominant_share(w, size_of(w, x), size_of(w, cluster)) for x in pair)
        if left != right:  # the dominant calculator goes on to the next share
            assert np.sign(left - right) == CALCULATORS[dominant].compare(cluster, *pair)


def test_the_scheduler_counts_an_ask_exactly_when_hadoop_would_see_a_pending_request():
    env, answers = YarnEnv(scenario="small", settings={s.AM_SHARE: 0.5}), set()
    env.reset(seed=0)

    while not env.terminated:
        w = world_of(env)
        asks = w.arrays["asks"][: w.run.asks.touched]
        asks = asks[(asks["app"] != codes.NONE) & ~asks["opportunistic"]]
        asks = asks[w.arrays["apps"]["state"][asks["app"]] != codes.APP_WAITING]
        sizes = w.arrays["admitted"]["granted"][asks["admitted"]]
        pending = Resource(
            *(int(sizes[unit] @ asks["outstanding"]) for unit in ("memory_mb", "vcores"))
        )
        answer = admission.has_pending_resource_request(
            CALCULATORS[True], {"": pending}, "", Resource(1 << 20, 256)
        )
        assert answer == (w.scheduler.submitted > 0)
        answers.add(answer)
        env.rollout(1)
    assert answers == {False, True}
