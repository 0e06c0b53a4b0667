"""Tests the official OpenTelemetry SDKs, whose batch processors split a run into many requests."""

import json
import shutil
from pathlib import Path

import pytest
from grpc import Compression as GrpcCompression
from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc_exporter
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http import trace_exporter as http_exporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import StatusCode
from suites import extract_verdicts, fetch_results, fetch_runs, run_command


def make_span(name, attributes=None, *children, error=None):
    return {"name": name, "attributes": attributes or {}, "children": children, "error": error}


def make_case_span(title, status, *steps, attempt=1, error=None):
    attributes = {
        "test.file_path": "e2e/cart.spec.ts",
        "test.suite": "cart",
        "test.title": title,
        "test.status": status,
        "test.attempt": attempt,
        "test.duration_ms": 120,
    }
    return make_span("test.case", attributes, *steps, error=error)


def make_shard_job(index):
    request = make_span("GET /total", {"http.request.method": "GET"}, error="503")
    cases = {
        1: [
            make_case_span(
                "pays", "fail", make_span("test.step", {}, request), error="the total is late"
            ),
            make_case_span("pays", "pass", make_span("test.step"), attempt=2),
            make_case_span("prints", "skip"),
        ],
        2: [make_case_span("rounds", "fail", attempt=n, error=f"off by {n}") for n in (1, 2)],
    }[index] + [
        make_case_span(f"adds {index}.{n}", "pass", make_span("browser.click")) for n in range(5)
    ]
    resource = {
        "service.name": "reporter",
        "flakemetry.project": "acme/web",
        "flakemetry.trigger": "push",
        "flakemetry.idempotency_key": f"gh-9001-1-shard{index}",
        "ci.provider": "github_actions",
        "ci.run_id": "9001",
        "vcs.commit_sha": "a1b2c3d",
        "vcs.branch": "main",
        "test.shard.index": index,
        "test.shard.total": 2,
    }
    return {"resource": resource, "root": make_span("test.run", {}, *cases)}


def send_with_python(exporter, job):
    provider = TracerProvider(resource=Resource(job["resource"]))
    provider.add_span_processor(BatchSpanProcessor(exporter, max_export_batch_size=3))

    def emit_span(name, attributes, children, error):
        with provider.get_tracer("test").start_as_current_span(
            name, attributes=attributes
        ) as active_span:
            for child in children:
                emit_span(**child)
            if error:
                active_span.record_exception(Exception(error))
            active_span.set_status(StatusCode.ERROR if error else StatusCode.OK)

    emit_span(**job["root"])
    provider.shutdown()


@pytest.fixture(params=["js-json", "protobuf", "protobuf-gzip", "grpc", "grpc-gzip"])
def job_sender(request, server):
    url = f"{server.url}/v1/traces"
    gzip = request.param.endswith("gzip")

    def send_job(job):
        if request.param == "js-json":
            directory = request.getfixturevalue("node_project")
            shutil.copy(Path(__file__).parent / "fixtures/sdk/send.mjs", directory)
            run_command("node", "send.mjs", url, json.dumps(job), cwd=directory)
        elif request.param.startswith("grpc"):
            compression = GrpcCompression.Gzip if gzip else None
            endpoint = f"http://{server.grpc_address}"
            send_with_python(grpc_exporter.OTLPSpanExporter(endpoint, compression=compression), job)
        else:
            compression = Compression.Gzip if gzip else None
            send_with_python(http_exporter.OTLPSpanExporter(url, compression=compression), job)

    return send_job


def test_sdk_exports_sharded_run_with_retries_and_steps(server, job_sender):
    job_sender(make_shard_job(1))
    [run] = fetch_runs(server, project="acme/web")
    assert (run["status"], run["stages"][0]["missing_shards"]) == ("running", [2])

    job_sender(make_shard_job(2))
    [run] = fetch_runs(server, project="acme/web")
    assert (run["status"], run["commit"], run["branch"]) == ("failed", "a1b2c3d", "main")
    assert run["counts"] == {"tests": 13, "passed": 10, "failed": 1, "skipped": 1, "flaky": 1}
    assert (len(run["jobs"]), run["stages"][0]["missing_shards"]) == (2, [])

    results_by_name = fetch_results(server, run)
    assert extract_verdicts(results_by_name) == {
        "cart > pays": ("flaky", 2),
        "cart > prints": ("skipped", 1),
        "cart > rounds": ("failed", 2),
    } | {f"cart > adds {index}.{n}": ("passed", 1) for index in (1, 2) for n in range(5)}
    assert results_by_name["cart > rounds"]["message"] == "off by 2"
    first_attempt, second_attempt = results_by_name["cart > pays"]["attempts"]
    assert (first_attempt["failure"]["message"], first_attempt["duration_ms"]) == (
        "the total is late",
        120,
    )
    steps = {step["kind"]: step for step in first_attempt["steps"]}
    assert (steps["http"]["parent"], steps["http"]["status"]) == (steps["step"]["id"], "error")
    assert [step["kind"] for step in second_attempt["steps"]] == ["step"]
    for name, result in results_by_name.items():
        if "adds" in name:
            assert [step["kind"] for step in result["attempts"][0]["steps"]] == ["browser"]
