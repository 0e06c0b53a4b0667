"""Replays the recorded traffic of the Playwright and pytest reporters for several projects at once.

The baseline is the bare parse of the same requests, with those in protobuf converted to OTLP/JSON.
"""

import base64
import gzip
import json
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from figures import Figure, Quantity, Row, measure_rounds
from google.protobuf.json_format import MessageToDict
from harness import Server, start_temporary_server
from load_generator import encode_request, measure_parse_rate, send_load
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from postgres import Postgres
from reporter_suites import PLAYWRIGHT_TEST_COUNT, PYTEST_TEST_COUNT
from reporter_traffic import (
    RECORDED_COMMIT,
    RECORDED_PROJECT,
    RECORDED_RUN_ID,
    RecordedRequest,
    load_traffic,
)

PROJECT_COUNT = 4
RUN_INTERVAL_NANOSECONDS = 600 * 10**9
JSON_ID_PATTERN = re.compile(rb'("(?:traceId|spanId|parentSpanId)":")([0-9a-f]{16})')
JSON_TIME_PATTERN = re.compile(rb'(imeUnixNano":"?)(\d+)')


def list_spans(request: Any) -> list[Any]:
    scopes = [scope for resource in request["resourceSpans"] for scope in resource["scopeSpans"]]
    return [span for scope in scopes for span in scope["spans"]]


def convert_to_json(request: RecordedRequest) -> bytes:
    if request.is_json:
        return request.body
    message = ExportTraceServiceRequest.FromString(request.body)
    document = MessageToDict(message, use_integers_for_enums=True)
    for span in list_spans(document):
        for name in span.keys() & {"traceId", "spanId", "parentSpanId"}:
            span[name] = base64.b64decode(span[name]).hex()
    return json.dumps(document, separators=(",", ":")).encode()


def rewrite_json_spans(body: bytes, id_mask: int, time_offset: int) -> bytes:
    body = JSON_ID_PATTERN.sub(lambda m: b"%b%016x" % (m[1], int(m[2], 16) ^ id_mask), body)
    return JSON_TIME_PATTERN.sub(lambda m: b"%b%d" % (m[1], int(m[2]) + time_offset), body)


def rewrite_protobuf_spans(body: bytes, id_mask: int, time_offset: int) -> bytes:
    def mask_id(id: bytes) -> bytes:
        return id and (int.from_bytes(id[:8]) ^ id_mask).to_bytes(8) + id[8:]

    message = ExportTraceServiceRequest.FromString(body)
    for resource in message.resource_spans:
        for span in (span for scope in resource.scope_spans for span in scope.spans):
            span.trace_id, span.span_id = mask_id(span.trace_id), mask_id(span.span_id)
            span.parent_span_id = mask_id(span.parent_span_id)
            span.start_time_unix_nano += time_offset
            span.end_time_unix_nano += time_offset
            for event in span.events:
                event.time_unix_nano += time_offset
    return message.SerializeToString()


class Recording:
    """The requests of one run of `framework`, whose suite has `test_count` tests."""

    def __init__(self, framework: str, test_count: int) -> None:
        self.requests = load_traffic(framework)
        self.json_bodies = list(map(convert_to_json, self.requests))
        spans = [span for body in self.json_bodies for span in list_spans(json.loads(body))]
        self.span_count, self.test_count = len(spans), test_count
        self.end_time = max(int(span["endTimeUnixNano"]) for span in spans)
        cases = [
            {item["key"]: item["value"].get("stringValue") for item in span["attributes"]}
            for span in spans
            if span["name"] == "test.case"
        ]
        # The last attempt of a test determines its verdict.
        statuses = {case["test.identity.fingerprint"]: case["test.status"] for case in cases}
        self.status_counts = Counter(statuses.values())
        print(
            f"{framework}: {test_count:,} tests ({self.status_counts['fail']} fail), "
            f"{self.span_count:,} spans in {len(self.requests)} requests of "
            f"{self.requests[0].headers['content-type']}, "
            f"{sum(len(request.body) for request in self.requests) / 1e6:.1f} MB"
        )

    def make_run(self, project: str, number: int, end_time: int) -> list[bytes]:
        """Returns the requests with the ids, commit and run id of run `number`."""
        rng = random.Random(number)
        id_mask = rng.getrandbits(64)
        replacements = {
            RECORDED_PROJECT: project,
            RECORDED_COMMIT: rng.randbytes(20).hex(),
            RECORDED_RUN_ID: str(int(RECORDED_RUN_ID) + number),
        }
        requests = []
        for request in self.requests:
            body = request.body
            for recorded, replacement in replacements.items():
                body = body.replace(recorded.encode(), replacement.encode())
            rewrite_spans = rewrite_json_spans if request.is_json else rewrite_protobuf_spans
            body = rewrite_spans(body, id_mask, end_time - self.end_time)
            if request.headers.get("content-encoding") == "gzip":
                body = gzip.compress(body)
            requests.append(encode_request(request.headers, body))
        return requests


@dataclass
class Replay:
    recordings_by_project: dict[str, Recording]
    run_count: int  # This is the number of runs of each project.

    def make_runs(self) -> list[list[bytes]]:
        """Returns the runs of all projects in order of time. The last ones end now."""
        start = time.time_ns() - (self.run_count - 1) * RUN_INTERVAL_NANOSECONDS
        return [
            recording.make_run(
                project, PROJECT_COUNT * index + offset, start + index * RUN_INTERVAL_NANOSECONDS
            )
            for index in range(self.run_count)
            for offset, (project, recording) in enumerate(self.recordings_by_project.items())
        ]

    def check_stored_results(self, server: Server) -> None:
        for project, recording in self.recordings_by_project.items():
            runs = server.get("/api/v1/runs", project=project, limit=1000)["items"]
            counts = Counter(
                (run["counts"]["tests"], run["counts"]["failed"], run["counts"]["flaky"])
                for run in runs
            )
            statuses = recording.status_counts
            expected = {(recording.test_count, statuses["fail"], statuses["flaky"]): self.run_count}
            if counts != expected:
                raise RuntimeError(
                    f"{project}: expected runs by (tests, failed, flaky) {expected}, got {counts}"
                )


def measure_targets(quick: bool) -> list[Row]:
    recordings = [
        Recording("playwright", PLAYWRIGHT_TEST_COUNT),
        Recording("pytest", PYTEST_TEST_COUNT),
    ]
    replay = Replay(
        {f"{RECORDED_PROJECT[:-1]}{n}": recordings[n % 2] for n in range(PROJECT_COUNT)},
        run_count=5 if quick else 75,
    )
    runs = replay.make_runs()
    projects = replay.recordings_by_project.values()
    span_count = replay.run_count * sum(recording.span_count for recording in projects)
    result_count = replay.run_count * sum(recording.test_count for recording in projects)

    def measure_round() -> Iterator[Figure]:
        parse_rate = measure_parse_rate([body for item in recordings for body in item.json_bodies])
        for store, database in (("SQLite", ""), ("PostgreSQL", postgres.create_database())):
            with start_temporary_server(database) as server:
                load = send_load(server, runs, reconnect=True)
                replay.check_stored_results(server)
            yield Figure(
                f"Replay of Playwright and pytest to {store}",
                Quantity(100 * span_count / load.seconds / parse_rate, "{}%"),
                Quantity(parse_rate, "bare parse, {} spans/s"),
                details=[
                    Quantity(result_count / load.seconds, "{} results/s"),
                    Quantity(span_count / load.seconds, "{} spans/s"),
                    load.client_share,
                ],
            )

    with Postgres(durable=True) as postgres:
        return measure_rounds(measure_round)
