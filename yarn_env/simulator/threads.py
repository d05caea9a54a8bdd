"""The threads that share a batch's work."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any

from yarn_env.core.engine.entry import HELP
from yarn_env.jit.tables import KERNELS_CAN_RAISE
from yarn_env.simulator.simulator import Simulator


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
        if KERNELS_CAN_RAISE:
            return  # a helper might leave its claim undone, and the caller waiting for it
        pool, simulator = self._pool(), self._simulator
        for part in range(1, simulator.threads):
            if part not in self._helping or self._helping[part].done():
                self._helping[part] = pool.submit(self._help, part)

    def _help(self, part: int) -> None:
        self._simulator.play(self._simulator.batch.handle, 0, 0, HELP, part)

    def each(self, work: Callable[[int], object]) -> None:
        """Call `work` for every environment."""
        simulator = self._simulator

        def run(first: int, end: int) -> None:
            for e in range(first, end):
                if not simulator.is_stopping:
                    work(e)

        own, *rest = pairwise(simulator.bounds)
        others = [self._pool().submit(run, *bounds) for bounds in rest]
        try:
            run(*own)
            for other in others:
                other.result()
        finally:
            # No thread may play on while the caller handles an error, or Ctrl-C.
            simulator.is_stopping = True
            try:
                wait(others)
            finally:
                simulator.is_stopping = False

    def close(self) -> None:
        if self._process == os.getpid():
            self._process = 0
            self._executor.shutdown()
