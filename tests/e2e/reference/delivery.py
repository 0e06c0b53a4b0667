from itertools import pairwise

from metric_jobs import DAY

from .arithmetic import (
    compute_integer_median,
    compute_median,
    compute_percentage,
    compute_percentile,
    convert_to_minutes,
    is_slowdown,
)
from .runs import group_by, is_rerun_of_older_commit


def select_status_runs(runs):
    """Yields the runs of one lane and branch that show whether it is red or green."""
    for index, run in enumerate(runs):
        attempts = [other for other in runs[: index + 1] if other.key[:-1] == run.key[:-1]]
        has_evidence = (
            run.failed
            or any(other.passing or other.failing for other in attempts)
            or not any(other.results for other in attempts)
        )
        if run.has_outcome and has_evidence and not is_rerun_of_older_commit(run, runs):
            yield run


def is_failed_run_cleared(context, failed_run, later_runs):
    """Returns whether `later_runs` replace `failed_run`, or pass or remove its stage."""
    absent_tests = set(failed_run.failing if failed_run.is_outage else ())
    passes = []
    for run in later_runs:
        is_full = run.complete and run.results and run not in context.partial_runs
        absent_tests = set() if is_full and not run.crashed else absent_tests - run.results.keys()
        if absent_tests:
            continue
        has_all_jobs = run.complete or run.crashed or not failed_run.crashed
        if run.stage == failed_run.stage and has_all_jobs:
            return True
        passes += [run] if run.passed else []
    passed_tests = {test for run in passes for test in run.passing}
    are_tests_fixed = failed_run.failing and passed_tests >= set(failed_run.failing)
    return len(passes) > 1 and (
        (are_tests_fixed and not failed_run.crashed)
        or passes[-1].start - passes[0].start >= DAY / 4
    )


def find_failing_intervals(context, lane):
    interval_start, interval_runs = None, []
    for run in select_status_runs(context.default_branch_runs[lane]):
        if run.failed and interval_start is None:
            interval_start, interval_runs = run.start, []
        interval_runs.append(run)
        if run.passed and interval_start is not None:
            verdicts = (
                context.get_latest_verdict(s.test, lane, run.start)
                for s in context.streaks
                if s.lane == lane
            )
            if "failed" not in verdicts and all(
                is_failed_run_cleared(context, earlier, interval_runs[index + 1 :])
                for index, earlier in enumerate(interval_runs)
                if earlier.failed
            ):
                yield interval_start, run.start
                interval_start = None
    if interval_start is not None:
        yield (
            interval_start,
            context.lanes[lane][-1].start if lane in context.inactive_lanes else context.until,
        )


def compute_failing_percentage(context, lanes, intervals, start, end):
    lanes = [
        k for k in lanes if k not in context.inactive_lanes or context.lanes[k][-1].start > start
    ]
    completed_starts = [
        run.start for lane in lanes for run in select_status_runs(context.default_branch_runs[lane])
    ]
    start = max(start, min(completed_starts, default=end))
    boundaries = sorted(
        {
            start,
            end,
            *(
                timestamp
                for interval in intervals
                for timestamp in interval
                if start < timestamp < end
            ),
        }
    )
    failing_seconds = sum(
        b - a
        for a, b in pairwise(boundaries)
        if any(lower <= a and b <= upper for lower, upper in intervals)
    )
    return compute_percentage(failing_seconds, end - start)


def get_first_attempt_outcomes(runs, period):
    pull_request_runs = [run for run in runs if run.target and run.commit and run.has_outcome]
    return [
        all(lane_runs[0].passed for lane_runs in group_by(attempts, lambda run: run.lane).values())
        for attempts in group_by(pull_request_runs, lambda run: (run.branch, run.commit)).values()
        if attempts[0] in period
    ]


def select_duration_samples(runs):
    return [run for run in runs if run.complete and not run.partial_rerun and run.wall_ms > 0]


def compute_delivery_metrics(context, cycles):
    def filter_by_cycle(runs):
        return [run for run in runs if run.cycle in cycles]

    lanes = [lane for lane in context.lanes if lane[0] in cycles]
    intervals = [streak for lane in lanes for streak in find_failing_intervals(context, lane)]
    metrics = {}
    for prefix, runs, start, end in [
        ("prev_", filter_by_cycle(context.previous_runs), context.previous_start, context.start),
        ("", filter_by_cycle(context.current_runs), context.start, context.until),
    ]:
        fixes = [seconds for _, seconds in context.find_fixes(runs)]
        attempts = get_first_attempt_outcomes(filter_by_cycle(context.runs), runs)
        metrics |= {
            f"{prefix}median_fix_s": compute_median(fixes),
            f"{prefix}ci_minutes": convert_to_minutes(sum(run.ci_ms for run in runs)),
            f"{prefix}red_pct": compute_failing_percentage(context, lanes, intervals, start, end),
            f"{prefix}first_try_green_pct": compute_percentage(sum(attempts), len(attempts)),
        }
    return metrics | {
        "fixes": len(fixes),
        "first_try_commits": len(attempts),
        "open_failures": sum(streak.lane in lanes for streak in context.find_open_failures()),
        "longest_red_s": max((b - a for a, b in intervals if b > context.start), default=None),
    }


def build_cycle_row(context, cycle):
    before, current = (
        select_duration_samples(run for run in runs if run.cycle == cycle)
        for runs in (context.previous_runs, context.current_runs)
    )
    # Each generated cycle has at most one named stage, whose duration equals that of the run.
    stage = [
        compute_integer_median([run.wall_ms for run in runs if run.stage])
        for runs in (before, current)
    ]
    stage_slowed = is_slowdown(*stage)
    return compute_delivery_metrics(context, [cycle]) | {
        "cycle": cycle,
        "suite_median_ms": compute_integer_median([run.wall_ms for run in current]),
        "suite_p90_ms": compute_percentile([run.wall_ms for run in current], 90),
        "prev_suite_median_ms": compute_integer_median([run.wall_ms for run in before]),
        "grown_stage": next(run.stage for run in current if run.stage) if stage_slowed else None,
        "grown_stage_before_ms": stage[0] if stage_slowed else None,
        "grown_stage_after_ms": stage[1] if stage_slowed else None,
    }


def build_delivery_section(context):
    streaks = sorted(
        context.find_open_failures(),
        key=lambda s: (s.failures[0].start, context.get_sort_key(s.test)),
    )
    failure_ages = [context.until - streak.failures[0].start for streak in streaks]
    active_cycles = {run.cycle for run in context.compared_runs} | {
        k[0] for k in context.lanes if k not in context.inactive_lanes
    }
    ci_ms = {
        cycle: sum(run.ci_ms for run in context.current_runs if run.cycle == cycle)
        for cycle in active_cycles
    }
    return compute_delivery_metrics(context, context.cycles) | {
        "default_branch": context.branch or None,
        "open_by_age": [
            {"count": sum(low * DAY <= age < high * DAY for age in failure_ages)}
            for low, high in pairwise([0, 1, 7, 30, 10_000])
        ],
        "oldest_open": [
            {
                "name": streak.test,
                "age_s": age,
                "since": context.until - age,
                "runs": len(streak.failures),
            }
            for streak, age in zip(streaks, failure_ages, strict=True)
        ],
        "fixed_tests": [
            {"name": test, "fix_s": seconds}
            for test, seconds in sorted(
                context.find_fixes(context.current_runs),
                key=lambda f: (-f[1], context.get_sort_key(f[0])),
            )
        ],
        "cycles": [
            build_cycle_row(context, c) for c in sorted(active_cycles, key=lambda c: (-ci_ms[c], c))
        ],
    }
