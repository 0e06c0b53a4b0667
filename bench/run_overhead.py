"""Measures the time that `testscope run` adds to a passing pytest suite.

The suite is in a git checkout of the default branch, which has an origin and a CODEOWNERS file.
Each repetition tests a new commit.
"""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from figures import Figure, Quantity, Row, measure_rounds
from harness import EXECUTABLE, Server, start_temporary_server
from timing import measure_command

PYTEST = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]


def run_git(checkout: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    subprocess.run(["git", "-C", checkout, *identity, *arguments], check=True)


def add_commit(checkout: Path) -> None:
    run_git(checkout, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message", "Change")


def create_checkout(checkout: Path, test_count: int) -> None:
    files = {f"shop/part{n // 25}/module{n}.py": f"VALUE = {n}\n" for n in range(500)} | {
        "test_suite.py": "".join(f"def test_{n}():\n    pass\n" for n in range(test_count)),
        "CODEOWNERS": "* @acme/shop\n",
        ".gitignore": "__pycache__/\n",
    }
    for name, text in files.items():
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text(text)
    run_git(checkout, "init", "--quiet", "--initial-branch", "main")
    run_git(checkout, "remote", "add", "origin", "https://git.example/acme/shop.git")
    run_git(checkout, "add", "--all")
    for _ in range(20):
        add_commit(checkout)


def measure_suite(
    test_count: int, repetition_count: int, directory: Path, server: Server
) -> list[Row]:
    checkout = directory / "checkout"
    create_checkout(checkout, test_count)
    prefix = [EXECUTABLE, "run", "--retries", "auto"]
    commands: dict[str, list[object]] = {
        "bare": [*PYTEST],
        "junitxml": [*PYTEST, f"--junitxml={directory / 'junit.xml'}"],
        "run --server": [*prefix, "--server", server.url, "--", *PYTEST],
        "run --data": [*prefix, "--data", directory / "local", "--", *PYTEST],
    }

    def measure_commands_ms() -> dict[str, float]:
        """The commands alternate, so that a change of the machine's load affects all of them."""
        add_commit(checkout)
        return {
            name: 1000 * measure_command(*command, cwd=checkout).seconds
            for name, command in commands.items()
        }

    def measure_round() -> Iterator[Figure]:
        samples = [measure_commands_ms() for _ in range(repetition_count)]
        added_ms = {
            name: statistics.median(sample[name] - sample["bare"] for sample in samples)
            for name in commands
        }
        bare_ms = statistics.median(sample["bare"] for sample in samples)
        for name in ("run --server", "run --data"):
            yield Figure(
                f"Time that `{name}` adds to {test_count:,} passing tests",
                Quantity(added_ms[name], "{} ms"),
                Quantity(bare_ms, "bare pytest, {} ms"),
                maximum=50,
                details=[Quantity(added_ms["junitxml"], "`--junitxml` alone adds {} ms")],
            )

    measure_commands_ms()  # This creates the store and the bytecode.
    return measure_rounds(measure_round)


def measure_targets(quick: bool) -> list[Row]:
    rows = []
    for test_count, repetition_count in [(20, 1)] if quick else [(20, 5), (1000, 5)]:
        with tempfile.TemporaryDirectory() as directory, start_temporary_server() as server:
            rows += measure_suite(test_count, repetition_count, Path(directory), server)
    return rows
