"""Times the reading of a trace, and of its jobs repeated ten times, each in a fresh process.

python benchmarks/reading.py TRACE...
"""

import gzip
import re
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from yarn_env.reading.text_file import TextFile
from yarn_env.workload.formats import read_trace, trace_format

COPIES = 10
# Where each format has the job's name, which a copy must change. The others need no new names.
JOB_NAME = {
    "csv": r"(?m)^(?!job,)(?=.)",
    "alibaba-2017": r"(?m)^\d+(?:,[^,]*){4},(?=\d+,\d+,\d+,\d+$)|^-?\d+,\d+,(?=\d+,\d+,\d+,\D)",
    "alibaba-2018": r",j_",
    "rm-log": r"_(?=\d{13}_)",
}


def measure(path: Path) -> tuple[int, float, float]:
    """Return the tasks, the CPU seconds, and the process's peak memory in MB (on Linux)."""
    start = time.process_time()
    tasks = read_trace(path).workload.tasks
    peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return tasks, time.process_time() - start, peak_kb / 1024


def repeat(path: Path, target: Path) -> None:
    file = TextFile(path)
    text, name = "".join(file.lines("replace")), JOB_NAME.get(trace_format(file) or "")
    with gzip.open(target, "wt", compresslevel=1, encoding="utf-8") as copies:
        for copy in range(COPIES):
            copies.write((re.sub(name, rf"\g<0>{10 + copy}", text) if name else text) + "\n")


def main() -> None:
    print("| Trace | Tasks | s | MB | Tasks, tenfold | s | MB |\n|---|---|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        tenfold = Path(folder, "tenfold.gz")
        for path in map(Path, sys.argv[1:]):
            pool.submit(repeat, path, tenfold).result()
            results = pool.map(measure, [path, tenfold])
            cells = " | ".join(f"{tasks:,} | {s:.2f} | {mb:.0f}" for tasks, s, mb in results)
            print(f"| {path.name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
