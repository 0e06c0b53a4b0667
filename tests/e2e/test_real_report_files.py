"""Tests ingestion of report files and third-party plugin spans from real test frameworks."""

import json
import re
import sys

import pytest
from harness import run_testscope
from suites import (
    commit_all,
    create_checkout,
    extract_verdicts,
    fetch_results,
    fetch_runs,
    run_command,
)
from upload_helpers import make_counts


def ingest_and_fetch_results(server, directory, *paths):
    run_testscope("ingest", *paths, "--server", server.url, cwd=directory)
    [run] = fetch_runs(server)
    assert run["status"] == "failed"
    return fetch_results(server, run)


def test_go_test_report_is_ingested(server, tmp_path):
    directory = create_checkout(tmp_path, "go")
    events = run_command(
        "go", "test", "-json", "-vet=off", "./...", cwd=directory, exit_code=1
    ).stdout
    (directory / "go.jsonl").write_text(events)
    results_by_name = ingest_and_fetch_results(server, directory, "go.jsonl")
    assert extract_verdicts(results_by_name) == {
        "TestAdds": ("passed", 1),
        "TestTotals": ("failed", 1),
        "TestTotals/small": ("passed", 1),
        "TestTotals/large": ("failed", 1),
        "TestIsSkipped": ("skipped", 1),
    }
    assert "41 is not 42" in results_by_name["TestTotals/large"]["message"]


def test_maven_surefire_report_is_ingested(server, tmp_path):
    directory = create_checkout(tmp_path, "maven")
    run_command("mvn", "--batch-mode", "--quiet", "test", cwd=directory, exit_code=1)
    results_by_name = ingest_and_fetch_results(server, directory, "target/surefire-reports")
    assert extract_verdicts(results_by_name) == {
        "CartTest > doubles(int)[1]": ("passed", 1),
        "CartTest > doubles(int)[2]": ("passed", 1),
        "CartTest > passesOnRetry": ("flaky", 2),
        "CartTest > alwaysFails": ("failed", 2),
        "CartTest > isSkipped": ("skipped", 1),
    }
    assert results_by_name["CartTest > alwaysFails"]["message"] == "expected: <42> but was: <41>"


def test_googletest_report_is_ingested(server, tmp_path):
    directory = create_checkout(tmp_path, "cpp")
    run_command("g++", "cart_test.cc", "-lgtest_main", "-lgtest", "-o", "cart_test", cwd=directory)
    run_command("./cart_test", "--gtest_output=xml:gtest.xml", cwd=directory, exit_code=1)
    results_by_name = ingest_and_fetch_results(server, directory, "gtest.xml")
    assert extract_verdicts(results_by_name) == {
        "Cart > Adds": ("passed", 1),
        "Cart > AlwaysFails": ("failed", 1),
        "Cart > IsSkipped": ("skipped", 1),
        "Cart > DISABLED_IsDisabled": ("skipped", 1),
    }
    assert "41" in results_by_name["Cart > AlwaysFails"]["attempts"][0]["failure"]["message"]


def test_ctest_report_is_ingested(server, tmp_path):
    directory = create_checkout(tmp_path, "cpp")
    run_command("cmake", "-G", "Ninja", "-B", "build", cwd=directory)
    run_command("ctest", "--output-junit", "ctest.xml", cwd=directory / "build", exit_code=8)
    assert extract_verdicts(ingest_and_fetch_results(server, directory, "build/ctest.xml")) == {
        "adds": ("passed", 1),
        "always_fails": ("failed", 1),
        "is_disabled": ("skipped", 1),
    }


JAVASCRIPT_REPORTS = {
    "jest --json": make_counts(4, 2, 2, 1),
    "vitest run --reporter=json": make_counts(4, 2, 2, 1),
    # The JUnit and TAP reporters omit the failed attempts of a test that passes on retry.
    "vitest run --reporter=junit": make_counts(5, 2, 2),
    "vitest run --reporter=tap": make_counts(5, 2, 2),
    "playwright test rules --reporter=json": make_counts(1, 1, 1),
    "playwright test rules --reporter=junit": make_counts(1, 1, 1),
}


@pytest.mark.parametrize("command", JAVASCRIPT_REPORTS)
def test_javascript_framework_report_is_ingested(server, node_project, run_node, command):
    directory = create_checkout(node_project, command.split()[0])
    stdout = run_node(*command.split(), cwd=directory, exit_code=1).stdout
    if "report written to" in stdout:
        # Vitest writes JSON and JUnit under .vitest/, where `ingest` must discover them.
        results_by_name = ingest_and_fetch_results(server, directory)
    else:
        (directory / "report").write_text(stdout)
        results_by_name = ingest_and_fetch_results(server, directory, "report")
    assert fetch_runs(server)[0]["counts"] == JAVASCRIPT_REPORTS[command]
    assert re.fullmatch(r"app/\w+/rules\.\w+\.m?js", results_by_name["always fails"]["file_path"])
    assert "42" in json.dumps(results_by_name["always fails"]["attempts"][-1]["failure"])


@pytest.mark.parametrize("reporter", ["tap", "junit"])
def test_node_test_runner_report_is_ingested(server, tmp_path, reporter):
    directory = create_checkout(tmp_path)
    (directory / "cart.test.mjs").write_text("""
        import { describe, it } from "node:test";
        describe("cart", () => {
          it("adds #1", () => {});
          it("rounds", () => { throw new Error("41 is not 42"); });
        });
        it.skip("is skipped");""")
    process_result = run_command(
        "node", "--test", f"--test-reporter={reporter}", cwd=directory, exit_code=1
    )
    (directory / "report").write_text(process_result.stdout)
    results_by_name = ingest_and_fetch_results(server, directory, "report")
    assert extract_verdicts(results_by_name) == {
        "cart > adds #1": ("passed", 1),
        "cart > rounds": ("failed", 1),
        "is skipped": ("skipped", 1),
    }
    assert results_by_name["cart > rounds"]["message"] == "41 is not 42"


OTHER_PLUGIN_SUITE = """
import pytest

@pytest.fixture
def card(): yield

@pytest.fixture
def broken(): raise RuntimeError("no database")

class TestCart:
    @pytest.mark.parametrize("n", [1, 2])
    def test_doubles(self, card, n): pass

def test_fails(): raise ValueError("41 is not 42")

def test_fails_in_setup(broken): pass

@pytest.mark.skip
def test_is_skipped(): pass
"""


@pytest.mark.parametrize("workers", [0, 2])
def test_pytest_opentelemetry_spans_are_ingested(server, tmp_path, workers):
    directory = create_checkout(tmp_path)
    (directory / "test_cart.py").write_text(OTHER_PLUGIN_SUITE)
    env = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{server.grpc_address}",
        "OTEL_METRICS_EXPORTER": "none",
        "OTEL_LOGS_EXPORTER": "none",
    }
    command = [sys.executable, "-m", "pytest", "--export-traces", "-n", workers]
    run_command(*command, cwd=directory, env=env, exit_code=1)

    [run] = fetch_runs(server)
    assert run["status"] == "failed"
    results_by_name = fetch_results(server, run)
    assert extract_verdicts(results_by_name) == {
        "TestCart > test_doubles[1]": ("passed", 1),
        "TestCart > test_doubles[2]": ("passed", 1),
        "test_fails": ("failed", 1),
        "test_fails_in_setup": ("failed", 1),
        "test_is_skipped": ("skipped", 1),
    }
    assert "41 is not 42" in results_by_name["test_fails"]["message"]
    assert "no database" in results_by_name["test_fails_in_setup"]["message"]
    assert results_by_name["test_fails"]["file_path"] == "test_cart.py"


class PytestSuite:
    path = "tests/test_{}.py"
    format_name = staticmethod(lambda title: "test_" + title.replace(" ", "_"))
    header = "import os\n"
    case = "def {name}():\n    assert {words!r} not in os.environ['FAIL']\n"


class VitestSuite:
    path = "tests/{}.test.mjs"
    format_name = staticmethod(lambda title: title)
    header = "import { expect, test } from 'vitest';\n"
    case = "test({name!r}, () => expect(process.env.FAIL).not.toContain({words!r}));\n"


@pytest.mark.parametrize("suite_class", [PytestSuite, VitestSuite])
def test_junit_history_tracks_flakes_regressions_and_renames(
    server, node_project, run_node, run_pytest, suite_class
):
    directory = create_checkout(node_project)
    (directory / "tests").mkdir()
    (directory / ".gitignore").write_text("junit.xml\nnode_modules\n")

    def commit_test_files(**files):
        for old_file in (directory / "tests").iterdir():
            old_file.unlink()
        for file, tests in files.items():
            cases = (
                suite_class.case.format(name=suite_class.format_name(title), words=title)
                for title in tests
            )
            (directory / suite_class.path.format(file)).write_text(
                suite_class.header + "".join(cases)
            )
        return commit_all(directory.parent)

    def run_and_ingest(at_commit, *failing):
        options = {
            "cwd": directory,
            "env": {"FAIL": ",".join(failing)},
            "exit_code": int(bool(failing)),
        }
        if suite_class is PytestSuite:
            run_pytest("--junitxml=junit.xml", **options)
        else:
            run_node("vitest", "run", "--reporter=junit", "--outputFile=junit.xml", **options)
        run_testscope(
            "ingest", "junit.xml", "--commit", at_commit, "--server", server.url, cwd=directory
        )

    cart = ["waits for the bank", "rounds the total", "adds an item"]
    first_commit = commit_test_files(cart=cart, search=["finds by name"])
    run_and_ingest(first_commit)
    run_and_ingest(first_commit, "waits for the bank")
    run_and_ingest(first_commit)
    cart[2] = "adds an item twice"
    regression_commit = commit_test_files(cart=cart, catalog=["finds by name"])
    run_and_ingest(regression_commit, "rounds the total")
    run_and_ingest(regression_commit, "rounds the total")
    run_and_ingest(commit_test_files(cart=cart, catalog=["finds by name"]), "rounds the total")

    tests = {test["title"]: test for test in server.get("/api/v1/tests")["items"]}
    assert {
        title: (test["runs"], test["failed"], test["flaky"]) for title, test in tests.items()
    } == {
        suite_class.format_name("waits for the bank"): (6, 1, True),
        suite_class.format_name("rounds the total"): (6, 3, False),
        suite_class.format_name("adds an item twice"): (6, 0, False),
        suite_class.format_name("finds by name"): (6, 0, False),
    }

    def fetch_test_detail(title):
        return server.get(f"/api/v1/tests/{tests[suite_class.format_name(title)]['id']}")

    assert [link["kind"] for link in fetch_test_detail("adds an item twice")["links"]] == [
        "renamed"
    ]
    assert [link["kind"] for link in fetch_test_detail("finds by name")["links"]] == ["moved"]
    assert fetch_test_detail("finds by name")["file_path"].endswith(
        suite_class.path.format("catalog")
    )
    assert (
        fetch_test_detail("rounds the total")["strips"][0]["failing"]["first_bad"]["commit"]
        == regression_commit
    )
