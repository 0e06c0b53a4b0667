"""Sends prebuilt OTLP/HTTP requests over raw sockets, and measures the baseline of ingest.

The load generator shares the cores with the server, and `http.client` would take a large share.
"""

import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

from figures import Quantity
from harness import EXECUTABLE, Server

CLIENT_COUNT = 4
CONTENT_LENGTH_PATTERN = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)

# A function of this type sends one request and returns the body of the response.
type Send = Callable[[bytes], bytes]
type Connect = Callable[[Server], AbstractContextManager[Send]]


class LoadResult(NamedTuple):
    seconds: float
    client_cpu_seconds: float

    @property
    def client_share(self) -> Quantity:
        return Quantity(100 * self.client_cpu_seconds / self.seconds, "client at {}% of a core")


def encode_request(headers: Mapping[str, str], body: bytes) -> bytes:
    """Returns a POST to /v1/traces. `headers` has lower-case names, and selects the framing."""
    if headers.get("transfer-encoding") == "chunked":
        body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
    else:
        headers = {**headers, "content-length": str(len(body))}
    lines = [f"{name}: {value}\r\n" for name, value in {**headers, "host": "127.0.0.1"}.items()]
    return f"POST /v1/traces HTTP/1.1\r\n{''.join(lines)}\r\n".encode() + body


@contextmanager
def connect_http(server: Server) -> Iterator[Send]:
    host, port = server.address.split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def send_request(request: bytes) -> bytes:
            connection.sendall(request)
            response = b""
            while received := connection.recv(4096):
                response += received
                head, separator, body = response.partition(b"\r\n\r\n")
                length = CONTENT_LENGTH_PATTERN.search(head)
                if separator and len(body) >= (int(length[1]) if length else 0):
                    if head.startswith(b"HTTP/1.1 200 "):
                        return body
                    break
            raise RuntimeError(f"expected status 200, got {response!r}")

        yield send_request


def send_load(
    server: Server,
    runs: Sequence[Sequence[bytes]],
    connect: Connect = connect_http,
    reconnect: bool = False,
) -> LoadResult:
    """Sends `runs` from CLIENT_COUNT clients, and returns when all requests are acknowledged.

    One client sends all requests of a run, in order. If `reconnect` is true, each run has a
    connection of its own.
    """
    pending_runs = iter(runs)

    def send_on_new_connection(connection_runs: Iterable[Sequence[bytes]]) -> None:
        with connect(server) as send_request:
            for requests in connection_runs:
                for request in requests:
                    if (response := send_request(request)) not in (b"", b"{}"):
                        raise RuntimeError(f"the server refused spans: {response!r}")

    def run_client(_: int) -> None:
        if reconnect:
            for requests in pending_runs:
                send_on_new_connection([requests])
        else:
            send_on_new_connection(pending_runs)

    start, cpu_start = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(CLIENT_COUNT) as pool:
        list(pool.map(run_client, range(CLIENT_COUNT)))
    return LoadResult(time.perf_counter() - start, time.process_time() - cpu_start)


def measure_parse_rate(json_bodies: Sequence[bytes]) -> float:
    """Returns the spans per second at which bench/parse.cc parses `json_bodies` on one core."""
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, f"{index}.json") for index in range(len(json_bodies))]
        for file, body in zip(files, json_bodies, strict=True):
            file.write_bytes(body)
        return float(subprocess.check_output([EXECUTABLE.with_name("bench_parse"), *files]))
