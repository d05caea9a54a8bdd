"""YARN's components on their own, to script a case without an episode.

Each class keeps a small world and calls the simulator's own kernels on it as plain Python, so
nothing is compiled. It adds only the loop that gives Hadoop's choice where an episode would ask
the agent.
"""

from yarn_env.components.allocators import (
    CentralizedAllocator,
    DistributedAllocator,
    Grant,
    OpportunisticAsk,
)
from yarn_env.components.container_scheduler import (
    Action,
    ContainerScheduler,
    OpportunisticContainersStatus,
    Utilization,
)
from yarn_env.components.load_monitor import ClusterNode, NodeQueueLoadMonitor, QueuingLimit
from yarn_env.resources import Resource
from yarn_env.scenario.cluster import Node

__all__ = [
    "Action",
    "CentralizedAllocator",
    "ClusterNode",
    "ContainerScheduler",
    "DistributedAllocator",
    "Grant",
    "Node",
    "NodeQueueLoadMonitor",
    "OpportunisticAsk",
    "OpportunisticContainersStatus",
    "QueuingLimit",
    "Resource",
    "Utilization",
]
