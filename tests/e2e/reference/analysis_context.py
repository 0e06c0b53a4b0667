"""Computes the runs, failure streaks, flaky tests, causes and costs within a query's scope."""

from dataclasses import dataclass, field
from fractions import Fraction

from metric_jobs import DAY

from .failure_modes import covers_failure
from .known_flakes import is_flaky_failure
from .runs import (
    classify_partial_runs,
    compute_signature,
    get_known_tests,
    group_by,
    infer_default_branch,
    is_rerun_of_older_commit,
)

CAUSES = ["product_bug", "test_bug", "environment", "other", "unmarked", "flaky", "no_tests"]


@dataclass
class FailureStreak:
    test: str
    failures: list = field(default_factory=list)
    ended_by: object = None

    @property
    def lane(self):
        return self.failures[0].lane

    @property
    def discarded(self):
        commit = self.ended_by and self.ended_by.commit
        return bool(commit) and commit in [run.commit for run in self.failures]

    @property
    def is_regression(self):
        return len(self.failures) >= 3 and not self.discarded


class AnalysisContext:
    """Holds the analysis state of one query.

    `marks` maps (cycle, signature, test or None) to a Mark, and `get_owners` returns the owners of
    a test.
    """

    def __init__(self, runs, query, marks, get_owners, compared=True):
        self.query, self.marks, self.get_owners = query, marks, get_owners
        self.all_runs = runs
        self.start, self.until = query["from"], query["until"]
        self.previous_start = self.start - (self.until - self.start if compared else 0)
        runs = [run for run in runs if run.start <= self.until]
        self.default_branch = infer_default_branch(runs)
        self.branch = query.get("branch", self.default_branch)
        self.runs = [
            run
            for run in runs
            if run.start > self.previous_start - 90 * DAY and self.is_in_scope(run)
        ]
        self.previous_runs = [
            run for run in self.runs if self.previous_start < run.start <= self.start
        ]
        self.current_runs = [run for run in self.runs if run.start > self.start]
        self.compared_runs = self.previous_runs + self.current_runs
        self.cycle_by_test = {test: run.cycle for run in self.runs for test in run.results}
        self.cycles = sorted({run.cycle for run in self.runs})

        self.lanes = dict(sorted(group_by(self.runs, lambda run: run.lane).items()))
        self.default_branch_runs = {
            lane: list(filter(self.is_on_default_branch, lane_runs))
            for lane, lane_runs in self.lanes.items()
        }
        self.inactive_lanes = {
            k for k, lane_runs in self.lanes.items() if lane_runs[-1].start <= self.until - 30 * DAY
        }
        self.partial_runs = set().union(
            *(
                classify_partial_runs(lane_runs)[0]
                for lane_runs in self.default_branch_runs.values()
            )
        )
        self.streaks = [streak for lane in self.lanes for streak in self.find_failure_streaks(lane)]
        self.open_regressions = [
            streak
            for streak in self.streaks
            if streak.is_regression
            and not streak.ended_by
            and streak.lane not in self.inactive_lanes
            if streak.failures[-1].start > self.previous_start
        ]
        self.all_branches, self.inherited_flaky_tests = None, set()
        if "branch" in query:
            unfiltered_query = {name: query[name] for name in query.keys() - {"branch"}}
            self.all_branches = AnalysisContext(
                self.all_runs, unfiltered_query, marks, get_owners, compared
            )
            self.inherited_flaky_tests = self.all_branches.flaky_tests & {
                test for run in self.compared_runs for test in run.results
            }
        self.evidence = {
            test: self.collect_flake_evidence(test, self.until) for test in self.cycle_by_test
        }
        self.flaky_tests = {test for test, evidence in self.evidence.items() if any(evidence)}
        self.flaky_tests -= {streak.test for streak in self.open_regressions}

    def is_merged(self, run):
        return run.merge_queue and run.passed and run.target == self.branch

    def is_in_scope(self, run):
        return (
            self.query.get("cycle", run.cycle) == run.cycle
            and self.query.get("environment", run.environment) == run.environment
            and (self.query.get("branch", run.branch) == run.branch or self.is_merged(run))
        )

    def is_on_default_branch(self, run):
        if self.branch != self.default_branch or self.is_merged(run):
            return True
        return not run.target and self.default_branch in ("", run.branch)

    def matches_owner_filter(self, test):
        return "owner" not in self.query or self.query["owner"] in self.get_teams(test)

    def get_teams(self, test):
        return self.get_owners(test) or ["(no owner)"]

    def get_sort_key(self, test):
        return (self.cycle_by_test[test], test)

    def select_streak_runs(self, lane):
        runs = self.default_branch_runs[lane]
        return [
            run
            for run in runs
            if not run.is_outage and (run.key[-1] == 1 or not is_rerun_of_older_commit(run, runs))
        ]

    def find_failure_streaks(self, lane):
        runs = self.select_streak_runs(lane)
        for test in sorted({test for run in runs for test in run.failing}):
            streak = FailureStreak(test)
            for run in runs:
                if test in run.failing:
                    streak.failures.append(run)
                elif test in run.passing and streak.failures:
                    yield FailureStreak(test, streak.failures, run)
                    streak = FailureStreak(test)
            if streak.failures:
                yield streak

    def get_latest_verdict(self, test, lane, timestamp):
        """Returns the latest default-branch verdict of `test` in `lane`, or "gone" if removed."""
        later_runs = []
        for run in reversed(self.select_streak_runs(lane)):
            if run.start > timestamp:
                continue
            if test in run.results:
                is_removed = any(
                    later.stage == run.stage or later_runs[0].start - later.start >= DAY / 4
                    for later in later_runs
                )
                return "gone" if is_removed else run.results[test].verdict
            is_full = run.complete and not run.crashed and run not in self.partial_runs
            if is_full and (run.passing or run.failing):
                later_runs.append(run)
        return "gone"

    def find_flakes(self, test, until):
        """Returns a (run, short streak or None) pair for each flake of `test`."""
        runs = [run for run in self.compared_runs if run.start <= until and test in run.results]
        eligible_runs = [run for run in runs if run.commit and not run.is_outage]
        passed = {(run.commit, run.lane) for run in eligible_runs if run.results[test].passed}
        short_streaks = [
            streak
            for streak in self.streaks
            if streak.test == test and streak.ended_by and len(streak.failures) <= 2
            if streak.failures[-1].start > self.previous_start and streak.ended_by.start <= until
        ]
        return [
            *((run, None) for run in runs if run.results[test].verdict == "flaky"),
            *(
                (run, None)
                for run in eligible_runs
                if test in run.failing and (run.commit, run.lane) in passed
            ),
            *(
                (run, streak)
                for streaks in group_by(short_streaks, lambda streak: streak.lane).values()
                if len(streaks) >= 3
                for streak in streaks
                for run in streak.failures
            ),
        ]

    def collect_flake_evidence(self, test, until):
        """Returns the numbers of passes on a retry, mixed commits and short streaks."""
        flakes = self.find_flakes(test, until)
        evidence = (
            sum(test in run.passing for run, _ in flakes),
            len({run.commit for run, streak in flakes if not streak and test in run.failing}),
            len({id(streak) for _, streak in flakes if streak}),
        )
        if test not in self.inherited_flaky_tests:
            return evidence
        other_evidence = self.all_branches.collect_flake_evidence(test, until)
        return tuple(map(max, evidence, other_evidence, strict=True))

    def get_counted_streaks(self):
        return [
            s
            for s in self.streaks
            if self.matches_owner_filter(s.test)
            and (s.is_regression or s.test not in self.flaky_tests)
        ]

    def find_fixes(self, runs):
        """Returns (test, seconds to fix) for each failure streak that ended in `runs`."""

        def get_fix_seconds(streak):
            return streak.ended_by.start - streak.failures[0].start

        fixed_streaks = [s for s in self.get_counted_streaks() if s.ended_by and not s.discarded]
        streak_groups = group_by(
            fixed_streaks, lambda s: (s.test, s.ended_by.commit or id(s))
        ).values()
        longest_streaks = [
            max(streaks, key=lambda s: (get_fix_seconds(s), -s.ended_by.start))
            for streaks in streak_groups
        ]
        return [
            (streak.test, get_fix_seconds(streak))
            for streak in longest_streaks
            if streak.ended_by in runs
        ]

    def find_open_failures(self):
        open_streaks = [
            streak
            for streak in self.get_counted_streaks()
            if not streak.ended_by and streak.lane not in self.inactive_lanes
            if self.get_latest_verdict(streak.test, streak.lane, self.until) == "failed"
        ]
        by_test = group_by(open_streaks, lambda streak: streak.test).values()
        return [min(streaks, key=lambda streak: streak.failures[0].start) for streaks in by_test]

    def get_latest_verdicts(self, timestamp):
        """Maps each test known at `timestamp` to its latest verdict."""
        severity_order = ["skipped", "passed", "flaky", "failed"]
        verdicts = {}
        for cycle in self.cycles:
            lanes = [
                lane for lane in self.lanes if lane[0] == cycle and lane not in self.inactive_lanes
            ]
            known_tests = [
                get_known_tests(self.default_branch_runs[lane], timestamp) for lane in lanes
            ]
            if not any(known_tests):
                recent_runs = [
                    [run for run in self.lanes[k] if run.start > timestamp - 30 * DAY]
                    for k in lanes
                ]
                known_tests = [get_known_tests(runs, timestamp) for runs in recent_runs]
            for test, run in (pair for tests in known_tests for pair in tests.items()):
                candidates = [run.results[test].verdict, verdicts.get(test, "skipped")]
                verdicts[test] = max(candidates, key=severity_order.index)
        return verdicts

    def find_failing_tests(self):
        """Returns the tests whose latest verdict is a failure, even if they are no longer known."""
        verdicts = self.get_latest_verdicts(self.until)

        def has_current_verdict(streak):
            runs = self.default_branch_runs[streak.lane]
            last_run = get_known_tests(runs, self.until).get(streak.test)
            return last_run and not is_rerun_of_older_commit(last_run, runs)

        return {test for test in verdicts if verdicts[test] == "failed"} | {
            streak.test
            for streak in self.streaks
            if not streak.ended_by and streak.lane not in self.inactive_lanes
            if not has_current_verdict(streak)
            if self.get_latest_verdict(streak.test, streak.lane, self.until) == "failed"
        }

    def get_triage_mark(self, run, test):
        key = (run.cycle, compute_signature(run.results[test].message))
        for mark in self.marks.get((*key, test)), self.marks.get((*key, None)):
            if mark and covers_failure(mark, self.all_runs, run, test):
                return mark.cause
        return None

    def classify_run(self, run):
        def classify_failure(test):
            is_flaky = test in self.flaky_tests and (
                is_flaky_failure(self, run, test)
                or (
                    test in self.inherited_flaky_tests
                    and is_flaky_failure(self.all_branches, run, test)
                )
            )
            return self.get_triage_mark(run, test) or ("flaky" if is_flaky else "unmarked")

        return min(map(classify_failure, run.failing), key=CAUSES.index, default="no_tests")

    def compute_flake_cost(self, test, runs):
        """Returns the cost of `test` in ms, its retry count and the runs that it failed."""
        retried = [
            run for run in runs if test in run.results and run.results[test].verdict == "flaky"
        ]
        failed_runs = [
            run
            for run in runs
            if run.failed and test in run.failing and self.classify_run(run) == "flaky"
        ]
        duration_ms = sum(run.results[test].retry_ms for run in retried)
        return (
            duration_ms + sum(Fraction(run.ci_ms, len(run.failing)) for run in failed_runs),
            len(retried),
            failed_runs,
        )
