"""Builds requests that exceed each limit in docs/limits.md, for tests and benchmarks."""

import gzip
from dataclasses import dataclass, field

JSON = {"Content-Type": "application/json"}
PROTOBUF = {"Content-Type": "application/x-protobuf"}


@dataclass
class OversizedRequest:
    name: str
    path: str
    body: bytes = field(repr=False)
    headers: dict[str, str] = field(default_factory=dict)
    status: int = 413


def wrap_in_fields(message: bytes, *fields: int) -> bytes:
    """Wraps the protobuf `message` in the field numbers `fields`, innermost first."""
    for field_number in fields:
        size, length = len(message), b""
        while size > 127:
            size, length = size >> 7, length + bytes([size & 127 | 128])
        message = bytes([field_number << 3 | 2]) + length + bytes([size]) + message
    return message


def make_zero_filled_job(size: int) -> bytes:
    """Returns a version byte and a zstd frame of RLE blocks that expands to `size` bytes."""
    header = b"\x01\x28\xb5\x2f\xfd\xa0" + size.to_bytes(4, "little")
    return header + b"\x02\x00\x10\x00" * ((size >> 17) - 1) + b"\x03\x00\x10\x00"


def make_oversized_requests() -> list[OversizedRequest]:
    element_count = 20_000_000
    attributes = b'{"resourceSpans":[{"resource":{"attributes":[%b{}]}}]}' % (
        b"{}," * element_count
    )
    zero_array = b"[%b0]" % (b"0," * element_count)
    gzip_bomb = gzip.compress(bytes(10 << 20), 1) * 500
    cases = b"<testsuite>%b</testsuite>" % (b'<testcase name="a"/>' * 2_000_001)
    parts = b'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n\r\n' * 100_001 + b"--b--"
    form_headers = {"Content-Type": "multipart/form-data; boundary=b"}
    return [
        OversizedRequest("a large body", "/v1/traces", bytes(65 << 20), PROTOBUF),
        OversizedRequest(
            "a gzipped body", "/v1/traces", gzip_bomb, JSON | {"Content-Encoding": "gzip"}
        ),
        OversizedRequest("a gzipped report", "/api/v1/ingest", gzip_bomb),
        OversizedRequest("OTLP/JSON values", "/v1/traces", attributes, JSON),
        OversizedRequest(
            "OTLP/protobuf values",
            "/v1/logs",
            wrap_in_fields(b"\x12\x00" * element_count, 2, 1),
            PROTOBUF,
        ),
        OversizedRequest(
            "values in a batch", "/v1/ingest", b'{"executions":%b}' % zero_array, JSON
        ),
        OversizedRequest(
            "values in a report", "/api/v1/ingest", b'{"results":{"tests":%b}}' % zero_array
        ),
        OversizedRequest(
            "elements in a report",
            "/api/v1/ingest",
            b"<testsuite>%b</testsuite>" % (b"<a/>" * 15_000_000),
        ),
        OversizedRequest("attempts in a job", "/api/v1/ingest", cases),
        OversizedRequest(
            "lines in a report", "/api/v1/ingest", b"TAP version 13\n" + b"ok\n" * 3_000_000
        ),
        OversizedRequest("a compressed job", "/api/v1/jobs", make_zero_filled_job(900 << 20)),
        OversizedRequest("parts of a form", "/api/v1/ingest", parts, form_headers),
        OversizedRequest("a large artifact", "/api/v1/artifacts", bytes((50 << 20) + 1)),
        OversizedRequest("a large login", "/api/v1/session", zero_array, JSON),
        OversizedRequest("nested JSON", "/v1/ingest", b"[" * 1_000_000, JSON, 400),
        OversizedRequest(
            "nested XML", "/api/v1/ingest", b"<testsuite>" * 1_000_000 + b"</testsuite>" * 1_000_000
        ),
        OversizedRequest("a large header", "/v1/traces", b"", {"Long": "x" * 70_000}, 431),
    ]
