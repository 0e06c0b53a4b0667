"""Measures how the server's CPU time for linking and for CODEOWNERS grows from 1x to 10x."""

import random
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness import Server
from timing import measure_seconds

type TestNames = Iterable[tuple[str, str]]


@contextmanager
def start_server() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as directory, Server(Path(directory) / "data") as server:
        yield server


def measure_cpu_ms(server: Server, action: Callable[[], object]) -> float:
    # Linux derives the id of a process's CPU-time clock from its process id.
    clock_id = (~server.process.pid << 3) | 2
    start = time.clock_gettime(clock_id)
    action()
    return 1000 * (time.clock_gettime(clock_id) - start)


def make_report(tests: TestNames) -> bytes:
    """Returns a JUnit report of `tests`, which are pairs of a file and a title."""
    cases = "".join(
        f'<testcase classname="suite" file="{file}" name="{title}"/>' for file, title in tests
    )
    return f"<testsuite>{cases}</testsuite>".encode()


def upload_report(server: Server, run_number: int, report: bytes, project: str = "large") -> None:
    query = f"project={project}&branch=main&run_id={run_number}"
    response = server.request("POST", f"/api/v1/ingest?{query}", report)
    if response.status >= 300:
        raise RuntimeError(f"the upload failed: {response.body!r}")


def check_linked(server: Server, run_number: int, test_count: int) -> None:
    """Raises RuntimeError unless all tests of the run continue those of the first run."""
    cursor: dict[str, str] = {}
    while True:
        page = server.get(
            f"/api/v1/runs/{run_number}/results", project="large", limit=1000, **cursor
        )
        if any(result["test_id"] > test_count for result in page["items"]):
            raise RuntimeError(f"run {run_number} has tests that were not linked")
        if not page["next"]:
            return
        cursor = {"cursor": page["next"]}


def print_growth(shape: str, small_ms: float, large_ms: float) -> None:
    print(f"{shape}: {small_ms:.1f} ms, {large_ms:.1f} ms ({large_ms / small_ms:.1f}x)", flush=True)


def report_fresh_ids(test_count: int, run_count: int) -> None:
    rng = random.Random(1)
    times = []
    with start_server() as server:
        for run_number in range(1, run_count + 1):
            report = make_report(
                (f"t{n // 10}.py", f"case {n} has id {uuid.UUID(int=rng.getrandbits(128))}")
                for n in range(test_count)
            )
            times.append(measure_cpu_ms(server, partial(upload_report, server, run_number, report)))
        check_linked(server, run_count, test_count)
    print_growth(
        f"{test_count:,} titles with a fresh id, one upload at run 10 and {run_count}",
        statistics.median(times[7:12]),
        statistics.median(times[-5:]),
    )


def measure_linking_ms(old_name: tuple[str, str], new_name: tuple[str, str], count: int) -> float:
    """Uploads `count` tests under each pair of templates, and measures the second upload."""
    old_report, new_report = (
        make_report((file.format(n // 20), title.format(n)) for n in range(count))
        for file, title in (old_name, new_name)
    )
    with start_server() as server:
        upload_report(server, 1, old_report)
        millis = measure_cpu_ms(server, lambda: upload_report(server, 2, new_report))
        check_linked(server, 2, count)
    return millis


def report_wait_during_move(count: int) -> None:
    old_report, new_report = (
        make_report((f"{directory}/t{n // 20}.py", f"case {n}") for n in range(count))
        for directory in ("old", "new")
    )
    small_report = make_report([("t.py", "case")])
    with start_server() as server, ThreadPoolExecutor(1) as pool:
        waits_by_run = []
        small_run_number = 0
        for run_number, report in enumerate((old_report, new_report), 1):
            future = pool.submit(upload_report, server, run_number, report)
            waits = [0.0]
            while wait([future], timeout=0.01).not_done:
                small_run_number += 1
                upload = partial(upload_report, server, small_run_number, small_report, "small")
                waits.append(measure_seconds(upload))
            future.result()
            waits_by_run.append(1000 * max(waits))
    print_growth(f"longest wait of another project, {count:,} tests new and moved", *waits_by_run)


def measure_codeowners_ms(glob_count: int, test_count: int) -> tuple[float, float]:
    """Returns the time of the first report after CODEOWNERS is set, and that of later reports."""
    templates = ("/svc{}/**/tests/", "*_m{}_test.py", "svc{}-*/")
    globs = "".join(f"{templates[n % 3].format(n)} @team{n % 50}\n" for n in range(glob_count))
    report = make_report(
        (f"svc{n // 5 % glob_count}/src/tests/a_m{n // 5}_test.py", f"case {n}")
        for n in range(test_count)
    )
    with start_server() as server:
        upload_report(server, 1, report)

        def measure_report_ms(days: int) -> float:
            return measure_cpu_ms(server, lambda: server.get("/api/v1/report", days=days))

        measure_report_ms(1)
        if server.request("PUT", "/v1/codeowners", globs.encode()).status != 200:
            raise RuntimeError("the server refused CODEOWNERS")
        return measure_report_ms(2), statistics.median(map(measure_report_ms, (3, 4, 5)))


def run(quick: bool) -> None:
    scale = 10 if quick else 1
    report_fresh_ids(1000 // scale, 100)
    for shape, old_name, new_name, count in (
        (
            "similar tests renamed in one file",
            ("rows.py", "parses row {}"),
            ("rows.py", "parses row {} correctly"),
            1010 // scale,
        ),
        ("tests moved", ("old/t{}.py", "case {}"), ("new/t{}.py", "case {}"), 10_000 // scale),
    ):
        times = (measure_linking_ms(old_name, new_name, size) for size in (count, 10 * count))
        print_growth(f"{count:,} and {10 * count:,} {shape}", *times)
    report_wait_during_move(100_000 // scale)
    glob_count, test_count = 300 // scale, 10_000 // scale
    small = measure_codeowners_ms(glob_count, test_count)
    large = measure_codeowners_ms(10 * glob_count, 10 * test_count)
    shape = f"CODEOWNERS of {glob_count} globs by {test_count:,} tests, and ten times both"
    print_growth(f"{shape}, first report", small[0], large[0])
    print_growth(f"{shape}, later reports", small[1], large[1])
