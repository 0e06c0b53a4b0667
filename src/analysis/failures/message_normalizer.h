#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace testscope::analysis {

// Returns `line` with "#" for each number and generated identifier, with only the file name of each
// absolute path, and with white space folded. Status and exit codes are kept. Appends to `operands`
// the replaced numbers that are not volatile; durations, ports, addresses and dates are volatile.
std::string NormalizeMessageLine(std::string_view line, std::vector<std::string>& operands);

}  // namespace testscope::analysis
