import json
import sys
import time

import pytest
from harness import Server, run_testscope
from junit_store import Store, make_junit_xml

PASSING_TESTS = {f"case {letter}": "pass" for letter in "abcdefghij"} | {"unstable": "pass"}


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    store.record_run(PASSING_TESTS)
    return store


def run_with_report(store, tests, exit_code=1, extra_script="", arguments=(), flags=()):
    """Returns the exit code of `testscope run` for a command that writes a report of `tests`."""
    (store.directory / "made").write_text(make_junit_xml(tests or {}))
    script = f"{'cp made out.xml; ' if tests else ''}{extra_script}exit {exit_code}"
    flags = [*flags, "--data", store.data, "--results", "out*.xml", "--branch", "main"]
    flags += ["--commit", f"{next(store.id_counter):040x}"]
    command = ["sh", "-c", script, *arguments]
    return run_testscope("run", *flags, "--", *command, cwd=store.directory, check=False).returncode


def test_run_ignores_only_quarantined_failures(store):
    failing = PASSING_TESTS | {"unstable": "timed out"}
    assert run_with_report(store, failing) == 1
    store("quarantine", "add", "unstable", "--reason", "index lag")
    assert run_with_report(store, failing) == 0
    assert run_with_report(store, failing | {"case a": "wrong"}) == 1
    assert run_with_report(store, failing, exit_code=137) == 137
    assert run_with_report(store, PASSING_TESTS, exit_code=2) == 2
    assert run_with_report(store, None) == 1
    assert run_with_report(store, {"unstable": "timed out"}) == 1
    assert (
        run_with_report(store, failing, extra_script="echo '<testsuite><testc' > out2.xml; ") == 1
    )
    store("quarantine", "release", "unstable")
    assert run_with_report(store, failing) == 1
    with Server(store.data) as server:
        runs = server.get("/api/v1/runs")["items"][::-1]
    assert [run["status"] for run in runs[1:5]] == ["failed", "passed", "failed", "failed"]
    assert runs[2]["counts"]["failed"] == 1


@pytest.mark.parametrize(
    ("command", "exit_code", "is_ignored"),
    [
        ("pytest -q", 1, True),
        ("pytest -q", 2, False),
        ("pytest -q", 3, False),
        ("pytest -xq", 1, False),
        ("pytest --maxfail 2", 1, False),
        ("pytest --maxfail=3", 1, True),
        ("timeout 600 pytest", 124, False),
        ("xargs -r pytest", 123, True),
        ("jest --bail", 1, False),
        ("vitest --bail=0", 1, True),
        ("mocha", 2, True),
        ("mocha", 7, False),
        ("make test", 2, True),
        ("ctest", 8, True),
        ("cargo nextest run --no-fail-fast", 100, True),
        ("go test -failfast", 1, False),
    ],
)
def test_runner_flags_and_exit_code_determine_completion(store, command, exit_code, is_ignored):
    for name in ("unstable", "case a"):
        store("quarantine", "add", name, "--reason", "index lag")
    failing = PASSING_TESTS | {"unstable": "late", "case a": "late"}
    assert run_with_report(store, failing, exit_code, arguments=command.split()) == (
        0 if is_ignored else exit_code
    )


def test_missing_report_preserves_exit_code(store):
    store("quarantine", "add", "unstable", "--reason", "index lag")
    assert (
        run_with_report(
            store, PASSING_TESTS | {"unstable": "late"}, flags=["--results", "second.xml"]
        )
        == 1
    )


def test_quarantine_applies_to_renamed_test(store):
    store.record_run(PASSING_TESTS | {"finds a product by name": "late"})
    store("quarantine", "add", "finds a product", "--reason", "index lag")
    assert run_with_report(store, PASSING_TESTS | {"finds a product by its name": "late"}) == 0
    with Server(store.data) as server:
        assert server.get("/api/v1/runs")["items"][0]["status"] == "passed"


def test_job_size_is_compared_with_matching_job(store):
    store.record_run({f"other {n}": "pass" for n in range(50)} | {"big": "pass"}, run_id="5")
    store.record_run(PASSING_TESTS, run_id="5")
    store("quarantine", "add", "unstable", "--reason", "index lag")
    assert run_with_report(store, PASSING_TESTS | {"unstable": "late"}) == 0
    assert run_with_report(store, {"unstable": "late"}) == 1
    assert run_with_report(store, {"unstable": "late"}, flags=["--partial"]) == 0


def test_quarantined_test_of_real_suite_still_runs(tmp_path):
    store = Store(tmp_path)
    suite = tmp_path / "test_shop.py"
    suite.write_text("def test_pays(): pass\ndef test_search(): assert False\n")
    command = ["run", "--data", store.data, "--json", "--", sys.executable, "-m", "pytest"]
    command += ["--junitxml=junit.xml"]
    assert run_testscope(*command, cwd=tmp_path, check=False).returncode == 1
    store("quarantine", "add", "test_search", "--reason", "index lag")
    assert json.loads(run_testscope(*command, cwd=tmp_path).stdout)["counts"]["failed"] == 1
    suite.write_text(suite.read_text() + "def test_last(): raise KeyboardInterrupt\n")
    assert run_testscope(*command, cwd=tmp_path, check=False).returncode == 2


def test_quarantine_log_records_reasons_and_expiry(store):
    store("quarantine", "add", "unstable", "--reason", "first", "--owner", "@shop/web")
    (item,) = store.json("quarantine", "list")["items"]
    assert (item["name"], item["owner"]) == ("shop > unstable", "@shop/web")
    assert item["expires_at"] - item["since"] == pytest.approx(30 * 86400, abs=60)
    last_quarantine = store.json(
        "quarantine", "add", item["test_id"], "--reason", "second", "--expires", "2s"
    )
    time.sleep(max(0, last_quarantine["expires_at"] - time.time()) + 0.01)
    assert store.json("quarantine", "list")["items"] == []
    log = [(e["action"], e["reason"]) for e in store.json("quarantine", "log")["items"]]
    assert log == [
        ("expired", ""),
        ("added", "second"),
        ("released", "replaced"),
        ("added", "first"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["add", "unstable", "--reason", " "], "needs a reason"),
        (["add", "unstable", "--reason", "r", "--expires", "2020-01-01"], "has passed"),
        (["add", "unstable", "--reason", "r", "--expires", "soon"], "soon"),
        (["add", "999", "--reason", "r"], "no test 999"),
        (["release", "unstable"], "not in quarantine"),
    ],
)
def test_invalid_quarantine_requests_are_rejected(store, arguments, message):
    rejected_result = store("quarantine", *arguments, check=False)
    assert rejected_result.returncode == 2 and message in rejected_result.stderr


def test_policy_quarantines_and_releases_default_branch_flaky_tests(store):
    store("quarantine", "policy", "on", "--release-after", "3")
    store("quarantine", "add", "case b", "--reason", "by hand")
    for _ in range(3):
        store.record_run(PASSING_TESTS | {"unstable": "retry"})
        store.record_run(
            PASSING_TESTS | {"case a": "retry"}, branch="topic", pr=7, base_branch="main"
        )
        store.record_run(
            PASSING_TESTS | {"case c": "retry"}, branch="main", pr=8, base_branch="main"
        )
    assert store.json("quarantine", "apply") == {"added": 1, "released": 0}
    assert store.json("quarantine", "apply") == {"added": 0, "released": 0}
    item = store.json("quarantine", "list")["items"][0]
    assert (item["name"], item["automatic"]) == ("shop > unstable", True)
    for _ in range(3):
        store.record_run(PASSING_TESTS)
    assert store.json("quarantine", "apply") == {"added": 0, "released": 1}
    assert store.json("quarantine", "apply") == {"added": 0, "released": 0}
    assert [item["name"] for item in store.json("quarantine", "list")["items"]] == ["shop > case b"]


def test_policy_releases_consistently_failing_test(store):
    store("quarantine", "policy", "on")
    for outcome in ["retry"] * 3:
        store.record_run(PASSING_TESTS | {"unstable": outcome})
    assert store.json("quarantine", "apply")["added"] == 1
    for _ in range(3):
        store.record_run(PASSING_TESTS | {"unstable": "wrong"})
    assert store.json("quarantine", "apply") == {"added": 0, "released": 1}
