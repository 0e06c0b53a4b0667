"""Tests that stores written by released versions open without data loss.

After a format change, add a fixture with this command:

PYTHONPATH=tools python tests/e2e/test_released_stores.py VERSION
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

import pytest
from harness import Server, run_testscope
from otlp_messages import START_TIME_NS, get_spans, make_run_request
from stored_artifacts import download_artifact, make_run_with_artifacts, upload_artifact
from upload_helpers import SAMPLES

STORES = Path(__file__).parent / "fixtures" / "stores"
ARTIFACT = b"the page's log"


def fetch_responses(server):
    responses = {}

    def fetch_path(path):
        responses[path] = server.get(f"/api/v1/{path}", project="shop")
        return responses[path]

    for run in fetch_path("runs")["items"]:
        fetch_path(f"runs/{run['id']}")
        for result in fetch_path(f"runs/{run['id']}/results")["items"]:
            fetch_path(f"runs/{run['id']}/results/{result['test_id']}")
    fetch_path("quarantine")
    return responses


def contains_expected(actual, expected):
    """Returns whether `actual` matches `expected`, allowing fields added by later versions."""
    if isinstance(expected, dict):
        return all(
            name in actual and contains_expected(actual[name], expected[name]) for name in expected
        )
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(
            map(contains_expected, actual, expected, strict=True)
        )
    return actual == expected


@pytest.mark.parametrize("version", sorted(directory.name for directory in STORES.glob("*")))
def test_released_store_opens_without_data_loss(version, tmp_path, database):
    snapshot = json.loads(gzip.decompress((STORES / version / "responses.json.gz").read_bytes()))
    file = tmp_path / "data" / "testscope.db"
    file.parent.mkdir()
    file.write_bytes(gzip.decompress((STORES / version / "testscope.db.gz").read_bytes()))
    if database:
        run_testscope("restore", file, "--database", database)
    with Server(file.parent, database=database) as server:
        run_testscope("doctor", *server.store)
        actual = fetch_responses(server)
        assert [
            path
            for path in snapshot["api"]
            if not contains_expected(actual[path], snapshot["api"][path])
        ] == []
        assert download_artifact(server, snapshot["artifact"]).body == ARTIFACT


def write_store(version, temporary_directory):
    with Server(temporary_directory / "data") as server:
        project_flags = [*server.store, "--project", "shop"]
        for number, report in enumerate(sorted((SAMPLES / "reports").iterdir())):
            flags = [
                "--cycle",
                report.name,
                "--branch",
                "main",
                "--at",
                START_TIME_NS // 10**9 + number,
            ]
            coverage = ["--coverage", SAMPLES / "coverage" / "lcov.info"]
            run_testscope(
                "ingest", report, *project_flags, *flags, *coverage, cwd=temporary_directory
            )
        key = upload_artifact(server, ARTIFACT)
        request = make_run_with_artifacts([key])
        case = get_spans(request)[0]
        step = {"name": "test.step", "spanId": "01" * 8, "parentSpanId": case["spanId"]}
        get_spans(request).append(case | step | {"attributes": []})
        moved_request = json.dumps(make_run_request(start=START_TIME_NS + 10**12)).replace(
            "cart.spec", "basket.spec"
        )
        for body in [request, json.loads(moved_request)]:
            server.request("POST", "/v1/traces", body)
        run_testscope(
            "quarantine", "add", "1", "--reason", "slow", "--expires", "never", *project_flags
        )
        run_testscope("triage", "mark", "product_bug", "--test", "1", *project_flags)
        snapshot = {"api": fetch_responses(server), "artifact": key}
    (STORES / version).mkdir(parents=True)
    (STORES / version / "responses.json.gz").write_bytes(
        gzip.compress(json.dumps(snapshot).encode())
    )
    stored = (server.data / "testscope.db").read_bytes()
    (STORES / version / "testscope.db.gz").write_bytes(gzip.compress(stored))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_store(sys.argv[1], Path(name))
