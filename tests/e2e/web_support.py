"""Provides fixtures, assertions and sample data for the browser tests."""

import base64
import json
import time
import uuid
from urllib.parse import urlsplit

import pytest
from browser import launch_chromium
from harness import ROOT
from metric_jobs import Attempt, Job, make_attributes, make_resource_spans
from playwright.sync_api import expect

TIMEOUT_MS = 60_000
expect.set_options(timeout=TIMEOUT_MS)

PASS = [Attempt("pass")]
HOUR = 3600
ONE_PIXEL_PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
MARKUP = "</script><!--<img src=x onerror=alert(1)><b id=injected>x</b>"


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    """Provides a browser page.

    The test fails on a non-loopback request or on a console error that is not in
    `page.allowed_errors`.
    """
    with browser.new_context(viewport={"width": 1360, "height": 900}) as context:
        context.set_default_timeout(TIMEOUT_MS)
        browser_page = context.new_page()
        # Connection errors are allowed, because the server may stop before the page closes.
        browser_page.allowed_errors = ["net::ERR_CONNECTION_", "net::ERR_EMPTY_RESPONSE"]
        errors = []

        def check_request_host(request):
            if urlsplit(request.url).hostname not in (None, "127.0.0.1"):
                errors.append(f"request to {request.url}")

        browser_page.on("request", check_request_host)
        browser_page.on("pageerror", lambda error: errors.append(str(error)))
        browser_page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        browser_page.on("dialog", lambda dialog: errors.append(dialog.message))
        yield browser_page
    assert [
        error for error in errors if not any(text in error for text in browser_page.allowed_errors)
    ] == []


def wait_until_loaded(page):
    """Waits until the page has loaded its data and rendered its charts."""
    expect(page.locator("main")).to_be_visible()
    for _ in range(2):
        expect(page.locator(".skeleton, [aria-busy=true], .plot:empty")).to_have_count(0)
        page.evaluate("new Promise(requestAnimationFrame)")


def find_accessibility_violations(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate((ROOT / "web/node_modules/axe-core/axe.min.js").read_text())
    violations = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")[
        "violations"
    ]
    return [
        (rule["id"], rule["nodes"][0]["html"], rule["nodes"][0]["failureSummary"])
        for rule in violations
        if rule["impact"] in ("serious", "critical")
    ]


def find_link(scope, name):
    return scope.get_by_role("link", name=name).first


def open_page(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name, exact=True).click()


def find_button(scope, name):
    return scope.get_by_role("button", name=name, exact=True).first


def find_heading(scope, name):
    return scope.get_by_role("heading", name=name).first


def find_card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=title))


def submit_form(scope, button_name, fields=()):
    """Opens a form with the button `button_name`, fills in `fields` by label, and submits it."""
    find_button(scope, button_name).click()
    form = getattr(scope, "page", scope).locator("dialog form")
    for label, value in dict(fields).items():
        field = form.get_by_label(label).first
        if isinstance(value, bool):
            field.set_checked(value)
        elif field.evaluate("element => element.tagName") == "SELECT":
            field.select_option(value)
        else:
            field.fill(value)
    form.get_by_role("button").last.click()


def make_job(hours_ago, tests, **details):
    start = int(time.time() - hours_ago * HOUR)
    return Job(
        start, tests, uuid.uuid4().hex, **{"branch": "main", "commit": uuid.uuid4().hex} | details
    )


def send_spans(server, spans):
    response = server.request("POST", "/v1/traces", {"resourceSpans": [spans]})
    assert response.status == 200 and not response.json().get("partialSuccess"), response.body


def make_step_span(parent, name, start_ms, end_ms, error=None):
    start = int(parent["startTimeUnixNano"])
    events = [{"name": "exception", "attributes": make_attributes({"exception.message": error})}]
    return {
        "traceId": parent["traceId"],
        "spanId": uuid.uuid4().hex[-16:],
        "parentSpanId": parent["spanId"],
        "name": name,
        "startTimeUnixNano": str(start + start_ms * 10**6),
        "endTimeUnixNano": str(start + end_ms * 10**6),
        "status": {"code": 2 if error else 1},
        "events": events if error else [],
    }


def add_steps_and_artifact(server, spans, step_name, artifact_name):
    """Adds a screenshot and nested step spans to the first test. The innermost step fails."""
    upload = server.request(
        "POST", "/api/v1/artifacts?project=shop", ONE_PIXEL_PNG, {"Content-Type": "image/png"}
    )
    artifact = {"name": artifact_name, "contentType": "image/png", "key": upload.json()["key"]}
    span_list = spans["scopeSpans"][0]["spans"]
    case = span_list[1]
    case["attributes"] += make_attributes({"test.artifacts": json.dumps([artifact])})
    outer_step = make_step_span(case, "submit the order", 20, 90, "the order was refused")
    inner_step = make_step_span(outer_step, step_name, 10, 60, "the gateway returned 502")
    span_list += [make_step_span(case, "open the cart", 0, 20), outer_step, inner_step]
    return spans


def record_regression(server):
    """Uploads three runs on main.

    "pays" fails from the second run, "refunds" fails in the third, and "sorts" is flaky.
    """
    payment_attempts = [Attempt("fail", message="expected a total of 30, got 0")]
    refund_attempts = [Attempt("fail", message="no refund was made")]
    sort_attempts = [Attempt("fail", message="timed out"), Attempt("pass", 6000)]
    first_job = make_job(5, {"pays": PASS, "refunds": PASS, "sorts": PASS}, commit="a" * 40)
    second_job = make_job(
        3, {"pays": payment_attempts, "refunds": PASS, "sorts": PASS}, commit="b" * 40
    )
    third_job = make_job(
        1,
        {"pays": payment_attempts, "refunds": refund_attempts, "sorts": sort_attempts},
        commit="c" * 40,
    )
    send_spans(server, make_resource_spans("shop", first_job))
    send_spans(server, make_resource_spans("shop", second_job))
    send_spans(
        server,
        add_steps_and_artifact(
            server, make_resource_spans("shop", third_job), "charge the card", "page.png"
        ),
    )


def record_local_run(server):
    spans = make_resource_spans("shop", make_job(4, {"pays": PASS}, branch="mine"))
    spans["resource"]["attributes"] += make_attributes({"testscope.local": True})
    send_spans(server, spans)


def record_markup(server):
    """Uploads runs in which every user-controlled string contains HTML markup."""
    tests = {f"title {MARKUP}": [Attempt("fail", message=f"message {MARKUP}")]}
    details = {"branch": f"branch {MARKUP}", "cycle": f"cycle {MARKUP}", "stage": f"stage {MARKUP}"}
    for hours_ago in (2, 1):
        spans = make_resource_spans("shop", make_job(hours_ago, tests, **details))
        spans["resource"]["attributes"] += make_attributes(
            {"cicd.pipeline.run.url.full": "javascript:alert(1)"}
        )
        send_spans(
            server, add_steps_and_artifact(server, spans, f"step {MARKUP}", f"artifact {MARKUP}")
        )


def assert_markup_is_escaped(page, base_url):
    """Asserts that each page under `base_url` renders MARKUP as text and blocks inline scripts."""
    fields_by_path = {
        "/": ["branch", "cycle", "title", "message"],
        "/report": ["cycle", "title", "message"],
        "/runs/2?tab=jobs": ["stage", "branch"],
        "/runs/2?test=1": ["title", "message", "step", "artifact"],
        "/tests/1": ["title", "branch", "message"],
    }
    for path, field_names in fields_by_path.items():
        page.goto(base_url + path)
        for field_name in field_names:
            expect(page.locator("main")).to_contain_text(f"{field_name} {MARKUP}")
        expect(page.locator("#injected, img[src=x], a[href^=javascript]")).to_have_count(0)
    find_link(page.get_by_role("navigation", name="Cycles"), "cycle").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"cycle {MARKUP}")

    page.allowed_errors.append("Content Security Policy")
    assert not page.evaluate("""() => {
        const script = document.createElement("script");
        script.textContent = "window.ran = true";
        document.body.append(script);
        return window.ran;
    }""")
