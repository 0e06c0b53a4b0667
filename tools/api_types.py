"""Generates the web app's TypeScript types from the OpenAPI document of the built executable."""

import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, Server

TYPES_FILE = ROOT / "web" / "src" / "api" / "schema.ts"


def generate_types() -> str:
    with tempfile.TemporaryDirectory() as directory, Server(Path(directory) / "data") as server:
        document = server.request("GET", "/openapi.json").body
    generator = ROOT / "web" / "generate_api_types.js"
    return subprocess.check_output(["node", generator], input=document).decode()


if __name__ == "__main__":
    TYPES_FILE.write_text(generate_types())
