#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "collector/spec/field.h"
#include "collector/spec/pattern.h"
#include "collector/spec/value.h"

namespace testscope::collector {

// A predicate on one telemetry item.
struct Condition {
  // The level at which `key` is looked up. kAny uses the first of item, scope and resource that has
  // the key.
  enum class Level { kAny, kItem, kScope, kResource, kField };
  enum class Relation { kPresent, kAbsent, kEquals, kMatches };

  std::string key;
  Level level = Level::kAny;
  Relation relation = Relation::kEquals;
  Value value;
  std::optional<Pattern> pattern;
};

// One entry of a test's `expect` list.
struct Assertion {
  enum class Kind { kReceived, kDropped, kCount, kEvery, kSome, kNowhere, kIntact, kGolden };

  Kind kind = Kind::kReceived;
  // `exporter` and `where` select the items to check. An empty `exporter` selects all exporters.
  std::string exporter;
  std::vector<Condition> where;

  uint64_t count = 0;                      // Used by kCount.
  std::vector<Condition> conditions;       // Used by kEvery and kSome.
  std::string text;                        // Used by kNowhere if `pattern` is unset.
  std::optional<Pattern> pattern;          // Used by kNowhere.
  std::filesystem::path golden_path;       // Used by kGolden.
  std::vector<std::string> ignored_names;  // Fields and attributes that kGolden and kIntact skip.

  SourceLocation location;
  std::string path;
};

// Parses `field` as an assertion, resolving golden file paths against `directory`. Returns nullopt
// after adding an error.
std::optional<Assertion> ReadAssertion(const Field& field, const std::filesystem::path& directory);

// Returns whether `assertion` requires that some data does not arrive, which can be verified only
// at the end of the observation window.
bool IsAbsenceAssertion(const Assertion& assertion);

// Returns a human-readable description of what the assertion or condition expects.
std::string FormatExpectation(const Assertion& assertion);
std::string FormatExpectation(const Condition& condition);

}  // namespace testscope::collector
