"""All tables of one simulated cluster."""

from yarn_env.core.state import inputs, rows
from yarn_env.core.state.linked_lists import Chain, Link
from yarn_env.core.state.sizes import Size
from yarn_env.jit.tables import Block, Index, Table

SHORTLIST_LEVELS = 64
BACKLOG_LEVELS = 256
CALENDAR_LEVELS = 10  # of 64 slots each, for times below 2**60 ms
MAX_CONSTRAINT_STACK = 128
MEMOS = 4


class World(Block):
    # Read-only, and shared between environments.
    config: inputs.Config
    totals: inputs.WorkloadTotals
    jobs: Table[inputs.Job]
    stages: Table[inputs.Stage]
    groups: Table[inputs.Group]
    parents: Table[int]
    group_hosts: Table[Index]  # rows of `places`
    job_plans: Table[inputs.JobPlan]
    stage_plans: Table[inputs.StagePlan]
    children: Table[Index]
    places: Table[inputs.Place]
    admitted: Table[inputs.AdmittedAskRow]
    admitted_resources: Table[int]  # by demand, then custom type
    admitted_tags: Table[Index]
    constraint_steps: Table[inputs.ConstraintStep]
    node_sets: Table[bool]
    specs: Table[inputs.NodeSpec]
    node_resources: Table[int]  # by node, then custom type
    quotas: Table[inputs.Quota]  # by partition, then queue
    exclusive: Table[bool]  # by partition
    racks: Table[inputs.Rack]
    rack_nodes: Table[Index]
    changes: Table[inputs.Change]

    # One row each.
    run: rows.LoopState
    calendar: rows.Calendar
    tally: rows.Tally
    monitor: rows.Monitor
    scheduler: rows.Scheduler
    ledger: rows.Ledger
    call: rows.Call
    reclaim: rows.Reclaim
    decision: rows.Decision

    # By node.
    nodes: Table[rows.NodeManager]
    scheduler_nodes: Table[rows.SchedulerNode]
    spares: Table[rows.NodeSpare]
    cluster_nodes: Table[rows.ClusterNode]
    sorted_nodes: Table[rows.SortedNode]
    changed_nodes: Table[Index]
    level_links: Table[Link]
    wheel_links: Table[Link]
    reservation_links: Table[Link]

    # Of fixed size.
    winners: Table[Index]  # a tournament over the ranks; node n is leaf nodes + n
    best_nodes: Table[Index]  # the first `nodes-used` of the sorted list
    shared_nodes: Table[Index]
    used_resources: Table[int]  # as `node_resources`
    occupied: Table[int]  # by level of the calendar, a bit for each slot
    slots: Table[Index]
    usages: Table[rows.QueueUsage]  # as `quotas`
    partitions: Table[Size]
    levels: Table[Chain]
    node_wheel: Table[Chain]
    master_wheel: Table[Chain]
    backlog: Table[int]  # a Fenwick tree of outstanding weight by level of work left
    locations: Table[rows.Location]
    shown: Table[rows.ShownRow]
    memos: Table[rows.Memo]
    verdicts: Table[Index]
    parents_left: Table[Index]  # by stage
    ended_ms: Table[int]  # by job; 0 until then

    # Grown on demand.
    containers: Table[rows.Container]
    queue_links: Table[Link]  # in a node's queue, or its list of ended containers
    running_links: Table[Link]
    owner_links: Table[Link]  # in one list of its ask or application, or the pool
    tag_links: Table[Link]
    update_links: Table[Link]
    launched: Table[Index]
    asks: Table[rows.StageRequest]
    ask_links: Table[Link]
    usage_links: Table[Link]
    apps: Table[rows.App]
    app_links: Table[Link]  # waiting for the AM limit, in the wheel, or in the pool
    blacklists: Table[int]  # by application, a bit per node
    app_nodes: Table[Index]  # by application, the RM's list as it last got it
    events: Table[rows.Event]
    due: Table[rows.DueEvent]
    log: Table[rows.LogEntry]
    rejections: Table[rows.Rejection]


open_world = World.opener()

_TABLES = tuple(World.__annotations__)


def _tables(start: str, stop: str) -> tuple[str, ...]:
    return _TABLES[_TABLES.index(start) : _TABLES.index(stop)]


SHARED_TABLES = _tables("config", "run")
OWN_TABLES = _TABLES[len(SHARED_TABLES) :]
CONTAINER_TABLES = _tables("containers", "asks")
ASK_TABLES = _tables("asks", "apps")


def fixed_rows(nodes: int, nodes_used: int) -> dict[str, int]:
    """Return the lengths of the tables that follow from the number of nodes."""
    return dict.fromkeys(_tables("nodes", "winners"), nodes) | {
        "winners": 2 * nodes,
        "best_nodes": nodes_used,
        "shared_nodes": nodes_used,
        "levels": SHORTLIST_LEVELS,
        "backlog": BACKLOG_LEVELS + 1,
        "memos": MEMOS,
        "verdicts": MAX_CONSTRAINT_STACK,
    }
