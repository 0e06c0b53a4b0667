#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace testscope::analysis {

struct StackFrame {
  std::string_view file;
  uint32_t line = 0;
  uint32_t column = 0;
  std::string_view function;
  // The source text of the statement, if the stack prints it.
  std::string_view statement;
  // The number of identical statements that precede this one in the printed source.
  uint32_t statement_index = 0;
  // The frame belongs to a test framework, the runtime or an installed dependency.
  bool is_library = false;
};

// One error in a stack: an exception, its cause, or one of several failed checks.
struct StackError {
  std::vector<std::string_view> message_lines;
  std::vector<StackFrame> frames;  // The innermost frame is first.
  // The format shows that a check failed, whatever the wording of the message.
  bool is_assertion = false;
  // The text may be a log line, since Go prints t.Log and t.Error alike.
  bool may_be_log = false;
};

using StackLines = std::span<const std::string_view>;

// Returns the errors of a failure, the primary error first; there is at least one. The results are
// views into `message` and `stack`. A stack in an unknown format becomes message lines.
std::vector<StackError> ParseStack(std::string_view message, std::string_view stack);

// Each parser returns no errors if `lines` is not in its format.
std::vector<StackError> ParseCppStack(StackLines lines);
std::vector<StackError> ParseGoStack(StackLines lines);
std::vector<StackError> ParsePythonStack(StackLines lines);
std::vector<StackError> ParseRustStack(StackLines lines);
// Parses the formats in which a message precedes one line for each frame: those of the JVM, .NET,
// JavaScript, Ruby and PHP.
std::vector<StackError> ParseFrameList(StackLines lines);

}  // namespace testscope::analysis
