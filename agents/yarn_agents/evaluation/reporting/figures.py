"""The report's figures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from yarn_agents.evaluation.playing.timeline import BINS, Timeline
from yarn_agents.evaluation.reporting.document import Comparison
from yarn_agents.evaluation.reporting.wording import number
from yarn_env.reading.text_file import printable

STYLE: dict[Any, Any] = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "yarn-env",
    "text.parse_math": False,  # A name may hold dollar signs.
}
WIDTH_IN = 10
GUARANTEED, OPPORTUNISTIC, KILL, IDLE = "#3b6fb6", "#f2a93b", "#b3001b", "#eef0f3"
BAND_PIXELS = 16
MAX_NODE_LABELS = 16


def completion_times(comparison: Comparison) -> Figure:
    figure = _figure(3.6)
    body, tail = figure.subplots(1, 2)
    for index, record in enumerate(comparison.records.values()):
        times_s = record.column("jct_s")[~record.column("rejected")]
        # Evenly spaced shares draw the body, and ever smaller ones the tail.
        slower = np.geomspace(1, max(1e-4, 1 / len(times_s)), 100)
        shares = np.linspace(0, 1, 101)
        body.plot(np.quantile(times_s, shares), shares, color=_colour(index))
        tail.plot(np.quantile(times_s, 1 - slower), slower, color=_colour(index))
    body.set(title="Jobs that finish within this time", xscale="log")
    tail.set(title="Jobs that take longer", xscale="log", yscale="log")
    for axes in (body, tail):
        axes.set_xlabel("Job completion time, s")
        axes.grid(alpha=0.25)
        _plain_log_labels(axes)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    _legend(figure, body, comparison.records)
    return figure


def job_types(comparison: Comparison) -> Figure:
    policies = comparison["policies"]
    figure = _figure(1.1 + 0.5 * len(policies))
    axes = figure.subplots()
    kinds = (("guaranteed", GUARANTEED, -0.2), ("opportunistic", OPPORTUNISTIC, 0.2))
    for kind, colour, offset in kinds:
        found = {i: row.get(f"{kind}_jct_s") for i, row in enumerate(policies.values())}
        found = {i: estimate for i, estimate in found.items() if estimate}
        if not found:
            continue
        mean, low, high = np.array([[e["mean"], e["low"], e["high"]] for e in found.values()]).T
        places, margins = np.array(list(found)) + offset, [mean - low, high - mean]
        bars = axes.barh(places, mean, 0.38, xerr=margins, color=colour, label=f"{kind} jobs")
        axes.bar_label(bars, [number(value) for value in mean], padding=4)
    axes.set_yticks(range(len(policies)), map(printable, policies))
    axes.invert_yaxis()
    axes.margins(x=0.08)
    axes.set_xlabel("Mean job completion time, s")
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def load_over_time(timelines: Mapping[str, Timeline]) -> Figure:
    figure = _figure(6)
    jobs, load, queued = figure.subplots(3, sharex=True)
    for index, timeline in enumerate(timelines.values()):
        time_s = (np.arange(BINS) + 0.5) * timeline.end_s / BINS
        for axes, values in (
            (jobs, timeline.jobs),
            (load, timeline.load),
            (queued, timeline.queued),
        ):
            axes.plot(time_s, values, color=_colour(index), linewidth=1)
    resources = " or ".join(sorted({timeline.resource for timeline in timelines.values()}))
    jobs.set(title="Jobs in the system")
    load.set(title=f"Share of the cluster's {resources} in use")
    queued.set(title="Containers queued on nodes", xlabel=_time_label(*timelines.values()))
    load.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in (jobs, load, queued):
        axes.set(xlim=(0, common_end_s(timelines)), ylim=(0, None))
        axes.grid(alpha=0.25)
    _legend(figure, jobs, timelines)
    return figure


def node_timeline(timeline: Timeline, end_s: float) -> Figure:
    """Draw each node as a band, filled from below as far as it is in use."""
    rows = len(timeline.row_names)
    height = np.linspace(1, 0, BAND_PIXELS - 1, endpoint=False)[:, None] - 1 / (BAND_PIXELS - 1)
    guaranteed = timeline.guaranteed[:, None, :]
    image = np.ones((rows, BAND_PIXELS, BINS, 3))
    bands = image[:, 1:]  # The top line stays white, between bands.
    bands[:] = to_rgb(IDLE)
    bands[height < guaranteed + timeline.opportunistic[:, None, :] - 1e-6] = to_rgb(OPPORTUNISTIC)
    bands[height < guaranteed - 1e-6] = to_rgb(GUARANTEED)
    bands[timeline.kills[:, None, :] & (height > 0.75)] = to_rgb(KILL)

    figure = _figure(0.7 + min(0.25 * rows, 5.5))
    axes = figure.subplots()
    extent = (0, timeline.end_s, rows, 0)
    axes.imshow(image.reshape(-1, BINS, 3), aspect="auto", extent=extent, interpolation="none")
    labelled = np.arange(0, rows, -(-rows // MAX_NODE_LABELS))
    axes.set_yticks(labelled + 0.5, [printable(timeline.row_names[i])[:24] for i in labelled])
    axes.tick_params(axis="y", length=0, labelsize=8)
    axes.spines["left"].set_visible(False)
    axes.set(xlim=(0, max(end_s, timeline.end_s)), xlabel=_time_label(timeline))
    return figure


def common_end_s(timelines: Mapping[str, Timeline]) -> float:
    """Return where the time axis ends. One stalled policy must not squeeze all the others."""
    ends_s = [timeline.end_s for timeline in timelines.values()]
    return max(end_s for end_s in ends_s if end_s <= 3 * min(ends_s))


def _time_label(*timelines: Timeline) -> str:
    skips = any(timeline.skips_idle_time for timeline in timelines)
    return "Time, s" + (" (time with no job is left out)" if skips else "")


def _figure(height_in: float) -> Figure:
    return Figure(figsize=(WIDTH_IN, height_in), layout="constrained")


def _colour(index: int) -> tuple[float, ...]:
    return colormaps["tab10"](index % 10)


def _legend(figure: Figure, axes: Axes, names: Mapping[str, object]) -> None:
    figure.legend(axes.lines, map(printable, names), loc="outside upper center", ncols=5)


def _plain_log_labels(axes: Axes) -> None:
    low, high = axes.get_xlim()
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    minor = axes.xaxis.get_major_formatter() if high < 10 * low else NullFormatter()
    axes.xaxis.set_minor_formatter(minor)
