#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/core/operation.h"
#include "api/types/attempt.h"
#include "api/types/large_page.h"
#include "api/types/page.h"

namespace testscope::api {

// Selects the runs from which a test's statistics are computed: those of the 30 days to `until`.
struct TestHistoryWindow {
  bool local = false;
  std::optional<Instant> until;
};
BOOST_DESCRIBE_STRUCT(TestHistoryWindow, (), (local, until))

enum class TestSort : uint8_t { kId, kDuration, kFailures };
BOOST_DESCRIBE_ENUM(TestSort, kId, kDuration, kFailures)

// With `suite`, selects the tests that `hygiene.tests` counts in the report with these parameters.
struct ReportSuiteFilter {
  bool suite = false;
  std::optional<Instant> from;
  std::string branch;
  std::vector<std::string> environment;
};
BOOST_DESCRIBE_STRUCT(ReportSuiteFilter, (), (suite, from, branch, environment))

struct ListTestsRequest {
  std::string q;
  std::vector<std::string> cycle;
  std::string owner;
  // Filters by last verdict, except that "flaky" selects the tests classified as flaky.
  std::optional<Verdict> status;
  TestSort sort = TestSort::kId;
  TestHistoryWindow window;
  ReportSuiteFilter report;
  LargePageRequest page;
};
BOOST_DESCRIBE_STRUCT(ListTestsRequest, (), (q, cycle, owner, status, sort, window, report, page))

struct TestSummary {
  TestId id{};
  TestId test_id{};  // The same as `id`.
  std::string fingerprint;
  std::string cycle;
  std::string name;
  std::string title;
  std::string suite;
  std::string file_path;
  std::optional<std::string> params_hash;
  int64_t runs = 0;
  int64_t failed = 0;
  std::optional<Verdict> last_verdict;  // The worst of the environments on the default branch.
  bool removed = false;
  bool flaky = false;
  std::optional<Millis> median_duration_ms;
  std::optional<Millis> p95_duration_ms;
};
BOOST_DESCRIBE_STRUCT(TestSummary, (),
                      (id, test_id, fingerprint, cycle, name, title, suite, file_path, params_hash,
                       runs, failed, last_verdict, removed, flaky, median_duration_ms,
                       p95_duration_ms))

inline constexpr Operation<ListTestsRequest, Page<TestSummary>> kListTests{
    {.name = "ListTests",
     .path = "/api/v1/tests",
     .summary = "Tests with their runs and durations"}};

struct GetTestRequest {
  TestId id{};
  TestHistoryWindow window;
};
BOOST_DESCRIBE_STRUCT(GetTestRequest, (), (id, window))

struct TestSeriesPoint {
  RunId run_id{};
  Instant started_at;
  std::optional<std::string> commit;
  Verdict verdict{};
  Millis duration_ms{};
  std::optional<std::string> message;
};
BOOST_DESCRIBE_STRUCT(TestSeriesPoint, (),
                      (run_id, started_at, commit, verdict, duration_ms, message))

// The runs between which the test's current failures started.
struct TestFailingRange {
  std::optional<TestSeriesPoint> last_good;
  TestSeriesPoint first_bad;
  int64_t failed_runs = 0;
};
BOOST_DESCRIBE_STRUCT(TestFailingRange, (), (last_good, first_bad, failed_runs))

// A test's latest results on one branch in one environment, oldest first.
struct TestSeries {
  std::optional<std::string> branch;
  std::optional<std::string> environment;
  bool default_branch = false;
  std::vector<TestSeriesPoint> points;
  std::optional<TestFailingRange> failing;
};
BOOST_DESCRIBE_STRUCT(TestSeries, (), (branch, environment, default_branch, points, failing))

struct LinkedFingerprint {
  FingerprintId fingerprint_id{};
  std::string fingerprint;
  std::string name;
  std::string file_path;
};
BOOST_DESCRIBE_STRUCT(LinkedFingerprint, (), (fingerprint_id, fingerprint, name, file_path))

// A move, rename or merge.
struct TestLink {
  LinkKind kind{};
  LinkedFingerprint previous;
  LinkedFingerprint next;
  std::optional<RunId> run_id;  // Null for a manual merge.
  Instant at;
};
BOOST_DESCRIBE_STRUCT(TestLink, (), (kind, previous, next, run_id, at))

struct TestDetail : TestSummary {
  bool unstable_timing = false;
  bool broken = false;
  std::vector<std::string> reasons;  // Why the test is classified as flaky.
  std::vector<std::string> owners;
  std::vector<NamedValue> labels;
  std::vector<TestSeries> strips;
  std::vector<TestLink> links;
};
BOOST_DESCRIBE_STRUCT(TestDetail, (TestSummary),
                      (unstable_timing, broken, reasons, owners, labels, strips, links))

inline constexpr Operation<GetTestRequest, TestDetail> kGetTest{
    {.name = "GetTest",
     .path = "/api/v1/tests/{id}",
     .summary = "A test's history, owners, moves and renames"}};

}  // namespace testscope::api
