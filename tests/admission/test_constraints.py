import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yarn_env import InputError
from yarn_env.admission import parse_constraint, parse_placement_spec
from yarn_env.admission.constraints.parser import MAX_LENGTH, read_constraint
from yarn_env.admission.constraints.program import compile_constraint
from yarn_env.admission.constraints.tree import MAX_NESTING, Composite, DelayedOr, Simple, Target
from yarn_env.resources import INT_MAX
from yarn_env.scenario.cluster import Node

NODES = [
    Node("bare", "/r", 1024, 1),
    Node("old", "/r", 1024, 1, attributes=(("java", "1.7"),)),
    Node("new", "/r", 1024, 1, "gpu", attributes=(("rm.yarn.io/java", "1.8"),)),
    Node("own", "/r", 1024, 1, attributes=(("nm.yarn.io/java", "1.8"),)),
]


def tags(*names, namespace="self"):
    return tuple(Target("ALLOCATION_TAG", namespace, (name,)) for name in names)


def ops(constraint):
    return [step.op for step in compile_constraint(constraint, NODES)]


def test_each_tag_is_a_target_of_its_own():
    assert parse_constraint("NOTIN, NODE, foo, bar, exp") == Simple(
        "node", tags("bar", "exp", "foo"), 0, 0
    )
    assert parse_constraint("in,rack,foo") == Simple("rack", tags("foo"), 1, INT_MAX)
    assert parse_constraint("cardinality,node,a,b,0,3") == Simple("node", tags("a", "b"), 0, 3)


def test_conjunctions_nest():
    a, b, c = (parse_constraint(f"in,node,{tag}") for tag in "abc")

    parsed = parse_constraint("AND(in,node,a:or(in,node,b:in,node,c))")

    assert parsed == Composite("AND", (a, Composite("OR", (b, c))))


def test_a_tag_may_have_a_namespace():
    assert parse_constraint("in,node,not-self/bar").targets == tags("bar", namespace="not-self")
    assert parse_constraint("in,node,moo").targets == tags("moo", namespace="self")


def test_a_specification_gives_tags_counts_and_constraints():
    apart = parse_constraint("notin,node,foo")
    java = Simple("node", (Target("NODE_ATTRIBUTE", "java", ("1.7", "1.8")),), -1, -1, "EQ")

    assert parse_placement_spec("foo(3)") == [("foo", 3, None)]
    assert parse_placement_spec("foo(3),notin,node,foo:b(1)") == [("foo", 3, apart), ("b", 1, None)]
    assert parse_placement_spec("java=1.7,1.8") == [("", 0, java)]


@pytest.mark.parametrize("text", ["foo(3", "foo),bar", "foobar", "foo(x)", "java=1.8:foo(1)"])
def test_a_malformed_specification_is_refused(text):
    with pytest.raises(InputError):
        parse_placement_spec(text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "expected in,SCOPE"),
        ("in", "expected in,SCOPE"),
        ("And(a=b:c=d", None),
        ("cardinality,NOWHERE,foo,1,3", "node or rack"),
        ("cardinality,NODE,0,1", "MIN,MAX"),
        ("cardinality,node,a,0,2147483648", "32-bit"),
        ("in,node,bar/moo", "namespace"),
        ("in,node,app-id/application_1_0001/a", "namespace"),
        ("a=b,c=d", "NAME=VALUE"),
        ("or(in,node,a:in,room,b)", "node or rack"),
    ],
)
def test_a_malformed_expression_is_refused_with_its_reason(text, reason):
    with pytest.raises(InputError, match=reason):
        read_constraint(text)


@pytest.mark.parametrize(
    "text",
    [
        "foo=3,notin,node,foo",
        "in,node",
        "in,node,a, ,b",
        "in,node,a:in,node,b",
        "and(a=b:c=d",
        "And(a=b:c=d)",
        "and(a=b)junk",
        "and(a=b):or(c=d)",
        "order(in,node,a)",
        "a=b=c",
        "a=!b",
    ],
)
def test_text_that_hadoop_would_misread_parses_but_is_refused_from_users(text):
    assert parse_constraint(text)
    with pytest.raises(InputError, match="malformed"):
        read_constraint(text)


def test_spaces_and_line_breaks_do_not_matter():
    typed = " and(\n  notin, node, db :\n  or ( java=17 : order!=2 )\n) "

    assert read_constraint(typed) == parse_constraint("and(notin,node,db:or(java=17:order!=2))")


def test_nesting_and_length_have_limits():
    def nested(levels):
        return "and(" * levels + "a=b" + ")" * levels

    assert ops(read_constraint(nested(MAX_NESTING))) == ["nodes"]
    for text in (nested(MAX_NESTING + 1), nested(1500), "in,node," + "a" * MAX_LENGTH):
        with pytest.raises(InputError, match="limit"):
            read_constraint(text)


def test_a_program_is_postfix_with_binary_operators():
    constraint = parse_constraint("or(notin,rack,a,all/b:java=17:in,node,c)")

    program = compile_constraint(constraint, NODES)

    assert ops(constraint) == ["tag", "tag", "and", "nodes", "or", "tag", "or"]
    assert (program[0].tag, program[0].scope, program[0].namespace) == ("b", "rack", "all")


@pytest.mark.parametrize(
    ("text", "passing"),
    [
        ("java=1.8", ["new"]),
        ("java!=1.8", ["bare", "old", "own"]),
        ("nm.yarn.io/java=1.8", ["own"]),
        ("java=1.8,1.7", ["old"]),  # Hadoop compares only the first in its hash order
        ("yarn_node_partition/=gpu", ["new"]),
    ],
)
def test_attributes_and_partitions_are_settled_for_each_node(text, passing):
    (step,) = compile_constraint(read_constraint(text), NODES)

    assert [node.name for node, passes in zip(NODES, step.nodes, strict=True) if passes] == passing


def test_an_empty_and_passes_and_an_empty_or_fails():
    assert compile_constraint(Composite("AND", ()), NODES)[0].nodes.all()
    assert not compile_constraint(Composite("OR", ()), NODES)[0].nodes.any()


def test_what_hadoop_cannot_evaluate_compiles_to_an_error():
    assert ops(DelayedOr(())) == ops(parse_constraint("in,node,app-id/db")) == ["error"]


PIECES = [*"(),:=! /\n", "in,node,", "cardinality,rack,", "and(", "OR(", "a", "all/", "1", "\ud800"]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join))
def test_any_text_is_refused_or_gives_a_program_with_one_result(text):
    with contextlib.suppress(InputError):
        parse_placement_spec(text)
    with contextlib.suppress(InputError):
        program = ops(read_constraint(text))
        assert sum(-1 if op in ("and", "or") else 1 for op in program) == 1
