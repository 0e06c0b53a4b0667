#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "otlp/common.h"

namespace testscope::otlp {

struct LogRecord {
  uint32_t resource = 0;
  uint32_t scope = 0;
  uint64_t time_ns = 0;
  uint64_t observed_time_ns = 0;
  int32_t severity_number = 0;
  std::string_view severity_text;
  std::string_view event_name;
  Value body;
  Attributes attributes;
  TraceId trace_id;
  SpanId span_id = 0;
};

struct Logs : Batch {
  std::vector<LogRecord> records;
};

// Decodes an ExportLogsServiceRequest. Invalid records are skipped and counted in `rejected`.
Result<Logs> DecodeLogs(std::string body, Encoding encoding);

}  // namespace testscope::otlp
