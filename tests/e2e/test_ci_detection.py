"""Tests the detection of job metadata from the environment variables of each CI system."""

import json

import pytest
from upload_helpers import SAMPLES, fetch_run, ingest_reports, write_file

MERGE_COMMIT, HEAD_COMMIT = "a" * 40, "b" * 40

# Each environment describes shard 2 of 2 in a pull request from `fix` to `main`.
CI_ENVIRONMENTS = {
    "gitlab_ci": {
        "GITLAB_CI": "true",
        "CI_PIPELINE_ID": "55",
        "CI_JOB_ID": "9",
        "CI_JOB_NAME": "unit 2/2",
        "CI_NODE_INDEX": "2",
        "CI_NODE_TOTAL": "2",
        "CI_COMMIT_SHA": MERGE_COMMIT,
        "CI_MERGE_REQUEST_IID": "7",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "fix",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
    },
    "buildkite": {
        "BUILDKITE": "true",
        "BUILDKITE_BUILD_ID": "55",
        "BUILDKITE_LABEL": "unit 1",
        "BUILDKITE_PARALLEL_JOB": "1",
        "BUILDKITE_PARALLEL_JOB_COUNT": "2",
        "BUILDKITE_COMMIT": MERGE_COMMIT,
        "BUILDKITE_BRANCH": "fix",
        "BUILDKITE_PULL_REQUEST": "7",
        "BUILDKITE_PULL_REQUEST_BASE_BRANCH": "main",
    },
    "circleci": {
        "CIRCLECI": "true",
        "CIRCLE_WORKFLOW_ID": "55",
        "CIRCLE_JOB": "unit",
        "CIRCLE_NODE_INDEX": "1",
        "CIRCLE_NODE_TOTAL": "2",
        "CIRCLE_SHA1": MERGE_COMMIT,
        "CIRCLE_BRANCH": "fix",
        "CIRCLE_PULL_REQUEST": "https://example.com/acme/shop/pull/7",
        "TESTSCOPE_BASE_BRANCH": "main",
    },
    "jenkins": {
        "JENKINS_URL": "https://ci.example.com/",
        "BUILD_TAG": "55",
        "STAGE_NAME": "unit",
        "GIT_COMMIT": MERGE_COMMIT,
        "BRANCH_NAME": "PR-7",
        "CHANGE_ID": "7",
        "CHANGE_BRANCH": "fix",
        "CHANGE_TARGET": "main",
        "TESTSCOPE_SHARD": "2/2",
    },
    "azure_pipelines": {
        "TF_BUILD": "True",
        "BUILD_BUILDID": "55",
        "SYSTEM_PHASENAME": "unit",
        "SYSTEM_JOBPOSITIONINPHASE": "2",
        "SYSTEM_TOTALJOBSINPHASE": "2",
        "BUILD_SOURCEVERSION": MERGE_COMMIT,
        "SYSTEM_PULLREQUEST_PULLREQUESTID": "7",
        "SYSTEM_PULLREQUEST_SOURCEBRANCH": "refs/heads/fix",
        "SYSTEM_PULLREQUEST_TARGETBRANCH": "refs/heads/main",
    },
    "github_actions": {
        "GITHUB_ACTIONS": "true",
        "GITHUB_RUN_ID": "55",
        "GITHUB_JOB": "unit",
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_SHA": MERGE_COMMIT,
        "GITHUB_REF": "refs/pull/7/merge",
        "GITHUB_HEAD_REF": "fix",
        "GITHUB_BASE_REF": "main",
        "TESTSCOPE_SHARD": "2/2",
    },
}


@pytest.fixture
def ingest_with_env(server, tmp_path):
    def ingest_with_env(env, *flags):
        report = SAMPLES / "reports" / "junit.xml"
        return fetch_run(server, ingest_reports(server, report, *flags, cwd=tmp_path, env=env))

    return ingest_with_env


@pytest.mark.parametrize("provider", CI_ENVIRONMENTS)
def test_pull_request_and_shard_are_detected(ingest_with_env, provider):
    run = ingest_with_env(CI_ENVIRONMENTS[provider])
    assert (run["provider"], run["ci_run_id"], run["commit"]) == (provider, "55", MERGE_COMMIT)
    assert (run["branch"], run["base_branch"], run["pull_request"]) == ("fix", "main", 7)
    assert [(s["name"], s["missing_shards"]) for s in run["stages"]] == [("unit", [1])]


def test_github_head_commit_and_attempt_are_detected(ingest_with_env, tmp_path):
    event = write_file(
        tmp_path / "event", json.dumps({"pull_request": {"head": {"sha": HEAD_COMMIT}}})
    )
    env = CI_ENVIRONMENTS["github_actions"] | {
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_RUN_ATTEMPT": "2",
    }
    run = ingest_with_env(env)
    assert (run["commit"], run["head_commit"], run["attempt"]) == (MERGE_COMMIT, HEAD_COMMIT, 2)
    run = ingest_with_env(env, "--commit", "c" * 40, "--run-id", "56")
    assert (run["commit"], run["head_commit"], run["ci_run_id"]) == ("c" * 40, None, "56")


def test_github_merge_queue_is_detected(ingest_with_env):
    ref = "refs/heads/gh-readonly-queue/release/1/pr-7-" + HEAD_COMMIT
    run = ingest_with_env(
        {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "merge_group", "GITHUB_REF": ref}
    )
    assert (run["trigger"], run["base_branch"], run["pull_request"]) == (
        "merge_queue",
        "release/1",
        7,
    )


def test_retried_gitlab_job_increments_attempt(ingest_with_env):
    assert ingest_with_env(CI_ENVIRONMENTS["gitlab_ci"])["attempt"] == 1
    assert ingest_with_env(CI_ENVIRONMENTS["gitlab_ci"] | {"CI_JOB_ID": "10"})["attempt"] == 2
