#include "collector/runtime/build_cache.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "base/file_descriptor.h"
#include "base/format.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/system.h"
#include "base/version.h"

namespace testscope::collector {
namespace {

// Executables share this many files, which bounds the size of the cache.
constexpr uint64_t kBuildCacheFileCount = 64;
constexpr size_t kMaxGoBuildInfoBytes = 256 << 10;

// Returns the data that starts with Go's list of the modules in the ELF file `file`, or an empty
// string if the list lacks the OTLP receiver. The list is at the start of a writable segment.
std::string ReadCollectorBuildInfo(const FileDescriptor& file) {
  Elf64_Ehdr header{};
  if (pread(file.get(), &header, sizeof header, 0) != sizeof header ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    return "";
  }
  for (size_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    const auto offset = static_cast<off_t>(header.e_phoff + index * sizeof segment);
    if (pread(file.get(), &segment, sizeof segment, offset) != sizeof segment) break;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    std::string data(kMaxGoBuildInfoBytes, '\0');
    data.resize(std::max<ssize_t>(
        0, pread(file.get(), data.data(), data.size(), static_cast<off_t>(segment.p_offset))));
    if (data.contains("\ndep\tgo.opentelemetry.io/collector/receiver/otlpreceiver\t")) return data;
  }
  return "";
}

}  // namespace

std::optional<BuildCacheEntry> BuildCacheEntry::Find(const std::filesystem::path& executable) {
  // Without HOME, the cache would be in the working directory.
  if (GetUserCacheDirectory().is_relative()) return std::nullopt;
  const FileDescriptor file(open(executable.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return std::nullopt;
  const std::string build_info = ReadCollectorBuildInfo(file);
  if (build_info.empty()) return std::nullopt;
  // The change time advances with every write and cannot be set. The module list also
  // distinguishes builds on a file system with fixed times.
  return BuildCacheEntry(
      executable,
      ComputeHash128Hex(Format("{} {} {} {} {} {}.{} {}", GetVersion(), executable.string(),
                               status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec, ComputeHash128Hex(build_info))));
}

std::filesystem::path BuildCacheEntry::GetPath() const {
  return GetUserCacheDirectory() / "collector-builds" /
         Format("{}.json", ComputeHash64(executable_.string()) % kBuildCacheFileCount);
}

std::optional<CollectorBuild> BuildCacheEntry::Read() const try {
  const json::value entry = ParseJson(ReadFile(GetPath()).value_or("")).value_or(json::value());
  if (!entry.is_object() || entry.at("key").as_string() != key_) return std::nullopt;
  CollectorBuild build{.path = executable_,
                       .name = std::string(entry.at("name").as_string()),
                       .version = std::string(entry.at("version").as_string())};
  for (const auto& [name, release] : entry.at("components").as_object()) {
    std::optional<ReleaseVersion>& version = build.components[std::string(name)];
    if (!release.is_null())
      version = {release.at(0).to_number<int>(), release.at(1).to_number<int>()};
  }
  return build;
} catch (const std::exception&) {
  return std::nullopt;
}

void BuildCacheEntry::Write(const CollectorBuild& build) const {
  json::object components;
  for (const auto& [name, release] : build.components) {
    components[name] = nullptr;
    if (release) components[name] = json::array{release->major, release->minor};
  }
  const json::object entry{{"key", key_},
                           {"name", build.name},
                           {"version", build.version},
                           {"components", std::move(components)}};
  std::ignore = WriteFile(GetPath(), SerializeJson(entry));
}

}  // namespace testscope::collector
