#pragma once

#include "api/core/values.h"

namespace testscope::api {

// The response of an operation that has no result, and whose clients expect a JSON body.
struct Acknowledgement {
  bool ok = true;
};
BOOST_DESCRIBE_STRUCT(Acknowledgement, (), (ok))

}  // namespace testscope::api
