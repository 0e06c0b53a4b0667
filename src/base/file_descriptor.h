#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace testscope {

// Owns a file descriptor, which is negative if opening it failed.
class FileDescriptor {
 public:
  explicit FileDescriptor(int fd) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  ~FileDescriptor() {
    if (fd_ >= 0) close(fd_);
  }

  int get() const { return fd_; }

 private:
  int fd_;
};

// Returns a kUnavailable error with `context` and the description of errno.
inline std::unexpected<Error> MakeErrnoError(std::string_view context) {
  return Fail(ErrorKind::kUnavailable, "{}: {}", context, std::generic_category().message(errno));
}

}  // namespace testscope
