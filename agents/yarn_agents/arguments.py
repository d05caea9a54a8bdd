"""Checks of the arguments that `compare`, `tune` and `train` share."""

import os
from numbers import Integral
from pathlib import Path
from typing import Any

from yarn_env import InputError

MAX_EPISODES = 100_000
MAX_SEED = 2**62
MAX_WORKERS = 65_536


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def out_folder(out: str | os.PathLike[str] | None) -> Path | None:
    if out == "":  # what an unset shell variable leaves; `Path` would read it as "."
        raise InputError("--out is empty")
    return None if out is None else Path(out).expanduser()
