"""Compares the HTTP API and the commands that call it with responses recorded from release 0.1.0.

Each topic has one test and one file in fixtures/golden/. Select a topic with `-k`:

    pytest tests/e2e/test_golden_responses.py -k quarantine

TESTSCOPE_UPDATE_GOLDEN=1 rewrites the files of the selected topics. Set it only for an intended API
change or a new request; for the latter, point TESTSCOPE_EXECUTABLE at a released executable.

A preloaded library freezes the executable's wall clock, so timestamps are compared exactly on any
date. This requires gcc and a dynamically linked libstdc++. Secrets and ports are masked. For
errors, only the status code or exit code is compared.
"""

import gzip
import json
import re
import shutil
import time
import urllib.parse
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from golden_responses import GOLDEN_DIRECTORY, Recorder, compile_frozen_clock
from harness import Server, run_testscope
from mock_http import start_mock_server
from mock_issuer import GITHUB_PUSH, start_mock_issuer
from mock_smtp import start_mail_server
from mock_trackers import TOKEN, MockGithub

NOW = int(datetime(2026, 3, 18, 14, 30, tzinfo=UTC).timestamp())
HOUR = 3600
UNKNOWN_ID = 999999
PASSWORD = "correct horse battery"
LCOV = "SF:src/cart.py\nDA:1,1\nDA:2,0\nDA:3,4\nend_of_record\n"
EXCLUDED_OPERATIONS = {
    "GET /openapi.json": "describes the API, so it changes when schemas are added",
    "GET /metrics": "contains CPU time, memory use and latencies",
    "GET /api/v1/oidc/login": "redirects a browser with random values",
    "GET /api/v1/oidc/callback": "redirects a browser with random values",
    "GET /assets/app.js": "is part of the web app",
    "GET /assets/app.css": "is part of the web app",
}
REPORT_FILTERS = [
    {"period": "month", "cycle": "e2e", "environment": "browser=firefox"},
    {"days": 20, "cycle": ["api", "unit"], "until": "2026-03-01", "local": "true"},
    {"from": "2026-02-01", "branch": "main", "owner": "@shop/search"},
]


@pytest.fixture(scope="module")
def clock_environment(tmp_path_factory):
    environment = compile_frozen_clock(tmp_path_factory.mktemp("clock"))
    return environment | {"FROZEN_EPOCH_SECONDS": str(NOW), "TZ": "UTC"}


@pytest.fixture(scope="module")
def sample_recorder(tmp_path_factory, clock_environment):
    """Loads the sample history once, and provides the recorder of that request."""
    environment = clock_environment | {"FROZEN_EPOCH_SECONDS": str(NOW - 60)}
    recorder = Recorder(tmp_path_factory.mktemp("sample"), environment)
    with Server(recorder.directory / "data", env=environment) as recorder.server:
        recorder.send_request("POST demo")
        recorder.send_request("POST demo")
        recorder.send_request("GET overview")
    return recorder


@pytest.fixture
def recorder(tmp_path, clock_environment):
    return Recorder(tmp_path, dict(clock_environment))


@pytest.fixture
def start_server(recorder):
    with ExitStack() as stack:

        def start_with_environment(**variables):
            server = Server(recorder.directory / "data", env=recorder.environment | variables)
            recorder.server = stack.enter_context(server)
            return recorder.send_request

        yield start_with_environment


@pytest.fixture
def sample_store(recorder, sample_recorder):
    """Copies the sample history to the data directory. Must precede the server's start."""
    shutil.copytree(sample_recorder.directory / "data", recorder.directory / "data")


def assert_matches_golden(recorder, topic):
    if differences := recorder.compare_with_golden(topic):
        pytest.fail(differences, pytrace=False)


def make_junit(file="tests/cart.py", **outcomes):
    """Returns a JUnit report. Each keyword argument maps a test name to its outcome."""
    elements = {
        "pass": "",
        "fail": '<failure type="Timeout" message="Timeout after 1003 ms">at cart.py:7</failure>'
        "<system-out>retrying</system-out>",
        "fail_without_message": "<failure/>",
        "flaky": '<flakyFailure type="IOError" message="Connection reset"/>',
        "skip": '<skipped message="not on Linux"/>',
    }
    cases = "".join(
        f'<testcase classname="cart" name="{name}" file="{file}" time="0.25">'
        f"{elements[outcome]}</testcase>"
        for name, outcome in outcomes.items()
    )
    return f'<testsuite name="cart">{cases}</testsuite>'


def upload_junit(recorder, age_hours, report, **fields):
    """Uploads `report` without recording the response, and returns the parsed receipt."""
    defaults = {"project": "shop", "cycle": "unit", "branch": "main", "duration": "30s"}
    defaults |= {"commit": f"{age_hours:04}" * 10, "at": NOW - age_hours * HOUR}
    path = "/api/v1/ingest?" + urllib.parse.urlencode(defaults | fields)
    response = recorder.server.request("POST", path, report.encode())
    assert response.status == 200, response.body
    return response.json()


def upload_short_history(recorder):
    """Uploads runs 1 to 4, in which test 2 is flaky and test 3 starts to fail."""
    for age_hours, pays in [(40, "pass"), (39, "pass"), (38, "fail"), (37, "fail")]:
        searches = "flaky" if age_hours > 37 else "pass"
        report = make_junit(adds="pass", searches=searches, pays=pays, ships="pass", prints="skip")
        upload_junit(recorder, age_hours, report)


def find_list_paths(value, prefix=""):
    """Yields the dotted path of each list in a report that has a `_count` sibling."""
    for key, member in sorted(value.items()):
        if isinstance(member, dict):
            yield from find_list_paths(member, f"{prefix}{key}.")
        elif isinstance(member, list) and f"{key}_count" in value:
            yield prefix + key


def test_every_operation_is_recorded(server):
    """Each operation needs a successful response, and each query parameter a request."""
    requests = [
        (entry["call"].split()[0], urllib.parse.urlsplit(entry["call"].split()[1]))
        for path in GOLDEN_DIRECTORY.glob("*.json")
        for entry in json.loads(path.read_bytes())
        if entry.get("status", 400) < 400
    ]
    paths = server.get("/openapi.json")["paths"]
    missing = []
    for template, operations in paths.items():
        pattern = re.sub(r"\{\w+\}", "[^/]+", template)
        for method, operation in operations.items():
            name = f"{method.upper()} {template}"
            # All web pages return the same HTML document.
            if name in EXCLUDED_OPERATIONS or operation.get("summary") == "A web page":
                continue
            queries = [
                urllib.parse.parse_qs(url.query, keep_blank_values=True)
                for request_method, url in requests
                if request_method == method.upper()
                and re.fullmatch(pattern, url.path)
                and (url.path == template or url.path not in paths)
            ]
            if not queries:
                missing.append(name)
            missing += [
                f"{name}?{parameter['name']}"
                for parameter in operation.get("parameters", [])
                if parameter.get("in") == "query"
                and parameter["name"] != "project"
                and not any(parameter["name"] in query for query in queries)
            ]
    assert not missing, "no golden response for:\n" + "\n".join(missing)


def test_demo(sample_recorder):
    assert_matches_golden(sample_recorder, "demo")


def test_report(recorder, sample_store, start_server):
    send = start_server()
    report = send("GET report", period="quarter", limit=1, title="Quarter", tz="Asia/Tokyo")
    for path in find_list_paths(report):
        send("GET report", period="quarter", list=path, limit=2, cursor=1)
    for filters in REPORT_FILTERS:
        send("GET report", limit=1, **filters)
    send("GET report", cycle="absent", period="day")
    for query in ["list=absent", "period=year", "tz=Mars", "days=1&from=2026-01-01", "limit=0"]:
        send(f"GET report?{query}")
    assert_matches_golden(recorder, "report")


def test_text_formats(recorder, sample_store, start_server):
    send = start_server()
    for output_format in ["md", "csv", "xlsx", "pptx", "absent"]:
        send("GET report", format=output_format, limit=1, cycle="e2e")
    send("GET report", format="text", limit=1, width=60, color="true", max_lines=25)
    recorder.run_command("report --limit 1 --cycle api")
    recorder.run_command("report --limit 1 --cycle api --format md", max_lines=25)
    recorder.run_command("report --limit 1 --cycle api --period day --json")
    assert_matches_golden(recorder, "text_formats")


def test_analytics(recorder, sample_store, start_server):
    send = start_server()
    for path in ["dashboard/delivery", "analytics/flaky", "analytics/flake-rates"]:
        for filters in [{}, *REPORT_FILTERS, {"cycle": "absent"}]:
            send(f"GET {path}", limit=1, **filters)
        send(f"GET {path}", environment="firefox")
        send(f"GET {path}", cycle="absent", until="2026-03-01", tz="Asia/Tokyo")
    send("GET analytics/flaky", limit=3, cursor=1)
    send("GET analytics/flake-rates", limit=3, cursor=1)
    recorder.run_command("flaky")
    recorder.run_in_both_formats("flaky --cycle e2e --limit 1")
    send("GET analytics/projects")
    send("GET analytics/teams")
    send("GET analytics/team", owner="@shop/payments")
    send("GET analytics/team")
    assert_matches_golden(recorder, "analytics")


def test_projects(recorder, start_server):
    send = start_server()
    for path in ["/healthz", "/health", "/readyz", "projects", "overview", "absent"]:
        send(f"GET {path}")
    upload_short_history(recorder)
    send("GET overview")
    send("GET overview", until=NOW - 39 * HOUR + 60)
    send("GET overview", until="2020-01-01")
    send("GET report", limit=2)
    send("GET report", limit=1, download="true")
    for name in ["develop", "", 7]:
        send("PUT default-branch", {"name": name})
    upload_junit(recorder, 1, make_junit(adds="pass"), project="second")
    send("GET projects")
    send("GET overview")
    send("GET overview", project="absent")
    send("GET overview", project="second")
    send("PATCH projects")
    for name in ["acme/new", "acme/new", " "]:
        send("POST projects", {"name": name})
    send("GET analytics/projects")
    assert_matches_golden(recorder, "projects")


def test_runs(recorder, sample_store, start_server):
    send = start_server()
    page = send("GET runs", limit=2)
    send("GET runs", limit=1, cursor=page["next"])
    for query in [
        "status=cancelled",
        "status=running",
        "status=passed&default_branch=true&local=false",
        "branch=main&environment=browser=firefox&from=2026-02-01&until=2026-03-01",
        "environment=browser=firefox&exact_environment=true&day=2026-03-17&tz=Asia/Tokyo",
        "weekday=2&hour=10",
        "test_id=1&test_verdict=passed",
        "test_verdict=passed",
        "commit=ab",
        "pull_request=999999",
        "status=absent",
        "from=absent",
        f"cursor={UNKNOWN_ID}",
    ]:
        send(f"GET runs?{query}", limit=1)
    for cycle in ["unit", "api", "e2e"]:
        run_id = send("GET runs", status="failed", cycle=cycle, limit=1)["items"][0]["id"]
        send(f"GET runs/{run_id}")
        results = send(f"GET runs/{run_id}/results", limit=2, attempts="true")["items"]
        send(f"GET runs/{run_id}/results/{results[0]['test_id']}")
        send(f"GET runs/{run_id}/failures", limit=2)
        send(f"GET runs/{run_id}/compare", limit=1)
    for query in ["verdict=skipped", "q=cart&cursor=1", "sort=duration", "signature=", "sort=x"]:
        send(f"GET runs/{run_id}/results?{query}", limit=1)
    send(f"GET runs/{run_id}/failures", until="2026-03-01", cursor=0, limit=1)
    send(f"GET runs/{run_id}/compare", base=1, limit=1)
    for path in ["1", "1/failures", "1/compare", f"1/results/{UNKNOWN_ID}", UNKNOWN_ID, "x"]:
        send(f"GET runs/{path}")
    assert_matches_golden(recorder, "runs")


def test_catalog(recorder, sample_store, start_server):
    send = start_server()
    for query in [
        "cursor=5",
        "q=price&cycle=e2e",
        "owner=@shop/search&local=true",
        "status=failed",
        "status=skipped",
        "sort=duration&until=2026-03-01",
        "sort=failures",
        "q=absent",
        "sort=absent",
    ]:
        send(f"GET tests?{query}", limit=2)
    test_id = send("GET tests", status="flaky", limit=1)["items"][0]["id"]
    send(f"GET tests/{test_id}", until="2025-09-22", local="true")
    send(f"GET tests/{UNKNOWN_ID}")
    send("GET tests?suite=true&from=2026-03-01&branch=main&environment=browser=firefox", limit=1)
    send("GET tests", branch="main")
    assert_matches_golden(recorder, "catalog")


def test_merge_and_unmerge(recorder, start_server):
    send = start_server()
    upload_short_history(recorder)
    send("PUT /v1/codeowners", "tests/ @shop/cart\n")
    send("PUT /v1/codeowners", {"content": "* @ignored"}, branch="feature")
    send("PUT /v1/codeowners", {"absent": ""})
    for test_id in range(1, 6):
        send(f"GET tests/{test_id}")
    report = make_junit(
        "tests/basket.py", adds="pass", searches="pass", pays="pass", prints="skip", refunds="pass"
    )
    upload_junit(recorder, 30, report)
    test_ids = {item["title"]: item["id"] for item in send("GET tests")["items"]}
    send("GET tests/1")
    send("GET runs/5/compare")
    merged = send(f"POST tests/{test_ids['refunds']}/merge", {"previous_id": test_ids["ships"]})
    link = send(f"GET tests/{merged['id']}")["links"][0]
    fingerprint_id = link["next"]["fingerprint_id"]
    send(f"POST tests/{merged['id']}/split", {"fingerprint_id": fingerprint_id})
    send(f"GET tests/{merged['id']}")
    for body in [{}, {"previous_id": "2"}, {"previous_id": 1}, {"previous_id": UNKNOWN_ID}]:
        send("POST tests/1/merge", body)
    send("POST tests/1/split", {"fingerprint_id": UNKNOWN_ID})
    assert_matches_golden(recorder, "merge_and_unmerge")


def test_triage(recorder, start_server):
    send = start_server()
    upload_short_history(recorder)
    send("GET triage")
    recorder.run_in_both_formats("triage list")
    for body in [
        {"cause": "environment", "message": "Job 3fa85f64 lost", "cycle": "unit", "note": "DNS"},
        {"cause": "other", "signature": "disk full", "marked_by": "ada", "test_id": None},
        {"cause": "product_bug", "test_id": 3},
        {"cause": "test_bug", "test_id": "3", "run_id": 3, "only_this_test": True},
        {"cause": "absent", "message": "x"},
        {"cause": "flaky", "only_this_test": True},
        {"cause": "flaky", "test_id": 0},
        {"cause": "flaky", "test_id": UNKNOWN_ID},
        "not JSON",
    ]:
        send("PUT triage", body)
    send("GET triage", cycle="unit")
    failure_mode = send("GET runs/4/failures")["items"][0]["failure_mode"]
    send("GET runs/4/results", failure_mode=failure_mode)
    send("DELETE triage", cycle="unit", signature="timeout after … ms", test_id=3)
    send("DELETE triage", cycle="unit", failure_mode="absent")
    send("DELETE triage", cycle="unit", failure_mode=failure_mode)
    send("DELETE triage", cycle="unit", signature="absent")
    send("DELETE triage")
    recorder.run_in_both_formats("triage mark flaky --test pays --only-this-test --note slow")
    recorder.run_in_both_formats("triage list")
    recorder.run_command("triage clear --message 'disk full'")
    recorder.run_command("triage clear --message 'Job 3fa85f64 lost' --json")
    assert_matches_golden(recorder, "triage")


def test_diagnoses(recorder, start_server):
    send = start_server()
    upload_short_history(recorder)
    name = {"test_id": 1, "runner_name": "test_a"}
    send("GET diagnoses", **name)
    send("GET diagnoses")
    diagnosis = {
        "test": "test_a",
        "cause": "time_zone",
        "command": "TZ=Asia/Tokyo PASSWORD=hunter2hunter2 pytest",
        "experiments": [{"condition": "alone", "attempts": 9, "failures": 0}],
        "condition": {"time_zone": "Asia/Tokyo"},
        "min_failure_rate": 0.47,
    }
    send("POST diagnoses", diagnosis, test_id=1)
    send("POST diagnoses", diagnosis | {"condition": {"time_zone": ":/etc/passwd"}})
    send("POST diagnoses", {"test": "test_a", "cause": "not_reproduced"}, test_id=1)
    send("GET verifications/baseline", **name)
    result = {"test": "test_a", "status": "verified", "attempts": 5, "earlier_rate": 0.47}
    for path in ["../a.py", "a.py"]:
        files = [{"path": path, "added": ["0123456789abcdef"]}]
        send("POST verifications", {"result": result, "files": files}, test_id=1)
    send("GET verifications/pending")
    send("POST verifications/merged", {"run_id": UNKNOWN_ID, "ids": [1]})
    send("GET diagnoses", runner_name="test_a")
    recorder.server.stop()
    start_server(FROZEN_EPOCH_SECONDS=str(NOW + 48 * HOUR))
    send("DELETE runs", older_than="1d")
    send("GET diagnoses", runner_name="test_a")
    assert_matches_golden(recorder, "diagnoses")


def test_quarantine(recorder, start_server):
    send = start_server()
    upload_short_history(recorder)
    send("GET quarantine")
    send("PUT quarantine/1", {"reason": "index lag", "owner": "@shop/search", "expires": "14d"})
    send("PUT quarantine/2", {"reason": "flaky", "expires": "never", "owner": None})
    send("PUT quarantine/3", {"reason": "broken"})
    send("PUT quarantine/3", {"reason": "extended", "expires": "2026-06-01"})
    for body in [{}, {"reason": "x", "expires": "soon"}, {"reason": 1}]:
        send("PUT quarantine/4", body)
    send(f"PUT quarantine/{UNKNOWN_ID}", {"reason": "x"})
    upload_junit(recorder, 0, make_junit(adds="pass", pays="fail"))
    send("GET runs/5")
    send("GET runs/5/results")
    send("GET tests/3")
    send("DELETE quarantine/3", reason="fixed")
    send("DELETE quarantine/3")
    for path in ["quarantine", "quarantine/log"]:
        for query in ["limit=1", "limit=1&cursor=1", "test_id=3", "cycle=absent", "test_id=x"]:
            send(f"GET {path}?{query}")
    recorder.run_in_both_formats("quarantine add ships --reason slow --expires 2d")
    recorder.run_in_both_formats("quarantine list")
    recorder.run_command("quarantine release ships --reason fixed")
    recorder.run_command("quarantine release 1 --json")
    recorder.run_in_both_formats("quarantine log")
    send("PUT quarantine/1", {"reason": "short", "expires": "1h"})
    recorder.server.stop()
    start_server(FROZEN_EPOCH_SECONDS=str(NOW + 2 * HOUR))
    send("GET quarantine/log", test_id=1)
    for path in ["quarantine", "quarantine/log"]:
        send(f"GET {path}", owner="@nobody")
    assert_matches_golden(recorder, "quarantine")


def test_policy(recorder, sample_store, start_server):
    # A server applies the policy in the background, so nonzero counts are recorded without one.
    recorder.run_in_both_formats("quarantine policy")
    recorder.run_in_both_formats("quarantine policy on --min-rate 1 --max-tests 4")
    recorder.run_command("quarantine apply --json")
    recorder.run_command("quarantine apply")
    send = start_server()
    send("POST quarantine/apply")
    send("GET quarantine")
    send("GET quarantine/log", limit=3)
    send("GET quarantine/policy")
    for body in [
        {"enabled": False, "max_tests": None},
        {"min_rate_pct": 7, "release_after_passes": 30, "max_tests": 9},
        {},
        {"enabled": "yes"},
        {"min_rate_pct": 101},
        {"max_tests": 1.5},
    ]:
        send("PUT quarantine/policy", body)
    send("POST quarantine/apply")
    assert_matches_golden(recorder, "policy")


def test_gate(recorder, start_server):
    send = start_server(TESTSCOPE_PUBLIC_URL="https://tests.example.com")
    upload_short_history(recorder)
    send("PUT quarantine/4", {"reason": "index lag", "owner": "@shop/search"})
    all_findings = make_junit(
        adds="fail", searches="fail", pays="fail", ships="fail", prints="fail_without_message"
    )
    jobs_by_commit = {
        "aaaaaaa": [(make_junit(adds="pass"), {})],
        "bbbbbbb": [(all_findings, {}), (make_junit(adds="pass"), {"attempt": 2})],
        "ccccccc": [("", {"exit_code": 139, "stage": "build"})],
        "ddddddd": [(make_junit(adds="pass"), {"shard": "1/2", "env": "os=linux"})],
        "eeeeeee": [(make_junit(adds="pass"), {"cancelled": "true"})],
        "fffffff": [(make_junit(ships="fail"), {"command": "pytest -x", "exit_code": 1})],
        "9999999": [],
    }
    for number, (commit, jobs) in enumerate(jobs_by_commit.items(), 1):
        source = {"commit": commit, "branch": f"feature-{number}", "pr": number, "run_id": number}
        for index, (report, fields) in enumerate(jobs):
            upload_junit(recorder, 10 - index, report, **source, **fields)
        send("GET gate", commit=commit)
    for run_id in range(6, 10):
        send(f"GET runs/{run_id}")
    send("GET gate", commit="aaaaaaa", base_branch="develop", cycle=["unit", "e2e"])
    send("GET gate", commit="ddddddd", optional_env="os=mac")
    send("GET gate/job", run_id=9, stage="tests", shard="1/2")
    send("GET gate/job", run_id=9, shard="1/2")
    send("GET gate", commit="0037003")
    send("GET gate", commit="a")
    send("GET gate")
    recorder.run_in_both_formats("gate --commit aaaaaaa")
    recorder.run_in_both_formats("gate --commit bbbbbbb --base-branch main")
    assert_matches_golden(recorder, "gate")


def test_split(recorder, start_server):
    send = start_server()
    files = "tests/cart.py\ntests/search.py\r\ntests/new.py\n"
    send("POST split", files, shards=2, key="before")
    upload_short_history(recorder)
    upload_junit(recorder, 20, make_junit("tests/search.py", filters="pass"))
    send("POST split", files, shards=2, cycle="unit", key="after")
    send("POST split", files, shards=4)
    send("POST split", "", shards=1)
    send("POST split", files, shards=0)
    send("POST split", files)
    recorder.run_in_both_formats("split --shard 1/2 tests/cart.py tests/search.py tests/new.py")
    assert_matches_golden(recorder, "split")


def make_multipart(**parts):
    body = "".join(
        f'--boundary\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{content}\r\n'
        for name, content in parts.items()
    )
    return body + "--boundary--\r\n"


def test_ingest(recorder, start_server):
    send = start_server()
    report = make_junit(adds="pass", searches="flaky", pays="fail", prints="skip")
    fields = {"cycle": "unit", "commit": "a" * 40, "head_commit": "b" * 40, "branch": "feature"}
    fields |= {"base_branch": "main", "pr": 7, "env": ["os=linux", "db=pg"], "at": NOW - HOUR}
    fields |= {"duration": "90s", "exit_code": 1, "provider": "github_actions", "run_id": "81"}
    fields |= {"run_url": "https://ci.example.com/81", "attempt": 2, "shard": "1/2", "key": "k1"}
    fields |= {"stage": "test", "full": "true", "workspace": "/src", "command": "pytest"}
    send("POST ingest", report, **fields)
    send("POST ingest", report, **fields)
    flags = {"partial": "", "cancelled": "true", "has_errors": "true"}
    send("POST ingest", report, **flags, repeats_are_retries="false", absent="1")
    send("POST ingest", gzip.compress(b"1..1\nok 1 - adds\n"), headers={"Content-Encoding": "gzip"})
    send("POST ingest", exit_code=2, commit="c" * 40)
    send(
        "POST ingest",
        make_multipart(file=report, coverage=LCOV, codeowners="* @shop/all", branch="main"),
        headers={"Content-Type": "multipart/form-data; boundary=boundary"},
    )
    send("POST ingest", "not a report")
    send("POST ingest", report, shard="3/2")
    send("POST jobs", "not a job")
    send("GET runs")
    send("GET runs", pull_request=7, limit=1)
    send("GET runs/1")
    send("GET runs/1/results", attempts="true")
    (recorder.directory / "junit.xml").write_text(report)
    command = f"ingest junit.xml --workspace . --branch main --at {NOW - 60}"
    recorder.run_command(f"{command} --commit ddddddd")
    recorder.run_command(f"{command} --commit eeeeeee --json")

    # Only the executable can encode a job, so a mock server captures one for replay.
    bodies = []

    def capture_job(request, body):
        if request.path.startswith("/api/v1/jobs"):
            bodies.append(body)
        return 400, {"error": "captured"}, {}

    with start_mock_server(capture_job) as url:
        arguments = [*command.split(), "--commit", "fffffff", "--server", url]
        run_testscope(*arguments, cwd=recorder.directory, env=recorder.environment, check=False)
    send("POST gate/retry-evidence", bodies[0], project="default")
    send("POST jobs", bodies[0])
    assert_matches_golden(recorder, "ingest")


def test_batches_and_otlp(recorder, start_server):
    send = start_server()
    timing = {"startedAt": "2026-03-18T12:00:00Z", "durationMs": 1200}
    execution = {"filePath": "e2e/login.ts", "suite": "login", "title": "logs in", **timing}
    execution |= {"status": "fail", "attempt": 1, "params": {"user": "ada"}}
    execution["error"] = {"type": "Error", "message": "no button", "stack": "at login.ts:3"}
    step = {"spanId": "01", "name": "open", "kind": "step", "status": "ok", **timing}
    child_step = step | {"spanId": "02", "parentSpanId": "01", "kind": "http", "status": "error"}
    execution["spans"] = [step, child_step | {"attributes": {"http.method": "GET"}}]
    artifact = {"name": "log", "contentType": "text/plain", "path": "log.txt"}
    key = send("POST artifacts", "log", content_type="text/plain", project="default")["key"]
    execution["artifacts"] = [artifact, artifact | {"name": "stored", "key": key, "sizeBytes": 3}]
    resource = {"ciProvider": "github_actions", "ciRunId": "5", "commitSha": "a" * 40}
    resource |= {"branch": "main", "trigger": "push"}
    batch = {"idempotencyKey": "batch-0001", "resource": resource, "executions": [execution]}
    batch["run"] = {"status": "failed", "startedAt": timing["startedAt"]}
    send("POST /v1/ingest", batch, cycle="e2e")
    send("POST /v1/ingest", batch, cycle="e2e")
    send("POST /v1/ingest", {"executions": 1})
    send("GET runs/1/results/1")
    junit_batch = {"idempotencyKey": "batch-0002", "resource": resource}
    send("POST /v1/ingest/junit", junit_batch | {"xml": make_junit(adds="pass")}, cycle="unit")
    send("POST /v1/ingest/junit", junit_batch)

    def make_span(number, attributes):
        span = {"name": "test.case", "traceId": "5b" * 16, "spanId": f"{number:016}"}
        span |= {"startTimeUnixNano": (NOW - 9) * 10**9, "endTimeUnixNano": (NOW - 8) * 10**9}
        pairs = [{"key": key, "value": {"stringValue": text}} for key, text in attributes.items()]
        return span | {"parentSpanId": "f" * 16, "attributes": pairs}

    labeled = {"test.title": "logs out", "test.status": "pass", "testscope.label.owner": "@ada"}
    labeled |= {"test.params_hash": "5d41402a", "test.params": "user=ada"}
    for span in [make_span(1, labeled), make_span(2, {"test.status": "absent"})]:
        send("POST /v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
    send("POST /v1/traces", {"resourceSpans": 1})
    send("POST /v1/logs", {"resourceLogs": []})
    send("POST /v1/metrics", {"resourceMetrics": []})
    send("GET runs")
    send("GET runs/3")
    send("GET tests/3")
    run_span = make_span(3, {}) | {"name": "test.run", "spanId": "f" * 16, "parentSpanId": ""}
    message = {"key": "exception.message", "value": {"stringValue": "cannot load login.ts"}}
    run_span["events"] = [{"name": "exception", "attributes": [message]}]
    send("POST /v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": [run_span]}]}]})
    send("GET runs/3")
    assert_matches_golden(recorder, "batches_and_otlp")


def test_artifacts(recorder, start_server):
    send = start_server()
    key = send("POST artifacts", "first line\n", content_type="text/plain")["key"]
    send("GET artifacts", key=key, name="log.txt")
    send("GET artifacts", key=key, headers={"Range": "bytes=0-4"})
    key = send("POST artifacts", "<p>page</p>", headers={"Content-Type": "text/html"})["key"]
    send("GET artifacts", key=key)
    send("GET artifacts", key="0" * 64)
    send("GET artifacts")
    artifact = {"contentType": "text/plain", "sizeBytes": 5}
    body = {"artifacts": [artifact | {"name": "log", "executionIndex": 0}, artifact]}
    for item in send("POST /v1/artifacts/presign", body)["items"]:
        ticket = recorder.mask_value(item["uploadUrl"].split("ticket=")[1], "ticket")
        send(f"PUT /v1/artifacts/upload?ticket={ticket}", "hello")
        send(f"GET artifacts?key={recorder.mask_value(item['key'], 'key')}")
    send("PUT /v1/artifacts/upload", "hello", ticket="absent")
    send("POST /v1/artifacts/presign", {"artifacts": []})
    send("POST /v1/artifacts/presign", {"artifacts": [{"sizeBytes": -1}]})
    assert_matches_golden(recorder, "artifacts")


def test_badges(recorder, start_server):
    send = start_server()
    upload_short_history(recorder)
    send("GET badges")
    paths = send("PUT badges")
    key = recorder.mask_value(paths["status"].split("/")[2], "key")
    send("GET badges")
    for name in ["status", "tests", "flaky", "coverage", "absent"]:
        send(f"GET /badge/{key}/{name}.svg")
    send(f"GET /badge/{key}/status", cycle="unit")
    recorder.run_in_both_formats("badge on")
    send("DELETE badges")
    send(f"GET /badge/{key}/status.svg")
    recorder.run_command("badge off")
    assert_matches_golden(recorder, "badges")


def test_alerts(recorder, start_server):
    send = start_server()
    upload_junit(recorder, 9, make_junit(adds="pass"))

    def respond_to_alert(request, body):
        return 500 if request.path == "/failing" else 200, {}, {}

    with start_mock_server(respond_to_alert) as url:
        send("GET alerts")
        target = send("POST alerts", {"kind": "webhook", "address": f"{url}/failing"})
        recorder.mask_value(target["secret"], "secret")
        for body in [
            {"kind": "slack", "address": url, "events": ["red", "green"], "cycle": "unit"},
            {"kind": "teams", "address": url, "events": None, "cycle": None},
            {"kind": "absent", "address": url},
            {"kind": "slack", "address": url, "events": "red"},
            {"kind": "slack", "address": url, "events": ["absent"]},
        ]:
            send("POST alerts", body)
        for target_id in [1, 2, UNKNOWN_ID]:
            send(f"POST alerts/{target_id}/test")
        send("POST alerts/send")
        upload_junit(recorder, 8, make_junit(adds="fail"))
        # The server also sends in the background, so poll until every delivery was attempted.
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            items = recorder.server.request("POST", "/api/v1/alerts/send").json()["items"]
            if items[0]["last_error"] and [item["waiting"] for item in items] == [1, 0, 0]:
                break
            time.sleep(0.05)
        send("GET alerts")
        recorder.run_in_both_formats("alert list")
        send("DELETE alerts/1")
        send("DELETE alerts/1")
        recorder.run_in_both_formats(f"alert add slack {url} --event slower")
        output = recorder.run_command(f"alert add webhook {url} --event slower")
        recorder.mask_value(max(output.split(), key=len), "secret")
        recorder.run_command("alert test 2")
        recorder.run_in_both_formats("alert send")
        recorder.run_command("alert remove 2")
        send("PUT alerts/3", {"name": "cart", "owner": "@shop/cart", "events": ["red"]})
        send(f"PUT alerts/{UNKNOWN_ID}", {})
        recorder.run_in_both_formats("alert edit cart --cycle unit")
    assert_matches_golden(recorder, "alerts")


def test_show_and_mcp(recorder, start_server):
    send = start_server()
    good, bad = "a" * 40, "b" * 40
    upload_junit(recorder, 9, make_junit(adds="flaky", pays="pass"), commit=good)
    for age_hours in [8, 7, 6]:
        upload_junit(recorder, age_hours, make_junit(adds="pass", pays="fail"), commit=bad)
    commit = {"sha": bad, "parents": [good], "author": "An Author", "subject": "Round down"}
    repository_url = "git@gitlab.example.com:shop/web.git"
    commits = [commit | {"committed_at": NOW - 9 * HOUR}]
    send("POST commits", {"commits": commits, "repository_url": repository_url})
    send("GET test-lookup", test="tests/cart.py::pays", cycle="unit")
    send("GET test-analysis", test="adds", cycle="unit", local="true", until=NOW - HOUR)
    send("GET test-analysis", test=UNKNOWN_ID)
    recorder.run_in_both_formats("show pays")
    recorder.run_command("show adds")
    send("GET export", format="csv", **{"from": NOW - 6 * HOUR})
    parameters = {"name": "search_tests", "arguments": {"q": "pays"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}
    send("POST /mcp", request, writes="false", stdio="false")
    assert_matches_golden(recorder, "show_and_mcp")


def test_tracker(recorder, start_server):
    send = start_server()
    for age_hours in [8, 7, 6]:
        upload_junit(recorder, age_hours, make_junit(adds="pass", pays="fail"))
    tracker = MockGithub()
    with start_mock_server(tracker.respond) as tracker.url:
        send("GET tracker")
        body = {"kind": "github", "repository": "example/shop", "token": TOKEN}
        send("PUT tracker", body | {"url": recorder.mask_value(tracker.url, "tracker")})
        send("POST tracker/sync")
        send("GET tracker", limit=1, cursor=0)
        recorder.run_command("tracker status")
        send("DELETE tracker")
        send("DELETE tracker")
    assert_matches_golden(recorder, "tracker")


def test_email(recorder, start_server, certificate):
    with start_mail_server(certificate) as (_, smtp_environment):
        send = start_server(**smtp_environment)
        upload_short_history(recorder)
        options = {"to": ["a@example.com, b@example.com", "c@example.com"], "attach": "csv"}
        options |= {"link": "https://tests.example.com", "title": "Shop", "period": "month"}
        options |= {"cycle": "unit", "branch": "main", "environment": "os=linux", "owner": "@ada"}
        options |= {"local": "true", "tz": "Europe/Paris"}
        send("POST email", **options)
        send("POST email", to="a@example.com", days=3, until="2026-03-18", attach="none")
        send("POST email?from=2026-03-01", to="a@example.com")
        send("POST email")
        send("GET email/schedules")
        send("POST email/schedules", time="06:30", starting="2026-05-01", **options)
        send("POST email/schedules", to="a@example.com")
        send("POST email/schedules", to="a@example.com", time="25:00")
        send("POST email/schedules", to="not-an-address")
        send("PUT email/schedules/1", time="07:00", starting="2026-06-01", **options)
        send("PUT email/schedules/2?from=2026-03-01&until=2026-03-02", to="b@example.com")
        send("PUT email/schedules/2", to="a@example.com", days=7)
        send("PUT email/schedules/9", to="a@example.com")
        send("POST email/schedules/1/test")
        send("POST email/schedules/9/test")
        send("GET email/schedules")
        recorder.run_in_both_formats("email send --to a@example.com --attach none")
        recorder.run_in_both_formats("email schedule --to a@example.com --period day")
        recorder.run_in_both_formats("email list")
        send("DELETE email/schedules/1")
        send("DELETE email/schedules/1")
        recorder.run_command("email unschedule 2")
        recorder.run_command("email unschedule 3 --json")
        for query in ["days=3", "days=7", "from=2026-03-01&until=2026-03-02"]:
            send(f"POST email/schedules?{query}", to="a@example.com")
    assert_matches_golden(recorder, "email")


def test_export_and_delete(recorder, start_server):
    send = start_server()
    upload_short_history(recorder)
    upload_junit(recorder, 5, make_junit(adds="pass"), pr=3, env="os=linux", branch="feature")
    for query in ["cursor=3", "format=csv", "format=jsonl&cursor=5", "format=absent"]:
        send(f"GET export?{query}")
    recorder.run_command("export", max_lines=3)
    recorder.run_command("export --format csv", max_lines=3)
    send("DELETE runs/5")
    send("DELETE runs/5")
    recorder.run_command("delete run 4")
    recorder.run_command("delete run 3 --json")
    send("DELETE runs", older_than="400d")
    send("DELETE runs")
    for age_hours in [300, 200, 100]:
        upload_junit(recorder, age_hours, make_junit(adds="pass"))
    send("DELETE runs", older_than="10d")
    recorder.run_command("delete older-than 6d")
    recorder.run_command("delete older-than 3d --json")
    for project in ["second", "third"]:
        upload_junit(recorder, 1, make_junit(adds="pass"), project=project)
    send("DELETE projects/shop")
    send("DELETE projects/shop")
    recorder.run_command("delete project second")
    recorder.run_command("delete project third --json")
    send("GET audit")
    assert_matches_golden(recorder, "export_and_delete")


def test_masking(recorder, start_server):
    send = start_server()
    upload_junit(recorder, 1, make_junit(adds="pass", pays="fail"))
    send("POST mask", {"dry_run": True})
    send("POST mask", {"values": ["Zq8x7Lm2Pw4Rt9Kd"]})
    send("POST mask", {"values": "Zq8x7Lm2Pw4Rt9Kd"})
    recorder.run_in_both_formats("mask --dry-run")
    recorder.run_command("mask")
    send("GET audit")
    assert_matches_golden(recorder, "masking")


def test_access(recorder, start_server):
    send = start_server()

    def store_session_cookie():
        cookie = recorder.last_response.headers["Set-Cookie"].split(";")[0]
        recorder.mask_value(cookie.split("=", 1)[1], "session")
        recorder.headers = {"Cookie": cookie, "Origin": recorder.server.url}

    upload_short_history(recorder)
    send("GET session")
    send("GET tokens")
    token = send("POST tokens", {"name": "ci", "scope": "ingest"}, project="shop")["token"]
    ingest_headers = {"Authorization": f"Bearer {recorder.mask_value(token, 'token')}"}
    send("GET session")
    send("GET runs")
    code = re.search(r"#code=(\S+)", recorder.server.log.read_text())[1]
    admin = {"name": "Ada", "password": PASSWORD}
    send("POST setup", admin | {"code": "absent"})
    send("POST setup", admin | {"code": recorder.mask_value(code, "code")})
    store_session_cookie()
    send("GET session")
    token = send("POST tokens", {"scope": "admin"}, project="shop")["token"]
    admin_headers = {"Authorization": f"Bearer {recorder.mask_value(token, 'token')}"}
    send("POST tokens", {"scope": "absent"})
    send("GET tokens", project="shop")
    send("POST users", {"name": "qa", "password": PASSWORD, "role": "viewer"})
    send("POST users", {"name": "qa", "password": PASSWORD, "role": "viewer"})
    send("POST users", {"name": "bob", "password": "short", "role": "member"})
    send("PATCH users/qa", {"role": "member"})
    send("PATCH users/qa", {"password": PASSWORD + "2"})
    send("PATCH users/absent", {"role": "member"})
    send("GET users")
    send("DELETE users/qa")
    send("DELETE users/qa")
    send("PUT session/password", {"old_password": "absent", "password": PASSWORD + "2"})
    send("PUT session/password", {"old_password": PASSWORD, "password": PASSWORD + "2"})
    store_session_cookie()
    send("PUT triage", {"cause": "flaky", "test_id": 3, "marked_by": "ignored"})
    send("DELETE session")
    recorder.headers = {}
    send("GET session")
    for path in ["projects", "quarantine", "tokens", "users", "runs?project=other&limit=1"]:
        send(f"GET {path}", headers=ingest_headers)
        send(f"GET {path}", headers=admin_headers)
    send("POST session", admin)
    send("POST session", admin | {"password": PASSWORD + "2"})
    store_session_cookie()
    send("DELETE tokens/1")
    send(f"DELETE tokens/{UNKNOWN_ID}")
    page = send("GET audit", limit=3)
    send("GET audit", cursor=page["next"])
    send("GET audit", project="shop", limit=2)
    assert_matches_golden(recorder, "access")


def test_roles_and_trust(recorder, start_server):
    recorder.run_command("user add ada", stdin=PASSWORD)
    recorder.run_command("user add qa --role none", stdin=PASSWORD)
    recorder.run_command("user grant qa viewer --project blog")
    token = recorder.run_command("token create --project shop --scope admin --json")
    recorder.headers = {
        "Authorization": f"Bearer {recorder.mask_value(json.loads(token)['token'], 'token')}"
    }
    send = start_server()
    send("PUT roles/qa", {"role": "member"})
    send("PUT roles/absent", {"role": "member"})
    send("GET roles")
    with start_mock_issuer() as issuer:
        recorder.mask_value(issuer.url, "issuer")
        for _ in range(2):
            send("POST trust-policies", issuer.make_trust_policy())
        job_token = send("POST job-tokens", headers=issuer.make_headers(GITHUB_PUSH))["token"]
        recorder.mask_value(job_token, "job token")
    send("GET trust-policies")
    for _ in range(2):
        send("DELETE trust-policies/1")
    send("GET audit")
    assert_matches_golden(recorder, "roles_and_trust")


def test_access_commands(recorder):
    output = recorder.run_command("token create --project shop --scope ingest --name ci")
    recorder.mask_value(max(output.split(), key=len), "token")
    output = recorder.run_command("token create --project shop --scope read --json")
    recorder.mask_value(json.loads(output)["token"], "token")
    recorder.run_in_both_formats("token list")
    recorder.run_command("token revoke 1")
    for command in ["add ada", "add qa --role viewer"]:
        recorder.run_command(f"user {command}", stdin=PASSWORD)
    recorder.run_command("user password qa", stdin=PASSWORD)
    recorder.run_command("user role qa member")
    recorder.run_in_both_formats("user list")
    recorder.run_command("user remove qa")
    assert_matches_golden(recorder, "access_commands")
