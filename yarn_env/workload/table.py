"""The workload as read-only arrays: jobs hold stages, and stages hold groups of like tasks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yarn_env.core.state.codes import UpdateKind
from yarn_env.core.state.workload_rows import Group, Job, Stage
from yarn_env.jit.rows import dtype_of
from yarn_env.read_only import freeze_fields
from yarn_env.resources import DEFAULT_MB, ExecutionType

JOB, STAGE, GROUP = map(dtype_of, (Job, Stage, Group))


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

    def __post_init__(self) -> None:
        freeze_fields(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        freeze_fields(self)  # copied and unpickled arrays can be written

    @property
    def tasks(self) -> int:
        return int(self.groups["count"].sum(dtype=np.int64))

    def job_name(self, job: int) -> str:
        return f"job-{job}" if self.job_names is None else self.job_names[job]
