"""Generates OTLP requests that contain realistic test runs."""

import base64
import json
import random
from dataclasses import dataclass
from typing import Any

from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

TRACE_ID = "5b8efff798038103d269b633813fc60c"
RUN_SPAN_ID = "eee19b7ec3c1b174"
START_MS = 1_790_000_000_000

Json = dict[str, Any]


@dataclass(frozen=True)
class RunConfig:
    cases: int = 1000
    failing: float = 0.02  # This fraction of cases fails, each with a unique message.
    steps: int = 0  # This is the number of steps per case.
    batch: int = 1_000_000  # This is the maximum number of spans per request.
    directory: str = "src"
    variants: int = 10  # Runs cycle through this many sets of outcomes and durations.


def make_attributes(values: dict[str, str | int]) -> list[Json]:
    return [
        {"key": key, "value": {"stringValue" if isinstance(value, str) else "intValue": value}}
        for key, value in values.items()
    ]


def make_span(name: str, start_ms: int, duration_ms: int, values: dict[str, str | int]) -> Json:
    return {
        "traceId": TRACE_ID,
        "name": name,
        "kind": 1,
        "startTimeUnixNano": f"{start_ms}000000",
        "endTimeUnixNano": f"{start_ms + duration_ms}000000",
        "attributes": make_attributes(values),
    }


def make_case_spans(rng: random.Random, config: RunConfig, number: int) -> list[Json]:
    """Returns the step spans of a test case, followed by the case span."""
    failed = rng.random() < config.failing
    start, duration = START_MS + 30 * number, int(rng.lognormvariate(3, 1.2))
    file = f"{config.directory}/area{number // 200}/module{number // 10}.test.ts"
    fingerprint = random.Random(f"{file} {number}").randbytes(32).hex()
    values: dict[str, str | int] = {
        "test.identity.fingerprint": f"sha256:{fingerprint}",
        "test.suite": f"module {number // 10} > behaviour",
        "test.title": f"handles input number {number} as specified",
        "test.file_path": file,
        "test.status": "fail" if failed else "pass",
        "test.attempt": 1,
        "test.duration_ms": duration,
    }
    case = make_span("test.case", start, duration, values)
    case |= {"spanId": rng.randbytes(8).hex(), "parentSpanId": RUN_SPAN_ID}
    case["status"] = {"code": 2 if failed else 1}
    if failed:
        message = f"expected {rng.randrange(10**6)} to be 42 in {TRACE_ID}"
        stack = message + f"\n    at Object.<anonymous> (/ci/{file}:17:43)" * 8
        exception = make_attributes({"exception.message": message, "exception.stacktrace": stack})
        case["events"] = [{"name": "exception", "attributes": exception}]
    steps = [
        make_span("test.step", start + step, 1, {"test.title": f"fill in field {step} of the form"})
        | {"spanId": rng.randbytes(8).hex(), "parentSpanId": case["spanId"]}
        for step in range(config.steps)
    ]
    return [*steps, case]


def make_run_span(number: int) -> Json:
    details: dict[str, str | int] = {
        "ci.provider": "github_actions",
        "ci.run_id": str(number),
        "vcs.commit_sha": f"{number + 1:040x}",
        "vcs.branch": "main",
    }
    return make_span("test.run", START_MS + number * 600_000, 90_000, details) | {
        "spanId": RUN_SPAN_ID
    }


def make_resource_spans(spans: list[Json]) -> Json:
    resource = {"attributes": make_attributes({"service.name": "shop"})}
    return {"resource": resource, "scopeSpans": [{"scope": {"name": "bench"}, "spans": spans}]}


def encode_json(spans: list[Json]) -> bytes:
    return json.dumps(make_resource_spans(spans), separators=(",", ":")).encode()


def encode_protobuf(spans: list[Json]) -> bytes:
    def encode_ids_as_base64(item: Json) -> Json:
        ids = {key: item[key] for key in ("traceId", "spanId", "parentSpanId") if key in item}
        return item | {
            key: base64.urlsafe_b64encode(bytes.fromhex(id)).decode() for key, id in ids.items()
        }

    request = {
        "resourceSpans": [make_resource_spans([encode_ids_as_base64(item) for item in spans])]
    }
    return json_format.ParseDict(request, ExportTraceServiceRequest()).SerializeToString()


class RequestBodies:
    """Generates the request bodies for runs of `config`, encoded as "json" or "x-protobuf"."""

    def __init__(self, encoding: str, config: RunConfig) -> None:
        self.encoding = encoding
        self.config = config
        self._encode = encode_json if encoding == "json" else encode_protobuf
        rng = random.Random(1)
        self._variants = []
        for _ in range(config.variants):
            spans = [item for n in range(config.cases) for item in make_case_spans(rng, config, n)]
            starts = range(0, len(spans), config.batch)
            self._variants.append([self._encode(spans[i : i + config.batch]) for i in starts])

    def get_run_bodies(self, number: int) -> list[bytes]:
        """Returns the request bodies of run `number`. The run span is last, as SDKs export it."""
        trace = random.Random(number).randbytes(16)
        *parts, last = self._variants[number % len(self._variants)]
        end = self._encode([make_run_span(number)])
        if self.encoding == "json":
            bodies = [b'{"resourceSpans":[%b]}' % part for part in [*parts, last + b"," + end]]
        else:
            bodies = [part.replace(bytes.fromhex(TRACE_ID), trace) for part in [*parts, last + end]]
        return [body.replace(TRACE_ID.encode(), trace.hex().encode()) for body in bodies]
