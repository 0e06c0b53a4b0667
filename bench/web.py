"""Benchmarks initial transfer size, large run rendering, and HTML export against Allure 3."""

import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from browser import launch_chromium
from figures import Figure, Quantity, Row, measure_rounds
from harness import CACHE_DIRECTORY, EXECUTABLE, Server, run_testscope
from playwright.sync_api import Page
from timing import measure_command

ALLURE = "allure@3.34.1"

# This script returns the milliseconds from navigation start to the frame after the first row.
FIRST_ROW_SCRIPT = """new Promise((done) => {
    const look = () => document.querySelector(".virtual a")
        ? requestAnimationFrame(() => done(performance.now())) : requestAnimationFrame(look);
    look();
})"""

FRAME_TIMES_SCRIPT = """async ([pixels, frames]) => {
    const times = [await new Promise(requestAnimationFrame)];
    while (times.length <= frames) {
        scrollBy(0, pixels);
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, index) => time - times[index]);
}"""

TRANSFER_SIZE_SCRIPT = (
    """performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"""
)


def write_junit(path: Path, case_count: int) -> None:
    """Writes a JUnit report in which 2% of the cases fail with one of 20 error messages."""

    def make_testcase_xml(number: int) -> str:
        stack = f"at module_{number // 100}.py:{number % 400}\n" * 10
        error = f"lost {chr(ord('a') + number // 50 % 20)} in row {number}"
        failure = f'<failure message="{error}">{stack}</failure>' if number % 50 == 0 else ""
        return (
            f'<testcase classname="shop.module_{number // 100}" name="test_case_{number}"'
            f' time="{number % 997 / 1000}">{failure}</testcase>\n'
        )

    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f'<testsuite name="shop">{"".join(map(make_testcase_xml, range(case_count)))}</testsuite>'
    )


def open_run(page: Page, url: str) -> float:
    page.goto(url, wait_until="commit")
    return float(page.evaluate(FIRST_ROW_SCRIPT))


def measure_p95_frame_ms(page: Page, pixels: int, frame_count: int) -> float:
    return float(
        statistics.quantiles(page.evaluate(FRAME_TIMES_SCRIPT, [pixels, frame_count]), n=20)[-1]
    )


def measure_large_run(directory: Path, case_count: int, frame_count: int) -> None:
    for project, size in (("small", 10), ("large", case_count)):
        write_junit(directory / "junit.xml", size)
        run_testscope(
            "ingest", directory / "junit.xml", "--data", directory / "data", "--project", project
        )
    offline_file = directory / "large.html"
    run_testscope("report", directory / "junit.xml", "-o", offline_file)

    def measure_round() -> Iterator[Figure]:
        with Server(directory / "data") as server, launch_chromium() as browser:
            url = server.url + "/runs/1?tab=tests&project="
            open_run(browser.new_page(), url + "small")
            page = browser.new_page()
            baseline = Quantity(open_run(page, url + "small"), "a run of 10, {} ms")
            kilobytes = Quantity(page.evaluate(TRANSFER_SIZE_SCRIPT) / 1000, "{} kB")
            yield Figure("The first page load, with its data", kilobytes, maximum=350)
            page = browser.new_page()
            millis = Quantity(open_run(page, url + "large"), "{} ms")
            yield Figure(f"Opening a run of {case_count:,} tests", millis, baseline, maximum=1000)
            yield Figure(
                "p95 of a frame while scrolling it",
                Quantity(measure_p95_frame_ms(page, 60, frame_count), "{} ms"),
                Quantity(measure_p95_frame_ms(page, 0, frame_count), "at rest, {} ms"),
            )
            offline_ms = open_run(browser.new_page(), offline_file.as_uri() + "#/runs/1?tab=tests")
            yield Figure("Opening it as an offline file", Quantity(offline_ms, "{} ms"), baseline)

    measure_rounds(measure_round)


def install_allure() -> Path:
    prefix = CACHE_DIRECTORY / ALLURE
    program = prefix / "node_modules" / ".bin" / "allure"
    if not program.exists():
        print(f"Installing {ALLURE}", flush=True)
        flags = ["--silent", "--ignore-scripts", "--prefix", str(prefix)]
        subprocess.run(["npm", "install", *flags, ALLURE], check=True)
    return program


def measure_offline_file(directory: Path, case_count: int) -> list[Row]:
    write_junit(directory / "results" / "junit.xml", case_count)
    command = [EXECUTABLE, "report", "results", "--format", "html", "-o", "report.html"]
    allure_command = [install_allure(), "awesome", "results", "--single-file", "--output", "allure"]

    def measure_round() -> Iterator[Figure]:
        usage = sorted(measure_command(*command, cwd=directory) for _ in range(5))[2]
        allure_usage = measure_command(*allure_command, cwd=directory)
        if (directory / "allure" / "index.html").stat().st_size < 100 * case_count:
            raise RuntimeError(f"the report of {ALLURE} is too small for {case_count} cases")
        shutil.rmtree(directory / "allure")
        yield Figure(
            f"{case_count:,} JUnit cases to one HTML file",
            Quantity(allure_usage.seconds / usage.seconds, "{} times faster"),
            Quantity(allure_usage.seconds, f"Allure {ALLURE.partition('@')[2]}, {{}} s"),
            minimum=60,
            details=[Quantity(1000 * usage.seconds, "{} ms"), Quantity(usage.megabytes, "{} MB")],
        )

    return measure_rounds(measure_round)


def measure_targets(quick: bool) -> list[Row]:
    with tempfile.TemporaryDirectory() as directory:
        return measure_offline_file(Path(directory), 1_000 if quick else 20_000)


def run(quick: bool) -> None:
    with tempfile.TemporaryDirectory() as directory:
        measure_large_run(Path(directory), *((10_000, 30) if quick else (100_000, 200)))
