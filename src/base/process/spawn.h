#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace testscope {

struct ProcessOptions {
  // The first element is the executable. A name without a slash is looked up on PATH.
  std::vector<std::string> arguments;
  std::filesystem::path working_directory;  // Empty for the current directory.
  // "NAME=value" entries that override this process's environment, applied in order.
  std::vector<std::string> env;
};

// How a child is connected to this process.
struct ChildAttachment {
  int stdout_fd = STDOUT_FILENO;
  int stderr_fd = STDERR_FILENO;
  // An isolated child has its own process group, reads from /dev/null, inherits no other file
  // descriptor, and is killed when the thread that started it exits.
  bool isolated = false;
};

struct ExitStatus {
  int code = 0;
  int signal = 0;  // The terminating signal, or 0.

  bool ok() const { return code == 0 && signal == 0; }
  // Returns a phrase such as "exited with code 1" or "was terminated by signal 9".
  std::string ToString() const;
};

// Starts a child with no blocked signals and returns its id. The caller must reap it. Fails with
// kNotFound if the executable does not exist.
Result<pid_t> SpawnProcess(const ProcessOptions& options, const ChildAttachment& attachment);

// Returns the status of the child `pid` if it has exited. The child is not reaped, so its id cannot
// be reused until ReapProcess is called.
std::optional<ExitStatus> PollProcess(pid_t pid);

// Waits for the child `pid` to exit and releases its id.
void ReapProcess(pid_t pid);

}  // namespace testscope
