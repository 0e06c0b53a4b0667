"""Tests that every linked figure opens a list with as many rows as it says."""

from urllib.parse import urlencode

import pytest
from web_support import wait_until_loaded

pytest_plugins = ["web_support"]

# Clicks each figure of the current page, and returns [description, expected rows, actual rows].
#
# A figure is a link to a list that has a digit in its text. It states its rows in its tooltip if
# that reads "Show N ...", and otherwise by its first number. A chart has such a link for each data
# point. The links are collected first and then clicked one after another, which saves rendering
# the page again for each.
CLICK_FIGURES_SCRIPT = r"""async () => {
    const findAll = (selector, scope = document) => [...scope.querySelectorAll(selector)];
    const yieldToPage = () => new Promise((done) => setTimeout(done));
    const parseCount = (text) => Number(/\d[\d,.]*/.exec(text)[0].replaceAll(",", ""));
    const waitUntilLoaded = async () => {
        do await yieldToPage(); while (document.querySelector(".skeleton, [aria-busy=true]"));
    };
    const expandTables = async (scope) => {
        for (let button; (button = scope.querySelector(".table + .show-more")); ) {
            button.click();
            await yieldToPage();
        }
    };

    const figures = new Map();
    const collect = (link) => {
        const {pathname, searchParams} = new URL(link.href);
        const opensList = /^\/(runs|tests|flaky)$/.test(pathname) || searchParams.has("list")
            || searchParams.get("tab") === "tests";
        if (!opensList || !/\d/.test(link.textContent)) return;
        const statement = /^Show \d/.test(link.title)
            ? link.title : (link.querySelector("b") ?? link).textContent;
        figures.set(`${link.href} ${parseCount(statement)}`, [link.cloneNode(true), statement]);
    };
    await expandTables(document);
    findAll("main a[href]:not(.fact, .chip)").forEach(collect);
    for (const chart of findAll(".chart-area.linked")) {
        for (let label, previousLabel = null; label !== previousLabel; ) {
            previousLabel = label;
            chart.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
            await yieldToPage();
            label = chart.querySelector("strong").textContent;
            collect(chart.querySelector("a"));
        }
    }

    const countRows = async () => {
        await waitUntilLoaded();
        const error = document.querySelector("[role=alert]");
        if (error) return error.textContent;
        if (location.pathname === "/runs") {
            // Paging through thousands of runs takes too long, so a long list's total stands in.
            const total = parseCount(document.querySelector(".tally").textContent);
            if (total > 200) return total;
            const rowCount = findAll("main tbody tr").length;
            const olderLink = findAll(".pager a").find((link) => link.textContent === "Older");
            olderLink?.click();
            return rowCount + (olderLink ? await countRows() : 0);
        }
        const selector = location.pathname === "/flaky" ? "main .card" : "dialog";
        const list = document.querySelector(selector);
        if (!list) return Number(document.querySelector(".virtual li")?.ariaSetSize ?? 0);
        await expandTables(list);
        return findAll("tbody tr", list).length;
    };
    // Counting rows needs no layout or painting, which would take most of the time.
    document.body.style.display = "none";
    const results = [];
    for (const key of [...figures.keys()].sort()) {
        const [link, statement] = figures.get(key);
        document.body.append(link);
        link.click();
        link.remove();
        const description = `${link.textContent}: ${link.href}`;
        results.push([description, parseCount(statement), await countRows()]);
    }
    return results;
}"""


def assert_figures_match_lists(page, url, min_figure_count):
    # Otherwise the page reloads its data after 30 s, for a period that ends later.
    page.add_init_script("{ const now = Date.now(); Date.now = () => now; }")
    page.goto(url)
    wait_until_loaded(page)
    results = page.evaluate(CLICK_FIGURES_SCRIPT)
    assert [result for result in results if result[1] != result[2]] == []
    assert len(results) >= min_figure_count, url


@pytest.mark.parametrize(
    "filters",
    [
        {},
        {"cycle": "e2e"},
        {"branch": "main"},
        {"environment": "browser=firefox"},
        {"owner": "@shop/fulfilment"},
        {"period": "day", "tz": "Asia/Tokyo"},
    ],
    ids=lambda filters: "-".join(filters) or "unfiltered",
)
def test_report_figures_open_their_rows(page, demo, filters):
    assert_figures_match_lists(page, f"{demo.url}/report?{urlencode(filters)}", 50)


def test_report_figures_of_pull_request_branch_open_their_rows(page, demo):
    branches = demo.get("/api/v1/report", list="signal.branches")["items"]
    query = urlencode({"branch": branches[0]["branch"]})
    assert_figures_match_lists(page, f"{demo.url}/report?{query}", 50)


def test_figures_of_other_pages_open_their_rows(page, demo):
    flaky = demo.get("/api/v1/analytics/flaky")["items"][0]
    run_id = demo.get("/api/v1/runs", status="failed")["items"][0]["id"]
    for path, min_figure_count in {
        "/": 5,
        "/projects": 3,
        "/teams?owner=@shop/fulfilment": 2,
        f"/cycles/{flaky['cycle']}": 1,
        f"/runs/{run_id}": 5,
        f"/tests/{flaky['test_id']}": 2,
    }.items():
        assert_figures_match_lists(page, demo.url + path, min_figure_count)
