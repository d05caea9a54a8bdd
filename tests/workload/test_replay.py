import numpy as np
import pytest

import samples
from samples import assert_well_formed, contents, episode, resolved, write
from yarn_env.scenario.settings import names
from yarn_env.workload.export import write_rows
from yarn_env.workload.replay import window_starts


@pytest.fixture
def steady(tmp_path):
    """101 jobs over 1,000 s, with 112,000 vcore-seconds among the first 100: 7 full nodes."""
    rows = [
        {"job": job, "submit_s": 500 + 10 * job, "duration_s": 10 if job < 100 else 0.001}
        | {"count": 56, "stage": stage, "after": "a" if stage == "b" else ""}
        for job in range(101)
        for stage in "ab"
    ]
    return write_rows(rows, tmp_path / "steady.csv")


def opportunistic_stages(workload):
    chosen = [
        workload.asks[ask].execution_type == "opportunistic" for ask in workload.stages["ask"]
    ]
    names = zip(workload.stages["job"], workload.stage_names, chosen, strict=True)
    return [(workload.job_name(job), stage) for job, stage, is_chosen in names if is_chosen]


@pytest.mark.parametrize(
    ("options", "nodes", "last_submit_s"),
    [
        ({}, 10, 1000),
        ({"load": 0.35}, 20, 1000),
        ({"node_vcores": 8}, 20, 1000),
        ({"node_memory_mb": 4096}, 40, 1000),
        ({"nodes": 3}, 3, 1000),
        ({"nodes": 7, "load": 0.5}, 7, 2000),
        ({"jobs": 11}, 10, 100),
        ({"jobs": 11, "nodes": 7, "load": 0.5}, 7, 200),
    ],
)
def test_the_cluster_fits_the_trace_or_the_pace_fits_the_cluster(
    steady, options, nodes, last_submit_s
):
    assert len(resolved(trace=steady, **options).cluster.nodes) == nodes
    submit_ms = episode(trace=steady, **options).jobs["submit_ms"]
    assert submit_ms[-1] == pytest.approx(1000 * last_submit_s, rel=1e-5)


def test_jobs_that_arrive_at_once_get_a_cluster_for_their_own_length(tmp_path):
    def nodes(count):
        row = {"job": "a", "submit_s": 0, "duration_s": 60, "count": count}
        return len(resolved(trace=write_rows([row], tmp_path / f"{count}.csv")).cluster.nodes)

    assert (nodes(1), nodes(112)) == (2, 10)


def test_each_split_draws_windows_from_its_own_time_range(steady):
    seen = {}
    for split in ("train", "validation", "test"):
        windows = [episode(seed, trace=steady, jobs=15, split=split) for seed in range(200)]
        assert_well_formed(windows[0])
        names = {int(name) for window in windows for name in window.job_names}
        seen[split] = (min(names), max(names), {len(window.jobs) for window in windows})

    assert seen == {"train": (0, 60, {15}), "validation": (61, 80, {15}), "test": (81, 100, {15})}
    assert resolved(trace=steady, jobs=15).held_out


def test_splits_share_no_job_whenever_three_windows_fit():
    for total in range(3, 60):
        for length in range(1, total // 3 + 1):
            train, validation, test = window_starts(total, length).values()
            assert train[0] == 0 and test[-1] + length == total
            assert train[-1] + length <= validation[0] and validation[-1] + length <= test[0]


def test_a_trace_too_short_to_hold_out_says_so(steady):
    short = resolved(trace=steady, jobs=50)

    assert not short.held_out and "too short to keep the splits apart" in " ".join(short.assumed)
    assert len(episode(trace=steady, jobs=500).jobs) == 101


def test_an_exact_share_of_jobs_is_made_opportunistic_anew_in_each_episode(steady):
    first, second = (episode(seed, trace=steady, opportunistic_share=0.25) for seed in (0, 1))
    batch = [first.tenants[tenant].queue == "batch" for tenant in first.jobs["tenant"]]

    assert opportunistic_stages(first) == [(str(j), s) for j in np.flatnonzero(batch) for s in "ab"]
    assert sum(batch) == 25
    assert opportunistic_stages(first) != opportunistic_stages(second)
    assert first.asks is second.asks and first.tenants is second.tenants


def test_only_maps_and_frameworks_that_can_ask_become_opportunistic(tmp_path):
    text = (
        "job,submit_s,duration_s,framework,stage,after,tags\n"
        "mr,0,1,MapReduce,map,,\nmr,0,1,,merge,map,\n"
        "spark,1,1,Spark,all,,\n"
        "service,2,1,,db,,db\nservice,2,1,,batch,db,\n"
    )

    workload = episode(trace=write(tmp_path, text), opportunistic_share=1)

    assert opportunistic_stages(workload) == [("mr", "map"), ("service", "batch")]


def test_named_execution_types_stand_and_the_workload_is_shared(tmp_path):
    options = {"trace": write(tmp_path, samples.CSV), "opportunistic_share": 1}

    assert opportunistic_stages(episode(**options)) == [("etl", "map")]
    assert episode(0, **options) is episode(1, **options)
    assert "opportunistic_share has no effect" in " ".join(resolved(**options).assumed)


def test_a_configured_queue_is_kept_and_any_other_is_replaced_aloud(tmp_path):
    path = write(tmp_path, "job,submit_s,duration_s,queue\na,0,1,root.batch\nb,1,1,ads\n")
    options = {"trace": path, "opportunistic_share": 0}

    assert [job[2].queue for job in contents(episode(**options))[0]] == ["root.batch", "production"]
    assert "not configured (ads)" in " ".join(resolved(**options).assumed)


def test_unknown_hosts_stand_for_the_clusters_own_and_keep_their_racks(tmp_path):
    hosts = "node-3 /x/node-2 /rack-1 /far/a /near/b /far/c /far/ /rack-1/d"
    path = write(tmp_path, f"job,submit_s,duration_s,hosts\na,0,1,{hosts}\n")

    assert episode(trace=path, nodes=4).host_names == (
        *("node-3", "node-2", "/rack-1/"),
        *("node-0", "node-2", "node-1", "/rack-0/", "node-3"),
    )


def test_recorded_containers_raise_the_maximum_but_our_own_format_is_taken_at_its_word(tmp_path):
    recorded = write(tmp_path, samples.SLS.replace("10240", "40960"), "sls")
    own = write(tmp_path, "job,submit_s,duration_s,memory_mb\na,0,1,40960\n")

    assert resolved(trace=recorded).settings.maximum_mb == 40_960
    assert resolved(trace=recorded).cluster.nodes[0].memory_mb == 81_920
    assert (
        resolved(trace=recorded, settings={names.MAXIMUM_MEMORY: 9000}).settings.maximum_mb == 9000
    )
    assert resolved(trace=own).settings.maximum_mb == 8192


def test_a_log_runs_on_its_own_nodes_unless_a_size_is_asked_for(tmp_path):
    path = write(tmp_path, samples.RM_LOG)

    assert [node.name for node in resolved(trace=path).cluster.nodes] == ["w1"]
    assert resolved(trace=path).settings.minimum_mb == 512
    assert not resolved(trace=path).settings.dominant
    assert [node.memory_mb for node in resolved(trace=path, nodes=3).cluster.nodes] == [8192] * 3
