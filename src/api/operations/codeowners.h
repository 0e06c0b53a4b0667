#pragma once

#include <array>
#include <string>

#include "api/core/operation.h"
#include "api/types/acknowledgement.h"

namespace testscope::api {

struct CodeownersFile {
  static constexpr std::array kRequired = {"content"};

  std::string content;
};
BOOST_DESCRIBE_STRUCT(CodeownersFile, (), (content))

struct SetCodeownersRequest {
  std::string branch;
  RawBody<CodeownersFile> body;  // The file's text, or JSON.
};
BOOST_DESCRIBE_STRUCT(SetCodeownersRequest, (), (branch, body))

inline constexpr Operation<SetCodeownersRequest, Acknowledgement> kSetCodeowners{
    {.name = "SetCodeowners",
     .method = "PUT",
     .path = "/v1/codeowners",
     .access = Access::kIngest,
     .idempotent = true,
     .summary = "Replace CODEOWNERS, unless `branch` is not the default one",
     .request_media_types = "text/plain application/json"}};

}  // namespace testscope::api
