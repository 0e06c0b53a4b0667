"""Loads the real failure texts for the simulation of pull requests."""

import gzip
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from harness import CORPUS

OZONE_FAILURES = CORPUS / "failures" / "ozone-2020-2021.jsonl.gz"
DEFECTS4J_BUGS = CORPUS / "failures" / "defects4j.jsonl.gz"
MIN_FAILURES_OF_FLAKY_TEST = 5
MIN_TESTS_IN_INCIDENT = 5


class TestName(NamedTuple):
    class_name: str
    method: str


@dataclass(frozen=True)
class Failure:
    test: TestName
    error_type: str
    message: str
    stack: str

    def move_to_test(self, test: TestName) -> Failure:
        """Returns a copy whose stack names `test` in place of `self.test`."""
        old_class, new_class = (name.class_name for name in (self.test, test))
        old_method, new_method = (re.split(r"\W", name.method)[0] for name in (self.test, test))
        old_file, new_file = (name.rpartition(".")[2] for name in (old_class, new_class))
        stack = self.stack.replace(f"{old_class}.{old_method}(", f"{old_class}.{new_method}(")
        stack = stack.replace(old_class, new_class).replace(f"({old_file}.", f"({new_file}.")
        return Failure(test, self.error_type, self.message, stack)


@dataclass(frozen=True)
class FailureCorpus:
    flakes_by_test: dict[TestName, list[Failure]]  # Ozone's tests that failed repeatedly.
    incident_failures: list[Failure]  # One for each of Ozone's errors that hit many tests at once.
    bugs_by_test: dict[TestName, list[Failure]]  # One failure for each bug of Defects4J.
    failed_test_counts: list[int]  # The number of tests that each bug of Defects4J fails.


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


@cache
def load_failure_corpus() -> FailureCorpus:
    failures_by_run_and_error: dict[tuple[str, ...], list[Failure]] = defaultdict(list)
    for row in read_json_lines(OZONE_FAILURES):
        test = TestName(row["class"], row["name"])
        failure = Failure(test, row["type"] or "", row["message"] or "", row["stack"])
        if test.method and test.method != test.class_name:  # Skips errors of a whole class.
            key = (row["run"], failure.error_type, failure.message[:60])
            failures_by_run_and_error[key].append(failure)
    flakes_by_test: dict[TestName, list[Failure]] = defaultdict(list)
    incident_by_error: dict[tuple[str, ...], Failure] = {}
    for (_, *error), failures in failures_by_run_and_error.items():
        if len(failures) >= MIN_TESTS_IN_INCIDENT:
            incident_by_error.setdefault(tuple(error), failures[0])
        else:
            for failure in failures:
                flakes_by_test[failure.test].append(failure)

    bugs = read_json_lines(DEFECTS4J_BUGS)
    bugs_by_test: dict[TestName, list[Failure]] = defaultdict(list)
    for bug in bugs:
        for name, stack in {row["test"]: row["trace"] for row in bug["failures"]}.items():
            class_name, _, method = name.partition("::")
            error_type, _, message = stack.partition("\n\tat ")[0].partition(":")
            if method:
                test = TestName(class_name, method)
                bugs_by_test[test].append(Failure(test, error_type.strip(), message.strip(), stack))
    return FailureCorpus(
        {
            test: failures
            for test, failures in flakes_by_test.items()
            if len(failures) >= MIN_FAILURES_OF_FLAKY_TEST
        },
        list(incident_by_error.values()),
        dict(bugs_by_test),
        [len(bug["failures"]) for bug in bugs],
    )
