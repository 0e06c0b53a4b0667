"""Builds resource attributes. TESTSCOPE_* variables override CI variables, which override git."""

import re

from .settings import Settings, read_variable
from .workspace import Workspace


def _parse_positive_integer(name: str, text: str | None) -> int | None:
    if text is not None and not re.fullmatch(r"0*[1-9][0-9]*", text):
        raise ValueError(f'{name}: "{text}" is not a positive integer')
    return None if text is None else int(text)


def _parse_shard(text: str | None) -> dict[str, int]:
    match = re.fullmatch(r"(\d+) */ *(\d+)", text or "1/1")
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError(
            f'shard: "{text}" is not like 2/4: expected INDEX/TOTAL with 1 <= INDEX <= TOTAL'
        )
    index, total = map(int, match.groups())
    return {"test.shard.index": index, "test.shard.total": total} if total > 1 else {}


def _parse_environment_variable() -> dict[str, str]:
    attributes = {}
    for pair in filter(str.strip, (read_variable("env") or "").split(",")):
        key, separator, value = pair.partition("=")
        if not (key and separator):
            raise ValueError(f'TESTSCOPE_ENV: "{pair}" is not KEY=VALUE')
        attributes[f"testscope.env.{key.strip()}"] = value.strip()
    return attributes


def _get_checked_out_commit(workspace: Workspace) -> str | None:
    """Returns the HEAD commit, or None if tracked files have uncommitted changes."""
    uncommitted_changes = workspace.run_git("status", "--porcelain", "--untracked-files=no")
    return None if uncommitted_changes else workspace.run_git("rev-parse", "HEAD")


def build_resource_attributes(
    settings: Settings, ci: dict[str, str], workspace: Workspace
) -> dict[str, str | int | bool]:
    """Returns the job's resource attributes. Raises ValueError if a variable is malformed."""

    def get_ci_value(name: str) -> str | None:
        return read_variable(name) or ci.get(name)

    # Overriding the commit discards the CI head commit; overriding the attempt discards the job id.
    head_commit = (
        read_variable("head_commit") if read_variable("commit") else get_ci_value("head_commit")
    )
    job_id = None if read_variable("attempt") else ci.get("job_id")
    pull_request = _parse_positive_integer("pr", get_ci_value("pr"))
    trigger = ci.get("trigger", "manual")
    attributes = {
        "service.name": "testscope-pytest",
        "flakemetry.contract_version": "0.1.0",
        "flakemetry.project": settings.project or "default",
        "flakemetry.idempotency_key": read_variable("key"),
        "flakemetry.trigger": "pull_request"
        if pull_request and trigger != "merge_queue"
        else trigger,
        "testscope.cycle": read_variable("cycle"),
        "testscope.local": not ci and read_variable("commit") is None,
        "testscope.head_commit": head_commit,
        "ci.provider": ci.get("provider", "local"),
        "ci.run_id": get_ci_value("run_id"),
        "ci.run_attempt": _parse_positive_integer("attempt", get_ci_value("attempt")),
        "cicd.pipeline.task.name": get_ci_value("stage"),
        "cicd.pipeline.task.run.id": job_id,
        "cicd.pipeline.run.url.full": ci.get("url"),
        "vcs.commit_sha": get_ci_value("commit") or _get_checked_out_commit(workspace),
        "vcs.branch": get_ci_value("branch") or workspace.run_git("branch", "--show-current"),
        "vcs.ref.base.name": get_ci_value("base_branch"),
        "vcs.pr_number": pull_request,
        **_parse_shard(get_ci_value("shard")),
        **_parse_environment_variable(),
    }
    return {name: value for name, value in attributes.items() if value is not None}
