#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "base/process/spawn.h"
#include "base/time.h"

namespace testscope {

// A child process in its own process group, with its output captured in memory. The group is killed
// when this object is destroyed or a stop is requested. The child is also killed when the thread
// that started it exits for any reason.
class Process {
 public:
  static Result<std::unique_ptr<Process>> Start(const ProcessOptions& options,
                                                const std::stop_token& stop_token = {});
  Process(const Process&) = delete;
  ~Process();

  // Returns the exit status, or nullopt if the process is still running after `timeout`.
  std::optional<ExitStatus> Wait(Millis timeout) const;
  // Waits up to `timeout` for the process to exit successfully and returns its stdout. On failure,
  // the error message includes its stderr.
  Result<std::string> WaitForOutput(Millis timeout = std::chrono::minutes(1)) const;
  void Terminate() const;

  std::string ReadStderr() const;

 private:
  Process(pid_t pid, FileDescriptor stdout_fd, FileDescriptor stderr_fd,
          const std::stop_token& stop_token);

  pid_t pid_;
  FileDescriptor stdout_fd_;
  FileDescriptor stderr_fd_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

// Returns the absolute path of the executable `name` on PATH, or nullopt.
std::optional<std::filesystem::path> FindOnPath(const std::string& name);

}  // namespace testscope
