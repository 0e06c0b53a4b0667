"""Models the gate of Testscope 0.1.0, which excuses a failure by the name of its test."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import accumulate
from typing import NamedTuple

from gate_simulation import TEST_COUNT, Job, Run

DAY = 86_400
EVIDENCE_WINDOW = 30 * DAY
HALF_LIFE = 14 * DAY
LONG_STREAK = 3
BUG_PROBABILITY = 0.005
MIN_CHANGE_GAIN = 6  # In log-likelihood.
# These rates are evenly spaced in log-odds, from 0.01% to 99%.
RATE_GRID = [1 / (1 + math.exp(9.2 - 0.1 * step)) for step in range(139)]


class Execution(NamedTuple):
    run: Run
    environment: str
    failed_attempts: int
    passed: bool


def get_base_outcomes(executions: list[Execution]) -> dict[str, str]:
    """Returns the default branch's outcomes in each environment, as a string such as "PPFP"."""
    outcomes: dict[str, str] = defaultdict(str)
    for execution in executions:
        if not execution.run.commit.pull_request:
            outcomes[execution.environment] += "P" if execution.passed else "F"
    return outcomes


def find_proven_flakes(executions: list[Execution]) -> list[Execution]:
    """Returns the executions with a failed attempt whose test also passed on that commit."""
    passes = {(e.run.commit.sha, e.environment) for e in executions if e.passed}
    return [
        e for e in executions if e.failed_attempts and (e.run.commit.sha, e.environment) in passes
    ]


def is_flaky(executions: list[Execution]) -> bool:
    base_outcomes = get_base_outcomes(executions).values()
    if any(outcomes.endswith("F" * LONG_STREAK) for outcomes in base_outcomes):
        return False
    return bool(find_proven_flakes(executions)) or any(
        sum(0 < len(streak) < LONG_STREAK for streak in outcomes.split("P")[:-1]) >= 3
        for outcomes in base_outcomes
    )


def drop_earlier_rate(executions: list[Execution]) -> list[Execution]:
    """Returns the executions since the change point of the flake rate, or all if there is none."""

    def compute_log_likelihood(failure_count: int, pass_count: int) -> float:
        counts = (failure_count, pass_count)
        return sum(count * math.log(count / sum(counts)) for count in counts if count)

    failure_counts = list(accumulate(int(e.failed_attempts > 0) for e in executions))
    pass_counts = list(accumulate(int(e.passed) for e in executions))
    total_failures, total_passes = failure_counts[-1], pass_counts[-1]
    best_fit, start = compute_log_likelihood(total_failures, total_passes) + MIN_CHANGE_GAIN, 0
    for index, (failures, passes) in enumerate(zip(failure_counts, pass_counts, strict=True)):
        if executions[index].failed_attempts:
            fit = compute_log_likelihood(failures, passes)
            fit += compute_log_likelihood(total_failures - failures, total_passes - passes)
            if fit > best_fit:
                best_fit, start = fit, index + 1
    return executions[start:]


def estimate_max_flake_rate(executions: list[Execution], now: int) -> float:
    """Approximates the 95th percentile of 0.1.0's posterior of the flake rate."""

    def get_weight(execution: Execution) -> float:
        return math.exp2((execution.run.get_wall_seconds() - now) / HALF_LIFE)

    executions = drop_earlier_rate(executions)
    pass_weights = [get_weight(e) for e in executions if e.passed]
    scale = min(2, sum(pass_weights) / sum(w * w for w in pass_weights)) if pass_weights else 1
    proven_flakes = find_proven_flakes(executions)
    proven_ids = set(map(id, proven_flakes))
    flake_weight = sum(get_weight(e) * e.failed_attempts for e in proven_flakes)
    # An unproven failure is either a bug or a flake in each of its attempts.
    unproven_weights: dict[int, float] = defaultdict(float)
    for execution in executions:
        if not execution.passed and id(execution) not in proven_ids:
            unproven_weights[execution.failed_attempts] += get_weight(execution)
    pass_weight = sum(pass_weights)
    log_likelihoods = [
        pass_weight * math.log1p(-rate)
        + flake_weight * math.log(rate)
        + sum(w * math.log(BUG_PROBABILITY + rate**n) for n, w in unproven_weights.items())
        for rate in RATE_GRID
    ]
    peak = max(log_likelihoods)
    cumulative = list(accumulate(math.exp(scale * (value - peak)) for value in log_likelihoods))
    return RATE_GRID[bisect_left(cumulative, 0.95 * cumulative[-1])]


class BaselineGate:
    def __init__(self, records_exit_code: bool) -> None:
        self._records_exit_code = records_exit_code
        self._runs: list[Run] = []

    def add_run(self, run: Run) -> None:
        self._runs.append(run)

    def passes(self, run: Run) -> bool:
        """Returns the verdict on the commit of `run`, which must be the last run added."""
        attempts = [other for other in self._runs if other.commit is run.commit]
        failed_attempts: Counter[tuple[str, int]] = Counter()
        for job in (job for attempt in attempts for job in attempt.jobs):
            for test in job.get_failed_tests():
                failed_attempts[job.environment, test] += len(job.results[test].failed_attempts)
        last_jobs = {job.environment: job for job in run.jobs}
        for (environment, test), attempt_count in failed_attempts.items():
            last_job = last_jobs.get(environment)
            if not last_job or test not in {*last_job.get_failed_tests(), *last_job.missing_tests}:
                continue  # A rerun passed the test.
            if not self._is_excused(run, test, environment, attempt_count):
                return False
        return not any(map(self._is_cut_short, run.jobs))

    def _is_cut_short(self, job: Job) -> bool:
        return self._records_exit_code and len(job.missing_tests) > TEST_COUNT / 10

    def _is_excused(self, run: Run, test: int, environment: str, attempt_count: int) -> bool:
        executions = self._list_executions(run, test)
        if get_base_outcomes(executions)[environment].endswith("F"):
            return True
        return is_flaky(executions) and (
            attempt_count < 3
            or estimate_max_flake_rate(executions, run.get_wall_seconds()) ** attempt_count >= 0.001
        )

    def _list_executions(self, run: Run, test: int) -> list[Execution]:
        """Returns the recent executions of `test` outside the pull request of `run`."""
        executions = []
        window_start = run.get_wall_seconds() - EVIDENCE_WINDOW
        for other in self._runs:
            is_same_change = other.commit.pull_request == run.commit.pull_request
            if is_same_change or other.get_wall_seconds() <= window_start:
                continue
            for job in other.jobs:
                if result := job.results.get(test):
                    outcome = len(result.failed_attempts), result.passed_on_retry
                    executions.append(Execution(other, job.environment, *outcome))
                elif test not in job.missing_tests:
                    executions.append(Execution(other, job.environment, 0, True))
        return executions
