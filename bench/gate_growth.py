"""Times the gate for a commit with many cycles or shards, at two sizes."""

import statistics
from collections.abc import Iterator
from urllib.parse import urlencode

from figures import Figure, Quantity, measure_rounds
from harness import Server, start_temporary_server
from timing import measure_seconds

COMMIT_COUNT = 6


def upload_commit(server: Server, project: str, commit: int, dimension: str, size: int) -> None:
    """Uploads `size` jobs. The last commit is a pull request with a failure in its first job."""
    is_gated = commit == COMMIT_COUNT - 1
    for index in range(size):
        query = {
            "project": project,
            "commit": f"{commit:07}",
            "run_id": commit,
            "branch": "topic" if is_gated else "main",
            dimension: f"{index + 1}/{size}" if dimension == "shard" else f"cycle{index}",
        }
        failure = '<failure message="total was 0"/>' if is_gated and index == 0 else ""
        cases = "".join(
            f'<testcase classname="suite{index}" name="case {case}">'
            f"{failure if case == 0 else ''}</testcase>"
            for case in range(10)
        )
        body = f"<testsuite>{cases}</testsuite>".encode()
        response = server.request("POST", f"/api/v1/ingest?{urlencode(query)}", body)
        if response.status >= 300:
            raise RuntimeError(f"the upload failed with {response.status}: {response.body!r}")


def measure_gate_seconds(server: Server, dimension: str, size: int) -> float:
    project = f"{dimension}{size}"
    for commit in range(COMMIT_COUNT):
        upload_commit(server, project, commit, dimension, size)

    def request_gate() -> None:
        gate = server.get("/api/v1/gate", project=project, commit=f"{COMMIT_COUNT - 1:07}")
        if len(gate["failures"]) != 1 or gate["tests"] != 10 * size:
            raise RuntimeError(f"unexpected verdict: {gate['markdown']}")

    return statistics.median(measure_seconds(request_gate) for _ in range(5))


def measure_growth(size: int) -> Iterator[Figure]:
    with start_temporary_server() as server:
        for dimension in ("cycle", "shard"):
            small, large = (measure_gate_seconds(server, dimension, n) for n in (size, 10 * size))
            yield Figure(
                f"`gate` with {10 * size} {dimension}s",
                Quantity(1000 * large, "{} ms"),
                Quantity(1000 * small, f"{size} {dimension}s, {{}} ms"),
            )


def run(quick: bool) -> None:
    measure_rounds(lambda: measure_growth(5 if quick else 50))
