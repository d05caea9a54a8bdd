"""One environment's state: it loads an episode, grows its tables, and takes snapshots."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from yarn_env.core.state.world import ASK_TABLES, CONTAINER_TABLES, OWN_TABLES, World
from yarn_env.episode import Episode

_FEWEST_ROWS = 128


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """A moment of an episode. It can be restored any number of times, and pickled."""

    episode: Episode
    rows: dict[str, int]  # of each table
    content: bytes
    size_bytes: int
    status: int
    kernels: str  # the digest of the code whose tables these are


class RunningEpisode:
    def __init__(self) -> None:
        self.world = World()
        self.loaded: Episode | None = None
        # One run of memory suits the processor's caches, and is cleared or copied in one go.
        self._memory = np.zeros(0, np.uint8)
        self._rows = {name: len(self.world.arrays[name]) for name in OWN_TABLES}
        self._fixed_bytes = 0

    @property
    def episode(self) -> Episode:
        assert self.loaded
        return self.loaded

    def _resize(self, rows: dict[str, int]) -> None:
        rows = self._rows | rows
        if rows != self._rows:
            self._rows, self._memory = rows, self.world.rehouse(rows)
            first_grown = self.world.arrays[CONTAINER_TABLES[0]]
            self._fixed_bytes = first_grown.ctypes.data - self._memory.ctypes.data

    def _attach(self, episode: Episode) -> None:
        self.loaded = episode
        self.world.attach_all(episode.setup.tables)
        self.world.attach_all(episode.tables)

    def load(self, episode: Episode, random: int) -> None:
        """Make ready for the episode's start. Grown tables keep their size."""
        self._attach(episode)
        self._memory[: self._fixed_bytes] = 0
        self.make_room()
        self.world.run.random = random

    def switch(self, episode: Episode) -> None:
        """Go on with another workload, which agrees with this one on all that has been seen."""
        self._attach(episode)
        self.make_room()

    def make_room(self) -> None:
        """Grow the tables until no single event can overrun one."""
        w = self.world
        run, plan, config = w.run, w.totals, w.config
        nodes, nodes_used = (self.episode.setup.state_rows[n] for n in ("nodes", "best_nodes"))

        def enough(length: int, used: int, spare: int) -> int:
            return length if used + spare <= length else int(2 * used + spare + spare // 4)

        def pool(table: Any, rows: Any, spare: int, likely: int) -> int:
            # Episodes differ a little, and that alone should not move the tables.
            length = len(table) if 2 * len(table) > likely else int(likely + spare)
            return enough(max(length, _FEWEST_ROWS), int(rows.touched), spare)

        containers = pool(
            w.containers, run.containers, plan.spare_containers, plan.likely_containers
        )
        asks = pool(w.asks, run.asks, plan.spare_asks, 2 * plan.likely_apps)
        apps = pool(w.apps, run.apps, 1, plan.likely_apps)
        # An event posts, or logs, a few things at most for each container, node, job and ask.
        burst = 3 * containers + nodes + 2 * apps + asks + 16
        rejections = containers + asks if len(w.constraint_steps) or len(w.admitted_tags) else 0
        log = burst if config.event_log else 0
        events = enough(len(w.due), int(run.events), burst)
        rows = self.episode.setup.state_rows | {
            "locations": enough(len(w.locations), 0, 2 * plan.most_hosts),
            "parents_left": enough(len(w.parents_left), 0, len(w.stages)),
            "ended_ms": enough(len(w.ended_ms), 0, len(w.jobs)),
            **dict.fromkeys(CONTAINER_TABLES, containers),
            **dict.fromkeys(ASK_TABLES, asks),
            "apps": apps,
            "app_links": apps,
            "blacklists": apps * int(config.blacklist_words),
            "app_nodes": apps * nodes_used if config.distributed else 0,
            "due": events,
            "events": events,
            "log": enough(len(w.log), int(run.log_entries), log),
            "rejections": enough(len(w.rejections), int(run.rejections), rejections),
        }
        self._resize(rows)
        run = w.run  # it may have moved
        run.containers.limit = containers - plan.spare_containers
        run.asks.limit, run.apps.limit = asks - plan.spare_asks, apps - 1
        run.events_limit = events - burst
        run.log_limit = rows["log"] - log
        run.rejections_limit = rows["rejections"] - rejections

    def snapshot(self, status: int, kernels: str) -> Snapshot:
        content = self._memory.tobytes()
        return Snapshot(self.episode, self._rows, content, len(content), status, kernels)

    def restore(self, snapshot: Snapshot) -> None:
        if snapshot.episode is not self.loaded:
            self._attach(snapshot.episode)
        self._resize(snapshot.rows)
        self._memory.data[:] = snapshot.content
