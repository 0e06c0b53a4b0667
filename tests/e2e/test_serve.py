"""Tests the server's HTTP protocol handling, limits, TLS, logs and metrics."""

import gzip
import http.client
import json
import os
import re
import socket
import sqlite3
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
from harness import EXECUTABLE, Server, run_testscope
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub
from otlp_messages import JSON, convert_to_protobuf, get_spans, make_attributes, make_run_request
from oversized_requests import make_oversized_requests

REQUEST_HEADER = "POST /v1/traces HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


def open_socket(server, text=""):
    host, port = server.address.split(":")
    client = socket.create_connection((host, int(port)), timeout=120)
    client.sendall(text.encode())
    return client


def read_to_end(client):
    with client, client.makefile("rb") as stream:
        return stream.read()


def test_keep_alive_and_expect_continue_are_supported(server):
    client = open_socket(
        server, REQUEST_HEADER + "Expect: 100-continue\r\nContent-Length: 2\r\n\r\n"
    )
    assert client.recv(99) == b"HTTP/1.1 100 Continue\r\n\r\n"
    client.sendall(b"{}HEAD /healthz HTTP/1.1\r\n\r\nGET /readyz HTTP/1.0\r\n\r\n")
    responses = read_to_end(client)
    assert responses.count(b"200 OK") == 3 and responses.count(b'{"status":"ok"}') == 1


def test_invalid_request_is_rejected_before_body_is_read(server):
    assert b" 413 " in read_to_end(
        open_socket(server, REQUEST_HEADER + "Content-Length: 99999999999\r\n\r\n")
    )
    assert b" 431 " in read_to_end(open_socket(server, REQUEST_HEADER + "Long: " + "x" * 70_000))
    assert b" 400 " in read_to_end(open_socket(server, "nonsense\r\n\r\n"))
    run_testscope("token", "create", *server.store)
    assert b" 401 " in read_to_end(
        open_socket(server, REQUEST_HEADER + "Content-Length: 9999999\r\n\r\n")
    )


def test_chunked_body_without_credentials_is_rejected_once_it_is_large(server):
    run_testscope("token", "create", *server.store)
    unfinished_body = "Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + " " * 70_000
    assert b" 401 " in read_to_end(open_socket(server, REQUEST_HEADER + unfinished_body))
    login_header = REQUEST_HEADER.replace("/v1/traces", "/api/v1/session")
    assert b" 413 " in read_to_end(open_socket(server, login_header + unfinished_body))


def test_body_that_arrives_with_the_next_request_ends_at_its_length(server):
    request = REQUEST_HEADER + "Content-Length: 2\r\n\r\n{}"
    client = open_socket(server, request * 2 + "GET /readyz HTTP/1.0\r\n\r\n")
    assert read_to_end(client).count(b"200 OK") == 3


def test_idle_clients_do_not_block_requests_and_time_out(tmp_path):
    request_prefixes = ["", "POST /v1/tr", REQUEST_HEADER + "Content-Length: 9\r\n\r\n{"] * 50
    with Server(tmp_path / "data") as server:
        idle_clients = [open_socket(server, prefix) for prefix in request_prefixes]
        assert server.request("POST", "/v1/traces", make_run_request()).status == 200
    assert not any(map(read_to_end, idle_clients))
    with Server(tmp_path / "data", "--client-timeout", "200ms") as server:
        assert not any(read_to_end(open_socket(server, prefix)) for prefix in request_prefixes[:3])


def test_oversized_requests_are_rejected_in_bounded_memory(server):
    def send_oversized(oversized):
        request = "POST", oversized.path, oversized.body, oversized.headers
        while (response := server.request(*request)).status == 503:
            assert response.headers["Retry-After"]
            time.sleep(0.2)
        assert response.status == oversized.status, (oversized, response.body)

    with ThreadPoolExecutor(4) as pool:
        rejections = pool.map(send_oversized, make_oversized_requests())
        assert server.request("POST", "/v1/traces", make_run_request()).status == 200
        list(rejections)
    assert len(server.get("/api/v1/runs")["items"]) == 1
    # The memory limit is not checked in sanitizer builds, which retain freed memory.
    if not re.search(rb"__[at]san_init", EXECUTABLE.read_bytes()):
        assert server.get_memory_megabytes() < 950


def make_unmatched_spans(count):
    """Returns a request with `count` + 1 spans of about 4 KB in a trace without tests."""
    request = make_run_request(count)
    for span in get_spans(request):
        texts = {f"text {n}": os.urandom(500).hex() for n in range(8)}
        span.update(name="GET /cart", attributes=make_attributes(texts))
    return request


def count_rejected_spans(server, request):
    response = server.request("POST", "/v1/traces", request)
    assert response.status == 200
    return int(response.json().get("partialSuccess", {}).get("rejectedSpans", 0))


def test_full_span_buffer_rejects_only_unmatched_spans(tmp_path, database):
    with Server(tmp_path / "data", "--max-waiting-mb", "1", database=database) as server:
        unfinished_request = make_run_request()
        root = get_spans(unfinished_request).pop()
        assert [
            count_rejected_spans(server, entry)
            for entry in (unfinished_request, make_unmatched_spans(400))
        ] == [0, 0]
        mixed, step = make_run_request(), make_unmatched_spans(0)
        get_spans(step)[0] |= {"traceId": root["traceId"], "parentSpanId": root["spanId"]}
        mixed["resourceSpans"] += make_unmatched_spans(4)["resourceSpans"] + step["resourceSpans"]
        assert count_rejected_spans(server, mixed) == 5
        assert len(server.get("/api/v1/runs")["items"]) == 2


def test_oldest_buffered_spans_are_evicted(tmp_path):
    with (
        Server(tmp_path / "data", "--max-waiting-mb", "1") as server,
        closing(sqlite3.connect(server.data / "testscope.db", isolation_level=None)) as db,
    ):
        assert [count_rejected_spans(server, make_unmatched_spans(n)) for n in (400, 0)] == [0, 1]
        db.execute("UPDATE traces SET updated = updated - 600000")
        assert count_rejected_spans(server, make_unmatched_spans(0)) == 0
        (size,) = db.execute("SELECT length(spans) FROM waiting_spans")
        assert db.execute("SELECT bytes FROM waiting_totals").fetchall() == [(size[0] + 256,)]


def test_tls_is_supported_on_http_and_grpc_ports(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    with Server(tmp_path / "data", "--tls-cert", certificate, "--tls-key", key) as server:
        ssl_context = ssl.create_default_context(cafile=certificate)
        connection = http.client.HTTPSConnection(server.address, context=ssl_context)
        connection.request("POST", "/v1/traces", json.dumps(make_run_request(tests=900)), JSON)
        assert connection.getresponse().read() == b"{}"
        item = {"executionIndex": 0, "name": "log", "contentType": "text/plain", "sizeBytes": 1}
        connection.request("POST", "/v1/artifacts/presign", json.dumps({"artifacts": [item]}), JSON)
        (presigned_item,) = json.load(connection.getresponse())["items"]
        assert presigned_item["uploadUrl"].startswith(f"https://{server.address}/")
        credentials = grpc.ssl_channel_credentials(certificate.read_bytes())
        channel_options = [("grpc.enable_http_proxy", 0)]
        with grpc.secure_channel(server.grpc_address, credentials, channel_options) as channel:
            TraceServiceStub(channel).Export(convert_to_protobuf(make_run_request()), timeout=120)
        export_command = ["export", "--server", f"https://{server.address}", "--retry-for", "0"]
        assert "certificate" in run_testscope(*export_command, check=False).stderr
        rows = run_testscope(*export_command, env={"SSL_CERT_FILE": str(certificate)}).stdout
        assert len(rows.splitlines()) == 902
    invalid_flags = ["--tls-cert", key, "--tls-key", key, "--listen", "127.0.0.1:0"]
    rejected_result = run_testscope("serve", *server.store, *invalid_flags, check=False)
    assert (
        rejected_result.returncode == 2 and "cannot use the certificate" in rejected_result.stderr
    )


def test_request_logs_and_metrics_omit_secrets(tmp_path):
    with Server(tmp_path / "data", "--log-level", "debug") as server:
        secret_headers = {"Authorization": "Bearer hush", "Cookie": "testscope_session=hush"}
        server.request("POST", "/v1/traces?signature=hush", make_run_request(), secret_headers)
        metrics = server.request("GET", "/metrics").body.decode()
        assert 'testscope_requests_total{route="POST /v1/traces",status="200"} 1\n' in metrics
    log = server.log.read_text()
    first_record = next(json.loads(line) for line in log.splitlines() if line.startswith("{"))
    assert (first_record["route"], first_record["status"], first_record["level"]) == (
        "POST /v1/traces",
        200,
        "debug",
    )
    assert "hush" not in log


def test_large_responses_are_compressed_if_accepted(server):
    uncompressed = server.request("GET", "/openapi.json", headers={"Accept-Encoding": "gzip;q=0"})
    compressed = server.request("GET", "/openapi.json", headers={"Accept-Encoding": "br, gzip"})
    assert gzip.decompress(compressed.body) == uncompressed.body


def test_errors_name_parameter(server):
    for query in ["limit=0", "limit=1001", "cursor=x", "project=%"]:
        response = server.request("GET", f"/api/v1/audit?{query}")
        assert response.status == 400 and response.json()["error"].startswith(query.split("=")[0])
