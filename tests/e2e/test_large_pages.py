"""Tests the pages of over 1,000 items that exports request from a server."""

import json

from harness import run_testscope
from posted_runs import post_run

FAILED_COUNT, TEST_COUNT = 1200, 5500
TESTS = {f"case {n}": "no total" if n < FAILED_COUNT else "pass" for n in range(TEST_COUNT)}


def fetch_pages(server, path, **query):
    pages = [server.get(path, **query)]
    while pages[-1]["next"]:
        pages.append(server.get(path, cursor=pages[-1]["next"], **query))
    return pages


def join_items(pages):
    return [item for page in pages for item in page["items"]]


def test_large_pages_and_exports_have_the_items_of_small_pages(server, tmp_path):
    post_run(server, dict.fromkeys(TESTS, "pass"))
    post_run(server, TESTS)
    for name, backend in [("remote", ["--server", server.url]), ("local", server.store)]:
        run_testscope("export-site", "-o", tmp_path / name, "--tests", 3, *backend)

    for route, query, page_sizes in [
        ("tests", {}, [TEST_COUNT]),
        ("runs/2/results", {"attempts": "true"}, [1000, TEST_COUNT - 1000]),
    ]:
        expected = join_items(fetch_pages(server, f"/api/v1/{route}", limit=1000, **query))
        assert len(expected) == TEST_COUNT
        pages = fetch_pages(server, f"/api/v1/{route}", limit=50_000, **query)
        assert [len(page["items"]) for page in pages] == page_sizes
        assert join_items(pages) == expected
        for name in ["remote", "local"]:
            [path] = (tmp_path / name).glob(f"**/{route}.json")
            assert join_items(json.loads(path.read_text())) == expected
        assert server.request("GET", f"/api/v1/{route}?limit=50001").status == 400
