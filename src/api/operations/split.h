#pragma once

#include <array>
#include <string>
#include <vector>

#include "api/core/operation.h"
#include "api/core/values.h"

namespace testscope::api {

struct ShardFiles {
  std::vector<std::string> files;
  Millis expected_ms{};
};
BOOST_DESCRIBE_STRUCT(ShardFiles, (), (files, expected_ms))

struct SplitPlan {
  std::vector<ShardFiles> shards;
  int64_t new_files = 0;  // The number of files without a recorded duration.
};
BOOST_DESCRIBE_STRUCT(SplitPlan, (), (shards, new_files))

inline constexpr int64_t kMaxShardCount = 1000;

struct SplitFilesRequest {
  static constexpr std::array kRequired = {"shards"};

  BoundedInteger<1, kMaxShardCount> shards;
  std::vector<std::string> cycle;
  std::string key;  // Requests with the same key, cycles and files get the same plan.
  RawBody<> body;   // One file name on each line.
};
BOOST_DESCRIBE_STRUCT(SplitFilesRequest, (), (shards, cycle, key, body))

inline constexpr Operation<SplitFilesRequest, SplitPlan> kSplitFiles{
    {.name = "SplitFiles",
     .method = "POST",
     .path = "/api/v1/split",
     .access = Access::kIngestOrRead,
     .idempotent = true,
     .summary = "Share the body's test files, one a line, among shards",
     .request_media_types = "text/plain"}};

}  // namespace testscope::api
