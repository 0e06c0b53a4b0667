"""Records HTTP responses and command output, and compares them with golden files."""

import io
import json
import math
import os
import re
import shlex
import subprocess
import urllib.parse
import zipfile
from contextlib import suppress
from pathlib import Path

from harness import EXECUTABLE, make_clean_environment

GOLDEN_DIRECTORY = Path(__file__).parent / "fixtures" / "golden"
MAX_LINE_LENGTH = 200
MAX_REPORTED_DIFFERENCES = 15
RECORDED_HEADERS = [
    "Content-Type",
    "Content-Disposition",
    "Content-Range",
    "Content-Security-Policy",
    "Cache-Control",
    "Set-Cookie",
    "X-Next-Cursor",
]

# Defines std::chrono::system_clock::now(), which returns nanoseconds since the epoch. Timeouts and
# gRPC use other clock functions, so they are unaffected.
FROZEN_CLOCK_SOURCE = """
#include <stdlib.h>
long long _ZNSt6chrono3_V212system_clock3nowEv(void) {
  return atoll(getenv("FROZEN_EPOCH_SECONDS")) * 1000000000LL;
}
"""


def compile_frozen_clock(output_directory):
    """Returns the environment variables that preload the frozen clock into a process."""
    library = output_directory / "frozen_clock.so"
    command = ["gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(command, input=FROZEN_CLOCK_SOURCE, text=True, check=True)
    # By default, AddressSanitizer aborts if another library is loaded before its runtime.
    asan_options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    libraries = f"{library} {os.environ.get('LD_PRELOAD', '')}"
    return {"LD_PRELOAD": libraries, "ASAN_OPTIONS": asan_options}


def parse_body(body):
    """Returns the entry fields for `body`: ZIP member names, JSON, JSON Lines or text lines."""
    if not body:
        return {}
    if body.startswith(b"PK"):
        return {"zip_members": sorted(zipfile.ZipFile(io.BytesIO(body)).namelist())}
    text = body.decode(errors="backslashreplace")
    with suppress(ValueError):
        return {"json": json.loads(text)}
    with suppress(ValueError):
        return {"json_lines": [json.loads(line) for line in text.splitlines()]}
    return {"lines": text.split("\n")}


def format_json(value, indent=""):
    """Returns JSON with sorted keys, in which each short value is on one line."""
    text = json.dumps(value, ensure_ascii=False, sort_keys=True)
    if len(text) <= MAX_LINE_LENGTH or not isinstance(value, dict | list):
        return text
    inner = indent + " "
    if isinstance(value, list):
        lines = [inner + format_json(item, inner) for item in value]
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    lines = [f"{inner}{json.dumps(key)}: {format_json(value[key], inner)}" for key in sorted(value)]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def find_differences(expected, actual, path="$"):
    """Yields a message for each differing JSON path. 1 equals 1.0, but not true."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in sorted(expected.keys() | actual.keys()):
            if key not in actual:
                yield f"{path}.{key}: missing key, expected {json.dumps(expected[key]):.200}"
            elif key not in expected:
                yield f"{path}.{key}: unexpected key with value {json.dumps(actual[key]):.200}"
            else:
                yield from find_differences(expected[key], actual[key], f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            yield f"{path}: expected length {len(expected)}, actual {len(actual)}"
        for index, pair in enumerate(zip(expected, actual, strict=False)):
            yield from find_differences(*pair, f"{path}[{index}]")
    elif not are_scalars_equal(expected, actual):
        yield f"{path}: expected {json.dumps(expected):.300}, actual {json.dumps(actual):.300}"


def are_scalars_equal(expected, actual):
    if {type(expected), type(actual)} in ({float}, {int, float}):
        # The last bits of a floating-point result depend on the compiler and the processor.
        return math.isclose(expected, actual, rel_tol=1e-13)
    return type(expected) is type(actual) and expected == actual


class Recorder:
    """Records the requests and commands of one topic."""

    def __init__(self, directory, environment):
        self.directory = directory
        self.environment = environment
        self.server = None
        self.headers = {}
        self.entries = []
        self.last_response = None
        self.placeholders = {str(directory): "<directory>"}

    def mask_value(self, value, name):
        """Replaces `value` with `<name>` in all entries, including earlier ones, and returns it."""
        assert len(value) >= 8, f"{name} is too short to mask: {value!r}"
        self.placeholders[value] = f"<{name}>"
        return value

    def send_request(self, request, body=None, *, headers=None, max_lines=None, **query):
        """Records the response to `request`, such as "GET runs", and returns its parsed JSON.

        A path without a leading slash is relative to /api/v1/. `max_lines` limits the recorded
        lines of a text body. For an error, only the status code is recorded.
        """
        method, path = request.split(" ", 1)
        path = path if path.startswith("/") else f"/api/v1/{path}"
        if query:
            path += "&" if "?" in path else "?"
            path += urllib.parse.urlencode(query, doseq=True, safe="/:@=")
        encoded_body = body.encode() if isinstance(body, str) else body
        response = self.server.request(method, path, encoded_body, self.headers | (headers or {}))
        self.last_response = response
        entry = {"call": f"{method} {path}", "status": response.status}
        if isinstance(body, dict):
            entry["call"] += f" {json.dumps(body):.160}"
        self.entries.append(entry)
        if response.status >= 400:
            return None
        entry["headers"] = {
            name: response.headers[name] for name in RECORDED_HEADERS if name in response.headers
        }
        entry |= parse_body(response.body)
        truncate_lines(entry, max_lines)
        return entry.get("json")

    def run_command(self, command_line, *, stdin="", max_lines=None):
        """Records a command's exit code and standard output, and returns the output.

        The command uses the server if one is running, and else the data directory.
        """
        store = {"TESTSCOPE_DATA": str(self.directory / "data")}
        if self.server:
            store = {"TESTSCOPE_SERVER": self.server.url}
        result = subprocess.run(
            [EXECUTABLE.resolve(), *shlex.split(command_line)],
            cwd=self.directory,
            env=make_clean_environment(**self.environment, **store),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=900,
        )
        entry = {"call": f"testscope {command_line}", "exit_code": result.returncode}
        entry |= parse_body(result.stdout.encode())
        truncate_lines(entry, max_lines)
        self.entries.append(entry)
        return result.stdout

    def run_in_both_formats(self, command_line):
        self.run_command(command_line)
        self.run_command(f"{command_line} --json")

    def compare_with_golden(self, topic):
        """Returns the differences from the golden file of `topic`, grouped by request."""
        text = json.dumps(self.entries)
        for value, placeholder in self.placeholders.items():
            text = text.replace(value, placeholder)
        actual_entries = json.loads(re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:<port>", text))
        path = GOLDEN_DIRECTORY / f"{topic}.json"
        if os.environ.get("TESTSCOPE_UPDATE_GOLDEN") == "1":
            path.write_text(format_json(actual_entries) + "\n", encoding="utf-8")
        expected_entries = json.loads(path.read_bytes())
        lines = []
        if len(expected_entries) != len(actual_entries):
            lines.append(f"expected {len(expected_entries)} calls, actual {len(actual_entries)}")
        for index, (expected, actual) in enumerate(
            zip(expected_entries, actual_entries, strict=False)
        ):
            if differences := list(find_differences(expected, actual)):
                lines.append(f"{path.name}[{index}] {actual['call']}")
                lines += [f"    {line}" for line in differences[:MAX_REPORTED_DIFFERENCES]]
                if len(differences) > MAX_REPORTED_DIFFERENCES:
                    lines.append(f"    ({len(differences)} differences in total)")
        return "\n".join(lines)


def truncate_lines(entry, max_lines):
    for key in entry.keys() & {"lines", "json_lines"} if max_lines else ():
        entry["line_count"] = len(entry[key])
        entry[key] = entry[key][:max_lines]
