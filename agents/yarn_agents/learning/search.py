"""Black-box search for a policy's parameters, with every candidate on the same episode."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from yarn_agents.batches import Array, CompiledPolicy
from yarn_env.env import YarnEnv
from yarn_env.resolution import Resolved

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import cma

# A candidate that takes this many times the centre's steps is bad, and slow to play.
PATIENCE = 1.6
# The share of a generation's advice that the mean follows. The rest would mostly be noise.
LEARNING_RATE = 0.5


def race(
    centre: CompiledPolicy,
    candidates: Sequence[CompiledPolicy],
    scenario: Resolved,
    seed: int,
    threads: int,
) -> tuple[Array, int]:
    """Return each candidate's cost on one episode, and the number of steps in all.

    A cost is minus the return. A candidate that is given up costs as much as the worst.
    """
    first = YarnEnv(scenario=scenario)
    first.reset(seed=seed)
    start = first.snapshot()
    worst = -first.play(centre.act, centre.parameters)
    centre_steps = max(first.metrics()["decisions"], 1)

    def run(policy: CompiledPolicy) -> tuple[float, int]:
        env = YarnEnv(scenario=scenario)
        env.restore(start)
        cost = -env.play(policy.act, policy.parameters, int(PATIENCE * centre_steps))
        return cost if env.terminated or env.truncated else np.nan, env.metrics()["decisions"]

    costs, steps = np.array(on_threads(run, candidates, threads)).T
    worst = np.nanmax([worst, *costs])
    return np.nan_to_num(costs, nan=worst), centre_steps + int(steps.sum())


def on_threads(work: Callable[[Any], Any], items: Sequence[Any], threads: int) -> list[Any]:
    """Episodes release the GIL. joblib's threads, unlike Python's pool's, yield to Ctrl-C."""
    return Parallel(threads, backend="threading")(delayed(work)(item) for item in items)


class Search:
    """Separable CMA-ES, set up for costs that are mostly noise.

    Candidates come in mirrored pairs. Their spread adapts by coordinate but keeps its overall size,
    because a smaller one would drown in the noise. `average` smooths the mean's random walk.
    """

    def __init__(self, mean: Array, spread: Array, population: int, seed: int) -> None:
        rng = np.random.default_rng(seed)

        def mirrored(count: int, size: int) -> Array:
            half = rng.standard_normal((count // 2, size))
            return np.vstack([half, -half])

        options: dict[str, Any] = {"CMA_stds": spread, "CMA_diagonal": True, "AdaptSigma": False}
        options |= {"popsize": population, "CMA_mirrors": 0, "randn": mirrored, "seed": np.nan}
        options |= {"CMA_cmean": LEARNING_RATE}
        self._strategy = cma.CMAEvolutionStrategy(mean, 1.0, options | {"verbose": -9})
        self._size = np.log(spread).mean()
        self.average = np.array(mean, np.float64)

    @property
    def mean(self) -> Array:
        return self._strategy.mean

    @property
    def spread(self) -> Array:
        return self._strategy.stds

    def ask(self) -> list[Array]:
        return self._strategy.ask()

    def tell(self, points: list[Array], costs: Array, generation: int) -> None:
        self._strategy.tell(points, costs.tolist())
        self._strategy.sigma *= np.exp(self._size - np.log(self.spread).mean())
        # The average reaches back over about the last quarter of the generations.
        self.average += 4 / (generation + 4) * (self.mean - self.average)
