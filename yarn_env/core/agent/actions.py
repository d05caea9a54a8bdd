"""The layout of the actions: node rows, then hold, then victim rows."""

from yarn_env.jit.kernel import kernel

VICTIM_ROWS = 16


@kernel
def hold_action(node_rows: int) -> int:
    return node_rows


@kernel
def first_victim_action(node_rows: int) -> int:
    return hold_action(node_rows) + 1


@kernel
def action_count(node_rows: int) -> int:
    return first_victim_action(node_rows) + VICTIM_ROWS
