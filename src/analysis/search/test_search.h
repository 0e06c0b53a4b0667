#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/search/test_attributes.h"
#include "analysis/search/test_records.h"

namespace testscope::analysis {

enum class TestOrder : uint8_t { kById, kByDuration, kByFailureCount };

struct TestSearch {
  std::string words;  // The search text for NameSearch. It matches earlier names too.
  // Filters by TestStatus, without removed tests. kFlaky selects the tests classified as flaky.
  std::optional<Verdict> status;
  TestOrder order = TestOrder::kById;
  size_t offset = 0;
  size_t limit = 0;
  std::optional<TestSet> candidates;  // If set, no other test matches.
};

struct TestPage {
  size_t total_count = 0;
  std::vector<TestRecord> records;
};

// Returns the requested page of the tests in `test_history` that match `search` and the owner
// filter of `attributes`.
TestPage SearchTests(const TestHistory& test_history, const Catalog& catalog,
                     const TestAttributes& attributes, const TestSearch& search);

}  // namespace testscope::analysis
