"""Counts the wrong verdicts and the added test time of `testscope run --retries auto`.

The projects are those of gate_accuracy.py. bench_gate_retries runs each failed job through the
product's retry logic, and a server judges the result.

GATE_FIRST_SEED selects other projects, and GATE_TRUST_KNOWN_FLAKES=1 adds --trust-known-flakes.
"""

import json
import os
import random
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gate_accuracy import INVALID_XML_CHARACTER, Uploader, check_corpus, make_configs, print_row
from gate_corpus import Failure
from gate_simulation import (
    HISTORY_DAYS,
    TEST_COUNT,
    WORKDAY,
    Cause,
    Commit,
    Job,
    Project,
    ProjectConfig,
    RegressionKind,
    Run,
)
from harness import EXECUTABLE, Server

STARTUP_SECONDS = 5
JOB_SECONDS = STARTUP_SECONDS + TEST_COUNT
LEAK_PROBABILITY = 0.1

FLAKES_ONLY = "only flakes"
BROKEN_BASE = "test broken on the base"
INCIDENT = "incident"
LEAK = "leaked state"


@dataclass
class CommitResult:
    situation: str
    is_regression: bool
    passes: bool
    failed_job_count: int
    retry_seconds: float
    experiment_seconds: float
    reasons: list[str]  # Why the gate blocked or excused.


def sample_polluter(commit: Commit) -> int | None:
    """Returns the test after which the commit's regression fails, if it is one of leaked state."""
    if not commit.regression:
        return None
    rng = random.Random(f"{commit.pull_request}/{list(commit.regression.failures)}")
    first_victim = min(commit.regression.failures)
    is_leak = rng.random() < LEAK_PROBABILITY and first_victim > 0
    return rng.randrange(first_victim) if is_leak else None


class JobRunner:
    """Describes failed jobs to a bench_gate_retries process."""

    def __init__(self, process: subprocess.Popen[str], project: Project) -> None:
        self._process, self._project = process, project
        self._failure_indexes: dict[int, int] = {}
        self._new_failures: list[dict[str, str]] = []

    def _register_failure(self, failure: Failure) -> int:
        if id(failure) not in self._failure_indexes:
            self._failure_indexes[id(failure)] = len(self._failure_indexes)
            texts = {"type": failure.error_type, "message": failure.message, "stack": failure.stack}
            self._new_failures.append(
                {name: INVALID_XML_CHARACTER.sub("?", text) for name, text in texts.items()}
            )
        return self._failure_indexes[id(failure)]

    def _describe_causes(self, run: Run, job: Job) -> dict[int, list[dict[str, object]]]:
        """Returns the reasons for which each test can fail again, in the order of precedence."""
        causes: dict[int, list[dict[str, object]]] = {
            test: [{"rate": flake.rate, "failures": [*map(self._register_failure, flake.failures)]}]
            for test, flake in self._project.get_active_flakes(run.time, job.environment).items()
        }
        for fault in self._project.get_active_faults(run.commit, run.time, job.environment):
            polluter = sample_polluter(run.commit) if fault.cause is Cause.REGRESSION else None
            for test, failure in fault.failures.items():
                indexes = [self._register_failure(failure)]
                causes.setdefault(test, []).insert(
                    0, {"rate": 1, "failures": indexes, "polluter": polluter}
                )
        return causes

    def run_job(self, run: Run, job: Job, query: dict[str, object]) -> Any:
        description = {
            "seed": random.Random(f"{run.commit.sha}/{run.attempt}/{job.environment}").getrandbits(
                32
            ),
            "flags": {f"--{name.replace('_', '-')}": str(value) for name, value in query.items()},
            "startup_ms": 1000 * STARTUP_SECONDS,
            "trusts_known_flakes": os.environ.get("GATE_TRUST_KNOWN_FLAKES") == "1",
            "abort_scope": job.abort_scope,
            "first_failures": {
                test: self._register_failure(result.failed_attempts[0])
                for test, result in job.results.items()
            },
            "causes": self._describe_causes(run, job),
            "new_failures": self._new_failures,
        }
        assert self._process.stdin and self._process.stdout
        print(json.dumps(description), file=self._process.stdin, flush=True)
        self._new_failures = []
        return json.loads(self._process.stdout.readline())


def classify_commit(project: Project, run: Run) -> str:
    if run.commit.regression:
        return LEAK if sample_polluter(run.commit) is not None else project.classify_run(run)
    causes = {
        fault.cause
        for job in run.jobs
        for fault in project.get_active_faults(run.commit, run.time, job.environment)
    }
    return INCIDENT if Cause.INCIDENT in causes else BROKEN_BASE if causes else FLAKES_ONLY


def simulate_runs(project: Project, server: Server, runner: JobRunner) -> list[CommitResult]:
    uploader = Uploader(server, project)
    results: dict[str, CommitResult] = {}
    red_jobs: set[tuple[str, str]] = set()
    for ci_run in project.runs:
        commit = ci_run.commit
        # A job that retries made green is not rerun.
        jobs = [
            job
            for job in ci_run.jobs
            if ci_run.attempt == 1 or (commit.sha, job.environment) in red_jobs
        ]
        responses = []
        for job in jobs:
            red_jobs.discard((commit.sha, job.environment))
            if not job.results:
                uploader.upload_job(ci_run, job)
                continue
            responses.append(runner.run_job(ci_run, job, uploader.describe_job(ci_run, job)))
            if not responses[-1]["is_green"]:
                red_jobs.add((commit.sha, job.environment))
        is_scored = commit.pull_request and commit.time >= HISTORY_DAYS * WORKDAY
        # A good commit is scored on its first attempt, and a regression on all.
        if not (is_scored and jobs and (commit.regression or (ci_run.attempt == 1 and responses))):
            continue
        gate = server.get("/api/v1/gate", commit=commit.sha)
        findings = gate["problems"] + gate["failures"]
        result = results.setdefault(
            commit.sha,
            CommitResult(
                classify_commit(project, ci_run),
                commit.regression is not None,
                False,
                len(responses),
                sum(response["retry_ms"] for response in responses) / 1000,
                sum(response["experiment_ms"] for response in responses) / 1000,
                sorted({finding.get("reason") or finding["kind"] for finding in findings}),
            ),
        )
        result.passes |= gate["status"] == "pass"
    return list(results.values())


def simulate_project(config: ProjectConfig) -> list[CommitResult]:
    project = Project(config)
    with tempfile.TemporaryDirectory() as directory, Server(Path(directory) / "data") as server:
        suite_file = Path(directory) / "suite.xml"
        suite_file.write_text(Uploader(server, project).format_report(Job("")))
        command = [str(EXECUTABLE.with_name("bench_gate_retries")), server.url, str(suite_file)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
            return simulate_runs(project, server, JobRunner(process, project))


def print_results(title: str, situations: list[str], results: list[CommitResult]) -> None:
    print()
    print_row(title, ["commits", "wrong", "retries", "checks", "one rerun"])
    for situation in situations:
        selected = [result for result in results if result.situation == situation]
        wrong_results = [result for result in selected if result.passes == result.is_regression]
        job_count = max(1, sum(result.failed_job_count for result in selected))
        seconds = [
            sum(result.retry_seconds for result in selected) / job_count,
            sum(result.experiment_seconds for result in selected) / job_count,
            JOB_SECONDS,
        ]
        cells = [len(selected), len(wrong_results), *(f"{value:.0f} s" for value in seconds)]
        print_row(f"  {situation}", cells)
        for reasons, count in Counter(" ".join(r.reasons) for r in wrong_results).most_common():
            print(f"      {count} wrong: {reasons or 'passed on a retry'}")


def run(quick: bool) -> None:
    if not check_corpus():
        return
    first_seed = int(os.environ.get("GATE_FIRST_SEED", "0"))
    configs = [
        replace(config, seed=first_seed + config.seed)
        for config in (make_configs(1, 10) if quick else make_configs(4, 30))
        if config.retry_count == 0
    ]
    start_time = time.perf_counter()
    with ProcessPoolExecutor() as pool:
        results = [result for project in pool.map(simulate_project, configs) for result in project]
    print(f"{len(configs)} projects in {time.perf_counter() - start_time:.0f} s")
    print("Times are the mean added test time of a failed job.")
    print_results("Regressions", [*RegressionKind, LEAK], results)
    print_results("Good commits with a failure", [FLAKES_ONLY, BROKEN_BASE, INCIDENT], results)
