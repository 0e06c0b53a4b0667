#pragma once

#include <string>
#include <string_view>

namespace testscope::analysis {

// Returns the normalized form of `message` that similar failures share: its headline in lower case,
// with whitespace collapsed and each UUID, hex id, number and quoted string replaced by "…".
// Returns an empty string for a blank message.
std::string ComputeSignature(std::string_view message);

}  // namespace testscope::analysis
