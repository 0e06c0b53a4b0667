"""Compares the server's metrics with an unoptimized reference implementation."""

import csv
import os
import random
from datetime import UTC, datetime

import pytest
from harness import Server
from metric_jobs import DAY, Attempt, Job, upload_jobs
from random_history import make_random_jobs, make_random_message, make_random_query
from reference.analysis_context import AnalysisContext
from reference.failure_modes import Mark
from reference.report import build_report
from reference.runs import build_runs, compute_signature, get_run_key, group_by
from reference.signal import list_broken_tests, list_flaky_tests

HISTORY_COUNT = int(os.environ.get("RANDOM_HISTORIES", 300))
BATCH_SIZE = 50
CODEOWNERS = "/tests/a/ @a\nb/ @a @b\n"
OWNERS_BY_DIRECTORY = {"a": ["@a"], "b": ["@a", "@b"], "c": []}


def find_differences(actual, expected, path=""):
    """Yields differences between `actual` and `expected`. Extra keys in `actual` are ignored."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            yield from find_differences(actual[key], value, f"{path}.{key}")
            if f"{key}_count" in actual:
                yield from find_differences(
                    actual[f"{key}_count"], len(value), f"{path}.{key}_count"
                )
    elif isinstance(expected, list) and len(actual) == len(expected):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            yield from find_differences(*pair, f"{path}[{index}]")
    elif expected != actual:
        yield f"{path}: {actual} is not {expected}"


def compare_with_reference(server, project, runs, query, marks, get_owners):
    def fetch_json(path, **extra_fields):
        return server.get(f"/api/v1/{path}", project=project, limit=1000, **extra_fields)

    expected = build_report(AnalysisContext(runs, query, marks, get_owners))
    month = query | {"from": query["until"] - 30 * DAY}
    month_context = AnalysisContext(runs, month, marks, get_owners, compared=False)
    flaky = {"items": list_flaky_tests(month_context), "broken": list_broken_tests(month_context)}
    del month["from"]
    mismatches = [
        *find_differences(fetch_json("report", **query), expected),
        *find_differences(
            fetch_json("dashboard/delivery", **query), expected["delivery"], "dashboard"
        ),
        *find_differences(fetch_json("analytics/flaky", **month), flaky, "flaky"),
    ]
    assert not mismatches, "\n".join([f"{project} {query}", *mismatches[:20]])
    return expected


def add_random_marks(rng, server, project, jobs, uploaded_jobs):
    run_keys = set(map(get_run_key, uploaded_jobs))
    tests = server.get("/api/v1/report", project=project, until=jobs[-1].start, limit=1000)["flaky"]
    marks = {}
    for _ in range(rng.choice([0, 2, 4])):
        text, cycle = make_random_message(rng), rng.choice(jobs).cycle
        cause = rng.choice(["product_bug", "test_bug", "environment", "flaky", "other"])
        body, test_name = {"cycle": cycle, "message": text, "cause": cause}, None
        if tests and rng.random() < 0.4:
            test = rng.choice(tests)
            cycle, test_name = test["cycle"], test["name"]
            body |= {"cycle": cycle, "test_id": test["test_id"], "only_this_test": True}
        if text:
            assert server.request("PUT", f"/api/v1/triage?project={project}", body).status == 200
            marks[cycle, compute_signature(text), test_name] = Mark(cause, run_keys)
    return marks


def check_history(server, seed):
    rng, project = random.Random(seed), f"seed{seed}"
    jobs = make_random_jobs(rng) or make_random_jobs(random.Random(0))
    rng.shuffle(jobs)
    # add_random_marks requests a report, which populates the caches before the second upload.
    first_batch_size = len(jobs) // 2 + 1
    upload_jobs(server, project, jobs[:first_batch_size])
    marks = add_random_marks(rng, server, project, jobs, jobs[:first_batch_size])
    upload_jobs(server, project, jobs[first_batch_size:])

    owners_by_directory = OWNERS_BY_DIRECTORY if rng.random() < 0.6 else {}
    if owners_by_directory:
        body = {"content": CODEOWNERS}
        assert server.request("PUT", f"/v1/codeowners?project={project}", body).status == 200
    labels = {test: owner for job in jobs for test, owner in job.owners.items()}

    def get_owners(test):
        return list(
            dict.fromkeys(
                owners_by_directory.get(test[0], []) + ([labels[test]] if test in labels else [])
            )
        )

    runs = build_runs(jobs)
    return [
        compare_with_reference(server, project, runs, make_random_query(rng), marks, get_owners)
        for _ in range(2)
    ]


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("reference") / "data") as instance:
        yield instance


@pytest.mark.parametrize("first_seed", range(0, HISTORY_COUNT, BATCH_SIZE))
def test_random_histories_match_reference(shared_server, first_seed):
    seeds = range(first_seed, first_seed + BATCH_SIZE)
    reports = [report for seed in seeds for report in check_history(shared_server, seed)]
    for section, metric in [
        ("delivery", "fixes"),
        ("delivery", "open_failures"),
        ("delivery", "first_try_commits"),
        ("signal", "flaky_red_runs"),
        ("hygiene", "removed"),
        ("kpis", "coverage_pct"),
        ("patterns", "only_noise"),
    ]:
        assert any(report[section][metric] for report in reports), f"no history has {metric}"


def test_real_history_matches_reference(shared_server, corpus):
    with (corpus / "history" / "dune-common-debian11-gcc10.csv").open() as file:
        builds = group_by(csv.DictReader(file, delimiter=";"), lambda row: row["LastRun"])
    jobs = []
    for time, rows in builds.items():
        start = int(datetime.fromisoformat(time).replace(tzinfo=UTC).timestamp())
        tests = {
            f"t{row['Name']}": [
                Attempt(
                    "fail" if row["Verdict"] == "1" else "pass",
                    round(float(row["Duration"]) * 1000),
                )
            ]
            for row in rows
        }
        jobs.append(
            Job(start, tests, time, sum(attempts[0].ms for attempts in tests.values()) // 1000 + 1)
        )
    assert sum(len(job.tests) for job in jobs) == 35_140
    upload_jobs(shared_server, "dune", jobs)

    runs, end = build_runs(jobs), max(job.start for job in jobs)
    reports = [
        compare_with_reference(
            shared_server,
            "dune",
            runs,
            {"from": until - days * DAY, "until": until},
            {},
            lambda _: [],
        )
        for days, until in [(90, end), (190, end), (30, end - 60 * DAY), (7, end - 120 * DAY)]
    ]
    assert reports[1]["patterns"]["failures"] == 193
