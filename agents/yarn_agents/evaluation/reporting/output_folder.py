"""Writes a comparison into a folder."""

import csv
import json
import math
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from yarn_agents.evaluation.reporting.document import Comparison
from yarn_env import InputError
from yarn_env.reading.csv_table import as_cell
from yarn_env.scenario.model import Scenario, to_toml

FILES = ("results.json", "episodes.csv", "jobs.csv", "scenario.toml", "report.html")
_KEY = ("policy", "run", "seed")


def claim_folder(folder: Path, overwrite: bool) -> None:
    """Make sure now that results can be written to `folder` later, and will destroy nothing."""
    try:
        taken = [name for name in FILES if os.path.lexists(folder / name)]
        if taken and not overwrite:
            raise InputError(
                f"{folder} already holds {taken[0]}. Choose another folder, or pass --overwrite"
            )
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None


def save(comparison: Comparison, folder: Path) -> None:
    """Write all the files, and only then put them in place of any earlier ones."""
    from yarn_agents.evaluation.reporting.html_report import render_report

    # Defaults are spelt out, so that the file says all that was run.
    scenario_toml = to_toml(Scenario(**comparison.resolved.scenario.model_dump()))
    texts = {
        "results.json": json.dumps(dict(comparison), indent=2) + "\n",
        "scenario.toml": scenario_toml,
        "report.html": render_report(comparison, scenario_toml),
    }
    try:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
            for name, text in texts.items():
                Path(staging, name).write_text(text, encoding="utf-8", errors="replace")
            _write_csv(Path(staging, "episodes.csv"), _episodes(comparison))
            _write_csv(Path(staging, "jobs.csv"), _jobs(comparison))
            for name in FILES:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error}") from None


def _episodes(comparison: Comparison) -> Iterator[Iterable[Any]]:
    keyed = list(comparison.keyed_episodes())
    metrics = dict.fromkeys(metric for _, episode in keyed for metric in episode.metrics)
    yield *_KEY, "truncated", *metrics
    for key, episode in keyed:
        yield *key, episode.truncated, *map(episode.metrics.get, metrics)


def _jobs(comparison: Comparison) -> Iterator[Iterable[Any]]:
    for index, (key, episode) in enumerate(comparison.keyed_episodes()):
        jobs = {name: column.tolist() for name, column in episode.jobs.items()}
        for name in ("jct_s", "recorded_jct_s"):
            jobs[name] = [None if math.isnan(time_s) else time_s for time_s in jobs[name]]
        jobs["reason"] = [
            episode.rejected[name] if rejected else None
            for name, rejected in zip(jobs["name"], jobs["rejected"], strict=True)
        ]
        if index == 0:
            yield *_KEY, *jobs
        for row in zip(*jobs.values(), strict=True):
            yield *key, *row


def _write_csv(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        csv.writer(file).writerows(
            [as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
