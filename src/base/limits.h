#pragma once

#include <cstddef>

// This file defines the limits that several layers share. docs/limits.md documents them for users.
namespace testscope::limits {

// The maximum size of a request body, both before and after decompression.
inline constexpr size_t kMaxRequestBytes = 64 << 20;
// The maximum size of a report file or coverage file.
inline constexpr size_t kMaxFileBytes = 512 << 20;
// The maximum nesting depth of JSON, XML, YAML, protobuf messages and steps.
inline constexpr size_t kMaxNesting = 128;
// The maximum number of test attempts in one job.
inline constexpr size_t kMaxExecutions = 2'000'000;

// Names and texts that exceed these sizes are truncated, not rejected.
inline constexpr size_t kMaxNameBytes = 2 << 10;
inline constexpr size_t kMaxTextBytes = 64 << 10;

}  // namespace testscope::limits
