#include <re2/re2.h>

#include <array>

#include "analysis/failures/stacks/stack_parser.h"
#include "analysis/failures/stacks/stack_text.h"

namespace testscope::analysis {
namespace {

constexpr auto kCppStatusLines = std::to_array<std::string_view>(
    {"[  FAILED  ]", "[       OK ]", "[----------]", "[==========]", "=====", "*** "});

// Parses the formats in which the location precedes the message: "cart_test.cc:12" (GoogleTest),
// "cart_test.cc:12: FAILED:" (Catch2), "cart_test.cc(12): error: in ..." (Boost.Test) and
// "cart_test.cc:12: ERROR: ..." (doctest).
std::vector<StackError> ParseLeadingLocations(StackLines lines) {
  static const RE2 kLocation(
      R"(((?:[A-Z]:)?[^\s:]+\.(?:cc|cpp|cxx|c|h|hh|hpp|mm))[:(](\d+)\)?)"
      R"((?::?$|: (?:Failure|FAILED:|(?i:(?:fatal )?error):(?: in "[^"]*":)?)\s*))");
  std::vector<StackError> errors;
  bool is_in_message = false;
  for (const std::string_view line : lines) {
    re2::StringPiece rest(line), file, number;
    if (RE2::Consume(&rest, kLocation, &file, &number)) {
      errors.push_back({.frames = {{.file = ToView(file), .line = ParseLineNumber(number)}},
                        .is_assertion = true});
      is_in_message = true;
    } else if (line.starts_with("unknown file")) {
      // GoogleTest has no location for an uncaught exception.
      errors.emplace_back();
      is_in_message = true;
      continue;
    }
    is_in_message = is_in_message && !StartsWithAny(line, kCppStatusLines);
    if (is_in_message && !rest.empty()) errors.back().message_lines.push_back(ToView(rest));
  }
  return errors;
}

// Parses Catch2's JUnit output, in which "at cart_test.cc:12" follows the message.
std::vector<StackError> ParseTrailingLocations(StackLines lines) {
  std::vector<StackError> errors;
  StackError error;
  for (const std::string_view line : lines) {
    StackFrame frame{.file = line.starts_with("at ") ? line.substr(3) : ""};
    frame.line = ConsumeNumberSuffix(frame.file);
    if (frame.line > 0) {
      errors.push_back({std::move(error.message_lines), {frame}, /*is_assertion=*/true});
      error = {};
    } else if (line != "FAILED:" && line != "with expansion:") {
      error.message_lines.push_back(line);
    }
  }
  if (!errors.empty() && !error.message_lines.empty()) errors.push_back(std::move(error));
  return errors;
}

// Parses Boost.Test's JUnit output, which has "- file : ", "- line : " and "- message: " fields.
std::vector<StackError> ParseBoostFields(StackLines lines) {
  static const RE2 kField(R"(- (file|line|message) *: (.*))");
  std::vector<StackError> errors;
  for (const std::string_view line : lines) {
    re2::StringPiece name, value;
    if (!line.starts_with("- ") || !RE2::FullMatch(line, kField, &name, &value)) continue;
    if (name == "file")
      errors.push_back({.frames = {{.file = ToView(value)}}, .is_assertion = true});
    if (errors.empty()) continue;
    if (name == "line") errors.back().frames.back().line = ParseLineNumber(value);
    if (name == "message") errors.back().message_lines.push_back(ToView(value));
  }
  return errors;
}

}  // namespace

std::vector<StackError> ParseCppStack(StackLines lines) {
  std::vector<StackError> errors = ParseLeadingLocations(lines);
  if (errors.empty()) errors = ParseTrailingLocations(lines);
  if (errors.empty()) errors = ParseBoostFields(lines);
  return errors;
}

}  // namespace testscope::analysis
