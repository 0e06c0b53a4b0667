#include "analysis/search/test_attributes.h"

namespace testscope::analysis {

TestAttributes ExtractTestAttributes(const Context& context) {
  const FlakinessClassification& classification = context.classification;
  TestAttributes attributes{.default_branch = context.timeline.trunk,
                            .flaky = classification.flaky,
                            .broken = classification.broken,
                            .trunk_names = context.trunk_names,
                            .codeowners = context.codeowners,
                            .owned_tests = context.owned_tests};
  for (const TestId test : classification.flaky) {
    attributes.flaky_evidence.emplace_hint(attributes.flaky_evidence.end(), test,
                                           classification.evidence[ToUnderlying(test)]);
  }
  return attributes;
}

}  // namespace testscope::analysis
