"""Reads the CI provider's variables, as ci-providers.json describes them."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from .workspace import Workspace

_PLACEHOLDER_PATTERN = re.compile(r"\{([\w.]+)\}")


def _read_github_event() -> Any:
    try:
        return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        return None  # The event file may not be mounted in a container.


class _TemplateExpander:
    """Expands templates from the environment, the GitHub event and git's HEAD commit."""

    def __init__(self, directory: Path, git_formats: dict[str, str]) -> None:
        self._directory = directory
        self._git_formats = git_formats
        self._event = _read_github_event()

    def expand(self, template: str) -> str:
        return _PLACEHOLDER_PATTERN.sub(lambda match: self._resolve_variable(match[1]), template)

    def can_expand(self, template: str) -> bool:
        return all(map(self._resolve_variable, _PLACEHOLDER_PATTERN.findall(template)))

    def satisfies(self, condition: dict[str, Any]) -> bool:
        return bool(re.search(condition.get("matches", ""), self.expand(condition.get("if", ""))))

    def _resolve_variable(self, name: str) -> str:
        source, *path = name.split(".")
        if source == "git":
            arguments = [
                "log",
                "-1",
                "--no-show-signature",
                f"--format={self._git_formats[path[0]]}",
            ]
            return Workspace(self._directory, None).run_git(*arguments) or ""
        value = self._event if source == "event" else os.environ.get(source)
        for key in path:
            if isinstance(value, list):
                value = {str(index): item for index, item in enumerate(value)}
            value = value.get(key) if isinstance(value, dict) else None
        return str(value) if isinstance(value, str | int) else ""


def _normalize_shard(ci: dict[str, str]) -> str:
    """Returns "INDEX/TOTAL" counting from 1, or "" if the variables give no valid shard."""
    match = re.fullmatch(r"(\d+)/(\d+)", ci["shard"] or ci["shard_from_zero"])
    if not match:
        return ""
    index, total = int(match[1]) + (0 if ci["shard"] else 1), int(match[2])
    return f"{index}/{total}" if 1 <= index <= total else ""


def _read_provider_fields(provider: Any, table: Any, directory: Path) -> dict[str, str]:
    expander = _TemplateExpander(directory, table["git_formats"])
    fields = dict(provider["fields"])
    for override in filter(expander.satisfies, provider["overrides"]):
        fields |= override["fields"]
    ci: dict[str, str] = defaultdict(str)
    for field, templates in fields.items():
        ci[field] = expander.expand(next(filter(expander.can_expand, templates), ""))
    for rule in filter(expander.satisfies, provider["rules"] + table["rules"]):
        ci[rule["field"]] = re.sub(rule["remove"], "", ci[rule["field"]])
    ci["trigger"] = provider["triggers"].get(ci["event"], "other")
    # A GitHub merge queue branch name contains the target branch and the pull request number.
    if queue_match := re.search(table["queue_branch"], ci["branch"]):
        ci.update(base_branch=queue_match[1], pr=queue_match[2], trigger="merge_queue")
    attempts = [int(ci[name] or 1) for name in ("attempt", "stage_attempt")]
    ci["attempt"] = str(max(*attempts, int(ci["retries"] or 0) + 1))
    ci["shard"] = _normalize_shard(ci)
    if ci["head_commit"] == ci["commit"]:
        del ci["head_commit"]
    return {field: value for field, value in ci.items() if value}


def detect_ci(directory: Path) -> dict[str, str]:
    """Returns `provider`, `trigger` and each non-empty field, or an empty dict outside CI."""
    table = json.loads(Path(__file__).with_name("ci-providers.json").read_bytes())
    for name, provider in table["providers"].items():
        if os.environ.get(provider["marker"], "").lower() not in ("", "false", "0"):
            return {"provider": name, **_read_provider_fields(provider, table, directory)}
    return {}
