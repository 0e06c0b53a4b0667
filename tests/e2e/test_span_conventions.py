"""Tests span ingestion with the OpenTelemetry conventions, junit2otlp and the manual's example."""

import json
import re
import time

from harness import ROOT
from otlp_messages import make_attributes
from suites import extract_verdicts, fetch_results, fetch_runs


def make_span(number, parent, name, attribute_values):
    start = time.time_ns() - 10**10
    return {
        "traceId": "ab" * 16,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + 10**6),
        "attributes": make_attributes(attribute_values),
    }


def send_spans(server, *spans, resource=None):
    resource_spans = {
        "resource": {"attributes": make_attributes(resource or {})},
        "scopeSpans": [{"spans": spans}],
    }
    response = server.request("POST", "/v1/traces", {"resourceSpans": [resource_spans]})
    assert (response.status, response.json()) == (200, {})
    [run] = fetch_runs(server)
    return run


def test_opentelemetry_semantic_conventions_are_supported(server):
    suite = {
        "test.suite.name": "Cart",
        "test.suite.run.status": "failure",
        "vcs.ref.head.revision": "abc1234",
        "vcs.ref.head.name": "fix",
        "vcs.ref.base.name": "main",
        "vcs.change.id": "7",
    }
    cases = [
        make_span(n, 1, name, {"test.case.name": name, "test.case.result.status": status})
        for n, name, status in ((2, "Cart.adds", "pass"), (3, "Cart.rounds", "fail"))
    ]
    run = send_spans(
        server, *cases, make_span(1, 0, "Cart", suite), resource={"cicd.pipeline.run.id": "55"}
    )
    assert (run["commit"], run["branch"], run["base_branch"]) == ("abc1234", "fix", "main")
    assert (run["status"], run["pull_request"], run["ci_run_id"]) == ("failed", 7, "55")
    actual_verdicts = extract_verdicts(fetch_results(server, run))
    assert actual_verdicts == {"Cart.adds": ("passed", 1), "Cart.rounds": ("failed", 1)}


def test_junit2otlp_spans_are_supported(server):
    case = {
        "code.function": "rounds",
        "tests.case.classname": "Cart",
        "tests.case.status": "failed",
        "tests.case.duration": 1500,
        "tests.case.message": "41 is not 42",
    }
    spans = [
        make_span(3, 2, "rounds", case),
        make_span(2, 1, "Cart", {}),
        make_span(1, 0, "junit2otlp", {}),
    ]
    run = send_spans(server, *spans)
    result = fetch_results(server, run)["Cart > rounds"]
    assert run["status"] == "failed"
    assert (result["duration_ms"], result["message"]) == (1500, "41 is not 42")


def test_documented_span_example_is_accepted(server):
    [example] = re.findall(r"```json\n(.*?)```", (ROOT / "docs/spans.md").read_text(), re.DOTALL)
    assert server.request("POST", "/v1/traces", json.loads(example)).json() == {}
    [run] = fetch_runs(server, project="shop")
    assert (run["status"], run["commit"], run["counts"]["passed"]) == ("passed", "a1b2c3d", 1)


def test_stack_lists_every_exception_event(server):
    case = make_span(2, 1, "test.case", {"test.title": "checkout", "test.status": "fail"})
    case["events"] = [
        {"name": "exception", "attributes": make_attributes({"exception.message": message})}
        for message in ("server not ready", "cart is empty")
    ]
    run = send_spans(server, case, make_span(1, 0, "test.run", {}))
    [result] = fetch_results(server, run).values()
    failure = result["attempts"][-1]["failure"]
    assert failure["message"] == "server not ready"
    assert failure["stack"] == "server not ready\ncart is empty"
