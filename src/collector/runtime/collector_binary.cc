#include "collector/runtime/collector_binary.h"

#include <cstdlib>

#include "base/format.h"
#include "base/hash.h"
#include "base/process/process.h"
#include "base/system.h"
#include "base/text.h"
#include "collector/runtime/os_resources.h"
#include "net/http/client.h"

namespace testscope::collector {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDistribution = "otelcol-contrib";
constexpr std::string_view kPinnedVersion = "0.164.0";
constexpr std::string_view kReleasesUrl =
    "https://github.com/open-telemetry/opentelemetry-collector-releases/releases/download";

#if defined(__x86_64__)
constexpr std::string_view kPlatform = "linux_amd64";
constexpr std::string_view kArchiveSha256 =
    "f0c1ce9f661399beb4a58b711924716e08ea70c3802db0715fcfde3cbbada2d4";
#elif defined(__aarch64__)
constexpr std::string_view kPlatform = "linux_arm64";
constexpr std::string_view kArchiveSha256 =
    "8bd4a7f443405522a2175cc1a8675f9e99cc047c7181b73461efd08efbba38d3";
#else
constexpr std::string_view kPlatform = "unsupported";
constexpr std::string_view kArchiveSha256;
#endif

std::string GetEnvOrDefault(const char* name, std::string_view fallback) {
  const std::string value = GetEnv(name);
  return value.empty() ? std::string(fallback) : value;
}

fs::path GetCachedBinaryPath() {
  const fs::path root = GetEnvOrDefault(
      "OTEL_TEST_CACHE_DIR", (GetUserCacheDirectory().parent_path() / "otel-test").string());
  std::error_code ignored;
  return absolute(root, ignored) / kDistribution / Format("{}-{}", kPinnedVersion, kPlatform) /
         kDistribution;
}

Result<fs::path> ResolveExecutable(const std::string& name, std::string_view source) {
  if (std::error_code ignored; fs::is_regular_file(name, ignored))
    return fs::absolute(name, ignored);
  if (const auto executable = name.contains('/') ? std::nullopt : FindOnPath(name))
    return *executable;
  return InvalidInput("{} names {}, but there is no such file", source, name);
}

Result<std::string> FetchArchive(std::string_view url, const InterruptHandler& interrupt_handler) {
  // An interrupt exits immediately, because the transfer cannot be cancelled and no cleanup is
  // needed yet.
  const std::stop_callback exit_on_interrupt(interrupt_handler.token(),
                                             [&] { std::_Exit(interrupt_handler.exit_code()); });
  net::Client client({.timeout = std::chrono::minutes(30), .max_redirects = 5});
  net::Response response = TRY(client.Send(url, {}));
  if (!response.ok())
    return InvalidInput("the server responded with HTTP status {}", response.status);
  return std::move(response.body);
}

Status InstallArchive(std::string_view archive, const fs::path& target,
                      const std::stop_token& stop_token) {
  const auto tar = FindOnPath("tar");
  if (!tar) return InvalidInput("`tar` is required to extract the archive but is not on PATH");
  std::error_code error;
  fs::create_directories(target.parent_path(), error);
  const TemporaryDirectory staging_directory =
      TRY(TemporaryDirectory::Create(target.parent_path()));
  const fs::path file = TRY(staging_directory.Write("archive.tar.gz", archive));
  const ProcessOptions tar_options{
      {*tar, "--no-same-owner", "-xzf", file, std::string(kDistribution)},
      staging_directory.path()};
  TRY(AddErrorContext("tar", TRY(Process::Start(tar_options, stop_token))->WaitForOutput()));
  const fs::path extracted_path = staging_directory.path() / kDistribution;
  if (!is_regular_file(symlink_status(extracted_path, error))) {
    return InvalidInput("{} in the archive is not a regular file", kDistribution);
  }
  fs::permissions(extracted_path, static_cast<fs::perms>(0755), error);
  fs::rename(extracted_path, target, error);
  if (error) return InvalidInput("cannot write {}: {}", target.string(), error.message());
  return {};
}

Status DownloadCollector(const fs::path& target, const InterruptHandler& interrupt_handler,
                         const ProgressCallback& report_progress) {
  const std::string expected =
      ToLower(Trim(GetEnvOrDefault("OTEL_TEST_DOWNLOAD_SHA256", kArchiveSha256)));
  if (expected.empty()) return InvalidInput("no release is pinned for this CPU architecture");
  std::string base_url = GetEnvOrDefault("OTEL_TEST_DOWNLOAD_BASE_URL", kReleasesUrl);
  if (base_url.ends_with('/')) base_url.pop_back();
  report_progress(
      Format("Downloading {} {} to {}", kDistribution, kPinnedVersion, target.string()));
  const std::string archive = TRY(FetchArchive(
      Format("{0}/v{1}/{2}_{1}_{3}.tar.gz", base_url, kPinnedVersion, kDistribution, kPlatform),
      interrupt_handler));
  if (const std::string actual = ComputeSha256Hex(archive); actual != expected) {
    return InvalidInput("checksum mismatch: the archive's SHA-256 is {}, not {}", actual, expected);
  }
  return InstallArchive(archive, target, interrupt_handler.token());
}

}  // namespace

Result<fs::path> LocateCollector(const BinaryOptions& options,
                                 const InterruptHandler& interrupt_handler,
                                 const ProgressCallback& report_progress) {
  constexpr std::string_view kHint =
      "set the executable with --collector-bin or OTEL_TEST_COLLECTOR_BIN";
  if (!options.path.empty()) return ResolveExecutable(options.path, "--collector-bin");
  if (const std::string configured_path = GetEnv("OTEL_TEST_COLLECTOR_BIN");
      !configured_path.empty()) {
    return ResolveExecutable(configured_path, "OTEL_TEST_COLLECTOR_BIN");
  }
  fs::path cached_path = GetCachedBinaryPath();
  if (std::error_code ignored; is_regular_file(cached_path, ignored)) return cached_path;
  for (const char* name : {"otelcol-contrib", "otelcol"}) {
    if (const auto executable = FindOnPath(name)) return *executable;
  }
  if (options.offline) {
    return InvalidInput("no Collector is cached or on PATH, and --offline forbids a download; {}",
                        kHint);
  }
  if (const Status downloaded = DownloadCollector(cached_path, interrupt_handler, report_progress);
      !downloaded) {
    return InvalidInput("cannot download a Collector: {}; {}", downloaded.error().message, kHint);
  }
  return cached_path;
}

}  // namespace testscope::collector
