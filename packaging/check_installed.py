"""Uses an installed Testscope as a new user would. check_install.sh runs it for each package."""

import argparse
import http.server
import os
import re
import shutil
import signal
import socket
import socketserver
import ssl
import struct
import subprocess
import tempfile
import threading
import time
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

COMMAND_TIMEOUT_SECONDS = 60
BUILD_TIMEOUT_SECONDS = 3600
LISTEN_FLAGS = ["--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0"]
EXPECTED_COUNTS = "2 passed, 1 failed"
MOCK_HOST = "testscope.test"
CA_BUNDLE_PATHS = [
    "etc/ssl/certs/ca-certificates.crt",
    "etc/pki/tls/certs/ca-bundle.crt",
    "etc/ssl/ca-bundle.pem",
    "etc/ssl/cert.pem",
]


@dataclass
class Installation:
    """`bin_directory` is a path inside `root`, and `work_directory` is a path on the host."""

    root: Path
    bin_directory: Path
    work_directory: Path

    def make_command(self, program: str, *arguments: str) -> list[str]:
        command = [str(self.bin_directory / program), *arguments]
        if self.root == Path("/"):
            return command
        directory = self.work_directory.relative_to(self.root)
        return ["unshare", "--mount-proc", f"--root={self.root}", f"--wd=/{directory}", *command]

    def make_environment(self) -> dict[str, str]:
        home = f"/{self.work_directory.relative_to(self.root)}"
        return {"PATH": "/usr/bin:/bin", "HOME": home}

    def run(
        self,
        *arguments: str,
        program: str = "testscope",
        expected_status: int = 0,
        variables: dict[str, str] | None = None,
    ) -> str:
        """Returns standard output followed by standard error."""
        result = subprocess.run(
            self.make_command(program, *arguments),
            cwd=self.work_directory,
            env=self.make_environment() | (variables or {}),
            capture_output=True,
            text=True,
            timeout=COMMAND_TIMEOUT_SECONDS,
        )
        assert result.returncode == expected_status, result
        return result.stdout + result.stderr


def assert_contains(text: str, expected: str) -> None:
    assert expected in text, f"expected {expected!r} in {text[:2000]!r}"


@contextmanager
def start_server(
    command: list[str], directory: Path, environment: dict[str, str] | None, timeout_seconds: int
) -> Iterator[str]:
    """Yields the server's URL, then checks that SIGTERM stops it with status 0."""
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            [*command, *LISTEN_FLAGS], cwd=directory, env=environment, stdout=log, stderr=log
        ) as server,
    ):
        try:
            deadline = time.monotonic() + timeout_seconds
            log_path = Path(log.name)
            while not (url := re.search(r"http://127\.0\.0\.1:\d+", log_path.read_text())):
                assert server.poll() is None and time.monotonic() < deadline, log_path.read_text()
                time.sleep(0.05)
            yield url[0]
            server.terminate()
            assert server.wait(COMMAND_TIMEOUT_SECONDS) == 0, log_path.read_text()
        finally:
            server.kill()


def fetch_text(url: str) -> str:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url, timeout=COMMAND_TIMEOUT_SECONDS) as response:
        return str(response.read().decode())


def check_pages(url: str) -> None:
    assert_contains(fetch_text(url), "<html")
    assert_contains(fetch_text(f"{url}/api/v1/runs"), '"counts"')


def check_main_commands(installation: Installation) -> None:
    directory = installation.work_directory
    assert_contains(installation.run("ingest", "junit.xml"), EXPECTED_COUNTS)
    for extension in ["html", "xlsx", "pptx"]:
        installation.run("report", "-o", f"report.{extension}")
    assert_contains((directory / "report.html").read_text(), "<html")
    assert zipfile.is_zipfile(directory / "report.xlsx")
    assert zipfile.is_zipfile(directory / "report.pptx")

    command = installation.make_command("testscope", "serve")
    environment = installation.make_environment()
    with start_server(command, directory, environment, COMMAND_TIMEOUT_SECONDS) as url:
        check_pages(url)
        assert_contains(fetch_text(f"{url}/api/v1/tests"), "test_adds_an_item")

    installation.run("init", "suite", program="otel-test")
    assert (directory / "suite/otel-test.yaml").is_file()


def check_encodings(installation: Installation) -> None:
    """glibc loads a gconv module for each of these encodings."""
    report = (installation.work_directory / "junit.xml").read_text()
    for encoding in ["utf-16", "windows-1252", "gb18030"]:
        text = report.replace("utf-8", encoding, 1).replace("test_pays", "test_payé")
        (installation.work_directory / "encoded.xml").write_text(text, encoding)
        assert_contains(installation.run("report", "--format", "md", "encoded.xml"), "payé")


def check_child_process(installation: Installation) -> None:
    """A test command gets the caller's environment, and its exit status is returned."""
    script = "env >environment.txt; exit 7"
    for variables in [
        {},
        {"LD_LIBRARY_PATH": "/absent", "LD_PRELOAD": "libm.so.6", "GCONV_PATH": "/absent"},
    ]:
        installation.run("run", "--", "sh", "-c", script, expected_status=7, variables=variables)
        lines = (installation.work_directory / "environment.txt").read_text().splitlines()
        actual = {line for line in lines if re.match(r"LD_|GCONV_|SSL_|TESTSCOPE_SAVED_", line)}
        assert actual == {f"{name}={value}" for name, value in variables.items()}, actual

    script = "kill -TERM $PPID; exec sleep 30"
    installation.run("run", "--", "sh", "-c", script, expected_status=128 + signal.SIGTERM)


class MockDnsHandler(socketserver.BaseRequestHandler):
    """Resolves every A query to 127.0.0.1, and returns no record for other types."""

    def handle(self) -> None:
        query, connection = self.request
        question = query[12 : query.index(b"\0", 12) + 5]
        is_address_query = question.endswith(struct.pack("!HH", 1, 1))
        response = query[:2] + struct.pack("!5H", 0x8180, 1, is_address_query, 0, 0) + question
        if is_address_query:
            response += struct.pack("!HHHIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton("127.0.0.1")
        connection.sendto(response, self.client_address)


class MockUploadHandler(http.server.BaseHTTPRequestHandler):
    """Rejects every upload with a message that the command prints."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        body = b'{"error": "mock server reached"}'
        self.send_response(400)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def check_dns_and_tls(installation: Installation) -> None:
    """Uploads to a mock HTTPS server by name, with the CA bundle at each distribution's path."""
    certificate = installation.work_directory / "certificate.pem"
    key = installation.work_directory / "key.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-noenc", "-newkey", "ed25519", "-subj", f"/CN={MOCK_HOST}"]
        + ["-keyout", str(key), "-out", str(certificate)],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    https_server = http.server.HTTPServer(("127.0.0.1", 443), MockUploadHandler)
    https_server.socket = context.wrap_socket(https_server.socket, server_side=True)
    for server in [https_server, socketserver.UDPServer(("127.0.0.1", 53), MockDnsHandler)]:
        threading.Thread(target=server.serve_forever, daemon=True).start()

    root = installation.root
    (root / "etc").mkdir(exist_ok=True)
    (root / "etc/resolv.conf").write_text("nameserver 127.0.0.1\n")
    (root / "etc/nsswitch.conf").write_text("hosts: files resolve [!UNAVAIL=return] dns\n")
    upload = ["ingest", "--server", f"https://{MOCK_HOST}", "--retry-for", "0s", "junit.xml"]
    assert_contains(installation.run(*upload, expected_status=3), "certificate")
    for path in CA_BUNDLE_PATHS:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(certificate, root / path)
        assert_contains(installation.run(*upload, expected_status=2), "mock server reached")
        (root / path).unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="the directory of testscope and otel-test")
    parser.add_argument("--report", type=Path, required=True, help="a JUnit file from pytest")
    parser.add_argument("--root", type=Path, default=Path("/"), help="run the commands in a chroot")
    parser.add_argument("--network", action="store_true", help="check DNS and TLS; writes ROOT/etc")
    parser.add_argument(
        "--dev-start", action="store_true", help="the directory is a clone: check ./dev start"
    )
    options = parser.parse_args()
    if options.dev_start:
        with start_server(
            ["./dev", "start"], options.directory, None, BUILD_TIMEOUT_SECONDS
        ) as url:
            check_pages(url)
        return
    if options.network:
        if options.root.resolve() == Path("/"):
            parser.error("--network needs a --root other than /")
        # The mock servers use ports 53 and 443 on a private loopback interface.
        os.unshare(os.CLONE_NEWNET)
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)

    with tempfile.TemporaryDirectory(dir=options.root / "tmp") as work_directory:
        installation = Installation(options.root, options.directory, Path(work_directory))
        shutil.copy(options.report, installation.work_directory / "junit.xml")
        check_main_commands(installation)
        check_encodings(installation)
        if (options.root / "bin/sh").exists():
            check_child_process(installation)
        if options.network:
            check_dns_and_tls(installation)
        installation.run("report", "--tz", "Europe/Paris")


if __name__ == "__main__":
    main()
