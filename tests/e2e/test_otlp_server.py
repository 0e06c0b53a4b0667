"""Tests the server's conformance to the OTLP specification over HTTP and gRPC."""

import gzip
import json
import sqlite3

import grpc
import pytest
from google.rpc.error_details_pb2 import BadRequest
from google.rpc.status_pb2 import Status
from harness import ROOT, Server, run_testscope
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2_grpc import LogsServiceStub
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2_grpc import MetricsServiceStub
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub
from otlp_messages import JSON, PROTOBUF, convert_to_protobuf, get_spans, make_run_request

SAMPLES = ROOT / "tests/unit/otlp/samples"
SIGNALS = {
    "traces": (ExportTraceServiceRequest, TraceServiceStub),
    "logs": (ExportLogsServiceRequest, LogsServiceStub),
    "metrics": (ExportMetricsServiceRequest, MetricsServiceStub),
}
GZIP = {"Content-Encoding": "gzip"}


def export_over_grpc(server, message, stub=TraceServiceStub, **options):
    with grpc.insecure_channel(server.grpc_address, [("grpc.enable_http_proxy", 0)]) as channel:
        return stub(channel).Export(message, timeout=120, **options)


def get_grpc_error_code(server, message, **options):
    with pytest.raises(grpc.RpcError) as rejection:
        export_over_grpc(server, message, **options)
    return rejection.value.code()


def fetch_test_counts(server):
    return [run["counts"]["tests"] for run in server.get("/api/v1/runs")["items"]]


@pytest.mark.parametrize("signal", SIGNALS)
def test_decoder_samples_match_official_protobuf_classes(signal):
    """The unit tests decode both sample files, which verifies every field number and name."""
    kind, _ = SIGNALS[signal]
    message = convert_to_protobuf(json.loads((SAMPLES / f"{signal}.json").read_text()), kind)
    assert kind.FromString((SAMPLES / f"{signal}.pb").read_bytes()) == message


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("gzipped", [False, True])
@pytest.mark.parametrize("headers", [JSON, PROTOBUF], ids=["json", "protobuf"])
def test_response_encoding_matches_request_encoding(server, headers, gzipped, chunked):
    request = make_run_request(tests=900)
    is_json = headers is JSON
    body = (
        json.dumps(request).encode()
        if is_json
        else convert_to_protobuf(request).SerializeToString()
    )
    if gzipped:
        body = gzip.compress(body)
    chunks = (body[start : start + 999] for start in range(0, len(body), 999))
    response = server.request(
        "POST", "/v1/traces", chunks if chunked else body, headers | (GZIP if gzipped else {})
    )
    assert (response.status, response.body) == (200, b"{}" if is_json else b"")
    assert response.headers["Content-Type"] == headers["Content-Type"]
    assert fetch_test_counts(server) == [900]


@pytest.mark.parametrize("compression", [grpc.Compression.NoCompression, grpc.Compression.Gzip])
def test_grpc_export_is_accepted(server, compression):
    grpc_response = export_over_grpc(
        server, convert_to_protobuf(make_run_request(tests=900)), compression=compression
    )
    assert not grpc_response.HasField("partial_success")
    assert fetch_test_counts(server) == [900]


def test_accepts_empty_requests_and_other_signals(server):
    for signal, (kind, stub) in SIGNALS.items():
        sample = (SAMPLES / f"{signal}.pb").read_bytes()
        for body, headers in [(b"{}", JSON), (b"", JSON), (b"", PROTOBUF), (sample, PROTOBUF)]:
            assert server.request("POST", f"/v1/{signal}", body, headers).status == 200
        for message in [kind(), kind.FromString(sample)]:
            assert not export_over_grpc(server, message, stub).HasField("partial_success")
    assert fetch_test_counts(server) == []


def test_invalid_span_returns_partial_success(server):
    def make_request():
        invalid_request = make_run_request(tests=3)
        get_spans(invalid_request)[1]["spanId"] = "0" * 16
        return invalid_request

    partial = server.request("POST", "/v1/traces", make_request()).json()["partialSuccess"]
    assert partial["rejectedSpans"] == "1"
    assert "spans[1]" in partial["errorMessage"] and "spanId" in partial["errorMessage"]
    body = convert_to_protobuf(make_request()).SerializeToString()
    http_body = server.request("POST", "/v1/traces", body, PROTOBUF).body
    for grpc_response in [
        ExportTraceServiceResponse.FromString(http_body),
        export_over_grpc(server, convert_to_protobuf(make_request())),
    ]:
        assert grpc_response.partial_success.rejected_spans == 1
        assert grpc_response.partial_success.error_message == partial["errorMessage"]
    assert fetch_test_counts(server) == [2, 2, 2]


def test_undecodable_body_returns_400_and_stores_nothing(server):
    valid_body = json.dumps(make_run_request()).encode()
    for body, headers in [
        (valid_body[:-3], JSON),
        (valid_body + b"{}", JSON),
        (valid_body, JSON | GZIP),
    ]:
        response = server.request("POST", "/v1/traces", body, headers)
        assert response.status == 400
        assert response.json()["details"][0]["fieldViolations"][0]["description"]

    truncated_body = convert_to_protobuf(make_run_request()).SerializeToString()[:-3]
    response = server.request("POST", "/v1/traces", truncated_body, PROTOBUF)
    assert (response.status, response.headers["Content-Type"]) == (400, "application/x-protobuf")
    status, detail = Status.FromString(response.body), BadRequest()
    assert status.details[0].Unpack(detail)
    assert "not valid protobuf" in status.message == detail.field_violations[0].description

    with grpc.insecure_channel(server.grpc_address, [("grpc.enable_http_proxy", 0)]) as channel:
        for method, status_code in [
            ("/opentelemetry.proto.collector.trace.v1.TraceService/Export", "INVALID_ARGUMENT"),
            ("/v1/ingest", "UNIMPLEMENTED"),
        ]:
            with pytest.raises(grpc.RpcError) as rejection:
                channel.unary_unary(method)(truncated_body, timeout=120)
            assert rejection.value.code().name == status_code
    assert fetch_test_counts(server) == []


def test_unsupported_content_type_encoding_or_method_is_reported(server):
    for method, headers, status, expected_error in [
        ("POST", {"Content-Type": "text/plain"}, 415, "Content-Type"),
        ("POST", JSON | {"Content-Encoding": "br"}, 415, "Content-Encoding"),
        ("PUT", JSON, 405, "POST"),
    ]:
        response = server.request(method, "/v1/traces", b"{}", headers)
        assert response.status == status and expected_error in response.json()["message"]


def test_size_limit_applies_after_decompression(tmp_path):
    request = make_run_request()
    get_spans(request)[0]["name"] = "x" * (1 << 20)
    body = json.dumps(request).encode()
    with Server(tmp_path / "data", "--max-request-mb", "1") as server:
        for request_body, headers in [
            (body, JSON),
            (iter([body]), JSON),
            (gzip.compress(body), JSON | GZIP),
        ]:
            response = server.request("POST", "/v1/traces", request_body, headers)
            assert response.status == 413 and "1048576" in response.json()["message"]
        for compression in [grpc.Compression.NoCompression, grpc.Compression.Gzip]:
            status_code = get_grpc_error_code(
                server, convert_to_protobuf(request), compression=compression
            )
            assert status_code == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert fetch_test_counts(server) == []


def test_storage_error_is_retryable(server):
    request = make_run_request()
    database = sqlite3.connect(server.data / "testscope.db", isolation_level=None)
    database.execute("ALTER TABLE jobs RENAME TO hidden")
    response = server.request("POST", "/v1/traces", request)
    assert (response.status, response.headers["Retry-After"]) == (503, "1")
    assert get_grpc_error_code(server, convert_to_protobuf(request)) == grpc.StatusCode.UNAVAILABLE
    database.execute("ALTER TABLE hidden RENAME TO jobs")
    database.close()
    assert server.request("POST", "/v1/traces", request).status == 200
    assert fetch_test_counts(server) == [2]


def test_grpc_requires_token(server):
    token = run_testscope(
        "token", "create", "--data", server.data, "--project", "own"
    ).stdout.strip()
    message = convert_to_protobuf(make_run_request(project="claimed"))
    assert get_grpc_error_code(server, message) == grpc.StatusCode.UNAUTHENTICATED
    grpc_response = export_over_grpc(
        server, message, metadata=[("authorization", f"Bearer {token}")]
    )
    assert not grpc_response.HasField("partial_success")


def upload_body(server, kind, body):
    path = "/v1/traces" if kind == "traces" else "/v1/ingest"
    headers = JSON | {"Authorization": "Bearer anything"}
    response = server.request("POST", path + "?project=shop", iter([body]), headers)
    assert response.status == (200 if kind == "traces" else 202), response.body
    return response.json()


@pytest.mark.parametrize("kind", ["traces", "batch"])
def test_reporter_requests_are_deduplicated(server, corpus, kind):
    def send_sample(tool):
        return upload_body(
            server, kind, (corpus / f"reporter-requests/{tool}.{kind}.json").read_bytes()
        )

    def fetch_counts():
        (run,) = server.get("/api/v1/runs")["items"]
        return [run["counts"][name] for name in ["tests", "passed", "failed", "skipped", "flaky"]]

    send_sample("vitest")
    assert fetch_counts() == [7, 4, 1, 1, 1]
    send_sample("playwright")
    assert fetch_counts() == [14, 7, 3, 2, 2]
    runs_before = server.get("/api/v1/runs")
    for tool, executions in [("vitest", 7), ("playwright", 10)]:
        receipt = send_sample(tool)
        if kind == "batch":
            assert receipt["receiptId"] and receipt["deduplicated"]
            assert receipt["acceptedExecutions"] == executions
    assert server.get("/api/v1/runs") == runs_before


def test_job_sent_as_spans_and_batch_is_deduplicated(server, corpus):
    traces = (corpus / "reporter-requests/vitest.traces.json").read_bytes()
    spans = json.loads(traces)["resourceSpans"][0]["scopeSpans"][0]["spans"]
    # The batch was captured in another execution, so its timestamps are copied from the spans.
    batch = json.loads((corpus / "reporter-requests/vitest.batch.json").read_bytes())
    for execution, span in zip(batch["executions"], spans, strict=False):
        start, end = (int(span[f"{edge}TimeUnixNano"]) // 10**6 for edge in ["start", "end"])
        execution |= {"startedAt": start, "durationMs": end - start}
    upload_body(server, "traces", traces)
    runs_before = server.get("/api/v1/runs")
    assert upload_body(server, "batch", json.dumps(batch).encode())["deduplicated"]
    assert server.get("/api/v1/runs") == runs_before
