#include "app/upload/upload_fields.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/setting.h"
#include "base/text.h"

namespace testscope::app {
namespace {

template <class Number>
Status SetNumber(std::string_view name, std::string_view text, int64_t min, int64_t max,
                 Number& number) {
  number = *TRY(ParseBoundedInteger(name, text, min, max));
  return {};
}

Status SetCommit(std::string_view name, std::string_view text, Job& job) {
  if (text.contains(' '))
    return InvalidInput("{}: \"{}\" is not a commit", name, Truncate(text, 80));
  job.details.source.commit = text;
  job.details.source.head_commit.clear();
  job.details.source.local = false;
  return {};
}

Status SetShard(std::string_view name, std::string_view text, Job& job) {
  static const RE2 kShard(R"((\d{1,6}) *(?:/|of) *(\d{1,6}))");
  Shard& shard = job.details.shard;
  if (RE2::FullMatch({text.data(), text.size()}, kShard, &shard.index, &shard.total) &&
      shard.index >= 1 && shard.index <= shard.total) {
    return {};
  }
  return InvalidInput("{}: \"{}\" is not a shard; write 2/4, counting from 1", name,
                      Truncate(text, 80));
}

Status AddEnvironment(std::string_view name, std::string_view text, Job& job) {
  Properties pairs = ParseEnvironment(job.details.environment);
  for (Property& pair : ParseEnvironment(text)) {
    if (pair.name.empty() || !text.contains('=')) {
      return InvalidInput("{}: \"{}\" is not of the form KEY=VALUE", name, Truncate(text, 80));
    }
    // A part without "=" continues the previous value, which contained a comma.
    if (pair.value.empty() && !text.contains(pair.name + '=') && !pairs.empty()) {
      pairs.back().value += ' ' + pair.name;
    } else {
      pairs.push_back(std::move(pair));
    }
  }
  job.details.environment = FormatEnvironment(pairs);
  return {};
}

template <SuiteScope kScope>
Status SetSuiteScope(std::string_view name, std::string_view text, Job& job) {
  if (!TRY(ParseBoolean(name, text))) return {};
  if (job.details.suite_scope != SuiteScope::kUnspecified && job.details.suite_scope != kScope) {
    return InvalidInput("{}: a job cannot be both partial and full", name);
  }
  job.details.suite_scope = kScope;
  return {};
}

template <std::string JobDetails::* kMember>
Status SetDetail(std::string_view /*name*/, std::string_view text, Job& job) {
  job.details.*kMember = text;
  return {};
}

template <std::string Source::* kMember>
Status SetSource(std::string_view /*name*/, std::string_view text, Job& job) {
  job.details.source.*kMember = text;
  return {};
}

Status SetPullRequest(std::string_view name, std::string_view text, Job& job) {
  if (text == "false") return {};  // Buildkite and Travis use "false" for no pull request.
  return SetNumber(name, text.substr(text.starts_with('#') ? 1 : 0), 0, INT32_MAX,
                   job.details.source.pull_request);
}

Status SetStart(std::string_view name, std::string_view text, Job& job) {
  job.start = TRY(AddErrorContext(name, ParseInstant(text)));
  return {};
}

Status SetDuration(std::string_view name, std::string_view text, Job& job) {
  job.duration = TRY(AddErrorContext(name, ParseDuration(text)));
  return {};
}

Status SetExitCode(std::string_view name, std::string_view text, Job& job) {
  return SetNumber(name, text, INT32_MIN, UINT32_MAX, job.exit_code);
}

Status SetAttempt(std::string_view name, std::string_view text, Job& job) {
  job.details.ci_job_id.clear();
  return SetNumber(name, text, 1, 10'000, job.details.source.attempt);
}

struct FieldRule {
  UploadField field;
  Status (*apply)(std::string_view name, std::string_view text, Job& job);
};

constexpr std::array<FieldRule, 19> kFieldRules = {{
    {{"--cycle", "NAME", "A suite with a history of its own, such as api or e2e"},
     SetDetail<&JobDetails::cycle>},
    {{"--commit", "SHA", "The commit that was tested"}, SetCommit},
    {{"--head-commit", "SHA", "A pull request's head, if a merge commit was tested"},
     SetSource<&Source::head_commit>},
    {{"--branch", "NAME", "The branch"}, SetSource<&Source::branch>},
    {{"--base-branch", "NAME", "The branch that a pull request targets"},
     SetSource<&Source::base_branch>},
    {{"--pr", "NUMBER", "The pull request"}, SetPullRequest},
    {{"--env", "KEY=VALUE", "Part of the environment, such as os=linux; repeatable", true},
     AddEnvironment},
    {{"--at", "TIME", "The job's start, as RFC 3339 or epoch seconds"}, SetStart},
    {{"--duration", "TIME", "The job's wall time, such as 90s"}, SetDuration},
    {{"--exit-code", "N", "The test command's; with it a job without a readable report counts too"},
     SetExitCode},
    {{"--provider", "NAME", "The CI system, such as github_actions"}, SetSource<&Source::provider>},
    {{"--run-id", "ID", "The CI run; jobs that share it form one run"},
     SetSource<&Source::ci_run_id>},
    {{"--run-url", "URL", "The CI run's page"}, SetSource<&Source::url>},
    {{"--attempt", "N", "The CI run's attempt, from 1"}, SetAttempt},
    {{"--shard", "I/N", "Which of a stage's parallel jobs this is, such as 2/4"}, SetShard},
    {{"--stage", "NAME", "The job's name, the same for all its shards"},
     SetDetail<&JobDetails::stage>},
    {{"--key", "KEY", "The idempotency key (default: a hash of the upload)"},
     SetDetail<&JobDetails::idempotency_key>},
    {{"--partial", "", "Only some of the tests ran"}, SetSuiteScope<SuiteScope::kPartial>},
    {{"--full", "", "All tests ran, however few"}, SetSuiteScope<SuiteScope::kFull>},
}};

}  // namespace

std::span<const UploadField> GetUploadFields() {
  static constexpr auto kFields = [] {
    std::array<UploadField, kFieldRules.size()> fields;
    std::ranges::transform(kFieldRules, fields.begin(), &FieldRule::field);
    return fields;
  }();
  return kFields;
}

std::string FlagToFieldName(std::string_view flag) {
  std::string name(flag.substr(flag.starts_with("--") ? 2 : 0));
  std::ranges::replace(name, '-', '_');
  return name;
}

Status ApplyUploadFields(
    const std::function<std::vector<std::string>(std::string_view)>& get_values,
    const std::function<std::string(std::string_view)>& format_name, Job& job) {
  for (const auto& [field, apply] : kFieldRules) {
    for (const std::string& value : get_values(field.flag)) {
      // An empty value usually comes from an unset shell variable and is ignored, but a Boolean
      // flag without a value is true.
      const std::string_view text = Trim(value);
      if (text.empty() && !field.placeholder.empty()) continue;
      TRY(apply(format_name(field.flag), text.empty() ? "true" : text, job));
    }
  }
  return {};
}

Result<JobDetails> ParseUploadFlag(std::string_view flag, const std::string& value) {
  const auto get_values = [&](std::string_view requested_flag) {
    return requested_flag == flag ? std::vector<std::string>{value} : std::vector<std::string>();
  };
  Job job;
  TRY(ApplyUploadFields(get_values, [](std::string_view name) { return std::string(name); }, job));
  return job.details;
}

}  // namespace testscope::app
