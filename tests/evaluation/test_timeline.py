import numpy as np
import pytest

from yarn_agents.evaluation.playing.timeline import BINS, MAX_ROWS, make_timeline
from yarn_env.scenario.cluster import Cluster, Node

EVENT = [
    *((name, np.int64) for name in ("time_ms", "container", "node", "vcores", "memory_mb")),
    ("opportunistic", bool),
    ("kind", "U12"),
]


def timeline(events, nodes=2, submit_s=(0,)):
    """The jobs last BINS seconds in all, so that each bin is a second. Nodes have 4 vcores."""
    rows = [(s * 1000, c, node, 2, 1024, kind == "O", event) for s, c, node, kind, event in events]
    jct_s = np.full(len(submit_s), BINS / len(submit_s))
    jobs = {"submit_s": np.array(submit_s), "jct_s": jct_s, "rejected": jct_s < 0}
    cluster = Cluster([Node(f"n{i}", "/r", 8192, 4) for i in range(nodes)])
    return make_timeline(np.array(rows, EVENT), jobs, cluster)


def test_a_container_queues_runs_and_is_killed():
    drawn = timeline([(1, 0, 1, "O", "queue"), (2.5, 0, 1, "O", "start"), (4, 0, 1, "O", "kill")])

    assert drawn.queued[:5].tolist() == [0, 1, 0.5, 0, 0]
    assert drawn.opportunistic[1, :5].tolist() == [0, 0, 0.25, 0.5, 0]
    assert drawn.load[3] == 0.25
    assert np.argwhere(drawn.kills).tolist() == [[1, 4]]
    assert not drawn.guaranteed.any() and not drawn.opportunistic[0].any()


def test_a_promoted_container_keeps_running_as_guaranteed():
    drawn = timeline([(0, 0, 0, "O", "start"), (1, 0, 0, "G", "update"), (2, 0, 0, "G", "end")])

    assert drawn.opportunistic[0, :3].tolist() == [0.5, 0, 0]
    assert drawn.guaranteed[0, :3].tolist() == [0, 0.5, 0]


def test_a_large_cluster_is_drawn_as_the_means_of_adjacent_nodes():
    drawn = timeline([(0, 0, 9, "G", "start")], nodes=10 * MAX_ROWS)

    assert drawn.row_names[:2] == ["n0", "n10"]
    assert drawn.guaranteed.shape == (MAX_ROWS, BINS)
    assert drawn.guaranteed[0] == pytest.approx(2 / 40)


def test_a_day_with_no_job_is_left_out():
    events = [(86_401, 0, 0, "G", "start"), (86_403, 0, 0, "G", "end")]

    drawn = timeline(events, submit_s=(0, 86_400))

    assert drawn.skips_idle_time and drawn.end_s == BINS
    assert np.flatnonzero(drawn.load).tolist() == [BINS // 2 + 1, BINS // 2 + 2]
