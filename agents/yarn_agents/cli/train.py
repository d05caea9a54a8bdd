"""The `train` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import yarn_agents
from yarn_agents.arguments import MAX_EPISODES
from yarn_agents.cli import options as flags
from yarn_agents.cli.printing import chatter_on_stderr, show
from yarn_env.errors import whole_number

Steps = Annotated[
    int | None,
    Option(
        metavar="N", help="Decisions to train on. Default: 6,000,000; for evolution 140,000,000."
    ),
]
Seed = Annotated[int | None, Option(metavar="N", help="The training seed. Default: 0.")]
Seeds = Annotated[int | None, Option(metavar="N", help="Train N runs, into OUT/seed-*.")]
Out = Annotated[
    str | None, Option(metavar="DIR", help="The run's folder. Default: a new one under runs/.")
]
Algorithm = Annotated[str | None, Option(metavar="NAME", help="ppo (the default) or evolution.")]
Init = Annotated[
    str | None,
    Option(metavar="POLICY", help="Start from pretrained, a run's folder, or a baseline's copy."),
]
Resume = Annotated[bool, flags.switch("--resume", "Go on from the last checkpoint in --out.")]


@flags.scenario_flags
def train(
    *,
    steps: Steps = None,
    seed: Seed = None,
    out: Out = None,
    algorithm: Algorithm = None,
    init: Init = None,
    seeds: Seeds = None,
    resume: Resume = False,
    overwrite: flags.Overwrite = False,
    episodes: flags.Episodes = None,
    as_json: flags.Json = False,
    workers: flags.WorkerCount = None,
    ray: flags.Ray = None,
    options: dict[str, Any],
) -> None:
    """Train a policy, save it, and compare it with the baselines.

    Repeat --scenario to train on a mixture. The comparison is on the first one's test split.
    """
    if episodes is not None:
        whole_number("episodes", episodes, 1, MAX_EPISODES)  # now, and not after the training
    where: dict[str, Any] = {"workers": workers, "ray": ray}
    with chatter_on_stderr():
        folder = yarn_agents.train(
            steps=steps,
            seed=seed,
            out=out,
            algorithm=algorithm,
            init=init,
            seeds=seeds,
            resume=resume,
            overwrite=overwrite,
            **where,
            **options,
        )
        print(f"The policy is in {folder}. Comparing it with the baselines...")
        comparison = _compare_with_baselines(folder, episodes=episodes, **where)
    show(comparison, as_json, folder, run=str(folder))


def _compare_with_baselines(folder: Path, **arguments: Any) -> "yarn_agents.Comparison":
    from yarn_agents.evaluation.comparison import RIVALS
    from yarn_agents.policies import run_folder

    run = run_folder.read_run(run_folder.find_runs(folder)[0])
    rivals = [*RIVALS, "pretrained"] if run.init == "pretrained" else RIVALS
    return yarn_agents.compare(
        {"trained": folder} | {name: name for name in rivals},
        scenario=run.scenarios[0],
        split="test",
        out=folder,
        overwrite=True,
        **arguments,
    )
