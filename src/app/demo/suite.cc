#include "app/demo/suite.h"

#include <absl/strings/str_replace.h>

#include <array>
#include <cmath>

#include "base/error.h"
#include "base/format.h"
#include "base/hash.h"

namespace testscope::app::demo {
namespace {

struct Area {
  const char* name;
  std::array<const char*, 4> modules;
  std::array<const char*, 2> resources;
  std::array<const char*, 4> browser_titles;
};

constexpr std::array<Area, 8> kAreas = {{
    {"cart",
     {"CartTotals", "Coupons", "SavedItems", "StockCheck"},
     {"carts", "coupons"},
     {"adds an item from the product page", "changes the quantity", "applies a coupon",
      "keeps the cart after signing in"}},
    {"checkout",
     {"AddressForm", "TaxRates", "OrderSummary", "GiftOptions"},
     {"checkouts", "taxes"},
     {"checks out as a guest", "pays with a saved card", "shows the tax for the address",
      "adds a gift message"}},
    {"payments",
     {"CardValidator", "Refunds", "Currency", "Invoices"},
     {"payments", "refunds"},
     {"explains a declined card", "confirms with 3-D Secure", "downloads an invoice",
      "switches the currency"}},
    {"search",
     {"QueryParser", "Ranking", "Facets", "Suggestions"},
     {"queries", "synonyms"},
     {"suggests products while typing", "filters by price", "corrects a misspelling",
      "pages through the results"}},
    {"catalog",
     {"PriceFormat", "Variants", "ImageSizes", "Reviews"},
     {"products", "reviews"},
     {"opens the image gallery", "picks a size and a colour", "posts a review",
      "compares two products"}},
    {"accounts",
     {"SignUpForm", "Sessions", "Permissions", "Preferences"},
     {"customers", "addresses"},
     {"signs up by email", "signs in with a one-time code", "edits the address book",
      "closes the account"}},
    {"shipping",
     {"DeliveryDates", "ParcelSizes", "Carriers", "PickupPoints"},
     {"shipments", "carriers"},
     {"chooses a pickup point", "shows the delivery date", "tracks a parcel",
      "offers express delivery"}},
    {"orders",
     {"OrderStatus", "Returns", "Receipts", "Reorder"},
     {"orders", "returns"},
     {"lists past orders", "starts a return", "cancels an open order", "exports orders as CSV"}},
}};

constexpr std::array kUnitTitles = {
    "accepts valid input",           "rejects a missing field",
    "handles an empty list",         "keeps the order of entries",
    "follows the customer's locale", "survives a round trip through JSON",
    "reports every problem at once"};

constexpr std::array kApiTitles = {"test_schema",        "test_requires_sign_in",
                                   "test_create",        "test_update",
                                   "test_list_is_paged", "test_concurrent_writes"};
constexpr size_t kContractTitleCount = 2;

// Returns a test whose typical duration is between `min_ms` and `min_ms * max_factor`, derived from
// a hash of `name`.
Test MakeTest(const Area& area, TestName name, std::string stage, double min_ms,
              double max_factor) {
  const double exponent = static_cast<double>(ComputeHash64(name.suite + name.title) % 1000) / 1000;
  return {.name = std::move(name),
          .area = area.name,
          .stage = std::move(stage),
          .typical_duration_ms = min_ms * std::pow(max_factor, exponent)};
}

void AddUnitTests(const Area& area, std::vector<Test>& tests) {
  for (const char* module : area.modules) {
    const std::string path = Format("src/{}/{}.test.ts", area.name, module);
    for (const char* title : kUnitTitles) {
      tests.push_back(MakeTest(area, {path, module, title}, "unit", 8, 90));
    }
  }
}

void AddApiTests(const Area& area, std::vector<Test>& tests) {
  for (const char* resource : area.resources) {
    const std::string path = Format("api/{}/test_{}.py", area.name, resource);
    for (size_t i = 0; i < kApiTitles.size(); ++i) {
      const bool is_contract = i < kContractTitleCount;
      tests.push_back(MakeTest(area, {path, resource, kApiTitles[i]},
                               is_contract ? "contract" : "integration", is_contract ? 150 : 900,
                               7));
    }
  }
}

void AddBrowserTests(const Area& area, std::vector<Test>& tests) {
  const std::string path = Format("e2e/{}.spec.ts", area.name);
  for (const char* title : area.browser_titles) {
    tests.push_back(MakeTest(area, {path, area.name, title}, "browser", 5000, 4));
    tests.back().labels = {{"feature", area.name}};
  }
}

}  // namespace

Suites CreateShopTests() {
  Suites suites;
  for (const Area& area : kAreas) {
    AddUnitTests(area, suites.unit);
    AddApiTests(area, suites.api);
    AddBrowserTests(area, suites.e2e);
  }
  return suites;
}

std::string_view GetShopCodeowners() {
  return R"(cart* @shop/checkout
checkout* @shop/checkout
payments* @shop/payments
search* @shop/discovery
catalog* @shop/discovery
accounts* @shop/identity
shipping* @shop/fulfilment
orders* @shop/fulfilment
)";
}

Failure MakeTestFailure(const Test& test, std::string_view type, std::string_view message) {
  const std::string& path = test.name.file_path;
  const uint64_t line = 12 + ComputeHash64(test.name.title) % 140;
  std::string stack;
  if (path.ends_with(".py")) {
    stack = Format(
        "Traceback (most recent call last):\n"
        "  File \"{}\", line {}, in {}\n    response = client.post(\"/v2/{}\", json=body)\n"
        "  File \"api/testing/client.py\", line 58, in post\n    return self.check(response)\n"
        "{}: {}",
        path, line, test.name.title, test.name.suite, type, message);
  } else {
    const std::string source = absl::StrReplaceAll(
        path, {{".test.ts", ".ts"}, {"e2e/", "e2e/pages/"}, {".spec.ts", ".ts"}});
    stack = Format("{}: {}\n    at {}:{}:11\n    at {}:{}:5", type, message, source, line / 2 + 9,
                   path, line);
  }
  return {std::string(type), std::string(message), std::move(stack)};
}

std::vector<Step> MakeBrowserSteps(const Test& test, const Execution& attempt) {
  std::vector<Step> steps;
  const auto add_step = [&](uint64_t parent, StepKind kind, std::string name, int from_pct,
                            int to_pct) {
    steps.push_back({.id = steps.size() + 1,
                     .parent = parent,
                     .name = std::move(name),
                     .kind = kind,
                     .status = StepStatus::kOk,
                     .start = *attempt.start + attempt.duration * from_pct / 100,
                     .duration = attempt.duration * (to_pct - from_pct) / 100});
    return steps.back().id;
  };
  const auto add_request = [&](uint64_t parent, const char* method, const std::string& path,
                               const char* status, int from_pct, int to_pct) {
    add_step(parent, StepKind::kHttp, Format("{} {}", method, path), from_pct, to_pct);
    steps.back().attributes = {{"http.request.method", method},
                               {"http.response.status_code", status},
                               {"url.full", "https://shop.example.com" + path}};
  };
  const bool server_failed = attempt.failure && attempt.failure->message.contains("502");

  const uint64_t sign_in_step = add_step(0, StepKind::kStep, "Sign in", 0, 22);
  add_step(sign_in_step, StepKind::kBrowser, "page.goto /sign-in", 0, 12);
  add_request(sign_in_step, "POST", "/v2/sessions", "201", 14, 21);
  const uint64_t open_step = add_step(0, StepKind::kStep, "Open " + test.area, 22, 45);
  add_step(open_step, StepKind::kBrowser, "page.goto /" + test.area, 22, 44);
  add_request(open_step, "GET", "/v2/" + test.area, "200", 27, 36);
  const uint64_t action_step =
      add_step(0, StepKind::kStep, "The customer " + test.name.title, 45, 100);
  add_step(action_step, StepKind::kBrowser, "locator.click Continue", 46, 55);
  add_request(action_step, "POST", "/v2/" + test.area, server_failed ? "502" : "200", 55, 74);
  if (server_failed) steps.back().status = StepStatus::kError;
  add_step(action_step, StepKind::kBrowser, "expect.toBeVisible confirmation", 75, 100);
  if (attempt.failure) {
    steps[action_step - 1].status = steps.back().status = StepStatus::kError;
    steps.back().failure = attempt.failure;
  }
  return steps;
}

}  // namespace testscope::app::demo
