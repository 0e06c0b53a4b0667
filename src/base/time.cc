#include "base/time.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>
#include <re2/re2.h>

#include <array>
#include <cmath>

#include "base/format.h"
#include "base/text.h"

namespace testscope {
namespace {

constexpr double kSecondsPerDay = 86'400;
constexpr double kEndOfYear9999 = 253'402'300'800;

constexpr std::array kInstantFormats = {
    "%Y-%m-%d%ET%H:%M:%E*S %Ez",
    "%Y-%m-%d%ET%H:%M:%E*S",
    "%Y-%m-%d%ET%H:%M:%E*S UTC",
    "%Y-%m-%d %H:%M:%E*S %Ez",
    "%Y-%m-%d %H:%M:%E*S",
    "%Y-%m-%d %H:%M:%E*S UTC",
    "%Y-%m-%d%ET%H:%M %Ez",
    "%Y-%m-%d%ET%H:%M",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d",
    "%a, %d %b %Y %H:%M:%S GMT",
};

std::optional<double> ParseEpochSeconds(const std::string& text) {
  // Eight digits are parsed as YYYYMMDD, which is far more likely than epoch seconds between 1970
  // and 1973.
  static const RE2 kCompactDate(R"((20\d\d)(\d\d)(\d\d))");
  if (std::string year, month, day; RE2::FullMatch(text, kCompactDate, &year, &month, &day)) {
    return ParseEpochSeconds(Format("{}-{}-{}", year, month, day));
  }
  if (double seconds = 0; absl::SimpleAtod(text, &seconds)) return seconds;
  for (const char* format : kInstantFormats) {
    if (absl::Time time; absl::ParseTime(format, text, &time, nullptr)) {
      return absl::ToDoubleSeconds(time - absl::UnixEpoch());
    }
  }
  return std::nullopt;
}

std::optional<double> ParseDurationSeconds(const std::string& text) {
  double number = 0;
  if (absl::SimpleAtod(text, &number)) return number;
  if (text.ends_with('d') && absl::SimpleAtod(text.substr(0, text.size() - 1), &number)) {
    return number * kSecondsPerDay;
  }
  if (absl::Duration duration; absl::ParseDuration(text, &duration)) {
    return absl::ToDoubleSeconds(duration);
  }
  return std::nullopt;
}

}  // namespace

Instant Now() { return std::chrono::time_point_cast<Millis>(std::chrono::system_clock::now()); }

Result<Instant> ParseInstant(std::string_view text) {
  const auto seconds = ParseEpochSeconds(std::string(Trim(text)));
  const bool in_range = seconds && *seconds >= 0 && *seconds < kEndOfYear9999;
  if (!in_range) {
    return InvalidInput(
        "\"{}\" is not a timestamp: expected RFC 3339 (2026-03-01T12:00:00Z) or epoch seconds",
        Truncate(text, 80));
  }
  return FromEpochMillis(std::llround(*seconds * 1000));
}

std::string FormatInstant(Instant instant) { return Format("{:%FT%T}Z", instant); }

Result<Millis> ParseDuration(std::string_view text) {
  std::string normalized = ToLower(text);
  std::erase(normalized, ' ');
  const auto seconds = ParseDurationSeconds(normalized);
  const bool in_range = seconds && *seconds >= 0 && *seconds < kEndOfYear9999;
  if (!in_range) {
    return InvalidInput("\"{}\" is not a duration: expected a value such as 90s, 1m30s or 250ms",
                        Truncate(text, 80));
  }
  return Millis(std::llround(*seconds * 1000));
}

std::string FormatDuration(Millis duration) {
  const int64_t millis = duration.count();
  if (millis < 1000) return Format("{}ms", millis);
  if (millis < 59'950) return Format("{:.1f}s", static_cast<double>(millis) / 1000);
  const auto format_two_units = [](int64_t major_value, char major_unit, int64_t minor_value,
                                   char minor_unit) {
    return minor_value == 0 ? Format("{}{}", major_value, major_unit)
                            : Format("{}{} {}{}", major_value, major_unit, minor_value, minor_unit);
  };
  const int64_t seconds = (millis + 500) / 1000;
  if (seconds < 3600) return format_two_units(seconds / 60, 'm', seconds % 60, 's');
  if (seconds < 86'400) return format_two_units(seconds / 3600, 'h', seconds % 3600 / 60, 'm');
  return format_two_units(seconds / 86'400, 'd', seconds % 86'400 / 3600, 'h');
}

std::optional<Millis> FromSeconds(double seconds) {
  if (seconds >= 0 && seconds <= 366 * kSecondsPerDay) return Millis(std::llround(seconds * 1000));
  return std::nullopt;
}

}  // namespace testscope
