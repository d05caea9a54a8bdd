"""Arithmetic on rows that each own a range of another table."""

import numpy as np
from numpy.typing import NDArray


def starts(counts: NDArray) -> NDArray[np.int64]:
    """Return where each range begins when they lie end to end."""
    return counts.cumsum(dtype=np.int64) - counts


def gather(first: NDArray, counts: NDArray) -> NDArray[np.int64]:
    """Return the indices in all the ranges, one range after another."""
    indices = (first - starts(counts)).repeat(counts)
    indices += np.arange(len(indices))
    return indices
