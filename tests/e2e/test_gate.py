import json
import re
import sys

import pytest
from harness import Server, run_testscope
from junit_store import Store, make_junit_xml

COMMIT = "c0ffee" + "1" * 34
PULL_REQUEST = {
    "commit": COMMIT,
    "branch": "topic",
    "base_branch": "main",
    "pr": 7,
    "run_id": "900",
}
PASSING_TESTS = {"pays": "pass", "ships": "pass"}
# This report uses Playwright's JUnit format, which produces one lane per browser.
BROWSER_REPORT = """<testsuites id="" name="" skipped="0">
<testsuite name="a.spec.ts" hostname="chromium">
<testcase name="pays" classname="a.spec.ts"/></testsuite>
<testsuite name="a.spec.ts" hostname="firefox">
<testcase name="pays" classname="a.spec.ts"/></testsuite>
</testsuites>"""


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    store.record_run(PASSING_TESTS)
    return store


def run_gate(store, *flags, commit=COMMIT):
    """Runs the gate and returns its exit code and the kinds of all problems and failures."""
    process_result = store("gate", "--commit", commit, "--json", *flags, check=False)
    gate = json.loads(process_result.stdout)
    return process_result.returncode, [item["kind"] for item in gate["problems"] + gate["failures"]]


def test_missing_results_block_gate(store):
    assert run_gate(store) == (1, ["no_results"])
    assert run_gate(store, "--project", "unheard-of") == (1, ["no_results"])
    store.record_run({"pays": "skip"}, **PULL_REQUEST)
    assert run_gate(store) == (1, ["no_results"])


def test_abbreviated_commit_is_accepted_and_listed_cycles_are_required(store):
    store.record_run(PASSING_TESTS, **PULL_REQUEST)
    assert run_gate(store, commit=COMMIT[:7].upper()) == (0, [])
    assert run_gate(store, "--cycle", "default", "--cycle", "e2e") == (1, ["no_results"])


@pytest.mark.parametrize("run_id", ["900", ""])
def test_missing_shard_blocks(store, run_id):
    store.record_run({"pays": "pass"}, **PULL_REQUEST | {"run_id": run_id}, shard="1/2")
    assert run_gate(store) == (1, ["missing_shard"])
    store.record_run({"ships": "pass"}, **PULL_REQUEST | {"run_id": run_id}, shard="2/2")
    assert run_gate(store) == (0, [])


@pytest.mark.parametrize(
    ("first_shard_tests", "expected_result"),
    [({"pays": "pass"}, (1, ["cut_short"])), (PASSING_TESTS, (0, []))],
)
@pytest.mark.parametrize(
    "base_shards",
    [[{"pays": "pass"}, {"ships": "pass"}], [PASSING_TESTS, {}], []],
    ids=["had tests", "was empty", "did not exist"],
)
def test_empty_shard_blocks_unless_other_shards_ran_all_tests(
    store, base_shards, first_shard_tests, expected_result
):
    for index, tests in enumerate(base_shards, 1):
        store.record_run(tests, commit="b" * 40, run_id="800", shard=f"{index}/2", exit_code=0)
    store.record_run(first_shard_tests, **PULL_REQUEST, shard="1/2")
    store.record_run({}, **PULL_REQUEST, shard="2/2", exit_code=0)
    assert run_gate(store) == expected_result


def test_lane_with_framework_does_not_replace_lane_that_runs_beside_it(store):
    for number in range(1, 5):
        base = {"commit": f"{number}b" * 20, "run_id": number}
        store.record_run(PASSING_TESTS, **base)
        store.record_run({"builds": "pass"}, **base, env="framework=net10.0")
    store.record_run({"builds": "pass"}, **PULL_REQUEST, env="framework=net10.0")
    assert run_gate(store) == (1, ["missing_environment"])


def test_crash_blocks_until_its_job_is_rerun(store):
    store.record_run(PASSING_TESTS, **PULL_REQUEST, exit_code=3)
    assert run_gate(store) == (1, ["crash"])
    store.record_run(PASSING_TESTS, **PULL_REQUEST, attempt=2)
    assert run_gate(store) == (0, [])


def test_crash_without_results_is_cleared_by_rerun_of_same_stage(store):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in PULL_REQUEST.items()]
    store("ingest", "missing.xml", "--exit-code", 1, "--stage", "e2e", *flags)
    (store.directory / "e2e.xml").write_text(BROWSER_REPORT)
    store("ingest", "e2e.xml", "--attempt", 2, "--stage", "other", *flags)
    assert run_gate(store) == (1, ["crash"])
    store("ingest", "e2e.xml", "--attempt", 2, "--stage", "e2e", *flags)
    assert run_gate(store) == (0, [])


def test_rerun_supplies_missing_shard_across_lanes(store):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in PULL_REQUEST.items()]
    (store.directory / "1.xml").write_text(BROWSER_REPORT)
    (store.directory / "2.xml").write_text(BROWSER_REPORT.replace("chromium", "webkit"))
    store("ingest", "1.xml", "--shard", "1/2", *flags)
    assert run_gate(store) == (1, ["missing_shard"] * 2)
    store("ingest", "2.xml", "--shard", "2/2", "--attempt", 2, *flags)
    assert run_gate(store) == (0, [])


def test_rerun_of_one_matrix_job_does_not_clear_other_crash(store):
    store.record_run({"pays": "wrong"}, **PULL_REQUEST)
    store.record_run({"ships": "pass"}, **PULL_REQUEST, exit_code=137)
    store.record_run({"pays": "wrong"}, **PULL_REQUEST, attempt=2)
    store.record_run({"pays": "pass"}, **PULL_REQUEST, attempt=3)
    assert run_gate(store) == (1, ["crash", "passed_on_rerun"])
    store.record_run({"ships": "pass"}, **PULL_REQUEST, attempt=4)
    assert run_gate(store) == (0, ["passed_on_rerun"])


def test_rerun_of_failed_tests_does_not_clear_crash(store):
    store.record_run(PASSING_TESTS | {"pays": "wrong"}, **PULL_REQUEST, exit_code=139)
    store.record_run({"pays": "pass"}, **PULL_REQUEST, attempt=2)
    assert run_gate(store) == (1, ["crash", "passed_on_rerun"])


@pytest.mark.parametrize("later_results", [{"pays": "skip"}, {}])
def test_failure_is_new_if_base_skipped_or_removed_test(store, later_results):
    store.record_run(PASSING_TESTS | {"pays": "wrong"})
    store.record_run({"ships": "pass"}, partial="true")
    store.record_run(
        PASSING_TESTS | {"pays": "wrong"}, **PULL_REQUEST | {"commit": "e" * 40, "run_id": "899"}
    )
    assert run_gate(store, commit="e" * 40) == (0, ["broken_on_base"])
    store.record_run({"ships": "pass"} | later_results)
    store.record_run(PASSING_TESTS | {"pays": "wrong"}, **PULL_REQUEST)
    assert run_gate(store) == (1, ["new"])


def test_killed_job_blocks_despite_preexisting_failure(store):
    store.record_run(PASSING_TESTS | {"pays": "wrong"})
    store.record_run(PASSING_TESTS | {"pays": "wrong"}, **PULL_REQUEST, exit_code=137)
    assert run_gate(store) == (1, ["crash", "broken_on_base"])


def test_only_rerun_of_same_stage_clears_failure(store):
    store.record_run({"pays": "wrong"}, **PULL_REQUEST, stage="linux")
    store.record_run({"pays": "pass"}, **PULL_REQUEST | {"run_id": "901"}, stage="linux")
    store.record_run({"pays": "pass"}, **PULL_REQUEST, stage="mac", attempt=2)
    assert run_gate(store) == (1, ["new"])
    store.record_run({"pays": "pass"}, **PULL_REQUEST, stage="linux", attempt=3)
    assert run_gate(store) == (0, ["passed_on_rerun"])


def test_broken_on_base_uses_latest_result_in_same_lane(store):
    store.record_run(PASSING_TESTS | {"pays": "wrong", "ships": "wrong"})
    store.record_run(PASSING_TESTS | {"pays": "wrong"})
    store.record_run(PASSING_TESTS | {"pays": "wrong"}, **PULL_REQUEST)
    assert run_gate(store) == (0, ["broken_on_base"])
    store.record_run({"pays": "wrong"}, **PULL_REQUEST, env="os=mac")
    store.record_run({"ships": "wrong"}, **PULL_REQUEST, stage="more")
    assert run_gate(store) == (1, ["new", "new", "broken_on_base"])


def test_base_commit_is_not_compared_with_later_commits(store):
    store.record_run(PASSING_TESTS | {"pays": "wrong"}, commit=COMMIT)
    store.record_run(PASSING_TESTS | {"pays": "wrong"})
    assert run_gate(store) == (1, ["new"])


def test_flake_evidence_excludes_current_pull_request(store):
    store.record_run(
        PASSING_TESTS | {"pays": "retry"}, **PULL_REQUEST | {"commit": "e" * 40, "run_id": "899"}
    )
    store.record_run(PASSING_TESTS | {"pays": "timed out"}, **PULL_REQUEST)
    assert run_gate(store) == (1, ["new"])
    store.record_run(PASSING_TESTS | {"pays": "retry"}, branch="other", pr=8, base_branch="main")
    assert run_gate(store) == (1, ["new"])
    store.record_run(PASSING_TESTS | {"pays": "retry"}, branch="third", pr=9, base_branch="main")
    assert run_gate(store) == (0, ["known_flake"])


def test_repeated_failure_of_rarely_flaky_test_is_new(store):
    for outcome in ["retry"] + ["pass"] * 15:
        store.record_run(PASSING_TESTS | {"pays": outcome})
    store.record_run(PASSING_TESTS | {"pays": "timed out"}, **PULL_REQUEST)
    assert run_gate(store) == (0, ["known_flake"])
    for attempt in range(2, 7):
        store.record_run(PASSING_TESTS | {"pays": "timed out"}, **PULL_REQUEST, attempt=attempt)
    assert run_gate(store) == (1, ["new"])


def test_quarantine_applies_to_existing_runs(store):
    store.record_run(PASSING_TESTS | {"pays": "wrong"}, **PULL_REQUEST)
    store("quarantine", "add", "pays", "--reason", "sandbox is down")
    assert run_gate(store) == (0, ["quarantined"])


def test_failure_fixed_later_on_base_is_broken_on_base(store):
    store.record_run(PASSING_TESTS | {"pays": "wrong"})
    store.record_run(PASSING_TESTS | {"pays": "wrong"}, **PULL_REQUEST)
    store.record_run(PASSING_TESTS)
    assert run_gate(store) == (0, ["broken_on_base"])


@pytest.mark.parametrize("base", ["release", "origin/release", "refs/remotes/origin/release"])
def test_custom_base_uses_own_failures_and_default_branch_flakes(store, base):
    for outcome in ["late", "pass"] * 3:
        store.record_run(PASSING_TESTS | {"ships": outcome}, pr=1, branch="old", base_branch="main")
        store.record_run(PASSING_TESTS | {"ships": outcome})
    store.record_run(PASSING_TESTS | {"pays": "wrong"}, branch="release")
    store.record_run({"pays": "wrong", "ships": "late"}, **PULL_REQUEST)
    assert run_gate(store) == (1, ["new", "known_flake"])
    assert run_gate(store, "--base-branch", base) == (0, ["broken_on_base", "known_flake"])


@pytest.mark.parametrize(
    ("arguments", "exit_code", "other_test_count", "expected"),
    [
        ([], 1, 30, (0, ["known_flake"])),
        (["--maxfail=5"], 1, 30, (0, ["known_flake"])),
        (["--maxfail=1"], 1, 30, (1, ["cut_short", "known_flake"])),
        ([], 3, 30, (1, ["cut_short", "known_flake"])),
        ([], 1, 5, (1, ["cut_short", "known_flake"])),
    ],
)
def test_known_flake_does_not_unblock_incomplete_run(
    store, arguments, exit_code, other_test_count, expected
):
    store.record_run({f"case {n}": "pass" for n in range(30)} | {"pays": "retry"})
    report = make_junit_xml(
        {f"case {n}": "pass" for n in range(other_test_count)} | {"pays": "timed out"}
    )
    (store.directory / "made").write_text(report)
    command = ["sh", "-c", f"cp made junit.xml; exit {exit_code}", "runner", *arguments]
    flags = ["--data", store.data, "--commit", COMMIT, "--branch", "topic", "--pr", 7]
    run_testscope("run", *flags, "--", *command, cwd=store.directory, check=False)
    assert run_gate(store) == expected


def test_remote_gate_matches_local_verdict_and_adds_links(store):
    store.record_run(PASSING_TESTS | {"pays": "wrong"}, **PULL_REQUEST)
    local_output = store("gate", "--commit", COMMIT, check=False).stdout
    token = store.json("token", "create", "--project", "default")["token"]
    with Server(store.data, env={"TESTSCOPE_PUBLIC_URL": "https://tests.example"}) as server:
        flags = ["--server", server.url, "--token", token]
        remote_result = run_testscope("gate", "--commit", COMMIT, *flags, check=False)
    link = r"[run \1](<https://tests.example/runs/\1?project=default>)"
    expected = re.sub(r"run (\d)", link, f"{local_output}\nRuns: run 2\n")
    assert (remote_result.returncode, remote_result.stdout) == (1, expected)


SUITE = {
    "test_flaky.py": """
import os, pytest
tries = []
@pytest.mark.flaky(reruns=1)
def test_search():
    tries.append(1)
    assert len(tries) > int(os.environ["FAILING_ATTEMPTS"]), "index not ready"
""",
    "test_price.py": """
import os
def test_total():
    assert 2 + 2 == int(os.environ["TOTAL"])
""",
}


def test_gate_classifies_failures_of_sharded_pytest_suite(tmp_path):
    store = Store(tmp_path)
    for name, source in SUITE.items():
        (tmp_path / name).write_text(source)

    def run_ci_pipeline(commit, *flags, failing_attempts, total, attempt=1, shards=("2/2", "1/2")):
        for shard in shards:
            files = store("split", "--shard", shard, "--run-id", commit, *SUITE).stdout.split()
            job = [f"--commit={commit * 40}", f"--run-id={commit}", f"--attempt={attempt}"]
            run_testscope(
                *("run", "--data", store.data, "--shard", shard, *job, *flags, "--"),
                *(sys.executable, "-m", "pytest", "--junitxml=junit.xml", *files),
                cwd=tmp_path,
                env={"FAILING_ATTEMPTS": str(failing_attempts), "TOTAL": str(total)},
                check=False,
            )
        return store("gate", "--commit", commit * 40, "--base-branch", "main", check=False)

    run_ci_pipeline("a", "--branch", "main", failing_attempts=2, total=4)
    assert (
        run_ci_pipeline("a", "--branch", "main", failing_attempts=0, total=4, attempt=2).returncode
        == 0
    )
    flaky_result = run_ci_pipeline("b", "--branch", "one", "--pr", "1", failing_attempts=2, total=4)
    assert (
        flaky_result.returncode == 0
        and "Known flakes" in flaky_result.stdout
        and "test_search" in flaky_result.stdout
    )
    # The two shard orders ensure that one pipeline runs a passing shard after a failing shard.
    broken_result = run_ci_pipeline(
        "c", "--branch", "two", "--pr", "2", failing_attempts=0, total=5
    )
    assert (
        run_ci_pipeline(
            "d", "--branch", "three", failing_attempts=0, total=5, shards=("1/2", "2/2")
        ).returncode
        == 1
    )
    assert (
        broken_result.returncode == 1
        and "New failures" in broken_result.stdout
        and "test_total" in broken_result.stdout
    )
