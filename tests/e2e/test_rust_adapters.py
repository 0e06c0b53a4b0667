"""Tests `testscope run` with the real `cargo test` and nextest."""

import shutil
from dataclasses import replace

import pytest
from adapter_projects import (
    check_later_polluter_is_found,
    check_reports_match_run,
    copy_adapter_project,
)
from runner_contract import (
    RunnerProject,
    check_flakes_end_green,
    check_hidden_bug_is_found,
    run_project,
)

RETRIES = ("--retries", "auto")


@pytest.fixture(scope="module")
def cargo(tmp_path_factory):
    return RunnerProject(
        copy_adapter_project(tmp_path_factory, "rust"),
        ["cargo", "test", "--offline", "--tests"],
        awkward_keys=["unicode", "nested"],
        decoy_keys=["prefix", "namesake"],
        isolated_keys=["namesake", "bug"],
        env={"RUST_TEST_THREADS": "1", "NEXTEST_TEST_THREADS": "1"},
    )


@pytest.fixture
def nextest(cargo):
    if not shutil.which("cargo-nextest"):
        pytest.skip("cargo-nextest is not installed")
    return replace(cargo, command=["cargo", "nextest", "run", "--offline"])


def test_cargo_flakes_end_green(server, cargo):
    command = ["cargo", "test", "--offline", "--no-fail-fast"]
    project = replace(
        cargo,
        command=command,
        awkward_keys=["unicode", "nested", "doc2"],
        inseparable_keys=["doc1"],
    )
    check_flakes_end_green(server, project)


@pytest.mark.parametrize("crashes", [False, True], ids=["fail-fast", "abort"])
def test_cargo_finds_a_hidden_bug(server, cargo, crashes):
    check_hidden_bug_is_found(server, cargo, crashes=crashes)


@pytest.mark.parametrize(("failures", "is_green"), [([], True), (["script"], False)])
def test_cargo_runs_a_custom_harness_that_a_flake_prevented(server, cargo, failures, is_green):
    run = run_project(server, cargo, ["namesake:1", *failures], *RETRIES)
    assert run.executed_keys.count("script") == 1
    assert (run.exit_code == 0) == is_green, run.stderr


def test_cargo_build_error_is_not_retried(server, cargo):
    command = [*cargo.command, "--features", "build-error"]
    run = run_project(server, cargo, [], *RETRIES, command=command)
    assert (run.exit_code, run.stderr.count("Compiling shop-cart")) == (101, 1)


def test_cargo_polluter_is_found(tmp_path, cargo):
    project = replace(cargo, command=["cargo", "test", "--offline", "--lib"])
    check_later_polluter_is_found(project, tmp_path, "adds", "größe")


def test_nextest_flakes_end_green_and_the_users_report_is_unchanged(server, nextest):
    project = replace(nextest, command=[*nextest.command, "--no-fail-fast", "--profile", "ci"])
    run = check_flakes_end_green(server, project)
    assert (
        check_reports_match_run(server, project, run, "target/nextest/ci/junit.xml")["failed"] == 3
    )


@pytest.mark.parametrize("crashes", [False, True], ids=["fail-fast", "abort"])
def test_nextest_finds_a_hidden_bug(server, nextest, crashes):
    check_hidden_bug_is_found(server, nextest, crashes=crashes)
