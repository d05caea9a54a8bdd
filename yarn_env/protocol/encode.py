"""Writes rejections as protobuf messages, setting the fields that Hadoop's records set."""

from yarn_env.admission.admit import AdmittedAsk, constraint_of
from yarn_env.admission.constraints.tree import Constraint, DelayedOr, Simple
from yarn_env.protocol import rejection_pb2 as pb
from yarn_env.protocol.records import RejectedSchedulingRequest, RejectionReason, SchedulingRequest
from yarn_env.resources import MEMORY, VCORES, Resource
from yarn_env.scenario.settings import Settings
from yarn_env.workload.table import Ask


def rejected_request(
    ask: Ask,
    admitted: AdmittedAsk,
    *,
    reason: int,
    count: int,
    allocation_request_id: int,
    settings: Settings,
) -> pb.RejectedSchedulingRequestProto:
    """Return the message that tells an AM that `count` containers of this ask were rejected."""
    values = (admitted.memory_mb, admitted.vcores, *admitted.resources)
    names = (MEMORY, VCORES, *settings.custom_types)
    request = SchedulingRequest(
        allocation_request_id,
        ask.priority,
        ask.execution_type
        if ask.execution_type and settings.opportunistic_enabled
        else "guaranteed",
        tags=frozenset(admitted.tags),
        count=count,
        size=settings.resource_types.maximum.with_values(dict(zip(names, values, strict=True))),
        constraint=constraint_of(ask),
    )
    return to_message(RejectedSchedulingRequest(RejectionReason(reason), request))


def to_message(rejection: RejectedSchedulingRequest) -> pb.RejectedSchedulingRequestProto:
    request = rejection.request
    message = pb.SchedulingRequestProto(
        allocationRequestId=request.allocation_request_id, allocationTags=sorted(request.tags)
    )
    if request.priority is not None:
        message.priority.priority = request.priority
    if request.execution_type is not None:
        opportunistic = request.execution_type == "opportunistic"
        message.executionType.execution_type = pb.OPPORTUNISTIC if opportunistic else pb.GUARANTEED
        message.executionType.enforce_execution_type = request.enforce_execution_type
    if request.count is not None:
        message.resourceSizing.numAllocations = request.count
    if request.size is not None:
        message.resourceSizing.resources.CopyFrom(_resource(request.size))
    if request.constraint is not None:
        message.placementConstraint.CopyFrom(constraint_to_message(request.constraint))
    return pb.RejectedSchedulingRequestProto(reason=f"RRP_{rejection.reason.name}", request=message)


def _resource(size: Resource) -> pb.ResourceProto:
    # Memory and vcores are written twice: in their own fields, and among the types.
    types = [
        pb.ResourceInformationProto(
            key=name, value=size[name].value, units=size[name].unit, type=pb.COUNTABLE
        )
        for name in size.names
    ]
    return pb.ResourceProto(
        memory=size.memory_mb, virtual_cores=size.vcores, resource_value_map=types
    )


def constraint_to_message(constraint: Constraint) -> pb.PlacementConstraintProto:
    if isinstance(constraint, Simple):
        targets = [
            pb.PlacementConstraintTargetProto(
                targetType=target.kind, targetKey=target.key or None, targetValues=target.values
            )
            for target in constraint.targets
        ]
        simple = pb.SimplePlacementConstraintProto(
            scope=constraint.scope,
            targetExpressions=targets,
            minCardinality=constraint.minimum,
            maxCardinality=constraint.maximum,
            attributeOpCode=constraint.operator,
        )
        return pb.PlacementConstraintProto(simpleConstraint=simple)
    if isinstance(constraint, DelayedOr):
        timed = [
            pb.TimedPlacementConstraintProto(
                placementConstraint=constraint_to_message(child.constraint),
                schedulingDelay=child.delay,
                delayUnit=child.unit,
            )
            for child in constraint.children
        ]
        composite = pb.CompositePlacementConstraintProto(
            compositeType="DELAYED_OR", timedChildConstraints=timed
        )
    else:
        composite = pb.CompositePlacementConstraintProto(
            compositeType=constraint.kind,
            childConstraints=[constraint_to_message(child) for child in constraint.children],
        )
    return pb.PlacementConstraintProto(compositeConstraint=composite)
