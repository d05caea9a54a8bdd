"""Reads Hadoop's bytes and messages, by the rules of its record classes."""

from typing import Any

from google.protobuf.message import DecodeError, Message

from yarn_env.admission.constraints.tree import (
    MAX_NESTING,
    Composite,
    Constraint,
    DelayedOr,
    Simple,
    Target,
    Timed,
)
from yarn_env.errors import InputError
from yarn_env.protocol import rejection_pb2 as pb
from yarn_env.protocol.records import RejectedSchedulingRequest, RejectionReason, SchedulingRequest
from yarn_env.resources import Resource, convert
from yarn_env.scenario.settings import Settings


def parse_message(data: bytes) -> pb.RejectedSchedulingRequestProto:
    """Parse bytes as Java does. Python's own `FromString` lets required fields be missing."""
    try:
        message = pb.RejectedSchedulingRequestProto.FromString(data)
    except (DecodeError, TypeError) as error:
        raise InputError(f"the bytes are not a rejected scheduling request: {error}") from None
    _check_required(message)
    return message


def from_message(
    message: pb.RejectedSchedulingRequestProto, settings: Settings | None = None
) -> RejectedSchedulingRequest:
    """Return the record. It has the custom resource types of `settings`, in their units."""
    _check_required(message)
    request, sizing = message.request, message.request.resourceSizing
    types = settings.resource_types.maximum if settings else Resource()
    has_type = request.HasField("executionType")
    return RejectedSchedulingRequest(
        RejectionReason(message.reason),
        SchedulingRequest(
            request.allocationRequestId,
            request.priority.priority if request.HasField("priority") else None,
            _name(request.executionType, "execution_type").lower() if has_type else None,
            request.executionType.enforce_execution_type,
            frozenset(map(_text, request.allocationTags)),
            sizing.numAllocations if request.HasField("resourceSizing") else None,
            _resource(sizing.resources, types) if sizing.HasField("resources") else None,
            constraint_from_message(request.placementConstraint)
            if request.HasField("placementConstraint")
            else None,
        ),
    )


def constraint_from_message(message: pb.PlacementConstraintProto, depth: int = 0) -> Constraint:
    """If both kinds are set the simple one wins, and if neither is the result is an empty AND."""
    if message.HasField("simpleConstraint"):
        simple = message.simpleConstraint
        return Simple(
            _text(simple.scope),
            tuple(sorted({_target(target) for target in simple.targetExpressions})),
            simple.minCardinality,
            simple.maxCardinality,
            _name(simple, "attributeOpCode"),
        )
    if depth >= MAX_NESTING:
        raise InputError(f"the placement constraint nests past the limit of {MAX_NESTING} levels")
    composite = message.compositeConstraint
    kind = _name(composite, "compositeType")
    if kind != "DELAYED_OR":
        children = composite.childConstraints
        return Composite(kind, tuple(constraint_from_message(each, depth + 1) for each in children))
    return DelayedOr(
        tuple(
            Timed(
                constraint_from_message(each.placementConstraint, depth + 1),
                each.schedulingDelay,
                _name(each, "delayUnit"),
            )
            for each in composite.timedChildConstraints
        )
    )


def _target(message: pb.PlacementConstraintTargetProto) -> Target:
    if message.targetType == message.SELF:
        raise InputError("a placement target of type SELF is in the schema, but Hadoop refuses it")
    values = tuple(sorted(set(map(_text, message.targetValues))))
    return Target(_name(message, "targetType"), _text(message.targetKey), values)


def _resource(message: pb.ResourceProto, types: Resource) -> Resource:
    """The memory and vcores fields win over the entries, and an unknown type is dropped."""
    values = dict.fromkeys(types.custom, 0)
    for entry in message.resource_value_map:
        if entry.key in values:
            unit = types[entry.key].unit
            given = _text(entry.units) if entry.HasField("units") else unit
            values[entry.key] = convert(entry.value, given, unit)
    return Resource(message.memory, message.virtual_cores, types.custom).with_values(values)


def _check_required(message: Message) -> None:
    if missing := message.FindInitializationErrors():
        raise InputError(f"the rejected scheduling request lacks {', '.join(missing[:5])}")


def _name(message: Message, field: str) -> Any:
    """Return the name of an enum field's value."""
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    return values[getattr(message, field)].name


def _text(value: str | bytes) -> str:
    # Under proto2 a string that is not UTF-8 arrives as bytes. Java replaces its bad parts.
    return value.decode(errors="replace") if isinstance(value, bytes) else value
