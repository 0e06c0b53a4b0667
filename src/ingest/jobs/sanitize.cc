#include "ingest/jobs/sanitize.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "base/hash.h"
#include "base/limits.h"
#include "base/mask.h"
#include "base/text.h"
#include "ingest/identity/name_normalization.h"

namespace testscope::ingest {
namespace {

constexpr size_t kMaxFingerprintBytes = 200;
constexpr size_t kMaxScopeNameBytes = 200;
constexpr uint32_t kMaxShards = 10'000;
constexpr Millis kMaxDuration = std::chrono::days(49);  // Fits in 32 bits as milliseconds.
constexpr Instant kMaxTimestamp = FromEpochMillis(253'402'300'799'999);

// Masks secrets before truncating to `max_bytes`, because a truncated credential might not be
// recognized.
void SanitizeText(std::string& text, size_t max_bytes = limits::kMaxTextBytes,
                  MaskStyle style = MaskStyle::kPlain) {
  if (text.empty()) return;
  CleanText(text);
  MaskSecrets(text, style);
  if (text.size() > max_bytes) text = std::string(Truncate(text, max_bytes - 3)) + "…";
}

// Remembers the hashes of values that sanitizing does not change. Every run repeats the same names
// and attributes, and hashing costs a tenth of a credential scan. This class is thread-safe.
class CleanValueCache {
 public:
  // Calls `sanitize` unless the value is known to be clean. `hash_value` returns the hash of the
  // value in its current state.
  void SanitizeIfUnknown(const auto& hash_value, const auto& sanitize) {
    const uint64_t hash = hash_value();
    std::atomic<uint64_t>& slot = hashes_[hash % hashes_.size()];
    if (slot.load(std::memory_order_relaxed) == hash) return;
    sanitize();
    if (hash_value() == hash) slot.store(hash, std::memory_order_relaxed);
  }

 private:
  std::array<std::atomic<uint64_t>, 1 << 16> hashes_{};
};

void SanitizeName(std::string& name, MaskStyle style = MaskStyle::kDistinct) {
  static CleanValueCache cache;
  if (name.empty()) return;
  const auto sanitize = [&] {
    SanitizeText(name, limits::kMaxNameBytes, style);
    if (const std::string_view trimmed = Trim(name); trimmed.size() < name.size())
      name = std::string(trimmed);
  };
  cache.SanitizeIfUnknown([&] { return ComputeHash64(name); }, sanitize);
}

void SanitizeProperties(Properties& properties, MaskStyle style) {
  static CleanValueCache cache;
  for (auto& [name, value] : properties) {
    const auto sanitize = [&] {
      SanitizeName(name);
      MaskNamedValue(name, value, style);
      SanitizeText(value, limits::kMaxNameBytes, style);
    };
    cache.SanitizeIfUnknown([&] { return ComputeHash64(value, ComputeHash64(name)); }, sanitize);
  }
}

void SanitizeTimes(std::optional<Instant>& start, Millis& duration) {
  if (start && (*start < Instant() || *start > kMaxTimestamp)) start.reset();
  duration = std::clamp(duration, Millis(0), kMaxDuration);
}

// Returns whether `fingerprint` has the form of a result of HashFingerprint.
bool IsSha256Fingerprint(std::string_view fingerprint) {
  constexpr std::string_view kPrefix = "sha256:";
  constexpr size_t kDigitCount = 64;
  if (fingerprint.size() != kPrefix.size() + kDigitCount || !fingerprint.starts_with(kPrefix))
    return false;
  // The loop has no early exit so that the compiler can vectorize it.
  uint8_t has_other_byte = 0;
  for (const char byte : std::string_view(fingerprint.data() + kPrefix.size(), kDigitCount)) {
    has_other_byte |= static_cast<int>(static_cast<uint8_t>(byte - '0') > 9) &
                      static_cast<int>(static_cast<uint8_t>(byte - 'a') > 5);
  }
  return has_other_byte == 0;
}

// Replaces `fingerprint` with its SHA-256 hash if it is too long or needs sanitizing. A
// reporter-defined fingerprint can contain a title with a credential.
void SanitizeFingerprint(std::string& fingerprint) {
  if (IsSha256Fingerprint(fingerprint)) return;
  std::string sanitized = fingerprint;
  SanitizeName(sanitized);
  if (sanitized != fingerprint || sanitized.size() > kMaxFingerprintBytes)
    fingerprint = HashFingerprint(fingerprint);
}

void SanitizeTestName(TestName& name) {
  static CleanValueCache cache;
  const std::array parts = {&name.file_path, &name.suite, &name.title, &name.params_hash,
                            &name.params};
  const bool has_fingerprint = !name.fingerprint.empty();
  const auto hash_name = [&] {
    uint64_t hash = has_fingerprint ? ComputeHash64(name.fingerprint) : 0;
    for (const std::string* part : parts) hash = ComputeHash64(*part, hash);
    return hash;
  };
  cache.SanitizeIfUnknown(hash_name, [&] {
    NormalizeObjectAddresses(name);
    if (name.fingerprint.empty()) {
      AssignFingerprint(name);
    } else {
      SanitizeFingerprint(name.fingerprint);
    }
    for (std::string* part : parts) SanitizeName(*part);
    if (name.file_path.contains('\\') || name.file_path.starts_with("./"))
      name.file_path = NormalizePath(name.file_path);
  });
  AssignFingerprint(name);
}

void SanitizeCommit(std::string& commit) {
  commit = ToLower(commit);
  if (commit.find_first_not_of('0') == std::string::npos) commit.clear();
}

// Returns the attempt number in `key`, for example 2 for "github_actions-9000001-2" or
// "gh-9000001-2-shard1". Defaults to 1.
uint32_t ParseAttemptFromKey(std::string_view key, const std::string& run_id) {
  const size_t position = key.find("-" + run_id + "-");
  if (run_id.empty() || position == std::string_view::npos) return 1;
  key.remove_prefix(position + run_id.size() + 2);
  const int64_t attempt = ParseInteger(key.substr(0, key.find('-'))).value_or(1);
  return attempt >= 1 && attempt <= 1000 ? attempt : 1;
}

void SanitizeSource(Source& source, std::string_view key) {
  for (std::string* text :
       {&source.provider, &source.ci_run_id, &source.url, &source.trigger, &source.commit,
        &source.head_commit, &source.branch, &source.base_branch}) {
    SanitizeName(*text);
  }
  SanitizeCommit(source.commit);
  SanitizeCommit(source.head_commit);
  if (source.head_commit == source.commit) source.head_commit.clear();
  for (std::string* branch : {&source.branch, &source.base_branch}) {
    if (branch->starts_with("refs/heads/")) branch->erase(0, 11);
  }
  // Allow only HTTP and HTTPS, because web pages render the URL as a link.
  if (!source.url.starts_with("https://") && !source.url.starts_with("http://")) source.url.clear();
  if (source.attempt == 0) source.attempt = ParseAttemptFromKey(key, source.ci_run_id);
  source.pull_request = std::max<int64_t>(source.pull_request, 0);
  source.local = source.local || (source.provider == "local" && source.commit.empty());
}

Status SanitizeScopeName(std::string_view field_name, std::string& name) {
  // Tokens, marks and the keys of tests and runs refer to these names, so they must not change when
  // a secret in them is rotated.
  SanitizeName(name, MaskStyle::kPlain);
  if (name.size() > kMaxScopeNameBytes || name.contains('\n')) {
    return InvalidInput("the {} name \"{}\" is not one line of at most {} bytes", field_name,
                        Truncate(GetFirstLine(name), 40), kMaxScopeNameBytes);
  }
  if (name.empty()) name = kDefaultName;
  return {};
}

}  // namespace

void SanitizeEnvironment(std::string& environment) {
  static CleanValueCache cache;
  if (environment.empty()) return;
  const auto sanitize = [&] {
    Properties pairs = ParseEnvironment(environment);
    SanitizeProperties(pairs, MaskStyle::kDistinct);
    environment = FormatEnvironment(pairs);
  };
  cache.SanitizeIfUnknown([&] { return ComputeHash64(environment); }, sanitize);
}

void AssignFingerprint(TestName& name) {
  if (!name.fingerprint.empty()) return;
  for (std::string* part : {&name.file_path, &name.suite, &name.title}) CleanText(*part);
  name.fingerprint = ComputeFingerprint(name);
}

std::string HashFingerprint(std::string_view fingerprint) {
  return "sha256:" + ComputeSha256Hex(fingerprint);
}

Status Sanitize(JobDetails& details) {
  TRY(SanitizeScopeName("project", details.project));
  TRY(SanitizeScopeName("cycle", details.cycle));
  for (std::string* text : {&details.stage, &details.ci_job_id, &details.idempotency_key})
    SanitizeName(*text);
  SanitizeEnvironment(details.environment);
  SanitizeSource(details.source, details.idempotency_key);
  const auto [index, total] = details.shard;
  if (total > 0 && (index < 1 || index > total || total > kMaxShards)) {
    return InvalidInput("invalid shard {} of {}: expected 1 <= index <= total <= {}", index, total,
                        kMaxShards);
  }
  return {};
}

void Sanitize(Failure& failure) {
  SanitizeName(failure.type, MaskStyle::kPlain);
  SanitizeText(failure.message);
  SanitizeText(failure.stack);
}

void Sanitize(Step& step) {
  SanitizeName(step.name, MaskStyle::kPlain);
  SanitizeTimes(step.start, step.duration);
  SanitizeProperties(step.attributes, MaskStyle::kPlain);
  if (step.failure) Sanitize(*step.failure);
}

void Sanitize(Execution& execution) {
  SanitizeTestName(execution.name);
  SanitizeEnvironment(execution.environment);
  SanitizeTimes(execution.start, execution.duration);
  if (execution.failure) Sanitize(*execution.failure);
  if (execution.verdict < Verdict::kFlaky) execution.output.clear();
  SanitizeText(execution.output);
  for (Property& label : execution.labels) label.name = ToLower(label.name);
  SanitizeProperties(execution.labels, MaskStyle::kDistinct);
  for (Artifact& artifact : execution.artifacts) {
    for (std::string* text :
         {&artifact.name, &artifact.content_type, &artifact.path, &artifact.key}) {
      SanitizeName(*text, MaskStyle::kPlain);
    }
  }
  for (Step& step : execution.steps) Sanitize(step);
}

Status Sanitize(Job& job) {
  if (job.executions.size() > limits::kMaxExecutions) {
    return Fail(ErrorKind::kTooLarge,
                "the job has {} attempts, and the limit is {}; send it as shards",
                job.executions.size(), limits::kMaxExecutions);
  }
  TRY(Sanitize(job.details));
  Millis unused_duration{};
  SanitizeTimes(job.start, job.duration ? *job.duration : unused_duration);
  SanitizeText(job.command);
  for (Failure& error : job.errors) Sanitize(error);
  for (Execution& execution : job.executions) Sanitize(execution);
  for (FileCoverage& file : job.coverage) CleanText(file.path);
  MergeCoverage(job.coverage);
  constexpr size_t kMaxTitleChanges = 1000;
  job.title_changes.resize(std::min(job.title_changes.size(), kMaxTitleChanges));
  for (TitleChange& change : job.title_changes) {
    for (std::string* text : {&change.file_path, &change.previous_title, &change.title})
      SanitizeName(*text);
  }
  return {};
}

}  // namespace testscope::ingest
