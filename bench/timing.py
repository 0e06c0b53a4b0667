"""Measures the wall time, CPU time and peak memory of functions and commands."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from harness import make_clean_environment


class ResourceUsage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure_seconds(operation: Callable[[], object]) -> float:
    start = time.perf_counter()
    operation()
    return time.perf_counter() - start


def measure_milliseconds(operation: Callable[[], object]) -> float:
    return 1000 * measure_seconds(operation)


def measure_command(
    *command: object,
    cwd: Path | None = None,
    output: IO[bytes] | None = None,
    exit_codes: tuple[int, ...] = (0,),
) -> ResourceUsage:
    """Runs `command` under GNU time, which excludes this process from the peak memory."""
    with tempfile.NamedTemporaryFile("r") as usage:
        timed_command = ["time", "-f", "%U %S %M", "-o", usage.name, *map(str, command)]
        start = time.perf_counter()
        process_result = subprocess.run(
            timed_command,
            cwd=cwd,
            env=make_clean_environment(),
            stdout=output or subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        elapsed = time.perf_counter() - start
        if process_result.returncode not in exit_codes:
            raise RuntimeError(
                f"{command} exited {process_result.returncode}: {process_result.stderr}"
            )
        user, system, kilobytes = map(float, usage.read().split()[-3:])
    return ResourceUsage(elapsed, user + system, kilobytes / 1024)
