"""Runs SeaweedFS on loopback as S3-compatible storage that verifies request signatures."""

import contextlib
import itertools
import json
import re
import socket
import subprocess
import time

KEY_ID, SECRET = "tester", "a/secret+of=the:tests"
CREDENTIALS = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}


def find_free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in sockets]


class Seaweed:
    def __init__(self, executable, directory):
        identity = {"name": KEY_ID, "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}]}
        identities = {"identities": [identity | {"actions": ["Admin"]}]}
        (directory / "s3.json").write_text(json.dumps(identities))
        parts = itertools.product(["master", "volume", "filer", "s3"], ["port", "port.grpc"])
        ports = dict(zip(map(".".join, parts), find_free_ports(8), strict=True))
        flags = ports | {
            "dir": directory,
            "ip": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 100,
            "volume.minFreeSpace": "100MiB",
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        self.command = [
            executable,
            "server",
            *(f"-{name}={value}" for name, value in flags.items()),
        ]
        self.log = directory / "log"
        self.url = f"http://127.0.0.1:{ports['s3.port']}"
        self.id_counter = itertools.count()

    def __enter__(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.log.parent, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 120
        while self.run_curl(f"{self.url}/first", "-X", "PUT", check=False).returncode != 0:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"SeaweedFS did not start:\n{self.log.read_text()}")
            time.sleep(0.1)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def run_curl(self, url, *args, check=True):
        signing_flags = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{KEY_ID}:{SECRET}"]
        signing_flags += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        command = ["curl", "-fsS", "--noproxy", "*", *signing_flags, *args, url]
        return subprocess.run(command, capture_output=True, text=True, check=check)

    def create_bucket(self):
        url = f"{self.url}/bucket{next(self.id_counter)}"
        self.run_curl(url, "-X", "PUT")
        return url

    def list_objects(self, bucket):
        return re.findall(r"<Key>(.*?)</Key>", self.run_curl(bucket).stdout)
