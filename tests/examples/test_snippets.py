"""Runs the manual's Python.

A page opts in with the line `<!-- snippets: run -->`. Its ```python blocks then run in order, in
one namespace and an empty folder. Fence a block as ```py to show it without running it.
"""

import re
from pathlib import Path

import gymnasium as gym
import pytest

import yarn_agents
import yarn_env
from yarn_env.core.state.codes import LOG_KINDS
from yarn_env.env import YarnEnv

ROOT = Path(__file__).parents[2]
TEXTS = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in sorted([ROOT / "README.md", *ROOT.glob("*/README.md"), *ROOT.glob("docs/*.md")])
}
PAGES = [page for page, text in TEXTS.items() if "<!-- snippets: run -->" in text]


@pytest.mark.parametrize("page", PAGES)
def test_the_python_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = TEXTS[page], {"__name__": "snippets"}
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE))

    assert blocks
    for block in blocks:
        # The blank lines make a traceback show the page's own line.
        source = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(source, str(ROOT / page), "exec"), namespace)


def test_the_tutorial_and_the_reference_are_among_the_pages_that_run():
    assert {"docs/tutorial.md", "docs/api.md"} <= set(PAGES)


def test_the_reference_names_every_method_table_column_and_event():
    env = gym.make(yarn_env.ENV_ID, scenario="small", event_log=True).unwrapped
    env.reset(seed=0)
    tables = env.state()
    names = {
        *(name for name in vars(YarnEnv) if not name.startswith("_") and name not in vars(gym.Env)),
        *(column for table in (*tables.values(), env.events()) for column in table.dtype.names),
        *(*tables, *env.job_results(), *LOG_KINDS, *yarn_agents.__all__),
    }

    assert names - set(re.findall(r"`([\w-]+)", TEXTS["docs/api.md"])) == set()


def test_the_index_of_examples_lists_every_one():
    listed = set(re.findall(r"\]\((\w+\.py)\)", TEXTS["examples/README.md"]))

    assert listed == {example.name for example in ROOT.glob("examples/*.py")}
