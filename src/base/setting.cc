#include "base/setting.h"

#include "base/format.h"
#include "base/text.h"

namespace testscope {

Result<std::optional<int64_t>> ParseBoundedInteger(std::string_view name, std::string_view text,
                                                   int64_t min, int64_t max) {
  if (text.empty()) return std::nullopt;
  const auto number = ParseInteger(text);
  if (number && *number >= min && *number <= max) return number;
  const std::string range =
      max == INT64_MAX ? Format("of at least {}", min) : Format("from {} to {}", min, max);
  return InvalidInput("{} must be a whole number {}, not \"{}\"", name, range, Truncate(text, 100));
}

Result<bool> ParseBoolean(std::string_view name, std::string_view text) {
  const std::string normalized = ToLower(Trim(text));
  if (normalized == "true" || normalized == "1" || normalized == "yes" || normalized == "on")
    return true;
  if (normalized == "false" || normalized == "0" || normalized == "no" || normalized == "off")
    return false;
  return InvalidInput("{} must be true or false, not \"{}\"", name, Truncate(text, 100));
}

}  // namespace testscope
