"""The scenarios that every runner adapter must pass on its real runner.

An adapter's test file writes a fixture project and describes it with a RunnerProject. Each test of
that project has a short key of letters and digits, and its body does this:

    append key + "\\n" to the file $CONTRACT_LOG, with one write
    count = the number of lines of that file that equal key
    if $CONTRACT_FAILURES contains "[key:crash]" and count == 1: kill the process
    if $CONTRACT_FAILURES contains "[key]" or "[key:count]": fail with "contract failure <key>"

The angle brackets are part of the message. The tests run in this order: any others, "flake", the
awkward tests, the decoys, "bug".
"""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from harness import run_testscope
from upload_helpers import fetch_run, fetch_run_results

# Titles that a careless selection gets wrong. A project uses those that its language allows.
AWKWARD_TITLES = (
    "has two  spaces",
    'it\'s "quoted" `twice` $HOME',
    "a[0] (b) {c} ^d+.*?|e\\f$",
    "größe 日本語 🙂",
    "--leading-dash",
    "a,b:c#d=e/f",
)


@dataclass
class RunnerProject:
    directory: Path
    command: list
    # The keys of tests with awkward names, including the second of two with the same title.
    awkward_keys: list
    # The keys of tests that a careless selection of an awkward test would match too.
    decoy_keys: list = field(default_factory=list)
    # The keys of passing tests that the runner cannot separate from an awkward test.
    inseparable_keys: list = field(default_factory=list)
    env: dict = field(default_factory=dict)
    # The keys of the tests that share no process with "flake" or an awkward test.
    isolated_keys: list = field(default_factory=list)


@dataclass
class ContractRun:
    exit_code: int
    stderr: str  # It includes the runner's standard output.
    receipt: dict
    run: dict
    results: list
    executed_keys: list  # In the order of execution.
    gate: dict

    def get_attempt_verdicts(self, key):
        """Returns the verdicts of the attempts of the one test that failed with `key`."""
        [result] = [
            result
            for result in self.results
            if any(f"<{key}>" in json.dumps(a["failure"]) for a in result.get("attempts", []))
        ]
        return [attempt["verdict"] for attempt in result["attempts"]]


def run_project(server, project, failures, *flags, command=None):
    """Runs the project through `testscope run` with `failures`, such as ["flake:1", "bug"]."""
    number = len(server.get("/api/v1/projects")["items"]) + 1
    log = server.data.with_name(f"contract-{number}.log")
    log.write_text("")
    store = ("--server", server.url, "--project", f"contract-{number}", "--commit", "c0ffee0")
    variables = {
        "CONTRACT_LOG": str(log),
        "CONTRACT_FAILURES": "".join(f"[{failure}]" for failure in failures),
    }
    process = run_testscope(
        *("run", *store, "--json", *flags, "--", *(command or project.command)),
        cwd=project.directory,
        env=project.env | variables,
        check=False,
    )
    receipt = json.loads(process.stdout)
    assert "run_id" in receipt, process.stderr
    gate = run_testscope("gate", *store, "--json", cwd=project.directory, check=False)
    assert (process.returncode == 0) == (gate.returncode == 0), process.stderr + gate.stdout
    return ContractRun(
        process.returncode,
        process.stderr,
        receipt,
        fetch_run(server, receipt),
        fetch_run_results(server, receipt),
        re.findall(r"\w+", log.read_text()),
        json.loads(gate.stdout),
    )


def check_flakes_end_green(server, project):
    """Checks that flakes with awkward names are retried exactly. It starts the runner 3 times."""
    flaky_keys = ["flake", *project.awkward_keys]
    run = run_project(server, project, [f"{key}:1" for key in flaky_keys], "--retries", "auto")
    assert (run.exit_code, run.run["status"], len(run.run["jobs"])) == (0, "passed", 1), run.stderr
    for key in flaky_keys:
        assert run.get_attempt_verdicts(key) == ["failed", "passed"], key

    # The first run is followed by the retry, and then by the check for leaked state.
    counts = Counter(run.executed_keys)
    later_keys = run.executed_keys[len(counts) :]
    retried_keys = later_keys[: max(later_keys.index(key) for key in flaky_keys) + 1]
    assert set(retried_keys) <= {*flaky_keys, *project.inseparable_keys}
    assert all(counts[key] >= 3 for key in flaky_keys), counts
    # The check includes the later tests, into which a flaky test may leak state.
    for key in ("bug", *project.decoy_keys):
        assert counts[key] == (1 if key in project.isolated_keys else 2), (key, counts)
    return run


def check_hidden_bug_is_found(server, project, command=None, crashes=False):
    """Checks that a real bug behind a flake is found and stays red.

    Either `command` stops at the first failure, or the flake `crashes` the runner.
    """
    failures = ["flake:crash" if crashes else "flake:1", "bug"]
    run = run_project(server, project, failures, "--retries", "auto", command=command)
    assert run.exit_code != 0, run.stderr
    assert (run.run["status"], len(run.run["jobs"])) == ("failed", 1)
    assert run.get_attempt_verdicts("bug") == ["failed"] * 3, run.stderr
    assert {*project.awkward_keys, *project.decoy_keys} <= set(run.executed_keys)
    if crashes or command:
        # The late tests run after the earlier ones, whose leaked state they would otherwise miss.
        # A runner that stops only between files has just the last test among them.
        keys = run.executed_keys
        late_keys = (project.awkward_keys[0], "bug")
        assert any(keys[: keys.index(key)].count("flake") == 2 for key in late_keys), keys
    if not crashes:
        assert run.get_attempt_verdicts("flake") == ["failed", "passed"]
        assert run.receipt["counts"]["skipped"] == 0
    return run
