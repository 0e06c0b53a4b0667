"""Implements baseline algorithms that classify and rank flaky tests in a simulated history."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise

from flake_simulation import DAY, END_TIME, Run

# A verdict is a tuple of the flaky classification and the ranking score.
Verdict = tuple[bool, float]


@dataclass
class TestHistory:
    """Stores the attempt outcomes of one test in every run."""

    runs: list[Run]
    attempts: list[list[bool]]

    def group_attempts(self, key: Callable[[Run], str]) -> dict[str, list[list[bool]]]:
        groups = defaultdict(list)
        for run, attempts in zip(self.runs, self.attempts, strict=True):
            groups[key(run)].append(attempts)
        return groups

    @cached_property
    def failures_by_branch(self) -> dict[str, list[bool]]:
        branches = self.group_attempts(lambda run: run.branch)
        return {
            branch: [attempts[-1] for attempts in outcomes] for branch, outcomes in branches.items()
        }

    @cached_property
    def flips_by_branch(self) -> list[list[bool]]:
        return [
            [a != b for a, b in pairwise(outcomes)] for outcomes in self.failures_by_branch.values()
        ]


def compute_true_fraction(flags: list[bool]) -> float:
    return sum(flags) / len(flags) if flags else 0


def classify_by_flip_rate(history: TestHistory) -> Verdict:
    rate = compute_true_fraction(
        [flip for branch_flips in history.flips_by_branch for flip in branch_flips]
    )
    return rate >= 0.01, rate


def classify_with_qasight(history: TestHistory) -> Verdict:
    """Applies QASight's flakiness rule.

    The score is the retry count plus the flip rate, which is QASight's sort order for equal costs.
    """
    retried = sum(attempts[0] and not attempts[-1] for attempts in history.attempts)
    commits = history.group_attempts(lambda run: run.commit).values()
    mixed = any(
        len({attempts[-1] for attempts in outcomes}) == 2
        for outcomes in commits
        if len(outcomes) > 1
    )
    flips = any(sum(branch_flips) >= 2 for branch_flips in history.flips_by_branch)
    broken = history.failures_by_branch[history.runs[-1].branch][-3:] == [True] * 3
    flaky = not broken and (retried > 0 or mixed or flips)
    return flaky, flaky * (retried + classify_by_flip_rate(history)[1])


def classify_with_flakemetry(history: TestHistory) -> Verdict:
    """Applies Flakemetry's model 0.2.0 to the last 500 attempts, with a threshold of 0.8."""
    by_run = zip(history.runs, history.attempts, strict=True)
    attempts = [(run, failed) for run, run_attempts in by_run for failed in run_attempts][-500:]
    failure_flags = [failed for _, failed in attempts]
    commits = defaultdict(list)
    for run, failed in attempts:
        commits[run.commit].append(failed)
    repeats = [outcomes for outcomes in commits.values() if len(outcomes) > 1]
    weights = [0.5 ** ((END_TIME - run.at) / (14 * DAY)) for run, _ in attempts]
    probabilities = [count / len(failure_flags) for count in Counter(failure_flags).values()]
    score = (
        0.40 * compute_true_fraction([len(set(outcomes)) == 2 for outcomes in repeats])
        + 0.20 * (1 + sum(compress(weights, failure_flags))) / (2 + sum(weights))
        + 0.15 * compute_true_fraction([a != b for a, b in pairwise(failure_flags)])
        + 0.10
        * compute_true_fraction([not b for outcomes in repeats for a, b in pairwise(outcomes) if a])
        + 0.10 * -sum(probability * math.log2(probability) for probability in probabilities)
        + 0.05
        * compute_true_fraction([len(run.attempts) == 1 for run, failed in attempts if failed])
    )
    return score >= 0.8, score


BASELINES = {
    "flip rate": classify_by_flip_rate,
    "QASight": classify_with_qasight,
    "Flakemetry": classify_with_flakemetry,
}
