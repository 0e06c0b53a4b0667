"""Runs `testscope collector` on real Collectors, for the end-to-end tests and the benchmarks."""

import functools
import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness import ROOT, run_testscope


@functools.cache
def build_collector(name: str = "current") -> Path:
    """Builds the Collector in tools/collector/`name`, unless cached, and returns its path."""
    script = ROOT / "tools" / "collector.sh"
    output = subprocess.run([script, name], stdout=subprocess.PIPE, text=True, check=True).stdout
    return Path(output.splitlines()[-1])


def build_collector_for_config(config: Path) -> Path:
    return build_collector("routing" if "routing/" in config.read_text() else "current")


def run_collector_command(
    *args: object, cwd: Path, binary: Path | None = None, env: Mapping[str, str] = {}
) -> subprocess.CompletedProcess[str]:
    """Runs a `testscope collector` subcommand with downloads disabled."""
    variables = {
        "OTEL_TEST_COLLECTOR_BIN": str(binary or build_collector()),
        "TESTSCOPE_OFFLINE": "true",
    }
    return run_testscope("collector", *args, cwd=cwd, env=variables | dict(env), check=False)


def run_collector_tests(*args: object, cwd: Path, binary: Path | None = None) -> Any:
    """Runs `collector test` and returns its parsed JSON report."""
    result = run_collector_command("test", "--json", *args, cwd=cwd, binary=binary)
    report = json.loads(result.stdout)
    if report["exit_code"] != result.returncode or "tests" not in report:
        raise RuntimeError(f"exited {result.returncode}:\n{result.stdout}{result.stderr}")
    return report


def extract_verdicts(report: Any) -> list[tuple[str, list[bool]]]:
    """Returns the status of each test and the pass flag of each of its assertions."""
    return [
        (test["status"], [assertion["passed"] for assertion in test["assertions"]])
        for test in report["tests"]
    ]
