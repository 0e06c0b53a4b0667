"""Tests the status of runs, lanes and tests, from the upload to the API, badges and pages."""

import gzip
import re
import subprocess
import time
from pathlib import Path

import pytest
from harness import Server
from junit_store import HOUR, Store
from playwright.sync_api import expect
from web_support import find_card, find_heading

pytest_plugins = ["web_support"]

# Written by Testscope 0.1.0. test_stored_runs_follow_current_rules lists its runs.
STORE_WITH_UNFINISHED_RUNS = Path(__file__).parent / "fixtures" / "unfinished_runs_0.1.0.db.gz"


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


@pytest.fixture
def store_server(store):
    with Server(store.data) as server:
        yield server


def test_unfinished_run_is_never_green(store, store_server, page):
    store.record_run({"adds": "pass", "pays": "pass", "ships": "pass"})
    badge_path = store.json("badge", "on")["status"]
    store.record_run({"adds": "pass"}, run_id=2, shard="1/3")
    assert b"tests: unfinished" in store_server.request("GET", badge_path).body
    page.goto(store_server.url)
    expect(find_heading(page, "main has an unfinished run")).to_be_visible()

    run_id = store.record_run({"pays": "wrong"}, run_id=2, shard="2/3")["run_id"]
    assert b"tests: failing" in store_server.request("GET", badge_path).body
    page.reload()
    expect(find_card(page, "main is red")).to_contain_text("1 test failing · unfinished")
    page.goto(f"{store_server.url}/runs/{run_id}")
    expect(page.locator("main")).to_contain_text("Waiting for shard 3 of 3")


def test_dashboard_is_not_green_after_skipped_or_future_run(store, store_server, page):
    store.record_run({"adds": "pass"})
    store.record_run({"pays": "skip"}, cycle="e2e")
    page.goto(store_server.url)
    expect(find_card(page, "main has a skipped run")).to_contain_text("1 test · all skipped")
    expect(page.locator(".strip a.passed")).to_have_count(1)
    expect(page.locator(".strip a.skipped")).to_have_attribute("title", re.compile("all skipped"))

    store.record_run({"adds": "wrong"}, at=int(time.time()) + 2 * HOUR)
    page.reload()
    expect(find_card(page, "main is red")).to_contain_text("1 test failing")


def test_absent_tests_are_counted_then_marked_as_removed(store, store_server, page):
    remaining_tests = {f"kept {index}": "pass" for index in range(10)}
    store.record_run(remaining_tests | {f"legacy {index}": "pass" for index in range(30)})
    store.record_run(remaining_tests)
    page.goto(store_server.url)
    expect(find_card(page, "main is green")).to_contain_text("10 tests · 30 absent")

    store.record_run(remaining_tests)
    store.record_run(remaining_tests)
    assert store_server.get("/api/v1/overview")["lanes"][0]["absent_tests"] == 0
    assert store_server.get("/api/v1/tests", status="passed")["total"] == 10
    page.goto(f"{store_server.url}/tests?q=legacy+29")
    expect(page.locator("a.list-row")).to_contain_text("Removed")


def test_red_rerun_names_failure_of_earlier_attempt(store, store_server, page):
    store.record_run({"adds": "timed out", "pays": "total was 0"}, run_id=1)
    run_id = store.record_run({"adds": "pass"}, run_id=1, attempt=2)["run_id"]
    page.goto(f"{store_server.url}/runs/{run_id}")
    card = find_card(page, "Still failing from earlier attempts: 1")
    expect(card).to_contain_text("pays total was 0")


def test_git_confirms_rename_only_if_body_is_unchanged(store, store_server, page):
    def commit_tests(bodies):
        source = "\n\n".join(f"def {name}():\n    set_up()\n    {body}\n" for name, body in bodies)
        (store.directory / "tests").mkdir(exist_ok=True)
        (store.directory / "tests" / "test_shop.py").write_text(source)
        for arguments in (["init", "-q"], ["add", "tests"], ["commit", "-qm", "Edit the tests"]):
            identity = ["-c", "user.name=Kim", "-c", "user.email=kim@example.com"]
            subprocess.run(["git", *identity, *arguments], cwd=store.directory, check=True)
        return store.record_run({name: "pass" for name, _ in bodies})["run_id"]

    commit_tests([("test_total", "add()"), ("test_create_user", "create()")])
    run_id = commit_tests([("test_sums_prices", "add()"), ("test_delete_user", "delete()")])
    page.goto(f"{store_server.url}/runs/{run_id}?tab=compare")
    renamed_card = find_card(page, "Renamed or moved: 1")
    expect(renamed_card).to_contain_text("test_sums_prices")
    expect(renamed_card).to_contain_text("test_total")
    expect(find_card(page, "Removed: 1")).to_contain_text("test_create_user")


def test_stored_runs_follow_current_rules(store):
    """The store has these runs, on `develop` unless stated otherwise.

    1. `adds` and `pays` fail.
    2. A rerun of run 1 in which `adds` passes.
    3. Shard 1 of 2, in which `adds` fails while it is in quarantine.
    4. Shard 1 of 2, in which `pays` fails.
    5. A local run on `main`.
    """
    store.data.mkdir()
    database = gzip.decompress(STORE_WITH_UNFINISHED_RUNS.read_bytes())
    (store.data / "testscope.db").write_bytes(database)
    with Server(store.data) as server:
        runs = {run_id: server.get(f"/api/v1/runs/{run_id}") for run_id in (2, 3, 4)}
    assert [item["name"] for item in runs[2]["inherited_failures"]["items"]] == ["shop > pays"]
    assert runs[3]["status"] in ("running", "interrupted")
    assert (runs[4]["status"], runs[4]["complete"]) == ("failed", False)
    assert store.record_run({"adds": "pass"}, branch="develop")["on_default_branch"]
