"""Simulates test histories with known ground truth.

Flake rates are sampled from FlakeFlagger's 10,000 reruns of real suites (Alshammari et al., ICSE
2021) if that file exists. The histories also contain regressions.
"""

import csv
import random
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from harness import CORPUS

RERUN_COUNTS = CORPUS / "history" / "flakeflagger-rerun-counts.csv"
END_TIME, DAY, RUN_COUNT = 1_800_000_000, 86_400, 400


@dataclass
class Run:
    at: int
    commit: str
    branch: str
    broken: set[int]
    # This maps each test that failed its first attempt to the failure flag of each attempt.
    attempts: dict[int, list[bool]] = field(default_factory=dict)


@dataclass
class Flake:
    """Describes a test that fails with probability `rate`, only within `runs`."""

    rate: float
    runs: range


@cache
def load_measured_rates() -> list[float]:
    with RERUN_COUNTS.open() as file:
        rows = list(csv.DictReader(file))
    counts = [
        (int(r["NumFailingRuns"]) * int(r["IsFlaky"]), int(r["NumPassingRuns"])) for r in rows
    ]
    return [failed / max(1, failed + passed) for failed, passed in counts]


def sample_rates(rng: random.Random, test_count: int) -> list[float]:
    if RERUN_COUNTS.exists():
        return rng.choices(load_measured_rates(), k=test_count)
    return [10 ** rng.uniform(-4, -0.1) * (rng.random() < 0.036) for _ in range(test_count)]


def sample_flakes(rng: random.Random, test_count: int, variable_rates: bool) -> dict[int, Flake]:
    """Samples flaky tests.

    If `changing` is true, 25% stop and 25% start flaking at a random run.
    """
    flakes = {}
    for test, rate in enumerate(sample_rates(rng, test_count)):
        if rate > 0:
            transition_run = rng.randrange(1, RUN_COUNT)
            run_ranges = [
                range(RUN_COUNT),
                range(RUN_COUNT),
                range(transition_run),
                range(transition_run, RUN_COUNT),
            ]
            flakes[test] = Flake(
                rate, rng.choice(run_ranges) if variable_rates else range(RUN_COUNT)
            )
    return flakes


def simulate_runs(
    rng: random.Random, test_count: int, flakes: dict[int, Flake], retries: int
) -> list[Run]:
    """Simulates 30 days of runs, including pushes, feature branches and reruns."""
    regression_weights = [rng.lognormvariate(0, 1) for _ in range(test_count)]
    broken: dict[str, set[int]] = defaultdict(set)
    runs: list[Run] = []
    for run_index in range(RUN_COUNT):
        timestamp = END_TIME - 30 * DAY * (RUN_COUNT - run_index - 1) // RUN_COUNT
        if (
            runs
            and any(attempts[-1] for attempts in runs[-1].attempts.values())
            and rng.random() < 0.15
        ):
            run = Run(timestamp, runs[-1].commit, runs[-1].branch, runs[-1].broken)
        else:
            branch = "main" if rng.random() < 0.6 else f"topic-{run_index // 10}"
            broken[branch] = {test for test in sorted(broken[branch]) if rng.random() > 0.35}
            if rng.random() < (0.1 if branch == "main" else 0.4):
                broken[branch] |= set(
                    rng.choices(range(test_count), regression_weights, k=rng.randint(1, 8))
                )
            run = Run(timestamp, f"{run_index + 1:040x}", branch, broken[branch])
        active_flaky_tests = {test for test, flake in flakes.items() if run_index in flake.runs}
        for test in sorted(active_flaky_tests | run.broken):
            attempts: list[bool] = []
            while len(attempts) <= retries and all(attempts):
                attempts.append(test in run.broken or rng.random() < flakes[test].rate)
            if attempts[0]:
                run.attempts[test] = attempts
        runs.append(run)
    return runs
