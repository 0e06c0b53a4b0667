"""Tests `testscope run` with the real `go test`."""

import re
import subprocess
from dataclasses import replace

import pytest
from adapter_projects import check_reports_match_run, copy_adapter_project
from harness import make_clean_environment, run_testscope
from runner_contract import (
    RunnerProject,
    check_flakes_end_green,
    check_hidden_bug_is_found,
    run_project,
)
from upload_helpers import write_file

RETRIES = ("--retries", "auto")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return RunnerProject(
        copy_adapter_project(tmp_path_factory, "go"),
        ["go", "test", "-p=1", "./..."],
        awkward_keys=["unicode", "title0", "title1", "title2", "title3"],
        decoy_keys=["prefix", "namesake"],
        isolated_keys=["namesake"],
        env={"GOFLAGS": "-count=1"},
    )


def test_flakes_end_green_and_the_users_files_are_unchanged(server, project):
    command = ["go", "test", "-p", "1", "-coverprofile", "cover.out", "./..."]
    run = check_flakes_end_green(server, replace(project, command=command))
    assert (project.directory / "cover.out").read_text().count("contract.go") > 0
    with open(project.directory / "go.json", "w") as file:
        subprocess.run(["go", "test", "-json", "./..."], cwd=project.directory, stdout=file)
    check_reports_match_run(server, project, run, "go.json")


@pytest.mark.parametrize("crashes", [False, True], ids=["fail-fast", "panic"])
def test_hidden_bug_is_found(server, project, crashes):
    command = [*project.command, *([] if crashes else ["-failfast"])]
    check_hidden_bug_is_found(server, project, command, crashes)


def test_paused_test_runs_after_a_panic(server, project):
    run = run_project(server, project, ["namesake:crash", "parallel"], *RETRIES)
    assert run.exit_code != 0
    assert run.get_attempt_verdicts("parallel") == ["failed"] * 3


PARALLEL_VICTIM_SUITE = """package shop

import "testing"

var signedIn bool

func TestCheckout(t *testing.T) {
	t.Parallel()
	if signedIn {
		t.Fatal("a user is signed in")
	}
}

func TestLogin(t *testing.T) { signedIn = true }
"""


def test_state_leaked_into_a_parallel_test_by_a_later_test_stays_red(server, tmp_path):
    write_file(tmp_path / "shop/go.mod", "module example.com/shop\n")
    write_file(tmp_path / "shop/shop_test.go", PARALLEL_VICTIM_SUITE)
    project = RunnerProject(tmp_path / "shop", ["go", "test", "-vet=off"], awkward_keys=[])
    run = run_project(server, project, [], *RETRIES)
    assert run.exit_code == 1 and "TestCheckout is order-dependent" in run.stderr


@pytest.mark.parametrize(("failures", "exit_code"), [([], 0), (["leak"], 1)])
def test_check_in_test_main_runs_after_a_flake(server, project, failures, exit_code):
    run = run_project(server, project, ["namesake:1", *failures], *RETRIES)
    assert run.get_attempt_verdicts("namesake") == ["failed", "passed"]
    assert run.exit_code == exit_code, run.stderr


def test_check_in_test_main_runs_after_a_flake_that_fail_fast_delayed(server, project):
    failures = ["flake:1", "namesake:1", "leak"]
    run = run_project(server, project, failures, *RETRIES, command=[*project.command, "-failfast"])
    assert run.exit_code == 1
    assert "a connection was leaked" in run.stderr


def test_retry_keeps_the_selection_of_subtests(server, project):
    command = ["go", "test", "./cart", "-run", "Titles/spaces"]
    run = run_project(server, project, ["title0:1", "title1"], *RETRIES, command=command)
    assert (run.exit_code, set(run.executed_keys)) == (0, {"title0"}), run.stderr


def test_vet_failure_is_not_retried(server, project):
    path = project.directory / "price" / "format.go"
    path.write_text('package price\nimport "fmt"\nfunc f() { fmt.Printf("%d", "x") }\n')
    try:
        run = run_project(server, project, ["flake:1"], *RETRIES)
    finally:
        path.unlink()
    assert (run.exit_code, run.executed_keys.count("flake")) == (1, 1)


@pytest.mark.parametrize("arguments", [["./..."], ["-v", "./..."], ["-C", "cart"]], ids=" ".join)
def test_output_is_that_of_the_plain_command(tmp_path, project, arguments):
    command = ["go", "test", *arguments, "-count=1"]
    variables = {"CONTRACT_LOG": "/dev/null", "CONTRACT_FAILURES": "[flake][title1][title3]"}
    expected = subprocess.run(
        command,
        cwd=project.directory,
        env=make_clean_environment(**variables),
        capture_output=True,
        text=True,
    )
    actual = run_testscope(
        "run", "--data", tmp_path, "--", *command, cwd=project.directory, env=variables, check=False
    )
    duration = re.compile(r"\d+\.\d+s")
    assert duration.sub("", actual.stdout) == duration.sub("", expected.stdout)
    assert actual.returncode == expected.returncode == 1


def test_selection_beyond_the_argument_limit_runs(server, project):
    names = [f"Test{index:0500}" for index in range(300)]
    path = project.directory / "cart" / "many_test.go"
    path.write_text(
        'package cart\nimport "testing"\n'
        + "".join(f"func {name}(t *testing.T) {{}}\n" for name in names)
    )
    try:
        command = ["go", "test", "-failfast", "./cart"]
        run = run_project(server, project, ["bug:1"], *RETRIES, command=command)
    finally:
        path.unlink()
    assert (run.exit_code, run.receipt["counts"]["passed"]) == (0, 308), run.stderr
