"""Benchmarks queries on large histories.

The quarterly report is compared with DuckDB computing two of its metrics from the same results. The
other reads are measured as the first request of a server, and during concurrent uploads.

REPORT_HISTORIES="10000x10000 50x100000:postgresql" selects the histories as tests by runs, on
SQLite unless PostgreSQL is named. REPORT_PARTS selects some of "report cold ingest site".
"""

import itertools
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy
from commands import measure_commands
from figures import Figure, Quantity, Row, measure_rounds
from harness import EXECUTABLE, Server
from postgres import Postgres
from timing import measure_command, measure_milliseconds

HISTORIES = "10000x10000 10000x10000:postgresql 200000x500 50x100000"
# These are the targets of the cold report, as multiples of DuckDB's speed.
MINIMUM_SPEEDUPS = {"10000x10000": 20, "200000x500": 20, "50x100000": 3}
SITE_TEST_COUNT = 200_000
FLIPS_QUERY = """SELECT test, count(*) FILTER (failed != before) FROM (
    SELECT test, failed, lag(failed) OVER (PARTITION BY test ORDER BY run) AS before FROM results
) GROUP BY test"""
PERCENTILES_QUERY = "SELECT test, quantile_disc(ms, [0.5, 0.95]) FROM results GROUP BY test"
REPORT = "report?period=quarter"
GATE = "gate?commit={commit}"
ROUTES = [
    "projects",
    "overview",
    "triage",
    "quarantine",
    "report",
    "dashboard/delivery",
    "analytics/flaky",
    "analytics/flake-rates",
    "analytics/projects",
    "analytics/teams",
    "runs",
    "runs/{run}",
    "runs/{run}/results",
    "runs/{run}/results/8",
    "runs/{run}/failures",
    "runs/{run}/compare",
    "tests",
    "tests/8",
    "test-analysis?test=8",
]
# These load the same data as an element of ROUTES, so they are not measured cold.
ROUTE_VARIANTS = [
    "analytics/team?owner=@team1",
    "runs?status=failed",
    "runs/{run}/results?q=case+12",
    "runs/{run}/results?sort=duration",
    "runs/{run}/results?failure_mode={failure_mode}",
    "tests?q=case+12",
    "tests?sort=duration",
    "tests?sort=failures",
    "tests?status=failed",
    "tests?owner=@team1",
    "test-lookup?test=handles+case+30",
]


def make_junit_xml(test_count: int) -> bytes:
    """Returns a JUnit report in which the first file is renamed and three tests fail."""

    def make_testcase_xml(test: int) -> str:
        file = test // 20
        name = f"{'moved' if file == 0 else 'file'}{file}"
        outcome = "<skipped/>" if test % 200 == 23 else ""
        if test in (7, 30, 31):
            outcome = f'<failure message="case {test} gave a wrong total"/>'
        return (
            f'<testcase file="tests/area{file % 20}/{name}.py" classname="Suite{file}" '
            f'name="handles case {test}" time="{2.718 ** (test % 97 / 12) / 1000:.3f}">'
            f"{outcome}</testcase>"
        )

    return f"<testsuite>{''.join(map(make_testcase_xml, range(test_count)))}</testsuite>".encode()


def call_tool(server: Server, name: str, arguments: dict[str, str]) -> None:
    parameters = {"name": name, "arguments": arguments}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}
    response = server.request("POST", "/mcp", request)
    if response.status != 200 or response.json().get("result", {"isError": 1}).get("isError"):
        raise RuntimeError(f"the MCP tool {name} failed: {response.body!r}")


class History:
    """A store that bench/report.cc fills, with one more run that is uploaded as JUnit."""

    def __init__(self, directory: Path, shape: str, database: str) -> None:
        self.directory, self.shape, self.database = directory, shape, database
        self.test_count, self.generated_run_count = map(int, shape.split("x"))
        store = "PostgreSQL" if database else "SQLite"
        self.name = f"{self.test_count:,} tests by {self.generated_run_count:,} runs on {store}"
        arguments = [database or directory / "data", *shape.split("x"), directory]
        subprocess.run([EXECUTABLE.with_name("bench_report"), *map(str, arguments)], check=True)
        self.junit_xml = make_junit_xml(self.test_count)
        self.upload_count = 0
        with self.start_server() as server:
            self.route_values = self.upload_run(server)
            failures = server.get(f"/api/v1/runs/{self.route_values['run']}/failures")
            self.route_values["failure_mode"] = failures["items"][0]["failure_mode"]

    def start_server(self) -> Server:
        return Server(self.directory / "data", database=self.database)

    def upload_run(self, server: Server) -> dict[str, Any]:
        self.upload_count += 1
        number = (1 << 40) + self.upload_count
        commit = f"{number:x}".ljust(40, "f")
        query = f"commit={commit}&branch=main&run_id={number}&at={int(time.time()) - 60}"
        response = server.request("POST", f"/api/v1/ingest?{query}", self.junit_xml)
        if response.status != 200:
            raise RuntimeError(f"the upload failed: {response.body!r}")
        return {"run": response.json()["run_id"], "commit": commit}

    def read_route(self, server: Server, route: str) -> bytes:
        response = server.request("GET", f"/api/v1/{route.format(**self.route_values)}")
        if response.status != 200:
            raise RuntimeError(f"{route} returned status {response.status}: {response.body!r}")
        return response.body

    def measure_route_ms(self, server: Server, route: str) -> float:
        return measure_milliseconds(lambda: self.read_route(server, route))

    @contextmanager
    def upload_in_background(self, server: Server) -> Iterator[None]:
        """Uploads runs, with a pause of 250 ms after each, until the `with` block exits."""
        stop = threading.Event()

        def upload_until_stopped() -> None:
            while not stop.is_set():
                self.upload_run(server)
                stop.wait(0.25)

        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(upload_until_stopped)
            try:
                yield
            finally:
                stop.set()
            future.result()


def generate_histories(quick: bool, default_names: str) -> Iterator[History]:
    """Yields the selected histories. Each is deleted before the next one is generated."""
    for name in os.environ.get("REPORT_HISTORIES", "2000x100" if quick else default_names).split():
        shape, _, store = name.partition(":")
        if store not in ("", "postgresql"):
            raise ValueError(f"REPORT_HISTORIES: expected TESTSxRUNS[:postgresql], got {name}")
        with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
            url = stack.enter_context(Postgres(durable=True)).create_database() if store else ""
            yield History(Path(directory), shape, url)


@contextmanager
def load_duckdb(history: History) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yields a database that has the generated results in an in-memory table."""
    test_count, run_count = history.test_count, history.generated_run_count
    columns = {
        "run": numpy.repeat(numpy.arange(run_count, dtype="int32"), test_count),
        "test": numpy.tile(numpy.arange(test_count, dtype="int32"), run_count),
        "failed": numpy.fromfile(history.directory / "failed", "bool"),
        "ms": numpy.fromfile(history.directory / "ms", "int32"),
    }
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        database.register("arrays", columns)
        database.execute("CREATE TABLE results AS FROM arrays")
        yield database


def measure_report(history: History, database: duckdb.DuckDBPyConnection) -> Iterator[Figure]:
    duckdb_ms = measure_milliseconds(
        lambda: [database.sql(sql).fetchnumpy() for sql in (FLIPS_QUERY, PERCENTILES_QUERY)]
    )
    with history.start_server() as server:
        cold_ms = history.measure_route_ms(server, REPORT)
        megabytes = server.get_memory_megabytes()
        history.upload_run(server)
        warm_ms = history.measure_route_ms(server, REPORT)
        kpis = json.loads(history.read_route(server, REPORT))["kpis"]
    if kpis["runs"] + kpis["prev_runs"] != history.generated_run_count + history.upload_count:
        raise RuntimeError(f"the report does not count every run: {kpis}")
    yield Figure(
        f"Cold quarterly report, {history.name}",
        Quantity(duckdb_ms / cold_ms, "{} times faster"),
        Quantity(duckdb_ms, "DuckDB, {} ms"),
        minimum=MINIMUM_SPEEDUPS.get(history.shape),
        details=[
            Quantity(cold_ms, "{} ms"),
            Quantity(megabytes, "{} MB"),
            Quantity(warm_ms, "{} ms after one more run"),
        ],
    )


def make_slowest_read_figure(work: str, ms_by_read: dict[str, float], maximum: float) -> Figure:
    """Also prints the slowest reads, and all that exceed `maximum`."""
    reads = sorted(ms_by_read, key=ms_by_read.__getitem__, reverse=True)
    printed = [read for index, read in enumerate(reads) if index < 3 or ms_by_read[read] > maximum]
    print("  " + ", ".join(f"{read} {ms_by_read[read]:.0f} ms" for read in printed), flush=True)
    slowest_ms = ms_by_read[reads[0]]
    return Figure(
        work,
        Quantity(slowest_ms, "{} ms"),
        Quantity(ms_by_read["projects"], "the project list, {} ms"),
        maximum=maximum,
        details=[Quantity(slowest_ms, f"`{reads[0]}`")],
    )


def measure_cold_reads(history: History) -> Iterator[Figure]:
    def measure_cold_ms(route: str) -> float:
        with history.start_server() as server:
            return history.measure_route_ms(server, route)

    gate_ms = measure_cold_ms(GATE)
    other_reads = make_slowest_read_figure(
        f"Slowest other cold read, {history.name}",
        {route: measure_cold_ms(route) for route in ROUTES},
        maximum=500,
    )
    work = f"Cold `gate`, {history.name}"
    yield Figure(work, Quantity(gate_ms, "{} ms"), other_reads.baseline, maximum=500)
    yield other_reads


def measure_reads_during_ingest(history: History, sample_count: int) -> Iterator[Figure]:
    tool_arguments = {
        "explain_commit": {"commit": history.route_values["commit"]},
        "show_test": {"test": "8"},
        "list_flaky_tests": {},
        "search_tests": {"q": "case 12"},
    }
    with history.start_server() as server:
        reads: dict[str, Callable[[], object]] = {
            route: partial(history.read_route, server, route)
            for route in [GATE, *ROUTES, *ROUTE_VARIANTS]
        }
        for name, arguments in tool_arguments.items():
            reads[f"MCP {name}"] = partial(call_tool, server, name, arguments)
        for read in reads.values():
            read()  # Cold reads have their own rows.
        samples: dict[str, list[float]] = {name: [] for name in reads}
        with history.upload_in_background(server):
            for _, name in itertools.product(range(sample_count), reads):
                samples[name].append(measure_milliseconds(reads[name]))
    yield make_slowest_read_figure(
        f"p95 of the slowest read during ingest, {history.name}",
        # Of 20 samples, the nearest rank is the second slowest.
        {name: sorted(ms)[(95 * len(ms) - 1) // 100] for name, ms in samples.items()},
        maximum=50,
    )


def measure_site_export(history: History) -> Iterator[Figure]:
    def measure_export_seconds(*store: str) -> float:
        site = history.directory / "site"
        seconds = measure_command(EXECUTABLE, "export-site", "-o", site, *store).seconds
        shutil.rmtree(site)
        return seconds

    with history.start_server() as server:
        seconds = measure_export_seconds("--server", server.url)
    yield Figure(
        f"`export-site --server`, {history.name}",
        Quantity(seconds, "{} s"),
        Quantity(measure_export_seconds(*server.store), "on the store, {} s"),
        maximum=10,
    )


def measure_targets(quick: bool) -> list[Row]:
    parts = os.environ.get("REPORT_PARTS", "report cold ingest site").split()
    rows = []
    for history in generate_histories(quick, HISTORIES):
        if "report" in parts:
            with load_duckdb(history) as database:
                rows += measure_rounds(partial(measure_report, history, database))
        if "cold" in parts:
            rows += measure_rounds(partial(measure_cold_reads, history))
        if "site" in parts and (quick or history.test_count == SITE_TEST_COUNT):
            rows += measure_rounds(partial(measure_site_export, history))
        # This part is last because it adds many runs to the history.
        if "ingest" in parts:
            rows += measure_rounds(
                partial(measure_reads_during_ingest, history, 3 if quick else 20)
            )
    return rows


def measure_exports_and_commands(history: History) -> Iterator[Figure]:
    with history.start_server() as server:
        history.read_route(server, REPORT)
        for name in ("text", "md", "csv", "xlsx", "pptx"):
            millis = history.measure_route_ms(server, f"{REPORT}&format={name}")
            yield Figure(f"Warm quarterly report as `{name}`", Quantity(millis, "{} ms"))
        for name in ("csv", "jsonl"):
            start = time.perf_counter()
            row_count = history.read_route(server, f"export?format={name}").count(b"\n")
            rate = Quantity(row_count / (time.perf_counter() - start), "{} rows/s")
            yield Figure(f"A page of `export` as `{name}`", rate)
        commit = history.route_values["commit"]
        server_ms = measure_commands(["--server", server.url], commit, history.directory)
    store_ms = measure_commands(server.store, commit, history.directory)
    for name, millis in server_ms.items():
        baseline = Quantity(store_ms[name], "on the store, {} ms")
        yield Figure(f"`{name}` with `--server`", Quantity(millis, "{} ms"), baseline)


def run(quick: bool) -> None:
    for history in generate_histories(quick, "10000x10000"):
        print(f"Exports and commands, {history.name}:")
        measure_rounds(partial(measure_exports_and_commands, history))
