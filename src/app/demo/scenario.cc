#include <array>
#include <stdexcept>

#include "app/demo/suite.h"
#include "base/error.h"
#include "base/format.h"

namespace testscope::app::demo {
namespace {

struct ScriptedFailure {
  const char* suite;
  const char* title;
  AgeRange age_range;
  double probability;
  const char* type;
  const char* message;
  const char* cause = "";
  const char* note = "";
  const char* browser = "";
};

constexpr const char* kClickTimeout =
    "locator.click: Timeout 10000ms exceeded while waiting for getByRole('button', { name: "
    "'Continue' })";

constexpr std::array<ScriptedFailure, 7> kFlakes = {{
    {"search", "suggests products while typing", {}, 0.11, "TimeoutError", kClickTimeout},
    {"shipping",
     "chooses a pickup point",
     {120, -1},
     0.25,
     "TimeoutError",
     kClickTimeout,
     "",
     "",
     "firefox"},
    {"payments",
     "confirms with 3-D Secure",
     {5, -1},
     0.14,
     "Error",
     "frame was detached before the challenge finished"},
    {"catalog",
     "opens the image gallery",
     {150, 70},
     0.1,
     "Error",
     "screenshot differs in 412 pixels"},
    {"carts",
     "test_concurrent_writes",
     {},
     0.05,
     "DeadlockDetected",
     "deadlock detected: process 4172 waits for a lock on cart_items"},
    {"queries",
     "test_update",
     {45, -1},
     0.04,
     "AssertionError",
     "the index still returns the old title after 2.0 seconds",
     "flaky",
     "The index refreshes on a timer"},
    {"Sessions",
     "keeps the order of entries",
     {},
     0.015,
     "AssertionError",
     "expected two sessions made in the same millisecond to keep their order"},
}};

constexpr std::array<ScriptedFailure, 8> kFixedRegressions = {{
    {"TaxRates",
     "accepts valid input",
     {2.6, 2.1},
     1,
     "AssertionError",
     "expected a total of 107.09 to equal 107.1",
     "product_bug",
     "Tax was rounded for each line"},
    {"refunds",
     "test_create",
     {6.2, 5.6},
     1,
     "AssertionError",
     "the refund of 25.00 EUR was booked twice",
     "product_bug",
     "A retry lost its idempotency key"},
    {"accounts",
     "edits the address book",
     {11.5, 10.4},
     1,
     "Error",
     "strict mode violation: getByText('Save') resolved to 2 elements",
     "test_bug",
     "The locator matched the new toolbar too"},
    {"refunds",
     "test_create",
     {19, 17.8},
     1,
     "AssertionError",
     "the refund of 40.00 EUR was booked twice"},
    {"DeliveryDates",
     "follows the customer's locale",
     {27, 25.9},
     1,
     "AssertionError",
     "expected 'Monday' to be a working day after the clock change",
     "test_bug",
     "The test used the real clock"},
    {"cart",
     "applies a coupon",
     {52, 51},
     1,
     "Error",
     "the discount is missing from the order summary",
     "product_bug",
     "Coupons expired a day early"},
    {"products",
     "test_list_is_paged",
     {83, 81.8},
     1,
     "AssertionError",
     "page 2 repeats the last product of page 1",
     "product_bug",
     "The sort order had ties"},
    {"Currency",
     "accepts valid input",
     {131, 129},
     1,
     "RangeError",
     "Invalid currency code: XCG",
     "environment",
     "The build image had old locale data"},
}};

// These tests fail at the start of the last week, month and quarter, so that each period has a
// fixed test.
constexpr std::array<ScriptedFailure, 3> kBriefRegressions = {{
    {"Invoices",
     "handles an empty list",
     {7.1, 6.85},
     1,
     "TypeError",
     "Cannot read properties of undefined (reading 'total')",
     "product_bug",
     "An order can be empty"},
    {"addresses",
     "test_update",
     {30.1, 29.85},
     1,
     "AssertionError",
     "the old postcode is still in the response",
     "product_bug",
     "The cache was not cleared"},
    {"Returns",
     "accepts valid input",
     {90.1, 89.85},
     1,
     "AssertionError",
     "expected the return window to be 30 days"},
}};

// These regressions are never fixed. Each is quarantined after half a day, so that the default
// branch passes again.
constexpr std::array<ScriptedFailure, 3> kUnfixedRegressions = {{
    {"orders",
     "exports orders as CSV",
     {47, -1},
     1,
     "Error",
     "the download was cancelled by the browser",
     "",
     "",
     "firefox"},
    {"carriers",
     "test_update",
     {16, -1},
     1,
     "AssertionError",
     "the carrier's sandbox no longer offers Saturday delivery",
     "environment",
     "Waiting for the carrier's new sandbox"},
    {"Reviews",
     "follows the customer's locale",
     {4.4, -1},
     1,
     "AssertionError",
     "expected '4,5 étoiles' to equal '4,5 sur 5'"},
}};

constexpr ScriptedFailure kBrokenToday = {
    "checkout", "pays with a saved card",
    {0.27, -1}, 1,
    "Error",    "the confirmation never appeared: POST /v2/checkout answered 502 Bad Gateway"};

// Returns the test with `suite` and `title` and excludes it from random regressions. Throws if the
// test does not exist.
Test& ReserveTest(Suites& suites, std::string_view suite, std::string_view title) {
  for (std::vector<Test>* tests : {&suites.unit, &suites.api, &suites.e2e}) {
    for (Test& test : *tests) {
      if (test.name.suite != suite || test.name.title != title) continue;
      test.is_unscripted = false;
      return test;
    }
  }
  throw std::logic_error(Format("the demo has no test {} > {}", suite, title));
}

Test& AddScriptedFailure(Suites& suites, const ScriptedFailure& scripted) {
  Test& test = ReserveTest(suites, scripted.suite, scripted.title);
  test.faults.push_back({scripted.age_range, MakeTestFailure(test, scripted.type, scripted.message),
                         scripted.probability, scripted.browser, scripted.cause, scripted.note});
  return test;
}

void AddFailures(Suites& suites) {
  for (const ScriptedFailure& scripted : kFlakes) AddScriptedFailure(suites, scripted);
  for (const ScriptedFailure& scripted : kFixedRegressions) AddScriptedFailure(suites, scripted);
  for (const ScriptedFailure& scripted : kBriefRegressions) AddScriptedFailure(suites, scripted);
  for (const ScriptedFailure& scripted : kUnfixedRegressions) {
    AddScriptedFailure(suites, scripted).quarantined_from = scripted.age_range.from - 0.5;
  }
  AddScriptedFailure(suites, kBrokenToday);
}

void AddDurationChanges(Suites& suites) {
  const auto slow_down = [&](const char* suite, const char* title, double age, double factor) {
    Test& test = ReserveTest(suites, suite, title);
    test.slowdown_age = age;
    test.slowdown_factor = factor;
  };
  slow_down("orders", "test_list_is_paged", 6.5, 9);
  slow_down("shipments", "test_create", 6.5, 5);
  slow_down("customers", "test_list_is_paged", 24, 12);
  slow_down("search", "filters by price", 70, 2.5);
  slow_down("Ranking", "handles an empty list", 0.9, 12);
  ReserveTest(suites, "payments", "test_update").has_duration_spikes = true;
  ReserveTest(suites, "shipping", "tracks a parcel").has_duration_spikes = true;
  ReserveTest(suites, "accounts", "closes the account").typical_duration_ms = 48'000;
}

// Replaces `old_test` with a copy called `name`, starting at `age`.
void RenameTest(std::vector<Test>& tests, Test& old_test, double age, TestName name) {
  Test new_test = old_test;
  old_test.lifetime.until = new_test.lifetime.from = age;
  new_test.name = std::move(name);
  tests.push_back(std::move(new_test));
}

void AddSuiteChanges(Suites& suites) {
  const auto for_each_in_suite = [&](std::vector<Test>& tests, std::string_view suite,
                                     auto change) {
    for (Test& test : tests) {
      if (test.name.suite == suite && test.is_unscripted) change(test);
    }
  };
  for (const auto& [suite, age] : {std::pair{"GiftOptions", 140.0},
                                   {"PickupPoints", 101.0},
                                   {"Suggestions", 58.0},
                                   {"Reorder", 21.0},
                                   {"Preferences", 3.5}}) {
    for_each_in_suite(suites.unit, suite, [age](Test& test) { test.lifetime.from = age; });
  }
  for_each_in_suite(suites.api, "synonyms", [](Test& test) { test.lifetime.from = 76; });
  for_each_in_suite(suites.unit, "ImageSizes", [](Test& test) { test.lifetime.until = 37; });
  ReserveTest(suites, "catalog", "compares two products").lifetime.until = 5;

  Test& moved = ReserveTest(suites, "cart", "keeps the cart after signing in");
  RenameTest(suites.e2e, moved, 12, {"e2e/cart-session.spec.ts", "cart", moved.name.title});
  Test& renamed = ReserveTest(suites, "Coupons", "rejects a missing field");
  RenameTest(suites.unit, renamed, 3,
             {renamed.name.file_path, "Coupons", "rejects a missing code field"});

  ReserveTest(suites, "taxes", "test_concurrent_writes").skipped = AgeRange{};
  ReserveTest(suites, "Facets", "reports every problem at once").skipped = AgeRange{100, -1};
  ReserveTest(suites, "payments", "switches the currency").skipped = AgeRange{33, -1};

  for (Test& test : suites.api) {
    if (test.name.title == "test_schema") test.labels = {{"owner", "@shop/platform"}};
  }
}

}  // namespace

void ApplyScenario(Suites& suites) {
  AddFailures(suites);
  AddDurationChanges(suites);
  AddSuiteChanges(suites);
}

}  // namespace testscope::app::demo
