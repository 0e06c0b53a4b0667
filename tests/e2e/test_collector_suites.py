"""Tests that Tracelet suites produce the same verdicts with and without --full-wait."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from collector_harness import build_collector_for_config, extract_verdicts, run_collector_tests

# This maps each suite and broken config to the 1-based indexes of the tests that must fail.
EXPECTED_FAILURES = {
    "01": {"allowlist-password": [1], "email-mask-removed": [2]},
    "02": {
        "globex-routed-to-acme": [2],
        "no-default-route": [3, 4],
        "alert-filter-inverted": [1, 5],
    },
    "03": {
        "errors-policy-removed": [1],
        "latency-threshold-raised": [2],
        "probe-user-agent-rule-removed": [6],
        "baseline-always-sample": [4],
    },
    "04": {
        "processor-order-swapped": [1, 2],
        "user-id-kept": [1],
        "filter-regex-typo": [4, 5],
        "resource-insert-not-upsert": [3],
    },
    "05": {
        "delete-before-json-parse": [1, 6],
        "token-pattern-dropped": [1, 2],
        "hash-removed": [3, 4],
        "debug-filter-not-in-pipeline": [5],
    },
}


@pytest.mark.parametrize("suite_number", EXPECTED_FAILURES)
def test_suite_passes_and_detects_broken_configs(corpus, tmp_path, suite_number):
    [suite] = (corpus / "collector-suites").glob(f"{suite_number}-*")
    binary = build_collector_for_config(suite / "collector.yaml")
    assert len(list((suite / "regressions").iterdir())) == len(EXPECTED_FAILURES[suite_number])

    def check_config(broken_config):
        directory = suite
        if broken_config:
            directory = tmp_path / broken_config
            directory.mkdir()
            (directory / "fixtures").symlink_to(suite / "fixtures")
            shutil.copy(suite / "otel-test.yaml", directory)
            shutil.copy(
                suite / f"regressions/{broken_config}.collector.yaml", directory / "collector.yaml"
            )
        default_report = run_collector_tests(cwd=directory, binary=binary)
        full_wait_report = run_collector_tests(
            "--full-wait", "--jobs", 6, cwd=directory, binary=binary
        )
        assert extract_verdicts(default_report) == extract_verdicts(full_wait_report), broken_config
        assert default_report["exit_code"] == (1 if broken_config else 0), broken_config
        assert {test["window_ms"] for test in default_report["tests"]} == {0}
        for failing in EXPECTED_FAILURES[suite_number].get(broken_config, []):
            assert default_report["tests"][failing - 1]["status"] == "failed", (
                broken_config,
                failing,
            )

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(check_config, [None, *EXPECTED_FAILURES[suite_number]]))
