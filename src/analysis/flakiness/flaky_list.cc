#include "analysis/flakiness/flaky_list.h"

#include "base/text.h"

namespace testscope::analysis {

std::vector<std::string> DescribeEvidence(const FlakyEvidence& evidence) {
  std::vector<std::string> reasons;
  if (evidence.retry_passes > 0) {
    reasons.push_back("passed on a retry in " + FormatCount(evidence.retry_passes, "run"));
  }
  if (evidence.mixed_commits > 0) {
    reasons.push_back("both passed and failed on " + FormatCount(evidence.mixed_commits, "commit"));
  }
  if (evidence.short_streaks > 0) {
    reasons.push_back("failed briefly on the default branch " +
                      FormatCount(evidence.short_streaks, "time"));
  }
  return reasons;
}

}  // namespace testscope::analysis
