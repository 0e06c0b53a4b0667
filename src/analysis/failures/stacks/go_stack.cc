#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "analysis/failures/stacks/stack_parser.h"
#include "analysis/failures/stacks/stack_text.h"

namespace testscope::analysis {
namespace {

constexpr auto kGoLibraryFunctions = std::to_array<std::string_view>(
    {"runtime.", "runtime/", "testing.", "panic(", "reflect.", "sync.", "created by "});
constexpr auto kGoLibraryPaths = std::to_array<std::string_view>({"/pkg/mod/", "/vendor/"});
constexpr auto kGoStatusLines =
    std::to_array<std::string_view>({"=== ", "--- ", "FAIL", "exit status ", "Test: "});

// Parses the frames of the first goroutine after a panic. Each has a function line and a file line.
std::vector<StackFrame> ParseGoroutine(StackLines lines) {
  std::vector<StackFrame> frames;
  for (size_t i = 1; i < lines.size(); ++i) {
    if (lines[i].starts_with("goroutine ") && !frames.empty()) break;
    StackFrame frame{.file = lines[i].substr(0, lines[i].find(" +0x"))};
    frame.line = ConsumeNumberSuffix(frame.file);
    if (frame.line == 0 || !frame.file.ends_with(".go")) continue;
    frame.function = lines[i - 1].substr(0, lines[i - 1].rfind('('));
    frame.is_library = StartsWithAny(lines[i - 1], kGoLibraryFunctions) ||
                       ContainsAny(frame.file, kGoLibraryPaths);
    frames.push_back(frame);
  }
  return frames;
}

// Reads a line that continues `error`. Testify lists the callers after "Error Trace:".
void ReadGoContinuation(std::string_view line, StackError& error) {
  const bool starts_trace = line.starts_with("Error Trace:");
  StackFrame frame{.file = line.substr(line.find_last_of(" \t") + 1)};
  frame.line = ConsumeNumberSuffix(frame.file);
  if (frame.line > 0 && frame.file.ends_with(".go") && error.message_lines.empty()) {
    if (starts_trace) error.frames.clear();
    error.frames.push_back(frame);
    error.may_be_log = false;
  } else {
    error.message_lines.push_back(line);
  }
}

// Returns whether the wording of `error` distinguishes it from the output of t.Log.
bool HasFailureWording(const StackError& error) {
  static const RE2 kWording(R"((?i)want|expect|\bgot\b|err|fail|should|must|mismatch|refused|!=)");
  return std::ranges::any_of(error.message_lines,
                             [](auto line) { return RE2::PartialMatch(line, kWording); });
}

}  // namespace

std::vector<StackError> ParseGoStack(StackLines lines) {
  static const RE2 kLocation(R"((\S+\.go):(\d+):(?: |$))");
  std::vector<StackError> errors;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    re2::StringPiece rest(line), file, number;
    if (line.starts_with("panic: ") || line.starts_with("fatal error: ")) {
      errors.insert(errors.begin(), {.message_lines = {line.substr(0, line.find(" [recovered"))},
                                     .frames = ParseGoroutine(lines.subspan(i))});
      break;
    }
    if (RE2::Consume(&rest, kLocation, &file, &number)) {
      errors.push_back({.frames = {{.file = ToView(file), .line = ParseLineNumber(number)}},
                        .is_assertion = true,
                        .may_be_log = true});
      if (!rest.empty()) errors.back().message_lines.push_back(ToView(rest));
    } else if (line == "WARNING: DATA RACE") {
      // The report names the functions that raced, so all of it is the message.
      errors.push_back({.message_lines = {line}});
    } else if (!errors.empty() && !StartsWithAny(line, kGoStatusLines)) {
      ReadGoContinuation(line, errors.back());
    }
  }
  for (StackError& error : errors) error.may_be_log = error.may_be_log && !HasFailureWording(error);
  // If every line may be a log line, the last is the most likely to be the failure.
  auto primary = std::ranges::find(errors, false, &StackError::may_be_log);
  if (errors.empty()) return errors;
  if (primary == errors.end()) --primary;
  std::rotate(errors.begin(), primary, primary + 1);
  return errors;
}

}  // namespace testscope::analysis
