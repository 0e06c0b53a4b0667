#include "report/messages/badge.h"

#include "base/format.h"
#include "base/text.h"
#include "report/document/text_format.h"

namespace testscope::report {
namespace {

// White text has a contrast ratio of at least 4.5 on each of these colors.
constexpr std::string_view kBadgeGreen = "#1a7f37";
constexpr std::string_view kBadgeAmber = "#9a6700";
constexpr std::string_view kBadgeRed = "#cf222e";
constexpr std::string_view kBadgeBlue = "#0969da";
constexpr std::string_view kBadgeGrey = "#6e7781";

std::string DrawBadge(std::string_view label, std::string_view value, std::string_view color) {
  constexpr size_t kCharacterWidth = 6;
  constexpr size_t kPadding = 14;
  const size_t label_width = label.size() * kCharacterWidth + kPadding;
  const size_t value_width = value.size() * kCharacterWidth + kPadding;
  const std::string escaped_value = EscapeHtml(value);
  return Format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="20" role="img">)"
      R"(<title>{1}: {2}</title>)"
      R"(<rect width="{0}" height="20" rx="3" fill="{3}"/>)"
      R"(<path d="M3 0H{4}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#424a53"/>)"
      R"(<g fill="#fff" font-family="Arial,Helvetica,sans-serif" font-size="11" text-anchor="middle">)"
      R"(<text x="{5}" y="14">{1}</text><text x="{6}" y="14">{2}</text></g></svg>)",
      label_width + value_width, label, escaped_value, color, label_width, label_width / 2,
      label_width + value_width / 2);
}

}  // namespace

Result<std::string> RenderBadge(const analysis::DefaultBranchStatus& branch_status,
                                std::string_view name) {
  if (name == "coverage") {
    if (!branch_status.coverage_pct) return DrawBadge(name, "unknown", kBadgeGrey);
    return DrawBadge(name, FormatPercent(*branch_status.coverage_pct), kBadgeBlue);
  }
  if (name != "status" && name != "tests" && name != "flaky") {
    return Fail(ErrorKind::kNotFound,
                "unknown badge \"{}\": expected status, tests, flaky or coverage", name);
  }
  const std::string_view label = name == "flaky" ? "flaky tests" : "tests";
  const bool is_failing = branch_status.is_failing.value_or(false);
  if (name != "flaky" && branch_status.is_unfinished && !is_failing)
    return DrawBadge(label, "unfinished", kBadgeGrey);
  if (name != "flaky" && branch_status.is_skipped && branch_status.is_failing == false)
    return DrawBadge(label, "skipped", kBadgeGrey);
  if (!branch_status.is_failing.has_value()) return DrawBadge(label, "unknown", kBadgeGrey);
  if (name == "flaky") {
    return DrawBadge(label, std::to_string(branch_status.flaky),
                     branch_status.flaky == 0 ? kBadgeGreen : kBadgeAmber);
  }
  const std::string_view color = is_failing ? kBadgeRed : kBadgeGreen;
  if (name == "status") return DrawBadge(label, is_failing ? "failing" : "passing", color);
  std::string counts = Format("{} passed", branch_status.passed);
  if (branch_status.failed > 0) counts += Format(", {} failed", branch_status.failed);
  return DrawBadge(label, counts, color);
}

}  // namespace testscope::report
