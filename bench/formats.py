"""Benchmarks CLI and HTTP ingestion of each report format, and JUnit upload throughput."""

import json
import tempfile
import time
import xml.parsers.expat
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from figures import Figure, Quantity, measure_rounds
from harness import EXECUTABLE, Server, start_temporary_server
from json_reports import JSON_REPORTS
from sample_reports import COVERAGE, REPORTS, generate_suites, render_junit, write_allure
from span_bodies import RequestBodies, RunConfig
from timing import ResourceUsage, measure_command, measure_seconds
from xml_reports import XML_REPORTS

TEST_REPORTS = REPORTS | JSON_REPORTS | XML_REPORTS
JUNIT = "junit.xml"
ALLURE = "allure"
SPANS = "spans.jsonl"
LINES_PER_TEST = 10
MAX_REQUEST_BYTES = 64 << 20


def measure_baseline_parse(suffix: str, bodies: list[bytes]) -> float:
    """Returns the seconds to parse `bodies` on one core with expat, json or a whitespace split."""
    start = time.perf_counter()
    for body in bodies:
        if suffix == ".xml":
            xml.parsers.expat.ParserCreate().Parse(body, True)
        elif suffix == ".json":
            json.loads(body)
        elif suffix in (".jsonl", ".ndjson"):
            events = (line for line in body.splitlines() if line.startswith(b"{"))
            json.loads(b"[" + b",".join(events) + b"]")
        else:
            body.split()
    return time.perf_counter() - start


def upload_report(server: Server, query: str, body: bytes, test_count: int) -> None:
    response = server.request("POST", f"/api/v1/ingest?branch=main&{query}", body)
    if response.status != 200 or response.json()["counts"]["tests"] != test_count:
        raise RuntimeError(f"the upload failed: {response.body!r}")


def measure_ingest(directory: Path, *paths: str) -> ResourceUsage:
    """Ingests `paths` into a new store three times and returns the median resource usage."""

    def measure_once() -> ResourceUsage:
        with tempfile.TemporaryDirectory(dir=directory) as data:
            return measure_command(EXECUTABLE, "ingest", *paths, "--data", data, cwd=directory)

    return sorted(measure_once() for _ in range(3))[1]


def write_sample(path: Path, test_count: int) -> list[bytes]:
    if path.name == ALLURE:
        write_allure(path, generate_suites(test_count, 0))
        return [file.read_bytes() for file in path.iterdir()]
    if path.name == SPANS:
        body = b"\n".join(
            RequestBodies("json", RunConfig(test_count, batch=512, variants=1)).get_run_bodies(0)
        )
        path.write_bytes(body)
        return [body]
    count = test_count * LINES_PER_TEST if path.name in COVERAGE else test_count
    body = "".join((TEST_REPORTS | COVERAGE)[path.name](generate_suites(count, 0))).encode()
    path.write_bytes(body)
    return [body]


def measure_formats(directory: Path, test_count: int) -> None:
    directory.mkdir()
    (directory / "one.xml").write_text('<testsuite><testcase name="a"/></testsuite>')
    print(
        f"\n{test_count:,} tests, or {test_count * LINES_PER_TEST:,} lines of coverage. "
        "`ingest` makes a first "
        "run in a new store; the upload is a later run. The ratio is the time of `ingest` "
        "for each byte, divided by JUnit's.\n"
        f"{'':18}{'MB':>6}{'ingest ms':>11}{'CPU ms':>8}{'peak MB':>9}{'upload ms':>11}"
        f"{'bare parse ms':>15}{'ratio':>7}"
    )
    seconds_per_byte: dict[str, float] = {}
    for name in [
        JUNIT,
        *(name for name in TEST_REPORTS if name != JUNIT),
        SPANS,
        ALLURE,
        *COVERAGE,
    ]:
        bodies = write_sample(directory / name, test_count)
        paths = ["one.xml", "--coverage", name] if name in COVERAGE else [name]
        seconds, cpu, megabytes = measure_ingest(directory, *paths)
        byte_count = sum(map(len, bodies))
        seconds_per_byte[name] = seconds / byte_count
        uploaded = ""
        # Larger files exceed the limit of a request.
        if name in TEST_REPORTS and byte_count <= MAX_REQUEST_BYTES:
            with Server(directory / f"store-{name}.data") as server:
                upload_report(server, "run_id=1", bodies[0], test_count)
                start = time.perf_counter()
                upload_report(server, "run_id=2", bodies[0], test_count)
                uploaded = f"{1000 * (time.perf_counter() - start):.1f}"
        baseline = measure_baseline_parse(".json" if name == ALLURE else Path(name).suffix, bodies)
        print(
            f"{name:18}{byte_count / 1e6:6.1f}{1000 * seconds:11.0f}{1000 * cpu:8.0f}"
            f"{megabytes:9.0f}{uploaded:>11}{1000 * baseline:15.1f}"
            f"{seconds_per_byte[name] / seconds_per_byte[JUNIT]:7.2f}",
            flush=True,
        )


def measure_junit_upload_rate(test_count: int, run_count: int) -> None:
    variants = [
        "".join(render_junit(generate_suites(test_count, seed))).encode()
        for seed in range(min(run_count, 50))
    ]
    bodies = [variants[number % len(variants)] for number in range(run_count)]

    def measure_round() -> Iterator[Figure]:
        with start_temporary_server() as server, ThreadPoolExecutor(4) as clients:

            def upload_run(number: int) -> None:
                upload_report(server, f"run_id={number}", bodies[number], test_count)

            upload_report(server, "run_id=first", bodies[0], test_count)
            seconds = measure_seconds(lambda: list(clients.map(upload_run, range(run_count))))
            megabytes = server.get_memory_megabytes()
        parse_seconds = measure_baseline_parse(".xml", bodies)
        yield Figure(
            f"JUnit uploads of {test_count:,} cases",
            Quantity(test_count * run_count / seconds, "{} results/s"),
            Quantity(test_count * run_count / parse_seconds, "bare expat parse, {} cases/s"),
            minimum=500_000,
            details=[Quantity(megabytes, "{} MB")],
        )

    measure_rounds(measure_round)


def run(quick: bool) -> None:
    measure_junit_upload_rate(1_000, 20 if quick else 1_000)
    measure_junit_upload_rate(10_000, 2 if quick else 100)
    with tempfile.TemporaryDirectory() as directory:
        for test_count in (100,) if quick else (100, 10_000, 100_000):
            measure_formats(Path(directory) / f"formats-{test_count}", test_count)
