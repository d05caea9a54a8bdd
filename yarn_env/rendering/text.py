"""A scene as plain text, a line for each node."""

import numpy as np
from numpy.typing import NDArray

from yarn_env.rendering.scene import LEGEND, RUNNING_KINDS, Scene

MAX_LINES = 32
_BAR, _QUEUE = 32, 16  # characters
_LETTERS = np.array(list("AGoxQpq>"))


def describe(scene: Scene) -> str:
    """A cluster too large to list shows its mean, then the decision's nodes, then the first."""
    count, totals = len(scene.nodes), scene.totals(1)
    asked = [] if scene.is_reclaim else list(scene.actions)
    wanted = [scene.builtin_node, *asked, *range(min(count, MAX_LINES))]
    listed = sorted([node for node in dict.fromkeys(wanted) if node is not None][:MAX_LINES])
    rows = [("action", "node", "running".ljust(_BAR + 2) + " waiting")]
    for node in listed:
        action = scene.node_action(node)
        mark = "*" * (node == scene.builtin_node) + ("" if action is None else str(action))
        rows.append((mark, scene.node_name(node), f"{_bar(totals[node])} {scene.node_note(node)}"))
    if len(listed) < count:
        rows.append(("", f"mean of {count:,}", _bar(totals.mean(axis=0))))
    width = max(len(name) for _, name, _ in rows)
    lines = [f"{mark:>6}  {name:<{width}}  {bar}".rstrip() for mark, name, bar in rows]
    keys = [f"{letter} {name}" for letter, name in zip(_LETTERS, LEGEND, strict=True)]
    legend = ("   ".join(keys[:RUNNING_KINDS]), "   ".join(keys[RUNNING_KINDS:]))
    return "\n".join([scene.summary, scene.question, *_victims(scene), *lines, *legend, ""])


def _bar(amounts: NDArray[np.float64]) -> str:
    running = _letters(_LETTERS[:RUNNING_KINDS], amounts[:RUNNING_KINDS] * _BAR)
    waiting = _letters(_LETTERS[RUNNING_KINDS:], amounts[RUNNING_KINDS:])
    more = f"+{len(waiting) - _QUEUE:,}" if len(waiting) > _QUEUE else ""
    return f"|{running:.<{_BAR}}| {waiting[:_QUEUE]}{more}"


def _letters(letters: NDArray[np.str_], lengths: NDArray[np.float64]) -> str:
    # Rounding the ends, not the lengths, keeps a full bar full.
    ends = np.rint(lengths.cumsum()).astype(int)
    return "".join(letters.repeat(np.diff(ends, prepend=0)))


def _victims(scene: Scene) -> list[str]:
    if not scene.is_reclaim:
        return []
    ages = ", ".join(f"{row['action']} ({row['victim_ran_s']:,.0f} s)" for row in scene.victims)
    return [f"Victims, with their running times: {ages}"]
