"""Benchmarks the overview of all projects, whose target is 300 ms for 200 projects when warm."""

import itertools
import statistics
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from browser import launch_chromium
from figures import Figure, Quantity, measure_rounds
from harness import Server
from timing import measure_milliseconds

OVERVIEW_PATH = "/api/v1/analytics/projects"
CODEOWNERS = "".join(f"tests/part{n}/ @acme/team{n}\n" for n in range(5))

# This script returns the milliseconds from navigation start to the frame after the first row.
FIRST_ROW_SCRIPT = """new Promise((done) => {
    const poll = () => document.querySelector("tbody tr")
        ? requestAnimationFrame(() => done(performance.now())) : requestAnimationFrame(poll);
    poll();
})"""


def upload_run(server: Server, project: str, run_number: int, test_count: int, start: int) -> None:
    """Uploads a run in which one test may fail and another passes on a retry."""
    bodies = {run_number % 7: '<flakyFailure message="timed out"/>'}
    if run_number % 10 < 3:
        bodies[10] = '<failure message="no total"/>'
    cases = "".join(
        f'<testcase name="case {n}" file="tests/part{n % 5}/test.py" time="0.2">'
        f"{bodies.get(n, '')}</testcase>"
        for n in range(test_count)
    )
    query = {"project": project, "branch": "main", "commit": f"{run_number:040x}", "at": start}
    response = server.request(
        "POST", "/api/v1/ingest?" + urlencode(query), f"<testsuite>{cases}</testsuite>"
    )
    if response.status != 200:
        raise RuntimeError(f"the upload failed: {response.body!r}")


def load_overview(server: Server) -> None:
    while any(item["status"] == "pending" for item in server.get(OVERVIEW_PATH)["items"]):
        pass


def measure_median_ms(server: Server, path: str) -> float:
    return statistics.median(measure_milliseconds(lambda: server.get(path)) for _ in range(11))


def measure_overview(
    data: Path, changed_projects: list[str], run_number: int, test_count: int
) -> Iterator[Figure]:
    with Server(data) as server, launch_chromium() as browser:
        cold_ms = measure_milliseconds(partial(load_overview, server))
        yield Figure("The overview's data, cold", Quantity(cold_ms, "{} ms"))
        warm_ms = measure_median_ms(server, OVERVIEW_PATH)
        yield Figure("The overview's data, warm", Quantity(warm_ms, "{} ms"), maximum=300)
        team_ms = measure_median_ms(server, "/api/v1/analytics/team?owner=@acme/team0")
        yield Figure("A team that is in every project, warm", Quantity(team_ms, "{} ms"))
        for project in changed_projects:
            upload_run(server, project, run_number, test_count, int(time.time()))
        yield Figure(
            f"The overview's data after uploads to {len(changed_projects)} projects",
            Quantity(measure_milliseconds(partial(load_overview, server)), "{} ms"),
        )
        page = browser.new_page()
        page_times = []
        for _ in range(5):
            page.goto(server.url + "/projects", wait_until="commit")
            page_times.append(float(page.evaluate(FIRST_ROW_SCRIPT)))
        page_ms = Quantity(statistics.median(page_times), "{} ms")
        yield Figure("The overview in Chromium, from navigation to its rows", page_ms, maximum=300)


def run(quick: bool) -> None:
    project_count, run_count, test_count = (20, 5, 50) if quick else (200, 30, 500)
    projects = [f"acme/service{n}" for n in range(project_count)]
    now = int(time.time())
    with tempfile.TemporaryDirectory() as directory:
        with Server(Path(directory) / "data") as server:
            for project in projects:
                for number in range(run_count):
                    upload_run(
                        server, project, number, test_count, now - (run_count - number) * 8 * 3600
                    )
                path = "/v1/codeowners?" + urlencode({"project": project})
                if server.request("PUT", path, {"content": CODEOWNERS}).status >= 300:
                    raise RuntimeError("the CODEOWNERS file was refused")
        print(f"{project_count} projects, each with {run_count} runs of {test_count} tests:")
        data, run_numbers = Path(directory) / "data", itertools.count(run_count)
        measure_rounds(lambda: measure_overview(data, projects[:10], next(run_numbers), test_count))
