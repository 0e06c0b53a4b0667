"""Tests the report, flaky, triage and CODEOWNERS routes, excluding metric calculations."""

from urllib.parse import urlencode

import pytest
from metric_jobs import DAY, Attempt, Job, upload_jobs

NOW = 1_700_000_000
PASS = [Attempt("pass")]


def make_failure(message):
    return [Attempt("fail", message=message)]


def record_runs(server, *runs, cycle="api"):
    """Uploads `runs`, each of which is a (days ago, tests) tuple."""
    jobs = [
        Job(NOW - days_ago * DAY, tests, f"run{days_ago}", cycle=cycle, branch="main")
        for days_ago, tests in runs
    ]
    upload_jobs(server, "shop", jobs)


def fetch_report(server, **query):
    return server.get("/api/v1/report", until=NOW, **query)


def fetch_cause_counts(server):
    return {row["cause"]: row["runs"] for row in fetch_report(server)["signal"]["by_cause"]}


def test_empty_store_returns_empty_report(server):
    empty_report = fetch_report(server)
    assert (
        empty_report["kpis"]["runs"],
        empty_report["delivery"]["red_pct"],
        empty_report["cycles"],
    ) == (0, None, [])
    assert empty_report["summary"]
    assert server.get("/api/v1/analytics/flaky", cycle="unknown")["items"] == []


@pytest.mark.parametrize(
    ("query", "expected_text"),
    [
        ("period=year", "year"),
        ("days=0", "days"),
        ("from=2030-01-02&until=2030-01-01", "not before"),
        ("from=1980-01-01&until=2030-01-01", "ten years"),
        ("until=soon", "until"),
        ("tz=Mars/Olympus", "Mars/Olympus"),
        ("tz=../UTC", "time zone"),
        ("environment=firefox", "browser=firefox"),
        ("list=nothing", "hygiene.added_tests"),
        ("format=doc", "doc"),
    ],
)
def test_invalid_parameter_is_named_in_error(server, query, expected_text):
    response = server.request("GET", f"/api/v1/report?{query}")
    assert response.status in (400, 422)
    assert expected_text in response.json()["error"]


def test_lists_include_count_and_support_pagination(server):
    names = [f"a{number:02}" for number in range(25)]
    record_runs(server, (1, dict.fromkeys(names, PASS)))
    hygiene = fetch_report(server)["hygiene"]
    assert (len(hygiene["added_tests"]), hygiene["added_tests_count"]) == (10, 25)
    paged_names, cursor = [], ""
    while cursor is not None:
        page = fetch_report(server, list="hygiene.added_tests", cursor=cursor)
        paged_names += [item["name"] for item in page["items"]]
        cursor = page["next"]
    assert paged_names == names


def test_delivery_metrics_include_time_to_fix(server):
    record_runs(server, (3, {"alpha": make_failure("boom")}), (1, {"alpha": PASS}))
    card = server.get("/api/v1/dashboard/delivery", until=NOW, days=7)
    assert (card["fixes"], card["median_fix_s"]) == (1, 2 * DAY)


def test_tests_are_searched_sorted_and_paged(server):
    def make_pass(ms):
        return [Attempt("pass", ms)]

    record_runs(
        server,
        (90, {"alpha": make_pass(9000), "beta": make_pass(70), "gone": make_pass(50)}),
        (
            3,
            {
                "alpha": make_pass(10),
                "beta": make_failure("boom"),
                "cart": [*make_failure("late"), *make_pass(80_000)],
            },
        ),
        (2, {"alpha": make_pass(30), "beta": make_failure("boom"), "cart": make_pass(90_000)}),
    )

    def list_tests(**query):
        items, cursor = [], ""
        while cursor is not None:
            page = server.get("/api/v1/tests", until=NOW, limit=3, cursor=cursor, **query)
            items, cursor = items + page["items"], page["next"]
        assert page["total"] == len(items)
        return [(t["title"], t["runs"], t["failed"], t["median_duration_ms"]) for t in items]

    alpha_row, beta_row = ("alpha", 3, 0, 20), ("beta", 3, 2, 70)
    cart_row, removed_test = ("cart", 2, 0, 85_000), ("gone", 1, 0, 50)
    assert list_tests(sort="duration") == [cart_row, beta_row, removed_test, alpha_row]
    assert list_tests(sort="failures")[0] == beta_row
    assert list_tests(status="failed") == [beta_row]
    assert list_tests(status="flaky") == [cart_row]
    assert sorted(list_tests(status="passed")) == [alpha_row, cart_row]
    assert list_tests(q="ALPH") == [alpha_row]


def test_test_detail_identifies_first_failing_run(server):
    failed_attempts = [Attempt("fail", 7, message="boom")]
    record_runs(
        server,
        (3, {"alpha": [Attempt("pass", 5)]}),
        (2, {"alpha": failed_attempts}),
        (1, {"alpha": failed_attempts}),
    )
    (strip,) = server.get("/api/v1/tests/1", until=NOW)["strips"]
    points = [
        (point["verdict"], point["duration_ms"], point["message"]) for point in strip["points"]
    ]
    assert points == [("passed", 5, None), ("failed", 7, "boom"), ("failed", 7, "boom")]
    last_good, first_bad, _ = strip["points"]
    assert strip["failing"] == {"last_good": last_good, "first_bad": first_bad, "failed_runs": 2}


@pytest.mark.parametrize(
    ("until", "hours_before_utc"),
    [("2023-07-01", 2), ("2023-07-01 00:00", 2), ("2023-07-01T00:00:00Z", 0), (1688169600, 0)],
)
def test_timestamp_without_offset_uses_report_time_zone(server, until, hours_before_utc):
    response = server.get("/api/v1/report", until=until, tz="Europe/Paris")
    assert response["end"] == 1688169600 - hours_before_utc * 3600


def test_owner_filter_is_case_insensitive_and_reports_no_match(server):
    record_runs(server, (1, {"alpha": PASS}))
    server.request("PUT", "/v1/codeowners", {"content": "* @Core"})
    assert fetch_report(server, owner="@core")["hygiene"]["tests"] == 1
    assert "No test belongs to @cor;" in fetch_report(server, owner="@cor")["summary"][0]


def test_format_parameter_returns_file_download(server):
    record_runs(server, (1, {"alpha": make_failure("boom")}))
    response = server.request("GET", f"/api/v1/report?until={NOW}&format=md&title=Weekly")
    assert response.status == 200
    assert ".md" in response.headers["Content-Disposition"]
    assert b"Weekly" in response.body and b"alpha" in response.body


def test_triage_mark_can_be_set_replaced_and_cleared(server):
    record_runs(
        server,
        (2, {"alpha": make_failure("Timeout after 10 ms")}),
        (1, {"alpha": make_failure("timeout after 2 ms")}),
    )
    assert fetch_cause_counts(server) == {"unmarked": 2}
    for cause in ("Product bug", "environment"):
        body = {"message": "TIMEOUT after 5 ms\r\n  at line 3", "cause": cause, "note": "slow disk"}
        mark = server.request("PUT", "/api/v1/triage", body).json()
        assert fetch_cause_counts(server) == {mark["cause"]: 2}
    assert (mark["cycle"], mark["signature"]) == ("api", "timeout after … ms")
    assert server.get("/api/v1/triage", cycle="api") == {"causes": [mark]}
    assert server.get("/api/v1/triage", cycle="web") == {"causes": []}

    path = "/api/v1/triage?" + urlencode({"cycle": "api", "signature": mark["signature"]})
    assert [server.request("DELETE", path).status for _ in range(2)] == [204, 404]
    assert fetch_cause_counts(server) == {"unmarked": 2}


def test_triage_mark_can_be_scoped_to_one_test(server):
    record_runs(
        server,
        (2, {"alpha": PASS, "beta": make_failure("boom")}),
        (1, {"alpha": make_failure("boom"), "beta": PASS}),
    )
    (failing,) = fetch_report(server)["still_failing"]
    body = {"test_id": failing["test_id"], "only_this_test": True, "cause": "test_bug"}
    mark = server.request("PUT", "/api/v1/triage", body).json()
    assert (mark["example_message"], mark["run_id"]) == ("boom", failing["run_id"])
    assert fetch_cause_counts(server) == {"test_bug": 1, "unmarked": 1}


def test_triage_mark_masks_secret_in_message(server):
    text = "cannot reach postgres://app:hunter2secret@db/shop"
    record_runs(server, (1, {"alpha": make_failure(text)}))
    response = server.request("PUT", "/api/v1/triage", {"message": text, "cause": "environment"})
    assert b"hunter" not in response.body
    assert fetch_cause_counts(server) == {"environment": 1}


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ({"cycle": "api", "message": "boom", "cause": "unmarked"}, "product_bug"),
        ({"cycle": "api", "message": " ", "cause": "other"}, "without a message"),
        ({"message": "boom", "cause": "other"}, "several cycles"),
        ({"test_id": 99, "cause": "other"}, "no test 99"),
        ({"test_id": 1, "cause": "other"}, "no failure"),
        ({"cycle": "api", "message": "boom", "cause": "other", "only_this_test": True}, "test_id"),
    ],
)
def test_invalid_triage_mark_is_rejected(server, body, expected_text):
    record_runs(server, (2, {"alpha": PASS}))
    record_runs(server, (1, {"beta": PASS}), cycle="web")
    assert expected_text in server.request("PUT", "/api/v1/triage", body).json()["error"]
    assert server.get("/api/v1/triage") == {"causes": []}


def test_codeowners_can_be_set_and_cleared(server):
    record_runs(server, (1, {"alpha": PASS, "beta": PASS}))
    for body, owners in [
        ("\ufeff/tests/a/ @core\r\n".encode(), ["@core", "(no owner)"]),
        ({"content": "* @all"}, ["@all"]),
        ({"content": ""}, ["(no owner)"]),
    ]:
        assert server.request("PUT", "/v1/codeowners", body).json() == {"ok": True}
        assert [row["owner"] for row in fetch_report(server)["teams"]["rows"]] == owners
    assert server.request("PUT", "/v1/codeowners", b"*" * (4 << 20)).status == 413


def test_run_list_can_exclude_local_runs(server):
    record_runs(server, (2, {"alpha": PASS}))
    upload_jobs(server, "shop", [Job(NOW - DAY, {"alpha": PASS}, "mine", local=True)])
    for query, expected in [({}, [True, False]), ({"local": "false"}, [False])]:
        assert [run["local"] for run in server.get("/api/v1/runs", **query)["items"]] == expected


def test_job_response_includes_crashed_flag(server):
    jobs = [
        Job(NOW, {"alpha": make_failure("boom")}, "run", stage="a"),
        Job(NOW, {"beta": PASS}, "run", stage="b", crashed=True),
    ]
    upload_jobs(server, "shop", jobs)
    (run,) = server.get("/api/v1/runs")["items"]
    assert [job["crashed"] for job in server.get(f"/api/v1/runs/{run['id']}")["jobs"]] == [
        False,
        True,
    ]


def test_default_branch_name_length_is_limited(server):
    record_runs(server, (1, {"alpha": PASS}))
    path = "/api/v1/default-branch"
    assert server.request("PUT", path, {"name": " develop "}).json() == {"name": "develop"}
    assert "2048 bytes" in server.request("PUT", path, {"name": "x" * 2049}).json()["error"]
    assert server.get("/api/v1/overview")["default_branch"] == "develop"


def test_one_failure_keeps_pass_rate_under_100(server):
    record_runs(
        server, (1, {f"a{number}": PASS for number in range(4000)} | {"beta": make_failure("boom")})
    )
    assert fetch_report(server)["kpis"]["pass_rate"] == 99.99
