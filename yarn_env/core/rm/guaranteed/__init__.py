"""The scheduler of guaranteed containers. The rest of the core knows it only by these names."""

from yarn_env.core.rm.guaranteed.capacity_scheduler import (
    allocate,
    assign_on_heartbeat,
    file_in_wheel,
    scheduling_pass,
    sweep_nodes,
)
from yarn_env.core.rm.guaranteed.leaf_queues import (
    add_application,
    drop_reservation,
    has_headroom,
    remove_application,
    retract,
    set_limits,
    submit,
    wake_scheduler,
)

__all__ = [  # noqa: RUF022 (grouped by who calls)
    # Applications and their asks.
    "add_application",
    "remove_application",
    "submit",
    "retract",
    # Nodes.
    "file_in_wheel",
    "assign_on_heartbeat",
    "drop_reservation",
    "set_limits",
    # Grants that the placement processor or an update makes.
    "has_headroom",
    "allocate",
    # Its own timers.
    "wake_scheduler",
    "sweep_nodes",
    "scheduling_pass",
]
