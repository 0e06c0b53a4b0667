#pragma once

#include <map>
#include <vector>

#include "base/time.h"
#include "model/catalog.h"
#include "model/quarantine.h"

namespace testscope {

// Answers whether a test was quarantined at a given time. To judge a run, pass the run's start.
class QuarantineIndex {
 public:
  QuarantineIndex() = default;
  // Indexes `quarantines`, oldest first, by the tests that `catalog` currently maps them to.
  QuarantineIndex(std::vector<Quarantine> quarantines, const Catalog& catalog);

  // Returns the newest quarantine of `test` that is active at `time`, or null if there is none.
  const Quarantine* FindActive(TestId test, Instant time) const;
  bool IsQuarantined(TestId test, Instant time) const { return FindActive(test, time) != nullptr; }
  // Returns the tests that are quarantined at `time`, in ascending order.
  std::vector<TestId> ListTests(Instant time) const;

 private:
  std::map<TestId, std::vector<Quarantine>> quarantines_by_test_;
};

}  // namespace testscope
