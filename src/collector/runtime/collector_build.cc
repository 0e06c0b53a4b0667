#include "collector/runtime/collector_build.h"

#include <re2/re2.h>

#include "base/format.h"
#include "base/process/process.h"
#include "base/text.h"
#include "collector/runtime/build_cache.h"
#include "collector/spec/yaml.h"

namespace testscope::collector {
namespace {

std::optional<ReleaseVersion> ParseReleaseVersion(const std::string& text) {
  static const RE2 kRelease(R"((?:^| v)(\d+)\.(\d+)\.\d)");
  ReleaseVersion release;
  if (!RE2::PartialMatch(text, kRelease, &release.major, &release.minor)) return std::nullopt;
  return release;
}

// Adds the OTLP exporters that `build` has but does not list. Some releases, including 0.148.0,
// omit a renamed component from `components` under both names. Validating a config that uses the
// component detects it without starting the Collector. Returns whether every such probe accepted or
// rejected its config, instead of crashing or timing out.
Result<bool> AddUnlistedExporters(CollectorBuild& build, const std::stop_token& stop_token) {
  std::map<std::string, std::unique_ptr<Process>> probes;
  for (const auto& [type, former_type] :
       {std::pair("otlp_http", "otlphttp"), std::pair("otlp_grpc", "otlp")}) {
    const std::string component = Format("exporters/{}", type);
    if (build.HasComponent(component) || build.HasComponent(Format("exporters/{}", former_type)))
      continue;
    const std::string config = Format(
        "--config=yaml:{{receivers: {{otlp: {{protocols: {{http: {{}}}}}}}}, "
        "exporters: {{{0}: {{endpoint: 'http://127.0.0.1:1'}}}}, "
        "service: {{pipelines: {{logs: {{receivers: [otlp], exporters: [{0}]}}}}}}}}",
        type);
    probes[component] = TRY(Process::Start({{build.path, "validate", config}}, stop_token));
  }
  bool is_conclusive = true;
  for (const auto& [component, probe] : probes) {
    const auto status = probe->Wait(std::chrono::minutes(1));
    if (status && status->ok()) {
      build.components[component] = std::nullopt;
    } else if (!status || status->code != 1) {
      is_conclusive = false;
    }
  }
  return is_conclusive;
}

}  // namespace

Result<CollectorBuild> ParseBuild(std::string_view version_output,
                                  std::string_view components_output) {
  static const RE2 kVersionLine(R"((\S+) version v?(\d+\.\d+\.\d+\S*).*)");
  CollectorBuild build;
  const std::string first_line(GetFirstLine(version_output));
  if (!RE2::FullMatch(first_line, kVersionLine, &build.name, &build.version)) {
    return InvalidInput(
        "`--version` printed {}, not \"<name> version X.Y.Z\"; is this a Collector?",
        QuoteString(Truncate(first_line, 200)));
  }
  ErrorList ignored_errors;
  const auto component_list = ParseYaml(components_output, "", ignored_errors);
  if (!component_list || !component_list->is_map())
    return InvalidInput("`components` printed no list of components");
  for (const YamlNode& section : component_list->children) {
    for (const YamlNode& entry : section.children) {
      // A distribution can use its own version numbers, so the module's version takes precedence.
      const YamlNode* module = entry.Find("module");
      const bool has_module = module && !module->text.empty();
      build.components[section.key + '/' + entry["name"].text] =
          ParseReleaseVersion(has_module                        ? module->text
                              : build.version.starts_with("0.") ? build.version
                                                                : "");
    }
  }
  if (!build.HasComponent("receivers/otlp"))
    return InvalidInput("the build lacks the required `otlp` receiver");
  return build;
}

Result<CollectorBuild> ProbeBuild(const std::filesystem::path& executable,
                                  const std::stop_token& stop_token) {
  const std::optional<BuildCacheEntry> cache_entry = BuildCacheEntry::Find(executable);
  if (auto cached_build = cache_entry ? cache_entry->Read() : std::nullopt)
    return *std::move(cached_build);
  const auto probe = [&]() -> Result<CollectorBuild> {
    const auto version = TRY(Process::Start({{executable, "--version"}}, stop_token));
    const auto components = TRY(Process::Start({{executable, "components"}}, stop_token));
    const std::string version_output =
        TRY(AddErrorContext("`--version`", version->WaitForOutput()));
    return ParseBuild(version_output,
                      TRY(AddErrorContext("`components`", components->WaitForOutput())));
  };
  CollectorBuild build =
      TRY(AddErrorContext(Format("cannot use the Collector {}", executable.string()), probe()));
  build.path = executable;
  const bool is_conclusive = TRY(AddUnlistedExporters(build, stop_token));
  if (cache_entry && is_conclusive) cache_entry->Write(build);
  return build;
}

}  // namespace testscope::collector
