"""Tests that every way to upload results follows the same steps and gives the same receipt."""

import gzip
import json

import pytest
from harness import run_testscope
from suites import download_artifact
from upload_helpers import (
    fetch_run,
    fetch_run_results,
    ingest_reports,
    make_junit_xml,
    make_testcase_xml,
    upload_with_curl,
    write_file,
)

PASSING_REPORT = make_junit_xml(make_testcase_xml("adds"))
FAILING_REPORT = make_junit_xml(make_testcase_xml("rounds", '<failure message="41"/>'))


def write_span_file(directory, trace_number, status):
    attributes = {"test.title": "pays", "test.file_path": "pay.test.js", "test.status": status}
    span = {
        "name": "test.case",
        "traceId": f"{trace_number:032}",
        "spanId": f"{trace_number:016}",
        "attributes": [
            {"key": key, "value": {"stringValue": text}} for key, text in attributes.items()
        ],
    }
    document = {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}
    return write_file(directory / f"{trace_number}.jsonl", json.dumps(document))


@pytest.fixture
def quarantined_span_file(server, tmp_path):
    """Provides an OTLP file in which only a quarantined test fails."""
    ingest_reports(server, write_span_file(tmp_path, 1, "pass"), cwd=tmp_path)
    [test] = server.get("/api/v1/tests")["items"]
    server.request("PUT", f"/api/v1/quarantine/{test['id']}", {"reason": "flaky"})
    return write_span_file(tmp_path, 2, "fail")


def test_span_file_on_default_branch_sets_codeowners(server, tmp_path):
    codeowners = write_file(tmp_path / "owners", "* @payments")
    span_file = write_span_file(tmp_path, 1, "pass")
    receipt = ingest_reports(
        server, span_file, "--branch", "main", "--codeowners", codeowners, cwd=tmp_path
    )
    assert receipt["on_default_branch"]
    [test] = server.get("/api/v1/tests")["items"]
    assert server.get(f"/api/v1/tests/{test['id']}")["owners"] == ["@payments"]
    receipt = ingest_reports(
        server, write_span_file(tmp_path, 2, "pass"), "--branch", "fix", cwd=tmp_path
    )
    assert not receipt["on_default_branch"]


def test_repeated_span_file_gets_same_quarantine_count(server, tmp_path, quarantined_span_file):
    receipt = ingest_reports(server, quarantined_span_file, cwd=tmp_path)
    assert (receipt["quarantined"], receipt["excused"]) == (1, True)
    repeated_receipt = ingest_reports(server, quarantined_span_file, cwd=tmp_path)
    assert repeated_receipt == receipt | {"deduplicated": True}


def test_ignored_failing_report_is_not_excused_over_http(server, tmp_path, quarantined_span_file):
    report = write_file(tmp_path / "junit.xml", FAILING_REPORT)
    files = ["-F", f"file=@{quarantined_span_file}", "-F", f"file=@{report}"]
    _, receipt = upload_with_curl(server, "exit_code=1", *files)
    assert (receipt["quarantined"], receipt["excused"]) == (1, False)


def test_junit_batch_stores_embedded_attachment(server):
    xml = """<assemblies><assembly name="cart.dll"><collection>
      <test name="Cart.Adds" type="Cart" method="Adds" result="Pass">
        <attachments><attachment name="log">log line</attachment></attachments>
      </test></collection></assembly></assemblies>"""
    receipt = server.request("POST", "/v1/ingest/junit", {"xml": xml}).json()
    [result] = fetch_run_results(server, {"run_id": receipt["receiptId"], "project": "default"})
    [artifact] = result["attempts"][0]["artifacts"]
    assert download_artifact(server, artifact["key"]).body == b"log line"


@pytest.mark.parametrize("name", ["crashed.xml", "CRASHED.XML", "crashed.TAP", "crashed.ndjson"])
def test_empty_discovered_report_file_fails_job(server, tmp_path, name):
    write_file(tmp_path / "reports/junit.xml", PASSING_REPORT)
    write_file(tmp_path / "reports" / name, "")
    receipt = ingest_reports(server, "reports", "--exit-code", "0", cwd=tmp_path)
    assert fetch_run(server, receipt)["status"] == "failed"


def test_attachment_is_required_to_be_report_only_with_report_extension(server, tmp_path):
    report = write_file(tmp_path / "junit.xml", PASSING_REPORT)
    log = tmp_path / "log-attachment.txt.gz"
    log.write_bytes(gzip.compress(b"log line"))
    assert ingest_reports(server, report, log, cwd=tmp_path)["status"] == "passed"
    invalid_report = write_file(tmp_path / "test-attachment.XML", "log line")
    process_result = run_testscope(
        "ingest", "--server", server.url, report, invalid_report, cwd=tmp_path, check=False
    )
    assert process_result.returncode == 2 and invalid_report.name in process_result.stderr


def test_documented_ingest_parameters_are_ingest_flags(server):
    operation = server.get("/openapi.json")["paths"]["/api/v1/ingest"]["post"]
    names = {parameter["name"] for parameter in operation["parameters"]}
    names -= {"command", "cancelled", "has_errors"}  # `run` observes these.
    usage = run_testscope("ingest", "--help").stdout
    assert len(names) > 20
    assert [name for name in names if f"--{name.replace('_', '-')}" not in usage] == []


def test_unreadable_report_is_not_excused_over_http(server, tmp_path, quarantined_span_file):
    report = write_file(tmp_path / "junit.xml", FAILING_REPORT[:-20])
    files = ["-F", f"file=@{quarantined_span_file}", "-F", f"file=@{report}"]
    _, receipt = upload_with_curl(server, "exit_code=1", *files)
    assert (receipt["quarantined"], receipt["excused"]) == (1, False)
