"""Uploads artifacts to the project "shop" and builds runs that reference them."""

import json

from otlp_messages import get_spans, make_attributes, make_run_request


def upload_artifact(server, content):
    response = server.request("POST", "/api/v1/artifacts?project=shop", content)
    assert response.status == 201, response.body
    return response.json()["key"]


def download_artifact(server, key):
    return server.request("GET", f"/api/v1/artifacts?project=shop&key={key}")


def make_run_with_artifacts(keys, **details):
    request = make_run_request(**details)
    artifacts = [{"name": "log", "contentType": "text/plain", "key": key} for key in keys]
    get_spans(request)[0]["attributes"] += make_attributes(
        {"test.artifacts": json.dumps(artifacts)}
    )
    return request
