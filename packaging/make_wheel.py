"""Packs the tree of make_bundle.sh as a wheel.

    packaging/make_wheel.py PREFIX VERSION OUTPUT_DIRECTORY

The launcher is installed as a script and the other files as data. They keep their relative paths,
and no Python process runs when the command starts.
"""

import base64
import csv
import hashlib
import io
import platform
import stat
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# The bundle uses neither C library. These are the oldest tags that exist for x86_64 and aarch64.
PLATFORM_TAGS = [f"{libc}_{platform.machine()}" for libc in ("manylinux_2_17", "musllinux_1_1")]
DATA_DIRECTORIES = ["lib/testscope", "share"]


class Entry(NamedTuple):
    name: str
    content: bytes
    mode: int = 0o644


def read_bundle(prefix: Path, data_directory: str) -> Iterator[Entry]:
    """Yields a copy of the target for each symbolic link, which a wheel cannot contain."""
    for path in sorted((prefix / "bin").iterdir()):
        yield Entry(f"{data_directory}/scripts/{path.name}", path.read_bytes(), 0o755)
    for directory in DATA_DIRECTORIES:
        for path in sorted((prefix / directory).rglob("*")):
            if path.is_file():
                name = f"{data_directory}/data/{path.relative_to(prefix)}"
                yield Entry(name, path.read_bytes(), stat.S_IMODE(path.stat().st_mode))


def format_headers(*headers: str) -> bytes:
    return "".join(f"{header}\n" for header in headers).encode()


def format_record(entries: list[Entry], record_name: str) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for entry in entries:
        digest = base64.urlsafe_b64encode(hashlib.sha256(entry.content).digest()).rstrip(b"=")
        writer.writerow([entry.name, f"sha256={digest.decode()}", len(entry.content)])
    writer.writerow([record_name, "", ""])
    return text.getvalue().encode()


def write_wheel(prefix: Path, version: str, output_directory: Path) -> None:
    stem = f"testscope-{version}"
    metadata = format_headers(
        "Metadata-Version: 2.1",
        "Name: testscope",
        f"Version: {version}",
        "Summary: Keeps the history of test runs and reports on flaky, slow and failing tests",
    )
    wheel = format_headers(
        "Wheel-Version: 1.0",
        "Generator: testscope",
        "Root-Is-Purelib: false",
        *(f"Tag: py3-none-{tag}" for tag in PLATFORM_TAGS),
    )
    entries = [
        *read_bundle(prefix, f"{stem}.data"),
        Entry(f"{stem}.dist-info/METADATA", metadata),
        Entry(f"{stem}.dist-info/WHEEL", wheel),
    ]
    record_name = f"{stem}.dist-info/RECORD"
    entries.append(Entry(record_name, format_record(entries, record_name)))

    path = output_directory / f"{stem}-py3-none-{'.'.join(PLATFORM_TAGS)}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for entry in entries:
            info = zipfile.ZipInfo(entry.name)
            info.external_attr = (stat.S_IFREG | entry.mode) << 16
            archive.writestr(info, entry.content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    write_wheel(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
