#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/file_descriptor.h"

// RAII wrappers for the operating system resources of a run.
namespace testscope::collector {

// A directory that only the current user can read. The destructor removes it.
class TemporaryDirectory {
 public:
  // Creates a directory in `parent`, or in the system's temporary directory if `parent` is empty.
  static Result<TemporaryDirectory> Create(std::filesystem::path parent = {});
  TemporaryDirectory(TemporaryDirectory&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }
  // Writes `bytes` to the file `name`, without fsync, and returns its path.
  Result<std::filesystem::path> Write(std::string_view name, std::string_view bytes) const;

 private:
  explicit TemporaryDirectory(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

// Reserves a loopback port for the lifetime of the object. The kernel does not assign it as an
// ephemeral port, but a Collector can listen on it, so concurrent Collectors never receive each
// other's data.
class ReservedPort {
 public:
  static Result<ReservedPort> Create();

  uint16_t number() const { return number_; }
  // Returns whether a process currently listens on the port.
  bool IsAcceptingConnections() const;

 private:
  ReservedPort(FileDescriptor socket, uint16_t number)
      : socket_(std::move(socket)), number_(number) {}

  FileDescriptor socket_;
  uint16_t number_;
};

}  // namespace testscope::collector
