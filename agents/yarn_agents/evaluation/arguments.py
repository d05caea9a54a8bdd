"""Checks of the numbers that `compare`, `tune` and `train` share."""

from numbers import Integral
from typing import Any

from yarn_env import InputError

MAX_EPISODES = 100_000
MAX_SEED = 2**62
MAX_WORKERS = 65_536


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)
