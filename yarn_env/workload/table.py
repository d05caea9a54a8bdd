"""The workload as read-only arrays: jobs hold stages, and stages hold groups of like tasks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from yarn_env.resources import DEFAULT_MB, ExecutionType, UpdateKind

# In order of submission. `recorded_ms` is the completion time that a trace logged, or -1.
JOB = np.dtype(
    [(name, np.int64) for name in ("submit_ms", "first_stage", "stages", "tenant", "recorded_ms")]
)
# A job's stages are adjacent, and each comes after its parents.
STAGE = np.dtype(
    [
        (name, np.int64)
        for name in ("job", "ask", "first_group", "groups", "first_parent", "parents")
    ]
)
# A stage's groups are adjacent. Each holds at least one task of at least 1 ms.
GROUP = np.dtype(
    [("duration_ms", np.int64), ("count", np.int32), ("first_host", np.int32), ("hosts", np.int32)],
    align=True,
)


@dataclass(frozen=True)
class Update:
    """A change that the AM asks for, `after_ms` after it launches a container."""

    kind: UpdateKind
    after_ms: int
    memory_mb: int = 0
    vcores: int = 0


@dataclass(frozen=True)
class Ask:
    """What each task of a stage asks for, before validation."""

    memory_mb: int = DEFAULT_MB
    vcores: int = 1
    execution_type: ExecutionType | None = None  # None: the trace does not say
    priority: int = 0
    label: str | None = None  # None is unset, and "" is the default partition
    resources: tuple[tuple[str, str], ...] = ()  # custom types, as ("yarn.io/gpu", "1")
    tags: tuple[str, ...] = ()
    constraint: str | None = None
    update: Update | None = None


@dataclass(frozen=True)
class Tenant:
    """Who submits a job, to which queue, and what its application master needs."""

    queue: str | None = None
    user: str | None = None
    framework: str | None = None  # "mapreduce", "spark", ...; None: the trace does not say
    am_memory_mb: int = DEFAULT_MB
    am_vcores: int = 1


# Takes a tenant and whether its job is opportunistic, and gives the tenant a configured queue.
Route = Callable[[Tenant, bool], Tenant]


@dataclass(frozen=True, eq=False)
class Workload:
    """Jobs, with the few distinct asks and tenants kept apart so that each is validated once."""

    jobs: NDArray[np.void]  # JOB
    stages: NDArray[np.void]  # STAGE
    groups: NDArray[np.void]  # GROUP
    parents: NDArray[np.int64]  # indices into `stages`
    hosts: NDArray[np.int32]  # indices into `host_names`
    asks: Sequence[Ask]
    tenants: Sequence[Tenant]
    host_names: Sequence[str] = ()  # "host", "/rack/host" or "/rack/"
    job_names: Sequence[str] | None = None  # None: numbered
    stage_names: Sequence[str] | None = None
    skipped: Mapping[str, int] = field(default_factory=dict)  # count by reason
    assumed: Sequence[str] = ()

    @property
    def tasks(self) -> int:
        return int(self.groups["count"].sum(dtype=np.int64))

    def job_name(self, job: int) -> str:
        return f"job-{job}" if self.job_names is None else self.job_names[job]
