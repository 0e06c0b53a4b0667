#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "analysis/failures/stacks/stack_parser.h"
#include "analysis/failures/stacks/stack_text.h"

namespace testscope::analysis {
namespace {

constexpr auto kJvmLibraries = std::to_array<std::string_view>({"java.",
                                                                "org.junit.",
                                                                "jdk.",
                                                                "sun.",
                                                                "junit.",
                                                                "org.apache.maven.",
                                                                "org.gradle.",
                                                                "worker.org.gradle.",
                                                                "org.apache.tools.ant.",
                                                                "javax.",
                                                                "com.sun.",
                                                                "org.testng.",
                                                                "org.opentest4j.",
                                                                "org.hamcrest.",
                                                                "org.assertj.",
                                                                "org.mockito.",
                                                                "org.awaitility.",
                                                                "com.google.common.",
                                                                "org.springframework.",
                                                                "org.spockframework.",
                                                                "org.codehaus.groovy.",
                                                                "kotlin.",
                                                                "kotlinx.",
                                                                "io.kotest.",
                                                                "scala.",
                                                                "org.scalatest.",
                                                                "com.intellij."});
constexpr auto kDotnetLibraries =
    std::to_array<std::string_view>({"System.", "Microsoft.", "Xunit.", "NUnit.",
                                     "FluentAssertions.", "Shouldly.", "Moq.", "InvokeStub_"});
constexpr auto kJavaScriptLibraries =
    std::to_array<std::string_view>({"node_modules", "node:", "<anonymous>", "__cypress"});
constexpr auto kRubyLibraries =
    std::to_array<std::string_view>({"/gems/", "/lib/ruby/", "<internal:", "/bin/"});
constexpr auto kPhpLibraries = std::to_array<std::string_view>({"vendor/", "vendor\\", "phar://"});

// Parses "at java.base/com.shop.Cart.total(Cart.java:12)".
std::optional<StackFrame> ParseJvmFrame(std::string_view line) {
  if (!line.starts_with("at ")) return std::nullopt;
  line.remove_prefix(3);
  const size_t open = line.find('(');
  if (open == std::string_view::npos || !line.ends_with(')')) return std::nullopt;
  StackFrame frame{.file = line.substr(open + 1, line.size() - open - 2),
                   .function = GetFileName(line.substr(0, open))};
  frame.line = ConsumeNumberSuffix(frame.file);
  const bool has_source = frame.line > 0 && !frame.file.contains(':') && !frame.file.contains(' ');
  if (!frame.function.contains('.') || line.substr(0, open).ends_with(' ') ||
      !(has_source || frame.file == "Native Method" || frame.file == "Unknown Source")) {
    return std::nullopt;
  }
  frame.is_library = !has_source || StartsWithAny(frame.function, kJvmLibraries);
  return frame;
}

// Parses "at total (/app/cart.js:12:5)", "at /app/cart.js:12:5" and "❯ total cart.js:12:5".
std::optional<StackFrame> ParseJavaScriptFrame(std::string_view line) {
  if (!line.starts_with("at ") && !line.starts_with("❯ ")) return std::nullopt;
  const bool is_vitest = !line.starts_with("at ");
  line.remove_prefix(line.find(' ') + 1);
  if (line.starts_with("async ")) line.remove_prefix(6);
  if (line.ends_with(" {")) line.remove_suffix(2);
  StackFrame frame{.file = line};
  if (const size_t open = line.find(" ("); open != std::string_view::npos && line.ends_with(')')) {
    frame = {.file = line.substr(open + 2, line.size() - open - 3),
             .function = line.substr(0, open)};
  } else if (const size_t space = line.rfind(' '); is_vitest && space != std::string_view::npos) {
    frame = {.file = line.substr(space + 1), .function = line.substr(0, space)};
  }
  frame.column = ConsumeNumberSuffix(frame.file);
  frame.line = ConsumeNumberSuffix(frame.file);
  if (frame.line == 0 && frame.file != "<anonymous>") return std::nullopt;
  if (frame.file.starts_with("file://")) frame.file.remove_prefix(7);
  frame.file = frame.file.substr(0, frame.file.find('?'));
  frame.is_library = ContainsAny(frame.file, kJavaScriptLibraries);
  return frame;
}

// Parses "at Shop.Cart.Total(Int32 count) in /app/Cart.cs:line 12".
std::optional<StackFrame> ParseDotnetFrame(std::string_view line) {
  static const RE2 kFrame(R"(at ([^ (]+\.[^ (]+) ?\([^)]*\)(?: in (.+):line (\d+))?)");
  re2::StringPiece function, file, number;
  if (!line.starts_with("at ") || !RE2::FullMatch(line, kFrame, &function, &file, &number)) {
    return std::nullopt;
  }
  StackFrame frame{
      .file = ToView(file), .line = ParseLineNumber(number), .function = ToView(function)};
  frame.is_library = StartsWithAny(frame.function, kDotnetLibraries);
  return frame;
}

// Parses "app/cart.rb:12:in 'total'", with RSpec's "# " prefix or without it.
std::optional<StackFrame> ParseRubyFrame(std::string_view line) {
  static const RE2 kFrame(R"((?:# |from )?(\S+):(\d+):in [`'](.*)')");
  re2::StringPiece file, number, function;
  if (!line.ends_with('\'') || !RE2::FullMatch(line, kFrame, &file, &number, &function)) {
    return std::nullopt;
  }
  return StackFrame{.file = ToView(file),
                    .line = ParseLineNumber(number),
                    .function = ToView(function),
                    .is_library = ContainsAny(ToView(file), kRubyLibraries)};
}

// Parses "/app/Cart.php:12" and "#0 /app/Cart.php(12): total()".
std::optional<StackFrame> ParsePhpFrame(std::string_view line) {
  static const RE2 kFrame(R"((?:#\d+ |at )?(\S+\.php)[:(](\d+)(?:\): .*)?)");
  re2::StringPiece file, number;
  if (!line.contains(".php") || !RE2::FullMatch(line, kFrame, &file, &number)) return std::nullopt;
  return StackFrame{.file = ToView(file),
                    .line = ParseLineNumber(number),
                    .is_library = ContainsAny(ToView(file), kPhpLibraries)};
}

using FrameParser = std::optional<StackFrame> (*)(std::string_view line);
constexpr auto kFrameParsers = std::to_array<FrameParser>(
    {ParseJvmFrame, ParseJavaScriptFrame, ParseDotnetFrame, ParseRubyFrame, ParsePhpFrame});

std::optional<StackFrame> ParseAnyFrame(std::string_view line) {
  for (const FrameParser parse : kFrameParsers) {
    if (auto frame = parse(line)) return frame;
  }
  return std::nullopt;
}

// Returns whether `line`, which follows a frame, starts a cause or a further error.
bool IsErrorHeader(std::string_view line) {
  static const RE2 kHeader(
      R"(^(Caused by|Suppressed:|\[cause\]|[\w.$\\]*(Error|Exception|Failure)\b|Test timeout))");
  return RE2::PartialMatch(line, kHeader);
}

// A JVM thread dump lists every thread in arbitrary order, so it says nothing about the failure.
bool IsThreadDumpHeader(std::string_view line) {
  return line.starts_with('"') && (line.contains(" prio=") || line.contains(" Id="));
}

// Returns whether `line`, which follows a frame, belongs to the stack and not to a further error.
bool IsStackContinuation(std::string_view line) {
  static constexpr auto kPrefixes =
      std::to_array<std::string_view>({"at ", "❯ ", "...", "---", "# "});
  return StartsWithAny(line, kPrefixes) || IsSourceExcerpt(line);
}

}  // namespace

std::vector<StackError> ParseFrameList(StackLines lines) {
  std::vector<StackError> errors(1);
  // Text after a frame that has no error header, such as a thrown string. It takes no frames, so
  // that an unrecognized line within a stack does not separate an error from its callers.
  StackError untyped_error;
  bool is_in_dump = false;
  bool is_in_thread_dump = false;
  bool has_stack = false;
  for (const std::string_view line : lines) {
    if (IsThreadDumpHeader(line)) {
      is_in_dump = is_in_thread_dump = has_stack = true;
    } else if (const auto frame = ParseAnyFrame(line)) {
      if (is_in_thread_dump) continue;
      errors.back().frames.push_back(*frame);
      is_in_dump = false;
      has_stack = true;
    } else {
      const bool is_in_message = errors.back().frames.empty() && !is_in_thread_dump;
      const bool is_dump_header = IsDumpHeader(line);
      is_in_dump |= is_dump_header;
      if (!is_dump_header && (is_in_dump || !is_in_message) && IsErrorHeader(line)) {
        errors.push_back({.message_lines = {line}});
        is_in_dump = is_in_thread_dump = false;
      } else if (is_in_message) {
        errors.back().message_lines.push_back(line);
      } else if (!is_in_dump && !IsStackContinuation(line)) {
        untyped_error.message_lines.push_back(line);
      }
    }
  }
  if (!has_stack) return {};
  if (!untyped_error.message_lines.empty()) errors.push_back(std::move(untyped_error));
  return errors;
}

}  // namespace testscope::analysis
