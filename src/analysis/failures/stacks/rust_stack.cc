#include <re2/re2.h>

#include <array>

#include "analysis/failures/stacks/stack_parser.h"
#include "analysis/failures/stacks/stack_text.h"

namespace testscope::analysis {
namespace {

constexpr auto kRustLibraries =
    std::to_array<std::string_view>({"/rustc/", "/rustlib/", ".cargo/", ".cargo\\", "library/"});
constexpr auto kRustMessageTerminators = std::to_array<std::string_view>(
    {"note: ", "stack backtrace:", "failures:", "test result: ", "---- "});

// Parses "src/cart.rs:12:5".
StackFrame ParseRustLocation(std::string_view location) {
  StackFrame frame{.file = location};
  frame.column = ConsumeNumberSuffix(frame.file);
  frame.line = ConsumeNumberSuffix(frame.file);
  frame.is_library = ContainsAny(frame.file, kRustLibraries);
  return frame;
}

}  // namespace

// The backtrace is ignored, so that a failure has the same mode with and without RUST_BACKTRACE.
std::vector<StackError> ParseRustStack(StackLines lines) {
  // Before Rust 1.73, the quoted message preceded the location and could span several lines.
  static const RE2 kPanic(R"(thread '.*' (?:\(\d+\) )?panicked at )");
  static const RE2 kOldEnding(R"((.*)', (\S+:\d+:\d+))");
  std::vector<StackError> errors;
  bool is_in_message = false;
  for (const std::string_view line : lines) {
    re2::StringPiece rest(line), message, location;
    if (line.starts_with("thread '") && RE2::Consume(&rest, kPanic)) {
      errors.emplace_back();
      is_in_message = true;
      if (!ToView(rest).starts_with('\'')) {
        if (line.ends_with(':') && !rest.empty()) rest.remove_suffix(1);
        errors.back().frames.push_back(ParseRustLocation(ToView(rest)));
        continue;
      }
      rest.remove_prefix(1);
    }
    is_in_message = is_in_message && !StartsWithAny(line, kRustMessageTerminators);
    if (!is_in_message) continue;
    if (errors.back().frames.empty() && RE2::FullMatch(rest, kOldEnding, &message, &location)) {
      errors.back().frames.push_back(ParseRustLocation(ToView(location)));
      rest = message;
      is_in_message = false;
    }
    errors.back().message_lines.push_back(ToView(rest));
    errors.back().is_assertion = errors.back().message_lines.front().starts_with("assertion ");
  }
  return errors;
}

}  // namespace testscope::analysis
