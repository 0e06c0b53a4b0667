#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"

namespace testscope {

using Millis = std::chrono::milliseconds;
using Instant = std::chrono::sys_time<Millis>;
using Clock = std::function<Instant()>;

Instant Now();

constexpr Instant FromEpochMillis(int64_t millis) { return Instant(Millis(millis)); }
constexpr int64_t ToEpochMillis(Instant instant) { return instant.time_since_epoch().count(); }

// Parses RFC 3339 (the time zone defaults to UTC, and a space may replace the T), a date without a
// time, an HTTP date or epoch seconds. Rejects instants before 1970 or after 9999.
Result<Instant> ParseInstant(std::string_view text);

// Formats `instant` as RFC 3339 in UTC with millisecond precision.
std::string FormatInstant(Instant instant);

// Parses a non-negative duration such as "90s", "1.5h", "1m30s", "250ms" or "7d". The default unit
// is seconds.
Result<Millis> ParseDuration(std::string_view text);

// Formats `duration` for display, such as "850ms", "4.2s", "3m 20s", "5h 12m" or "2d 3h".
std::string FormatDuration(Millis duration);

// Rounds `seconds` to the nearest millisecond. Returns nullopt if it is negative, not finite or
// more than a year.
std::optional<Millis> FromSeconds(double seconds);

}  // namespace testscope
