"""The `inspect` and `export` commands."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import gymnasium
from typer import Argument, Option

from yarn_agents.cli import options as flags
from yarn_agents.cli.printing import print_json, print_rich
from yarn_agents.evaluation.reporting.terminal import labelled
from yarn_env import ENV_ID, InputError

File = Annotated[
    Path, Argument(metavar="FILE", help="A trace, a topology, or a configuration file or folder.")
]
Format = Annotated[str | None, Option(metavar="NAME", help="Its format. Default: detected.")]


def inspect(path: File, format: Format = None, as_json: flags.Json = False) -> None:
    """Say what a file holds, and what was skipped, assumed or ignored."""
    from yarn_env.resolution import inspection

    facts = inspection.inspect(path, format)
    if as_json:
        print_json(facts)
    else:
        print_rich(labelled((key, line) for key in facts for line in _lines(facts[key])))


def _lines(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping) and "median" in value:
        yield ", ".join(f"{name} {_text(item)}" for name, item in value.items())
    elif isinstance(value, Mapping):
        yield from (f"{name}: {_text(item)}" for name, item in value.items())
    else:
        yield from map(_text, value if isinstance(value, list) else [value])


def _text(value: Any) -> str:
    return f"{value:,.13g}" if isinstance(value, int | float) else str(value)


@flags.scenario_flags
def export(
    path: Annotated[Path, Argument(metavar="FILE", help="The CSV file to write.")],
    *,
    seed: Annotated[int, Option(metavar="N", min=0, help="The episode's seed.")] = 0,
    overwrite: Annotated[bool, flags.switch("--overwrite", "Replace the file.")] = False,
    options: dict[str, Any],
) -> None:
    """Write one episode's workload, generated or read, as a CSV trace."""
    from yarn_env.workload.export import write_csv

    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another file, or pass --overwrite")
    env: Any = gymnasium.make(ENV_ID, **options).unwrapped
    env.reset(seed=seed)
    write_csv(env.workload, path, overwrite)
    print(f"Wrote {len(env.workload.jobs):,} jobs and {env.workload.tasks:,} tasks to {path}")
