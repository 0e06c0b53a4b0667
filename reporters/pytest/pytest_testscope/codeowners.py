"""Uploads the workspace's CODEOWNERS file."""

from .api import send_request
from .settings import Settings
from .text import log_warning
from .workspace import Workspace

_CODEOWNERS_PATHS = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"]


def upload_codeowners(settings: Settings, workspace: Workspace, branch: str) -> None:
    """Uploads the CODEOWNERS file, if any. The server stores it only for the default branch."""
    try:
        if file := workspace.find_first_file(_CODEOWNERS_PATHS):
            send_request(settings, "PUT", "/v1/codeowners", file.read_bytes(), branch=branch)
    except Exception as error:  # Tests may have mocked the network modules.
        log_warning(f"CODEOWNERS was not recorded: {error}")
