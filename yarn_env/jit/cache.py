"""Compiles entry points once per installation, and keeps them in Numba's cache."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.compiler import CompileResult

from yarn_env.errors import InputError


@cache
def source_digest() -> str:
    """Numba checks only an entry point's own file, so its cache key must cover all the others."""
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for path in sorted(
        p for f in ("jit", "core") for p in (Path(__file__).parents[1] / f).rglob("*.py")
    ):
        digest.update(path.read_bytes())
    return digest.hexdigest()


class _QuickCache(FunctionCache):
    """Numba's cache first loads its whole library, SciPy included, which kernels never call."""

    def load_overload(self, signature: Any, target: Any) -> Any:
        return self._load_overload(signature, target)


class _Announcer(event.Listener):
    said = False

    def on_start(self, _: Any) -> None:
        if not _Announcer.said:
            _Announcer.said = True
            print("yarn-env: compiling the simulator, once per installation...", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


def compiled(function: Callable[..., Any], *arguments: Any) -> CompileResult:
    """The result's `entry_point` skips Numba's dispatch on types at every call."""
    options = {"nogil": True, "_nrt": False}
    dispatcher = numba.njit(error_model="numpy", **options)(function)
    try:
        dispatcher._cache = _QuickCache(function)
    except RuntimeError:
        raise InputError(
            "there is no folder in which to keep the compiled simulator: "
            "set NUMBA_CACHE_DIR to one that can be written"
        ) from None
    # Processes that start together wait for the first one's result.
    lock = FileLock(Path(dispatcher.stats.cache_path, "compile.lock"))
    with lock, event.install_listener("numba:compile", _Announcer()):
        dispatcher.compile(arguments)
    return dispatcher.overloads[arguments]
