"""The contenders that are nothing but Hadoop settings."""

from yarn_env.scenario.settings import Settings, names
from yarn_env.scenario.settings.model import finds_nodes

LEAST_LOADED = "least-loaded"
OFF = "opportunistic-off"
TUNED = "tuned-hadoop"
CURRENT = "current"

# What `tuned-hadoop` and `current` set depends on the scenario.
STOCK: dict[str, dict[str, str]] = {
    LEAST_LOADED: {names.COMPARATOR: "QUEUE_LENGTH"},
    "least-loaded-resources": {names.COMPARATOR: "QUEUE_LENGTH_THEN_RESOURCES"},
    "hadoop-wait-time": {names.COMPARATOR: "QUEUE_WAIT_TIME"},
    TUNED: {},
    OFF: {
        names.OPPORTUNISTIC_ENABLED: "false",
        names.DISTRIBUTED: "false",
        names.QUEUE_LENGTH: "0",
        names.QUEUE_POLICY: "BY_QUEUE_LEN",
    },
    CURRENT: {},
}
USUAL_QUEUE = {names.QUEUE_POLICY: "BY_QUEUE_LEN", names.QUEUE_LENGTH: "10"}


def needs_a_queue(rule: str | None, settings: Settings) -> bool:
    """Say whether the rule could place nothing, because these settings give nodes no queue."""
    return rule == LEAST_LOADED and not finds_nodes("QUEUE_LENGTH", settings.queue_policy)
