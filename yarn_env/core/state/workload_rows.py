"""The rows of a workload, as readers build them and kernels read them."""

from yarn_env.jit.rows import Index


class Job:
    """Jobs are in order of submission."""

    submit_ms: int
    first_stage: int
    stages: int
    tenant: int
    recorded_ms: int  # the completion time that a trace logged, or -1


class Stage:
    """A job's stages are adjacent, and each comes after its parents."""

    job: int
    ask: int
    first_group: int
    groups: int
    first_parent: int
    parents: int


class Group:
    """At least one task, of at least 1 ms. A stage's groups are adjacent."""

    duration_ms: int
    count: Index
    first_host: Index
    hosts: Index
