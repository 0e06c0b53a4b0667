"""Builds the complete report with the same structure as the JSON response."""

from datetime import timedelta
from fractions import Fraction

from .arithmetic import (
    RoundedValue,
    compute_integer_median,
    compute_percentage,
    convert_to_minutes,
    is_slowdown,
)
from .delivery import build_delivery_section, select_duration_samples
from .patterns import (
    build_hygiene_section,
    build_patterns_section,
    convert_to_local_time,
    count_retries,
    get_passing_durations,
    list_test_names,
    rank_tests,
)
from .runs import group_by
from .signal import build_signal_section, build_teams_section, list_broken_tests, list_flaky_tests


def has_usable_coverage(context, run):
    return (
        run.coverage
        and context.is_on_default_branch(run)
        and run.complete
        and run not in context.partial_runs
    )


def compute_coverage(context, runs):
    latest_verdicts = {
        run.cycle: 100 * Fraction(*run.coverage)
        for run in runs
        if has_usable_coverage(context, run)
    }
    return (
        compute_percentage(sum(latest_verdicts.values()), 100 * len(latest_verdicts))
        if latest_verdicts
        else None
    )


def build_daily_points(context):
    first_date = convert_to_local_time(context, context.start + 0.001).date()
    by_date = group_by(
        context.current_runs, lambda run: convert_to_local_time(context, run.start).date()
    )
    for offset in range(
        (convert_to_local_time(context, context.until).date() - first_date).days + 1
    ):
        date = first_date + timedelta(offset)
        runs = by_date[date]
        retried, passed, executed = count_retries(context, runs)
        runs_to_date = [
            run for run in context.compared_runs if runs and run.start <= runs[-1].start
        ]
        point = {
            "day": date.isoformat(),
            "runs": len(runs),
            "green": sum(run.passed for run in runs),
            "red": sum(run.failed for run in runs),
            "pass_rate": compute_percentage(passed, executed),
            "median_duration_ms": compute_integer_median(
                [run.wall_ms for run in select_duration_samples(runs)]
            ),
            "ci_minutes": convert_to_minutes(sum(run.ci_ms for run in runs)),
        }
        yield (
            point,
            {
                "retried": retried,
                "executed": executed,
                "retry_pct": compute_percentage(retried, executed),
                "coverage_pct": compute_coverage(context, runs)
                and compute_coverage(context, runs_to_date),
            },
        )


def compute_health_score(context, runs, latest_verdicts, failing_count, slower_count):
    verdicts = list(latest_verdicts.values())
    skipped = verdicts.count("skipped")
    passed = verdicts.count("passed") + verdicts.count("flaky")
    score_components = [
        (weight, max(0, 100 - Fraction(100 * penalty * affected_count, total)))
        for weight, penalty, affected_count, total in [
            (30, 1, failing_count, passed + failing_count),
            (20, 1, sum(run.failed for run in runs), sum(run.has_outcome for run in runs)),
            (20, 10, len(context.flaky_tests & latest_verdicts.keys()), len(verdicts)),
            (10, 5, slower_count, len(verdicts)),
            (10, 3, skipped, len(verdicts)),
        ]
        if runs and total
    ]
    if not score_components:
        return None
    weights = sum(weight for weight, _ in score_components)
    mean_score = sum(weight * score for weight, score in score_components) / Fraction(weights)
    return RoundedValue(mean_score if any(run.passed for run in runs) else min(mean_score, 59), 0)


def compute_kpis(context, cycles, latest_verdicts, test_lists):
    counts = {
        key: sum(context.cycle_by_test[row["name"]] in cycles for row in rows)
        for key, rows in test_lists.items()
    }
    metrics = {"failing_tests": counts.pop("still_failing"), **counts}
    for prefix, period in [("prev_", context.previous_runs), ("", context.current_runs)]:
        runs = [run for run in period if run.cycle in cycles]
        metrics |= {
            f"{prefix}runs": len(runs),
            f"{prefix}green": sum(run.passed for run in runs),
            f"{prefix}red": sum(run.failed for run in runs),
            f"{prefix}pass_rate": compute_percentage(*count_retries(context, runs)[1:]),
            f"{prefix}coverage_pct": compute_coverage(context, runs),
        }
    selected_verdicts = {
        test_name: v
        for test_name, v in latest_verdicts.items()
        if context.cycle_by_test[test_name] in cycles and context.matches_owner_filter(test_name)
    }
    return metrics | {
        "health_score": compute_health_score(
            context, runs, selected_verdicts, metrics["failing_tests"], counts["slower"]
        )
    }


def build_report(context):
    latest_verdicts, baseline = (
        context.get_latest_verdicts(context.until),
        context.get_latest_verdicts(context.start),
    )
    flaky = list_flaky_tests(context)
    medians = {
        test: [
            compute_integer_median(get_passing_durations(test, runs))
            for runs in (context.previous_runs, context.current_runs)
        ]
        for test in context.cycle_by_test
    }
    failed_before = [test for test, verdict in baseline.items() if verdict == "failed"]
    test_lists = {
        "still_failing": list_test_names(context, context.find_failing_tests()),
        "fixed": list_test_names(
            context,
            [
                test_name
                for test_name in failed_before
                if latest_verdicts.get(test_name) in ("passed", "flaky")
            ],
        ),
        "newly_flaky": [
            {"name": item["name"]}
            for item in flaky
            if not any(context.collect_flake_evidence(item["name"], context.start))
        ],
        "slower": rank_tests(
            context,
            {test_name: b - a for test_name, (a, b) in medians.items() if is_slowdown(a, b)},
        ),
    }
    rows = [
        {"cycle": cycle} | compute_kpis(context, [cycle], latest_verdicts, test_lists)
        for cycle in context.cycles
    ]
    rows = [row for row in rows if row["runs"] or row["failing_tests"]]
    trend, retry_days = map(list, zip(*build_daily_points(context), strict=True))
    return test_lists | {
        "kpis": compute_kpis(context, context.cycles, latest_verdicts, test_lists)
        | {"cycles": len(rows)},
        "cycles": sorted(rows, key=lambda row: -row["runs"]),
        "trend": trend,
        "flaky": flaky,
        "broken": list_broken_tests(context),
        "delivery": build_delivery_section(context),
        "signal": build_signal_section(context),
        "teams": build_teams_section(context),
        "hygiene": build_hygiene_section(context),
        "patterns": build_patterns_section(context) | {"days": retry_days},
    }
