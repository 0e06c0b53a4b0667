"""Tests provider-specific CI behavior through the executable and the reporters."""

import json

import pytest
from harness import run_testscope
from suites import (
    GITLAB_MERGE_REQUEST,
    HEAD_COMMIT,
    MERGE_COMMIT,
    commit_all,
    create_checkout,
    fetch_runs,
    run_command,
)
from upload_helpers import make_junit_xml, make_testcase_xml, run_git

MAIN_COMMIT = "c" * 40


class CiJob:
    """Runs a one-test suite in a Git repository and uploads its result with `uploader`."""

    def __init__(self, uploader, directory, server, run_node, run_pytest):
        self.uploader = uploader
        self.directory = directory
        self.server = server
        self.run_node = run_node
        self.run_pytest = run_pytest
        (directory / "one.test.js").write_text(
            'test("adds", () => expect(process.env.FAIL).toBe("0"));'
        )
        (directory / "test_one.py").write_text(
            'import os\ndef test_adds(): assert os.environ["FAIL"] == "0"\n'
        )
        self.commit = commit_all(directory.parent)

    def upload(self, env, *, failed=False):
        """Runs the job with the CI variables `env` and returns the run that has the highest id."""
        env = env | {"TESTSCOPE_SERVER": self.server.url, "FAIL": str(int(failed))}
        options = {"cwd": self.directory, "env": env}
        if self.uploader == "javascript":
            self.run_node("jest", "one.test.js", exit_code=int(failed), **options)
        elif self.uploader == "python":
            self.run_pytest("-q", exit_code=int(failed), **options)
        else:
            case = make_testcase_xml("adds", '<failure message="41"/>' if failed else "")
            (self.directory / "junit.xml").write_text(make_junit_xml(case))
            run_testscope("ingest", "junit.xml", **options)
        return max(fetch_runs(self.server), key=lambda run: run["id"])

    def get_gate_status(self, env):
        env = env | {"TESTSCOPE_SERVER": self.server.url}
        process_result = run_testscope("gate", "--json", cwd=self.directory, env=env, check=False)
        return json.loads(process_result.stdout)["status"]

    def make_github_env(self, event_name, event):
        """Returns the variables of an event for which GITHUB_SHA and GITHUB_REF name main."""
        if event is not None:
            (self.directory / "event.json").write_text(json.dumps(event))
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(self.directory / "event.json"),
            "GITHUB_REF": "refs/heads/main",
            "GITHUB_REF_NAME": "main",
            "GITHUB_RUN_ID": "9001",
            "GITHUB_SHA": MAIN_COMMIT,
        }


@pytest.fixture(params=["executable", "javascript", "python"])
def job(request, server, node_project, run_node, run_pytest):
    return CiJob(request.param, create_checkout(node_project, "jest"), server, run_node, run_pytest)


def describe_source(run):
    names = ("trigger", "commit", "branch", "base_branch", "pull_request")
    return tuple(run[name] for name in names)


PULL_REQUESTS = [{"number": 12, "base": {"ref": "main"}}]
WORKFLOW_RUNS = {
    "fork": (
        {"event": "pull_request", "head_branch": "main", "pull_requests": []},
        ("pull_request", HEAD_COMMIT, "main", None, None),
    ),
    "pull request": (
        {"event": "pull_request", "head_branch": "fix", "pull_requests": PULL_REQUESTS},
        ("pull_request", HEAD_COMMIT, "fix", "main", 12),
    ),
    "push": (
        {"event": "push", "head_branch": "main", "pull_requests": PULL_REQUESTS},
        ("push", HEAD_COMMIT, "main", None, None),
    ),
}


@pytest.mark.parametrize("origin", WORKFLOW_RUNS)
def test_github_workflow_run_uses_head_of_triggering_run(job, origin):
    workflow_run, expected = WORKFLOW_RUNS[origin]
    event = {"workflow_run": workflow_run | {"head_sha": HEAD_COMMIT}}
    assert describe_source(job.upload(job.make_github_env("workflow_run", event))) == expected


@pytest.mark.parametrize("event_name", ["workflow_run", "issue_comment"])
def test_github_event_without_payload_does_not_count_for_default_branch(job, event_name):
    run = job.upload(job.make_github_env(event_name, None))
    assert (run["trigger"], run["commit"]) == ("pull_request", job.commit)


def test_github_pull_request_comment_uses_checked_out_commit(job):
    run_git(job.directory, "checkout", "-q", "-b", "fix")
    event = {"issue": {"number": 12, "pull_request": {"url": "https://github.example/pulls/12"}}}
    run = job.upload(job.make_github_env("issue_comment", event))
    assert describe_source(run) == ("pull_request", job.commit, "fix", None, 12)


def test_github_issue_comment_counts_for_default_branch(job):
    run = job.upload(job.make_github_env("issue_comment", {"issue": {"number": 12}}))
    assert describe_source(run) == ("other", MAIN_COMMIT, "main", None, None)


def test_github_review_uses_head_branch(job):
    head = {"ref": "fix", "sha": HEAD_COMMIT}
    event = {"pull_request": {"number": 12, "head": head, "base": {"ref": "main"}}}
    env = job.make_github_env("pull_request_review", event)
    env |= {"GITHUB_REF": "refs/pull/12/merge", "GITHUB_REF_NAME": "12/merge"}
    run = job.upload(env | {"GITHUB_SHA": MERGE_COMMIT})
    assert describe_source(run) == ("pull_request", MERGE_COMMIT, "fix", "main", 12)
    assert run["head_commit"] == HEAD_COMMIT


def test_discarded_gitlab_merge_train_pipeline_does_not_block(job):
    discarded = GITLAB_MERGE_REQUEST | {"CI_MERGE_REQUEST_EVENT_TYPE": "merge_train"}
    discarded |= {"CI_JOB_NAME": "unit", "CI_NODE_INDEX": "1", "CI_NODE_TOTAL": "1"}
    restarted = discarded | {"CI_PIPELINE_ID": "9002", "CI_COMMIT_SHA": "d" * 40}
    job.upload(discarded, failed=True)
    assert job.upload(restarted)["trigger"] == "merge_queue"
    assert job.get_gate_status(restarted) == "pass"
    assert job.get_gate_status(discarded) != "pass"


def test_jenkins_agents_with_different_merge_commits_share_head_commit(job):
    run_git(job.directory, "commit", "-q", "--allow-empty", "-m", "Change main")
    run_git(job.directory, "checkout", "-q", "-b", "fix", job.commit)
    run_git(job.directory, "commit", "-q", "--allow-empty", "-m", "Fix")
    head_commit = run_git(job.directory, "rev-parse", "HEAD")

    def merge_on_agent(stage, email="nobody@nowhere"):
        run_git(job.directory, "checkout", "-q", "--detach", head_commit)
        identity = ["-c", "user.name=Jenkins", "-c", f"user.email={email}"]
        run_command("git", *identity, "merge", "-q", "-m", stage, "main", cwd=job.directory)
        return {
            "JENKINS_URL": "https://jenkins.example/",
            "BUILD_TAG": "jenkins-shop-PR-12-1",
            "CHANGE_ID": "12",
            "CHANGE_BRANCH": "fix",
            "CHANGE_TARGET": "main",
            "GIT_COMMIT": run_git(job.directory, "rev-parse", "HEAD"),
            "STAGE_NAME": stage,
        }

    assert job.upload(merge_on_agent("unit"))["head_commit"] == head_commit
    assert job.get_gate_status(merge_on_agent("gate")) == "pass"
    job.upload(merge_on_agent("e2e"), failed=True)
    assert job.get_gate_status(merge_on_agent("gate")) != "pass"

    developer_merge = merge_on_agent("unit", "ada@example.com") | {
        "BUILD_TAG": "jenkins-shop-PR-12-2"
    }
    assert job.upload(developer_merge)["head_commit"] is None


def test_circleci_rerun_is_next_attempt_of_same_run(job):
    first = {
        "CIRCLECI": "true",
        "CIRCLE_BRANCH": "fix",
        "CIRCLE_BUILD_NUM": "99",
        "CIRCLE_JOB": "unit",
        "CIRCLE_SHA1": HEAD_COMMIT,
        "CIRCLE_WORKFLOW_ID": "77-ab",
        "CIRCLE_WORKFLOW_WORKSPACE_ID": "77-ab",
    }
    rerun = first | {"CIRCLE_BUILD_NUM": "104", "CIRCLE_WORKFLOW_ID": "11-cd"}
    job.upload(
        first
        | {
            "CIRCLE_BRANCH": "main",
            "CIRCLE_SHA1": MAIN_COMMIT,
            "CIRCLE_WORKFLOW_WORKSPACE_ID": "55-ef",
        }
    )
    job.upload(first, failed=True)
    assert job.get_gate_status(first) != "pass"
    run = job.upload(rerun)
    assert (run["ci_run_id"], run["attempt"]) == ("77-ab", 2)
    assert job.get_gate_status(rerun) == "pass"


def test_inconsistent_shard_variables_are_ignored(job):
    run = job.upload(GITLAB_MERGE_REQUEST | {"CI_NODE_INDEX": "4"})
    assert not run["jobs"][0]["shard_total"]


def test_branch_named_false_is_kept_and_marker_0_is_ignored(job):
    env = {"GITHUB_ACTIONS": "0", "CIRCLECI": "true", "CIRCLE_BRANCH": "false"}
    run = job.upload(env)
    assert (run["provider"], run["branch"]) == ("circleci", "false")
