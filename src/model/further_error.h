#pragma once

#include <string>
#include <string_view>

#include "base/text.h"
#include "model/execution.h"

namespace testscope {

// Appends `error`, a later error of the same attempt, to the stack of `failure`. The stack then
// lists every error, so the failure mode of a known flake cannot hide a new one.
inline void AppendFurtherError(const Failure& error, Failure& failure) {
  const auto append_line = [&](std::string_view text) {
    if (text.empty()) return;
    if (failure.stack.empty()) failure.stack = failure.message;
    if (!failure.stack.empty() && !failure.stack.ends_with('\n')) failure.stack += '\n';
    failure.stack += text;
  };
  if (!error.stack.contains(GetFirstLine(error.message))) append_line(error.message);
  append_line(error.stack);
}

}  // namespace testscope
