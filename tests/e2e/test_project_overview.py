"""Tests the overview of all projects and the teams across them."""

import re
import sqlite3
import time
import uuid
from contextlib import closing

from harness import Server, run_testscope
from metric_jobs import Attempt, Job, make_resource_spans

PASS, FAIL = [Attempt("pass")], [Attempt("fail", message="no total")]
SKIP = [Attempt("skip")]


def upload_job(server, project, tests, hours_ago=1, **details):
    start = int(time.time() - hours_ago * 3600)
    job = Job(start, tests, **{"run_id": uuid.uuid4().hex, "branch": "main"} | details)
    spans = {"resourceSpans": [make_resource_spans(project, job)]}
    assert server.request("POST", "/v1/traces", spans).status == 200


def get_settled(server, path, headers=None):
    """Repeats the request until no project is pending."""
    while True:
        response = server.request("GET", "/api/v1/analytics/" + path, headers=headers or {})
        assert response.status == 200, response.body
        if b'"pending"' not in response.body and not response.json().get("pending_projects"):
            return response.json()


def get_statuses(server, headers=None):
    return [
        (item["name"], item["status"]) for item in get_settled(server, "projects", headers)["items"]
    ]


def test_only_project_with_passing_default_branch_is_green(server):
    upload_job(server, "green", {"pays": PASS})
    upload_job(server, "red", {"pays": FAIL})
    upload_job(server, "idle", {"pays": PASS}, hours_ago=31 * 24)
    upload_job(server, "only changes", {"pays": PASS}, branch="change", target="main")
    upload_job(server, "only skips", {"pays": SKIP})
    upload_job(server, "waiting", {"pays": PASS}, hours_ago=2)
    upload_job(server, "waiting", {"pays": PASS}, shard=(1, 2))
    assert server.request("POST", "/api/v1/projects", {"name": "empty"}).status == 201
    assert get_statuses(server) == [
        ("red", "failed"),
        ("waiting", "unfinished"),
        ("green", "passed"),
        *((name, "no_results") for name in ["empty", "idle", "only changes", "only skips"]),
    ]
    upload_job(server, "green", {"pays": FAIL}, hours_ago=0.5)
    assert get_statuses(server)[0] == ("green", "failed")


def get_lanes(server):
    lanes = server.get("/api/v1/overview", project="shop")["lanes"]
    return [
        (lane["cycle"], "skipped" if lane.get("skipped") else lane["run"]["status"])
        for lane in lanes
    ]


def get_status_badge(server):
    path = server.request("PUT", "/api/v1/badges?project=shop").json()["status"]
    return re.search(r"<title>tests: (\w+)", server.request("GET", path).body.decode())[1]


def test_run_dated_in_future_can_only_worsen_status(server):
    upload_job(server, "shop", {"pays": PASS}, cycle="unit")
    upload_job(server, "shop", {"pays": FAIL}, -3, cycle="unit", branch="change", target="main")
    assert get_statuses(server) == [("shop", "passed")]
    upload_job(server, "shop", {"pays": PASS}, -1, cycle="unit", shard=(1, 2))
    assert get_statuses(server) == [("shop", "unfinished")]
    upload_job(server, "shop", {"pays": FAIL}, -2, cycle="unit")
    # Neither an earlier run that arrives late nor another cycle supersedes the failure.
    for hours_ago, cycle in [(0.5, "unit"), (-1.5, "unit"), (-3, "e2e")]:
        upload_job(server, "shop", {"pays": PASS}, hours_ago, cycle=cycle)
    assert get_statuses(server) == [("shop", "failed")]
    assert (get_lanes(server), get_status_badge(server)) == ([("unit", "failed")], "failing")
    [past_lane] = server.get("/api/v1/overview", project="shop", until=int(time.time()))["lanes"]
    assert past_lane["red_since"] is None

    upload_job(server, "shop", {"pays": PASS}, -3, cycle="unit")
    assert get_statuses(server) == [("shop", "passed")]
    upload_job(server, "shop", {"pays": FAIL}, 0.1, cycle="unit")
    assert get_statuses(server) == [("shop", "failed")]


def test_run_with_correct_clock_supersedes_failure_dated_in_future(server):
    upload_job(server, "shop", {"pays": FAIL}, hours_ago=-10_000)
    assert get_statuses(server) == [("shop", "failed")]
    time.sleep(1.1)  # Start times have a resolution of one second.
    upload_job(server, "shop", {"pays": PASS}, hours_ago=0)
    assert get_statuses(server) == [("shop", "passed")]


def test_cycle_with_only_skipped_tests_is_not_green(server):
    upload_job(server, "shop", {"sorts": PASS}, 5, cycle="unit")
    for hours_ago, attempts, status, lanes, badge in [
        (4, SKIP, "skipped", [("e2e", "skipped"), ("unit", "passed")], "skipped"),
        (3, PASS, "passed", [("e2e", "passed"), ("unit", "passed")], "passing"),
        (2, SKIP, "skipped", [("e2e", "skipped"), ("unit", "passed")], "skipped"),
        (1, FAIL, "failed", [("e2e", "failed"), ("unit", "passed")], "failing"),
        (0.5, SKIP, "failed", [("e2e", "failed"), ("unit", "passed")], "failing"),
    ]:
        upload_job(server, "shop", {"pays": attempts}, hours_ago, cycle="e2e")
        assert get_statuses(server) == [("shop", status)]
        assert (get_lanes(server), get_status_badge(server)) == (lanes, badge)


def test_show_does_not_remove_test_of_pending_stage(server):
    def get_test_status():
        return server.get("/api/v1/test-analysis", project="shop", test="pays")["status"]

    upload_job(server, "shop", {"sorts": PASS}, 2, run_id="1", stage="unit")
    upload_job(server, "shop", {"pays": PASS, "ships": PASS}, 2, run_id="1", stage="e2e")
    upload_job(server, "shop", {"sorts": PASS}, run_id="2", stage="unit")
    assert get_test_status() == "passing"
    upload_job(server, "shop", {"ships": PASS}, run_id="2", stage="e2e")
    assert get_test_status() == "removed"


def test_overlapping_runs_without_failed_stage_stay_red(server):
    for project, unit_result, e2e_result in [("e2e", PASS, FAIL), ("unit", FAIL, PASS)]:
        upload_job(server, project, {"sorts": unit_result}, 9, run_id="1", stage="unit")
        upload_job(server, project, {"pays": e2e_result}, 9, run_id="1", stage="e2e")
        for hours_ago in [8, 7.9, 7]:
            upload_job(server, project, {"sorts": PASS}, hours_ago, stage="unit")
    assert get_statuses(server) == [("e2e", "failed"), ("unit", "passed")]
    # After six hours, the stage counts as removed.
    upload_job(server, "e2e", {"sorts": PASS}, stage="unit")
    assert dict(get_statuses(server))["e2e"] == "passed"


def test_old_red_run_of_active_lane_is_red_as_on_dashboard(server):
    upload_job(server, "shop", {"pays": FAIL}, hours_ago=110 * 24, cycle="e2e")
    upload_job(server, "shop", {"pays": PASS}, cycle="e2e", branch="change", target="main")
    upload_job(server, "shop", {"sorts": PASS})
    assert get_statuses(server) == [("shop", "failed")]


def test_project_without_recent_results_has_no_open_failures_sample(server):
    upload_job(server, "idle", {"pays": FAIL}, hours_ago=40 * 24)
    upload_job(server, "green", {"pays": PASS})
    get_settled(server, "projects")
    lines = server.request("GET", "/metrics").body.decode().splitlines()
    assert [line for line in lines if line.startswith("testscope_project_open_failures")] == [
        'testscope_project_open_failures{project="green"} 0'
    ]


def test_unreadable_project_does_not_fail_others(tmp_path):
    with Server(tmp_path / "data") as server:
        for project in ("damaged", "intact"):
            upload_job(server, project, {"pays": PASS}, owners={"pays": "@payments"})
    with closing(sqlite3.connect(tmp_path / "data" / "testscope.db")) as db, db:
        db.execute("UPDATE run_results SET results = x'00' WHERE project = 1")
    with Server(tmp_path / "data") as server:
        assert get_statuses(server) == [("damaged", "unreadable"), ("intact", "passed")]
        team = get_settled(server, "team?owner=@payments")
        assert (team["unreadable_projects"], team["totals"]["tests"]) == (["damaged"], 1)


def test_team_spans_only_projects_that_caller_may_read(server):
    upload_job(server, "shop", {"pays": FAIL, "sorts": PASS}, owners={"pays": "@payments"})
    upload_job(server, "bank", {"wires": [*FAIL, *PASS]}, owners={"wires": "@Payments"})
    team = get_settled(server, "team?owner=@payments")
    assert [(row["project"], row["tests"]) for row in team["projects"]] == [
        ("bank", 1),
        ("shop", 1),
    ]
    assert [(test["project"], test["name"]) for test in team["open_failures"] + team["flaky"]] == [
        ("shop", "pays"),
        ("bank", "wires"),
    ]
    assert [row["projects"] for row in get_settled(server, "teams")["items"]] == [2, 1]

    flags = [*server.store, "--project", "shop", "--scope", "read"]
    headers = {"Authorization": "Bearer " + run_testscope("token", "create", *flags).stdout.strip()}
    assert get_statuses(server, headers) == [("shop", "failed")]
    assert "bank" not in str(get_settled(server, "team?owner=@payments", headers))
    assert [row["projects"] for row in get_settled(server, "teams", headers)["items"]] == [1, 1]


def test_figures_equal_those_of_report(demo):
    figures = get_settled(demo, "projects")["items"][0]["figures"]
    report = demo.get("/api/v1/report", until=figures["end"])
    for name in ["open_failures", "fixes", "median_fix_s", "red_pct"]:
        assert figures[name] == report["delivery"][name], name
    assert figures["flaky_minutes"] == report["signal"]["flaky_minutes"] > 0
