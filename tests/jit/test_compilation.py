"""The cache of compiled code, and bounds checks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import yarn_env

ROOT = Path(yarn_env.__file__).parents[1]
TESTS = Path(__file__).parents[1]


def python(*arguments, path, **variables):
    variables = os.environ | variables | {"PYTHONPATH": os.pathsep.join(map(str, path))}
    command = [sys.executable, *arguments]
    return subprocess.Popen(command, env=variables, cwd=path[0], stdout=-1, stderr=-1, text=True)


# The small entry point stands for all, which spares these tests the long compile.
PLAN = (
    "from yarn_env.core.engine import entry; from yarn_env.core.state.world import World;"
    "plan = entry.compiled(entry.plan, entry.int64).entry_point; w = World.of();"
    "w.rehouse(dict(jobs=1, job_plans=1, admitted=1)); w.config.start_timeout_ms = 1;"
    "plan(w.handle); print(w.totals.deadline_ms)"
)


@pytest.fixture
def copy(tmp_path):
    for package in (ROOT / "yarn_env", ROOT / "agents/yarn_agents"):
        shutil.copytree(package, tmp_path / package.name, ignore=lambda *_: ["__pycache__"])
    return tmp_path


def run(copy, program=PLAN, copies=1):
    """Return what the processes print, and how many of them compiled the simulator."""
    cache = str(copy / "cache")
    started = [python("-c", program, path=[copy], NUMBA_CACHE_DIR=cache) for _ in range(copies)]
    results = [process.communicate() for process in started]
    assert [process.returncode for process in started] == [0] * copies, results
    return {out.strip() for out, _ in results}, sum("compiling" in err for _, err in results)


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_processes_compile_once_between_them_and_again_when_any_kernel_file_changes(copy):
    assert run(copy, copies=2) == ({"100"}, 1)
    assert run(copy) == ({"100"}, 0)
    edit(copy / "yarn_env/core/engine/planning.py", "100.0 * config", "700.0 * config")
    assert run(copy) == ({"700"}, 1)


POLICY = (
    "import numpy as np; from yarn_agents.baselines import simple;"
    "from yarn_agents.policies.compiled import DECISION, NODE;"
    "print(simple.builtin_actions(np.zeros(1, DECISION), np.zeros((1, 4), NODE))[0])"
)


def test_a_policy_is_compiled_again_when_a_kernel_that_it_calls_changes(copy):
    assert run(copy, POLICY)[0] == {"4"}
    edit(copy / "yarn_env/core/agent/actions.py", "return node_rows", "return 9")
    assert run(copy, POLICY)[0] == {"9"}


def test_a_cache_that_is_damaged_or_cannot_be_locked_or_written_costs_only_a_compile(copy):
    def damage(pattern, change):
        files = list((copy / "cache").rglob(pattern))
        assert files
        for file in files:
            change(file)
        return run(copy, f"{PLAN}; {POLICY}")

    def scramble(file):
        content = bytearray(file.read_bytes())
        content[400:2400] = bytes(2000)  # within the machine code
        file.write_bytes(content)

    def block(file):
        file.unlink(missing_ok=True)
        file.mkdir()

    compiled, loaded = ({"100\n4"}, 1), ({"100\n4"}, 0)
    assert run(copy, f"{PLAN}; {POLICY}") == compiled
    assert damage("*.nbi", lambda file: file.write_bytes(b"")) == compiled
    assert damage("*.nbc", scramble) == compiled
    assert damage("engine_*", lambda folder: block(folder / "compile.lock")) == loaded
    assert damage("*.nb?", block) == compiled


def test_with_no_folder_for_a_cache_it_compiles_and_says_how_to_keep_the_result(copy):
    refuse = "import tempfile; tempfile.TemporaryFile = lambda **_: open('/', 'w');"

    out, err = python("-c", f"{refuse}{PLAN}; {POLICY}", path=[copy]).communicate()

    assert out.split() == ["100", "4"]
    assert "set NUMBA_CACHE_DIR" in err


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
