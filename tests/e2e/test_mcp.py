"""Tests the MCP server with the official Python and TypeScript clients."""

import asyncio
import json
import shutil
import subprocess

import httpx2
import jsonschema_rs
import pytest
from harness import EXECUTABLE, ROOT, Server, make_clean_environment, run_testscope
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from posted_runs import post_run
from suites import run_command

STATELESS_REVISION = "2026-07-28"
BAD_COMMIT = "bad0" * 10
CALLS = {
    "explain_commit": {"commit": BAD_COMMIT},
    "show_test": {"test": "tests/test_shop.py::shop::pays"},
    "list_flaky_tests": {"cycle": ["default"], "limit": 3},
    "search_tests": {"q": "pays"},
    "quarantine_test": {"test_id": 1, "reason": "slow", "expires": "1d"},
    "release_test": {"test_id": 1},
    "triage_failure": {"test_id": 2, "cause": "product_bug"},
}
READ_TOOLS = list(CALLS)[:4]


def record_history(server, project):
    for outcome in ["retry", "pass"]:
        post_run(server, {"adds": outcome, "pays": "pass"}, project=project)
    failures = {"adds": "pass", "pays": f"{project} error"}
    post_run(server, failures, project=project, commit=BAD_COMMIT)


@pytest.fixture(scope="module")
def protected_server(tmp_path_factory):
    """Provides a server with two projects, and `tokens` of one of them by scope."""
    with Server(tmp_path_factory.mktemp("mcp") / "data") as server:
        record_history(server, "shop")
        record_history(server, "confidential")
        flags = [*server.store, "--project", "shop"]
        server.tokens = {
            scope: run_testscope("token", "create", *flags, "--scope", scope).stdout.strip()
            for scope in ["ingest", "read", "triage"]
        }
        yield server


def call_with_python(session):
    async def run_session():
        mode = "auto" if session["revision"] == STATELESS_REVISION else "legacy"
        async with httpx2.AsyncClient(headers=session.get("headers"), trust_env=False) as http:
            if "url" in session:
                transport = streamable_http_client(session["url"], http_client=http)
            else:
                executable, *args = session["command"]
                transport = StdioServerParameters(command=executable, args=args)
            async with Client(transport, mode=mode) as client:
                tools = (await client.list_tools()).tools
                results = [await client.call_tool(*call) for call in session["calls"]]
                return {
                    "revision": client.protocol_version,
                    "tools": [tool.model_dump(by_alias=True) for tool in tools],
                    "results": [result.model_dump(by_alias=True) for result in results],
                }

    return asyncio.run(run_session())


@pytest.fixture(scope="module", params=["python", "typescript"])
def call_tools(request, tmp_path_factory):
    if request.param == "python":
        return call_with_python
    directory = tmp_path_factory.mktemp("client") / "mcp_client"
    shutil.copytree(ROOT / "tests/e2e/fixtures/mcp_client", directory)
    run_command("npm", "ci", "--no-audit", "--no-fund", "--prefer-offline", cwd=directory)

    def call_with_typescript(session):
        command = ["node", "call_tools.ts", json.dumps(session)]
        return json.loads(subprocess.check_output(command, cwd=directory, timeout=120))

    return call_with_typescript


def describe_connection(server, transport, scope):
    token = server.tokens[scope]
    if transport == "http":
        return {"url": f"{server.url}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    return {"command": [str(EXECUTABLE), "mcp", "--server", server.url, "--token", token]}


def make_request(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def call_tool(server, name, arguments, path="/mcp"):
    request = make_request("tools/call", name=name, arguments=arguments)
    return server.request("POST", path, request).json()["result"]


@pytest.mark.parametrize("revision", ["2025-11-25", STATELESS_REVISION])
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_clients_call_every_tool_only_in_the_project_of_the_token(
    protected_server, call_tools, transport, revision
):
    foreign_calls = [(name, values | {"project": "confidential"}) for name, values in CALLS.items()]
    session = describe_connection(protected_server, transport, "triage")
    output = call_tools(session | {"revision": revision, "calls": [*CALLS.items(), *foreign_calls]})
    assert output["revision"] == revision
    assert [tool["name"] for tool in output["tools"]] == list(CALLS)

    data = {}
    for tool, result in zip(output["tools"], output["results"], strict=False):
        assert not result["isError"], result
        content = result["structuredContent"]
        jsonschema_rs.validate(tool["inputSchema"], CALLS[tool["name"]])
        jsonschema_rs.validate(tool["outputSchema"], content)
        assert json.loads(result["content"][0]["text"]) == content
        assert "untrusted" in content["notice"]
        assert tool["annotations"]["readOnlyHint"] == (tool["name"] in READ_TOOLS)
        data[tool["name"]] = content["untrusted_data"]
    assert data["explain_commit"]["status"] == "block"
    assert data["show_test"]["failure_modes"][0]["message"] == "shop error"
    assert [test["name"] for test in data["list_flaky_tests"]["items"]] == ["adds"]
    assert [test["id"] for test in data["search_tests"]["items"]] == [2]
    assert data["quarantine_test"]["added_by"].startswith("token")
    assert data["triage_failure"]["cause"] == "product_bug"

    for result in output["results"][len(CALLS) :]:
        assert result["isError"]
        assert 'the token is for the project "shop"' in result["content"][0]["text"]
    assert "confidential error" not in json.dumps(output)


def test_writing_tools_need_permission(protected_server):
    local_command = [str(EXECUTABLE), "mcp", *protected_server.store, "--project", "shop"]
    relay_command = describe_connection(protected_server, "stdio", "triage")["command"]
    for connection, may_write in [
        (describe_connection(protected_server, "http", "read"), False),
        ({"command": [*relay_command, "--read-only"]}, False),
        ({"command": local_command}, False),
        ({"command": [*local_command, "--allow-writes"]}, True),
    ]:
        calls = [(name, CALLS[name]) for name in ["show_test", "triage_failure"]]
        output = call_with_python(connection | {"revision": STATELESS_REVISION, "calls": calls})
        assert [tool["name"] for tool in output["tools"]] == (
            list(CALLS) if may_write else READ_TOOLS
        )
        assert [result["isError"] for result in output["results"]] == [False, not may_write]


def test_requests_without_access_are_refused(protected_server):
    def get_status(scope=None, path="/mcp", method="POST", **headers):
        if scope:
            headers["Authorization"] = f"Bearer {protected_server.tokens[scope]}"
        return protected_server.request(method, path, make_request("ping"), headers).status

    assert get_status("read") == 200
    assert get_status() == 401
    assert get_status("ingest") == 403
    assert get_status("read", "/mcp?project=confidential") == 403
    assert get_status("read", Origin="https://pages.invalid") == 403
    assert get_status("read", method="GET") == 405


def test_open_server_is_read_only_by_default_and_audits_writes(server):
    record_history(server, "shop")
    assert call_tool(server, "quarantine_test", CALLS["quarantine_test"])["isError"]
    assert server.get("/api/v1/quarantine")["total"] == 0
    call_tool(server, "quarantine_test", CALLS["quarantine_test"], "/mcp?writes=true")
    assert server.get("/api/v1/quarantine")["total"] == 1
    [entry] = server.get("/api/v1/audit")["items"]
    assert "Quarantine" in entry["action"]

    for name, arguments, error in [
        ("quarantine_test", {"test_id": "policy", "reason": "a"}, "must be an integer"),
        ("quarantine_test", {"test_id": 1}, '"reason" is missing'),
        ("search_tests", {"query": "a"}, 'unknown argument "query"'),
        ("search_tests", {"limit": 50001}, "limit"),
        ("show_test", {"test": "unknown"}, "no test is named"),
    ]:
        result = call_tool(server, name, arguments, "/mcp?writes=true")
        assert result["isError"]
        assert error in result["content"][0]["text"]


def test_large_result_is_shortened_and_keeps_its_verdict(server):
    tests = {f"case {number} {'é' * 200}": "wrong " * 100 for number in range(400)}
    post_run(server, tests, commit=BAD_COMMIT)
    result = call_tool(server, "explain_commit", {"commit": BAD_COMMIT})
    content = result["structuredContent"]
    assert len(result["content"][0]["text"].encode()) < 41_000
    assert "failures" in content["truncated"]
    assert content["untrusted_data"]["status"] == "block"
    assert sum(content["untrusted_data"]["counts"].values()) == 400


def test_malformed_messages_get_the_errors_of_the_specification(server):
    def make_stateless_request(method, version=STATELESS_REVISION, **params):
        prefix = "io.modelcontextprotocol/"
        meta = {prefix + "protocolVersion": version, prefix + "clientCapabilities": {}}
        headers = {"MCP-Protocol-Version": version, "Mcp-Method": method}
        return make_request(method, _meta=meta, **params), headers

    list_request, list_headers = make_stateless_request("tools/list")
    for (body, headers), expected in [
        ((b"{", {}), (400, -32700)),
        (([list_request], {}), (400, -32600)),
        ((list_request | {"id": None}, list_headers), (400, -32600)),
        ((make_request("tools/list"), list_headers), (400, -32602)),
        ((list_request, list_headers | {"Mcp-Method": "tools/call"}), (400, -32020)),
        (make_stateless_request("tools/call", name="show_test"), (400, -32020)),
        (make_stateless_request("tools/list", "2030-01-01"), (400, -32022)),
        (make_stateless_request("prompts/list"), (404, -32601)),
        ((make_request("prompts/list"), {}), (200, -32601)),
        ((make_request("tools/call", name="run"), {}), (200, -32602)),
    ]:
        response = server.request("POST", "/mcp", body, headers)
        assert (response.status, response.json()["error"]["code"]) == expected, body


def test_standard_input_survives_bad_lines_and_an_unreachable_server(server):
    def relay_lines(*lines):
        output = subprocess.check_output(
            [EXECUTABLE, "mcp", "--server", server.url],
            input="\r\n".join(lines),
            text=True,
            env=make_clean_environment(),
        )
        return [json.loads(line) for line in output.splitlines()]

    ping = json.dumps(make_request("ping"))
    notification = json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"})
    responses = relay_lines("not json", "", "x" * 1_100_000, notification, ping)
    assert [("error" in item, item["id"]) for item in responses] == [(True, None)] * 2 + [
        (False, 7)
    ]
    server.stop()
    [response] = relay_lines(notification, ping)
    assert (response["id"], "cannot reach" in response["error"]["message"]) == (7, True)
