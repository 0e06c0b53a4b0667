#include "collector/runtime/os_resources.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/system.h"

namespace testscope::collector {
namespace {

sockaddr_in MakeLoopbackAddress(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

FileDescriptor CreateTcpSocket() {
  return FileDescriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

}  // namespace

Result<TemporaryDirectory> TemporaryDirectory::Create(std::filesystem::path parent) {
  if (parent.empty()) parent = GetEnv("TMPDIR");
  if (parent.empty()) parent = "/tmp";
  std::error_code ignored;
  std::string name = absolute(parent / "otel-test-XXXXXX", ignored);
  if (!mkdtemp(name.data()))
    return MakeErrnoError("cannot create a temporary directory in " + parent.string());
  return TemporaryDirectory(name);
}

TemporaryDirectory::~TemporaryDirectory() {
  if (std::error_code ignored; !path_.empty()) std::filesystem::remove_all(path_, ignored);
}

Result<std::filesystem::path> TemporaryDirectory::Write(std::string_view name,
                                                        std::string_view bytes) const {
  std::filesystem::path path = path_ / name;
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (file.get() < 0) return MakeErrnoError("cannot write " + path.string());
  while (!bytes.empty()) {
    const ssize_t bytes_written = write(file.get(), bytes.data(), bytes.size());
    if (bytes_written < 0) return MakeErrnoError("cannot write " + path.string());
    bytes.remove_prefix(bytes_written);
  }
  return path;
}

// Linux lets a second socket with SO_REUSEADDR, which Go sets, listen on a port that this socket
// has only bound. It never assigns a bound port as an ephemeral port.
Result<ReservedPort> ReservedPort::Create() {
  FileDescriptor socket = CreateTcpSocket();
  const int enabled = 1;
  sockaddr_in address = MakeLoopbackAddress(0);
  socklen_t size = sizeof address;
  auto* generic_address = reinterpret_cast<sockaddr*>(&address);
  if (bind(socket.get(), generic_address, size) != 0 ||
      getsockname(socket.get(), generic_address, &size) != 0 ||
      setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled) != 0) {
    return MakeErrnoError("cannot find a free port");
  }
  return ReservedPort(std::move(socket), ntohs(address.sin_port));
}

bool ReservedPort::IsAcceptingConnections() const {
  const FileDescriptor socket = CreateTcpSocket();
  const sockaddr_in address = MakeLoopbackAddress(number_);
  if (connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return false;
  }
  // An idle connection delays the Collector's shutdown, and a concurrently forked child can keep
  // this socket open after close(), so it is shut down explicitly.
  shutdown(socket.get(), SHUT_RDWR);
  return true;
}

}  // namespace testscope::collector
