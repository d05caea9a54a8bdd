import pickle

import pytest

from yarn_env import admission
from yarn_env.admission import (
    InvalidLabelRequest,
    InvalidResourceKind,
    InvalidResourceRequest,
    Quantity,
    QueueInfo,
    Resource,
    ResourceRequest,
    SchedulingMode,
    normalize_and_validate_request,
)

MAXIMUM = Resource(8192, 4)
QUEUE = QueueInfo("root.a", labels={"x", "y"})
NEGATIVE = InvalidResourceKind.LESS_THAN_ZERO
TOO_LARGE = InvalidResourceKind.GREATER_THEN_MAX_ALLOCATION


def label_of(label, location="*", queue=QUEUE, **options):
    """Return the label that validation leaves on a request."""
    options = {"labels_enabled": True, "cluster_labels": {"x", "y"}} | options
    request = ResourceRequest(Resource(1024, 1), location, label)
    return normalize_and_validate_request(request, MAXIMUM, queue, **options).label


@pytest.mark.parametrize("size", [(0, 1), (1024, 0), (8192, 1), (1024, 4), (1500, 3)])
def test_zero_and_the_maximum_pass_with_their_size_unchanged(size):
    request = ResourceRequest(Resource(*size))

    assert normalize_and_validate_request(request, MAXIMUM).capability == Resource(*size)


@pytest.mark.parametrize(
    ("size", "kind", "name"),
    [
        ((-1, 1), NEGATIVE, "memory-mb"),
        ((1024, -1), NEGATIVE, "vcores"),
        ((8193, 1), TOO_LARGE, "memory-mb"),
        ((1024, 5), TOO_LARGE, "vcores"),
        ((8193, -1), TOO_LARGE, "memory-mb"),
    ],
)
def test_the_first_type_out_of_range_is_reported_with_its_kind(size, kind, name):
    with pytest.raises(InvalidResourceRequest) as caught:
        normalize_and_validate_request(ResourceRequest(Resource(*size)), MAXIMUM)

    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.kind, error.resource_name) == (kind, name)


def test_of_two_custom_types_at_fault_the_one_listed_first_is_reported():
    size = Resource(1, 1, {"tape": Quantity(1), "gpu": Quantity(1)})

    with pytest.raises(InvalidResourceRequest, match=r"^tape"):
        admission.check_resource_request(size, MAXIMUM)


@pytest.mark.parametrize(
    ("requested", "available", "fits"),
    [
        ("11", "0G", False),
        ("11", "1G", True),
        ("1M", "120k", False),
        ("11M", "1G", True),
        ("11M", "100M", True),
        ("110M", "100M", False),
        ("1500Ki", "1M", True),  # Ki is listed after M, so this is cut down to 1M
    ],
)
def test_amounts_are_compared_in_the_unit_listed_first(requested, available, fits):
    assert admission.check_resource(Quantity.parse(requested), Quantity.parse(available)) is fits


@pytest.mark.parametrize(("label", "kept"), [("x", "x"), (" y ", "y"), ("", ""), ("  ", "")])
def test_a_label_of_the_queue_and_the_cluster_passes(label, kept):
    assert label_of(label) == kept
    assert label_of(label, queue=QueueInfo("root.all", {"*"})) == kept


@pytest.mark.parametrize(
    ("label", "options", "reason"),
    [
        ("z", {}, "no access"),
        ("x", {"queue": QueueInfo("root.none", set())}, "no access"),
        ("x && y", {}, "more than one"),
        ("x", {"location": "/rack"}, "only a request for"),
        ("z", {"queue": QueueInfo("root.all", {"*"})}, "cluster has no label"),
        ("x", {"labels_enabled": False}, "enabled is false"),
        # Hadoop meets a null pointer while it words these two.
        ("x && y", {"queue": None}, "more than one"),
        ("x", {"queue": None, "location": "host"}, "only a request for"),
    ],
)
def test_a_label_error_is_a_resource_error_of_unknown_kind(label, options, reason):
    with pytest.raises(InvalidLabelRequest, match=reason) as caught:
        label_of(label, **options)

    assert caught.value.kind is InvalidResourceKind.UNKNOWN


def test_only_an_unset_label_on_a_request_for_anywhere_takes_the_queues_default():
    queue = QueueInfo("root.a", {"x", "y"}, default_label=" x ")

    assert label_of(None, queue=queue) == "x"
    assert label_of(" y ", queue=queue) == "y"
    assert label_of("", queue=queue) == ""
    assert label_of(None, "host", queue=queue) == ""


def test_a_queues_default_label_gets_past_labels_being_off():
    assert label_of(None, queue=QueueInfo("root.a", {"x"}, "x"), labels_enabled=False) == "x"


def test_an_unknown_queue_leaves_the_label_unchecked():
    assert label_of("z", queue=None) == "z"
    assert label_of(None, queue=None) is None


def test_recovery_accepts_what_would_be_refused():
    request = ResourceRequest(Resource(-1, 99), "host", "x && z")

    assert normalize_and_validate_request(request, MAXIMUM, QUEUE, recovery=True) == request


@pytest.mark.parametrize(
    ("labels", "expression", "allowed"),
    [
        (None, None, True),
        (None, " && ", True),
        (None, "x", False),
        ({"x", "y"}, "x && y", True),
        ({"x"}, "x && y", False),
        ({"*"}, "x && y", True),
    ],
)
def test_a_queue_needs_every_label_of_an_expression(labels, expression, allowed):
    assert admission.check_queue_label_expression(labels, expression) is allowed


@pytest.mark.parametrize(
    ("enforced", "asked", "application", "result"),
    [
        (None, "x", "y", "x"),
        (set(), "x", "y", "x"),
        ({"x"}, None, None, None),
        ({"x"}, None, "x", "x"),
        ({"x"}, "y", "x", "x"),
        ({"x"}, "x", None, None),
        ({"x"}, "x", "y", "y"),
        ({"x"}, "y", "z", "y"),
        ({"x", "y"}, "x", "y", "y"),
        ({"x", "y"}, "z", "y", "y"),
        ({"x", "y"}, "y", None, None),
    ],
)
def test_an_enforced_partition_ties_an_ask_to_its_application(enforced, asked, application, result):
    request = ResourceRequest(Resource(), label=asked)

    assert admission.enforce_partition_exclusivity(request, enforced, application).label == result


def test_only_types_that_the_queue_has_none_of_fail_its_maximum():
    maximum = Resource(1024, 0, {"gpu": Quantity(0), "disk": Quantity(0, "G")})
    request = ResourceRequest(Resource(99999, 0, {"gpu": Quantity(2)}))

    assert admission.get_zero_resources(maximum).keys() == {"vcores", "gpu", "disk"}
    assert admission.validate_against_queue_maximum(request, maximum) == {"gpu": Quantity(2)}


def test_everywhere_cannot_be_blacklisted():
    admission.validate_blacklist_request(["host", "/rack"])
    with pytest.raises(admission.InvalidBlacklistRequest):
        admission.validate_blacklist_request(["host", "*"])


def test_pending_demand_depends_on_the_calculator_the_cluster_and_the_mode():
    def pending(calculator, cluster, mode=SchedulingMode.RESPECT_PARTITION_EXCLUSIVITY):
        only_vcores = {"x": Resource(0, 2)}
        return admission.has_pending_resource_request(calculator, only_vcores, "x", cluster, mode)

    dominant = admission.DominantResourceCalculator()

    assert pending(dominant, MAXIMUM)
    assert not pending(dominant, MAXIMUM, SchedulingMode.IGNORE_PARTITION_EXCLUSIVITY)
    assert not pending(admission.DefaultResourceCalculator(), MAXIMUM)
    assert not pending(dominant, Resource(8192, 0))
    assert pending(dominant, Resource())


def test_a_node_counts_as_heartbeating_up_to_and_at_the_skip_interval():
    assert admission.is_node_heartbeated(3000, 1000, skip_interval_ms=2000)
    assert not admission.is_node_heartbeated(3001, 1000, skip_interval_ms=2000)


def test_queue_acls_map_to_access_types():
    names = [admission.to_access_type(acl).name for acl in admission.QueueACL]

    assert names == ["SUBMIT_APP", "ADMINISTER_QUEUE"]


@pytest.mark.parametrize(
    ("create", "exit_status"),
    [
        (admission.create_abnormal_container_status, -100),
        (admission.create_killed_container_status, -106),
        (admission.create_preempted_container_status, -102),
    ],
)
def test_an_abnormal_status_is_complete_with_hadoops_exit_code(create, exit_status):
    assert create(7, "why") == admission.ContainerStatus(7, exit_status, "why", "COMPLETE")
