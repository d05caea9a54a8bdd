"""Between Python's values and the kernels' tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from yarn_env.core.state.codes import NONE
from yarn_env.core.state.linked_lists import Chain, Link, first
from yarn_env.core.state.sizes import Size, set_size
from yarn_env.core.state.world import World
from yarn_env.errors import InputError
from yarn_env.jit.rows import Table, dtype_of
from yarn_env.resources import Resource
from yarn_env.scenario.settings import Settings
from yarn_env.scenario.settings.spelling import check_keys

# Hadoop keeps a node's totals in 32-bit integers and floats, which are exact up to here.
MAX_AMOUNT = 1 << 24


def read_settings(properties: Mapping[str, object] | Settings | None) -> Settings:
    if isinstance(properties, Settings):
        return properties
    check_keys(properties or {})
    return Settings.from_properties(properties or {})


def size_of(w: World, resource: Resource) -> Size:
    """Return a row that holds `resource`. Like Hadoop's node, it ignores custom types."""
    if not (0 <= resource.memory_mb <= MAX_AMOUNT and 0 <= resource.vcores <= MAX_AMOUNT):
        raise InputError(f"{resource}: memory and vcores must be between 0 and {MAX_AMOUNT}")
    size: Any = np.zeros(1, dtype_of(Size))[0]
    set_size(size, resource.memory_mb, resource.vcores, w.config.vmem_ratio)
    return size


def rows_of(links: Table[Link], chain: Chain) -> list[int]:
    rows = []
    row = first(chain)
    while row != NONE:
        rows.append(int(row))
        row = links[row].after
    return rows


def refill(w: World, table: str, rows: int) -> None:
    """Replace a table with `rows` zeroed rows."""
    w.attach(table, np.zeros(rows, w.arrays[table].dtype))
