#include "model/triage.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/enum_names.h"

namespace testscope {

std::string_view GetCauseName(Cause cause) { return GetEnumName(cause); }

std::string_view GetCauseLabel(Cause cause) {
  static constexpr std::array kLabels = {"Product bug",    "Test bug",    "Environment",   "Other",
                                         "Not marked yet", "Flaky tests", "Crash or setup"};
  return kLabels.at(ToUnderlying(cause));
}

std::optional<Cause> ParseMarkCause(std::string_view name) {
  std::string normalized = ToLower(Trim(name));
  std::ranges::replace_if(normalized, [](char c) { return c == ' ' || c == '-'; }, '_');
  for (const Cause cause :
       {Cause::kProductBug, Cause::kTestBug, Cause::kEnvironment, Cause::kFlaky, Cause::kOther}) {
    if (normalized == GetCauseName(cause)) return cause;
  }
  return std::nullopt;
}

}  // namespace testscope
