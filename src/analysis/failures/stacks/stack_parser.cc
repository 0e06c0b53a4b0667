#include "analysis/failures/stacks/stack_parser.h"

#include <re2/re2.h>

#include <algorithm>

#include "analysis/failures/stacks/stack_text.h"

namespace testscope::analysis {
namespace {

// Removes the name of the test, which Minitest, PHPUnit and Playwright put into the message.
void RemoveTestName(std::vector<std::string_view>& lines) {
  static const RE2 kTestName(
      R"((?:(?:Failure|Error):\s+)?[A-Z]\S*#test_\S+(?: \[[^\]]*\])?:\s*|[\w\\]+::\w+(?: with data set .*)?$|)"
      R"(\S+\.[cm]?[jt]sx?:\d+:\d+ .*|.*:\d+:\d+ › .*)");
  if (!lines.empty() && (lines.front() == "Failure:" || lines.front() == "Error:"))
    lines.erase(lines.begin());
  if (lines.empty()) return;
  re2::StringPiece rest(lines.front());
  if (!RE2::Consume(&rest, kTestName)) return;
  lines.front().remove_prefix(lines.front().size() - rest.size());
  if (lines.front().empty()) lines.erase(lines.begin());
}

// Prepends `message_lines` to the message of `error`, unless the stack repeats them.
void MergeMessage(std::vector<std::string_view> message_lines, StackError& error) {
  RemoveTestName(message_lines);
  RemoveTestName(error.message_lines);
  if (message_lines.empty()) return;
  // An XML attribute can contain all the lines of the message, joined by spaces.
  const std::string_view prefix = message_lines.front().substr(0, 16);
  const auto contains_prefix = [&](std::string_view line) { return line.contains(prefix); };
  if (std::ranges::any_of(error.message_lines, contains_prefix)) return;
  error.message_lines.insert(error.message_lines.begin(), message_lines.begin(),
                             message_lines.end());
}

}  // namespace

std::vector<StackError> ParseStack(std::string_view message, std::string_view stack) {
  const std::vector<std::string_view> lines = SplitTrimmedLines(stack.empty() ? message : stack);
  std::vector<StackError> errors;
  if (stack.contains("panicked at ") || stack.empty()) errors = ParseRustStack(lines);
  if (errors.empty() && (stack.contains(".go:") || stack.empty())) errors = ParseGoStack(lines);
  if (errors.empty() && (stack.contains(".py") || stack.empty())) errors = ParsePythonStack(lines);
  if (errors.empty()) {
    errors = ParseFrameList(lines);
    // Unlike the other formats, a frame list need not repeat the message.
    if (!errors.empty()) MergeMessage(SplitTrimmedLines(message), errors.front());
  }
  if (errors.empty()) errors = ParseCppStack(lines);
  if (errors.empty()) errors.push_back({.message_lines = lines});
  if (errors.front().message_lines.empty() || errors.front().frames.empty()) {
    MergeMessage(SplitTrimmedLines(message), errors.front());
  }
  return errors;
}

}  // namespace testscope::analysis
