"""Parses the TESTSCOPE_* environment variables."""

import os
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    server: str | None  # The base URL, without a trailing slash.
    headers: dict[str, str]
    project: str | None
    output: Path | None  # The directory to which every span is written as OTLP JSON Lines.
    artifacts: bool
    partial: bool | None


def read_variable(name: str) -> str | None:
    """Returns the stripped value of TESTSCOPE_<NAME>, or None if it is unset or blank."""
    return os.environ.get(f"TESTSCOPE_{name.upper()}", "").strip() or None


def _read_boolean_variable(name: str) -> bool | None:
    value = read_variable(name)
    return None if value is None else value.lower() not in ("0", "false", "no", "off")


def read_settings() -> Settings:
    """Reads the settings from the environment. Raises ValueError if a variable is malformed."""
    server, token, output = read_variable("server"), read_variable("token"), read_variable("output")
    if server and not re.match(r"https?://[^/\s]", server, re.IGNORECASE):
        raise ValueError("TESTSCOPE_SERVER must be a URL that starts with http:// or https://")
    return Settings(
        server=server and server.rstrip("/"),
        headers={"authorization": f"Bearer {token}"} if token else {},
        project=read_variable("project"),
        output=Path(output).absolute() if output else None,
        artifacts=_read_boolean_variable("artifacts") is not False,
        partial=_read_boolean_variable("partial"),
    )
