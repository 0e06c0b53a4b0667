"""Benchmarks the CLI commands that read or modify a history, for the `report` topic."""

from pathlib import Path

from harness import EXECUTABLE
from timing import measure_command


def measure_commands(store: list[str], commit: str, directory: Path) -> dict[str, float]:
    """Returns the milliseconds of each command. `store` has the flags that name the store."""
    files = [f"tests/area{file % 20}/file{file}.py" for file in range(200)]
    commands: dict[str, list[object]] = {
        "report": [],
        "report -o": [directory / "report.html"],
        "flaky": [],
        "show": ["8"],
        "gate": ["--commit", commit],
        "split": ["--shard", "1/8", *files],
        "triage list": [],
        "triage mark": ["other", "--test", "handles case 30"],
        "quarantine add": ["handles case 31", "--reason", "slow"],
        "quarantine list": [],
        "quarantine release": ["handles case 31"],
    }
    costs = {
        name: measure_command(
            EXECUTABLE,
            *name.split(),
            *arguments,
            *store,
            cwd=directory,
            # The commit has new failures, so the gate loads their evidence and blocks.
            exit_codes=(1,) if name == "gate" else (0,),
        )
        for name, arguments in commands.items()
    }
    return {name: 1000 * cost.seconds for name, cost in costs.items()}
