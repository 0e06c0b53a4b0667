"""Defines jobs as dataclasses and uploads them to a server."""

import uuid
from dataclasses import dataclass, field
from urllib.parse import urlencode
from xml.sax.saxutils import quoteattr

DAY = 86_400


@dataclass(frozen=True)
class Attempt:
    status: str  # The value is "pass", "fail" or "skip".
    ms: int = 100
    message: str = ""


@dataclass
class Job:
    """Describes a CI job. Times are integer seconds, and test names are unique per project."""

    start: int
    tests: dict[str, list[Attempt]]
    run_id: str
    seconds: int = 60
    cycle: str = "api"
    browser: str = ""
    commit: str = ""
    branch: str = ""
    target: str = ""
    merge_queue: bool = False
    attempt: int = 1
    stage: str = ""
    shard: tuple[int, int] | None = None
    partial: bool = False
    crashed: bool = False
    cancelled: bool = False
    coverage: tuple[int, int] | None = None  # The tuple is (covered lines, total lines).
    owners: dict[str, str] = field(default_factory=dict)  # This maps test names to owner labels.
    local: bool = False

    @property
    def failed(self):
        return self.crashed or any(
            attempts[-1].status == "fail" for attempts in self.tests.values()
        )


def get_test_file_path(test):
    """Returns a unique path for `test`, which prevents rename detection.

    The directory is the first letter of the name.
    """
    return f"tests/{test[0]}/{test}.py"


def make_attributes(values):
    value_types = {bool: "boolValue", int: "intValue", str: "stringValue"}
    return [
        {"key": key, "value": {value_types[type(value)]: value}}
        for key, value in values.items()
        if value is not None and value != ""
    ]


def make_case_spans(job, root):
    for test, attempts in job.tests.items():
        for attempt_number, attempt in enumerate(attempts, 1):
            case_attributes = {
                "test.title": test,
                "test.file_path": get_test_file_path(test),
                "test.status": attempt.status,
                "test.attempt": attempt_number,
                "test.duration_ms": attempt.ms,
                "testscope.label.owner": job.owners.get(test),
            }
            error = make_attributes({"exception.message": attempt.message})
            yield {
                "traceId": root["traceId"],
                "spanId": uuid.uuid4().hex[-16:],
                "parentSpanId": root["spanId"],
                "name": "test.case",
                "startTimeUnixNano": root["startTimeUnixNano"],
                "endTimeUnixNano": root["startTimeUnixNano"],
                "attributes": make_attributes(case_attributes),
                "events": [{"name": "exception", "attributes": error}] if error else [],
            }


def make_resource_spans(project, job):
    trigger = "merge_queue" if job.merge_queue else "pull_request" if job.target else "push"
    resource = {
        "flakemetry.project": project,
        "flakemetry.trigger": trigger,
        "ci.provider": "other",
        "ci.run_id": job.run_id,
        "ci.run_attempt": job.attempt,
        "cicd.pipeline.task.name": job.stage,
        "testscope.cycle": job.cycle,
        "testscope.local": job.local or None,
        "testscope.env.browser": job.browser,
        "vcs.commit_sha": job.commit,
        "vcs.branch": job.branch,
        "vcs.ref.base.name": job.target,
        "test.shard.index": job.shard and job.shard[0],
        "test.shard.total": job.shard and job.shard[1],
    }
    run_attributes = {
        "process.exit.code": None if job.cancelled else int(job.failed),
        "testscope.cancelled": job.cancelled or None,
        "testscope.partial": job.partial or None,
    }
    root = {
        "traceId": uuid.uuid4().hex,
        "spanId": uuid.uuid4().hex[-16:],
        "name": "test.run",
        "startTimeUnixNano": str(job.start * 10**9),
        "endTimeUnixNano": str((job.start + job.seconds) * 10**9),
        "attributes": make_attributes(run_attributes),
    }
    return {
        "resource": {"attributes": make_attributes(resource)},
        "scopeSpans": [{"spans": [root, *make_case_spans(job, root)]}],
    }


def upload_with_coverage(server, project, job):
    """Uploads `job` as a JUnit report, because spans cannot carry coverage.

    Each test must have exactly one attempt.
    """
    inner_xml = {"pass": "", "skip": "<skipped/>", "fail": "<failure message={}/>"}
    cases = "".join(
        f'<testcase name="{test}" file="{get_test_file_path(test)}" time="{attempt.ms / 1000}">'
        f"{inner_xml[attempt.status].format(quoteattr(attempt.message))}</testcase>"
        for test, (attempt,) in job.tests.items()
    )
    covered, total = job.coverage
    lines = "".join(f"DA:{line + 1},{int(line < covered)}\n" for line in range(total))
    files = {
        "files": f"<testsuite>{cases}</testsuite>",
        "coverage": f"SF:a.py\n{lines}end_of_record\n",
    }
    body = "".join(
        f'--cut\r\nContent-Disposition: form-data; name="{name}"; filename="{name}"\r\n'
        f"\r\n{text}\r\n"
        for name, text in files.items()
    )
    query = {
        "project": project,
        "cycle": job.cycle,
        "env": job.browser and f"browser={job.browser}",
        "commit": job.commit,
        "branch": job.branch,
        "base_branch": job.target,
        "run_id": job.run_id,
        "at": job.start,
        "duration": job.seconds,
        "exit_code": int(job.failed),
    }
    return server.request(
        "POST",
        "/api/v1/ingest?" + urlencode({key: value for key, value in query.items() if value != ""}),
        f"{body}--cut--\r\n".encode(),
        {"Content-Type": "multipart/form-data; boundary=cut"},
    )


def upload_jobs(server, project, jobs):
    span_groups = [make_resource_spans(project, job) for job in jobs if not job.coverage]
    response = server.request("POST", "/v1/traces", {"resourceSpans": span_groups})
    assert response.status == 200 and not response.json().get("partialSuccess"), response.body
    for job in jobs:
        if job.coverage:
            response = upload_with_coverage(server, project, job)
            assert response.status in (200, 201), response.body
