"""Tests failure modes on the stacks that real test frameworks print and that ingest stores.

Each fixture has one test, which fails as the environment variable SCENARIO selects: with a flake
whose message has a port, a duration and a temporary path, or at one of two similar assertions.
FURTHER_ERROR adds a second error to the same attempt.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import EXECUTABLE, run_testscope
from suites import REPORTERS, commit_all, fetch_results, fetch_runs, run_command

FIXTURES = Path(__file__).parent / "fixtures" / "failure_modes"
INSERTED_LINE_COUNT = 7


def run_pytest(directory, env):
    arguments = ["-p", "no:cacheprovider", "--disable-plugin-autoload", "--junitxml=report"]
    run_command(
        sys.executable, "-B", "-m", "pytest", *arguments, cwd=directory, env=env, exit_code=1
    )


def run_go(directory, env):
    result = run_command("go", "test", "-json", "-vet=off", cwd=directory, env=env, exit_code=1)
    (directory / "report").write_text(result.stdout)


def run_node_framework(directory, env, framework, *arguments):
    if not (directory / "node_modules").exists():
        (directory / "node_modules").symlink_to(REPORTERS / "node_modules")
    executable = REPORTERS / "node_modules/.bin" / framework
    run_command(executable, *arguments, cwd=directory, env=env, exit_code=1)


def run_vitest(directory, env):
    arguments = ["--no-cache", "--reporter=junit", "--outputFile=report"]
    run_node_framework(directory, env, "vitest", "run", *arguments)


def run_jest(directory, env):
    run_node_framework(directory, env, "jest", "--json", "--outputFile=report")


def run_playwright(directory, env):
    env = env | {"PLAYWRIGHT_JSON_OUTPUT_FILE": str(directory / "report")}
    run_node_framework(directory, env, "playwright", "test", "--reporter=json")


def run_cargo(directory, env):
    """Stable Cargo writes no report, so this puts the output of the test into a JUnit failure."""
    result = run_command(
        "cargo", "test", "--lib", "--offline", cwd=directory, env=env, exit_code=101
    )
    suite = ElementTree.Element("testsuite", name="cart")
    case = ElementTree.SubElement(suite, "testcase", name="checkout", classname="cart")
    ElementTree.SubElement(case, "failure").text = result.stdout.partition(" stdout ----\n")[2]
    ElementTree.ElementTree(suite).write(directory / "report")


def run_googletest(directory, env):
    if not (directory / "cart_test").exists():
        source = directory / "cart_test.cc"
        run_command("g++", source, "-lgtest_main", "-lgtest", "-o", "cart_test", cwd=directory)
    run_command("./cart_test", "--gtest_output=xml:report.xml", cwd=directory, env=env, exit_code=1)
    (directory / "report.xml").rename(directory / "report")


# Maps each framework to its runner, its test file, and a substring of the first assertion's line.
FRAMEWORKS = {
    "pytest": (run_pytest, "test_cart.py", "assert count == 3"),
    "go": (run_go, "cart_test.go", "want 3"),
    "vitest": (run_vitest, "cart.test.mjs", "toBe(3)"),
    "jest": (run_jest, "cart.test.js", "toBe(3)"),
    "playwright": (run_playwright, "cart.spec.mjs", "toBe(3)"),
    "cargo": (run_cargo, "src/lib.rs", "first_bug"),
    "googletest": (run_googletest, "cart_test.cc", "(value, 3)"),
}


def copy_fixture(name, directory):
    shutil.copytree(FIXTURES / name, directory)
    (directory / ".gitignore").write_text("target\ncart_test\nnode_modules\n")
    return directory


def record_failure(server, run_framework, directory, scenario, **env):
    """Runs `scenario`, ingests its report, and returns the stored failure with its test's name."""
    known_run_ids = {run["id"] for run in fetch_runs(server)}
    run_framework(directory, {"SCENARIO": scenario} | env)
    commit_all(directory)
    run_testscope("ingest", "report", "--server", server.url, cwd=directory)
    [run] = [run for run in fetch_runs(server) if run["id"] not in known_run_ids]
    [(name, result)] = fetch_results(server, run).items()
    suite, _, title = name.rpartition(" > ")
    test = {"file_path": result["file_path"], "suite": suite, "title": title}
    return result["attempts"][-1]["failure"] | test


def derive_modes(failures):
    tool = EXECUTABLE.with_name("bench_failure_modes")
    return json.loads(subprocess.check_output([tool], input=json.dumps(failures).encode()))


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_bugs_differ_and_flake_matches_after_edit(server, tmp_path, framework):
    run_framework, file_name, assertion_text = FRAMEWORKS[framework]
    original = copy_fixture(framework, tmp_path / "original")
    edited = copy_fixture(framework, tmp_path / "another" / "checkout")
    source = (original / file_name).read_text()
    (edited / file_name).write_text(source.replace("INSERTION POINT", "\n" * INSERTED_LINE_COUNT))

    failures = [
        record_failure(server, run_framework, directory, scenario)
        for directory, scenario in [
            (original, "flake"),
            (original, "first_bug"),
            (original, "second_bug"),
            (edited, "flake"),
            (edited, "first_bug"),
        ]
    ]
    modes = derive_modes(failures)
    flake, first_bug, second_bug, moved_flake, moved_bug = modes

    # Each entry lists the indexes of the earlier failures that have the same mode.
    assert [mode["matches"] for mode in modes] == [[], [], [], [0], [1]], failures
    assert len({flake["id"], first_bug["id"], second_bug["id"]}) == 3
    assert failures[0]["stack"] != failures[3]["stack"]
    assert moved_flake["id"] == flake["id"]
    assert first_bug["file"].endswith(file_name)
    assert assertion_text in source.splitlines()[first_bug["line"] - 1]
    assert moved_bug["line"] == first_bug["line"] + INSERTED_LINE_COUNT


# A Rust test ends at its first panic.
@pytest.mark.parametrize("framework", [name for name in FRAMEWORKS if name != "cargo"])
def test_flake_does_not_match_flake_with_further_error(server, tmp_path, framework):
    directory = copy_fixture(framework, tmp_path / "checkout")
    failures = [
        record_failure(server, FRAMEWORKS[framework][0], directory, "flake", **env)
        for env in ({}, {"FURTHER_ERROR": "1"}, {"FURTHER_ERROR": "1"})
    ]
    assert [mode["matches"] for mode in derive_modes(failures)] == [[], [], [1]], failures


def test_playwright_timeouts_differ_by_locator(server, tmp_path):
    directory = copy_fixture("playwright_timeout", tmp_path / "checkout")
    browser = shutil.which("chromium")
    assert browser, "chromium is not in PATH"
    failures = [
        record_failure(server, run_playwright, directory, selector, BROWSER_EXECUTABLE=browser)
        for selector in ("#banner", "#pay", "#banner")
    ]
    assert len({failure["message"] for failure in failures}) == 1
    assert [mode["matches"] for mode in derive_modes(failures)] == [[], [], [0]], failures
