"""Tests the `testscope run` command."""

import json
import signal
import socket
import subprocess

import pytest
from harness import EXECUTABLE, Server, make_clean_environment, run_testscope
from mock_http import start_mock_server
from otlp_messages import get_spans, make_attributes, make_run_request
from suites import download_artifact
from upload_helpers import (
    SAMPLES,
    fetch_run,
    fetch_run_results,
    make_counts,
    make_junit_xml,
    make_testcase_xml,
    write_file,
)

JUNIT = SAMPLES / "reports" / "junit.xml"


def run_script(server, directory, script, *flags):
    command = ("run", "--server", server.url, "--json", *flags, "--", "sh", "-c", script)
    result = run_testscope(*command, cwd=directory, check=False)
    return result, fetch_run(server, json.loads(result.stdout))


def test_run_records_results_wall_time_and_exit_code(server, tmp_path):
    write_file(tmp_path / "stale.xml", make_junit_xml(make_testcase_xml("stale")))
    result, recorded_run = run_script(
        server, tmp_path, f"echo hello; sleep 0.2; cp {JUNIT} new.xml; exit 7"
    )
    assert (result.returncode, result.stderr) == (7, "hello\n")
    assert recorded_run["counts"] == make_counts(1, 1, 1, 1)
    assert recorded_run["duration_ms"] >= 200
    assert recorded_run["jobs"][0]["exit_code"] == 7


def test_crash_fails_run_despite_stale_report(server, tmp_path):
    write_file(tmp_path / "junit.xml", make_junit_xml(make_testcase_xml("stale")))
    result, recorded_run = run_script(server, tmp_path, "kill -KILL $$", "--results", "junit.xml")
    assert (result.returncode, recorded_run["status"], recorded_run["counts"]) == (
        137,
        "failed",
        make_counts(),
    )
    result, recorded_run = run_script(server, tmp_path, f"head -c 300 {JUNIT} >junit.xml")
    assert (result.returncode, recorded_run["status"]) == (0, "failed")
    assert "junit.xml" in recorded_run["jobs"][0]["errors"][0]["message"]


def test_missing_command_exits_127(server, tmp_path):
    result = run_testscope(
        "run", "--server", server.url, "--", "./nothing", cwd=tmp_path, check=False
    )
    assert result.returncode == 127
    assert server.get("/api/v1/runs")["items"][0]["status"] == "failed"


def test_signal_is_forwarded_and_cancels_job(server, tmp_path):
    script = "trap 'exit 9' TERM; echo ready; for i in $(seq 1200); do sleep 0.05; done"
    command = [EXECUTABLE, "run", "--server", server.url, "--", "sh", "-c", script]
    options = {"cwd": tmp_path, "env": make_clean_environment(), "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **options) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGTERM)
        assert process.wait(120) == 9
    assert server.get("/api/v1/runs")["items"][0]["status"] == "cancelled"


def test_outage_preserves_exit_code_and_buffers_results(tmp_path):
    with socket.socket() as port_socket:
        port_socket.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{port_socket.getsockname()[1]}"
        flags = ("--server", f"http://{address}", "--retry-for", "0", "--buffer", tmp_path / "kept")
        result = run_testscope("run", *flags, "--", "cp", JUNIT, "junit.xml", cwd=tmp_path)
        assert "kept in" in result.stderr
        assert run_testscope("ingest", JUNIT, *flags, cwd=tmp_path, check=False).returncode == 3
    with Server(tmp_path / "data", "--listen", address) as server:
        run_testscope("ingest", "--undelivered", *flags, cwd=tmp_path)
        assert [run["counts"] for run in server.get("/api/v1/runs")["items"]] == [
            make_counts(1, 1, 1, 1)
        ]
    assert list(tmp_path.glob("kept/*/*")) == []


def test_outage_buffers_spans_and_attachments_with_secrets_masked(tmp_path):
    request = make_run_request()
    get_spans(request)[0]["attributes"] += make_attributes(
        {"db.password": "hunter2", "note": "postgres://ci:hunter2@db/shop"}
    )
    write_file(tmp_path / "spans", json.dumps(request))
    write_file(tmp_path / "out.log", "password=hunter2")
    attachment_xml = "<failure/><system-out>[[ATTACHMENT|out.log]]</system-out>"
    write_file(tmp_path / "report", make_junit_xml(make_testcase_xml("a", attachment_xml)))
    with socket.socket() as port_socket:
        port_socket.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{port_socket.getsockname()[1]}"
        flags = ("--server", f"http://{address}", "--retry-for", "0", "--project", "shop")
        flags += ("--buffer", tmp_path / "kept")
        for script in ("cp report junit.xml", "cp spans spans.json # --token hunter2"):
            result = run_testscope("run", *flags, "--", "sh", "-c", script, cwd=tmp_path)
            assert "kept in" in result.stderr and "not uploaded" not in result.stderr
    buffered_files = [file for file in (tmp_path / "kept").rglob("*") if file.is_file()]
    assert len(buffered_files) == 3 and not any(
        b"hunter2" in file.read_bytes() for file in buffered_files
    )

    with Server(tmp_path / "data", "--listen", address) as server:
        assert "Sent 2" in run_testscope("ingest", "--undelivered", *flags, cwd=tmp_path).stdout
        [result] = fetch_run_results(server, {"run_id": 1, "project": "shop"})
        [artifact] = result["attempts"][0]["artifacts"]
        assert download_artifact(server, artifact["key"]).body == b"password=***"
        assert server.get("/api/v1/runs/2")["counts"] == make_counts(passed=2)
    assert list(tmp_path.glob("kept/*/*")) == []


def test_job_rejected_for_invalid_token_is_retried_with_valid_token(server, tmp_path):
    token = run_testscope("token", "create", "--scope", "ingest", *server.store).stdout.split()[-1]
    flags = ("--server", server.url, "--buffer", tmp_path / "kept")
    result = run_testscope(
        "run", *flags, "--token", "wrong", "--", "cp", JUNIT, "a.xml", cwd=tmp_path
    )
    assert "kept in" in result.stderr
    run_testscope("ingest", JUNIT, *flags, "--token", token, cwd=tmp_path)
    retry_command = ("ingest", "--undelivered", *flags, "--token", token)
    assert (
        "Sent 0"
        in run_testscope(*retry_command, "--workspace", tmp_path / "kept", cwd=tmp_path).stdout
    )
    assert "Sent 1" in run_testscope(*retry_command, cwd=tmp_path).stdout


@pytest.mark.parametrize("response", [{}, {"run_id": 1}])
def test_unexpected_response_preserves_exit_code(tmp_path, response):
    with start_mock_server(lambda *_: (200, response, {})) as url:
        command = ("run", "--server", url, "--buffer", tmp_path, "--", "sh", "-c", "exit 7")
        assert run_testscope(*command, cwd=tmp_path, check=False).returncode == 7
        listing = run_testscope("token", "list", "--server", url, check=False)
    assert listing.returncode == 3 and "is --server a Testscope server" in listing.stderr
