#include "analysis/failures/error_description.h"

#include <algorithm>
#include <array>

#include "analysis/failures/message_normalizer.h"
#include "analysis/failures/stacks/stack_text.h"

namespace testscope::analysis {
namespace {

// Types that some producers give to every failure, and that others omit.
constexpr auto kPlaceholderTypes = std::to_array<std::string_view>(
    {"Error", "error", "ERROR", "Failure", "failure", "FAILURE", "Failed", "failed"});
constexpr auto kHttpSuccessStatuses = std::to_array<std::string_view>({"200", "201", "202", "204"});

// Removes a prefix such as "Caused by: java.io.IOException: " from `line` and returns the type.
std::string_view ConsumeErrorType(std::string_view& line, std::string_view reported_type) {
  for (const std::string_view label : {"Caused by: ", "Suppressed: ", "[cause]: "}) {
    if (line.starts_with(label)) line.remove_prefix(label.size());
  }
  std::string_view type = line.substr(0, line.find(' '));
  const size_t length = type.size();
  if (!type.ends_with(':') && length < line.size()) return {};
  if (type.ends_with(':')) type.remove_suffix(1);
  if (type != reported_type && !type.ends_with("Error") && !type.ends_with("Exception") &&
      !type.ends_with("Failure")) {
    return {};
  }
  line.remove_prefix(std::min(length + 1, line.size()));
  return type;
}

void AppendMessageLine(std::string_view line, ErrorDescription& description) {
  if (line.empty()) return;
  if (!description.message.empty()) description.message += '\n';
  description.message += NormalizeMessageLine(line, description.operands);
}

// A 503 and a 404 in place of a 200 have different causes, so they are a part of the message.
void AppendHttpStatuses(ErrorDescription& description) {
  if (description.traits.is_inequality || description.operands.size() > 4 ||
      std::ranges::find_first_of(description.operands, kHttpSuccessStatuses) ==
          description.operands.end()) {
    return;
  }
  for (const std::string& operand : description.operands) {
    if (operand.size() == 3 && !operand.contains('.') && operand >= "300" && operand < "600") {
      description.message += "\nstatus " + operand;
    }
  }
}

}  // namespace

ErrorDescription DescribeError(const StackError& error, std::string_view reported_type) {
  ErrorDescription description;
  std::string_view type;
  StackLines lines = error.message_lines;
  if (!lines.empty()) {
    std::string_view first_line = lines.front();
    type = ConsumeErrorType(first_line, reported_type);
    // pytest omits the type of a rewritten assertion.
    if (type.empty() && first_line.starts_with("assert ")) type = "AssertionError";
    AppendMessageLine(first_line, description);
    lines = lines.subspan(1);
  }
  if (type.empty()) type = reported_type;
  type.remove_prefix(type.find_last_of(".:\\") + 1);
  if (!std::ranges::contains(kPlaceholderTypes, type)) description.type = type;

  const auto dump = std::ranges::find_if(lines, IsDumpHeader);
  for (const std::string_view line : StackLines(lines.begin(), dump)) {
    if (!IsSourceExcerpt(line)) AppendMessageLine(line, description);
  }
  description.traits = ClassifyMessage(description.type, description.message);
  description.traits.is_assertion |= error.is_assertion;
  AppendHttpStatuses(description);

  // Only Playwright's call log names the element for which an action timed out.
  const auto locator =
      std::find_if(dump, lines.end(), [](auto line) { return line.contains("waiting for "); });
  if (locator != lines.end()) AppendMessageLine(*locator, description);
  return description;
}

}  // namespace testscope::analysis
