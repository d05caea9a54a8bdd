"""Placement constraints, evaluated as PlacementConstraintsUtil does."""

from yarn_env.core.state.codes import (
    ALL_TAGS,
    MET,
    NONE,
    OP_AND,
    OP_NODES,
    OP_OR,
    OP_TAG,
    OTHERS_TAGS,
    OWN_TAGS,
    SCOPE_NODE,
    SCOPE_RACK,
    UNEVALUABLE,
    UNMET,
)
from yarn_env.core.state.inputs import ConstraintStep
from yarn_env.core.state.linked_lists import first
from yarn_env.core.state.world import World
from yarn_env.jit.kernel import kernel


@kernel
def _count_on_node(w: World, a: int, n: int, namespace: int, tag: int) -> int:
    count = 0
    c = first(w.scheduler_nodes[n].tagged)
    while c != NONE:
        container = w.containers[c]
        if namespace == ALL_TAGS or namespace == (OWN_TAGS if container.app == a else OTHERS_TAGS):
            admitted = w.admitted[container.admitted]
            for at in range(admitted.first_tag, admitted.first_tag + admitted.tags):
                count += w.admitted_tags[at] == tag
        c = w.tag_links[c].after
    return count


@kernel
def _count(w: World, a: int, n: int, step: ConstraintStep, tag: int) -> int:
    if step.scope == SCOPE_NODE:
        return _count_on_node(w, a, n, step.namespace, tag)
    count = 0
    if step.scope == SCOPE_RACK:
        rack = w.racks[w.scheduler_nodes[n].rack]
        for at in range(rack.first_node, rack.first_node + rack.nodes):
            count += _count_on_node(w, a, w.rack_nodes[at], step.namespace, tag)
    return count


@kernel
def _cardinality_holds(w: World, a: int, n: int, step: ConstraintStep) -> bool:
    if step.operand != NONE:
        return step.minimum <= _count(w, a, n, step, step.operand) <= step.maximum
    # With no tag named, every tag that is present must be within the bounds.
    present = False
    for tag in range(w.totals.tags):
        count = _count(w, a, n, step, tag)
        if count and not step.minimum <= count <= step.maximum:
            return False
        present = present or count > 0
    return present or step.minimum <= 0 <= step.maximum


@kernel
def evaluate(w: World, a: int, d: int, n: int) -> int:
    """Return the verdict on placing a container of application `a`, admitted as `d`, on `n`."""
    admitted = w.admitted[d]
    depth = 0
    for at in range(admitted.first_step, admitted.first_step + admitted.steps):
        step = w.constraint_steps[at]
        if step.op == OP_AND or step.op == OP_OR:
            depth -= 1
            # Hadoop stops at the left operand if that decides, or cannot be evaluated.
            if w.verdicts[depth - 1] == (MET if step.op == OP_AND else UNMET):
                w.verdicts[depth - 1] = w.verdicts[depth]
            continue
        verdict = UNEVALUABLE
        if step.op == OP_TAG:
            verdict = MET if _cardinality_holds(w, a, n, step) else UNMET
        elif step.op == OP_NODES:
            verdict = MET if w.node_sets[step.operand + n] else UNMET
        w.verdicts[depth] = verdict
        depth += 1
    return w.verdicts[0] if depth else MET
