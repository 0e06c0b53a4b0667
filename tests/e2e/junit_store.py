"""Populates an embedded store by ingesting JUnit files through the CLI."""

import itertools
import json
import time
from xml.sax.saxutils import quoteattr

from harness import run_testscope

HOUR = 3600


def make_junit_xml(tests, suite="shop", file="tests/test_shop.py"):
    """Returns a JUnit report.

    `tests` maps each name to "pass", "skip", "retry" or a failure message.
    """
    bodies = {"pass": "", "skip": "<skipped/>", "retry": '<flakyFailure message="timed out"/>'}
    cases = "".join(
        f'<testcase classname={quoteattr(suite)} name={quoteattr(name)} file="{file}" time="1.5">'
        f"{bodies.get(outcome, f'<failure message={quoteattr(outcome)}/>')}</testcase>"
        for name, outcome in tests.items()
    )
    return f'<testsuite name="suite">{cases}</testsuite>'


class Store:
    """Wraps an embedded store.

    Runs have distinct commits and start at one-minute intervals, beginning six hours ago.
    """

    def __init__(self, directory):
        self.directory = directory
        self.data = directory / "data"
        self.id_counter = itertools.count(1)
        self.start = int(time.time()) - 6 * HOUR

    def __call__(self, *args, **options):
        return run_testscope(*args, "--data", self.data, cwd=self.directory, **options)

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def record_run(self, tests, **flags):
        run_number = next(self.id_counter)
        path = self.directory / f"run-{run_number}.xml"
        path.write_text(make_junit_xml(tests))
        default_flags = {
            "commit": f"{run_number:07x}" * 5,
            "branch": "main",
            "at": self.start + 60 * run_number,
        }
        arguments = [
            f"--{name.replace('_', '-')}={value}" for name, value in (default_flags | flags).items()
        ]
        return self.json("ingest", path, *arguments)
