import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "conformance/coverage.md").read_text(encoding="utf-8")


def defined(pattern):
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob(pattern))
    return set(re.findall(r"def (\w+)", source))


def test_every_test_that_the_page_names_exists():
    named = set(re.findall(r"`(test_\w+)`", PAGE))

    assert len(named) > 80
    assert named - defined("tests/**/test_*.py") == set()


def test_every_function_beside_a_test_exists():
    cells = re.findall(r"\| ([^|\n]*) \| `test_\w+` \|$", PAGE, re.MULTILINE)
    named = set(re.findall(r"`([a-z_]+)`", " ".join(cells)))

    assert len(named) > 40
    assert named - defined("yarn_env/**/*.py") == set()
