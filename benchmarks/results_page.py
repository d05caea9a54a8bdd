"""Turns the measurements of results.py into docs/results.md and its two figures."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from yarn_agents import baselines
from yarn_agents.evaluation.playing import hadoop_contenders
from yarn_agents.evaluation.reporting import figures
from yarn_agents.evaluation.scoring.intervals import Estimate
from yarn_agents.evaluation.scoring.scores import ContenderResults, speedup
from yarn_agents.policies import run_folder

PRETRAINED = "pretrained"
RIVALS = (
    hadoop_contenders.LEAST_LOADED,
    hadoop_contenders.TUNED,
    hadoop_contenders.OFF,
    "best-heuristic",
)
_COLOURS = {
    hadoop_contenders.TUNED: "#8a8f98",
    hadoop_contenders.OFF: "#3b6fb6",
    "best-heuristic": "#f2a93b",
}
_COLOURS[PRETRAINED] = "#b3001b"
_METRICS = ("jct_p99_s", "guaranteed_jct_s", "opportunistic_jct_s", "kills")


@dataclass(frozen=True)
class Results:
    scenarios: dict[str, dict[str, Any]]
    records: dict[str, dict[str, ContenderResults]]  # by scenario, then contender
    ablations: dict[str, ContenderResults]
    trained: dict[str, ContenderResults]  # by command
    runs: dict[str, list[run_folder.Run]]


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    header = list(header)
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _ratio(ratio: Estimate | None, digits: int = 2) -> str:
    if ratio is None:
        return "no fair ratio"
    mean, low, high = (f"{value:.{digits}f}" for value in ratio.values())
    return f"{mean} ({low} to {high})"


def _jct(record: ContenderResults) -> str:
    jct = record.estimates()["jct_s"]
    return f"{jct['mean']:.1f} ({jct['low']:.1f} to {jct['high']:.1f})"


def _scores(records: dict[str, ContenderResults], base: ContenderResults) -> str:
    header = ("Policy", "`jct_s`", "Speed-up", *(f"`{metric}`" for metric in _METRICS))
    rows = [
        (
            name,
            _jct(record),
            "1" if record is base else _ratio(speedup(record, base)),
            *(f"{record.scores(metric).mean():,.{metric != 'kills':d}f}" for metric in _METRICS),
        )
        for name, record in records.items()
    ]
    return _table(header, rows)


def _versus(results: Results) -> str:
    rows = [
        (name, *(_ratio(speedup(records[PRETRAINED], records[rival]), 3) for rival in RIVALS))
        for name, records in results.records.items()
    ]
    return _table(("Scenario", *(f"over `{rival}`" for rival in RIVALS)), rows)


def _verdicts(results: Results) -> Iterator[str]:
    for rival in RIVALS:
        ratios = {
            name: ratio
            for name, records in results.records.items()
            if (ratio := speedup(records[PRETRAINED], records[rival]))
        }
        better = [name for name, ratio in ratios.items() if ratio["high"] < 1]
        level = [name for name, ratio in ratios.items() if ratio["low"] <= 1 <= ratio["high"]]
        parts = [f"better than `pretrained` on {', '.join(better)}"] * bool(better)
        parts += [f"as good, within the interval, on {', '.join(level)}"] * bool(level)
        yield f"- `{rival}` is {'; and '.join(parts) or 'worse on every scenario'}."
    for name, records in results.records.items():
        for policy, record in records.items():
            if unfinished := record.total("unfinished_jobs"):
                yield f"- `{policy}` left {unfinished:,} jobs unfinished on {name}."


def _everyone(results: Results) -> str:
    others = [name for name in results.records["default"] if name != hadoop_contenders.LEAST_LOADED]
    rows = [
        (
            name,
            _jct(records[hadoop_contenders.LEAST_LOADED]),
            *(
                _ratio(speedup(records[other], records[hadoop_contenders.LEAST_LOADED]))
                if other in records
                else "not run"
                for other in others
            ),
        )
        for name, records in results.records.items()
        if name != "default"
    ]
    return _table(("Scenario", "least-loaded's `jct_s`", *others), rows)


def _training(results: Results) -> str:
    base = results.records["default"][hadoop_contenders.LEAST_LOADED]
    rows = [
        (
            f"`{command}`",
            str(run.seed),
            f"{run.validation[-1].steps:,}",
            _ratio(speedup(ContenderResults([episodes]), base)),
        )
        for command, record in results.trained.items()
        for run, episodes in zip(results.runs[command], record.runs, strict=True)
    ]
    return _table(("Command", "Seed", "Steps", "Speed-up"), rows)


def _flags(results: Results) -> str:
    rows = [
        (name, "`" + " ".join(f"--{key} {value}" for key, value in options.items()) + "`")
        for name, options in results.scenarios.items()
    ]
    return _table(("Scenario", "Flags of `yarn-env compare`"), rows)


def _draw_speedups(results: Results) -> Figure:
    figure = Figure((8, 0.5 * len(results.records) + 1), layout="constrained")
    axes = figure.subplots()
    for place, (policy, colour) in enumerate(_COLOURS.items()):
        for row, records in enumerate(results.records.values()):
            if ratio := speedup(records[policy], records[hadoop_contenders.LEAST_LOADED]):
                y = row + 0.18 * (place - 1.5)
                axes.plot([ratio["low"], ratio["high"]], [y, y], color=colour, linewidth=1)
                axes.plot(ratio["mean"], y, "o", ms=4, color=colour, label=None if row else policy)
    for row in range(0, len(results.records), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=figures.IDLE, linewidth=0, zorder=0)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(results.records)), list(results.records))
    axes.set_ylim(len(results.records) - 0.5, -0.5)
    axes.set_xlabel("Speed-up in mean job completion time over least-loaded, with 95% intervals")
    figure.legend(loc="outside upper center", ncols=len(_COLOURS))
    return figure


def _draw_curves(results: Results) -> Figure:
    figure = Figure((8, 3), layout="constrained")
    panels = {
        "PPO on the default scenario": next(iter(results.runs.values())),
        "Evolution on the mixture (pretrained)": [run_folder.read_run(baselines.PRETRAINED_FOLDER)],
    }
    for axes, (title, group) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for run in group:
            points = [(score.steps / 1e6, score.speedup) for score in run.validation]
            axes.plot(*zip(*points, strict=True), marker="o", ms=3, label=f"seed {run.seed}")
        axes.set(title=title, xlabel="Million steps")
        axes.legend(loc="lower right")
    figure.axes[0].set(ylabel="Speed-up on validation episodes")
    return figure


def write_page(results: Results, docs: Path) -> None:
    with matplotlib.rc_context(figures.STYLE):
        for name, draw in (("speedups", _draw_speedups), ("learning-curves", _draw_curves)):
            draw(results).savefig(docs / f"{name}.svg", metadata={"Date": None})
    default = results.records["default"]
    base = default[hadoop_contenders.LEAST_LOADED]
    verdicts = "\n".join(_verdicts(results))
    page = f"""# Results

`python benchmarks/results.py --traces FOLDER` writes this page. All scores are on the test split.
A speed-up is the rival's mean `jct_s` over the policy's on the same episodes, and the rival is
`least-loaded` unless another is named. Brackets hold 95% intervals. Times are simulated, so they
do not depend on the machine. [Training](training.md) describes the policies.

## The default scenario

{len(base.runs[0])} episodes.

{_scores(default, base)}

## Other scenarios

![Speed-ups over least-loaded on each scenario](speedups.svg)

The same `pretrained` weights play everywhere; `tuned-hadoop` is tuned again for each scenario.
Neither `pretrained` nor `best-heuristic` saw a trace in training or tuning.

{_versus(results)}

{verdicts}

On `large`, Hadoop's default of choosing among ten nodes is the bottleneck. Any rule that looks at
more of them gains about as much, so `tuned-hadoop` is the rival that matters there.

Every contender's speed-up over `least-loaded` follows. `hadoop-wait-time` is not run on hundreds of
nodes: it sends every container to the same few, and on `large` that takes too long to simulate.

{_everyone(results)}

## Where the gain comes from

`pretrained` on the default scenario, with one of its powers taken away and no retraining. Without
hold (`max_hold_s=0`) it must place a container whenever Hadoop would.

{_scores(results.ablations, base)}

## Training from scratch

{_training(results)}

![Learning curves](learning-curves.svg)

## The scenarios

A trace's path is within `FOLDER`. With `--jobs` each episode is a window of the trace; Gridmix is
replayed whole, so its intervals say nothing about other jobs.

{_flags(results)}
"""
    (docs / "results.md").write_text(page, encoding="utf-8")
