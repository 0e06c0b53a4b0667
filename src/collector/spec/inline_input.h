#pragma once

#include <map>
#include <string>

#include "base/time.h"
#include "collector/spec/field.h"

namespace testscope::collector {

// Converts the inline `spans`, `logs` and `metrics` inputs of one test to OTLP. IDs are derived
// from names, so they are stable across runs and a span can have its parent in an earlier input.
class InlineInputBuilder {
 public:
  explicit InlineInputBuilder(Instant now) : now_(now) {}

  // Returns `input` as an OTLP/JSON export request. The result is invalid if an error was added.
  std::string BuildRequest(const Field& input);

 private:
  json::object BuildSpan(const Field& field);
  json::object BuildLogRecord(const Field& field) const;
  json::object BuildMetric(const Field& field) const;

  Instant now_;
  std::map<std::string, int> span_counts_;
};

}  // namespace testscope::collector
