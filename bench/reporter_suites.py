"""Generates the Playwright and pytest suites whose traffic the `replay` topic records.

In both, 2% of the tests fail, and half of those failures quote the run id, so that their text is
new in each run.
"""

import itertools
import json
import random
import shutil
from pathlib import Path

from browser import OFFLINE_FLAGS
from harness import ROOT

PLAYWRIGHT_TEST_COUNT = 200
PYTEST_TEST_COUNT = 2000
AREAS = ["accounts", "billing", "cart", "catalog", "checkout", "orders", "search", "shipping"]
SUBJECTS = ["address", "coupon", "gift card", "invoice", "payment method", "refund", "review"]
ACTIONS = ["creates", "updates", "archives", "validates", "restores", "exports", "duplicates"]
CONDITIONS = [
    "for a guest",
    "for a returning customer",
    "after the session expired",
    "with an empty note",
    "in another currency",
    "when the stock is low",
]

# The tests of a worker share one page, and each takes at least a second. The reporter exports every
# five seconds, so without that minimum the size of its requests would depend on the machine.
PLAYWRIGHT_FIXTURES = """import { setTimeout } from "node:timers/promises";
import { test as base } from "@playwright/test";
export { expect } from "@playwright/test";
export const test = base.extend({
  workerPage: [async ({ browser }, use) => use(await browser.newPage()), { scope: "worker" }],
  page: async ({ workerPage }, use) => {
    await Promise.all([use(workerPage), setTimeout(1000)]);
  },
});
export const FORM = `<h1>Shop</h1><label>Name <input id="title"></label><p role="status"></p>
  <button onclick="document.querySelector('p').textContent =
    'Saved ' + document.querySelector('input').value">Save</button>`;
"""

PLAYWRIGHT_FILE = """import {{ expect, FORM, test }} from "../fixtures.mjs";
test.describe("{suite}", () => {{
  test.beforeEach(async ({{ page }}) => {{
    await page.setContent(FORM);
  }});
{tests}}});
"""

PLAYWRIGHT_TEST = """  test("{title}", {{ tag: "@{area}" }}, async ({{ page }}, {{ retry }}) => {{
    await test.step("Open the {subject} form", async () => {{
      await expect(page.getByRole("heading", {{ name: "Shop" }})).toBeVisible();
    }});
    await test.step("Save the {subject}", async () => {{
      await page.getByLabel("Name").fill("{subject} {index}");
      await page.getByRole("button", {{ name: "Save" }}).click();
    }});
    await expect(page.getByRole("status")).toHaveText({expected}, {{ timeout: 500 }});
  }});
"""

PYTEST_FILE = """import os
import time

import pytest


@pytest.fixture
def record():
    print("connected to the test database")
    return {{"status": "saved", "currency": "EUR", "lines": [1, 2, 3]}}


class Test{suite}:
{tests}"""

PYTEST_TEST = """    {decorator}
    def test_{name}(self, record{parameter}):
        {statement}
        assert record == {{"status": {expected}, "currency": "EUR", "lines": [1, 2, 3]}}

"""


def make_titles(rng: random.Random, subject: str, title_count: int) -> list[str]:
    pairs = rng.sample(list(itertools.product(ACTIONS, CONDITIONS)), title_count)
    return [f"{action} the {subject} {condition}" for action, condition in pairs]


def write_file(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_playwright_suite(directory: Path) -> None:
    """Writes files of 10 tests with nested steps. Another 1% of the tests pass on their retry."""
    rng = random.Random(1)
    modules = rng.sample(list(itertools.product(AREAS, SUBJECTS)), PLAYWRIGHT_TEST_COUNT // 10)
    for module_index, (area, subject) in enumerate(modules):
        tests = ""
        for index, title in enumerate(make_titles(rng, subject, 10), 10 * module_index):
            saved = f'"Saved {subject} {index}"'
            expected = {
                17: '"Saved as a draft"',
                48: "`Saved order ${process.env.GITHUB_RUN_ID}`",
                83: f'retry ? {saved} : "Saving"',
            }.get(index % 100, saved)
            tests += PLAYWRIGHT_TEST.format(
                title=title, area=area, subject=subject, index=index, expected=expected
            )
        write_file(
            directory / "e2e" / area / f"{subject.replace(' ', '-')}.spec.mjs",
            PLAYWRIGHT_FILE.format(suite=f"{area} {subject}", tests=tests),
        )
    write_file(directory / "e2e" / "fixtures.mjs", PLAYWRIGHT_FIXTURES)
    launch_options = {"executablePath": shutil.which("chromium"), "args": OFFLINE_FLAGS}
    config = {
        "testDir": "e2e",
        "retries": 1,
        "workers": 2,
        "reporter": [["dot"], [str(ROOT / "reporters" / "playwright" / "dist" / "index.js")]],
        "projects": [{"name": "chromium", "use": {"launchOptions": launch_options}}],
    }
    write_file(directory / "playwright.config.mjs", f"export default {json.dumps(config)};\n")
    (directory / "node_modules").symlink_to(ROOT / "reporters" / "node_modules")


def write_pytest_suite(directory: Path) -> None:
    """Writes files of 40 tests. Of all tests, 40% have a parameter, 1% skip and 1% are slow."""
    rng = random.Random(2)
    modules = rng.sample(list(itertools.product(AREAS, SUBJECTS)), PYTEST_TEST_COUNT // 40)
    plain_indexes = itertools.count()
    for area, subject in modules:
        tests = ""
        for title_index, title in enumerate(make_titles(rng, subject, 28)):
            is_parametrized = title_index % 7 == 0
            index = -1 if is_parametrized else next(plain_indexes) % 60
            tests += PYTEST_TEST.format(
                decorator='@pytest.mark.parametrize("locale", ["en-US", "de-DE", "fr-FR", "ja-JP"])'
                if is_parametrized
                else "",
                name=title.replace(" ", "_"),
                parameter=", locale" if is_parametrized else "",
                statement={5: 'pytest.skip("needs the tax service")', 25: "time.sleep(0.12)"}.get(
                    index, ""
                ),
                expected={11: '"draft"', 41: 'os.environ["GITHUB_RUN_ID"]'}.get(index, '"saved"'),
            )
        write_file(
            directory / "tests" / area / f"test_{area}_{subject.replace(' ', '_')}.py",
            PYTEST_FILE.format(suite=subject.title().replace(" ", ""), tests=tests),
        )
