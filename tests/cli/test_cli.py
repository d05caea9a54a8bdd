import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import yarn_agents
from yarn_agents.baselines import POLICIES
from yarn_agents.evaluation.playing import hadoop_contenders
from yarn_env.scenario.settings import names

ROOT = Path(__file__).parents[2]
ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "agents")])}
SMALL = ("--scenario", "small", "--episodes", 2)


def test_flags_give_the_same_document_as_keywords(command):
    flags = (
        "--load",
        "0.5",
        "--max-hold-s",
        0,
        "--set",
        f"{names.NODES_USED}=2",
        "--seed",
        4,
    )
    options = {
        "load": 0.5,
        "max_hold_s": 0,
        "settings": {names.NODES_USED: 2},
        "seed": 4,
    }

    status, out, _ = command("compare", "least-loaded", "random", *SMALL, *flags, "--json")

    expected = yarn_agents.compare(
        ["least-loaded", "random"], scenario="small", episodes=2, **options
    )
    assert status == 0
    assert json.loads(out) == dict(expected)


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_module_in_the_working_folder_can_play_and_print_without_spoiling_the_json(
    tmp_path, workers
):
    (tmp_path / "chatty.py").write_text(
        "def act(observations):\n"
        "    print('thinking', flush=True)\n"
        "    return observations['action_mask'].argmax(axis=1)\n"
    )
    flags = ["--scenario=small", "--jobs=3", "--episodes=20", f"--workers={workers}", "--json"]
    # Like the installed command, -P leaves the working folder off the import path.
    command = [sys.executable, "-P", "-m", "yarn_agents.cli", "compare", "chatty:act", *flags]

    ran = subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)

    assert json.loads(ran.stdout)["policies"]["chatty:act"]["finished_jobs"]["mean"] == 3
    assert "thinking" in ran.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "randum"], "Did you mean random?"),
        (["compare", "--trace", "missing.csv"], "missing.csv"),
        (["compare", "--trace", ""], "--trace is empty"),
        (["compare", "--out", ""], "--out is empty"),
        (["train", "--out", ""], "--out is empty"),
        (["compare", "--nodes", "many"], "nodes"),
        (["compare", "--nodes", "0"], "nodes"),
        (["compare", "--set", "nothing"], "expected KEY=VALUE"),
        (["tune", "--set", "nodes-used=3"], names.NODES_USED),
        (["tune", "--scenario", "smal"], "small"),
        (["inspect", "missing.csv"], "missing.csv"),
    ],
)
def test_bad_input_gives_one_line_and_status_2(command, arguments, message):
    status, out, err = command(*arguments)

    assert (status, out) == (2, "")
    assert message in err
    assert len(err.splitlines()) == 1


def test_an_unknown_flag_gives_status_2(command):
    status, _, err = command("compare", "--nodse", 3)

    assert status == 2
    assert "nodse" in err


def test_export_replaces_a_file_only_on_request(command, tmp_path):
    path = tmp_path / "jobs.csv"
    path.write_text("precious")

    assert "pass --overwrite" in command("export", path, "--scenario", "small")[2]
    assert path.read_text() == "precious"
    assert "Wrote 40 jobs" in command("export", path, "--scenario", "small", "--overwrite")[1]


def test_inspect_counts_a_traces_work(command, write_trace):
    trace = write_trace("job,submit_s,duration_s,count", "a,0,10,1200", "b,5,2.5,2")

    document = json.loads(command("inspect", trace, "--json")[1])

    assert (document["jobs"], document["tasks"], document["task_seconds"]) == (2, 1202, 12005)
    assert "1,202" in command("inspect", trace)[1]


def test_help_names_every_contender_and_loads_nothing_heavy():
    script = (
        "import atexit, sys\n"
        "heavy = {'numba', 'torch', 'polars', 'scipy', 'matplotlib'}\n"
        "atexit.register(lambda: print('loaded:', sorted(heavy & set(sys.modules))))\n"
        "from yarn_agents.cli import main\n"
        "main(['compare', '--help'])\n"
    )

    out = subprocess.check_output([sys.executable, "-c", script], env=ENVIRONMENT, text=True)

    assert "loaded: []" in out
    assert [name for name in (*hadoop_contenders.STOCK, *POLICIES) if name not in out] == []


@pytest.mark.skipif(os.name != "posix", reason="sends a signal to a process group")
@pytest.mark.parametrize("policy", ["least-loaded", "random"])
def test_ctrl_c_stops_hours_of_work_without_a_traceback(policy, tmp_path):
    out = tmp_path / "out"
    arguments = ["compare", policy, "--jobs", "20000", "--episodes", "5000", "--out", out]
    with subprocess.Popen(
        [sys.executable, "-m", "yarn_agents.cli", *arguments],
        env=ENVIRONMENT,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while not out.exists() and process.poll() is None:
                time.sleep(0.05)
            time.sleep(3)
            os.killpg(process.pid, signal.SIGINT)
            _, err = process.communicate(timeout=60)
        finally:
            process.kill()

    assert process.returncode == 130
    assert "Traceback" not in err
