"""Hawk and Eagle traces. A line is a job: submit time, task count, mean duration, durations."""

import re

import numpy as np
from numpy.typing import NDArray

from yarn_env import limits
from yarn_env.errors import InputError
from yarn_env.reading.text_file import TextFile
from yarn_env.workload.builder import WorkloadBuilder
from yarn_env.workload.formats.size_check import check_totals
from yarn_env.workload.table import Ask, Tenant
from yarn_env.workload.trace import Trace

_TASK_COUNT = re.compile(rb"\n[ \t]*\d\S*[ \t]+(\d{1,8})\s")


def recognise(file: TextFile) -> bool:
    lines = [line for line in file.head.split("\n") if line.strip()[:1] not in "#"]
    for line in lines[:5]:
        # A job of many tasks runs past the head, perhaps in the middle of a number.
        cut = len(line) > 10_000 and file.head.endswith(line)
        try:
            numbers = np.array(line.split()[: -1 if cut else None], float)
        except ValueError:
            continue
        if len(numbers) > 3 and (numbers >= 0).all() and (cut or numbers[1] == len(numbers) - 3):
            return True
    return False


def read(file: TextFile) -> Trace:
    check_totals(file, map(_glance, file.blocks()))
    builder = WorkloadBuilder(file)
    builder.assume_size()
    ask, tenant = Ask(), Tenant()
    jobs = 0
    for number, line in enumerate(file.lines(), start=1):
        fields = line.split()
        if not fields or fields[0].startswith("#"):
            continue
        try:
            submit_s, durations_s = _parse(fields)
        except ValueError as error:
            raise InputError(f"{file}, line {number}: {error!s:.200}") from None
        job = builder.add_job(f"job-{jobs}", round(1000 * submit_s), tenant)
        jobs += 1
        timed = durations_s[durations_s > 0]
        builder.skipped["tasks that took no time"] += len(durations_s) - len(timed)
        if len(timed):
            durations_ms = np.maximum(np.rint(1000 * timed), 1).astype(np.int64)
            builder.add_durations(builder.stage(job, "", ask), durations_ms)
    return Trace("eagle", builder.build())


def _glance(block: bytes) -> tuple[int, int]:
    counts = _TASK_COUNT.findall(b"\n" + block)
    return len(counts), sum(map(int, counts))


def _parse(fields: list[str]) -> tuple[float, NDArray[np.float64]]:
    numbers = np.array(fields, float)
    if len(numbers) < 3:
        raise ValueError("expected a submit time, a task count, a mean and the durations")
    if numbers[1] != len(numbers) - 3:
        raise ValueError(f"the task count is {fields[1]}, but {len(numbers) - 3} durations follow")
    if not numbers.min() >= 0:
        raise ValueError("times must be numbers of at least 0")
    if numbers[0] > limits.MAX_TIMESTAMP_S:
        raise ValueError(f"the submit time is above the limit of {limits.MAX_TIMESTAMP_S:,} s")
    if numbers[2:].max() > limits.MAX_DURATION_S:
        raise ValueError(f"a duration is above the limit of {limits.MAX_DURATION_S:,} s")
    return numbers[0], numbers[3:]
