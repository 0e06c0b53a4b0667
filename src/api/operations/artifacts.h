#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "api/core/operation.h"
#include "api/types/acknowledgement.h"

namespace testscope::api {

struct StoreArtifactRequest {
  std::string content_type;  // The default is the Content-Type header.
  RawBody<> body;
};
BOOST_DESCRIBE_STRUCT(StoreArtifactRequest, (), (content_type, body))

struct ArtifactReceipt {
  std::string key;
};
BOOST_DESCRIBE_STRUCT(ArtifactReceipt, (), (key))

inline constexpr Operation<StoreArtifactRequest, ArtifactReceipt> kStoreArtifact{
    {.name = "StoreArtifact",
     .method = "POST",
     .path = "/api/v1/artifacts",
     .access = Access::kIngest,
     .idempotent = true,
     .summary = "Store the body as an artifact; gives its key",
     .success_status = 201,
     .request_media_types = "application/octet-stream"}};

struct GetArtifactRequest {
  static constexpr std::array kRequired = {"key"};

  std::string key;
  std::string name;  // The file name for a download.
};
BOOST_DESCRIBE_STRUCT(GetArtifactRequest, (), (key, name))

inline constexpr Operation<GetArtifactRequest, RawResponse<>> kGetArtifact{
    {.name = "GetArtifact",
     .path = "/api/v1/artifacts",
     .summary = "An artifact's content",
     .response_media_types = "*/*",
     .supports_ranges = true}};

// The response repeats `execution_index` and `name`, which have no other use.
struct PlannedArtifact {
  static constexpr bool kCamelCase = true;
  static constexpr std::array kRequired = {"sizeBytes"};

  std::optional<int64_t> execution_index;
  std::optional<std::string> name;
  std::string content_type;
  BoundedInteger<0> size_bytes;
};
BOOST_DESCRIBE_STRUCT(PlannedArtifact, (), (execution_index, name, content_type, size_bytes))

struct PlannedArtifacts {
  static constexpr std::array kRequired = {"artifacts"};

  std::vector<PlannedArtifact> artifacts;
};
BOOST_DESCRIBE_STRUCT(PlannedArtifacts, (), (artifacts))

struct PresignArtifactsRequest {
  PlannedArtifacts body;
};
BOOST_DESCRIBE_STRUCT(PresignArtifactsRequest, (), (body))

struct PresignedArtifact {
  static constexpr bool kCamelCase = true;

  std::string key;
  std::string upload_url;
  std::optional<int64_t> execution_index;
  std::optional<std::string> name;
};
BOOST_DESCRIBE_STRUCT(PresignedArtifact, (), (key, upload_url, execution_index, name))

struct PresignedArtifacts {
  std::vector<PresignedArtifact> items;
};
BOOST_DESCRIBE_STRUCT(PresignedArtifacts, (), (items))

inline constexpr Operation<PresignArtifactsRequest, PresignedArtifacts> kPresignArtifacts{
    {.name = "PresignArtifacts",
     .method = "POST",
     .path = "/v1/artifacts/presign",
     .access = Access::kIngest,
     .summary = "Signed URLs for uploading artifacts"}};

struct StorePresignedArtifactRequest {
  std::string ticket;
  RawBody<> body;
};
BOOST_DESCRIBE_STRUCT(StorePresignedArtifactRequest, (), (ticket, body))

inline constexpr Operation<StorePresignedArtifactRequest, Acknowledgement> kStorePresignedArtifact{
    {.name = "StorePresignedArtifact",
     .method = "PUT",
     .path = "/v1/artifacts/upload",
     .access = Access::kPublic,
     .idempotent = true,
     .summary = "Store an artifact through a signed URL",
     .request_media_types = "application/octet-stream"}};

}  // namespace testscope::api
