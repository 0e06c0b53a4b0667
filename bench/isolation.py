"""Benchmarks how much one project delays another, and how ingest scales with projects."""

import itertools
import math
import os
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from figures import Figure, Quantity, Row, measure_rounds
from harness import Server, start_temporary_server
from postgres import Postgres
from span_bodies import (
    RUN_SPAN_ID,
    START_MS,
    encode_json,
    make_run_span,
    make_span,
)
from timing import measure_seconds

MEMORY_CAP_BYTES = 1 << 30
CLIENT_COUNT = 16
PROJECT_COUNT = 8
RUN_NUMBERS = itertools.count(1)

# The trigger is deferred, so it sleeps during COMMIT, and it does so once for each transaction.
COMMIT_DELAY_SQL = """
CREATE FUNCTION delay_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF current_setting('bench.delayed', true) IS DISTINCT FROM 'yes' THEN
    PERFORM set_config('bench.delayed', 'yes', true), pg_sleep({seconds});
  END IF;
  RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER delay_commit AFTER INSERT ON jobs INITIALLY DEFERRED
  FOR EACH ROW EXECUTE FUNCTION delay_commit();
"""

# A distributed database replicates each write statement, and not only the commit.
WRITE_DELAY_SQL = """
CREATE FUNCTION delay_write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  PERFORM pg_sleep({seconds});
  RETURN NULL;
END $$;
DO $$ DECLARE name TEXT; BEGIN
  FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
    EXECUTE format('CREATE TRIGGER delay_write AFTER INSERT OR UPDATE OR DELETE ON %I '
                   'EXECUTE FUNCTION delay_write()', name);
  END LOOP;
END $$;
"""


def make_junit_report(test_count: int, directory: str = "src") -> bytes:
    cases = "".join(
        f'<testcase name="handles {n}" classname="m{n // 10}" file="{directory}/m{n // 10}.py"/>'
        for n in range(test_count)
    )
    return f"<testsuite>{cases}</testsuite>".encode()


SMALL_REPORT = make_junit_report(20)


def post_report(server: Server, project: str, report: bytes) -> int:
    number = next(RUN_NUMBERS)
    query = f"project={project}&run_id={number}&branch=main&commit={number:040x}"
    return server.request("POST", f"/api/v1/ingest?{query}", report).status


def upload_report(server: Server, project: str, report: bytes = SMALL_REPORT) -> None:
    if (status := post_report(server, project, report)) != 200:
        raise RuntimeError(f"an upload of {project} got status {status}: {server.log.read_text()}")


@dataclass(frozen=True)
class LargeJob:
    name: str
    send: Callable[[Server], None]  # This raises RuntimeError unless the server stores the job.
    earlier_report: bytes | None = None  # This is uploaded before the measurement starts.


def make_moved_tests_job(scale: float) -> LargeJob:
    test_count = int(100_000 * scale)
    report = make_junit_report(test_count, "moved")
    return LargeJob(
        "moved tests",
        lambda server: upload_report(server, "large", report),
        make_junit_report(test_count),
    )


def make_junit_files_job(scale: float) -> LargeJob:
    """The job sends files of decreasing size until the server accepts one."""
    reports = []
    for divisor in (1, 2, 4, 8):
        test_count = int(999_000 * scale) // divisor
        cases = "".join(f'<testcase name="test {n}"/>' for n in range(test_count))
        reports.append(f"<testsuite>{cases}</testsuite>".encode())

    def send_reports(server: Server) -> None:
        if not any(post_report(server, "large", report) == 200 for report in reports):
            raise RuntimeError(f"the server accepted no JUnit file: {server.log.read_text()}")

    return LargeJob("JUnit file", send_reports)


def make_otlp_failures_job(scale: float) -> LargeJob:
    failure_count = int(8000 * scale)
    log = "".join(f"INFO request {os.urandom(12).hex()} was retried\n" for _ in range(1200))

    def make_failure(number: int) -> dict[str, object]:
        values: dict[str, str | int] = {
            "test.title": f"case {number}",
            "test.status": "fail",
            "testscope.output": f"{number} {log}"[:60_000],
        }
        ids = {"spanId": f"{number + 1:016x}", "parentSpanId": RUN_SPAN_ID}
        return make_span("test.case", START_MS, 1, values) | ids

    bodies = [
        b'{"resourceSpans":[%b]}'
        % encode_json([make_failure(n) for n in range(first, min(first + 100, failure_count))])
        for first in range(0, failure_count, 100)
    ]
    bodies.append(b'{"resourceSpans":[%b]}' % encode_json([make_run_span(1)]))

    def send_requests(server: Server) -> None:
        headers = {"Content-Type": "application/json"}
        for body in bodies:
            response = server.request("POST", "/v1/traces?project=large", body, headers)
            if (response.status, response.body) != (200, b"{}"):
                raise RuntimeError(f"the server refused spans: {response.body!r}")

    return LargeJob("OTLP failures", send_requests)


def sample_latencies(
    send_request: Callable[[], object], is_done: Callable[[], bool]
) -> list[float]:
    """Starts a request every 20 ms, even while earlier ones wait, and returns their seconds."""

    def measure_request(start: float) -> float:
        send_request()
        return time.perf_counter() - start

    with ThreadPoolExecutor(8) as pool:
        futures = [pool.submit(measure_request, time.perf_counter())]
        while not is_done():
            time.sleep(0.02)
            futures.append(pool.submit(measure_request, time.perf_counter()))
    return [future.result() for future in futures]


def measure_small_project(database: str, job: LargeJob) -> dict[str, float]:
    """Returns the p99 in ms of the "gate" and "upload" requests of a project while `job` runs."""
    with start_temporary_server(database, ["prlimit", f"--as={MEMORY_CAP_BYTES}"]) as server:
        if job.earlier_report:
            upload_report(server, "large", job.earlier_report)
        upload_report(server, "small")
        commit = server.get("/api/v1/runs", project="small", limit=1)["items"][0]["commit"]
        requests = {
            "gate": partial(server.get, "/api/v1/gate", project="small", commit=commit),
            "upload": partial(upload_report, server, "small"),
        }
        with ThreadPoolExecutor(3) as pool:
            job_future = pool.submit(job.send, server)
            futures = {
                name: pool.submit(sample_latencies, request, job_future.done)
                for name, request in requests.items()
            }
            job_future.result()
    samples = {name: sorted(future.result()) for name, future in futures.items()}
    return {name: 1000 * times[math.ceil(0.99 * len(times)) - 1] for name, times in samples.items()}


def measure_targets(quick: bool) -> list[Row]:
    scale = 0.01 if quick else 1
    idle_job = LargeJob("idle", lambda _: time.sleep(0.2 if quick else 1))
    jobs = [make_moved_tests_job(scale), make_junit_files_job(scale), make_otlp_failures_job(scale)]

    def measure_round() -> Iterator[Figure]:
        for store, create_database in (("SQLite", str), ("PostgreSQL", postgres.create_database)):
            idle_ms = measure_small_project(create_database(), idle_job)["upload"]
            p99_by_job = {job.name: measure_small_project(create_database(), job) for job in jobs}
            gate_ms = max(p99["gate"] for p99 in p99_by_job.values())
            uploads = [Quantity(p99["upload"], f"{job} {{}} ms") for job, p99 in p99_by_job.items()]
            yield Figure(
                f"p99 of a small upload during another project's largest, on {store}",
                Quantity(max(upload.value for upload in uploads), "{} ms"),
                Quantity(idle_ms, "idle, {} ms"),
                maximum=250,
                details=[*uploads, Quantity(gate_ms, "`gate` {} ms")],
            )

    with Postgres(durable=True) as postgres:
        return measure_rounds(measure_round)


def measure_upload_rate(
    servers: list[Server], project_count: int, client_count: int, seconds: float
) -> float:
    """Returns uploads per second. The clients of each project alternate between the servers."""
    prefix = f"project{next(RUN_NUMBERS)}-"
    for project, server in itertools.product(range(project_count), servers):
        upload_report(server, f"{prefix}{project}")
    start = time.perf_counter()

    def run_client(client: int) -> int:
        project, rank = client % project_count, client // project_count
        server = servers[(project + rank) % len(servers)]
        upload_count = 0
        while time.perf_counter() < start + seconds:
            upload_report(server, f"{prefix}{project}")
            upload_count += 1
        return upload_count

    with ThreadPoolExecutor(client_count) as pool:
        upload_count = sum(pool.map(run_client, range(client_count)))
    return upload_count / (time.perf_counter() - start)


def measure_scaling(postgres: Postgres, seconds: float) -> Iterator[Figure]:
    for commit_ms, write_ms in ((5, 0), (50, 0), (5, 5)):
        url = postgres.create_database()
        with start_temporary_server(url) as first, start_temporary_server(url) as second:
            servers = [first, second]
            postgres.run_sql(url, COMMIT_DELAY_SQL.format(seconds=commit_ms / 1000))
            if write_ms:
                postgres.run_sql(url, WRITE_DELAY_SQL.format(seconds=write_ms / 1000))
            # With as many clients, the single project's uploads share commits.
            for label, single_client_count, client_count in (
                (f"{CLIENT_COUNT} clients in all", CLIENT_COUNT, CLIENT_COUNT),
                ("one client for each project", 1, PROJECT_COUNT),
            ):
                single_rate = measure_upload_rate(servers, 1, single_client_count, seconds)
                rate = measure_upload_rate(servers, PROJECT_COUNT, client_count, seconds)
                yield Figure(
                    f"{PROJECT_COUNT} projects on two servers, {commit_ms} ms for each commit and "
                    f"{write_ms} ms for each write, {label}",
                    Quantity(rate / single_rate, "{} times"),
                    Quantity(single_rate, "one project, {} uploads/s"),
                    minimum=4,
                )


def measure_shutdown() -> Iterator[Figure]:
    with (
        socket.create_server(("127.0.0.1", 0)) as silent_socket,
        start_temporary_server() as server,
    ):
        address = f"http://127.0.0.1:{silent_socket.getsockname()[1]}/hook"
        server.request("POST", "/api/v1/alerts", {"kind": "webhook", "address": address})
        report = b'<testsuite><testcase name="adds"><failure/></testcase></testsuite>'
        upload_report(server, "default", report)
        silent_socket.settimeout(60)
        with silent_socket.accept()[0]:
            time.sleep(1.5)  # A transfer that has been idle checks for cancellation least often.
            seconds = measure_seconds(server.stop)
    yield Figure("Shutdown while a webhook hangs", Quantity(seconds, "{} s"), maximum=2)


def run(quick: bool) -> None:
    with Postgres(durable=True) as postgres:
        measure_rounds(partial(measure_scaling, postgres, 0.2 if quick else 1.5))
    measure_rounds(measure_shutdown)
