#include "cli/ci/ci_detection.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/embedded.h"
#include "base/json.h"
#include "base/json_node.h"
#include "base/system.h"
#include "base/text.h"

namespace testscope::cli {

// The build generates this function. Its only file is reporters/ci-providers.json, whose format
// docs/reporters.md describes.
std::span<const EmbeddedFile> GetCiProviderFiles();

namespace {

using CiFields = std::map<std::string_view, std::string>;

JsonNode GetCiTable() {
  static const json::value kTable = ParseJson(GetCiProviderFiles().front().bytes).value();
  return JsonNode(&kTable);
}

// Expands the templates of the table from the environment, the GitHub event and git's HEAD commit.
class CiTemplateExpander {
 public:
  // If `checkout` is null, only environment variables have a value.
  explicit CiTemplateExpander(const Checkout* checkout) : checkout_(checkout) {
    if (checkout == nullptr) return;
    // The event file may not be mounted in a container.
    event_ = ParseJson(ReadFile(GetEnv("GITHUB_EVENT_PATH")).value_or("")).value_or(json::value());
  }

  // Returns the expansion of the first of `templates` whose variables all have a value.
  std::string ExpandFirst(JsonNode templates) const {
    for (const JsonNode candidate : templates.items()) {
      Expansion expansion = Expand(candidate.text());
      if (expansion.is_complete) return std::move(expansion.text);
    }
    return {};
  }

  bool Satisfies(JsonNode condition) const {
    return RE2::PartialMatch(Expand(condition["if"].text()).text,
                             RE2(condition["matches"].ToText(), RE2::Latin1));
  }

 private:
  struct Expansion {
    std::string text;
    bool is_complete = true;
  };

  Expansion Expand(std::string_view text) const {
    static const RE2 kPlaceholder(R"(([^{]*)\{([\w.]+)\})");
    Expansion expansion;
    re2::StringPiece remaining(text.data(), text.size());
    for (std::string literal, name; RE2::Consume(&remaining, kPlaceholder, &literal, &name);) {
      const std::string value = ResolveVariable(name);
      expansion.is_complete = expansion.is_complete && !value.empty();
      expansion.text.append(literal).append(value);
    }
    expansion.text.append(remaining.begin(), remaining.end());
    return expansion;
  }

  std::string ResolveVariable(const std::string& name) const {
    const std::vector<std::string> path = absl::StrSplit(name, '.');
    if (path.size() == 1) return GetEnv(name.c_str());
    if (checkout_ == nullptr) return {};
    if (path[0] == "git")
      return checkout_->FormatHeadCommit(GetCiTable()["git_formats"][path[1]].text());
    JsonNode node(&event_);
    for (const std::string& key : std::span(path).subspan(1)) {
      if (!node.is_array()) {
        node = node[key];
        continue;
      }
      const std::vector<JsonNode> items = node.items();
      const auto index = static_cast<size_t>(ParseInteger(key).value_or(-1));
      node = index < items.size() ? items[index] : JsonNode();
    }
    return node.ToText();
  }

  const Checkout* checkout_;
  json::value event_;
};

CiFields ReadCiFields(JsonNode provider, const CiTemplateExpander& expander) {
  CiFields fields;
  const auto expand_fields = [&](JsonNode templates) {
    for (const std::string_view name : templates.keys())
      fields[name] = expander.ExpandFirst(templates[name]);
  };
  expand_fields(provider["fields"]);
  for (const JsonNode field_override : provider["overrides"].items()) {
    if (expander.Satisfies(field_override)) expand_fields(field_override["fields"]);
  }
  for (const JsonNode rules : {provider["rules"], GetCiTable()["rules"]}) {
    for (const JsonNode rule : rules.items()) {
      if (!expander.Satisfies(rule)) continue;
      RE2::GlobalReplace(&fields[rule["field"].text()], RE2(rule["remove"].ToText(), RE2::Latin1),
                         "");
    }
  }
  return fields;
}

uint32_t ParseCiCount(std::string_view text) {
  return static_cast<uint32_t>(std::clamp<int64_t>(ParseInteger(text).value_or(0), 0, INT32_MAX));
}

// Returns an empty shard if the job is not sharded or the variables are inconsistent.
Shard ParseCiShard(CiFields& fields) {
  static const RE2 kShard(R"((\d{1,9})/(\d{1,9}))");
  Shard shard;
  if (RE2::FullMatch(fields["shard_from_zero"], kShard, &shard.index, &shard.total)) ++shard.index;
  RE2::FullMatch(fields["shard"], kShard, &shard.index, &shard.total);
  return shard.total > 1 && shard.index >= 1 && shard.index <= shard.total ? shard : Shard{};
}

JobDetails ReadCiJob(std::string_view name, JsonNode provider, const Checkout& checkout) {
  CiFields fields = ReadCiFields(provider, CiTemplateExpander(&checkout));
  Source source{
      .provider = std::string(name),
      .ci_run_id = fields["run_id"],
      .attempt = std::max({ParseCiCount(fields["attempt"]), ParseCiCount(fields["stage_attempt"]),
                           ParseCiCount(fields["retries"]) + 1}),
      .url = fields["url"],
      .trigger = provider["triggers"][fields["event"]].ToText(),
      .commit = fields["commit"],
      .head_commit = fields["head_commit"],
      .branch = fields["branch"],
      .base_branch = fields["base_branch"],
      .pull_request = ParseCiCount(fields["pr"])};
  // The name of a GitHub merge queue branch contains the base branch and the pull request number.
  if (RE2::FullMatch(source.branch, RE2(GetCiTable()["queue_branch"].ToText(), RE2::Latin1),
                     &source.base_branch, &source.pull_request)) {
    source.trigger = "merge_queue";
  }
  if (source.pull_request != 0 && !IsMergeQueue(source)) source.trigger = "pull_request";
  if (source.trigger.empty()) source.trigger = "other";
  return {.source = std::move(source),
          .stage = fields["stage"],
          .shard = ParseCiShard(fields),
          .ci_job_id = fields["job_id"]};
}

}  // namespace

std::optional<JobDetails> DetectCi(const Checkout& checkout) {
  const JsonNode providers = GetCiTable()["providers"];
  for (const std::string_view name : providers.keys()) {
    const std::string marker = ToLower(GetEnv(providers[name]["marker"].ToText().c_str()));
    if (marker.empty() || marker == "false" || marker == "0") continue;
    return ReadCiJob(name, providers[name], checkout);
  }
  return std::nullopt;
}

std::vector<std::string> ListCiWorkspaces() {
  const JsonNode providers = GetCiTable()["providers"];
  const CiTemplateExpander expander(nullptr);
  std::vector<std::string> workspaces;
  for (const std::string_view name : providers.keys()) {
    std::string workspace = expander.ExpandFirst(providers[name]["fields"]["workspace"]);
    if (!workspace.empty()) workspaces.push_back(std::move(workspace));
  }
  return workspaces;
}

}  // namespace testscope::cli
