"""The kernel cache, bounds checks, and the tables that compiled code reaches by pointer."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import yarn_env
from yarn_env.jit.tables import Block, Index, Table, dtype_of

ROOT = Path(yarn_env.__file__).parents[1]
TESTS = Path(__file__).parents[1]


def python(*arguments, path, **variables):
    variables = os.environ | variables | {"PYTHONPATH": os.pathsep.join(map(str, path))}
    command = [sys.executable, *arguments]
    return subprocess.Popen(command, env=variables, cwd=path[0], stdout=-1, stderr=-1, text=True)


def test_processes_compile_once_between_them_and_again_when_any_kernel_file_changes(tmp_path):
    shutil.copytree(ROOT / "yarn_env", tmp_path / "yarn_env", ignore=lambda *_: ["__pycache__"])
    # The small entry point stands for all, which spares this test the long compile.
    program = (
        "from yarn_env.core.engine import entry; from yarn_env.core.state import world;"
        "plan = entry.compiled(entry.entry_functions().plan, entry.int64).entry_point;"
        "w = world.World(jobs=1, job_plans=1, admitted=1); w.config.start_timeout_ms = 1;"
        "plan(w.handle); print(w.totals.deadline_ms)"
    )

    def run(copies=1):
        cache = str(tmp_path / "cache")
        started = [
            python("-c", program, path=[tmp_path], NUMBA_CACHE_DIR=cache) for _ in range(copies)
        ]
        results = [process.communicate() for process in started]
        return {out.strip() for out, _ in results}, sum("compiling" in err for _, err in results)

    assert run(copies=2) == ({"100"}, 1)
    assert run() == ({"100"}, 0)
    callee = tmp_path / "yarn_env/core/engine/planning.py"
    callee.write_text(callee.read_text().replace("100.0 * config", "700.0 * config"))
    assert run() == ({"700"}, 1)


def test_no_kernel_reaches_outside_a_table_under_random_and_adversarial_play():
    program = (
        "import soak; print(soak.run(seeds=range(100, 140))['decisions']);"
        "from yarn_env.env import YarnEnv;"
        "large = YarnEnv(nodes=600); large.reset(seed=0); large.rollout(); print('whole');"
        "env = YarnEnv(); env.reset(seed=0);"
        "env._simulator.running[0].world.call.ask = -1; env.rollout()"
    )

    out, err = python("-c", program, path=[TESTS, ROOT], NUMBA_BOUNDSCHECK="1").communicate()

    assert out.endswith("whole\n"), err
    assert int(out.split()[0]) > 50_000
    assert "IndexError: row outside its table" in err  # the damage at the end: the checks were on


class Pair:
    left: Index
    right: int


class Pairs(Block):
    first: Pair
    rest: Table[Pair]


def test_a_table_keeps_its_rows_when_it_grows_and_the_header_follows_it():
    block = Pairs(rest=2)
    block.rest[1].right = 7

    block.resize("rest", 3)

    assert block.arrays["rest"]["right"].tolist() == [0, 7, 0]
    assert block.header[1::2].tolist() == [block.arrays["rest"].ctypes.data, 3]


@pytest.mark.parametrize("array", [np.zeros(4, np.int64), np.zeros(4, dtype_of(Pair))[::2]])
def test_an_array_that_kernels_would_misread_is_refused(array):
    with pytest.raises(TypeError, match="rest"):
        Pairs().attach("rest", array)
