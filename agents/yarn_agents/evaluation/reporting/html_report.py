"""Writes a comparison as one HTML page that loads nothing from outside."""

import base64
import io
import warnings
from collections.abc import Mapping
from pathlib import Path

import jinja2
import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from yarn_agents.evaluation.playing.timeline import Timeline
from yarn_agents.evaluation.reporting import figures, wording
from yarn_agents.evaluation.reporting.document import Comparison

MAX_QUEUES = 12


def render_report(comparison: Comparison, scenario_toml: str) -> str:
    timelines = {name: one.timeline for name, one in comparison.records.items() if one.timeline}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        document=comparison,
        wording=wording,
        figures=figures,
        images=_images(comparison, timelines),
        timelines=timelines,
        queues=_by_queue(comparison),
        metrics=_all_metrics(comparison),
        scenario_toml=scenario_toml,
    )


def _images(comparison: Comparison, timelines: Mapping[str, Timeline]) -> dict[str, object]:
    # The user's own settings, such as LaTeX or linked images, would break the page.
    with matplotlib.style.context(figures.STYLE, after_reset=True), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        end_s = figures.common_end_s(timelines)
        return {
            "completion_times": _embed(figures.completion_times(comparison)),
            "job_types": _embed(figures.job_types(comparison)),
            "load": _embed(figures.load_over_time(timelines)),
            "nodes": {
                name: _embed(figures.node_timeline(timeline, end_s))
                for name, timeline in timelines.items()
            },
        }


def _embed(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _by_queue(comparison: Comparison) -> wording.Grid:
    """Return the mean completion time in each of the busiest queues."""
    queues, counts = np.unique(
        comparison.records[comparison.baseline].column("queue"), return_counts=True
    )
    busiest = queues[np.argsort(-counts, kind="stable")[:MAX_QUEUES]]
    rows = []
    for name, record in comparison.records.items():
        queue, jct_s, rejected = map(record.column, ("queue", "jct_s", "rejected"))
        times_s = [jct_s[(queue == each) & ~rejected] for each in busiest]
        rows.append(
            [name, *(wording.number(t.mean()) if len(t) else wording.NOTHING for t in times_s)]
        )
    return wording.Grid(["Policy", *map(str, busiest)], rows)


def _all_metrics(comparison: Comparison) -> wording.Grid:
    policies = comparison["policies"]
    rows = [
        [
            metric,
            *(
                wording.with_margin(row[metric]) if metric in row else wording.NOTHING
                for row in policies.values()
            ),
        ]
        for metric in dict.fromkeys(metric for row in policies.values() for metric in row)
    ]
    return wording.Grid(["Metric", *policies], rows)
