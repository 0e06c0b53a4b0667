"""Counts escaped regressions and false blocks of the gate on simulated pull requests."""

import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode
from xml.sax.saxutils import escape, quoteattr

from flake_simulation import RERUN_COUNTS
from gate_baseline import DAY, BaselineGate
from gate_corpus import DEFECTS4J_BUGS, OZONE_FAILURES, Failure
from gate_simulation import (
    HISTORY_DAYS,
    WORKDAY,
    FailedResult,
    GoodCommitKind,
    Job,
    Project,
    ProjectConfig,
    RegressionKind,
    Run,
    Situation,
)
from harness import Server

INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Passes(NamedTuple):
    """Says which of the three gates passed a commit."""

    no_gate: bool
    baseline: bool
    gate: bool


@dataclass(frozen=True)
class Verdict:
    config: ProjectConfig
    sha: str
    attempt: int
    situation: Situation
    passes: Passes
    response: dict[str, Any]


def format_attempt(tag: str, failure: Failure) -> str:
    stack = escape(failure.stack)
    content = stack if tag == "failure" else f"<stackTrace>{stack}</stackTrace>"
    attributes = f"type={quoteattr(failure.error_type)} message={quoteattr(failure.message)}"
    return INVALID_XML_CHARACTER.sub("?", f"<{tag} {attributes}>{content}</{tag}>")


def format_attempts(result: FailedResult) -> str:
    """Returns the failed attempts as Maven Surefire reports them."""
    if result.passed_on_retry:
        return "".join(format_attempt("flakyFailure", f) for f in result.failed_attempts)
    first_failure, *retry_failures = result.failed_attempts
    retries = "".join(format_attempt("rerunFailure", failure) for failure in retry_failures)
    return format_attempt("failure", first_failure) + retries


class Uploader:
    def __init__(self, server: Server, project: Project) -> None:
        self._server, self._config = server, project.config
        # The last run is in the past, because a run dated in the future is no evidence.
        self._start_time = (int(time.time()) // DAY - HISTORY_DAYS - self._config.scored_days) * DAY
        self._start_tags = [
            f'<testcase classname={quoteattr(class_name)} name={quoteattr(method)} time="1">'
            for class_name, method in project.tests
        ]

    def format_report(self, job: Job) -> str:
        cases = self._start_tags.copy()
        for test, result in job.results.items():
            cases[test] += format_attempts(result)
        for test in sorted(job.missing_tests, reverse=True):
            del cases[test]
        return f"<testsuite>{'</testcase>'.join(cases)}</testcase></testsuite>"

    def describe_job(self, run: Run, job: Job) -> dict[str, object]:
        """Returns the query parameters of the upload of `job`."""
        query: dict[str, object] = {
            "at": self._start_time + run.get_wall_seconds(),
            "commit": run.commit.sha,
            "branch": "main",
            "provider": "github",
            "run_id": run.commit.sha[:12],
            "attempt": run.attempt,
            "stage": "test",
            "env": f"os={job.environment}",
        }
        if number := run.commit.pull_request:
            query |= {"branch": f"topic-{number}", "pr": number, "base_branch": "main"}
        return query

    def upload_job(self, run: Run, job: Job) -> None:
        body, query = self.format_report(job), self.describe_job(run, job)
        if self._config.records_exit_code:
            query["exit_code"] = 1 if job.get_failed_tests() else 0
        response = self._server.request("POST", f"/api/v1/ingest?{urlencode(query)}", body.encode())
        if response.status >= 300:
            raise RuntimeError(f"ingest of {query}: {response.status} {response.body!r}")


def judge_project(config: ProjectConfig) -> list[Verdict]:
    """Uploads the runs in time order, and asks each gate after each run of a scored commit."""
    project, baseline = Project(config), BaselineGate(config.records_exit_code)
    verdicts = []
    with tempfile.TemporaryDirectory() as directory, Server(Path(directory) / "data") as server:
        uploader = Uploader(server, project)
        for ci_run in project.runs:
            for job in ci_run.jobs:
                uploader.upload_job(ci_run, job)
            baseline.add_run(ci_run)
            commit = ci_run.commit
            if commit.pull_request and commit.time >= HISTORY_DAYS * WORKDAY:
                response = server.get("/api/v1/gate", commit=commit.sha)
                passes = Passes(
                    not ci_run.is_red(), baseline.passes(ci_run), response["status"] == "pass"
                )
                situation = project.classify_run(ci_run)
                verdicts.append(
                    Verdict(config, commit.sha, ci_run.attempt, situation, passes, response)
                )
    return verdicts


def make_configs(seed_count: int, scored_days: int) -> list[ProjectConfig]:
    setups = list(product((0, 2), (("linux",), ("linux", "macos", "windows"))))
    return [
        ProjectConfig(seed, retry_count, environments, (seed + index) % 2 == 0, scored_days)
        for seed in range(seed_count)
        for index, (retry_count, environments) in enumerate(setups)
    ]


@dataclass(frozen=True)
class ScoredCommit:
    config: ProjectConfig
    situation: Situation
    passes: Passes


def score_commits(verdicts: list[Verdict]) -> list[ScoredCommit]:
    """A regression escapes if any attempt passes. A good commit is scored on its first attempt."""
    attempts_by_sha: dict[str, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        attempts_by_sha[verdict.sha].append(verdict)
    commits = []
    for attempts in attempts_by_sha.values():
        first, passes = attempts[0], attempts[0].passes
        if isinstance(first.situation, RegressionKind):
            passes = Passes(*map(any, zip(*(attempt.passes for attempt in attempts), strict=True)))
        commits.append(ScoredCommit(first.config, first.situation, passes))
    return commits


def count_errors(commits: Iterable[ScoredCommit]) -> list[int]:
    """Returns the number of `commits`, followed by the number that each gate got wrong."""
    counts = [0] * (1 + len(Passes._fields))
    for commit in commits:
        counts[0] += 1
        for index, passed in enumerate(commit.passes, 1):
            counts[index] += passed == isinstance(commit.situation, RegressionKind)
    return counts


def print_row(label: str, cells: Iterable[object]) -> None:
    print(f"{label:38}" + "".join(f"{cell:>11}" for cell in cells))


def print_errors(title: str, situations: list[Situation], commits: list[ScoredCommit]) -> None:
    print()
    print_row(title, ["commits", "no gate", "0.1.0", "this gate"])
    for situation in situations:
        print_row(f"  {situation}", count_errors(c for c in commits if c.situation is situation))
    print_row("  all", count_errors(c for c in commits if c.situation in situations))


def print_ratios(label: str, commits: list[ScoredCommit]) -> None:
    regressions = [commit for commit in commits if isinstance(commit.situation, RegressionKind)]
    _, _, baseline_escapes, gate_escapes = count_errors(regressions)
    false_reds = [
        commit.passes
        for commit in commits
        if isinstance(commit.situation, GoodCommitKind) and not commit.passes.no_gate
    ]
    baseline_cleared = sum(passes.baseline for passes in false_reds)
    both_cleared = sum(passes.baseline and passes.gate for passes in false_reds)
    escape_ratio = f"{baseline_escapes / gate_escapes:.1f}x" if gate_escapes else "-"
    cleared_share = f"{both_cleared / baseline_cleared:.1%}" if baseline_cleared else "-"
    print_row(
        label,
        [
            baseline_escapes,
            gate_escapes,
            escape_ratio,
            baseline_cleared,
            both_cleared,
            cleared_share,
        ],
    )


def print_report(verdicts: list[Verdict]) -> None:
    commits = score_commits(verdicts)
    print_errors("Escaped regressions", list(RegressionKind), commits)
    print_errors("False blocks", list(GoodCommitKind), commits)
    print(f"\n{'':38}{'escaped regressions':>33}{'false reds cleared':>33}")
    print_row("", ["0.1.0", "this gate", "ratio", "0.1.0", "both", "share"])
    groupings: list[Callable[[ProjectConfig], str]] = [
        lambda config: f"seed {config.seed}",
        lambda config: f"retries: {config.retry_count}, environments: {len(config.environments)}",
        lambda _: "all",
    ]
    for get_label in groupings:
        for label in dict.fromkeys(get_label(commit.config) for commit in commits):
            print_ratios(label, [commit for commit in commits if get_label(commit.config) == label])
    print_row("target", ["", "", "10.0x", "", "", "85.0%"])
    equal_count = sum(verdict.passes.baseline == verdict.passes.gate for verdict in verdicts)
    print(f"\nThis gate and 0.1.0's rule agree on {equal_count} of {len(verdicts)} verdicts.")


def check_corpus() -> bool:
    """Returns whether the data sets exist, and otherwise prints that the benchmark is skipped."""
    for file in (RERUN_COUNTS, OZONE_FAILURES, DEFECTS4J_BUGS):
        if not file.exists():
            print(f"skipped: {file} does not exist; set TESTSCOPE_CORPUS")
            return False
    return True


def run(quick: bool) -> None:
    if not check_corpus():
        return
    configs = make_configs(1, 10) if quick else make_configs(4, 30)
    start_time = time.perf_counter()
    with ProcessPoolExecutor() as pool:
        verdicts = [verdict for project in pool.map(judge_project, configs) for verdict in project]
    print(f"{len(configs)} projects in {time.perf_counter() - start_time:.0f} s")
    print_report(verdicts)
