"""Tests that spans sent through a real Collector produce the same history as direct uploads."""

import contextlib
import json
import socket
import subprocess
import time
import urllib.request

from collector_harness import build_collector
from harness import Server

START = 1_767_225_600 * 10**9


def make_attributes(attribute_values):
    return [
        {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
        for key, value in attribute_values.items()
    ]


def make_export_request(run):
    """Returns a request for 30 tests with failures, retries, skips and steps.

    Child spans precede their parents.
    """
    spans = []

    def add_span(name, span_id, parent, failed, attribute_values=None, milliseconds=5):
        start = START + run * 10**12 + (span_id - 1) * 10**6
        exception = {"exception.type": "Error", "exception.message": f"span {span_id} broke"}
        spans.append(
            {
                "traceId": f"{run:032x}",
                "spanId": f"{span_id:016x}",
                "parentSpanId": f"{parent:016x}" if parent else "",
                "name": name,
                "startTimeUnixNano": str(start),
                "endTimeUnixNano": str(start + milliseconds * 10**6),
                "status": {"code": 2 if failed else 1},
                "attributes": make_attributes(attribute_values or {}),
                "events": [{"name": "exception", "attributes": make_attributes(exception)}]
                * failed,
            }
        )

    for test in range(1, 31):
        outcomes = [["fail", "flaky"], ["fail"], ["skip"], *[["pass"]] * 7][(test + run) % 10]
        for attempt, status in enumerate(outcomes, 1):
            case = 100 * test + 10 * attempt
            for step in range(1, test % 3 + 1):
                add_span("test.step", case + step, case + step - 1, status == "fail")
            attribute_values = {
                "test.file_path": "tests/cart.spec.ts",
                "test.suite": "cart",
                "test.title": f"case {test}",
                "test.status": status,
                "test.attempt": attempt,
            }
            add_span("test.case", case, 1, status == "fail", attribute_values, milliseconds=test)
    add_span("test.run", 1, 0, False, milliseconds=9000)
    resource = {"ci.run_id": f"{run}", "vcs.commit_sha": f"abc123{run}", "vcs.branch": "main"}
    group = {
        "resource": {"attributes": make_attributes(resource)},
        "scopeSpans": [{"spans": spans}],
    }
    return json.dumps({"resourceSpans": [group]}).encode()


def send_runs(url):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for run in [1, 2, 3]:
        headers = {"Content-Type": "application/json"}
        opener.open(
            urllib.request.Request(f"{url}/v1/traces", make_export_request(run), headers)
        ).close()


@contextlib.contextmanager
def start_batching_collector(directory, destination):
    with socket.socket() as port_socket:
        port_socket.bind(("127.0.0.1", 0))
        port_socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        address = f"127.0.0.1:{port_socket.getsockname()[1]}"
        pipeline = {"receivers": ["otlp"], "processors": ["batch"], "exporters": ["otlp_http"]}
        config = {
            "receivers": {"otlp": {"protocols": {"http": {"endpoint": address}}}},
            "processors": {"batch": {"send_batch_size": 7, "send_batch_max_size": 7}},
            "exporters": {"otlp_http": {"endpoint": destination}},
            "service": {
                "pipelines": {"traces": pipeline},
                "telemetry": {"metrics": {"level": "none"}},
            },
        }
        (directory / "collector.yaml").write_text(json.dumps(config))
        log = directory / "collector.log"
        command = [build_collector(), "--config", directory / "collector.yaml"]
        with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr) as process:
            try:
                deadline = time.monotonic() + 60
                while "Everything is ready" not in log.read_text():
                    assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                    time.sleep(0.01)
                yield f"http://{address}"
            finally:
                process.terminate()
        assert process.returncode == 0, log.read_text()


def strip_ids(value):
    """Removes integer IDs, which depend on arrival order. String IDs of steps are preserved."""
    if isinstance(value, list):
        return [strip_ids(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: strip_ids(item)
        for key, item in value.items()
        if not (key.endswith("id") and isinstance(item, int))
    }


def fetch_history(server):
    def fetch_sorted_items(path, **query):
        items = server.get(path, limit=1000, **query)["items"]
        return sorted(items, key=lambda item: item["name"])

    paths = [f"/api/v1/runs/{run['id']}" for run in server.get("/api/v1/runs")["items"]]
    runs = [
        [server.get(path), fetch_sorted_items(f"{path}/results", attempts="true")] for path in paths
    ]
    return strip_ids(
        {"runs": runs, "tests": fetch_sorted_items("/api/v1/tests", until="2026-01-02")}
    )


def test_batched_spans_produce_identical_history(tmp_path, server):
    send_runs(server.url)
    direct_history = fetch_history(server)
    counts = {"tests": 30, "passed": 21, "failed": 3, "skipped": 3, "flaky": 3}
    assert [run["counts"] for run, _ in direct_history["runs"]] == [counts] * 3
    assert len(direct_history["tests"]) == 30

    with Server(tmp_path / "batched") as batched_server:
        with start_batching_collector(tmp_path, batched_server.url) as url:
            send_runs(url)
        assert fetch_history(batched_server) == direct_history
