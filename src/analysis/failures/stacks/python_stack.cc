#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/failures/stacks/stack_parser.h"
#include "analysis/failures/stacks/stack_text.h"

namespace testscope::analysis {
namespace {

constexpr auto kPythonLibraries = std::to_array<std::string_view>(
    {"site-packages", "dist-packages", "/lib/python", "\\Lib\\", "<frozen "});

StackFrame MakePythonFrame(re2::StringPiece file, re2::StringPiece line,
                           re2::StringPiece function) {
  return {.file = ToView(file),
          .line = ParseLineNumber(line),
          .function = ToView(function),
          .is_library = ContainsAny(ToView(file), kPythonLibraries)};
}

// Parses the interpreter's tracebacks, in which the message follows the frames.
std::vector<StackError> ParseTracebacks(StackLines lines) {
  static const RE2 kFrame(R"re(File "(.+)", line (\d+)(?:, in (.+))?)re");
  static const RE2 kException(R"(^[\w.]*\b[A-Z]\w*(: |:?$))");
  std::vector<StackError> errors;
  for (const std::string_view line : lines) {
    re2::StringPiece file, number, function;
    if (line.starts_with("File \"") && RE2::FullMatch(line, kFrame, &file, &number, &function)) {
      if (errors.empty() || !errors.back().message_lines.empty()) errors.emplace_back();
      errors.back().frames.push_back(MakePythonFrame(file, number, function));
    } else if (errors.empty() || line.starts_with("Traceback (") ||
               line.ends_with(" exception occurred:") || line.ends_with(" following exception:")) {
      continue;
    } else if (!errors.back().message_lines.empty() || RE2::PartialMatch(line, kException)) {
      errors.back().message_lines.push_back(line);
    } else if (errors.back().frames.back().statement.empty()) {
      errors.back().frames.back().statement = line;
    }
  }
  return errors;
}

// Parses pytest's entries. In the long format, the source precedes "cart.py:12: ValueError" and has
// ">" before the failing statement. In the short format, the statement follows "cart.py:12: in f".
// One stack can mix the formats. The message lines start with "E".
class PytestParser {
 public:
  std::vector<StackError> Parse(StackLines lines) && {
    for (const std::string_view line : lines) {
      if (line == "E" || line.starts_with("E ")) {
        ReadMessageLine(line);
      } else if (line.starts_with("> ")) {
        ReadFailingStatement(RemoveMarker(line));
      } else if (!ReadLocation(line)) {
        ReadSourceLine(line);
      }
    }
    if (errors_.front().frames.empty()) errors_.clear();
    return std::move(errors_);
  }

 private:
  static std::string_view RemoveMarker(std::string_view line) {
    return line.substr(std::min(line.find_first_not_of(' ', 1), line.size()));
  }

  void StartEntry() {
    if (!errors_.back().message_lines.empty()) errors_.emplace_back();
  }

  void ReadMessageLine(std::string_view line) {
    line = RemoveMarker(line);
    // These lines print the intermediate objects of an assertion, which vary between runs.
    if (line.empty() || line.starts_with("+  where ") || line.starts_with("+  and ") ||
        line.starts_with("+    ")) {
      return;
    }
    errors_.back().message_lines.push_back(line);
  }

  void ReadFailingStatement(std::string_view statement) {
    StartEntry();
    pending_frame_.statement = statement;
    pending_frame_.statement_index = std::ranges::count(source_lines_, statement);
    source_lines_.clear();
  }

  bool ReadLocation(std::string_view line) {
    static const RE2 kLocation(R"((\S.*\.py):(\d+):(?: in (\S+)| \w+)?)");
    re2::StringPiece file, number, function;
    if (!line.contains(".py:") || !RE2::FullMatch(line, kLocation, &file, &number, &function)) {
      return false;
    }
    StackFrame frame = MakePythonFrame(file, number, function);
    expects_statement_ = !function.empty();
    if (expects_statement_) {
      StartEntry();
    } else {
      frame.function = pending_frame_.function;
      frame.statement = pending_frame_.statement;
      frame.statement_index = pending_frame_.statement_index;
    }
    errors_.back().frames.push_back(frame);
    pending_frame_ = {};
    source_lines_.clear();
    return true;
  }

  void ReadSourceLine(std::string_view line) {
    if (std::exchange(expects_statement_, false) && !errors_.back().frames.empty()) {
      errors_.back().frames.back().statement = line;
      return;
    }
    source_lines_.push_back(line);
    if (line.starts_with("async ")) line.remove_prefix(6);
    if (pending_frame_.function.empty() && line.starts_with("def ")) {
      pending_frame_.function = line.substr(4, line.find('(') - 4);
    }
  }

  std::vector<StackError> errors_{1};
  StackFrame pending_frame_;
  std::vector<std::string_view> source_lines_;
  bool expects_statement_ = false;
};

}  // namespace

std::vector<StackError> ParsePythonStack(StackLines lines) {
  const bool is_pytest =
      std::ranges::any_of(lines, [](auto line) { return line.starts_with("E "); });
  std::vector<StackError> errors;
  if (is_pytest) errors = PytestParser().Parse(lines);
  if (errors.empty()) errors = ParseTracebacks(lines);
  if (errors.empty() && !is_pytest) errors = PytestParser().Parse(lines);
  // Python prints the outermost frame first, and a cause before the error that it caused.
  for (StackError& error : errors) std::ranges::reverse(error.frames);
  std::ranges::reverse(errors);
  return errors;
}

}  // namespace testscope::analysis
