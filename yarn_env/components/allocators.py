"""The two allocators of opportunistic containers, each with one application's requests."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from yarn_env.admission import DominantResourceCalculator, get_normalized_resource
from yarn_env.admission.scheduler_utils import ANY
from yarn_env.components.convert import refill, size_of
from yarn_env.components.load_monitor import APP, NodeQueueLoadMonitor
from yarn_env.core.rm.opportunistic import allocator as kernels
from yarn_env.core.state.codes import NONE
from yarn_env.core.state.sizes import copy_size
from yarn_env.errors import InputError
from yarn_env.resources import INT_MAX, Resource

_Key = tuple[int, int]  # priority and request id


@dataclass(frozen=True)
class OpportunisticAsk:
    """Hadoop's ResourceRequest. `count` replaces the count that is held for `location`."""

    count: int
    size: Resource
    location: str = ANY  # or a host, or a rack with its leading slash
    priority: int = 0
    request_id: int = 0
    partition: str = ""  # only the distributed allocator reads it, from the key's first ask


class Grant(NamedTuple):
    node: str
    size: Resource  # normalised
    priority: int
    request_id: int


@dataclass
class _Entry:
    first: OpportunisticAsk
    total: int
    places: dict[str, int] = field(default_factory=dict)  # count by host or rack


class _Allocator:
    _distributed: ClassVar[bool]

    def __init__(self, monitor: NodeQueueLoadMonitor) -> None:
        self.monitor = monitor
        self.blacklist: set[str] = set()
        self._entries: dict[_Key, _Entry] = {}
        self._listed: list[str] = []
        self._partitions = {node.partition: n for n, node in enumerate(monitor.nodes)}
        for n, node in enumerate(monitor.nodes):
            monitor.world.scheduler_nodes[n].partition = self._partitions[node.partition]

    @property
    def outstanding(self) -> dict[tuple[int, int], dict[str, int]]:
        """By priority and request id, the count that is still wanted at each location."""
        return {key: {ANY: entry.total, **entry.places} for key, entry in self._entries.items()}

    def allocate(
        self,
        asks: Iterable[OpportunisticAsk] = (),
        *,
        blacklist_additions: Collection[str] = (),
        blacklist_removals: Collection[str] = (),
        start: int | None = None,
    ) -> list[Grant]:
        """Make one allocate call. `start` fixes the monitor's random starting position."""
        asks = list(asks)
        self._check(asks)
        self.blacklist.difference_update(blacklist_removals)
        self.blacklist.update(blacklist_additions)
        for ask in asks:
            entry = self._entries.setdefault((ask.priority, ask.request_id), _Entry(ask, ask.count))
            if ask.location == ANY:
                entry.total = ask.count
            else:
                _set_count(entry.places, ask.location, ask.count)

        w = self.monitor.world
        entries, places = self._write_tables()
        grants = []
        kernels.begin_call(w, APP)
        while kernels.next_ask(w):
            k, n = w.call.ask, kernels.builtin_node(w, self.monitor.draw(start))
            kernels.serve(w, n)
            if n != NONE:
                place = None if w.call.location == NONE else places[w.call.location]
                grants.append(self._match(entries[k], n, place))
        return grants

    def _check(self, asks: list[OpportunisticAsk]) -> None:
        sizes = {key: entry.first.size for key, entry in self._entries.items()}
        for ask in asks:
            size_of(self.monitor.world, ask.size)
            if not 0 <= ask.count <= INT_MAX:
                raise InputError(f"{ask}: the count must be between 0 and {INT_MAX}")
            if sizes.setdefault((ask.priority, ask.request_id), ask.size) != ask.size:
                raise InputError(
                    f"priority {ask.priority} with request id {ask.request_id} has two sizes, on "
                    "which Hadoop's allocators fail: give each size its own request id"
                )

    def _match(self, entry: _Entry, n: int, place: str | None) -> Grant:
        ask, types = entry.first, self.monitor.settings.resource_types
        entry.total -= 1
        if entry.total == 0:
            del self._entries[ask.priority, ask.request_id]
        elif place is not None:
            _set_count(entry.places, place, entry.places[place] - 1)
        calculator = DominantResourceCalculator()  # whichever one the scheduler uses
        size = get_normalized_resource(ask.size, calculator, types.minimum, types.maximum)
        return Grant(self.monitor.nodes[n].name, size, ask.priority, ask.request_id)

    def _write_tables(self) -> tuple[list[_Entry], list[str]]:
        """Put this application in the monitor's world. Return what its rows stand for."""
        monitor, w = self.monitor, self.monitor.world
        entries = list(self._entries.values())
        w.config.distributed = self._distributed
        for table in ("asks", "ask_links", "admitted"):
            refill(w, table, len(entries))
        refill(w, "locations", sum(len(entry.places) for entry in entries))
        refill(w, "apps", 1)
        refill(w, "app_nodes", len(self._listed))
        w.arrays["app_nodes"][:] = [monitor.node_rows[name] for name in self._listed]
        w.apps[APP].listed_nodes = len(self._listed)
        monitor.use_blacklist(self.blacklist)

        places: list[str] = []
        for k, entry in enumerate(entries):
            ask, demand = w.asks[k], w.admitted[k]
            copy_size(demand.asked, size_of(w, entry.first.size))
            demand.partition = self._partitions.get(entry.first.partition, NONE)
            ask.admitted, ask.opportunistic, ask.outstanding = k, True, entry.total
            ask.priority, ask.request_id = entry.first.priority, entry.first.request_id
            ask.first_location, ask.locations = len(places), len(entry.places)
            for name, count in sorted(entry.places.items()):
                location = w.locations[len(places)]
                location.is_rack, location.count = name.startswith("/"), count
                rows = monitor.rack_rows if location.is_rack else monitor.node_rows
                location.index = rows.get(name, NONE)
                places.append(name)
            kernels.add_ask(w, k)
        return entries, places


def _set_count(places: dict[str, int], place: str, count: int) -> None:
    if count:
        places[place] = count
    else:
        places.pop(place, None)


class CentralizedAllocator(_Allocator):
    """Allocates in the ResourceManager, claiming on `monitor`. Make one for each application."""

    _distributed = False


class DistributedAllocator(_Allocator):
    """Allocates on the master's node, from the last list of nodes that it was given."""

    _distributed = True

    def update_node_list(self) -> list[str]:
        """Take the monitor's best nodes, as each response from the ResourceManager brings them."""
        self._listed = self.monitor.select_least_loaded_nodes(self.monitor.settings.nodes_used)
        return list(self._listed)
