"""Tests the pull request comment against mocks of the GitHub and GitLab comment APIs."""

import json
import time
import urllib.parse

import pytest
from harness import Server, run_testscope
from junit_store import Store
from mock_http import start_mock_server

COMMIT = "ab" * 20
PULL_REQUEST = {"commit": COMMIT, "branch": "topic", "base_branch": "main", "pr": 7, "run_id": "1"}
BOT_USER = {"id": 1, "type": "Bot"}
OTHER_USER = {"id": 2, "type": "User"}


class MockCodeHost:
    """Implements the logic common to both mocks.

    `faults` maps an HTTP method to injected responses, which are returned first.
    """

    def __init__(self):
        self.comments, self.faults, self.write_count = [], {}, 0
        self.rate_limit_reset, self.rate_limited_count = 0, 0
        self.dropped_response_count = 0

    def add_comment(self, body, author, **extra_fields):
        self.comments.append(
            {"id": len(self.comments) + 1, "body": body, self.author_key: author} | extra_fields
        )
        return self.comments[-1]

    def respond(self, request, request_body):
        url = urllib.parse.urlsplit(request.path)
        name, token = self.credential
        if request.headers[name] != token or not request.headers["User-Agent"]:
            return 401, {"message": "Bad credentials"}, {}
        if time.time() < self.rate_limit_reset:
            self.rate_limited_count += 1
            return self.make_rate_limit_response()
        if self.faults.get(request.command):
            return self.faults[request.command].pop()
        if url.path == "/api/user":
            return self.user_response
        if (request.command, url.path) == ("GET", self.list_path):
            return self.list_comments(dict(urllib.parse.parse_qsl(url.query)))
        return self.write_comment(request.command, url.path, json.loads(request_body)["body"])

    def list_comments(self, query):
        size, page = min(int(query.get("per_page", 20)), 100), int(query.get("page", 1))
        comments = (self.comments[::-1] if self.newest_first else self.comments)[
            (page - 1) * size :
        ]
        link = f'<{self.list_path}?per_page={size}&page={page + 1}>; rel="next"'
        visible_comments = [comment for comment in comments[:size] if not comment.get("hidden")]
        return 200, visible_comments, {"Link": link} if len(comments) > size else {}

    def write_comment(self, method, path, body):
        if len(body) > self.max_body_length:
            return 422, {"message": "Body is too long"}, {}
        self.write_count += 1
        if (method, path) == ("POST", self.list_path):
            comment = self.add_comment(body, BOT_USER)
            self.dropped_response_count -= 1
            return (502, {}, {}) if self.dropped_response_count >= 0 else (201, comment, {})
        parent, number = path.rsplit("/", 1)
        if (method, parent) != self.update_route:
            return 404, {"message": "Not Found"}, {}
        self.comments[int(number) - 1]["body"] = body
        return 200, self.comments[int(number) - 1], {}


class GitHub(MockCodeHost):
    credential = ("Authorization", "Bearer t0ken")
    author_key, max_body_length, newest_first = "user", 65_536, False
    list_path = "/api/repos/shop/web/issues/7/comments"
    update_route = ("PATCH", "/api/repos/shop/web/issues/comments")
    user_response = (403, {"message": "Resource not accessible by integration"}, {})

    def make_env(self, url):
        return {"GITHUB_API_URL": url, "GITHUB_REPOSITORY": "shop/web", "GITHUB_TOKEN": "t0ken"}

    def make_rate_limit_response(self):
        headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(self.rate_limit_reset)}
        return 403, {"message": "API rate limit exceeded"}, headers


class GitLab(MockCodeHost):
    credential = ("PRIVATE-TOKEN", "t0ken")
    author_key, max_body_length, newest_first = "author", 1_000_000, True
    list_path = "/api/projects/5/merge_requests/7/notes"
    update_route = ("PUT", list_path)
    user_response = (200, BOT_USER, {})

    def make_env(self, url):
        return {"CI_API_V4_URL": url, "CI_PROJECT_ID": "5", "GITLAB_TOKEN": "t0ken"}

    def make_rate_limit_response(self):
        return 429, "Retry later", {"Retry-After": str(self.rate_limit_reset - int(time.time()))}


@pytest.fixture(params=[GitHub, GitLab])
def code_host(request):
    code_host = request.param()
    with start_mock_server(code_host.respond) as url:
        code_host.env = code_host.make_env(url + "/api")
        yield code_host


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    store.record_run({"pays": "wrong"}, **PULL_REQUEST)
    return store


def run_gate(store, env, *flags):
    return store("gate", "--commit", COMMIT, "--comment", *flags, env=env, check=False)


def test_comment_is_updated_across_pages_and_ignores_other_authors(code_host, store):
    assert run_gate(store, code_host.env).returncode == 1
    blocked_body = code_host.comments.pop()["body"]
    assert "Tests: blocked" in blocked_body

    def add_other_comments():
        for number in range(130):
            code_host.add_comment(
                blocked_body if number == 3 else "Looks good", OTHER_USER, hidden=number == 60
            )

    add_other_comments()
    run_gate(store, code_host.env)
    add_other_comments()
    store.record_run({"pays": "pass"}, **PULL_REQUEST, attempt=2)
    process_result = run_gate(store, code_host.env)
    assert (process_result.returncode, process_result.stderr) == (0, "")
    assert len(code_host.comments) == 261 and code_host.comments[3]["body"] == blocked_body
    assert code_host.comments[130]["body"].endswith(process_result.stdout.strip())


def test_unchanged_comment_is_not_rewritten_after_restart(code_host, store):
    for _ in range(2):
        with Server(store.data) as server:
            flags = ["--commit", COMMIT, "--comment", "--server", server.url]
            assert run_testscope("gate", *flags, env=code_host.env, check=False).stderr == ""
    assert (len(code_host.comments), code_host.write_count) == (1, 1)
    run_gate(store, code_host.env, "--cycle", "default")
    assert len(code_host.comments) == 2


def test_comment_is_retried_after_rate_limit_reset(code_host, store):
    code_host.rate_limit_reset = int(time.time()) + 2
    code_host.faults = {"POST": [(429, {}, {"Retry-After": "0"})] * 2}
    assert run_gate(store, code_host.env).stderr == ""
    assert len(code_host.comments) == 1 and code_host.rate_limited_count <= 1


def test_long_rate_limit_does_not_change_exit_code(code_host, store):
    code_host.rate_limit_reset = int(time.time()) + 3600
    process_result = run_gate(store, code_host.env)
    assert (process_result.returncode, code_host.rate_limited_count) == (
        1,
        1,
    ) and "no comment" in process_result.stderr


def test_lost_response_does_not_duplicate_comment(code_host, store):
    code_host.dropped_response_count = 1
    assert run_gate(store, code_host.env).stderr == ""
    assert len(code_host.comments) == 1


def test_large_comment_is_truncated_and_escapes_mentions(code_host, tmp_path):
    store = Store(tmp_path)
    store.record_run(
        {f"@all {n} " + "|" * 900: "@all " + "|" * 900 for n in range(400)}, **PULL_REQUEST
    )
    assert run_gate(store, code_host.env).stderr == ""
    body = code_host.comments[0]["body"]
    assert "400 new failures" in body and " more" in body
    assert "@" not in "".join(body.split("`")[::2])


def test_rejected_token_does_not_change_exit_code(code_host, store):
    store.record_run({"pays": "pass"}, **PULL_REQUEST, attempt=2)
    process_result = run_gate(
        store, {name: value.replace("t0ken", "stale") for name, value in code_host.env.items()}
    )
    assert (
        process_result.returncode == 0
        and "401" in process_result.stderr
        and "stale" not in process_result.stderr
    )
