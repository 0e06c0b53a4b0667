"""The HTTP client for the server's non-OTLP routes."""

import json
import urllib.error
import urllib.parse
import urllib.request
from typing import Any

from .settings import Settings

_TIMEOUT_SECONDS = 120


class HttpError(Exception):
    """An HTTP response with an error status."""

    def __init__(self, status: int, response_body: str) -> None:
        super().__init__(f"{status} {response_body}")
        self.status = status


def send_request(settings: Settings, method: str, path: str, body: bytes, **query: str) -> Any:
    """Sends `body` to `path` and returns the parsed JSON response, or raises HttpError."""
    # A token is scoped to one project, so `project` has a default only without a token.
    if settings.project or not settings.headers:
        query["project"] = settings.project or "default"
    url = f"{settings.server}{path}?{urllib.parse.urlencode(query)}"
    request = urllib.request.Request(url, body, method=method)
    request.add_header("content-type", "application/octet-stream")
    for name, value in settings.headers.items():
        request.add_unredirected_header(name, value)
    try:
        with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        raise HttpError(error.code, error.read(300).decode(errors="replace")) from error
