"""Turns a scenario into a cluster, settings and a source of workloads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from yarn_env.admission import Admission
from yarn_env.read_only import freeze_fields
from yarn_env.reading.text_file import stamp
from yarn_env.resolution import defaults
from yarn_env.resolution.admitted_load import admitted_chances
from yarn_env.resolution.cluster_fit import ClusterFit
from yarn_env.resolution.routing import Router
from yarn_env.scenario.cluster import Cluster
from yarn_env.scenario.layout import with_one_label
from yarn_env.scenario.model import Scenario
from yarn_env.scenario.settings import Settings, load_hadoop_conf
from yarn_env.scenario.settings.spelling import check_keys
from yarn_env.workload.formats import read_trace
from yarn_env.workload.generator import Generator
from yarn_env.workload.replay import Replay
from yarn_env.workload.table import Workload


@dataclass(frozen=True, eq=False)
class Resolved:
    """All that episodes need. It pickles, and reads no file again."""

    scenario: Scenario
    cluster: Cluster
    settings: Settings
    assumed: Sequence[str]
    skipped: Mapping[str, int]
    configured: Mapping[str, str]  # the properties of `hadoop_conf`, before any assumption
    _source: Generator | Replay
    offered_load: float | None  # by a trace's admitted jobs, at their own pace

    def __post_init__(self) -> None:
        freeze_fields(self)
        freeze_fields(self.settings, nested=True)

    @property
    def held_out(self) -> bool:
        """Whether the splits share no job."""
        return isinstance(self._source, Generator) or self._source.held_out

    @property
    def overlap(self) -> float:
        """The share of their jobs that two episodes have in common, on average."""
        return 0.0 if isinstance(self._source, Generator) else self._source.overlap

    def workload(self, rng: np.random.Generator) -> Workload:
        return self._source.draw(rng)


def resolve(scenario: Scenario) -> Resolved:
    """Equal scenarios share one result for as long as their files stay unchanged."""
    files = (scenario.trace, scenario.cluster, scenario.hadoop_conf)
    return _resolve(scenario, tuple(map(stamp, files)))


@lru_cache(maxsize=32)
def _resolve(scenario: Scenario, stamps: object) -> Resolved:
    return _assemble(scenario, _admitted(scenario.for_load(), stamps))


@lru_cache(maxsize=4)
def _admitted(scenario: Scenario, _stamps: object) -> NDArray[np.float64] | None:
    """Validation needs a cluster, whose size depends on what it admits. So a draft is made."""
    draft = _assemble(scenario, None, is_draft=True)
    return admitted_chances(draft._source, Admission(draft.settings, draft.cluster))


def _assemble(
    scenario: Scenario, admitted: NDArray[np.float64] | None, is_draft: bool = False
) -> Resolved:
    configured = load_hadoop_conf(scenario.hadoop_conf) if scenario.hadoop_conf else {}
    trace = read_trace(scenario.trace, scenario.format) if scenario.trace else None
    if trace and admitted is not None:
        trace = replace(trace, admitted=admitted)
    site = ClusterFit(scenario, configured, trace, is_draft)
    assumed = [*(trace.workload.assumed if trace else ()), *site.assumed]
    skipped = {**(trace.workload.skipped if trace else {}), **site.skipped}

    if scenario.hadoop_conf:
        supplied = defaults.with_feature_on(configured, scenario.settings, assumed)
    else:
        supplied = defaults.default_properties(site.cluster, assumed)
        if trace and trace.recorded:
            supplied |= defaults.trace_properties(trace, scenario.settings, assumed)
    settings = Settings.from_properties(supplied | scenario.settings)
    check_keys(scenario.settings, settings)

    router = Router(settings)
    cluster = site.cluster
    # A configuration names labels, but never says which nodes have them.
    if router.label and scenario.hadoop_conf and not (scenario.cluster or scenario.node_groups):
        cluster = with_one_label(cluster, router.label)
        assumed.append(f"Every node has label '{router.label}', on which jobs run by default.")
    source: Generator | Replay
    if trace:
        source = Replay(trace, scenario, site.stretch, cluster.nodes, router)
        assumed += source.assumed
    else:
        hosts = [node.name for node in cluster.nodes]
        source = Generator(scenario, site.capacity, hosts, router, admitted)
    assumed += router.assumed(generated=not trace)
    return Resolved(
        scenario, cluster, settings, assumed, skipped, configured, source, site.offered_load
    )
