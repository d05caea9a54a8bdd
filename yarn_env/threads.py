"""The threads that share a batch's work."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any

import numba

from yarn_env.core.entry import HELP
from yarn_env.core.tables import COMPILED
from yarn_env.simulator import Simulator

# A kernel that can raise might leave a helper's part undone, and the caller waiting for it.
_KERNELS_CAN_RAISE = not COMPILED or numba.config.BOUNDSCHECK


class Threads:
    """The caller's thread, and a helper for each further part of the simulator's batch."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._process = 0

    def _pool(self) -> ThreadPoolExecutor:
        # A forked child has none of its parent's threads.
        if self._process != os.getpid():
            self._process = os.getpid()
            self._executor = ThreadPoolExecutor(self._simulator.threads - 1)
            self._helping: dict[int, Future[Any]] = {}
        return self._executor

    def rouse(self) -> None:
        """Send each helper that has tired of waiting back to look for steps."""
        pool, simulator = self._pool(), self._simulator
        for part in range(1, 1 if _KERNELS_CAN_RAISE else simulator.threads):
            if part not in self._helping or self._helping[part].done():
                self._helping[part] = pool.submit(self._help, part)

    def _help(self, part: int) -> None:
        self._simulator.play(self._simulator.batch.handle, 0, 0, HELP, part)

    def each(self, work: Callable[[int], object]) -> None:
        """Call `work` for every environment."""

        def run(first: int, end: int) -> None:
            for e in range(first, end):
                work(e)

        own, *rest = pairwise(self._simulator.bounds)
        others = [self._pool().submit(run, *bounds) for bounds in rest]
        try:
            run(*own)
        finally:
            wait(others)  # no thread may write on while the caller handles an error
        for other in others:
            other.result()
