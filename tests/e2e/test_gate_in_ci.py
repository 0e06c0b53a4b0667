"""Tests the gate's annotations, and `gate` and `split` without access to the history."""

import json
import socket

import pytest
from harness import Server, run_testscope
from junit_store import Store, make_junit_xml

COMMIT = "c0ffee1"
REPORT = """<testsuite><testcase classname="cart" name="adds: 1, 2" file="tests/a,b.py">
<failure message="100% wrong&#10;::warning::second line">Traceback (most recent call last):
  File "/work/tests/a,b.py", line 12, in adds
    assert total == 3
AssertionError</failure></testcase></testsuite>"""


@pytest.fixture
def unreachable_server():
    with socket.socket() as port_socket:
        port_socket.bind(("127.0.0.1", 0))
        yield ("--server", f"http://127.0.0.1:{port_socket.getsockname()[1]}", "--retry-for", "0")


@pytest.fixture
def server_without_token(tmp_path):
    store = Store(tmp_path)
    store.record_run({"pays": "retry"})
    store("token", "create", "--project", "default")
    with Server(store.data) as server:
        yield ("--server", server.url)


def test_github_annotations_are_escaped_and_leave_standard_output_unchanged(tmp_path):
    store = Store(tmp_path)
    (tmp_path / "junit.xml").write_text(REPORT)
    store("ingest", "junit.xml", "--commit", COMMIT)
    for flags in [(), ("--json",)]:
        plain = store("gate", "--commit", COMMIT, *flags, check=False)
        annotated = store(
            "gate", "--commit", COMMIT, *flags, env={"GITHUB_ACTIONS": "true"}, check=False
        )
        assert (annotated.stdout, plain.stderr) == (plain.stdout, "")
        [command] = annotated.stderr.splitlines()
        assert command.startswith(
            "::error file=tests/a%2Cb.py,line=12,title=cart > adds%3A 1%2C 2::100%25 wrong%0AWhy: "
        )


@pytest.mark.parametrize("server", ["unreachable_server", "server_without_token"])
def test_results_are_judged_alone_without_history(request, tmp_path, server):
    def run_gate(*flags):
        flags += request.getfixturevalue(server)
        return run_testscope("gate", "--commit", COMMIT, *flags, cwd=tmp_path, check=False)

    assert run_gate().returncode == 3
    assert run_gate("--results", "absent.xml").returncode == 2
    (tmp_path / "junit.xml").write_text(make_junit_xml({"pays": "pass"}))
    assert run_gate("--results", "junit.xml").returncode == 0
    (tmp_path / "junit.xml").write_text(make_junit_xml({"pays": "timed out"}))
    blocked = run_gate("--results", "junit.xml", "--json")
    assert (blocked.returncode, json.loads(blocked.stdout)["counts"]["new"]) == (1, 1)
    assert "judging the --results files alone" in blocked.stderr


def test_results_do_not_override_history(tmp_path):
    store = Store(tmp_path)
    store.record_run({"pays": "wrong"}, commit=COMMIT)
    (tmp_path / "junit.xml").write_text(make_junit_xml({"pays": "pass"}))
    assert store("gate", "--commit", COMMIT, "--results", "junit.xml", check=False).returncode == 1


def test_results_do_not_replace_history_if_token_is_rejected(tmp_path, server_without_token):
    (tmp_path / "junit.xml").write_text(make_junit_xml({"pays": "pass"}))
    flags = ("--commit", COMMIT, "--results", "junit.xml", "--token", "old", *server_without_token)
    assert run_testscope("gate", *flags, cwd=tmp_path, check=False).returncode == 3


@pytest.mark.parametrize(
    ("recorded_outcome", "file_outcome", "exit_code"),
    [("pass", "wrong", 1), ("timed out", "wrong", 1), ("timed out", "timed out", 0)],
)
def test_results_block_if_history_lacks_their_failure(
    tmp_path, recorded_outcome, file_outcome, exit_code
):
    store = Store(tmp_path)
    store.record_run({"pays": "retry"})
    store.record_run({"pays": recorded_outcome}, commit=COMMIT, branch="topic", pr=7)
    (tmp_path / "junit.xml").write_text(make_junit_xml({"pays": file_outcome}))
    result = store("gate", "--commit", COMMIT, "--results", "junit.xml", check=False)
    assert result.returncode == exit_code, result.stdout


def test_results_do_not_satisfy_several_required_cycles(tmp_path):
    store = Store(tmp_path)
    store.record_run({"pays": "pass"})
    (tmp_path / "junit.xml").write_text(make_junit_xml({"pays": "pass"}))
    command = ("gate", "--commit", COMMIT, "--results", "junit.xml", "--cycle", "unit")
    assert "The history has no results for this commit" in store(*command).stdout
    assert store(*command, "--cycle", "e2e", check=False).returncode == 1


def test_split_falls_back_only_if_every_shard_does(unreachable_server, server_without_token):
    def run_split(shard, *flags):
        return run_testscope("split", "--shard", shard, "a", "b", "c", "d", *flags, check=False)

    shards = [run_split(s, "--fallback", *server_without_token).stdout for s in ("1/2", "2/2")]
    assert [len(shard.split()) for shard in shards] == [2, 2]
    assert sorted("".join(shards).split()) == ["a", "b", "c", "d"]
    assert run_split("1/2", *server_without_token).returncode == 3
    assert run_split("1/2", "--fallback", *server_without_token, "--token", "old").returncode == 3
    assert run_split("1/2", "--fallback", *unreachable_server).returncode == 3


def test_ingest_warns_about_indistinguishable_jobs(tmp_path):
    store = Store(tmp_path)

    def ingest(tests, *flags):
        (tmp_path / "junit.xml").write_text(make_junit_xml(tests))
        return store("ingest", "junit.xml", "--run-id", 7, *flags).stderr

    assert ingest({"pays": "wrong"}) == ""
    assert ingest({"ships": "pass"}) == ""
    assert ingest({"pays": "pass"}, "--env", "os=mac") == ""
    assert "indistinguishable" in ingest({"pays": "pass"})


def test_flaky_list_marks_resolved_flake_and_keeps_its_cost(tmp_path):
    store = Store(tmp_path)
    for outcome in ["retry"] * 5 + ["pass"] * 2:
        store.record_run({"pays": outcome})
    [flaky] = store.json("flaky")["items"]
    for _ in range(18):
        store.record_run({"pays": "pass"})
    [resolved] = store.json("flaky")["items"]
    assert (flaky["resolved"], resolved["resolved"]) == (False, True)
    assert resolved["cost_ms"] == flaky["cost_ms"] > 0
    assert "resolved" in store("flaky").stdout
