"""Tests `testscope run` and its retries on the real pytest."""

import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import EXECUTABLE, make_clean_environment, run_testscope
from runner_contract import (
    AWKWARD_TITLES,
    RunnerProject,
    check_flakes_end_green,
    check_hidden_bug_is_found,
    run_project,
)
from upload_helpers import fetch_run, fetch_run_results, ingest_reports, make_counts, write_file

PYTEST = [sys.executable, "-B", "-m", "pytest", "--disable-plugin-autoload"]
CONTRACT_MODULE = """import os, signal


def execute(key):
    with open(os.environ["CONTRACT_LOG"], "a+") as log:
        log.write(key + "\\n")
        log.seek(0)
        count = log.read().split().count(key)
    failures = os.environ["CONTRACT_FAILURES"]
    if f"[{key}:crash]" in failures and count == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    if f"[{key}]" in failures or f"[{key}:{count}]" in failures:
        raise RuntimeError(f"contract failure <{key}>")
"""
TITLES = [*AWKWARD_TITLES, "fe80::1", "twin", "twin"]
CONTRACT_SUITE = f"""import pytest
from contract import execute


def test_first():
    execute("first")


class TestCart:
    def test_flake(self):
        execute("flake")


@pytest.mark.parametrize("index", range({len(TITLES)}), ids={TITLES!r})
def test_title(index):
    execute(f"awkward{{index}}")


@pytest.mark.parametrize("index", [0], ids=["has two"])
def test_title_decoy(index):
    execute("decoy")


def test_bug():
    execute("bug")
"""
LEAKING_SUITE = """from contract import execute

users = []


def test_login():
    execute("login")
    users.append("ada")


def test_checkout():
    execute("checkout")
    assert not users
"""


@pytest.fixture
def project(tmp_path):
    directory = tmp_path / "project"
    write_file(directory / "contract.py", CONTRACT_MODULE)
    write_file(directory / "tests" / "test_shop.py", CONTRACT_SUITE)
    awkward_keys = [f"awkward{index}" for index in range(len(TITLES))]
    awkward_keys.pop(-2)  # The first twin passes.
    return RunnerProject(directory, PYTEST, awkward_keys, ["decoy"])


def write_suite(project, text):
    write_file(project.directory / "tests" / "test_shop.py", text)


def get_failure_kinds(run):
    return [finding["kind"] for finding in run.gate["problems"] + run.gate["failures"]]


def test_flakes_end_green_and_own_report_is_kept(server, project):
    project.command = ["env", "LABEL=a", *PYTEST, "--junitxml=junit.xml"]
    run = check_flakes_end_green(server, project)
    assert run.receipt["counts"] == make_counts(passed=4, flaky=len(TITLES))
    report = (project.directory / "junit.xml").read_text()
    assert f'failures="{len(TITLES)}"' in report


@pytest.mark.parametrize("crashes", [False, True])
def test_hidden_bug_is_found(server, project, crashes):
    write_file(project.directory / "pytest.ini", "[pytest]\naddopts = -x\n")
    run = check_hidden_bug_is_found(server, project, crashes=crashes)
    assert run.receipt["counts"] == make_counts(passed=len(TITLES) + 2, failed=1, flaky=1)
    assert get_failure_kinds(run) == ["new"]


def test_xdist_with_crash_and_fail_fast(server, project):
    command = [*PYTEST, "-p", "xdist", "-n", "1", "-x"]
    run = run_project(server, project, ["flake:crash"], "--retries", "1", command=command)
    assert run.exit_code == 0, run.stderr
    assert run.receipt["counts"] == make_counts(passed=len(TITLES) + 3, flaky=1)


def test_runner_retries_and_own_retries_are_attempts_of_one_test(server, project):
    command = [*PYTEST, "-p", "rerunfailures", "--reruns", "1"]
    failures = ["flake:1", "flake:2", "bug:1"]
    run = run_project(server, project, failures, "--retries", "auto", command=command)
    assert run.exit_code == 0, run.stderr
    assert run.get_attempt_verdicts("flake") == ["failed", "failed", "passed"]
    assert run.get_attempt_verdicts("bug") == ["failed", "passed"]


def test_leaked_state_stays_red(server, project):
    write_suite(project, LEAKING_SUITE)
    run = run_project(server, project, [], "--retries", "auto")
    assert run.exit_code == 1
    assert "testscope diagnose tests/test_shop.py::test_checkout -- " in run.stderr
    assert run.executed_keys == ["login", "checkout", "checkout", "login", "checkout"]
    [attempts] = [result["attempts"] for result in run.results if "attempts" in result]
    assert [attempt["verdict"] for attempt in attempts] == ["failed", "passed", "failed"]
    assert attempts[-1]["steps"][0]["name"].startswith("Experiment")


@pytest.mark.parametrize("failure", ["flake:1", "flake:crash"])
def test_state_leaked_into_a_test_that_ran_late_stays_red(server, project, failure):
    flake = 'def test_flake():\n    execute("flake")\n\n\n'
    write_suite(project, LEAKING_SUITE.replace("def test_checkout", flake + "def test_checkout"))
    run = run_project(server, project, [failure], "--retries", "auto", command=[*PYTEST, "-x"])
    assert run.exit_code != 0 and "test_checkout is order-dependent" in run.stderr


def test_state_that_a_flaky_test_leaks_when_it_passes_stays_red(server, project):
    write_suite(project, LEAKING_SUITE)
    run = run_project(server, project, ["login:1"], "--retries", "auto")
    assert (run.exit_code, get_failure_kinds(run)) == (1, ["new"])
    assert "test_checkout passed at first, but failed" in run.stderr


@pytest.mark.parametrize(
    ("tests", "failure", "flags"),
    [
        (["xfail", "checkout"], [], []),
        (["xfail", "flake", "checkout"], ["flake:1"], ["-x"]),
        (["flake", "skipped_bug"], ["flake:1"], []),
        (["login", "flake", "second_checkout"], ["flake:1"], []),
        (["login", "crash", "checkout"], ["flake:crash"], ["-p", "xdist", "-n", "1"]),
    ],
    ids=["xfail", "xfail-before-late-test", "skipped-bug", "two-polluters", "xdist-crash"],
)
def test_failure_of_a_normal_run_stays_red(server, project, tests, failure, flags):
    bodies = {
        "xfail": "users.append('ada'); pytest.xfail()",
        "login": "users.append('ada')",
        "flake": "execute('flake'); users.append('bob')",
        "crash": "execute('flake')",
        "checkout": "assert 'ada' not in users",
        "second_checkout": "assert len(users) < 2",
        "skipped_bug": "assert not (users or pytest.skip())",
    }
    functions = "".join(f"def test_{name}():\n    {bodies[name]}\n" for name in tests)
    write_suite(project, f"import pytest\nfrom contract import execute\nusers = []\n{functions}")
    run = run_project(server, project, failure, "--retries", "auto", command=[*PYTEST, *flags])
    [failed_result] = [item for item in run.results if item["verdict"] == "failed"]
    assert run.exit_code == 1 and f"test_{tests[-1]}" in failed_result["name"], run.stderr


def test_state_leaked_by_a_test_that_cannot_be_selected_stays_red(server, project):
    login = '@pytest.mark.parametrize("process_id", [os.getpid()])\ndef test_login(process_id)'
    write_suite(project, "import os, pytest\n" + LEAKING_SUITE.replace("def test_login()", login))
    run = run_project(server, project, [], "--retries", "auto")
    assert run.exit_code == 1 and "test_checkout is order-dependent" in run.stderr


def test_state_leaked_by_importing_a_later_file_stays_red(server, project):
    write_suite(project, "import os\n\ndef test_region():\n    assert 'REGION' not in os.environ\n")
    write_file(project.directory / "tests/test_tax.py", "import os\nos.environ['REGION'] = 'eu'\n")
    run = run_project(server, project, [], "--retries", "auto")
    assert run.exit_code == 1 and "order-dependent" in run.stderr


def test_collection_error_is_not_retried(server, project):
    write_file(project.directory / "tests/test_broken.py", "import missing_module\n")
    command = [*PYTEST, "--continue-on-collection-errors"]
    run = run_project(server, project, ["flake:1"], "--retries", "auto", command=command)
    assert run.exit_code == 1 and run.executed_keys.count("flake") == 1
    assert "missing_module" in run.run["jobs"][0]["errors"][0]["message"]


@pytest.mark.parametrize(
    "statement", ["session.exitstatus = 1", "assert False", "pytest.exit('too low', 1)"]
)
def test_passing_retry_does_not_hide_a_failed_threshold(server, project, statement):
    conftest = f"""import pytest

def pytest_sessionfinish(session):
    if session.testscollected > 5:
        {statement}
"""
    write_file(project.directory / "conftest.py", conftest)
    run = run_project(server, project, ["flake:1"], "--retries", "auto")
    assert (run.exit_code, get_failure_kinds(run)) == (1, ["crash"])


def test_session_that_stops_early_with_code_0_is_red(server, project):
    conftest = """def pytest_runtest_teardown(item):
    item.session.shouldstop = "the time limit has expired"

def pytest_sessionfinish(session):
    session.exitstatus = 0
"""
    write_file(project.directory / "conftest.py", conftest)
    run = run_project(server, project, ["bug"], "--retries", "auto")
    assert (run.exit_code, run.executed_keys) == (1, ["first"])


def test_wrapper_that_replaces_pythonpath_runs_without_the_plugin(server, project):
    script = f'#!/bin/sh\nPYTHONPATH=lib exec {" ".join(PYTEST)} "$@"\n'
    write_file(project.directory / "pytest", script).chmod(0o755)
    run = run_project(server, project, [], command=["./pytest", "--junitxml=junit.xml"])
    assert run.receipt["counts"] == make_counts(passed=len(TITLES) + 4), run.stderr


@pytest.mark.parametrize("secret", ["Zq8x7Lm2Pw4R", "Zq8x7Lm2Pw4R Hn5t9Vc3"])
def test_secret_that_the_command_assigns_is_masked(server, project, secret):
    write_suite(project, "import os\n\ndef test_a():\n    raise OSError(os.environ['API_TOKEN'])\n")
    run = run_project(server, project, [], command=["env", f"API_TOKEN={secret}", *PYTEST])
    assert run.results[0]["message"].endswith("***")
    assert not any(word in json.dumps([run.run, run.results]) for word in secret.split())


def test_retry_that_selects_nothing_is_an_error(server, project):
    suite = """import os, pytest

@pytest.mark.parametrize("process_id", [os.getpid()])
def test_name_changes(process_id):
    assert False
"""
    write_suite(project, suite)
    run = run_project(server, project, [], "--retries", "auto")
    assert run.exit_code == 1 and "the retry has no result" in run.stderr


def test_output_and_identities_equal_those_of_plain_pytest(server, project):
    extra_suite = """import os, sys, pytest

@pytest.fixture
def broken():
    raise OSError("no database")

def test_setup(broken): ...

@pytest.mark.skip(reason="later")
def test_skipped(): ...

def test_environment():
    assert "PYTEST_PLUGINS" not in os.environ and os.environ["PYTHONPATH"] == "lib"

def test_assertion():
    assert 4 == 3
"""
    write_file(project.directory / "tests/unit/test_extra.py", extra_suite)
    write_file(project.directory / "tests/test_absent.py", "__import__('pytest').importorskip('x')")
    project.env = {"PYTHONPATH": "lib"}
    run = run_project(server, project, [])
    variables = {"CONTRACT_LOG": str(project.directory / "log"), "CONTRACT_FAILURES": ""}
    plain = subprocess.run(
        [*PYTEST, "--junitxml=junit.xml"],
        cwd=project.directory,
        env=make_clean_environment(**project.env, **variables),
        capture_output=True,
        text=True,
    )

    def normalize(output):
        return re.sub(r".*generated xml file.*\n|=+ \d+ failed.*\n", "", output)

    assert normalize(run.stderr) == normalize(plain.stdout)
    receipt = ingest_reports(
        server, "junit.xml", "--project", run.receipt["project"], cwd=project.directory
    )

    def summarize(results):
        return sorted((r["test_id"], r["verdict"], r["message"] or "") for r in results)

    assert summarize(run.results) == summarize(fetch_run_results(server, receipt))
    assert run.receipt["counts"] == make_counts(passed=len(TITLES) + 5, failed=2, skipped=2)


@pytest.mark.parametrize("flags", [(), ("--retries", "auto")])
def test_active_reporter_and_own_report_are_not_recorded_twice(server, project, run_pytest, flags):
    write_suite(project, "def test_adds(): ...\n")
    reporter_env = {"TESTSCOPE_SERVER": server.url, "PYTHONPATH": str(run_pytest.site_directory)}
    command = [*PYTEST, "-p", "pytest_testscope", "--junitxml=junit.xml"]
    run_testscope("run", *flags, "--", *command, cwd=project.directory, env=reporter_env)
    [run] = server.get("/api/v1/runs")["items"]
    assert len(server.get(f"/api/v1/runs/{run['id']}")["jobs"]) == 1
    run_pytest(cwd=project.directory, env={"TESTSCOPE_SERVER": server.url})
    [test] = server.get("/api/v1/tests")["items"]
    assert test["runs"] == 2


class History:
    """Runs the project on the default branch and in pull requests, with an embedded store."""

    def __init__(self, project):
        self.project = project
        self.store = ("--data", project.directory.with_name("store"))
        self.number = 0

    def run_job(self, failures, *flags, branch="main"):
        """Returns the process, the gate's findings and the keys of the executed tests."""
        self.number += 1
        log = write_file(self.project.directory.with_name(f"{self.number}.log"), "")
        commit = ("--commit", f"{self.number:07}")
        process = run_testscope(
            *("run", *self.store, *commit, "--branch", branch, *flags, "--", *PYTEST),
            cwd=self.project.directory,
            env={"CONTRACT_LOG": str(log), "CONTRACT_FAILURES": failures},
            check=False,
        )
        gate = run_testscope("gate", *self.store, *commit, "--json", check=False)
        assert process.returncode == gate.returncode, process.stderr + gate.stdout
        findings = json.loads(gate.stdout)
        kinds = [item["kind"] for item in findings["problems"] + findings["failures"]]
        return process, kinds, log.read_text().split()


def make_suite(*keys):
    tests = "".join(f"\ndef test_{key}():\n    execute({key!r})\n" for key in keys)
    return "from contract import execute\n" + tests


def test_known_flake_gets_more_retries_and_cannot_hide_an_added_test(project):
    history = History(project)
    write_suite(project, make_suite("first", "flake"))
    history.run_job("[flake:1]", "--retries", "auto")

    failures = "[flake:1][flake:2][flake:3]"
    process, kinds, keys = history.run_job(failures, "--retries", "auto", branch="a")
    assert (process.returncode, kinds, keys) == (0, [], ["first", *["flake"] * 4])
    for _ in range(14):  # The flake is no longer too frequent for the check for leaked state.
        history.run_job("")
    process, kinds, keys = history.run_job("[flake:1]", "--retries", "auto", branch="a")
    assert (process.returncode, kinds, keys) == (0, [], ["first", *["flake"] * 2, "first", "flake"])
    flags = ("--retries", "auto", "--trust-known-flakes")
    process, kinds, keys = history.run_job("[flake:1]", *flags, branch="a")
    assert (process.returncode, kinds, keys) == (0, [], ["first", "flake", "flake"])

    write_suite(project, make_suite("first", "flake", "added"))
    write_file(project.directory / "pytest.ini", "[pytest]\naddopts = -x\n")
    process, kinds, keys = history.run_job("[flake:1]", branch="b")
    assert (process.returncode, kinds) == (1, ["cut_short", "known_flake"])


def test_repeat_new(project):
    history = History(project)
    write_suite(project, make_suite("old"))
    history.run_job("")
    once_per_process = """
names = set()

class TestRegistry:
    def test_registers(self):
        execute("registers")
        assert "a" not in names
        names.add("a")

    def test_gets_new_instance(self, tmp_path):
        assert not vars(self) and not list(tmp_path.iterdir())
        self.value = (tmp_path / "file").touch()
"""
    write_suite(project, make_suite("old", "added") + once_per_process)
    process, kinds, keys = history.run_job("", "--repeat-new", "2", branch="a")
    assert (process.returncode, kinds) == (0, [])
    assert [keys.count(key) for key in ("old", "added", "registers")] == [1, 3, 5]
    assert "repeating 1 new test in up to 2 fresh processes" in process.stderr

    write_suite(project, make_suite("old", "added"))
    process, kinds, keys = history.run_job("[added:7]", "--repeat-new", "auto", branch="a")
    assert (process.returncode, kinds, keys.count("added")) == (1, ["new_flaky"], 21)


def test_suite_without_tests_is_red_unless_it_is_a_shard(server, project):
    write_suite(project, "")
    conftest = "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"
    write_file(project.directory / "conftest.py", conftest)
    for flags, status in [((), "failed"), (("--shard", "1/1"), "passed")]:
        command = ("run", "--server", server.url, "--json", *flags, "--", *PYTEST)
        process = run_testscope(*command, cwd=project.directory)
        assert fetch_run(server, json.loads(process.stdout))["status"] == status


HANGING_RETRY_SUITE = """import os, pathlib, time

def test_hangs_on_retry():
    marker = pathlib.Path("first")
    if marker.exists():
        pathlib.Path("retry.tmp").write_text(str(os.getpid()))
        os.rename("retry.tmp", "retry")
        time.sleep(120)
    marker.touch()
    assert False
"""


def test_retry_timeout_keeps_the_failure(server, project):
    write_suite(project, HANGING_RETRY_SUITE)
    run = run_project(server, project, [], "--retries", "auto", "--retry-timeout", "300ms")
    assert run.exit_code == 1 and "--retry-timeout expired" in run.stderr
    assert len(run.results[0]["attempts"]) == 1


def test_signal_during_retry_cancels_job_and_cleans_up(server, project, tmp_path):
    write_suite(project, HANGING_RETRY_SUITE)
    (scratch := tmp_path / "scratch").mkdir()
    command = [EXECUTABLE, "run", "--server", server.url, "--retries", "auto", "--", *PYTEST]
    env = make_clean_environment(TMPDIR=str(scratch))
    with subprocess.Popen(command, cwd=project.directory, env=env) as process:
        while not (project.directory / "retry").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 1
    assert not (Path("/proc") / (project.directory / "retry").read_text()).exists()
    assert list(scratch.glob("testscope-*")) == []
    assert server.get("/api/v1/runs")["items"][0]["status"] != "passed"
