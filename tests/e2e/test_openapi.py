"""Tests that the server conforms to its own /openapi.json."""

import json
import re
import subprocess
import sys
import urllib.parse
from pathlib import Path

import jsonschema_rs
import pytest
from golden_responses import GOLDEN_DIRECTORY
from harness import Server, make_clean_environment, run_testscope
from mock_http import start_mock_server
from mock_smtp import start_mail_server

DIRECTORY = Path(__file__).parent
PASSWORD = "correct horse battery"


def find_operation(document, method, path):
    """Returns the operation that serves `path`, preferring literal segments as the router does."""
    templates = [
        template
        for template, operations in document["paths"].items()
        if method in operations and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path)
    ]
    return document["paths"][min(templates, key=lambda template: template.count("{"))][method]


def forbid_undeclared_members(schema):
    """Returns `schema` with each object that declares properties closed to any others."""
    return schema | {"additionalProperties": False} if "properties" in schema else schema


def test_golden_responses_conform_to_schemas(server):
    document = server.get("/openapi.json")
    schemas = document["components"]["schemas"]
    components = {"schemas": {name: forbid_undeclared_members(schemas[name]) for name in schemas}}
    entries = [
        entry
        for path in sorted(GOLDEN_DIRECTORY.glob("*.json"))
        for entry in json.loads(path.read_bytes())
        if entry.get("status", 400) < 400
    ]
    violations, validated_count = [], 0
    for entry in entries:
        method, url = entry["call"].split()[:2]
        operation = find_operation(document, method.lower(), urllib.parse.urlsplit(url).path)
        response = operation["responses"].get(str(entry["status"]))
        media_type = entry["headers"].get("Content-Type", "").split(";")[0]
        if response is None:
            violations.append(f"{entry['call']}: status {entry['status']} is not declared")
        elif media_type and not {media_type, "*/*"} & response["content"].keys():
            violations.append(f"{entry['call']}: media type {media_type} is not declared")
        elif media_type == "application/json":
            schema = response["content"][media_type]["schema"] | {"components": components}
            validator = jsonschema_rs.Draft202012Validator(schema, validate_formats=True)
            violations += [
                f"{entry['call']}: {error.instance_path}: {error.message:.300}"
                for error in validator.iter_errors(entry["json"])
            ]
            validated_count += 1
    assert not violations, "\n".join(violations)
    assert validated_count > 200


def log_in_as_admin(server):
    response = server.request("POST", "/api/v1/session", {"name": "root", "password": PASSWORD})
    assert response.status == 200, response.body
    return response.headers["Set-Cookie"].split(";")[0]


@pytest.fixture
def isolated_server(tmp_path, certificate):
    """Provides a server with the sample history, and the URL of a mock webhook receiver.

    The server's mail goes to a mock. The mock receiver is also its HTTP proxy, so a request for any
    other host would end there and fail the test.
    """
    run_testscope("demo", "--data", tmp_path / "data", "--project", "demo")
    request_targets = set()

    def record_request(request, body):
        request_targets.add(request.path)
        return 200, {}, {}

    with (
        start_mock_server(record_request) as url,
        start_mail_server(certificate) as (_, environment),
    ):
        environment |= {"http_proxy": url, "https_proxy": url, "no_proxy": "", "NO_PROXY": ""}
        with Server(tmp_path / "data", env=environment) as server:
            yield server, f"{url}/webhook"
    assert request_targets <= {"/webhook"}


def test_schemathesis_finds_no_violation(isolated_server, tmp_path):
    server, webhook_url = isolated_server
    for path, body in [
        ("ingest?project=disposable", b'<testsuite><testcase name="adds"/></testsuite>'),
        ("alerts?project=demo", {"kind": "webhook", "address": webhook_url}),
        ("email/schedules?project=demo&to=qa@example.com", None),
    ]:
        response = server.request("POST", f"/api/v1/{path}", body)
        assert response.status < 300, response.body
    badge_path = server.request("PUT", "/api/v1/badges?project=demo").json()["status"]
    server.request("POST", "/api/v1/users", {"name": "root", "password": PASSWORD})
    cookie = log_in_as_admin(server)
    environment = make_clean_environment(
        ADMIN_COOKIE=cookie,
        DISPOSABLE_COOKIE=log_in_as_admin(server),
        BADGE_KEY=badge_path.split("/")[2],
        WEBHOOK_URL=webhook_url,
        SCHEMATHESIS_HOOKS=str(DIRECTORY / "schemathesis_hooks.py"),
        PYTHONHASHSEED="0",
    )
    command = [sys.executable, "-m", "schemathesis.cli", "--no-color"]
    command += ["--config-file", DIRECTORY / "schemathesis.toml"]
    command += ["run", f"{server.url}/openapi.json"]
    result = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=900
    )
    print(result.stdout, result.stderr)
    assert result.returncode == 0, "Schemathesis failed; see the captured output"

    # Without the session or the sample history, the checks would pass trivially.
    response = server.request("GET", "/api/v1/runs?project=demo", headers={"Cookie": cookie})
    assert response.status == 200 and len(response.json()["items"]) > 20
    response = server.request("GET", "/openapi.json", headers={"Cookie": cookie})
    # Schemathesis leaves out the operation that serves the document.
    operation_count = sum(map(len, response.json()["paths"].values())) - 1
    assert f"Tested: {operation_count}\n" in result.stdout
