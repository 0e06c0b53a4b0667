"""Runs the benchmark topics.

A topic is a module in this directory. Those in TARGET_TOPICS define `measure_targets(quick)`, which
returns rows of the summary table. Any topic may define `run(quick)`, which prints other figures.
"""

import argparse
import importlib
import time
from pathlib import Path

from figures import TABLE_HEADER, Row

# These are in the order of the table in docs/performance.md.
TARGET_TOPICS = [
    "replay",
    "ingest",
    "isolation",
    "report",
    "web",
    "collector",
    "run_overhead",
    "server",
]


def main() -> None:
    files = sorted(Path(__file__).parent.glob("*.py"))
    other_topics = [file.stem for file in files if "\ndef run(" in file.read_text()]
    all_topics = list(dict.fromkeys(TARGET_TOPICS + other_topics))
    parser = argparse.ArgumentParser(prog="./dev bench")
    parser.add_argument("--quick", action="store_true", help="use small sizes")
    selection = parser.add_mutually_exclusive_group()
    selection.add_argument("--targets", action="store_true", help="measure only the summary table")
    selection.add_argument("--others", action="store_true", help="measure only the other figures")
    parser.add_argument("topic", nargs="*", help=", ".join(all_topics))
    arguments = parser.parse_args()
    target_topics = [] if arguments.others else TARGET_TOPICS
    other_topics = [] if arguments.targets else other_topics
    topics = [topic for topic in all_topics if topic in target_topics + other_topics]
    if unknown_topics := set(arguments.topic) - set(topics):
        parser.error(f"{', '.join(sorted(unknown_topics))} is not one of {', '.join(topics)}")
    rows: list[Row] = []
    for topic in arguments.topic or topics:
        print(f"\n== {topic}", flush=True)
        module, start = importlib.import_module(topic), time.monotonic()
        if topic in target_topics:
            rows += module.measure_targets(arguments.quick)
        if topic in other_topics:
            module.run(arguments.quick)
        print(f"{topic} took {time.monotonic() - start:.0f} s", flush=True)
    if rows:
        note = ", at sizes that the targets do not apply to" if arguments.quick else ""
        print(f"\n== summary{note}\n", TABLE_HEADER, *rows, sep="\n")


if __name__ == "__main__":
    main()
