#include "base/process/process.h"

#include <absl/strings/str_split.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/system.h"
#include "base/text.h"

namespace testscope {
namespace {

std::string ReadDescriptor(const FileDescriptor& file) {
  std::string text;
  std::array<char, 1 << 16> buffer;
  for (ssize_t size; (size = pread(file.get(), buffer.data(), buffer.size(), text.size())) > 0;) {
    text.append(buffer.data(), size);
  }
  return text;
}

}  // namespace

Result<std::unique_ptr<Process>> Process::Start(const ProcessOptions& options,
                                                const std::stop_token& stop_token) {
  FileDescriptor stdout_fd(memfd_create("stdout", MFD_CLOEXEC));
  FileDescriptor stderr_fd(memfd_create("stderr", MFD_CLOEXEC));
  if (stdout_fd.get() < 0 || stderr_fd.get() < 0) {
    return MakeErrnoError("cannot run " + options.arguments.front());
  }
  const pid_t pid =
      TRY(SpawnProcess(options, {stdout_fd.get(), stderr_fd.get(), /*isolated=*/true}));
  return std::unique_ptr<Process>(
      new Process(pid, std::move(stdout_fd), std::move(stderr_fd), stop_token));
}

Process::Process(pid_t pid, FileDescriptor stdout_fd, FileDescriptor stderr_fd,
                 const std::stop_token& stop_token)
    : pid_(pid), stdout_fd_(std::move(stdout_fd)), stderr_fd_(std::move(stderr_fd)) {
  on_stop_.emplace(stop_token, [pid] { kill(-pid, SIGKILL); });
}

Process::~Process() {
  on_stop_.reset();
  kill(-pid_, SIGKILL);
  ReapProcess(pid_);
}

std::optional<ExitStatus> Process::Wait(Millis timeout) const {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (true) {
    if (const auto status = PollProcess(pid_)) return status;
    const auto remaining = std::chrono::ceil<Millis>(deadline - std::chrono::steady_clock::now());
    if (remaining <= Millis(0)) return std::nullopt;
    // A pidfd becomes readable when the process exits. Without one, poll only sleeps.
    const FileDescriptor pidfd(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
    pollfd request{.fd = pidfd.get(), .events = POLLIN};
    const Millis interval = pidfd.get() < 0 ? Millis(1) : std::min(remaining, Millis(60'000));
    poll(&request, 1, static_cast<int>(interval.count()));
  }
}

Result<std::string> Process::WaitForOutput(Millis timeout) const {
  const auto exit_status = Wait(timeout);
  if (!exit_status) {
    return Fail(ErrorKind::kUnavailable, "the process did not exit within {}",
                FormatDuration(timeout));
  }
  if (exit_status->ok()) return ReadDescriptor(stdout_fd_);
  const std::string output = ReadStderr();
  return InvalidInput("the process {}{}{}", exit_status->ToString(), output.empty() ? "" : ": ",
                      Trim(Truncate(output, limits::kMaxTextBytes)));
}

void Process::Terminate() const { kill(pid_, SIGTERM); }

std::string Process::ReadStderr() const { return ReadDescriptor(stderr_fd_); }

std::optional<std::filesystem::path> FindOnPath(const std::string& name) {
  const std::vector<std::string> directories =
      absl::StrSplit(GetEnv("PATH"), ':', absl::SkipEmpty());
  for (const std::filesystem::path directory : directories) {
    std::error_code ignored_error;
    auto path = absolute(directory / name, ignored_error);
    if (is_regular_file(path, ignored_error) && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace testscope
