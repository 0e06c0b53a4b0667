#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/error.h"

// These functions parse the values of flags, environment variables and query parameters. Error
// messages start with `name`.
namespace testscope {

// Parses an integer from `min` to `max` inclusive. Returns nullopt if `text` is empty.
Result<std::optional<int64_t>> ParseBoundedInteger(std::string_view name, std::string_view text,
                                                   int64_t min, int64_t max);

// Parses true, 1, yes or on as true, and false, 0, no or off as false, ignoring case.
Result<bool> ParseBoolean(std::string_view name, std::string_view text);

}  // namespace testscope
