"""Records the requests of the Playwright and pytest reporters, and caches the recordings."""

import base64
import gzip
import hashlib
import importlib.metadata
import json
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import reporter_suites
from harness import CACHE_DIRECTORY, ROOT, make_clean_environment

REPORTERS = ROOT / "reporters"
# A replay replaces these values with others of the same length.
RECORDED_PROJECT = "acme/service-0"
RECORDED_COMMIT = "3f786850e387550fdab836ed7e6dc881de23001b"
RECORDED_RUN_ID = "27182818284"
CI_VARIABLES = {
    "CI": "true",
    "GITHUB_ACTIONS": "true",
    "GITHUB_EVENT_NAME": "push",
    "GITHUB_JOB": "test",
    "GITHUB_REF": "refs/heads/main",
    "GITHUB_REF_NAME": "main",
    "GITHUB_REPOSITORY": RECORDED_PROJECT,
    "GITHUB_RUN_ATTEMPT": "1",
    "GITHUB_RUN_ID": RECORDED_RUN_ID,
    "GITHUB_SERVER_URL": "https://github.example",
    "GITHUB_SHA": RECORDED_COMMIT,
    "TESTSCOPE_ARTIFACTS": "false",
    "TESTSCOPE_PROJECT": RECORDED_PROJECT,
}


@dataclass(frozen=True)
class RecordedRequest:
    headers: dict[str, str]  # The names are in lower case.
    body: bytes  # This is the body without its transfer encoding and content encoding.

    @property
    def is_json(self) -> bool:
        return "json" in self.headers["content-type"]


@contextmanager
def start_recorder(requests: list[RecordedRequest]) -> Iterator[str]:
    """Yields the URL of a loopback server that appends each OTLP request to `requests`."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def read_body(self) -> bytes:
            if length := self.headers["Content-Length"]:
                return self.rfile.read(int(length))
            body = b""
            while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
                body += chunk
            return body

        def do_POST(self) -> None:
            headers = {name.lower(): value for name, value in self.headers.items()}
            body = self.read_body()
            if headers.get("content-encoding") == "gzip":
                body = gzip.decompress(body)
            if self.path == "/v1/traces":
                requests.append(RecordedRequest(headers, body))
            self.send_response_only(200 if self.path == "/v1/traces" else 404)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def prepare_playwright(directory: Path) -> list[str]:
    subprocess.run(["node", "bundle.mjs"], cwd=REPORTERS, check=True)
    reporter_suites.write_playwright_suite(directory)
    return [str(REPORTERS / "node_modules" / ".bin" / "playwright"), "test"]


def prepare_pytest(directory: Path) -> list[str]:
    reporter_suites.write_pytest_suite(directory)
    package = directory / "pytest_testscope"
    shutil.copytree(REPORTERS / "pytest" / package.name, package)
    for name in ("ci-providers.json", "secret-rules.json"):
        shutil.copy(REPORTERS / name, package)
    return [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "-p", package.name]


def record_traffic(framework: str) -> list[RecordedRequest]:
    prepare_suite = {"playwright": prepare_playwright, "pytest": prepare_pytest}[framework]
    requests: list[RecordedRequest] = []
    with tempfile.TemporaryDirectory() as directory, start_recorder(requests) as url:
        result = subprocess.run(
            prepare_suite(Path(directory)),
            cwd=directory,
            env=make_clean_environment(
                **CI_VARIABLES, GITHUB_WORKSPACE=directory, TESTSCOPE_SERVER=url
            ),
            capture_output=True,
            text=True,
            timeout=900,
        )
    # Exit code 1 is expected, because some tests fail.
    if result.returncode != 1 or not requests:
        raise RuntimeError(
            f"{framework} exited {result.returncode} after {len(requests)} requests:\n"
            f"{result.stdout[-4000:]}{result.stderr[-4000:]}"
        )
    return requests


def compute_cache_key() -> str:
    """Hashes the reporters, the suites, this recorder and the versions of the libraries."""
    patterns = ["*.json", "core/src/*.ts", "playwright/src/*.ts", "pytest/pytest_testscope/*.py"]
    files = [file for pattern in patterns for file in sorted(REPORTERS.glob(pattern))]
    digest = hashlib.sha256()
    for file in [*files, Path(reporter_suites.__file__), Path(__file__)]:
        digest.update(file.read_bytes())
    for package in ("pytest", "opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http"):
        digest.update(importlib.metadata.version(package).encode())
    return digest.hexdigest()[:16]


def load_traffic(framework: str) -> list[RecordedRequest]:
    """Returns the requests of one run of "playwright" or "pytest", recording them if necessary."""
    file = CACHE_DIRECTORY / "replay" / f"{framework}-{compute_cache_key()}.json"
    if not file.exists():
        print(f"Recording {framework} to {file}", flush=True)
        items = [
            [request.headers, base64.b64encode(request.body).decode()]
            for request in record_traffic(framework)
        ]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.with_suffix(".partial").write_text(json.dumps(items))
        file.with_suffix(".partial").replace(file)
    return [
        RecordedRequest(headers, base64.b64decode(body))
        for headers, body in json.loads(file.read_text())
    ]
