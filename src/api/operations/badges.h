#pragma once

#include <string>

#include "api/core/operation.h"
#include "api/core/values.h"

namespace testscope::api {

// The URL path of each badge. All are absent while badges are disabled.
struct BadgePaths {
  Omittable<std::string> status;
  Omittable<std::string> tests;
  Omittable<std::string> flaky;
  Omittable<std::string> coverage;
};
BOOST_DESCRIBE_STRUCT(BadgePaths, (), (status, tests, flaky, coverage))

inline constexpr Operation<NoParameters, BadgePaths> kGetBadgePaths{
    {.name = "GetBadgePaths",
     .path = "/api/v1/badges",
     .access = Access::kAdmin,
     .summary = "The badges' paths; none while off"}};

inline constexpr Operation<NoParameters, BadgePaths> kEnableBadges{
    {.name = "EnableBadges",
     .method = "PUT",
     .path = "/api/v1/badges",
     .access = Access::kAdmin,
     .idempotent = true,
     .summary = "Switch public badges on"}};

inline constexpr Operation<NoParameters, NoContent> kDisableBadges{
    {.name = "DisableBadges",
     .method = "DELETE",
     .path = "/api/v1/badges",
     .access = Access::kAdmin,
     .idempotent = true,
     .summary = "Switch public badges off"}};

struct GetBadgeRequest {
  std::string key;
  std::string name;  // A member of BadgePaths, optionally followed by ".svg".
  std::string cycle;
};
BOOST_DESCRIBE_STRUCT(GetBadgeRequest, (), (key, name, cycle))

inline constexpr Operation<GetBadgeRequest, RawResponse<>> kGetBadge{
    {.name = "GetBadge",
     .path = "/badge/{key}/{name}",
     .access = Access::kPublic,
     .summary = "A badge as SVG",
     .response_media_types = "image/svg+xml"}};

}  // namespace testscope::api
