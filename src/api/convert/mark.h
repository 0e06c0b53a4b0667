#pragma once

#include <optional>

#include "analysis/failures/marks.h"
#include "api/types/mark.h"

namespace testscope::api {

// Returns nullopt if `mark` is null.
inline std::optional<FailureMark> ToFailureMark(const analysis::ResolvedMark* mark) {
  if (mark == nullptr) return std::nullopt;
  return FailureMark{.cause = mark->cause,
                     .note = mark->note,
                     .scope = mark->scope,
                     .signature = mark->signature,
                     .failure_mode = mark->mode.transform([](const auto& mode) { return mode.id; }),
                     .test_id = NullIfZero(mark->test),
                     .spans_tests = mark->SpansTests()};
}

}  // namespace testscope::api
