"""`SchedulerUtils`: how the ResourceManager normalises and checks one request.

Hadoop changes a request in place. These functions return the changed request.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import Enum

from yarn_env.admission.calculators import ResourceCalculator
from yarn_env.admission.errors import (
    InvalidBlacklistRequest,
    InvalidLabelRequest,
    InvalidResourceKind,
    InvalidResourceRequest,
)
from yarn_env.resources import Quantity, Resource, compare_units

ANY = "*"  # as a location, anywhere; among a queue's labels, all of them


@dataclass(frozen=True)
class ResourceRequest:
    capability: Resource
    location: str = ANY  # or a host, or a rack with its leading slash
    label: str | None = None  # None is unset, and "" is the default partition

    def __post_init__(self) -> None:
        if self.label is not None:
            object.__setattr__(self, "label", self.label.strip())


@dataclass(frozen=True)
class QueueInfo:
    name: str
    labels: Collection[str] | None = None  # those it may use
    default_label: str | None = None


class SchedulingMode(Enum):
    RESPECT_PARTITION_EXCLUSIVITY = "RESPECT_PARTITION_EXCLUSIVITY"
    IGNORE_PARTITION_EXCLUSIVITY = "IGNORE_PARTITION_EXCLUSIVITY"


class QueueACL(Enum):
    SUBMIT_APPLICATIONS = "SUBMIT_APPLICATIONS"
    ADMINISTER_QUEUE = "ADMINISTER_QUEUE"


class AccessType(Enum):
    SUBMIT_APP = "SUBMIT_APP"
    ADMINISTER_QUEUE = "ADMINISTER_QUEUE"


def get_normalized_resource(
    ask: Resource,
    calculator: ResourceCalculator,
    minimum: Resource,
    maximum: Resource,
    step: Resource | None = None,
) -> Resource:
    """Return the size that is granted. The step defaults to the minimum, as in the scheduler."""
    return calculator.normalize(ask, minimum, maximum, minimum if step is None else step)


def normalize_request(
    request: ResourceRequest, calculator: ResourceCalculator, minimum: Resource, maximum: Resource
) -> ResourceRequest:
    size = get_normalized_resource(request.capability, calculator, minimum, maximum)
    return replace(request, capability=size)


def normalize_and_validate_request(
    request: ResourceRequest,
    maximum: Resource,
    queue: QueueInfo | None = None,
    *,
    labels_enabled: bool = False,
    cluster_labels: Collection[str] | None = None,
    recovery: bool = False,
) -> ResourceRequest:
    """Fill in the label, and raise `InvalidResourceRequest` if Hadoop would. The size is kept.

    `queue` is None if it is unknown, and `cluster_labels` if there is no label manager.
    """
    if request.label and not labels_enabled and not recovery:
        raise InvalidLabelRequest(
            f"label {request.label!r} is asked for, but yarn.node-labels.enabled is false"
        )
    if request.label is None and queue is not None:
        default = queue.default_label if request.location == ANY else None
        request = replace(request, label=default or "")
    if not recovery:
        check_resource_request(request.capability, maximum)
        _check_label(request, queue, cluster_labels)
    return request


def check_resource_request(requested: Resource, maximum: Resource) -> None:
    """Raise for the first type that is negative or above the maximum."""
    for name in requested.names:
        if requested[name].value < 0:
            kind, fault = InvalidResourceKind.LESS_THAN_ZERO, "is negative"
        elif not check_resource(requested[name], maximum[name]):
            kind = InvalidResourceKind.GREATER_THEN_MAX_ALLOCATION
            fault = f"is above the maximum allocation of {maximum[name]}"
        else:
            continue
        raise InvalidResourceRequest(f"{name} in the request for {requested} {fault}", kind, name)


def check_resource(requested: Quantity, available: Quantity) -> bool:
    """Say whether enough is available, counting in whichever unit Hadoop lists first."""
    unit = requested.unit if compare_units(requested.unit, available.unit) < 0 else available.unit
    return requested.to(unit) <= available.to(unit)


def _check_label(
    request: ResourceRequest, queue: QueueInfo | None, cluster_labels: Collection[str] | None
) -> None:
    label = request.label
    if not label:
        return
    if request.location != ANY:
        raise InvalidLabelRequest(
            f"label {label!r} is asked for at {request.location}; only a request for * may have one"
        )
    if "&&" in label:
        raise InvalidLabelRequest(f"{label!r} names more than one label")
    if queue is None:
        return
    if not check_queue_label_expression(queue.labels, label):
        raise InvalidLabelRequest(f"queue {queue.name} has no access to label {label!r}")
    if cluster_labels is not None and label not in cluster_labels:
        whose = f", the default of queue {queue.name}" if label == queue.default_label else ""
        raise InvalidLabelRequest(f"the cluster has no label {label!r}{whose}")


def check_queue_label_expression(labels: Collection[str] | None, expression: str | None) -> bool:
    """Say whether a queue with these `labels` may use all of an expression such as `a && b`."""
    wanted = {part.strip() for part in (expression or "").split("&&")} - {""}
    return ANY in (labels or ()) or wanted.issubset(labels or ())


def enforce_partition_exclusivity(
    request: ResourceRequest, enforced: Collection[str] | None, application_label: str | None
) -> ResourceRequest:
    """Give the request its application's label, if either of the two is an enforced partition."""
    if enforced and (application_label in enforced or request.label in enforced):
        return replace(request, label=application_label)
    return request


def get_zero_resources(resource: Resource) -> dict[str, Quantity]:
    return {name: resource[name] for name in resource.names if resource[name].value == 0}


def validate_against_queue_maximum(
    request: ResourceRequest, queue_maximum: Resource
) -> dict[str, Quantity]:
    """Return what is asked for of the types that the queue has none of. Empty means valid."""
    asked = request.capability
    return {
        name: asked[name]
        for name in asked.names
        if asked[name].value > 0 and queue_maximum[name].value == 0
    }


def validate_blacklist_request(additions: Collection[str]) -> None:
    if ANY in additions:
        raise InvalidBlacklistRequest("* cannot be added to the blacklist")


def has_pending_resource_request(
    calculator: ResourceCalculator,
    pending: Mapping[str, Resource],
    node_partition: str,
    cluster: Resource,
    mode: SchedulingMode = SchedulingMode.RESPECT_PARTITION_EXCLUSIVITY,
) -> bool:
    """Say whether a node in this partition has demand to serve. `pending` is by partition."""
    partition = "" if mode is SchedulingMode.IGNORE_PARTITION_EXCLUSIVITY else node_partition
    return calculator.compare(cluster, pending.get(partition, Resource()), Resource()) > 0


def to_access_type(acl: QueueACL) -> AccessType:
    submits = acl is QueueACL.SUBMIT_APPLICATIONS
    return AccessType.SUBMIT_APP if submits else AccessType.ADMINISTER_QUEUE
