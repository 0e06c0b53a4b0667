#pragma once

#include <string>
#include <vector>

#include "collector/assertions/assertion.h"
#include "collector/assertions/item.h"
#include "collector/config/config.h"
#include "collector/spec/suite.h"

namespace testscope::collector {

// The result of checking one assertion.
struct AssertionResult {
  std::string expected;
  std::string location;
  bool passed = false;
  std::string actual;
  std::vector<std::string> violations;  // The first violations, followed by a count of the rest.
};

// Returns the items of `captured` that match the assertion's `exporter` and `where`.
ItemSelection SelectItems(const Assertion& assertion, const std::vector<Item>& captured);

// Checks `assertion` against `captured`. The assertion must belong to `test`, and `test` must be
// resolved.
AssertionResult CheckAssertion(const Assertion& assertion, const std::vector<Item>& captured,
                               const Test& test, const Config& config);

// Returns whether the assertion's `where` matches no input item and no captured item, which
// suggests a typo.
bool IsSelectorUnmatched(const Assertion& assertion, const std::vector<Item>& captured,
                         const Test& test);

// Truncates `lines` to `max_lines` and appends a line with the number of omitted lines.
void TruncateLines(std::vector<std::string>& lines, size_t max_lines);

}  // namespace testscope::collector
