import json
import secrets
import signal
import socket
import sys
from pathlib import Path

import pytest

import yarn_agents
from isolation import run_on_loopback
from yarn_agents.learning.plan import CHECKPOINT_FILE
from yarn_agents.policies import run_folder
from yarn_env import InputError

pytest.importorskip("ray")


def on_a_cluster(experiment, folder):
    rows = [f"j{job},{5 * job},{10 + job % 7},{4 + job % 9}" for job in range(100)]
    (folder / "private").mkdir()
    (folder / "private/jobs.csv").write_text("\n".join(["job,submit_s,duration_s,count", *rows]))
    command = [sys.executable, Path(__file__).with_name("ray_cluster.py"), folder, experiment]
    run_on_loopback(command, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    return json.loads((folder / "outcome.json").read_text())


@pytest.mark.heavy
def test_a_cluster_that_loses_a_worker_and_cannot_read_the_trace_gives_the_local_results(tmp_path):
    outcome = on_a_cluster("compare", tmp_path)

    assert outcome["worker"] == -signal.SIGKILL
    assert outcome["ray"] == outcome["local"]
    assert outcome["ray"][0]["policies"]["first"]["finished_jobs"]["mean"] == 10


@pytest.mark.heavy
def test_a_cluster_that_cannot_see_the_run_folder_trains_and_resumes_as_this_machine_does(tmp_path):
    printed = on_a_cluster("train", tmp_path)

    assert len(printed["runs"]["trained"]["jct_s"]) == 2
    for seed in ("seed-0", "seed-1"):
        far, near = (tmp_path / "private" / name / seed for name in ("far", "near"))
        assert [score.steps for score in run_folder.read_run(far).validation] == [0, 1024, 2048]
        assert (far / CHECKPOINT_FILE).read_bytes() == (near / CHECKPOINT_FILE).read_bytes()
        assert any((far / "tensorboard").iterdir())


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"

        with pytest.raises(InputError, match=f"cannot join the Ray cluster at '{address}'"):
            yarn_agents.compare("least-loaded", scenario="small", ray=address)


def test_an_address_needs_a_port():
    with pytest.raises(InputError, match="expected HOST:PORT"):
        yarn_agents.compare("least-loaded", scenario="small", ray="local")
