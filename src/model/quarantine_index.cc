#include "model/quarantine_index.h"

#include <ranges>
#include <utility>

namespace testscope {

QuarantineIndex::QuarantineIndex(std::vector<Quarantine> quarantines, const Catalog& catalog) {
  for (Quarantine& quarantine : quarantines) {
    const TestId test = catalog.test_of(quarantine.fingerprint);
    quarantines_by_test_[test].push_back(std::move(quarantine));
  }
}

const Quarantine* QuarantineIndex::FindActive(TestId test, Instant time) const {
  const auto quarantines = quarantines_by_test_.find(test);
  if (quarantines == quarantines_by_test_.end()) return nullptr;
  for (const Quarantine& quarantine : quarantines->second | std::views::reverse) {
    if (quarantine.IsActiveAt(time)) return &quarantine;
  }
  return nullptr;
}

std::vector<TestId> QuarantineIndex::ListTests(Instant time) const {
  std::vector<TestId> tests;
  for (const TestId test : quarantines_by_test_ | std::views::keys) {
    if (IsQuarantined(test, time)) tests.push_back(test);
  }
  return tests;
}

}  // namespace testscope
