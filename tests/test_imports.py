"""Imports follow the flow of data, as docs/architecture.md draws it."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
# A part may import only those before it.
ORDER = [
    *(
        f"yarn_env.{part}"
        for part in (
            *("errors", "limits", "ranges", "resources", "files", "json_records", "scenario"),
            *("workload", "resolution", "inspection", "admission", "protocol", "core", "features"),
            "episode",
            *("components", "instance", "outputs", "resample", "simulator", "metrics", "views"),
            *("threads", "compiled_play", "rendering", "env", "vector"),
        )
    ),
    *(
        f"yarn_agents.{part}"
        for part in ("batches", "network", "runs", "baselines", "evaluation", "learning", "cli")
    ),
]


def read_modules():
    paths = {
        ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__"): path
        for top, package in ((ROOT, "yarn_env"), (ROOT / "agents", "yarn_agents"))
        for path in (top / package).rglob("*.py")
    }
    imports = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imports[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                members = (f"{node.module}.{alias.name}" for alias in node.names)
                imports[name] |= {each if each in paths else node.module for each in members}
    return imports


IMPORTS = read_modules()
# The two packages' own files only gather public names.
INNER = {name: imported for name, imported in IMPORTS.items() if "." in name}


def rank(module):
    return ORDER.index(".".join(module.split(".")[:2]))


def test_no_part_imports_a_later_one():
    backwards = [
        (name, other)
        for name, imported in INNER.items()
        for other in imported & INNER.keys()
        if rank(other) > rank(name)
    ]

    assert backwards == []


def test_modules_form_no_cycle():
    graph = {name: imported & INNER.keys() for name, imported in INNER.items()}

    assert len(list(TopologicalSorter(graph).static_order())) == len(INNER) > 100


def test_only_learning_imports_torch_and_the_environment_never_imports_the_agents():
    def importers(*packages):
        return {
            ".".join(name.split(".")[:2])
            for name, imported in IMPORTS.items()
            if any(other.split(".")[0] in packages for other in imported)
        }

    assert importers("torch", "stable_baselines3", "sb3_contrib") == {"yarn_agents.learning"}
    assert not any(name.startswith("yarn_env") for name in importers("yarn_agents"))
