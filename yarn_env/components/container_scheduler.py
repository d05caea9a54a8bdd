"""One node's ContainerScheduler."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from yarn_env.components.convert import read_settings, rows_of, size_of
from yarn_env.core.nm import container_scheduler as kernels
from yarn_env.core.state import codes
from yarn_env.core.state.lifetimes import Counts
from yarn_env.core.state.linked_lists import Chain, Link
from yarn_env.core.state.sizes import copy_size
from yarn_env.core.state.world import POOLED_TABLES, World
from yarn_env.episode.config import component_config
from yarn_env.errors import InputError
from yarn_env.jit.rows import Table
from yarn_env.resources import Resource
from yarn_env.scenario.settings import Settings

ActionKind = Literal["launch", "pause", "kill", "shed", "refuse"]
RecoveredStatus = Literal["requested", "queued", "launched", "paused", "completed"]

_NODE = 0
_STOPS: dict[int, ActionKind] = {
    codes.LOG_PAUSE: "pause",
    codes.LOG_KILL: "kill",
    codes.LOG_SHED: "shed",
    codes.LOG_REFUSE: "refuse",
}


class Action(NamedTuple):
    """What the scheduler tells a container to do. `launch` also resumes a paused one."""

    kind: ActionKind
    container: str
    exit_status: int | None = None  # for the three ways to kill: `kill`, `shed` and `refuse`


class Utilization(NamedTuple):
    memory_mb: int
    vmem_mb: int
    vcores: int


class OpportunisticContainersStatus(NamedTuple):
    wait_queue_length: int
    queued_opportunistic: int
    running_opportunistic: int
    opportunistic_memory_gb: int
    opportunistic_vcores: int
    queue_capacity: int
    estimated_wait_ms: int = 0  # Hadoop never fills it in


class ContainerScheduler:
    """Queues, starts, preempts and sheds the containers of a node with this `capacity`.

    `settings` maps Hadoop's property names to values. Each event returns the actions that it
    causes, in order. You play the executor: a victim holds its resources until you report it
    `completed` or `paused`.
    """

    def __init__(
        self, capacity: Resource, settings: Mapping[str, object] | Settings | None = None
    ) -> None:
        self._world = World.of(nodes=1)
        self._world.attach("config", component_config(read_settings(settings), 1))
        self._world.config.event_log = True  # kills and pauses are read from the log
        self._world.reclaim.target = codes.NONE
        self._node = self._world.nodes[_NODE]
        self._rows: dict[str, int] = {}
        self._names: list[str] = []
        self._free_rows: list[int] = []
        self._recovered: set[str] = set()
        self.set_capacity(capacity)

    def set_capacity(self, capacity: Resource) -> None:
        """Change the node's size. Nothing starts or stops until the next event."""
        copy_size(self._node.total, size_of(self._world, capacity))

    def schedule(self, name: str, size: Resource, *, opportunistic: bool = False) -> list[Action]:
        """A new container arrives."""
        kernels.schedule_container(self._world, self._add(name, size, opportunistic))
        return self._settle()

    def completed(self, name: str) -> list[Action]:
        """A container has ended, whether it ran, was killed or only waited."""
        row = self._row(name)
        self._world.containers[row].state = codes.ENDED
        kernels.release(self._world, row)
        self._free_rows.append(self._rows.pop(name))
        self._recovered.discard(name)
        return self._settle()

    def paused(self, name: str) -> list[Action]:
        """A running container has paused."""
        row = self._row(name)
        if not self._world.containers[row].in_running_set:
            raise InputError(f"container {name!r} cannot pause, because it is not running")
        self._world.containers[row].state = codes.PAUSED
        kernels.release(self._world, row)
        return self._settle()

    def resize(self, name: str, size: Resource) -> list[Action]:
        kernels.resize(self._world, self._row(name), size_of(self._world, size))
        return self._settle()

    def promote(self, name: str) -> list[Action]:
        kernels.change_type(self._world, self._row(name), False)
        return self._settle()

    def demote(self, name: str) -> list[Action]:
        kernels.change_type(self._world, self._row(name), True)
        return self._settle()

    def update_queuing_limit(self, max_queue_length: int) -> list[Action]:
        """Take the limit from a heartbeat response, and shed down to it. -1 is no limit."""
        if kernels.update_queuing_limit(self._world, _NODE, max_queue_length):
            kernels.shed(self._world, _NODE)
        return self._settle()

    def recover(
        self, name: str, size: Resource, status: RecoveredStatus, *, opportunistic: bool = False
    ) -> None:
        """Take back a container that the node recorded before it restarted."""
        if status not in get_args(RecoveredStatus):
            raise InputError(f"status is {status!r}: expected one of {get_args(RecoveredStatus)}")
        row = self._add(name, size, opportunistic)
        if status == "paused":
            self._world.containers[row].state = codes.PAUSED
        elif status != "completed":
            self._recovered.add(name)
        if status in ("queued", "paused", "launched"):
            kernels.recover(self._world, row, status == "launched")

    def schedule_recovered(self, name: str) -> list[Action]:
        """A recovered container arrives again, as it does once its files are localised."""
        if name not in self._recovered:
            raise InputError(f"container {name!r} is not a recovered one that has still to arrive")
        self._recovered.remove(name)
        kernels.schedule_container(self._world, self._rows[name])
        return self._settle()

    def recovery_completed(self) -> list[Action]:
        kernels.start_pass(self._world, _NODE)
        return self._settle()

    @property
    def running(self) -> list[str]:
        """Oldest first, victims included."""
        return self._listed(self._world.running_links, self._node.running)

    @property
    def queued_guaranteed(self) -> list[str]:
        return self._listed(self._world.queue_links, self._node.guaranteed_queue)

    @property
    def queued_opportunistic(self) -> list[str]:
        return self._listed(self._world.queue_links, self._node.opportunistic_queue)

    @property
    def victims(self) -> list[str]:
        """Those that were told to stop or pause, and still hold their resources."""
        return [name for name in self.running if self._world.containers[self._rows[name]].marked]

    @property
    def utilization(self) -> Utilization:
        allocated = self._node.allocated
        return Utilization(int(allocated.memory_mb), int(allocated.vmem_mb), int(allocated.vcores))

    @property
    def status(self) -> OpportunisticContainersStatus:
        """What the node's next heartbeat would report."""
        node = self._node
        return OpportunisticContainersStatus(
            wait_queue_length=int(kernels.wait_queue_length(node)),
            queued_opportunistic=int(node.opportunistic_queue.length),
            running_opportunistic=int(node.running_opportunistic),
            opportunistic_memory_gb=math.ceil(node.opportunistic_memory_mb / 1024),
            opportunistic_vcores=int(node.opportunistic_vcores),
            queue_capacity=int(self._world.config.queue_capacity),
        )

    def _listed(self, links: Table[Link], chain: Chain) -> list[str]:
        return [self._names[row] for row in rows_of(links, chain)]

    def _row(self, name: str) -> int:
        if name not in self._rows:
            raise InputError(f"the node has no container {name!r}")
        return self._rows[name]

    def _add(self, name: str, size: Resource, opportunistic: bool) -> int:
        w = self._world
        if name in self._rows:
            raise InputError(f"the node already has a container {name!r}")
        held = size_of(w, size)
        if not self._free_rows:
            self._grow()
        row = self._rows[name] = self._free_rows.pop()
        self._names[row] = name
        container = w.containers[row]
        container.serial = row
        container.state = codes.QUEUED
        container.opportunistic = opportunistic
        copy_size(container.held, held)
        return row

    def _grow(self) -> None:
        had, rows = len(self._names), 2 * len(self._names) + 16
        # An event logs one arrival, and each container once.
        counts = Counts.only(apps=1, asks=1, containers=rows, log_entries=rows + 1)
        self._world.rehouse({name: table.rows(counts) for name, table in POOLED_TABLES.items()})
        self._names += [""] * (rows - had)
        self._free_rows += reversed(range(had, rows))

    def _settle(self) -> list[Action]:
        """Finish the event, taking Hadoop's victims if it needs any, and return its actions."""
        w = self._world
        actions = self._take_actions()
        while w.reclaim.target != codes.NONE:
            if (victim := kernels.continue_reclaim(w)) != codes.NONE:
                kernels.preempt(w, victim)
            actions += self._take_actions()
        return actions

    def _take_actions(self) -> list[Action]:
        w = self._world
        actions = [Action("launch", self._names[w.launched[at]]) for at in range(w.run.launched)]
        for at in range(w.run.log_entries):
            entry = w.log[at]
            if kind := _STOPS.get(entry.kind):
                actions.append(
                    Action(kind, self._names[entry.container], int(entry.status) or None)
                )
        # The caller is the executor, so the simulated one forgets what it was told.
        for action in actions:
            w.containers[self._rows[action.container]].state = codes.QUEUED
        w.run.launched = w.run.log_entries = 0
        return actions
