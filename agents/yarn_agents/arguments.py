"""Checks of the arguments that `compare`, `tune` and `train` share."""

import os
from pathlib import Path

from yarn_env import InputError

MAX_EPISODES = 100_000
MAX_SEED = 2**62
MAX_WORKERS = 65_536


def out_folder(out: str | os.PathLike[str] | None) -> Path | None:
    if out == "":  # what an unset shell variable leaves; `Path` would read it as "."
        raise InputError("--out is empty")
    return None if out is None else Path(out).expanduser()
