#pragma once

#include "api/core/values.h"

namespace testscope::api {

// A JSON object within the schema of a RawBody or RawResponse, whose members are not described.
struct OpaqueObject {};
BOOST_DESCRIBE_STRUCT(OpaqueObject, (), ())

}  // namespace testscope::api
