#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace testscope {

struct TestName {
  std::string file_path;  // Relative to the workspace; may be empty.
  std::string suite;
  std::string title;
  std::string params_hash;       // Distinguishes the variants of a parameterized test.
  std::string params;            // The parameters for display; not part of the identity.
  std::string fingerprint;       // Set by the reporter, or computed by ingest if empty.
  uint32_t duplicate_index = 1;  // 1-based among a job's same-named tests; set by ingest.

  bool operator==(const TestName&) const = default;
};

// Formats `name` as "suite > title [params] #duplicate_index", omitting empty and redundant parts.
std::string FormatDisplayName(const TestName& name);

// Returns `path` with forward slashes and without a leading "./" or "/".
std::string NormalizePath(std::string_view path);

// Returns "sha256:" followed by the hash of the lower-cased path, the suite, the title and the
// parameter hash.
std::string ComputeFingerprint(const TestName& name);

// A name-value pair that represents a label (with a lower-case name such as "owner"), an attribute
// or an environment entry.
struct Property {
  std::string name;
  std::string value;

  auto operator<=>(const Property&) const = default;
};
using Properties = std::vector<Property>;

// Returns the canonical form of an environment, such as "browser=firefox, os=linux". If a name
// repeats, its last value is used. Pairs with an empty value are omitted.
std::string FormatEnvironment(const Properties& pairs);

// Parses comma-separated "key=value" pairs. A part without "=" produces a pair with an empty value.
Properties ParseEnvironment(std::string_view text);

}  // namespace testscope
