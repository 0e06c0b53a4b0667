#pragma once

#include <string>

#include "api/core/operation.h"
#include "api/core/values.h"

namespace testscope::api {

struct DemoSummary {
  std::string project;
  int64_t runs = 0;
  int64_t results = 0;
};
BOOST_DESCRIBE_STRUCT(DemoSummary, (), (project, runs, results))

inline constexpr Operation<NoParameters, DemoSummary> kLoadDemo{
    {.name = "LoadDemo",
     .method = "POST",
     .path = "/api/v1/demo",
     .access = Access::kAdmin,
     .summary = "Fill an empty project with sample history"}};

}  // namespace testscope::api
