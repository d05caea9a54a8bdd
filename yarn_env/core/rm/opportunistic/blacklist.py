"""The nodes that an application master has told the RM to avoid."""

from yarn_env.core.state.world import World
from yarn_env.jit.kernel import kernel


@kernel
def is_blacklisted(w: World, a: int, n: int) -> bool:
    if w.apps[a].blacklisted == 0:
        return False
    return (w.blacklists[a * w.config.blacklist_words + (n >> 5)] >> (n & 31)) & 1 == 1


@kernel
def set_blacklisted(w: World, a: int, n: int, listed: bool) -> None:
    if listed != is_blacklisted(w, a, n):
        w.blacklists[a * w.config.blacklist_words + (n >> 5)] ^= 1 << (int(n) & 31)
        w.apps[a].blacklisted += 1 if listed else -1


@kernel
def clear_blacklist(w: World, a: int) -> None:
    words = w.config.blacklist_words
    for at in range(a * words, (a + 1) * words):
        w.blacklists[at] = 0
    w.apps[a].blacklisted = 0


@kernel
def avoid_node(w: World, a: int, n: int) -> None:
    # As MapReduce does, give up on a blacklist that has grown to bar too many nodes.
    if w.apps[a].blacklisted >= w.config.blacklist_limit:
        clear_blacklist(w, a)
    if w.config.blacklist_limit:
        set_blacklisted(w, a, n, True)


@kernel
def clear_blacklist_if_stuck(w: World, a: int) -> None:
    """No node was found. If the job has long been stuck, its blacklist may bar all that suit it."""
    app = w.apps[a]
    if app.unstarted.length == 0 and w.run.now_ms - app.last_start_ms > w.config.start_timeout_ms:
        clear_blacklist(w, a)
