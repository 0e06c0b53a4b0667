"""Benchmarks startup, idle memory, request rejection and maintenance commands on both stores."""

import sqlite3
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from pathlib import Path

from figures import Figure, Quantity, Row, measure_rounds
from harness import EXECUTABLE, Server, start_temporary_server
from oversized_requests import make_oversized_requests
from postgres import Postgres
from span_bodies import RequestBodies, RunConfig
from timing import measure_command, measure_seconds

from ingest import send_runs

CASES = 1000


def measure_median_ms(*command: object) -> float:
    return 1000 * statistics.median(measure_command(*command).seconds for _ in range(11))


def measure_command_start(data: Path) -> Iterator[Figure]:
    baseline = Quantity(measure_median_ms("curl", "--version"), "`curl --version`, {} ms")
    for arguments in (["--version"], ["token", "list", "--data", str(data)]):
        millis = Quantity(measure_median_ms(EXECUTABLE, *arguments), "{} ms")
        yield Figure(f"`testscope {' '.join(arguments[:2])}`", millis, baseline)


def measure_idle_server(name: str, data: Path, database: str = "") -> Iterator[Figure]:
    start = time.perf_counter()
    with Server(data, database=database) as server:
        server.get("/readyz")
        ready_ms = Quantity(1000 * (time.perf_counter() - start), "ready in {} ms")
        time.sleep(2.3)  # This waits for the first periodic tasks.
        # The target is an earlier measurement in whole megabytes.
        megabytes = Quantity(round(server.get_memory_megabytes("VmRSS")), "{} MB")
    yield Figure(f"Memory of an idle server{name}", megabytes, maximum=30, details=[ready_ms])


def measure_targets(quick: bool) -> list[Row]:
    with tempfile.TemporaryDirectory() as directory:
        data = Path(directory) / "data"
        Server(data).stop()  # This creates the store.
        return measure_rounds(partial(measure_idle_server, "", data))


def measure_rejections() -> Iterator[Figure]:
    with start_temporary_server() as server, ThreadPoolExecutor(1) as pool:
        latencies, refusals = [0.0], []
        for oversized in make_oversized_requests():
            start = time.perf_counter()
            future = pool.submit(
                server.request, "POST", oversized.path, oversized.body, oversized.headers
            )
            while wait([future], timeout=0.01).not_done:
                latencies.append(measure_seconds(lambda: server.get("/api/v1/runs")))
            if future.result().status != oversized.status:
                raise RuntimeError(f"{oversized.name}: {future.result().body!r}")
            refusals.append(Quantity(1000 * (time.perf_counter() - start), oversized.name))
        slowest = max(refusals, key=lambda refusal: refusal.value)
        yield Figure(
            f"The slowest refusal of {len(refusals)} requests past a limit",
            Quantity(slowest.value, "{} ms"),
            details=[
                slowest,
                Quantity(server.get_memory_megabytes(), "{} MB"),
                Quantity(1000 * max(latencies), "another client waits {} ms"),
            ],
        )


def copy_with_sqlite(file: Path, copy: Path) -> None:
    with closing(sqlite3.connect(file)) as db:
        db.execute("VACUUM INTO ?", [str(copy)])


def measure_maintenance(data: Path, backup: Path, postgres: Postgres) -> Iterator[Figure]:
    """`backup` is a backup of the SQLite store in `data`."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        seconds = measure_seconds(lambda: copy_with_sqlite(data / "testscope.db", directory / "db"))
        for store, flags in (
            ("SQLite", ["--data", directory / "restored"]),
            ("PostgreSQL", ["--database", postgres.create_database()]),
        ):
            for arguments in (
                ["restore", backup],
                ["backup", directory / store],
                ["doctor"],
                ["export"],
            ):
                usage = measure_command(EXECUTABLE, *arguments, *flags)
                yield Figure(
                    f"`{arguments[0]}` on {store}",
                    Quantity(usage.seconds, "{} s"),
                    Quantity(seconds, "SQLite's `VACUUM INTO`, {} s"),
                    details=[Quantity(usage.megabytes, "{} MB")],
                )


def run(quick: bool) -> None:
    run_count = 50 if quick else 10_000
    measure_rounds(measure_rejections)
    with tempfile.TemporaryDirectory() as name, Postgres(durable=True) as postgres:
        data, backup = Path(name) / "data", Path(name) / "backup"
        with Server(data) as server:
            send_runs(server, RequestBodies("json", RunConfig(cases=CASES)), range(run_count))
        measure_command(EXECUTABLE, "backup", backup, "--data", data)
        print(f"With {run_count * CASES:,} results:")
        measure_rounds(partial(measure_command_start, data))
        measure_rounds(partial(measure_maintenance, data, backup, postgres))
        if not quick:
            measure_rounds(partial(measure_idle_server, " with those results", data))
            url = postgres.create_database()
            measure_rounds(partial(measure_idle_server, " on an empty PostgreSQL", data, url))
