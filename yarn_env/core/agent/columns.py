"""The columns of an observation. docs/environment.md says what each means."""

from yarn_env.jit.rows import Single


class DecisionFeatures:
    is_reclaim: Single
    loads_known: Single
    builtin_holds: Single
    ask_vcores: Single
    ask_memory: Single
    ask_outstanding: Single
    task_estimate: Single
    task_finished: Single
    job_tasks_left: Single
    job_later_tasks: Single
    job_running: Single
    job_unstarted: Single
    job_work_left: Single
    job_age: Single
    job_starved: Single
    cluster_spare: Single
    cluster_excess: Single
    cluster_guaranteed: Single
    guaranteed_pending: Single
    demand_ahead: Single
    demand_behind: Single
    room_after_ahead: Single
    cluster_margin: Single
    jobs_present: Single
    jobs_waiting: Single
    waiting_breadth: Single
    masters_waiting: Single
    typical_task: Single


class NodeFeatures:
    spare_vcores: Single
    spare_memory: Single
    room: Single
    fits: Single
    too_small: Single
    guaranteed: Single
    queue_length: Single
    locality: Single
    is_builtin: Single


class VictimFeatures:
    age: Single
    progress: Single
    relief: Single
    extent: Single
    job_work_left: Single
    task_estimate: Single
    job_running: Single
    job_waiting: Single
    job_delay: Single
    is_builtin: Single
