"""Groups jobs into runs and lanes, and tracks the known tests of each lane."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import dropwhile

from metric_jobs import DAY


def group_by(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def compute_signature(message):
    variable_pattern = (
        r"""\b(?=\w*\d)(?=\w*[a-f])[0-9a-f]{6,}\b|\d+(\.\d+)?|(?<!\w)'[^']*'|"[^"]*\""""
    )
    return " ".join(re.sub(variable_pattern, "…", message).lower().split())


def get_run_key(job):
    return (job.cycle, job.browser, job.run_id, job.attempt)


@dataclass
class Result:
    verdict: str
    ms: int
    retry_ms: int
    message: str
    attempt_messages: list

    @property
    def passed(self):
        return self.verdict in ("passed", "flaky")

    @property
    def failed(self):
        return self.verdict == "failed"


def build_result(attempts):
    failures = [attempt for attempt in attempts if attempt.status == "fail"]
    verdicts = {"fail": "failed", "skip": "skipped", "pass": "flaky" if failures else "passed"}
    retry_ms = sum(attempt.ms for attempt in attempts[1:]) or attempts[0].ms
    message = next((attempt.message for attempt in reversed(failures) if attempt.message), "")
    return Result(
        verdicts[attempts[-1].status],
        attempts[-1].ms,
        retry_ms,
        message,
        [attempt.message for attempt in failures],
    )


class Run:
    def __init__(self, jobs, all_attempts):
        first_job = jobs[0]
        self.cycle, self.commit, self.branch = first_job.cycle, first_job.commit, first_job.branch
        self.target, self.merge_queue = first_job.target, first_job.merge_queue
        self.environment = first_job.browser and f"browser={first_job.browser}"
        self.lane = (self.cycle, self.environment)
        self.key = get_run_key(first_job)
        self.stage, self.coverage = first_job.stage, first_job.coverage
        self.start = min(job.start for job in jobs)
        self.wall_ms = 1000 * (max(job.start + job.seconds for job in jobs) - self.start)
        self.ci_ms = 1000 * sum(job.seconds for job in jobs)
        self.results = {
            test: build_result(attempts) for job in jobs for test, attempts in job.tests.items()
        }

        by_attempt = sorted(all_attempts, key=lambda job: job.attempt)
        effective_jobs = {
            job.shard: job for job in by_attempt if job.attempt <= first_job.attempt
        }.values()
        self.complete = (
            not first_job.cancelled and len(effective_jobs) == (first_job.shard or (1, 1))[1]
        )
        has_failed_test = any(
            attempts[-1].status == "fail"
            for job in effective_jobs
            for attempts in job.tests.values()
        )
        self.failed = (
            any(job.failed for job in effective_jobs)
            if self.complete
            else has_failed_test and not first_job.cancelled
        )
        self.passed = self.complete and not self.failed
        self.crashed = any(job.crashed and not replace(job, crashed=False).failed for job in jobs)
        self.has_outcome = self.failed or self.passed
        self.partial_rerun = len(jobs) < len(effective_jobs)
        self.declared_subset = first_job.partial
        self.declared_partial = first_job.partial or self.partial_rerun

        self.failing = [test for test, result in self.results.items() if result.failed]
        self.passing = [test for test, result in self.results.items() if result.passed]
        executed = len(self.failing) + len(self.passing)
        self.is_outage = executed >= 20 and len(self.failing) > 0.8 * executed


def build_runs(jobs):
    runs = [
        Run(attempt_jobs, attempts)
        for attempts in group_by(jobs, lambda job: (job.cycle, job.browser, job.run_id)).values()
        for attempt_jobs in group_by(attempts, lambda job: job.attempt).values()
    ]
    return sorted(runs, key=lambda run: run.start)


def infer_default_branch(runs):
    def find_most_common(names):
        counts = Counter(name for name in names if name)
        return min(counts, key=lambda name: (-counts[name], name), default="")

    pushed_branches = [run.branch for run in runs if not run.target]
    conventional_branch = next(
        (name for name in ("main", "master", "trunk") if name in pushed_branches), ""
    )
    return (
        find_most_common(run.target for run in runs)
        or conventional_branch
        or find_most_common(pushed_branches)
    )


def is_rerun_of_older_commit(run, branch_runs):
    """`branch_runs` are the runs of the lane and branch of `run`, oldest first."""
    earlier_runs = dropwhile(
        lambda other: other.key[:-1] != run.key[:-1], branch_runs[: branch_runs.index(run)]
    )
    return run.key[-1] > 1 and any(
        other.key[-1] == 1 and other.commit != run.commit for other in earlier_runs
    )


def lacks_many_tests(test_count, known_count):
    return test_count * 10 < known_count * 9 and test_count <= known_count - 20


def classify_partial_runs(runs):
    """Returns the partial runs among one lane's `runs`, and the known tests after each run."""
    partial, known_tests, known_after = set(), {}, {}
    subset_runs, removal_run = [], None
    absent_sets = []  # The tests that each run of the current streak lacks.
    for run in runs:
        known_tests = drop_expired_tests(known_tests, run.start)
        is_partial = run.declared_partial or lacks_many_tests(len(run.results), len(known_tests))
        absent_tests = known_tests.keys() - run.results.keys()
        absent_sets = [tests & known_tests.keys() for tests in absent_sets]
        if run.declared_subset:
            subset_runs.append(run)
        if absent_sets and absent_sets[-1] & run.results.keys():
            subset_runs.append(run)
            absent_sets = []
        if (
            removal_run
            and not is_partial
            and run.start - removal_run.start < 30 * DAY
            and lacks_many_tests(len(removal_run.results), len(run.results))
        ):
            subset_runs.append(run)
            removal_run = None
        if is_partial and run.passed and run.results and not run.declared_partial:
            absent_sets = [tests for tests in absent_sets if tests == absent_tests] + [absent_tests]
            if len(absent_sets) >= 3 and all(run.start - r.start >= 30 * DAY for r in subset_runs):
                is_partial, removal_run = False, run
        if is_partial:
            partial.add(run)
        elif run.complete and run.results:
            known_tests, absent_sets = {}, []
        known_tests = known_after[run] = known_tests | dict.fromkeys(run.results, run)
    return partial, known_after


def drop_expired_tests(known_tests, timestamp):
    return {test: run for test, run in known_tests.items() if timestamp - run.start < 30 * DAY}


def get_known_tests(runs, timestamp):
    """Maps each test known at `timestamp` to the latest run that contains it."""
    runs = [run for run in runs if run.start <= timestamp]
    return drop_expired_tests(classify_partial_runs(runs)[1][runs[-1]], timestamp) if runs else {}
