"""Measures how well failure modes recognize a repeated flake and separate different bugs.

The data is in the directory `failures` of the corpus. docs/failure-modes.md describes the method.
"""

import gzip
import json
import re
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from harness import CORPUS, EXECUTABLE

HISTORY_WINDOW = timedelta(days=30)
# The split was fixed before the data was read: Ozone's median date, and every other project.
FIRST_HELD_OUT_DATE = date(2021, 1, 13)
TUNING_PROJECTS = {"Chart", "Closure", "Lang"}
JVM_FRAME = re.compile(r"^\tat (\S+)\((.*)\)", re.MULTILINE)
JVM_LIBRARIES = ("java.", "jdk.", "sun.", "junit.", "org.junit.")


@dataclass
class FailureRecord:
    fields: dict[str, str]  # The input of bench_failure_modes.
    is_held_out: bool
    day: date = date.min  # Ozone only.
    run: str = ""  # Ozone only.
    bug: str = ""  # Defects4J only.
    index: int = 0
    mode: dict[str, Any] = field(default_factory=dict)

    @property
    def test(self) -> tuple[str, str]:
        return self.fields["suite"], self.fields["title"]


type KeyFunction = Callable[[FailureRecord], Hashable]
# Receives an earlier and a later failure of one test.
type MatchFunction = Callable[[FailureRecord, FailureRecord], bool]


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


def read_ozone(path: Path) -> list[FailureRecord]:
    records = []
    for row in sorted(read_json_lines(path), key=lambda row: row["run"]):
        fields = {name: row[name] or "" for name in ("type", "message", "stack")}
        fields |= {"suite": row["class"], "title": row["name"]}
        day = date.strptime(row["run"][:10], "%Y/%m/%d")
        records.append(FailureRecord(fields, day >= FIRST_HELD_OUT_DATE, day=day, run=row["run"]))
    return records


def read_defects4j(path: Path) -> list[FailureRecord]:
    records = []
    for row in read_json_lines(path):
        for failure in row["failures"]:
            suite, _, title = failure["test"].partition("::")
            error_type, _, message = failure["trace"].partition("\n\tat ")[0].partition(":")
            fields = {"suite": suite, "title": title, "stack": failure["trace"]}
            fields |= {"type": error_type.strip(), "message": message.strip()}
            is_held_out = row["project"] not in TUNING_PROJECTS
            records.append(FailureRecord(fields, is_held_out, bug=f"{row['project']}-{row['bug']}"))
    return records


def derive_modes(records: list[FailureRecord]) -> None:
    output = subprocess.check_output(
        [EXECUTABLE.with_name("bench_failure_modes")],
        input=json.dumps([record.fields for record in records]).encode(),
    )
    for index, (record, mode) in enumerate(zip(records, json.loads(output), strict=True)):
        record.index, record.mode = index, mode


def get_message_key(record: FailureRecord) -> Hashable:
    return record.fields["type"], record.mode["signature"]


def get_method_key(record: FailureRecord) -> Hashable:
    methods = (method for method, _ in JVM_FRAME.findall(record.fields["stack"]))
    innermost_method = next((name for name in methods if not name.startswith(JVM_LIBRARIES)), None)
    return get_message_key(record), innermost_method


def get_line_key(record: FailureRecord) -> Hashable:
    frames = JVM_FRAME.findall(record.fields["stack"])
    locations = [location for method, location in frames if method.startswith(record.test[0])]
    return get_message_key(record), tuple(locations[-1:])


def match_by_key(get_key: KeyFunction) -> MatchFunction:
    return lambda earlier, later: get_key(earlier) == get_key(later)


def match_by_mode(earlier: FailureRecord, later: FailureRecord) -> bool:
    return earlier.index in later.mode["matches"]


def list_earlier_failures(
    records: list[FailureRecord],
) -> list[tuple[FailureRecord, list[FailureRecord]]]:
    """Pairs each failure with the earlier failures of its test."""
    records_by_test: dict[tuple[str, str], list[FailureRecord]] = defaultdict(list)
    pairs = []
    for record in records:
        pairs.append((record, records_by_test[record.test].copy()))
        records_by_test[record.test].append(record)
    return pairs


def evaluate_repeats(records: list[FailureRecord], is_match: MatchFunction) -> list[bool]:
    """For each failure of a test that failed recently, returns whether a recent failure matches."""
    outcomes = []
    for record, earlier_records in list_earlier_failures(records):
        recent_records = [
            earlier
            for earlier in earlier_records
            if record.day - earlier.day <= HISTORY_WINDOW and earlier.run != record.run
        ]
        if recent_records:
            outcomes.append(any(is_match(earlier, record) for earlier in recent_records))
    return outcomes


def evaluate_bug_pairs(records: list[FailureRecord], is_match: MatchFunction) -> list[bool]:
    """For each pair of different bugs that fail one test, returns whether their failures match."""
    return [
        is_match(earlier, record)
        for record, earlier_records in list_earlier_failures(records)
        for earlier in earlier_records
        if earlier.bug != record.bug
    ]


def evaluate_shared_keys(records: list[FailureRecord], get_key: KeyFunction) -> list[bool]:
    """For each failure, returns whether another bug of its project has a failure with its key."""
    keys = [(record.bug.partition("-")[0], get_key(record)) for record in records]
    bugs_by_key = defaultdict(set)
    for key, record in zip(keys, records, strict=True):
        bugs_by_key[key].add(record.bug)
    return [len(bugs_by_key[key]) > 1 for key in keys]


def format_share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)}/{len(outcomes)} {sum(outcomes) / max(len(outcomes), 1):6.1%}"


def print_row(label: str, *cells: str) -> None:
    print(f"{label:<42}" + "".join(f"{cell:>20}" for cell in cells))


def print_figures(title: str, ozone: list[FailureRecord], defects4j: list[FailureRecord]) -> None:
    baselines: dict[str, KeyFunction] = {
        "The test's name alone": lambda record: record.test,
        "Type and signature": get_message_key,
        "The same and the innermost method": get_method_key,
        "Type, signature and the test's line": get_line_key,
    }
    rows = [(label, match_by_key(get_key), get_key) for label, get_key in baselines.items()]
    rows.append(("Failure mode", match_by_mode, lambda record: record.mode["id"]))
    print()
    print_row(title, "repeat matches", "other bug matches", "key shared by bugs")
    for label, is_match, get_key in rows:
        print_row(
            label,
            format_share(evaluate_repeats(ozone, is_match)),
            format_share(evaluate_bug_pairs(defects4j, is_match)),
            format_share(evaluate_shared_keys(defects4j, get_key)),
        )
    print_row("Target", "92% or more", "15% or less", "5% or less")


def run(quick: bool) -> None:
    directory = CORPUS / "failures"
    if not directory.is_dir():
        print(f"SKIPPED: {directory} does not exist; set TESTSCOPE_CORPUS to the corpus directory")
        return
    ozone = read_ozone(directory / "ozone-2020-2021.jsonl.gz")
    defects4j = read_defects4j(directory / "defects4j.jsonl.gz")
    derive_modes(ozone)
    derive_modes(defects4j)
    for title, is_held_out in (("Tuning data", False), ("Held-out data", True)):
        print_figures(
            title,
            [record for record in ozone if record.is_held_out == is_held_out],
            [record for record in defects4j if record.is_held_out == is_held_out],
        )
    print_figures("All data", ozone, defects4j)
    microseconds = [record.mode["microseconds"] for record in ozone + defects4j]
    print(
        f"\nDeriving one mode: median {statistics.median(microseconds):.1f} µs,"
        f" 99th percentile {statistics.quantiles(microseconds, n=100)[-1]:.1f} µs"
    )
