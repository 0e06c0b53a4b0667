"""Computes failure causes, flake costs, the flaky test list and team metrics."""

from fractions import Fraction
from itertools import pairwise

from .analysis_context import CAUSES
from .arithmetic import RoundedValue, compute_median, compute_percentage, convert_to_minutes
from .runs import group_by


def compute_flake_costs(context, runs):
    return {
        test: context.compute_flake_cost(test, runs)
        for test in context.flaky_tests
        if context.matches_owner_filter(test)
    }


def round_milliseconds(duration_ms):
    return int(duration_ms + Fraction(1, 2))


def build_signal_section(context):
    metrics = {}
    for prefix, runs in [("prev_", context.previous_runs), ("", context.current_runs)]:
        causes = [context.classify_run(run) for run in runs if run.failed]
        non_product_failures = sum(
            cause in ("test_bug", "environment", "flaky", "no_tests") for cause in causes
        )
        costs_by_test = compute_flake_costs(context, runs)
        metrics |= {
            f"{prefix}red_runs": len(causes),
            f"{prefix}real_pct": compute_percentage(causes.count("product_bug"), len(causes))
            if context.marks
            else None,
            f"{prefix}noise_pct": compute_percentage(non_product_failures, len(causes)),
            f"{prefix}flaky_minutes": convert_to_minutes(
                sum(duration_ms for duration_ms, _, _ in costs_by_test.values())
            ),
        }
    failed_runs = {run for _, _, runs in costs_by_test.values() for run in runs}
    sorted_keys = sorted(
        costs_by_test,
        key=lambda test_name: (
            -round_milliseconds(costs_by_test[test_name][0]),
            -len(costs_by_test[test_name][2]),
            context.get_sort_key(test_name),
        ),
    )
    return metrics | {
        "by_cause": [{"cause": c, "runs": causes.count(c)} for c in CAUSES if c in causes],
        "unmarked_pct": compute_percentage(causes.count("unmarked"), len(causes)),
        "runs": [{"cause": cause} for cause in reversed(causes)],
        "flaky_red_runs": len(failed_runs),
        "flaky_branches": len(
            {
                (run.cycle, run.branch)
                for run in failed_runs
                if run.branch and not context.is_on_default_branch(run)
            }
        ),
        "costly": [
            {
                "name": test,
                "cost_minutes": convert_to_minutes(duration_ms),
                "retries": retries,
                "red_runs": len(runs),
                "branches": sorted({run.branch for run in runs if run.branch}),
            }
            for test in sorted_keys
            for duration_ms, retries, runs in [costs_by_test[test]]
            if duration_ms >= 3000
        ],
    }


def list_flaky_tests(context):
    ranked_rows = []
    for test, (duration_ms, _, failed_runs) in compute_flake_costs(
        context, context.current_runs
    ).items():
        runs_with_test = [run for run in context.compared_runs if test in run.results]
        executed = [run for run in runs_with_test if run.results[test].verdict != "skipped"]
        run_sequences = group_by(executed, lambda run: (run.lane, run.branch)).values()
        result_pairs = [
            pair for runs in run_sequences for pair in pairwise(run.results[test] for run in runs)
        ]
        flips = sum(a.failed != b.failed for a, b in result_pairs)
        rate = Fraction(flips, max(1, len(result_pairs)))
        retried, commits, streaks = context.evidence[test]
        item = {
            "name": test,
            "runs": len(executed),
            "failed": sum(run.results[test].failed for run in executed),
            "passed": sum(run.results[test].passed for run in executed),
            "flips": flips,
            "flip_rate": RoundedValue(rate, 3),
            "history": [run.results[test].verdict for run in runs_with_test[-30:]],
            "retried": retried,
            "mixed_commits": commits,
            "short_spells": streaks,
            "red_runs": len(failed_runs),
            "cost_minutes": convert_to_minutes(duration_ms),
            "owners": context.get_owners(test),
        }
        ranked_rows.append(
            (
                -round_milliseconds(duration_ms),
                -len(failed_runs),
                -retried,
                -rate,
                context.get_sort_key(test),
                item,
            )
        )
    return [row[-1] for row in sorted(ranked_rows)]


def list_broken_tests(context):
    open_streaks = [
        s
        for s in context.open_regressions
        if context.get_latest_verdict(s.test, s.lane, context.until) != "gone"
    ]
    streak_lengths = {
        test: max(len(streak.failures) for streak in streaks)
        for test, streaks in group_by(open_streaks, lambda streak: streak.test).items()
        if context.matches_owner_filter(test)
    }
    sorted_keys = sorted(
        streak_lengths, key=lambda test: (-streak_lengths[test], context.get_sort_key(test))
    )
    return [{"name": test, "failing_runs": streak_lengths[test]} for test in sorted_keys]


def build_teams_section(context):
    latest_verdicts = {
        test: v
        for test, v in context.get_latest_verdicts(context.until).items()
        if context.matches_owner_filter(test)
    }
    costs_by_test = compute_flake_costs(context, context.current_runs)
    fixes = context.find_fixes(context.current_runs)
    failure_ages = {
        streak.test: context.until - streak.failures[0].start
        for streak in context.find_open_failures()
    }
    failing_tests = set(filter(context.matches_owner_filter, context.find_failing_tests()))
    tests = {*latest_verdicts, *failing_tests, *costs_by_test, *dict(fixes), *failure_ages}
    rows = []
    for owner in sorted({owner for test in tests for owner in context.get_teams(test)}):
        owned_tests = {test for test in tests if owner in context.get_teams(test)}
        fix_durations = [seconds for test, seconds in fixes if test in owned_tests]
        rows.append(
            {
                "owner": owner,
                "tests": len(owned_tests & latest_verdicts.keys()),
                "failing": len(owned_tests & failing_tests),
                "flaky": len(owned_tests & costs_by_test.keys()),
                "flaky_minutes": convert_to_minutes(
                    sum(costs_by_test[test][0] for test in owned_tests & costs_by_test.keys())
                ),
                "fixes": len(fix_durations),
                "median_fix_s": compute_median(fix_durations),
                "open_failures": len(owned_tests & failure_ages.keys()),
                "oldest_open_s": max(
                    (failure_ages[test] for test in owned_tests & failure_ages.keys()), default=None
                ),
            }
        )
    rows.sort(
        key=lambda run: (
            run["owner"] == "(no owner)",
            -run["open_failures"],
            -run["failing"],
            -run["flaky"],
        )
    )
    return {"owners_known": any(map(context.get_owners, tests)), "rows": rows}
