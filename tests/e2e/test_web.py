"""Tests the web application in Chromium against a running server."""

import gzip
import re
from dataclasses import replace
from datetime import datetime

import pytest
from harness import run_testscope
from metric_jobs import Attempt, make_resource_spans
from playwright.sync_api import expect
from posted_runs import wait_until
from web_support import (
    HOUR,
    PASS,
    assert_markup_is_escaped,
    find_accessibility_violations,
    find_button,
    find_card,
    find_heading,
    find_link,
    make_job,
    open_page,
    record_local_run,
    record_markup,
    record_regression,
    send_spans,
    submit_form,
    wait_until_loaded,
)

pytest_plugins = ["web_support"]


def test_dashboard_links_to_failing_step_and_triage_updates_report(page, server):
    record_regression(server)
    page.goto(server.url + "/report")
    causes_card = find_card(page, "Why runs were red")
    expect(find_link(causes_card, "Not marked yet")).to_contain_text("2")

    open_page(page, "Dashboard")
    expect(find_link(page, "red for")).to_have_attribute("href", "/runs/2?project=shop")
    find_link(find_card(page, "main is red"), "api").click()
    expect(page.locator(".failure-group > header")).to_have_text(
        [re.compile("New.*no refund"), re.compile("Known.*expected a total")]
    )

    find_link(page, "pays").click()
    drawer = page.get_by_role("dialog")
    expect(drawer.locator("details[open]")).to_contain_text("charge the card")
    expect(drawer.get_by_text("the gateway returned 502")).to_be_visible()
    expect(drawer.get_by_role("img", name="page.png")).to_have_js_property("naturalWidth", 1)
    assert find_accessibility_violations(page) == []
    page.keyboard.press("Escape")

    expect(find_card(page, "expected a total")).to_contain_text("A new mark covers only “pays”")
    expect(find_card(page, "no refund")).to_contain_text("“refunds” and any other test in api")
    product_bug = find_button(find_card(page, "expected a total"), "Product bug")
    product_bug.click()
    expect(product_bug).to_have_attribute("aria-pressed", "true")
    open_page(page, "Report")
    expect(find_link(causes_card, "Product bug")).to_contain_text("2")
    expect(find_link(causes_card, "Real bugs")).to_contain_text("100%")
    expect(find_card(page, "Tests that caught real bugs")).to_contain_text("pays")

    find_link(causes_card, "Product bug").click()
    find_link(drawer, "Run #3").click()
    submit_form(find_card(page, "expected a total"), "Remove mark")
    expect(product_bug).to_have_attribute("aria-pressed", "false")
    assert server.get("/api/v1/triage")["causes"] == []


def test_triage_mark_with_note_applies_to_one_test(page, server):
    record_regression(server)
    page.goto(server.url + "/runs/3")
    find_link(page, "refunds").click()
    drawer = page.get_by_role("dialog")
    drawer.get_by_label("Only this test").check()
    find_button(drawer, "Environment").click()
    with page.expect_response(lambda response: "sandbox" in (response.request.post_data or "")):
        drawer.get_by_label("Note").fill("the sandbox was down")
        page.keyboard.press("Enter")
    (mark,) = server.get("/api/v1/triage")["causes"]
    assert (mark["cause"], mark["note"]) == ("environment", "the sandbox was down")
    assert mark["test_id"] == server.get("/api/v1/tests", q="refunds")["items"][0]["id"]


def test_triage_note_survives_reload_upload_and_another_cause(page, server):
    job = make_job(1, {"pays": [Attempt("fail", message="connection refused")]}, stage="first")
    send_spans(server, make_resource_spans("shop", job))
    page.goto(server.url + "/runs/1")
    find_button(page, "Test bug").dblclick()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    note = page.get_by_label("Note")
    note.fill("the sandbox")
    page.reload()
    note.press("End")
    send_spans(
        server,
        make_resource_spans(
            "shop",
            replace(
                job,
                stage="second",
                tests={"ships": [Attempt("fail", message="connection refused by 10.0.0.7")]},
            ),
        ),
    )
    expect(find_link(page, "ships")).to_contain_text("refused by 10.0.0.7")
    page.keyboard.type(" was down")
    environment = find_button(page, "Environment")
    environment.click()
    expect(environment).to_have_attribute("aria-pressed", "true")
    (mark,) = server.get("/api/v1/triage")["causes"]
    assert (mark["cause"], mark["note"], mark["test_id"]) == (
        "environment",
        "the sandbox was down",
        None,
    )

    find_link(page, "pays").click()
    page.get_by_label("Only this test").click()
    find_button(page, "Limit").click()
    expect(find_button(page, "Limit")).to_have_count(0)
    expect(page.get_by_label("Only this test")).to_be_checked()
    (mark,) = server.get("/api/v1/triage")["causes"]
    assert (mark["note"], mark["test_id"]) == ("the sandbox was down", 1)


def test_finished_run_turns_red_when_another_job_fails(page, server):
    job = make_job(1, {"pays": PASS}, stage="first")
    send_spans(server, make_resource_spans("shop", job))
    page.goto(server.url + "/runs/1?tab=tests")
    expect(page.locator(".page-header")).to_contain_text("Passed")
    send_spans(
        server,
        make_resource_spans(
            "shop", replace(job, stage="second", tests={"ships": [Attempt("fail")]})
        ),
    )
    expect(page.locator(".page-header")).to_contain_text("Failed", timeout=20_000)
    expect(page.locator(".virtual li")).to_contain_text(["ships", "pays"])


def test_enter_in_search_opens_match_of_typed_text(page, server):
    record_regression(server)
    page.goto(server.url + "/runs")
    wait_until_loaded(page)
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill("pays")
    expect(find_link(page.get_by_role("dialog"), "pays")).to_be_visible()
    page.get_by_role("searchbox").fill("sorts")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("sorts")


def test_report_explains_dates_health_and_red_cycle_without_runs(page, server):
    tests = {"pays": [Attempt("fail", message="no total")], "sorts": PASS}
    owners = {"pays": "@payments", "sorts": "@search"}
    send_spans(server, make_resource_spans("shop", make_job(10 * 24, tests, owners=owners)))
    page.goto(server.url + "/report")
    expect(find_card(page, "Findings")).to_contain_text("Red now")
    expect(find_card(page, "Open failures")).to_contain_text("pays")

    find_link(page, "Custom").click()
    page.get_by_label("Last day").fill("2020-01-01")
    expect(page.get_by_text("The first day is after the last day")).to_be_visible()
    page.get_by_label("Last day").fill("")
    page.get_by_label("Owner").select_option("@payments")
    expect(find_card(page, "By team").locator("tbody tr")).to_have_count(1)
    expect(page.get_by_label("Owner").locator("option")).to_contain_text(["@payments", "@search"])
    find_link(page, "Health").click()
    expect(page.get_by_role("dialog").get_by_role("row", name="Red runs")).to_contain_text("1 of 1")


def test_project_is_created_from_overview_and_settings_ask_for_one(page, server):
    page.allowed_errors.append("400")
    page.goto(server.url + "/settings?tab=alerts")
    expect(page.get_by_text("No project to show")).to_be_visible()
    find_link(page, "All projects").click()
    expect(find_heading(page, "All projects")).to_be_visible()
    submit_form(page, "New project", {"Name": "acme/shop"})
    expect(page.locator("pre")).to_contain_text("--project acme/shop")

    find_link(page, "All projects").click()
    expect(page.get_by_role("row", name="acme/shop")).to_contain_text("No recent results")
    send_spans(server, make_resource_spans("bank", make_job(1, {"wires": [Attempt("fail")]})))
    expect(page.locator("tbody tr").first).to_contain_text("Red on main", timeout=20_000)
    submit_form(page, "New project", {"Name": "bank"})
    expect(page.get_by_role("alert")).to_contain_text("already exists")


def test_run_comparison_attempts_and_test_history_are_displayed(page, server):
    record_regression(server)
    page.goto(server.url + "/runs/3?tab=compare")
    expect(find_card(page, "Newly failing: 1")).to_contain_text("refunds")
    expect(find_card(page, "Still failing: 1")).to_contain_text("pays")
    page.get_by_label("Run number").fill("1")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Compare with")).to_have_value("1")
    expect(find_heading(page, "Newly failing: 2")).to_be_visible()
    page.reload()
    expect(find_heading(page, "Newly failing: 2")).to_be_visible()

    find_link(page, "Failures").click()
    find_link(find_card(page, "Passed on a retry"), "sorts").click()
    drawer = page.get_by_role("dialog")
    expect(drawer).to_contain_text("timed out")
    find_link(drawer, "Attempt 2").click()
    expect(drawer).not_to_contain_text("timed out")
    find_link(drawer, "Test history").click()
    expect(page.locator(".notice")).to_contain_text("Passed on a retry")

    wait_until_loaded(page)
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill("PAYS")
    expect(find_link(drawer, "pays")).to_be_visible()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_contain_text("git log aaaaaaaaaaaa..bbbbbbbbbbbb")
    expect(page.locator(".strip a")).to_have_class(["passed", "failed", "failed"])


def test_empty_project_shows_valid_command_and_updates_live(page, server, tmp_path):
    for path in ("/report", "/runs", "/tests", "/flaky", "/settings", "/"):
        page.goto(server.url + path)
        wait_until_loaded(page)
        expect(page.get_by_role("alert")).to_have_count(0)
    command = page.locator("pre").inner_text().split()
    assert find_accessibility_violations(page) == []
    (tmp_path / "junit.xml").write_text('<testsuite><testcase name="first"/></testsuite>')
    run_testscope(*command[1:], cwd=tmp_path)
    expect(find_heading(page, "is green")).to_be_visible()


def test_cached_page_stays_visible_if_data_changes_while_it_is_revalidated(page, server):
    send_spans(server, make_resource_spans("shop", make_job(2, {"pays": PASS})))
    page.goto(server.url + "/runs")
    rows = page.locator("main tbody tr")
    expect(rows).to_have_count(1)
    open_page(page, "Tests")
    wait_until_loaded(page)
    held_routes = []

    def count_held_requests():
        page.wait_for_timeout(1)  # Route handlers run only during a Playwright call.
        return len(held_routes)

    def wait_for_held_requests(request_count):
        wait_until(lambda: count_held_requests() >= request_count)

    page.route(re.compile(r"/api/v1/(projects|runs)\b"), lambda route: held_routes.append(route))
    wait_for_held_requests(1)  # This is the poll for changes.
    open_page(page, "Runs")
    wait_for_held_requests(2)
    send_spans(server, make_resource_spans("shop", make_job(1, {"pays": PASS})))
    held_routes[0].continue_()
    wait_for_held_requests(4)  # The change repeats both requests.
    assert rows.count() == 1

    for route in held_routes[2:]:
        route.continue_()
    expect(rows).to_have_count(2)


def test_running_run_displays_missing_shard_until_uploaded(page, server):
    shards = [make_job(0.1, {f"test {n}": PASS}, shard=(n, 2), commit="a" * 40) for n in (1, 2)]
    shards[1].run_id = shards[0].run_id
    send_spans(server, make_resource_spans("shop", shards[0]))
    page.goto(server.url + "/runs/1?tab=jobs")
    expect(page.locator(".notice")).to_contain_text("Waiting for shard 2 of 2")
    expect(page.get_by_role("row", name="Shard 2/2")).to_contain_text("Missing")
    send_spans(server, make_resource_spans("shop", shards[1]))
    expect(page.locator(".page-header")).to_contain_text("Passed")
    expect(page.locator(".notice")).to_have_count(0)


def test_failed_rerun_links_to_failed_attempt(page, server):
    failed_attempts = [Attempt("fail", message="no total")]
    first_job = make_job(2, {"pays": failed_attempts}, shard=(1, 2), commit="a" * 40)
    second_job = replace(first_job, tests={"sorts": failed_attempts}, shard=(2, 2))
    rerun_job = replace(second_job, tests={"sorts": PASS}, attempt=2, start=first_job.start + HOUR)
    for shard in (first_job, second_job, rerun_job):
        send_spans(server, make_resource_spans("shop", shard))
    page.goto(server.url)
    expect(find_card(page, "main is red")).to_contain_text("Not fixed by a rerun")
    find_link(find_card(page, "main is red"), "api").click()
    find_link(find_card(page, "Earlier attempts"), "#1").click()
    expect(find_link(page, "pays")).to_be_visible()
    expect(find_link(find_card(page, "Reruns"), "#2")).to_be_visible()


def test_tests_can_be_merged_split_and_quarantined(page, server):
    send_spans(server, make_resource_spans("shop", make_job(2, {"logs in": PASS})))
    send_spans(
        server, make_resource_spans("shop", make_job(1, {"authenticates": [Attempt("fail")]}))
    )
    page.goto(server.url + "/tests/2")
    history_links = page.locator(".strip a")
    find_button(page, "Merge").click()
    page.get_by_role("searchbox").fill("logs")
    page.get_by_role("button", name="logs in").click()
    expect(history_links).to_have_count(1)
    find_button(page.get_by_role("dialog", name="Treat them as one test?"), "Merge").click()
    expect(history_links).to_have_class(["passed", "failed"])
    submit_form(page, "Split")
    expect(history_links).to_have_class(["failed"])

    submit_form(page, "Quarantine", {"Reason": "waits for the new login"})
    expect(find_heading(page, "In quarantine until")).to_be_visible()
    assert server.get("/api/v1/quarantine")["items"][0]["reason"] == "waits for the new login"
    submit_form(page, "Release", {"Reason": "the login is back"})
    expect(find_card(page, "Quarantine log")).to_contain_text("the login is back")


def test_quarantine_from_run_page_applies_to_next_run(page, server):
    tests = {"pays": [Attempt("fail", message="no total")]}
    send_spans(server, make_resource_spans("shop", make_job(1, tests)))
    page.goto(server.url + "/runs/1?test=1")
    submit_form(page, "Quarantine", {"Reason": "the sandbox is gone"})
    expect(find_button(page, "Release")).to_be_visible()
    expect(page.get_by_text("Quarantined")).to_have_count(0)

    send_spans(server, make_resource_spans("shop", make_job(-0.01, tests)))
    page.goto(server.url + "/runs/2")
    expect(page.locator(".notice")).to_contain_text("Only tests in quarantine failed")
    expect(find_link(page, "pays")).to_contain_text("Quarantined")


def test_project_selection_and_not_found_errors_are_displayed(page, server):
    send_spans(server, make_resource_spans("acme/app", make_job(1, {"one": PASS})))
    send_spans(server, make_resource_spans("shop", make_job(1, {"two": [Attempt("fail")]})))
    page.goto(server.url)
    expect(find_heading(page, "main is green")).to_be_visible()
    page.get_by_label("Project").select_option("shop")
    expect(find_heading(page, "main is red")).to_be_visible()
    open_page(page, "Tests")
    expect(page.locator(".virtual li")).to_contain_text(["two"])

    page.allowed_errors += ["404", "400"]
    page.goto(server.url + "/runs/99?project=shop")
    expect(page.get_by_role("alert")).to_contain_text("Not found")
    page.goto(server.url + "/report?project=shop&period=fortnight")
    expect(page.get_by_role("alert")).to_contain_text("fortnight")
    page.goto(server.url + "/runs?project=gone")
    find_link(page, "All projects").click()
    expect(page.locator("tbody tr")).to_contain_text(["shop", "acme/app"])


def test_page_recovers_from_connection_loss(page, server):
    record_regression(server)
    page.allowed_errors.append("ERR_INTERNET_DISCONNECTED")
    page.goto(server.url)
    wait_until_loaded(page)
    page.context.set_offline(True)
    expect(page.locator(".notice")).to_contain_text("The server cannot be reached")
    expect(find_heading(page, "main is red")).to_be_visible()
    open_page(page, "Tests")
    expect(page.get_by_role("alert")).to_contain_text("No connection")
    page.context.set_offline(False)
    find_button(page, "Try again").click()
    expect(page.locator(".virtual li")).to_have_count(3)


def test_form_input_survives_proxy_error_and_reload(page, server):
    record_regression(server)
    page.allowed_errors += ["502", "400", "404"]
    page.goto(server.url + "/tests/1")
    find_button(page, "Quarantine").click()
    reason = page.get_by_role("dialog").get_by_label("Reason")
    reason.fill("half a thought")
    outage_notice = page.get_by_text("The server cannot be reached")
    page.route("**/api/v1/**", lambda route: route.fulfill(status=502))
    expect(outage_notice).to_be_attached()
    page.unroute("**/api/v1/**")
    expect(outage_notice).to_have_count(0)
    expect(reason).to_have_value("half a thought")

    page.keyboard.press("Escape")
    page.reload()
    find_button(page, "Quarantine").click()
    expect(reason).to_have_value("half a thought")
    page.goto(server.url + "/tests/2")
    find_button(page, "Quarantine").click()
    expect(reason).to_have_value("")


def test_every_address_names_its_project_and_old_ones_resolve_to_oldest(page, server):
    record_regression(server)
    page.goto(server.url + "/runs/3")
    expect(page).to_have_url(server.url + "/runs/3?project=shop")
    wait_until_loaded(page)
    expect(page.locator("a[href^='/']:not([href*='project=shop'])")).to_have_count(0)
    send_spans(server, make_resource_spans("acme/app", make_job(1, {"one": PASS})))
    page.goto(server.url + "/runs/3")
    expect(page).to_have_url(server.url + "/runs/3?project=shop")


def test_killed_job_with_failed_test_is_displayed_as_crash(page, server):
    report = '<testsuite><testcase name="pays"><failure message="no total"/></testcase></testsuite>'
    assert server.request("POST", "/api/v1/ingest?exit_code=137", report).status < 300
    page.goto(server.url + "/runs/1")
    expect(find_card(page, "failed outside its tests")).to_contain_text("code 137")


def test_pass_rate_with_one_failure_is_not_rounded_to_100(page, server):
    tests = {f"case {n}": PASS for n in range(3000)} | {"pays": [Attempt("fail")]}
    send_spans(server, make_resource_spans("shop", make_job(1, tests)))
    page.goto(server.url + "/report")
    expect(find_link(page, "Pass rate").locator("b")).to_have_text(">99.9%")


def test_metric_link_excludes_local_runs(page, server):
    record_regression(server)
    record_local_run(server)
    page.goto(server.url + "/report")
    find_link(page, "Green runs").click()
    expect(page.locator(".tally")).to_have_text("1 run")
    find_link(page, "Local runs left out").click()
    expect(page.locator(".tally")).to_have_text("2 runs")
    expect(page.get_by_text("Local", exact=True)).to_have_count(1)

    page.goto(server.url + "/runs?from=2025-03-01")
    expect(find_link(page, "2025-03-01")).to_be_visible()


def test_custom_dates_are_full_days_in_url_time_zone(page, server):
    midnight = int(datetime.fromisoformat("2025-03-08T00:00-05:00").timestamp())
    send_spans(
        server, make_resource_spans("shop", replace(make_job(0, {"nightly": PASS}), start=midnight))
    )
    with page.expect_response(re.compile("/api/v1/report")) as response_info:
        page.goto(server.url + "/report?from=2025-03-08&until=2025-03-09&tz=America/New_York")
    report = response_info.value.json()
    assert [point["day"] for point in report["trend"]] == ["2025-03-08", "2025-03-09"]
    assert report["kpis"]["runs"] == 1
    expect(page.locator(".page-header")).to_contain_text(re.compile(r"Mar 8\s–\s9, 2025"))
    # Daylight saving time starts on the second day, which therefore has 23 hours.
    assert round(report["end"] - report["start"]) == 47 * HOUR


def test_markup_is_escaped(page, server):
    record_markup(server)
    assert_markup_is_escaped(page, server.url)


def test_run_of_100_000_tests_renders_only_visible_rows(page, server):
    cases = "".join(f'<testcase name="case {n:06}" time="{n / 1000}"/>' for n in range(100_000))
    assert server.request("POST", "/api/v1/ingest", f"<testsuite>{cases}</testsuite>").status < 300
    page.goto(server.url + "/runs/1?sort=duration")
    rows = page.locator(".virtual li")
    expect(rows.first).to_contain_text("case 099999")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(find_link(page, "case 000000")).to_be_in_viewport()
    assert rows.count() < 100
    page.get_by_role("searchbox").fill("054321")
    expect(rows).to_contain_text(["case 054321"])
    expect(rows).to_have_count(1)


def test_first_load_is_under_350_kb(server):
    index_response = server.request("GET", "/")
    assert "default-src 'none'" in index_response.headers["Content-Security-Policy"]
    assert "unsafe" not in index_response.headers["Content-Security-Policy"]
    assets = re.findall(r'"(/assets/[^"]+)"', index_response.body.decode())
    compressed = [
        server.request("GET", path, headers={"Accept-Encoding": "gzip"}) for path in assets
    ]
    assert len(index_response.body) + sum(len(response.body) for response in compressed) < 350_000
    assert gzip.decompress(compressed[0].body) == server.request("GET", assets[0]).body


@pytest.mark.parametrize(("scheme", "width"), [("light", 1360), ("dark", 375)])
def test_demo_pages_are_accessible_and_fit_viewport(page, demo, scheme, width):
    flaky = demo.get("/api/v1/analytics/flaky")["items"][0]
    run = demo.get("/api/v1/runs", status="failed")["items"][0]["id"]
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    pages = [
        "/",
        "/projects",
        "/teams?owner=@shop/fulfilment",
        "/report",
        "/runs",
        "/tests",
        f"/runs/{run}",
        f"/runs/{run}?tab=compare",
    ]
    for path in [*pages, f"/tests/{flaky['test_id']}", f"/cycles/{flaky['cycle']}", "/flaky"]:
        page.goto(demo.url + path)
        wait_until_loaded(page)
        expect(page.get_by_role("alert")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        assert find_accessibility_violations(page) == [], path


def test_report_applies_filters_and_links_to_runs(page, demo):
    cycle = demo.get("/api/v1/overview")["cycles"][0]["name"]
    page.goto(demo.url + "/report")
    find_link(page, "Custom").click()
    page.get_by_label("Cycle", exact=True).select_option(cycle)
    first_day = page.get_by_label("First day").input_value()
    report = demo.get("/api/v1/report", cycle=cycle, **{"from": first_day})
    passed_runs_link = find_link(page, "Green runs")
    expect(passed_runs_link.locator("b")).to_have_text(f"{report['kpis']['green']:,}")

    page.get_by_text("Download").click()
    page.keyboard.press("Escape")
    expect(page.get_by_text("Spreadsheet")).to_be_hidden()
    page.get_by_text("Download").click()
    with page.expect_download() as download:
        find_link(page, "JSON").click()
    assert re.fullmatch(r"test-report-[\d-]+\.json", download.value.suggested_filename)
    with page.expect_download() as download:
        find_link(page, "Spreadsheet").click()
    assert download.value.path().read_bytes().startswith(b"PK")

    passed_runs_link.click()
    expect(page.locator(".tally")).to_have_text(f"{report['kpis']['green']:,} runs")
    page.go_back()
    find_card(page, "Runs by day").get_by_role("group").focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".readout")).to_contain_text(f"Green {report['trend'][-2]['green']}")
    page.keyboard.press("Enter")
    expect(page.locator(".tally")).to_contain_text(f"{report['trend'][-2]['runs']} run")


def test_run_list_shows_branch_and_commit_on_phone(page, server):
    send_spans(server, make_resource_spans("shop", make_job(1, {"pays": PASS}, commit="a" * 40)))
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto(server.url + "/runs")
    for name in ("main", "aaaaaaa"):
        expect(find_link(page.locator("tbody"), name)).to_be_in_viewport()
