#pragma once

#include <cstdint>
#include <string_view>

#include "base/json.h"

namespace testscope::server {

enum class LogLevel : uint8_t { kDebug, kInfo, kWarning, kError };

// Sets the minimum `level` to log: "debug", "info", "warning" or "error". Each entry goes to
// standard error as one line of JSON, with credentials masked.
void StartLogging(std::string_view level);

bool IsLogLevelEnabled(LogLevel level);
void Log(LogLevel level, std::string_view message, json::object fields = {});

}  // namespace testscope::server
