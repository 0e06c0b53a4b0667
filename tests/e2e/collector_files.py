"""Writes Collector configs and test files as JSON, which is a subset of YAML."""

import json

SPAN = {"spans": [{"name": "work", "attributes": {"secret": "s3"}}]}
LOG = {"logs": [{"body": "hello"}]}
DROPPED = {"dropped": True}


def write_config(directory, processors=None, signal="traces", **sections):
    processors = processors or {}
    pipeline = {"receivers": ["otlp"], "processors": list(processors), "exporters": ["kafka"]}
    config = {
        "receivers": {"otlp": None},
        "processors": processors,
        "exporters": {"kafka": None},
        "service": {"pipelines": {signal: pipeline}},
    }
    (directory / "collector.yaml").write_text(json.dumps(config | sections))


def make_test_case(*assertions, input=SPAN, **extra_fields):
    return {"input": input, "expect": list(assertions)} | extra_fields


def write_tests(directory, *cases, collector="collector.yaml"):
    tests = [{"name": f"test {number}"} | test for number, test in enumerate(cases, 1)]
    (directory / "otel-test.yaml").write_text(json.dumps({"collector": collector, "tests": tests}))
