"""Times the refusal of plain traces that are just past a limit, under a memory cap of 4 GB.

python benchmarks/oversized.py [--write]
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import page_tables

from yarn_env import InputError, limits
from yarn_env.workload.formats import read_trace

# Each format's header, and a job with a place for its number and for its count of tasks.
FORMATS = {
    "csv": ("job,submit_s,duration_s,count\n", "job-{job},0,12.5,{count}\n"),
    "alibaba-2018": ("", "M1,{count},j_{job},1,Terminated,100,120,100,0.3\n"),
    "sls": ("", '{{"job.id": "{job}", "job.tasks": [{{"duration.ms": 9, "count": {count}}}]}}\n'),
    "eagle": ("", "{job} {count} 2{durations}\n"),
    "rumen": ("", '{{"jobID": "{job}", "submitTime": 1, "mapTasks": []}}\n'),
    "rm-log": (
        "",
        "2024-03-01 10:00:00,000 INFO CapacityScheduler: "
        "Accepted application application_1_{job} from user: u, in queue: q\n",
    ),
}


def refuse(path: Path, header: str, row: str, jobs: int, count: int) -> str:
    """Write the file, and return its size and the CPU time that its refusal takes."""
    before, after = row.format(job="\0", count=count, durations=" 2" * count).split("\0")
    with path.open("w", encoding="utf-8") as file:
        file.write(header)
        file.writelines(f"{before}{job}{after}" for job in range(jobs))
    start = time.process_time()
    try:
        read_trace(path)
    except InputError as error:
        if "more than the limit" in str(error):
            return f"{path.stat().st_size / 1e6:.0f} MB in {time.process_time() - start:.1f} s"
        raise
    raise AssertionError(f"{path} was not refused")


def measure(name: str, path: Path) -> tuple[str, str, str]:
    header, row = FORMATS[name]
    jobs, tasks = refuse(path, header, row, limits.MAX_JOBS + 1, 1), "not measured"
    if "{count}" in row:
        tasks = refuse(path, header, row, limits.MAX_TASKS // 100 + 1, 100)
    return f"`{name}`", jobs, tasks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
    with tempfile.TemporaryDirectory() as folder:
        table = page_tables.shown(
            ("Format", "Too many jobs", "Too many tasks"),
            (measure(name, Path(folder, "trace")) for name in FORMATS),
        )
    if arguments.write:
        page_tables.write("docs/performance.md", "oversized", table)


if __name__ == "__main__":
    main()
