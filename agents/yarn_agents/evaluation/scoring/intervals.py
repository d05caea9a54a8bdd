"""Means and paired ratios with 95% intervals.

Scores come as a matrix with a row for each training run and a column for each episode. Anything
that was not trained has one row.
"""

import math
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

CONFIDENCE = 0.95

Scores = NDArray[np.float64]


class Estimate(TypedDict):
    mean: float
    low: float
    high: float


def mean_estimate(scores: Scores) -> Estimate:
    """Return the mean of scores that cannot be negative, with Student's interval."""
    mean = float(scores.mean())
    margin = _margin(scores.mean(axis=0), scores.mean(axis=1))
    return Estimate(mean=mean, low=max(0.0, mean - margin), high=mean + margin)


def ratio_estimate(above: Scores, below: Scores) -> Estimate:
    """Return the ratio of two positive means whose columns are the same episodes.

    The interval is the delta method's, on the logarithm. Whatever an episode does to both sides
    cancels, so it is much narrower than the two means' own intervals suggest.
    """
    ratio = float(above.mean() / below.mean())
    above, below = above / above.mean(), below / below.mean()
    by_episode = above.mean(axis=0) - below.mean(axis=0)
    factor = math.exp(_margin(by_episode, above.mean(axis=1), below.mean(axis=1)))
    return Estimate(mean=ratio, low=ratio / factor, high=ratio * factor)


def _margin(*samples: Scores) -> float:
    """Return half the interval of a sum of independent sample means, by Welch's approximation."""
    from scipy.special import stdtrit

    parts = [(float(s.var(ddof=1)) / len(s), len(s) - 1) for s in samples if np.ptp(s) > 0]
    variance = sum(part for part, _ in parts)
    if variance == 0:
        return 0.0
    freedom = 1 / sum((part / variance) ** 2 / count for part, count in parts)
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * math.sqrt(variance)
