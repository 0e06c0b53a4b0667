#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "collector/assertions/assertion.h"
#include "collector/assertions/item.h"

namespace testscope::collector {

// Returns the golden file content for `items`. It lists each exporter's items without timestamps
// and without the fields and attributes that `assertion` ignores. It does not depend on item order
// or batching.
std::string SerializeGoldenFile(const Assertion& assertion, const ItemSelection& items);

// Returns one line for each difference between `items` and the golden file of `assertion`.
Result<std::vector<std::string>> DiffGoldenFile(const Assertion& assertion,
                                                const ItemSelection& items);

}  // namespace testscope::collector
