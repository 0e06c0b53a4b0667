#pragma once

#include <boost/describe/class.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/enum_names.h"
#include "base/time.h"
#include "model/ids.h"
#include "net/http/message.h"

// The member types of requests and responses that have no standard equivalent. api/core/codec.h
// lists every supported type with its wire form.
namespace testscope::api {

// An integer of a request. A value outside [Min, Max] is rejected, and the schema states the range.
template <int64_t Min, int64_t Max = INT64_MAX>
struct BoundedInteger {
  BoundedInteger(int64_t number = Min) : value(number) {}
  operator int64_t() const { return value; }

  int64_t value;
};

// The `limit` of a list. Only a call within the process may exceed kMaxPageSize.
inline constexpr int64_t kMaxPageSize = 1000;
struct PageSize : BoundedInteger<1, kMaxPageSize> {
  using BoundedInteger::BoundedInteger;
};

// A response member whose key is left out when it is empty. An empty std::optional is null instead.
template <class T>
struct Omittable : std::optional<T> {
  using std::optional<T>::optional;
};

// An instant that is written as RFC 3339 text. A plain Instant is written as epoch seconds.
struct Rfc3339Instant {
  Instant value;
};

// A request without parameters or body.
struct NoParameters {};
BOOST_DESCRIBE_STRUCT(NoParameters, (), ())

// A response with status 204.
struct NoContent {};

// The body of every error response, except those of OTLP.
struct ErrorResponse {
  std::string error;
};
BOOST_DESCRIBE_STRUCT(ErrorResponse, (), (error))

// A request body that the operation parses itself; Operation::request_media_types lists its types.
// If it can be JSON, `Schema` is a described struct that documents that form.
template <class Schema = void>
struct RawBody {
  std::string content_type;
  std::string bytes;
};

// A response that the operation builds itself; Operation::response_media_types lists its types.
// `Schema` has the same meaning as for RawBody.
template <class Schema = void>
struct RawResponse : net::Response {
  RawResponse(net::Response response = {}) : net::Response(std::move(response)) {}
};

// These return the empty optional, which is written as null, for an empty text or an id of 0.
inline std::optional<std::string> NullIfEmpty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional<std::string>(text);
}
template <class Id>
std::optional<Id> NullIfZero(Id id) {
  return id == Id{} ? std::nullopt : std::optional(id);
}

}  // namespace testscope::api
