#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/execution.h"
#include "model/ids.h"

namespace testscope {

// The reason that a test or run failed, in order of precedence. The numeric values are persisted.
enum class Cause : uint8_t {
  kProductBug = 0,
  kTestBug = 1,
  kEnvironment = 2,
  kOther = 3,
  kUnmarked = 4,
  kFlaky = 5,
  kNoTests = 6,  // The run failed although no test failed.
};

// Returns "product_bug", "test_bug", "environment", "other", "unmarked", "flaky" or "no_tests".
std::string_view GetCauseName(Cause cause);
// Returns the display label of `cause`, such as "Product bug".
std::string_view GetCauseLabel(Cause cause);
// Parses one of the five causes that a mark can assign. It ignores case and accepts a space or "-"
// for "_".
std::optional<Cause> ParseMarkCause(std::string_view name);

// The failures that a mark covers within its cycle.
enum class MarkScope : uint8_t {
  kFailureMode,  // Those with the failure mode of its example.
  kSignature,    // Those with its signature, which is informative.
  // Those that had its uninformative signature when it was set, and their recurrences.
  kKnownLocations,
};

// The example from which a mark's failure mode is derived. No mode is stored, so that marks survive
// a change of the algorithm.
struct MarkedFailure {
  FingerprintId fingerprint{};
  Failure failure;
  std::vector<std::string> signatures;  // Of all failures with this mode in the marked runs.

  bool operator==(const MarkedFailure&) const = default;
};

// Records a user's classification of past and future failures in one cycle; see MarkScope.
struct Mark {
  std::string cycle;
  std::string signature;
  TestId test{};  // If set, the mark applies only to this test and overrides a cycle-wide mark.
  Cause cause = Cause::kOther;
  std::string note;
  std::string example_message;
  RunId run{};  // The run in which the failure occurred, if known.
  std::string marked_by;
  Instant marked_at;
  std::optional<MarkedFailure> example;  // Empty for a mark on `signature`.
  RunId last_run{};                      // The highest run id when the mark was set.

  bool operator==(const Mark&) const = default;
};

}  // namespace testscope
