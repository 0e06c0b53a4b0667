"""Benchmarks Collector suites with the default shutdown barrier and with --full-wait.

The baseline starts and stops as many Collectors as a suite has tests, with the same executable and
parallelism, but with a minimal config and no data.

COLLECTOR_REPEATS=200 also repeats every suite 200 times under CPU load and compares the verdicts.
The load is one busy loop per idle core.
"""

import json
import math
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from collector_harness import build_collector_for_config, extract_verdicts
from figures import Figure, Quantity, Row, measure_rounds
from harness import CORPUS, EXECUTABLE, ROOT
from timing import measure_command, measure_seconds

Verdicts = list[tuple[str, list[bool]]]

# This script runs a busy loop until its parent process exits, for at most one hour.
BUSY_LOOP_SCRIPT = """
import os, time
parent, end = os.getppid(), time.monotonic() + 3600
while os.getppid() == parent and time.monotonic() < end:
    sum(range(100_000))
"""

BARE_CONFIG = {
    "receivers": {"otlp": {"protocols": {"http": {"endpoint": "127.0.0.1:0"}}}},
    "exporters": {"otlp_http": {"endpoint": "http://127.0.0.1:1"}},  # It never gets data to send.
    "service": {
        "telemetry": {"metrics": {"level": "none"}},
        "pipelines": {"logs": {"receivers": ["otlp"], "exporters": ["otlp_http"]}},
    },
}


@dataclass
class Measurement:
    seconds: float
    megabytes: float  # This is the peak memory of the largest process.
    verdicts: Verdicts


def measure_suite(suite: Path, *flags: str) -> Measurement:
    binary = build_collector_for_config(suite / "collector.yaml")
    command = [EXECUTABLE, "collector", "test", "--json", "--collector-bin", binary]
    with tempfile.TemporaryFile() as report:
        cost = measure_command(*command, *flags, cwd=suite, output=report, exit_codes=(0, 1))
        report.seek(0)
        return Measurement(cost.seconds, cost.megabytes, extract_verdicts(json.load(report)))


def start_and_stop_collector(binary: Path) -> None:
    command = [str(binary), f"--config=yaml:{json.dumps(BARE_CONFIG)}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        if not any("Everything is ready" in line for line in process.stderr or []):
            raise RuntimeError(f"{binary} did not start")
        process.terminate()
        process.communicate()
    # The Collector installs its signal handler just after it reports readiness.
    if process.returncode not in (0, -signal.SIGTERM):
        raise RuntimeError(f"{binary} exited {process.returncode}")


def measure_bare_starts(suite: Path, collector_count: int) -> float:
    binaries = [build_collector_for_config(suite / "collector.yaml")] * collector_count
    default_job_count = min(2 * (os.cpu_count() or 1), 8)
    with ThreadPoolExecutor(default_job_count) as pool:
        return measure_seconds(lambda: list(pool.map(start_and_stop_collector, binaries)))


def find_suites(quick: bool) -> list[Path]:
    suites = sorted(file.parent for file in CORPUS.glob("collector-suites/*/otel-test.yaml"))
    if not suites:
        print("The corpus of third-party suites is absent; using examples/collector.")
        return [ROOT / "examples" / "collector"]
    return suites[:1] if quick else suites


def measure_targets(quick: bool) -> list[Row]:
    suites = find_suites(quick)

    def measure_round() -> Iterator[Figure]:
        runs = {suite: measure_suite(suite) for suite in suites}
        seconds = sum(run.seconds for run in runs.values())
        bare_seconds = sum(measure_bare_starts(suite, len(runs[suite].verdicts)) for suite in runs)
        yield Figure(
            f"Collector suites of {sum(len(run.verdicts) for run in runs.values())} tests",
            Quantity(seconds / bare_seconds, "{} times"),
            Quantity(bare_seconds, "as many bare Collectors, {} s"),
            maximum=1.2,
            details=[Quantity(max(run.megabytes for run in runs.values()), "{} MB")],
        )

    return measure_rounds(measure_round)


def compare_wait_modes(suites: list[Path]) -> dict[Path, Verdicts]:
    """Returns the verdicts of each suite, which must be the same with and without --full-wait."""
    verdicts = {}
    for suite in suites:
        full_wait_run, default_run = measure_suite(suite, "--full-wait"), measure_suite(suite)
        if default_run.verdicts != full_wait_run.verdicts:
            raise RuntimeError(f"{suite.name}: {default_run}, but {full_wait_run} with --full-wait")
        verdicts[suite] = default_run.verdicts
        print(
            f"{suite.name}: the same verdicts in {default_run.seconds:.2f} s, "
            f"and in {full_wait_run.seconds:.2f} s with --full-wait",
            flush=True,
        )
    return verdicts


def repeat_under_load(expected: dict[Path, Verdicts], repeats: int) -> None:
    idle_cores = math.ceil((os.cpu_count() or 1) - os.getloadavg()[0])
    load_processes = [
        subprocess.Popen([sys.executable, "-c", BUSY_LOOP_SCRIPT]) for _ in range(idle_cores)
    ]
    try:
        changed = [
            (suite.name, actual)
            for _ in range(repeats)
            for suite in expected
            if (actual := measure_suite(suite).verdicts) != expected[suite]
        ]
    finally:
        for load_process in load_processes:
            load_process.kill()
            load_process.wait()
    test_count = repeats * sum(map(len, expected.values()))
    print(
        f"{repeats} repeats under CPU load, {test_count} tests: {len(changed)} runs changed "
        "a verdict"
    )
    if changed:
        raise RuntimeError(f"verdicts changed: {changed}")


def run(quick: bool) -> None:
    expected = compare_wait_modes(find_suites(quick))
    if repeats := int(os.environ.get("COLLECTOR_REPEATS", "0")):
        repeat_under_load(expected, repeats)
