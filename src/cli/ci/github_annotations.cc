#include "cli/ci/github_annotations.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "base/format.h"
#include "base/text.h"

namespace testscope::cli {
namespace {

std::string EscapeCommandData(const std::string& text) {
  return absl::StrReplaceAll(text, {{"%", "%25"}, {"\r", "%0D"}, {"\n", "%0A"}});
}

std::string EscapeCommandProperty(const std::string& text) {
  return absl::StrReplaceAll(EscapeCommandData(text), {{":", "%3A"}, {",", "%2C"}});
}

std::string FormatFailureAnnotation(const api::GateFailure& failure) {
  std::string location;
  if (failure.file) {
    location = Format("file={},", EscapeCommandProperty(*failure.file));
    if (failure.line) location += Format("line={},", *failure.line);
  }
  return Format("::error {}title={}::{}\n", location, EscapeCommandProperty(failure.full_name),
                EscapeCommandData(Format("{}\nWhy: {}\nNext: {}", failure.message, failure.evidence,
                                         failure.action)));
}

std::string FormatProblemAnnotation(const api::GateProblem& problem) {
  const std::string title = Format("{}{}{}", GetEnumName(problem.kind), problem.lane ? " in " : "",
                                   problem.lane.value_or(""));
  return Format("::error title={}::{}\n", EscapeCommandProperty(title),
                EscapeCommandData(Format("{}\nNext: {}", problem.detail, problem.action)));
}

}  // namespace

std::string FormatGithubAnnotations(const api::GateResult& gate) {
  constexpr size_t kMaxAnnotations = 10;
  std::vector<std::string> commands;
  // A test that fails alike in several environments gets one annotation.
  const auto add_command = [&](std::string command) {
    if (commands.size() < kMaxAnnotations && !std::ranges::contains(commands, command))
      commands.push_back(std::move(command));
  };
  for (const api::GateFailure& failure : gate.failures) {
    if (failure.blocks) add_command(FormatFailureAnnotation(failure));
  }
  for (const api::GateProblem& problem : gate.problems) {
    add_command(FormatProblemAnnotation(problem));
  }
  return JoinText(commands, "");
}

}  // namespace testscope::cli
