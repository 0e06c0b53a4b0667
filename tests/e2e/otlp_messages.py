"""Builds OTLP requests as JSON and converts them to the official protobuf classes."""

import base64
import os

from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

START_TIME_NS = 1_772_359_200 * 10**9
JSON = {"Content-Type": "application/json"}
PROTOBUF = {"Content-Type": "application/x-protobuf"}


def make_attributes(attribute_values):
    value_types = {str: "stringValue", int: "intValue"}
    return [
        {"key": key, "value": {value_types[type(value)]: value}}
        for key, value in attribute_values.items()
    ]


def make_run_request(tests=2, project="shop", run_id=None, shard=None, start=START_TIME_NS):
    """Returns an export request for one job of passing tests. The last span is the run span."""
    trace_id, root_span_id = os.urandom(16).hex(), os.urandom(8).hex()
    common_fields = {
        "traceId": trace_id,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + 5 * 10**6),
    }
    suite = f"part {shard[0]}" if shard else "all"
    spans = [
        common_fields
        | {
            "spanId": os.urandom(8).hex(),
            "parentSpanId": root_span_id,
            "name": "test.case",
            "attributes": make_attributes(
                {
                    "test.file_path": "cart.spec.ts",
                    "test.suite": suite,
                    "test.title": f"case {index}",
                    "test.status": "pass",
                }
            ),
        }
        for index in range(tests)
    ]
    spans.append(common_fields | {"spanId": root_span_id, "name": "test.run"})
    resource = {
        "service.name": project,
        "ci.provider": "github_actions",
        "ci.run_id": run_id or trace_id,
        "vcs.branch": "main",
        "vcs.commit_sha": "a" * 40,
    }
    if shard:
        resource |= {"test.shard.index": shard[0], "test.shard.total": shard[1]}
    return {
        "resourceSpans": [
            {
                "resource": {"attributes": make_attributes(resource)},
                "scopeSpans": [{"spans": spans}],
            }
        ]
    }


def get_spans(request):
    return request["resourceSpans"][0]["scopeSpans"][0]["spans"]


def convert_to_protobuf(request, message_class=ExportTraceServiceRequest):
    """Converts an OTLP/JSON `request` to a protobuf message, re-encoding hex IDs as base64."""

    def convert_ids(value, key=""):
        if isinstance(value, dict):
            return {name: convert_ids(member, name) for name, member in value.items()}
        if isinstance(value, list):
            return [convert_ids(item) for item in value]
        if key.endswith("Id"):
            return base64.urlsafe_b64encode(bytes.fromhex(value)).decode()
        return value

    return json_format.ParseDict(convert_ids(request), message_class())
