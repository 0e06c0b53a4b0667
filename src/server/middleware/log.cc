#include "server/middleware/log.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>

#include "base/mask.h"
#include "base/text.h"
#include "base/time.h"

namespace testscope::server {
namespace {

constexpr std::array<std::string_view, 4> kLogLevelNames = {"debug", "info", "warning", "error"};
constexpr size_t kMaxLogFieldBytes = 2000;

std::atomic<LogLevel> min_log_level = LogLevel::kInfo;

}  // namespace

void StartLogging(std::string_view level) {
  min_log_level = LogLevel(std::ranges::find(kLogLevelNames, level) - kLogLevelNames.begin());
}

bool IsLogLevelEnabled(LogLevel level) {
  return level >= min_log_level.load(std::memory_order_relaxed);
}

void Log(LogLevel level, std::string_view message, json::object fields) {
  if (!IsLogLevelEnabled(level)) return;
  fields["message"] = message;
  json::object entry = {{"time", FormatInstant(Now())},
                        {"level", kLogLevelNames[std::to_underlying(level)]}};
  for (auto& field : fields) {
    if (field.value().is_string()) {
      std::string text(field.value().get_string());
      CleanText(text);
      MaskSecrets(text);
      field.value() = Truncate(text, kMaxLogFieldBytes);
    }
    entry[field.key()] = std::move(field.value());
  }
  // One call writes the whole line, so the lines of concurrent threads do not interleave.
  std::fputs((SerializeJson(entry) + '\n').c_str(), stderr);
}

}  // namespace testscope::server
