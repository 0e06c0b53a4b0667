"""Runs Vitest, Jest, Playwright, Mocha, `node --test` and RSpec through `testscope run`."""

import json
import subprocess

import pytest
from harness import make_clean_environment, run_testscope
from plugin_projects import (
    RUNNERS,
    create_contract_project,
    create_empty_project,
    create_small_project,
    write_test_file,
)
from runner_contract import (
    AWKWARD_TITLES,
    check_flakes_end_green,
    check_hidden_bug_is_found,
    run_project,
)
from upload_helpers import fetch_run_results, write_file

SHORT_TITLES = AWKWARD_TITLES[:1]


def get_errors(run):
    return json.dumps([job["errors"] for job in run.run["jobs"]])


@pytest.mark.parametrize("runner", RUNNERS)
def test_flakes_end_green_and_keep_the_identities_of_the_usual_report(server, tmp_path, runner):
    # Playwright starts a process after each failure, so one title has all awkward parts.
    titles = [" ".join(reversed(AWKWARD_TITLES))] if runner == "playwright" else AWKWARD_TITLES
    project = create_contract_project(tmp_path / "shop", runner, titles)
    if runner == "node":
        project.command = [*project.command, "--test-concurrency=1"]
    run = check_flakes_end_green(server, project)

    store = ("--server", server.url, "--project", run.receipt["project"], "--commit", "c0ffee1")
    ingest = run_testscope("ingest", "report.out", *store, "--json", cwd=project.directory)
    receipt = json.loads(ingest.stdout)
    # The report is still that of the first run.
    assert receipt["counts"]["failed"] == run.receipt["counts"]["flaky"]
    test_ids = {result["test_id"] for result in fetch_run_results(server, receipt)}
    assert test_ids == {result["test_id"] for result in run.results}
    tests = server.get("/api/v1/tests", project=receipt["project"])
    assert tests["total"] == len(test_ids)


@pytest.mark.parametrize("runner", [name for name in RUNNERS if RUNNERS[name].fail_fast_options])
def test_a_bug_behind_fail_fast_is_found(server, tmp_path, runner):
    project = create_contract_project(tmp_path / "shop", runner, SHORT_TITLES)
    command = project.command + RUNNERS[runner].fail_fast_options
    run = check_hidden_bug_is_found(server, project, command)
    assert "that did not run" in run.stderr


# Playwright replaces a killed worker by itself, so a crash hides no test there.
@pytest.mark.parametrize("runner", [name for name in RUNNERS if name != "playwright"])
def test_a_bug_behind_a_crash_is_found(server, tmp_path, runner):
    project = create_contract_project(tmp_path / "shop", runner, SHORT_TITLES)
    run = check_hidden_bug_is_found(server, project, crashes=True)
    assert (run.receipt["counts"]["flaky"], run.receipt["counts"]["failed"]) == (1, 1)


@pytest.mark.parametrize("runner", ["mocha", "node"])
def test_an_exit_with_code_0_in_a_test_is_a_failure(server, tmp_path, runner):
    project = create_empty_project(tmp_path / "shop", runner)
    code = 'it("exits", () => process.exit(0)); it("adds", () => check("bug"));'
    write_test_file(project.directory, runner, "a", {}, code)
    run = run_project(server, project, ["bug"], "--retries", "1")
    assert (run.exit_code, run.receipt["counts"]["failed"]) == (1, 2), run.stderr


def test_a_node_hook_that_exits_with_code_0_before_a_test_is_an_error(server, tmp_path):
    project = create_empty_project(tmp_path / "shop", "node")
    code = """it("adds", () => check("first"));
    describe("cart", () => {
      require("node:test").before(async () => {
        await new Promise((resolve) => setTimeout(resolve, 50));
        process.exit(0);
      });
      it("pays", () => check("bug"));
    });"""
    write_test_file(project.directory, "node", "a", {}, code)
    run = run_project(server, project, ["bug"], "--retries", "1")
    assert run.exit_code == 1 and "exited with code 0" in get_errors(run), run.stderr


@pytest.mark.parametrize("leaks", [False, True])
def test_a_node_exit_listener_runs_after_a_flake(server, tmp_path, leaks):
    code = f"""let isOpen = false;
    it("opens", () => {{ check("opens"); isOpen = {json.dumps(leaks)}; }});
    process.once("exit", (code) => {{ if (code === 0 && isOpen) process.exitCode = 1; }});"""
    project = create_small_project(tmp_path / "shop", "node", code)
    # "bug" flakes in the first check for leaked state, so only the second reaches the listener. If
    # that passes, the file runs once more without its failed tests.
    run = run_project(server, project, ["flake:1", "bug:2"], "--retries", "1")
    expected = (1, 3) if leaks else (0, 4)
    assert (run.exit_code, run.executed_keys.count("opens")) == expected, run.stderr


@pytest.mark.parametrize(("threshold", "exit_code"), [(10, 0), (100, 1)])
def test_a_simplecov_threshold_applies_after_a_flake(server, tmp_path, threshold, exit_code):
    project = create_small_project(tmp_path / "shop", "rspec")
    write_file(project.directory / "cart.rb", "def add\n  1\nend\n")
    helper = f"""require "simplecov"
    SimpleCov.start {{ minimum_coverage {threshold} }}
    require_relative "../cart"
    """
    write_file(project.directory / "spec/helper.rb", helper)
    run = run_project(server, project, ["flake:1"], "--retries", "1")
    assert run.exit_code == exit_code, run.stderr
    assert ("minimum coverage" in get_errors(run)) == (exit_code == 1)


FAILING_HOOK = 'afterAll(() => { throw new Error("the hook failed"); });'
LATE_REJECTION = 'it("leaks", () => void Promise.reject(new Error("nobody waited")));'
LATE_EXCEPTION = 'it("leaks", () => void setTimeout(() => { throw new Error("too late"); }, 50));'
JEST_COVERAGE = [
    "--coverage",
    "--coverageProvider=v8",
    '--coverageThreshold={"global":{"lines":99}}',
]
VITEST_COVERAGE = ["--coverage", "--coverage.include=cart.js", "--coverage.thresholds.lines=99"]
OBSOLETE_SNAPSHOT = (
    "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`old 1`] = `1`;\n"
)


@pytest.mark.parametrize(
    ("runner", "code", "options", "messages"),
    [
        (
            "vitest",
            FAILING_HOOK + LATE_REJECTION,
            VITEST_COVERAGE,
            ["the hook failed", "nobody waited", "Obsolete snapshots", "does not meet global"],
        ),
        (
            "jest",
            FAILING_HOOK,
            [*JEST_COVERAGE, "--collectCoverageFrom=cart.js"],
            ["the hook failed", "obsolete snapshots", "does not meet"],
        ),
        ("playwright", "", ["--fail-on-flaky-tests"], ["failOnFlakyTests"]),
        ("mocha", FAILING_HOOK, [], ["the hook failed"]),
        (
            "node",
            FAILING_HOOK + LATE_EXCEPTION + 'require("../cart.js"); process.exitCode = 1;',
            ["--experimental-test-coverage", "--test-coverage-lines=99"],
            ["the hook failed", "too late", "does not meet threshold", "process.exitCode"],
        ),
        ("rspec", "after(:context) { raise 'the hook failed' }", [], ["the hook failed"]),
    ],
    ids=list(RUNNERS),
)
def test_errors_beside_a_flake_are_recorded_and_stay_red(
    server, tmp_path, runner, code, options, messages
):
    project = create_small_project(tmp_path / "shop", runner, code)
    write_file(project.directory / "cart.js", "exports.add = () => {\n  return 1;\n};\n")
    write_file(project.directory / "test/__snapshots__/a.test.js.snap", OBSOLETE_SNAPSHOT)
    project.env = {"CI": "true"}
    command = project.command + options
    run = run_project(server, project, ["flake:1"], "--retries", "1", command=command)
    assert (run.exit_code != 0, run.run["status"]) == (True, "failed"), run.stderr
    assert [message for message in messages if message not in get_errors(run)] == [], run.stderr


@pytest.mark.parametrize("runner", RUNNERS)
def test_nothing_is_retried_after_a_load_error(server, tmp_path, runner):
    project = create_small_project(tmp_path / "shop", runner)
    write_test_file(project.directory, runner, "b", {}, "this is ( no code")
    run = run_project(server, project, ["flake:1"], "--retries", "auto")
    assert run.exit_code == 1
    assert "nothing is retried after a build error" in run.stderr
    assert run.executed_keys.count("flake") <= 1


def test_a_snapshot_that_a_flake_did_not_reach_is_not_obsolete(server, tmp_path):
    project = create_empty_project(tmp_path / "shop", "vitest")
    code = 'it("pays", () => { check("flake"); expect(1).toMatchSnapshot(); });'
    write_test_file(project.directory, "vitest", "a", {}, code)
    snapshot = "exports[`Cart > pays 1`] = `1`;\n"
    write_file(project.directory / "test/__snapshots__/a.test.js.snap", snapshot)
    project.env = {"CI": "true"}
    run = run_project(server, project, ["flake:1"], "--retries", "1")
    assert (run.exit_code, run.get_attempt_verdicts("flake")) == (0, ["failed", "passed"])


def test_a_vitest_retry_selects_one_project_whatever_its_pool(server, tmp_path):
    project = create_empty_project(tmp_path / "shop", "vitest")
    write_test_file(project.directory, "vitest", "a", {"flake": "pays"})
    environment = """export default {
        name: "dom", viteEnvironment: "client", setup: () => ({ teardown() {} }) };"""
    write_file(project.directory / "dom.mjs", environment)
    projects = [
        {"name": "inlined", "environment": "./dom.mjs", "server": {"deps": {"inline": True}}},
        {"name": "vm", "pool": "vmThreads", "sequence": {"groupOrder": 1}},
    ]
    configuration = {"test": {"projects": [{"test": options} for options in projects]}}
    write_file(
        project.directory / "vitest.config.mjs", f"export default {json.dumps(configuration)};"
    )
    run = run_project(server, project, ["flake:1"], "--retries", "1")
    assert run.exit_code == 0, run.stderr
    # The first run and the check for leaked state have both projects.
    assert (run.receipt["counts"]["passed"], run.executed_keys.count("flake")) == (1, 5)


def test_a_playwright_retry_selects_one_project_and_its_whole_serial_group(server, tmp_path):
    project = create_empty_project(tmp_path / "shop", "playwright")
    write_file(
        project.directory / "playwright.config.js",
        'module.exports = { workers: 1, projects: [{ name: "one" }, { name: "two" }] };',
    )
    code = """
        describe.configure({ mode: "serial" });
        it("signs in", () => check(`first${it.info().project.name}`));
        it("pays", () => check(`flake${it.info().project.name}`));
        it("signs out", () => check(`last${it.info().project.name}`));"""
    write_test_file(project.directory, "playwright", "a", {}, code)
    run = run_project(server, project, ["flakeone:1"], "--retries", "1")
    assert run.exit_code == 0, run.stderr
    assert run.get_attempt_verdicts("flakeone") == ["failed", "passed"]
    assert run.executed_keys.count("firstone") == run.executed_keys.count("flakeone")
    # The other project runs again only in the check for leaked state.
    assert (run.executed_keys.count("flaketwo"), run.receipt["counts"]["skipped"]) == (2, 0)


def test_a_node_subtest_is_retried_with_its_parent(server, tmp_path):
    code = 'it("outer", async (t) => { await t.test("inner", () => check("inner")); });'
    project = create_small_project(tmp_path / "shop", "node", code)
    run = run_project(server, project, ["inner:1"], "--retries", "1")
    assert (run.exit_code, run.get_attempt_verdicts("inner")) == (0, ["failed", "passed"])


def test_mocha_workers_report_a_crash_and_the_tests_behind_it(server, tmp_path):
    project = create_contract_project(tmp_path / "shop", "mocha", SHORT_TITLES)
    command = [*project.command, "--parallel", "--jobs=2"]
    run = check_hidden_bug_is_found(server, project, command, crashes=True)
    assert (run.receipt["counts"]["flaky"], get_errors(run)) == (1, "[[]]")


def test_a_selection_may_exceed_the_argument_limit(server, tmp_path):
    code = 'for (let i = 0; i < 1000; i++) it(`${i} ${"x".repeat(300)}`, () => {});'
    project = create_small_project(tmp_path / "shop", "mocha", code)
    command = [*project.command, "--bail"]
    run = run_project(server, project, ["flake:1"], "--retries", "1", command=command)
    assert (run.exit_code, run.receipt["counts"]["passed"]) == (0, 1001)


def test_the_filter_of_a_jest_configuration_still_applies(server, tmp_path):
    project = create_contract_project(tmp_path / "shop", "jest", SHORT_TITLES)
    write_file(
        project.directory / "jest.config.js",
        'module.exports = { cacheDirectory: ".cache", filter: "<rootDir>/filter.js" };',
    )
    write_file(
        project.directory / "filter.js",
        'module.exports = (paths) => ({ filtered: paths.filter((p) => p.endsWith("b.test.js")) });',
    )
    run = run_project(server, project, [])
    assert (run.exit_code, run.executed_keys) == (0, ["namesake", "bug"])


@pytest.mark.parametrize("runner", ["vitest", "jest", "mocha", "rspec"])
def test_diagnose_finds_a_later_polluter_and_prints_a_command_that_fails(tmp_path, runner):
    project = create_empty_project(tmp_path / "shop", runner)
    if runner == "rspec":
        code = "it('checks') { raise 'polluted' if $polluted }\nit('leaks') { $polluted = true }"
        name = "./spec/a_spec.rb[1:1]"
    else:
        code = """
            it("checks (a+b)", () => { if (globalThis.polluted) throw new Error("polluted"); });
            it("leaks", () => { globalThis.polluted = true; });"""
        name = "checks (a+b)"
    write_test_file(project.directory, runner, "a", {}, code)
    arguments = ("diagnose", name, "--json", "--data", tmp_path / "data", "--", *project.command)
    diagnosis = json.loads(run_testscope(*arguments, cwd=project.directory).stdout)
    assert diagnosis["cause"] == "order_dependent"
    assert ("1:2" if runner == "rspec" else "leaks") in diagnosis["related_test"]
    assert not (project.directory / "report.out").exists()
    process = subprocess.run(
        diagnosis["command"],
        shell=True,
        cwd=project.directory,
        env=make_clean_environment(),
        capture_output=True,
        text=True,
        timeout=300,
    )
    report = project.directory / "report.out"
    output = process.stdout + process.stderr + (report.read_text() if report.exists() else "")
    assert (process.returncode, "polluted" in output) == (1, True), output
