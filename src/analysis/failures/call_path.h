#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/failures/stacks/stack_parser.h"
#include "model/test_name.h"

namespace testscope::analysis {

// The frames of one error that matter for its failure mode. The pointers refer to that error.
struct CallPath {
  // The frame of the test itself, or null if the stack does not show it.
  const StackFrame* test_frame = nullptr;
  // The innermost frame outside libraries, or null if there is none.
  const StackFrame* origin_frame = nullptr;
  // The frame that the test called, or null if the test's frame is the innermost.
  const StackFrame* callee_frame = nullptr;
  // The line numbers of the frames in the test's file, the innermost first.
  std::vector<uint32_t> test_lines;
};

CallPath FindCallPath(const StackError& error, const TestName& test);

// Returns the function of `frame`, or else its file name, without qualifiers and without the digits
// that compilers give to closures. Returns an empty string if `frame` is null.
std::string GetStableFrameName(const StackFrame* frame);

}  // namespace testscope::analysis
