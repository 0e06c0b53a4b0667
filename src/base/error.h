#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <utility>

#include "base/format.h"

namespace testscope {

// The kind of an error determines the HTTP status and the exit code.
enum class ErrorKind {
  kInvalid,  // Invalid usage or input; not retryable.
  kNotFound,
  kTooLarge,      // A documented limit was exceeded.
  kUnauthorized,  // Credentials are missing or unknown.
  kForbidden,
  kUnavailable,  // Storage or a peer failed; retryable.
  kCorrupt,      // Stored data cannot be decoded.
};

// `message` states what failed, where, and how to fix it. It starts in lower case and has no
// trailing period.
struct Error {
  ErrorKind kind;
  std::string message;
};

template <class T>
using Result = std::expected<T, Error>;
using Status = Result<void>;

template <class... Args>
std::unexpected<Error> Fail(ErrorKind kind, std::format_string<const Args&...> format,
                            const Args&... args) {
  return std::unexpected(Error{kind, Format(format, args...)});
}

template <class... Args>
std::unexpected<Error> InvalidInput(std::format_string<const Args&...> format,
                                    const Args&... args) {
  return Fail(ErrorKind::kInvalid, format, args...);
}

// Prefixes the error message of a failed `result` with `context` and ": ".
template <class T>
Result<T> AddErrorContext(std::string_view context, Result<T> result) {
  if (result) return result;
  return Fail(result.error().kind, "{}: {}", context, result.error().message);
}

}  // namespace testscope

// Evaluates to the value of a Result, or returns its error from the enclosing function:
// `auto text = TRY(ReadFile(path));`
#define TRY(...)                                                            \
  ({                                                                        \
    auto try_result = (__VA_ARGS__);                                        \
    if (!try_result) return std::unexpected(std::move(try_result).error()); \
    *std::move(try_result);                                                 \
  })
