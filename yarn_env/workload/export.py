"""Writes any workload in our own CSV format, so that it reads back as the same episode."""

import csv
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from yarn_env.errors import InputError
from yarn_env.reading.csv_table import as_cell
from yarn_env.workload.formats.csv_trace import COLUMNS, DEFAULT_PARTITION
from yarn_env.workload.table import Ask, Workload


def write_csv(workload: Workload, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write one row for each group of tasks, and only the columns that some row fills."""
    used = {"duration_s", "count"} | ({"hosts"} if workload.groups["hosts"].any() else set())
    for cells in _stage_cells(workload):
        used.update(name for name, value in cells.items() if value not in (None, ""))
    with _writer(path, [name for name in COLUMNS if name in used], overwrite) as writer:
        for stage, cells in zip(workload.stages, _stage_cells(workload), strict=True):
            groups = workload.groups[stage["first_group"] :][: stage["groups"]]
            for duration_ms, cells["count"], first, count in groups.tolist():
                hosts = [workload.host_names[host] for host in workload.hosts[first:][:count]]
                cells["hosts"] = as_cell(" ".join(hosts))
                cells["duration_s"] = _seconds(duration_ms)
                writer.writerow(cells)


def write_rows(rows: Iterable[Mapping[str, object]], path: str | os.PathLike[str]) -> Path:
    """Write rows that are keyed by the format's columns, and return the path to give as `trace`."""
    rows = [_as_cells(row) for row in rows]
    with _writer(path, list(dict.fromkeys(chain(*rows))), overwrite=False) as writer:
        writer.writerows(rows)
    return Path(path)


@contextmanager
def _writer(
    path: str | os.PathLike[str], columns: list[str], overwrite: bool
) -> Iterator["csv.DictWriter[str]"]:
    try:
        with open(path, "w" if overwrite else "x", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            yield writer
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _stage_cells(workload: Workload) -> Iterator[dict[str, object]]:
    asks = [_as_cells(_ask_fields(ask)) for ask in workload.asks]
    tenants = [_as_cells(vars(tenant)) for tenant in workload.tenants]
    for index, (job, ask, _, _, first_parent, parents) in enumerate(workload.stages.tolist()):
        submit_ms, first_stage, _, tenant, recorded_ms = workload.jobs[job].tolist()
        stage, *after = (
            workload.stage_names[stage] if workload.stage_names else f"stage-{stage - first_stage}"
            for stage in (index, *workload.parents[first_parent:][:parents])
        )
        names = {
            "job": workload.job_name(job),
            "stage": stage,
            "after": ";".join(dict.fromkeys(after)),
        }
        times = {"submit_s": _seconds(submit_ms), "recorded_s": _seconds(recorded_ms)}
        yield _as_cells(names) | times | asks[ask] | tenants[tenant]


def _ask_fields(ask: Ask) -> dict[str, object]:
    fields = vars(ask) | {
        "label": DEFAULT_PARTITION if ask.label == "" else ask.label,
        "resources": " ".join(f"{name}={amount}" for name, amount in ask.resources),
        "tags": " ".join(ask.tags),
    }
    if update := ask.update:
        fields |= {
            "update": update.kind,
            "update_after_s": _seconds(update.after_ms),
            "update_memory_mb": update.memory_mb or None,
            "update_vcores": update.vcores or None,
        }
    return fields


def _as_cells(fields: Mapping[str, object]) -> dict[str, object]:
    return {
        name: as_cell(value) if isinstance(value, str) else value for name, value in fields.items()
    }


def _seconds(milliseconds: int) -> str:
    return f"{milliseconds / 1000:.15g}" if milliseconds >= 0 else ""
