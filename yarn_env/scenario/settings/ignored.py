"""Hadoop's scheduling properties that the simulator does not model, and why."""

import re

from yarn_env.scenario.settings.names import CAPACITY, NM, RM
from yarn_env.scenario.settings.properties import Properties

_FAIR = "the Fair Scheduler is not modelled; a stand-in for the Capacity Scheduler runs instead"
_CAPACITY = re.escape(CAPACITY) + r"(?:.*\.)?"
_RM, _NM = re.escape(RM), re.escape(NM)

# Patterns of whole property names.
_NOT_MODELLED = {
    r"yarn\.scheduler\.(fair\..+|increment-allocation-(mb|vcores))": _FAIR,
    r"yarn\.resource-types\..+\.increment-allocation": _FAIR,
    _RM + r"scheduler\.class": "only a stand-in for the Capacity Scheduler is modelled",
    _RM + r"(scheduler\.monitor\.(enable|policies)|monitor\.capacity\..+)"
    rf"|{_CAPACITY}(disable_preemption|lazy-preemption-enabled)": (
        "guaranteed containers are never preempted"
    ),
    _CAPACITY + r"(user-limit-factor|minimum-user-limit-percent|user-settings\..+)": (
        "user limits are not modelled"
    ),
    _CAPACITY
    + r"(maximum-applications|max-parallel-apps|(maximum|default)-application-lifetime)": (
        "limits on the number and lifetime of applications are not modelled"
    ),
    _CAPACITY + r"(ordering-policy(\..+)?|priority|default-application-priority"
    r"|acl_application_max_priority|workflow-priority-mappings(-override\.enable)?)"
    r"|yarn\.cluster\.max-application-priority": "each queue is first in, first out",
    _CAPACITY + r"(queue-mappings(-override\.enable)?|mapping-rule-.+)": (
        "a job goes to the queue that the workload names"
    ),
    _CAPACITY + r"(auto-create-child-queue|auto-queue-creation-v2|leaf-queue-template)\..+": (
        "queues are not created on demand; a queue without listed children is a leaf"
    ),
    _RM + r"reservation-system\..+"
    rf"|{_CAPACITY}(reservable|reservations?-.+|show-reservations-as-queues)": (
        "reservations are not modelled"
    ),
    _RM + r"placement-constraints\.(algorithm\.(class|iterator|pool-size)|scheduler\.pool-size)": (
        "scheduling requests are placed one at a time, in order"
    ),
    _RM + r"nodemanagers\.heartbeat-interval-(scaling-enable|m(in|ax)-ms|\w+-factor)": (
        "the heartbeat interval is fixed"
    ),
    _RM + r"rm\.container-allocation\.expiry-interval-ms": "grants are launched before they expire",
    _NM + r"(resource\.(detect-hardware-capabilities|system-reserved-memory-mb|pcores-vcores-"
    r"multiplier|count-logical-processors-as-cores)|resource-plugins)": (
        "hardware is not detected; the cluster's description gives each node's resources"
    ),
    r"yarn\.admin\.acl": "only the queues' ACLs decide who may submit",
    _NM + r"pmem-check-enabled": "tasks never use more memory than they were granted",
    r"yarn\.app\.mapreduce\.am\.resource\.(mb|memory(-mb)?|(cpu-)?vcores)": (
        "the workload gives the size of each application master"
    ),
}
# What is left of these families also bears on scheduling. A name may be a fork's, or a typo.
_SCHEDULING = re.compile(
    r"yarn\.(scheduler\.(?!configuration\.)|resource-types|execution\.|nodemanager\.resource-type\."
    r"|.*(opportunistic|container-queuing|distributed-scheduling|placement-constraints|vmem))"
)


def why_not_modelled(key: str) -> str | None:
    """Return the reason if this is one of Hadoop's scheduling properties that has no effect."""
    reasons = (why for keys, why in _NOT_MODELLED.items() if re.fullmatch(keys, key, re.DOTALL))
    return next(reasons, None)


def list_ignored(properties: Properties) -> dict[str, str]:
    """Return the reason for each scheduling property that was given and not applied as written."""
    ignored = dict(properties.not_applied)
    for key in properties.given.keys() - properties.in_force.keys():
        if key == RM + "scheduler.class":
            scheduler = properties.given[key].strip().rpartition(".")[2]
            if scheduler == "FairScheduler":
                ignored[key] = _FAIR
            if scheduler in ("FairScheduler", "CapacityScheduler"):
                continue
        if reason := why_not_modelled(key):
            ignored[key] = reason
        elif _SCHEDULING.match(key):
            ignored[key] = "not modelled, or not a property of Hadoop or of a listed queue or type"
    return dict(sorted(ignored.items()))
