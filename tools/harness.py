"""Runs the built executable for the end-to-end tests and the benchmarks."""

import http.client
import json
import os
import re
import subprocess
import tempfile
import time
import urllib.parse
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from typing import Any, Self

ROOT = Path(__file__).resolve().parent.parent
EXECUTABLE = Path(os.environ.get("TESTSCOPE_EXECUTABLE", ROOT / "build" / "testscope"))
# The corpus contains third-party sample files that are not stored in this repository.
CORPUS = Path(os.environ.get("TESTSCOPE_CORPUS", ROOT.parent / "shared" / "corpus"))
CACHE_DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "testscope"


def make_clean_environment(**extra_variables: str) -> dict[str, str]:
    """Returns the process environment without CI, Testscope and OpenTelemetry variables."""
    excluded_pattern = re.compile(
        r"(CI|CI_.*|TF_BUILD|(ACTIONS|GITHUB|GITLAB|BUILDKITE|CIRCLE|JENKINS|TESTSCOPE|OTEL).*)$"
    )
    variables = {
        name: value for name, value in os.environ.items() if not excluded_pattern.match(name)
    }
    # Importing these plugins would add two seconds to each start of pytest.
    variables["PYTEST_ADDOPTS"] = "-p no:schemathesis -p no:hypothesispytest"
    return variables | extra_variables


def run_testscope(
    *args: object, cwd: Path | None = None, env: Mapping[str, str] = {}, check: bool = True
) -> subprocess.CompletedProcess[str]:
    """Runs the executable. If `check` is true, a nonzero exit code raises RuntimeError."""
    command = [str(EXECUTABLE), *map(str, args)]
    result = subprocess.run(
        command,
        cwd=cwd,
        env=make_clean_environment(**env),
        capture_output=True,
        text=True,
        timeout=900,
    )
    if check and result.returncode != 0:
        raise RuntimeError(f"{command} exited {result.returncode}:\n{result.stdout}{result.stderr}")
    return result


@dataclass
class Response:
    status: int
    headers: Message
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


class Server:
    """Runs `testscope serve` on free loopback ports until the `with` block exits.

    `wrapper` is a command that replaces itself with the server, such as `prlimit`.
    """

    def __init__(
        self,
        data_directory: Path,
        *flags: str,
        database: str = "",
        env: Mapping[str, str] = {},
        wrapper: Sequence[str] = (),
    ) -> None:
        self.data = data_directory
        self.log = data_directory.with_suffix(".log")
        self.store = ["--database", database] if database else ["--data", str(data_directory)]
        ports = ["--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*wrapper, str(EXECUTABLE), "serve", *self.store, *ports, *flags],
                env=make_clean_environment(**env),
                stdout=log,
                stderr=log,
            )
        self.address = self._wait_for_logged_address(r"https?://(127[\d.]+:\d+)")
        self.grpc_address = self._wait_for_logged_address(r"gRPC\D*(127\.0\.0\.1:\d+)")
        self.url = f"http://{self.address}"

    def _wait_for_logged_address(self, pattern: str) -> str:
        deadline = time.monotonic() + 60
        while not (match := re.search(pattern, self.log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"the server did not start:\n{self.log.read_text()}")
            time.sleep(0.002)
        return match[1]

    def request(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] = {}
    ) -> Response:
        """Sends an HTTP request.

        A dict or list `body` is sent as JSON, and an iterator with chunked encoding.
        """
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
            headers = {"Content-Type": "application/json", **headers}
        connection = http.client.HTTPConnection(self.address, timeout=300)
        try:
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path: str, **query: object) -> Any:
        """Sends a GET request and returns the parsed JSON.

        A status other than 200 raises RuntimeError.
        """
        suffix = "?" + urllib.parse.urlencode(query, doseq=True) if query else ""
        response = self.request("GET", path + suffix)
        if response.status != 200:
            raise RuntimeError(f"GET {path}{suffix}: {response.status} {response.body!r}")
        return response.json()

    def get_memory_megabytes(self, field: str = "VmHWM") -> float:
        """Returns the peak resident memory in MB, or the current value if `field` is "VmRSS"."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024

    def stop(self) -> None:
        self.process.terminate()
        if self.process.wait(60) != 0:
            raise RuntimeError(f"the server failed:\n{self.log.read_text()}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.returncode is None:
            self.stop()


@contextmanager
def start_temporary_server(database: str = "", wrapper: Sequence[str] = ()) -> Iterator[Server]:
    """Yields a server whose data directory is deleted when the `with` block exits."""
    with (
        tempfile.TemporaryDirectory() as directory,
        Server(Path(directory) / "data", database=database, wrapper=wrapper) as server,
    ):
        yield server
