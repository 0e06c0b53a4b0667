"""Benchmarks durable OTLP ingestion against a parse-only baseline, and measures disk usage."""

import contextlib
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
from figures import Figure, Quantity, Row, measure_rounds
from harness import Server, start_temporary_server
from load_generator import LoadResult, Send, encode_request, measure_parse_rate, send_load
from postgres import Postgres
from span_bodies import RequestBodies, RunConfig

CASES_PER_BATCH = 1_000_000  # This bounds the memory for prebuilt requests.
EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"


@dataclass(frozen=True)
class Workload:
    name: str
    bodies: RequestBodies
    run_count: int
    minimum_percent: float | None = None
    database: Postgres | None = None
    over_grpc: bool = False


@contextlib.contextmanager
def connect_grpc(server: Server) -> Iterator[Send]:
    with grpc.insecure_channel(server.grpc_address) as channel:
        export: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(EXPORT)
        yield export


def send_runs(
    server: Server, bodies: RequestBodies, runs: range, over_grpc: bool = False
) -> LoadResult:
    """Measures the time until all `runs` are acknowledged, excluding body generation."""
    headers = {"content-type": f"application/{bodies.encoding}"}

    def send_batch(numbers: range) -> LoadResult:
        if over_grpc:
            return send_load(server, list(map(bodies.get_run_bodies, numbers)), connect_grpc)
        requests = [[encode_request(headers, b) for b in bodies.get_run_bodies(n)] for n in numbers]
        return send_load(server, requests)

    size = CASES_PER_BATCH // bodies.config.cases
    loads = [send_batch(runs[first : first + size]) for first in range(0, len(runs), size)]
    stored = server.get("/api/v1/runs", limit=1)
    if (stored["total"], stored["items"][0]["counts"]["tests"]) != (runs.stop, bodies.config.cases):
        raise RuntimeError(f"the server did not store what was sent: {stored}")
    return LoadResult(*map(sum, zip(*loads, strict=True)))


def measure_rates(workloads: list[Workload]) -> list[Row]:
    """The baseline of each workload is the bare parse of one OTLP/JSON run of 1,000 cases."""
    baseline_bodies = RequestBodies("json", RunConfig(variants=1)).get_run_bodies(0)

    def measure_round() -> Iterator[Figure]:
        parse_rate = measure_parse_rate(baseline_bodies)
        for workload in workloads:
            url = workload.database.create_database() if workload.database else ""
            with start_temporary_server(url) as server:
                runs = range(workload.run_count)
                load = send_runs(server, workload.bodies, runs, workload.over_grpc)
                megabytes = server.get_memory_megabytes()
            rate = workload.run_count * workload.bodies.config.cases / load.seconds
            yield Figure(
                workload.name,
                Quantity(100 * rate / parse_rate, "{}%"),
                Quantity(parse_rate, "bare parse, {} cases/s"),
                minimum=workload.minimum_percent,
                details=[
                    Quantity(rate, "{} results/s"),
                    Quantity(megabytes, "{} MB"),
                    load.client_share,
                ],
            )

    return measure_rounds(measure_round)


def measure_large_runs(case_count: int) -> list[Row]:
    def make_bodies(**changes: Any) -> RequestBodies:
        return RequestBodies("json", RunConfig(case_count, batch=25_000, variants=1, **changes))

    new_bodies, moved_bodies = make_bodies(), make_bodies(directory="lib")
    failing_bodies = make_bodies(failing=1)

    def measure_round() -> Iterator[Figure]:
        with start_temporary_server() as server:
            new_seconds = send_runs(server, new_bodies, range(1)).seconds
            peaks = [Quantity(server.get_memory_megabytes(), "new {} MB")]
            moved_seconds = send_runs(server, moved_bodies, range(1, 2)).seconds
            peaks.append(Quantity(server.get_memory_megabytes(), "moved {} MB"))
        with start_temporary_server() as server:
            failing_seconds = send_runs(server, failing_bodies, range(1)).seconds
            peaks.append(Quantity(server.get_memory_megabytes(), "failing {} MB"))
        for state, seconds in (("moved", moved_seconds), ("failing", failing_seconds)):
            yield Figure(
                f"One run of {case_count:,} tests, all {state}",
                Quantity(seconds / new_seconds, "{} times"),
                Quantity(new_seconds, "all new, {} s"),
                maximum=1.5,
            )
        peak = Quantity(max(peak.value for peak in peaks), "{} MB")
        yield Figure("Peak memory of those three runs", peak, maximum=250, details=peaks)

    return measure_rounds(measure_round)


def measure_disk_usage(run_count: int) -> list[Row]:
    bodies = RequestBodies("json", RunConfig(failing=0))

    def measure_round() -> Iterator[Figure]:
        with tempfile.TemporaryDirectory() as directory:
            with Server(Path(directory) / "data") as server:
                send_runs(server, bodies, range(run_count))
            file = server.data / "testscope.db"
            with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as store:
                store.execute("UPDATE traces SET updated = 0")  # This expires all traces.
                with Server(server.data):
                    while store.execute("SELECT 1 FROM traces").fetchone():
                        time.sleep(0.05)
                (free_page_count,) = store.execute("PRAGMA freelist_count").fetchone()
                (page_size,) = store.execute("PRAGMA page_size").fetchone()
            used_bytes = file.stat().st_size - free_page_count * page_size
        # The target is an earlier measurement that has one decimal.
        result_bytes = round(used_bytes / run_count / bodies.config.cases, 1)
        yield Figure("Disk for a passing result", Quantity(result_bytes, "{} bytes"), maximum=5.9)

    return measure_rounds(measure_round)


def measure_targets(quick: bool) -> list[Row]:
    run_count = 50 if quick else 1000
    default_bodies = RequestBodies("json", RunConfig())
    batched_bodies = RequestBodies("json", RunConfig(steps=3, batch=512, variants=3))
    small_bodies = RequestBodies("json", RunConfig(cases=50))
    with Postgres(durable=True) as postgres:
        rows = measure_rates(
            [
                Workload("OTLP/JSON, 1,000 cases a run", default_bodies, run_count, 40),
                Workload("3 steps a case, 512 spans a request", batched_bodies, run_count // 5, 15),
                Workload("50 cases a run", small_bodies, run_count * 4, 15),
                Workload("OTLP/JSON to PostgreSQL", default_bodies, run_count, 30, postgres),
            ]
        )
    return rows + measure_large_runs(100 * run_count) + measure_disk_usage(2 * run_count)


def run(quick: bool) -> None:
    run_count = 50 if quick else 1000
    bodies = RequestBodies("x-protobuf", RunConfig(variants=3))
    measure_rates(
        [
            Workload("OTLP/protobuf, 1,000 cases a run", bodies, run_count),
            Workload("OTLP/gRPC, 1,000 cases a run", bodies, run_count, over_grpc=True),
        ]
    )
