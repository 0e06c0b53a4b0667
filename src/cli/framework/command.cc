#include "cli/framework/command.h"

#include <algorithm>

#include "base/format.h"
#include "base/setting.h"
#include "base/text.h"

namespace testscope::cli {

int GetExitCode(ErrorKind kind) {
  const bool is_bad_input =
      kind == ErrorKind::kInvalid || kind == ErrorKind::kNotFound || kind == ErrorKind::kTooLarge;
  return is_bad_input ? kExitBadInput : kExitUnavailable;
}

std::string GetLongName(const Option& option) {
  return std::string(option.name.substr(option.name.rfind(',') + 1));
}

bool IsPositional(const Option& option) { return !option.name.starts_with('-'); }
bool IsSwitch(const Option& option) { return !IsPositional(option) && option.value_name.empty(); }

std::string FormatValueName(const Option& option) {
  if (!option.choices.empty()) return JoinText(option.choices, "|");
  return IsPositional(option) ? "" : std::string(option.value_name);
}

std::string FormatHelpText(const Option& option) {
  if (option.default_value.empty()) return std::string(option.help);
  return Format("{} (default: {})", option.help, option.default_value);
}

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool Arguments::Has(std::string_view name) const { return values_.contains(name); }

std::string Arguments::GetString(std::string_view name) const {
  const auto entry = values_.find(name);
  return entry == values_.end() || entry->second.empty() ? "" : entry->second.back();
}

std::vector<std::string> Arguments::GetStrings(std::string_view name) const {
  const auto entry = values_.find(name);
  return entry == values_.end() ? std::vector<std::string>() : entry->second;
}

Result<std::optional<int64_t>> Arguments::GetInteger(std::string_view name, int64_t min,
                                                     int64_t max) const {
  return ParseBoundedInteger(name, GetString(name), min, max);
}

bool Arguments::IsFromEnvironment(std::string_view name) const {
  return std::ranges::find(names_from_environment_, name) != names_from_environment_.end();
}

}  // namespace testscope::cli
