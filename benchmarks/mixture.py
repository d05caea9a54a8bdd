"""The generated scenarios on which `best-heuristic` is tuned and `pretrained` is trained."""

_DEFAULT = {"scenario": "default"}
_VARIED = [
    {"load": 0.85, "jobs": 500},
    {"scenario": "short-tasks", "jobs": 300},
    {"scenario": "mapreduce"},
    {"nodes": 4, "jobs": 300},
    # Skewed like real traces: a few wide jobs with long tasks hold most of the work.
    {"nodes": 96, "jobs": 400, "tasks_sigma": 1.8, "tasks_max": 3000, "duration_sigma": 1.5},
    {"load": 1.0, "jobs": 400},
    {"nodes": 128, "jobs": 1500, "load": 0.8, "tasks_max": 2000},
    {
        "nodes": 8,
        "jobs": 50,
        "tasks_max": 100,
        "duration_median_s": 500,
        "opportunistic_share": 0.9,
    },
    {"scenario": "full-stack"},
    {"jobs": 200, "duration_median_s": 0.2, "duration_min_s": 0.01},
    {"jobs": 100, "settings": {"yarn.nodemanager.distributed-scheduling.enabled": "true"}},
]

# Two episodes in three are of the default scenario.
MIXTURE = [options for varied in _VARIED for options in (_DEFAULT, _DEFAULT, varied)]
