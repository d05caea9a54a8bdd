"""The contenders that are nothing but Hadoop settings, and the properties that they set."""

from yarn_env.scenario.settings import Settings
from yarn_env.scenario.settings.properties import NM, RM

ENABLED = RM + "opportunistic-container-allocation.enabled"
NODES_USED = RM + "opportunistic-container-allocation.nodes-used"
COMPARATOR = RM + "nm-container-queuing.load-comparator"
MIN_QUEUE_LIMIT = RM + "nm-container-queuing.min-queue-length"
MAX_QUEUE_LIMIT = RM + "nm-container-queuing.max-queue-length"
QUEUE_LENGTH = NM + "opportunistic-containers-max-queue-length"
QUEUE_POLICY = NM + "opportunistic-containers-queue-policy"
DISTRIBUTED = NM + "distributed-scheduling.enabled"

LEAST_LOADED = "least-loaded"
OFF = "opportunistic-off"
TUNED = "tuned-hadoop"
CURRENT = "current"

# What `tuned-hadoop` and `current` set depends on the scenario.
STOCK: dict[str, dict[str, str]] = {
    LEAST_LOADED: {COMPARATOR: "QUEUE_LENGTH"},
    "least-loaded-resources": {COMPARATOR: "QUEUE_LENGTH_THEN_RESOURCES"},
    "hadoop-wait-time": {COMPARATOR: "QUEUE_WAIT_TIME"},
    TUNED: {},
    OFF: {ENABLED: "false", DISTRIBUTED: "false", QUEUE_LENGTH: "0", QUEUE_POLICY: "BY_QUEUE_LEN"},
    CURRENT: {},
}
USUAL_QUEUE = {QUEUE_POLICY: "BY_QUEUE_LEN", QUEUE_LENGTH: "10"}


def needs_a_queue(rule: str | None, settings: Settings) -> bool:
    """Say whether the rule could place nothing, because these settings give nodes no queue."""
    return rule == LEAST_LOADED and settings.queue_policy == "BY_RESOURCES"
