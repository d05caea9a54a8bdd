"""Doubly linked lists over the rows of a table, and pools of free rows.

A row's neighbours are kept in a table of links with the same index, so one row can be in
several kinds of list at once.
"""

from yarn_env.core.state.codes import NONE
from yarn_env.jit.kernel import kernel
from yarn_env.jit.rows import Index, Table


class Link:
    before: Index
    after: Index


class Chain:
    """Its ends mean nothing while it is empty, so that a zeroed chain is valid."""

    head: Index
    tail: Index
    length: Index


class Pool:
    free: Chain
    touched: Index  # rows from here on have never been used
    limit: Index  # with more touched, one turn of the event loop might overrun the table


@kernel
def first(chain: Chain) -> int:
    return chain.head if chain.length else NONE


@kernel
def last(chain: Chain) -> int:
    return chain.tail if chain.length else NONE


@kernel
def insert_after(links: Table[Link], chain: Chain, before: int, row: int) -> None:
    """Put `row` after `before`, or at the head if that is NONE."""
    after = first(chain) if before == NONE else links[before].after
    links[row].before = before
    links[row].after = after
    if before == NONE:
        chain.head = row
    else:
        links[before].after = row
    if after == NONE:
        chain.tail = row
    else:
        links[after].before = row
    chain.length += 1


@kernel
def append(links: Table[Link], chain: Chain, row: int) -> None:
    insert_after(links, chain, last(chain), row)


@kernel
def remove(links: Table[Link], chain: Chain, row: int) -> None:
    before, after = links[row].before, links[row].after
    if before == NONE:
        chain.head = after
    else:
        links[before].after = after
    if after == NONE:
        chain.tail = before
    else:
        links[after].before = before
    chain.length -= 1


@kernel
def take_row(links: Table[Link], pool: Pool) -> int:
    """Return a free row: the one freed last, which is likely still in the cache."""
    if pool.free.length == 0:
        pool.touched += 1
        return pool.touched - 1
    row = pool.free.tail
    remove(links, pool.free, row)
    return row
