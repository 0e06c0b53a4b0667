"""Simulates a Collector with the fault selected by the FAULT environment variable."""

import contextlib
import http.server
import json
import os
import re
import signal
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

FAULT = os.environ["FAULT"]


def export_logs(body):
    endpoint = re.search(r'"(http://127\.0\.0\.1:\d+/[^"]+)"', CONFIG)[1]
    request = urllib.request.Request(
        endpoint + "/v1/logs", body, {"Content-Type": "application/json"}
    )
    with contextlib.suppress(urllib.error.HTTPError):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()


class Receiver(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if FAULT == "crash":
            os._exit(7)
        if FAULT == "hang":
            Path("hanging").touch()
            time.sleep(120)
        if FAULT == "garbage":
            export_logs(b"not OTLP")
        partial_success = {"partialSuccess": {"rejectedLogRecords": "1", "errorMessage": "too old"}}
        body = json.dumps(partial_success if FAULT == "partial" else {}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main():
    with Path("starts").open("a") as pid_file:
        pid_file.write(f"{os.getpid()}\n")
    is_first_start = len(Path("starts").read_text().split()) == 1
    if FAULT == "start":
        sys.exit("the port is taken")
    if FAULT == "unmatched":
        export_logs(b'{"resourceLogs": [{"scopeLogs": [{"logRecords": [{}]}]}]}')
    if not (FAULT == "always-racing" or (FAULT == "race" and is_first_start)):
        signal.signal(signal.SIGTERM, lambda *_: os._exit(3 if FAULT == "shutdown" else 0))
    port = int(re.search(r'endpoint: "127\.0\.0\.1:(\d+)"', CONFIG)[1])
    server = http.server.HTTPServer(("127.0.0.1", port), Receiver)
    print("Everything is ready.", file=sys.stderr, flush=True)
    server.serve_forever()


if sys.argv[1] == "--version":
    print("something else" if FAULT == "version" else "fake version 0.165.0")
elif sys.argv[1] == "components":
    print("receivers: [name: otlp]")
    print("exporters: [name: debug]" if FAULT == "components" else "exporters: [name: otlphttp]")
elif sys.argv[1] == "validate":
    sys.exit(FAULT == "components")
else:
    CONFIG = Path(sys.argv[1].removeprefix("--config=file:")).read_text()
    main()
