#pragma once

#include <cstdint>
#include <utility>

namespace testscope {

// All ids start at 1. A value-initialized id (0) means "none".
enum class ProjectId : int64_t {};
// Run ids and job ids are unique within a project.
enum class RunId : int64_t {};
enum class JobId : int64_t {};
// Identifies one exact test name in one cycle. The ids are dense, so they can be used as array
// indexes.
enum class FingerprintId : uint32_t {};
// Identifies a test across moves and renames. Its value is the id of the test's oldest fingerprint.
enum class TestId : uint32_t {};

template <class Id>
constexpr auto ToUnderlying(Id id) {
  return std::to_underlying(id);
}

}  // namespace testscope
