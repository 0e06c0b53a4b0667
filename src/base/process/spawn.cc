#include "base/process/spawn.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <tuple>

#include "base/file_descriptor.h"
#include "base/format.h"

namespace testscope {
namespace {

std::vector<std::string> BuildEnvironment(const std::vector<std::string>& overrides) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const std::string& variable : overrides) {
    const std::string prefix = variable.substr(0, variable.find('=') + 1);
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(prefix); });
    entries.push_back(variable);
  }
  return entries;
}

std::vector<char*> ToCStringArray(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = const_cast<char*>(strings[i].c_str());
  return pointers;
}

// Everything that the child needs, prepared before it starts.
struct ExecPlan {
  ChildAttachment attachment;
  pid_t parent_pid;
  const char* directory;
  char* const* arguments;
  char* const* environment;
  int error_fd;  // Receives errno if the child cannot execute the program.
};

bool IsolateChild(pid_t parent_pid) {
  close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
  return setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent_pid &&
         dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0;
}

bool RedirectStream(int fd, int stream) { return fd == stream || dup2(fd, stream) >= 0; }

// Runs in a child that shares the memory of a multithreaded parent, so it makes only system calls.
[[noreturn]] void ExecChild(const ExecPlan& plan) {
  sigset_t empty_mask;
  sigemptyset(&empty_mask);
  sigprocmask(SIG_SETMASK, &empty_mask, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  if ((!plan.attachment.isolated || IsolateChild(plan.parent_pid)) &&
      RedirectStream(plan.attachment.stdout_fd, STDOUT_FILENO) &&
      RedirectStream(plan.attachment.stderr_fd, STDERR_FILENO) &&
      (*plan.directory == '\0' || chdir(plan.directory) == 0)) {
    execvpe(plan.arguments[0], plan.arguments, plan.environment);
  }
  std::ignore = write(plan.error_fd, &errno, sizeof(int));
  _exit(127);
}

// posix_spawn cannot set the parent-death signal, and fork would copy the page tables of an upload
// that is in memory.
[[gnu::noinline]] pid_t StartChild(const ExecPlan& plan) {
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) ExecChild(plan);
  return pid;
}

}  // namespace

std::string ExitStatus::ToString() const {
  return signal != 0 ? Format("was terminated by signal {}", signal)
                     : Format("exited with code {}", code);
}

Result<pid_t> SpawnProcess(const ProcessOptions& options, const ChildAttachment& attachment) {
  const std::string context = "cannot run " + options.arguments.front();
  const std::vector<std::string> environment = BuildEnvironment(options.env);
  std::array<int, 2> pipe_fds{};
  if (pipe2(pipe_fds.data(), O_CLOEXEC) != 0) return MakeErrnoError(context);
  const FileDescriptor error_reader(pipe_fds[0]);
  pid_t pid = -1;
  {
    const FileDescriptor error_writer(pipe_fds[1]);
    pid = StartChild({attachment, getpid(), options.working_directory.c_str(),
                      ToCStringArray(options.arguments).data(), ToCStringArray(environment).data(),
                      error_writer.get()});
    if (pid < 0) return MakeErrnoError(context);
  }
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(error_reader.get(), &error, sizeof(error))) <= 0) return pid;
  ReapProcess(pid);
  return Fail(error == ENOENT ? ErrorKind::kNotFound : ErrorKind::kInvalid, "{}: {}", context,
              std::generic_category().message(error));
}

std::optional<ExitStatus> PollProcess(pid_t pid) {
  siginfo_t info{};
  // A child that cannot be waited for has an unknown status, which must not count as success.
  if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return ExitStatus{.code = 127};
  if (info.si_pid == 0) return std::nullopt;
  return info.si_code == CLD_EXITED ? ExitStatus{.code = info.si_status}
                                    : ExitStatus{.signal = info.si_status};
}

void ReapProcess(pid_t pid) { TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0)); }

}  // namespace testscope
