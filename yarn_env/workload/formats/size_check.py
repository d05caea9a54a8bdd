"""Refuses a trace that lists too many jobs or tasks, at a glance and before it is parsed.

A glance counts what the reader would skip, and passes over what it cannot make out. The builder
has the last word.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from yarn_env import limits
from yarn_env.reading.text_file import TextFile

Counts = Iterable[tuple[int, int]]  # the jobs and tasks in each piece of a file
_ALL = "counting any that would be skipped"


def check_totals(place: object, counts: Counts) -> None:
    jobs = tasks = 0
    for more_jobs, more_tasks in counts:
        jobs, tasks = jobs + more_jobs, tasks + more_tasks
        limits.check_limit(jobs, limits.MAX_JOBS, f"jobs, {_ALL}", place)
        limits.check_limit(tasks, limits.MAX_TASKS, f"tasks, {_ALL}", place)


def count_phrases(files: Iterable[TextFile], job: bytes, task: bytes) -> Counts:
    """Count by two phrases, of which one stands once for each job and one for each task."""
    return ((block.count(job), block.count(task)) for file in files for block in file.blocks())


def count_rows(rows: Iterator[tuple[str, str]]) -> Counts:
    """Count rows that each give a job's name and a number of tasks."""
    names: set[str] = set()
    while batch := list(islice(rows, 500)):
        known = len(names)
        jobs, numbers = zip(*batch, strict=True)
        names.update(jobs)
        yield len(names) - known, sum(map(_tasks, numbers))


@lru_cache(maxsize=4096)
def _tasks(cell: str) -> int:
    """A cell that is faulty by itself counts nothing, so that the reader names its line."""
    try:
        number = float(cell or 1)
    except ValueError:
        return 0
    return int(number) if 0 <= number <= limits.MAX_TASKS else 0
