"""Tests `testscope run` with a real GoogleTest executable and the real CTest."""

from dataclasses import replace

import pytest
from adapter_projects import (
    check_later_polluter_is_found,
    check_reports_match_run,
    copy_adapter_project,
)
from runner_contract import (
    AWKWARD_TITLES,
    RunnerProject,
    check_flakes_end_green,
    check_hidden_bug_is_found,
    run_project,
)
from suites import run_command

RETRIES = ("--retries", "auto")


@pytest.fixture(scope="module")
def googletest(tmp_path_factory):
    directory = copy_adapter_project(tmp_path_factory, "cpp")
    compiler = ("g++", "-std=c++23", "cart_test.cc", "-lgtest")
    run_command(*compiler, "-o", "cart_test", cwd=directory)
    return RunnerProject(directory, ["./cart_test"], awkward_keys=["unicode", "same", "first"])


@pytest.fixture(scope="module")
def ctest(tmp_path_factory):
    directory = copy_adapter_project(tmp_path_factory, "ctest")
    awkward_tests = {f"title{index}": title for index, title in enumerate(AWKWARD_TITLES)}
    tests = {"flake": "adds", **awkward_tests, "prefix": "adds twice", "bug": "has bug"}
    (directory / "build").mkdir()
    (directory / "build" / "CTestTestfile.cmake").write_text(
        "".join(
            f'add_test([==[{title}]==] sh "{directory}/run_test.sh" {key})\n'
            for key, title in tests.items()
        )
    )
    return RunnerProject(
        directory, ["ctest", "--test-dir", "build"], list(awkward_tests), decoy_keys=["prefix"]
    )


def test_googletest_flakes_end_green_and_the_users_report_is_unchanged(server, googletest):
    flaky_keys = ["flake", *googletest.awkward_keys]
    command = ["./cart_test", "--gtest_output=xml:report.xml"]
    failures = [f"{key}:1" for key in flaky_keys]
    run = run_project(server, googletest, failures, *RETRIES, command=command)
    assert run.exit_code == 0, run.stderr
    assert [run.get_attempt_verdicts(key) for key in flaky_keys] == [["failed", "passed"]] * 4
    # The other tests run in the check for leaked state, and for those of a custom main function.
    other_keys = ["prefix", "namesake", "bug"]
    assert run.executed_keys[:11] == flaky_keys + other_keys + flaky_keys
    assert [run.executed_keys.count(key) for key in other_keys] == [3, 3, 3]
    assert check_reports_match_run(server, googletest, run, "report.xml")["failed"] == 4


def test_googletest_finds_a_bug_behind_fail_fast(server, googletest):
    command = ["./cart_test", "--gtest_fail_fast", "--gtest_filter=-*DISABLED*"]
    check_hidden_bug_is_found(server, googletest, command)


def test_googletest_finds_a_bug_behind_a_segmentation_fault(server, googletest):
    run = check_hidden_bug_is_found(server, googletest, crashes=True)
    assert "disabled" not in run.executed_keys


def test_googletest_crash_that_does_not_recur_ends_green(server, googletest):
    run = run_project(server, googletest, ["same:crash"], *RETRIES)
    assert (run.exit_code, run.receipt["counts"]["flaky"]) == (0, 1), run.stderr


@pytest.mark.parametrize("failure", ["teardown", "leak"])
def test_googletest_flake_does_not_hide_a_failure_outside_of_tests(server, googletest, failure):
    assert run_project(server, googletest, ["flake:1", failure], *RETRIES).exit_code == 1


def test_googletest_polluter_is_found(tmp_path, googletest):
    check_later_polluter_is_found(googletest, tmp_path, "Cart.Adds", "Same.Same")


def test_ctest_flakes_end_green_and_the_users_report_is_unchanged(server, ctest):
    project = replace(ctest, command=[*ctest.command, "--output-junit", "junit.xml"])
    run = check_flakes_end_green(server, project)
    assert check_reports_match_run(server, ctest, run, "build/junit.xml")["failed"] == 7
    assert "adds" in (ctest.directory / "build/Testing/Temporary/LastTestsFailed.log").read_text()


def test_ctest_finds_a_bug_behind_stop_on_failure(server, ctest):
    check_hidden_bug_is_found(server, ctest, [*ctest.command, "--stop-on-failure"])


def test_ctest_retry_does_not_clear_a_data_race(server, ctest):
    run = run_project(server, ctest, ["flake:race:1"], *RETRIES)
    assert run.exit_code != 0
    assert "ThreadSanitizer" in str(run.run["jobs"][0]["errors"])
