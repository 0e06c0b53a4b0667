import xml.etree.ElementTree as ElementTree

import pytest
from harness import Server
from junit_store import Store

PASSING_TESTS = {"adds": "pass", "pays": "pass"}


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


@pytest.fixture
def get_badge(store):
    """Provides a function that returns a badge's text from a server that requires a token."""
    paths = store.json("badge", "on")
    store("token", "create", "--project", "default")
    with Server(store.data) as server:

        def read_badge(name, query=""):
            response = server.request("GET", paths.get(name, name) + query)
            if response.status != 200:
                return response.status
            assert response.headers["Content-Type"] == "image/svg+xml"
            return ElementTree.fromstring(response.body)[0].text

        yield read_badge


def test_badges_show_default_branch(store, get_badge):
    assert (get_badge("status"), get_badge("coverage")) == ("tests: unknown", "coverage: unknown")
    (store.directory / "lcov.info").write_text("SF:a.c\nDA:1,1\nDA:2,0\nend_of_record\n")
    store.record_run(PASSING_TESTS | {"pays": "retry"}, cycle="unit", coverage="lcov.info")
    store.record_run(PASSING_TESTS | {"adds": "wrong"}, cycle="e2e")
    store.record_run(PASSING_TESTS | {"adds": "wrong"}, cycle="unit", branch="feature")
    assert get_badge("status") == "tests: failing"
    assert get_badge("status", "?cycle=unit") == "tests: passing"
    assert get_badge("tests") == "tests: 3 passed, 1 failed"
    assert get_badge("flaky") == "flaky tests: 1"
    assert get_badge("coverage") == "coverage: 50%"


def test_partial_run_updates_only_executed_tests(store, get_badge):
    store.record_run(PASSING_TESTS | {"pays": "wrong"})
    store.record_run({"adds": "pass"}, partial="true")
    assert (get_badge("status"), get_badge("tests")) == (
        "tests: failing",
        "tests: 1 passed, 1 failed",
    )
    store.record_run({"pays": "pass"}, partial="true")
    assert (get_badge("status"), get_badge("tests")) == ("tests: passing", "tests: 2 passed")


def test_badges_are_public_only_while_enabled(store, get_badge):
    first_paths = store.json("badge", "on")
    assert get_badge(first_paths["status"]) == "tests: unknown"
    assert get_badge(first_paths["status"].replace("status", "names")) == 404
    assert get_badge("/badge/default/status.svg") == 404
    store("badge", "off")
    assert get_badge("status") == 404
    assert get_badge(store.json("badge", "on")["status"]) == "tests: unknown"
    assert get_badge("status") == 404


def test_coverage_badge_matches_report_and_is_escaped(store, get_badge):
    for cycle, covered, expected_text in [("unit", 1, "<0.1%"), ("e2e", 4000, "50%")]:
        lines = "".join(f"DA:{line + 1},{int(line < covered)}\n" for line in range(4000))
        (store.directory / "lcov.info").write_text(f"SF:a.c\n{lines}end_of_record\n")
        store.record_run(PASSING_TESTS, cycle=cycle, coverage="lcov.info")
        assert get_badge("coverage") == f"coverage: {expected_text}"
