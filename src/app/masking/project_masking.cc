#include "app/masking/project_masking.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <ranges>

#include "analysis/failures/signature.h"
#include "app/artifacts/artifacts.h"
#include "app/masking/mark_masking.h"
#include "app/masking/stored_values.h"
#include "base/format.h"
#include "base/hash.h"
#include "base/json.h"
#include "store/codec/attempts_block.h"
#include "store/maintenance/orphans.h"
#include "store/maintenance/rewrite.h"
#include "store/sql/sqlite.h"
#include "store/tables/annotations.h"
#include "store/tables/commits.h"
#include "store/tables/failures.h"
#include "store/tables/run_pages.h"
#include "store/tables/runs.h"
#include "store/tables/traces.h"

namespace testscope::app {
namespace {

using store::RewriteMode;

// Returns an editor for the values that `decode` and `encode` convert. It compares their encodings.
template <class Decode, class Encode, class Mask>
store::CellEditor MakeMaskingEditor(Decode decode, Encode encode, Mask mask) {
  return [=](std::string_view bytes) -> Result<std::optional<std::string>> {
    auto value = TRY(decode(bytes));
    const std::string old_record = store::EncodeRecord(value);
    mask(value);
    if (store::EncodeRecord(value) == old_record) return std::nullopt;
    return encode(value);
  };
}

template <class T, class Mask>
store::CellEditor MakeRecordMasker(Mask mask) {
  return MakeMaskingEditor([](std::string_view bytes) { return store::DecodeRecord<T>(bytes); },
                           store::EncodeRecord<T>, mask);
}

template <class T, class Mask>
store::CellEditor MakeBlockMasker(Mask mask) {
  const auto encode = [](const T& value) { return store::EncodeRecordBlock(value); };
  return MakeMaskingEditor(store::DecodeRecordBlock<T>, encode, mask);
}

template <class Mask>
store::CellEditor MakeTextMasker(Mask mask) {
  return [=](std::string_view old_text) -> Result<std::optional<std::string>> {
    std::string text(old_text);
    mask(text);
    return text == old_text ? std::nullopt : std::optional(text);
  };
}

void MaskJsonStrings(const StoredValueMasker& masker, json::value& value) {
  if (value.is_string()) {
    std::string text(value.get_string());
    masker.MaskText(text);
    value.get_string().assign(text.data(), text.size());
  } else if (value.is_array()) {
    for (json::value& item : value.get_array()) MaskJsonStrings(masker, item);
  } else if (value.is_object()) {
    for (auto& member : value.get_object()) MaskJsonStrings(masker, member.value());
  }
}

// A failure is keyed by its content, so masking stores a new one, and points the attempts to it.
// The unmasked failures are deleted last, so that a repeated call can derive every change again.
class ProjectMasker {
 public:
  ProjectMasker(store::Database& database, ArtifactStorage& artifact_storage,
                const store::Project& project, const ProjectMaskingOptions& options)
      : database_(database),
        artifact_storage_(artifact_storage),
        project_(project.id),
        options_(options),
        masker_(options.values) {}

  Result<MaskedItemCounts> MaskAll() {
    MaskedItemCounts counts;
    TRY(FindUnmaskedFailures());
    counts.failures = std::ssize(masked_headlines_);
    // Runs without an id hold the jobs that repeat another.
    std::vector<int64_t> runs = TRY(SelectIds("SELECT id FROM runs WHERE project = $1"));
    runs.push_back(0);
    for (const int64_t run : runs) {
      const int64_t changed_count = TRY(AddErrorContext(
          Format("run {}", run), ApplyStep([&](store::Connection& db, RewriteMode mode) {
            return MaskRun(db, mode, RunId{run});
          })));
      counts.runs += changed_count > 0 && run != 0 ? 1 : 0;
    }
    counts.other += TRY(ApplyStep(std::bind_front(&ProjectMasker::MaskStoredMarks, this)));
    counts.other += TRY(ApplyStep(std::bind_front(&ProjectMasker::MaskNotes, this)));
    counts.other += TRY(ApplyStep(std::bind_front(&ProjectMasker::MaskWaitingSpans, this)));
    counts.tests = TRY(MaskTests());
    counts.artifacts = TRY(MaskArtifacts(project_)) + TRY(MaskArtifacts(store::kUnnamedProject));
    if (options_.dry_run) return counts;
    TRY(store::SweepOrphans(database_, project_, options_.now));
    TRY(store::EraseDeletedContent(database_));
    TRY(artifact_storage_.DeleteUnreferencedObjects());
    return counts;
  }

 private:
  using MaskingStep = std::function<Result<int64_t>(store::Connection&, RewriteMode)>;

  Result<std::vector<int64_t>> SelectIds(std::string_view sql) {
    return store::SelectIntegers(*TRY(database_.BeginRead()), sql, {project_});
  }

  // Returns the number of items that `step` changes. It takes the write lock only if there are any.
  Result<int64_t> ApplyStep(const MaskingStep& step) {
    const int64_t changed_count = TRY(step(*TRY(database_.BeginRead()), RewriteMode::kCount));
    if (changed_count == 0 || options_.dry_run) return changed_count;
    return database_.WriteProject(project_, [&](store::Connection& db) -> Result<int64_t> {
      TRY(store::IncrementProjectRevision(db, project_));
      return step(db, RewriteMode::kWrite);
    });
  }

  Status FindUnmaskedFailures() {
    const auto db = TRY(database_.BeginRead());
    for (const Mark& mark : TRY(store::ListMarks(*db, project_))) {
      signature_changes_[mark.signature];
      if (!mark.example) continue;
      for (const std::string& signature : mark.example->signatures) signature_changes_[signature];
    }
    for (const int64_t hash : TRY(store::SelectIntegers(
             *db, "SELECT hash FROM failures WHERE project = $1", {project_}))) {
      const Failure old_failure = TRY(store::ReadFailure(*db, project_, store::FailureId{hash}));
      Failure failure = old_failure;
      masker_.MaskFailure(failure);
      if (failure != old_failure)
        masked_headlines_[store::FailureId{hash}] = GetFailureHeadline(failure);
      if (signature_changes_.empty()) continue;
      const auto change =
          signature_changes_.find(analysis::ComputeSignature(GetFailureHeadline(old_failure)));
      if (change != signature_changes_.end())
        change->second.insert(analysis::ComputeSignature(GetFailureHeadline(failure)));
    }
    return {};
  }

  using HeadlineChanges = absl::flat_hash_map<std::pair<FingerprintId, std::string>, std::string>;

  Status MaskAttempts(store::Connection& db, RewriteMode mode,
                      std::vector<store::Attempt>& attempts, HeadlineChanges& headline_changes) {
    store::FailureBlocks masked_failures;
    absl::flat_hash_map<store::FailureId, store::FailureId> masked_ids;
    for (store::Attempt& attempt : attempts) {
      const auto headline = masked_headlines_.find(attempt.failure);
      if (headline == masked_headlines_.end()) continue;
      headline_changes[{attempt.fingerprint, attempt.headline}] = headline->second;
      attempt.headline = headline->second;
      const auto [masked_id, is_new] = masked_ids.try_emplace(attempt.failure);
      if (is_new && mode == RewriteMode::kWrite) {
        Failure failure = TRY(store::ReadFailure(db, project_, attempt.failure));
        masker_.MaskFailure(failure);
        masked_id->second = masked_failures.Add(failure);
      }
      attempt.failure = masked_id->second;
    }
    return mode == RewriteMode::kWrite ? masked_failures.Write(db, project_) : Status();
  }

  Result<int64_t> MaskJobs(store::Connection& db, RewriteMode mode, RunId run,
                           HeadlineChanges& headline_changes) {
    const auto rewrite_column = [&](std::string_view column, const store::CellEditor& editor) {
      store::CellSelection cells{"jobs", column, "id", "project = $1 AND run IS NULL", {project_}};
      if (run != RunId{}) {
        cells.condition = "project = $1 AND run = $2";
        cells.params.emplace_back(run);
      }
      return store::RewriteCells(db, mode, cells, editor);
    };
    const auto mask_header = [&](store::JobHeader& header) { masker_.MaskJobHeader(header); };
    const auto mask_attempts = [&](std::vector<store::Attempt>& attempts) {
      return MaskAttempts(db, mode, attempts, headline_changes);
    };
    const auto mask_extras = [&](std::vector<store::AttemptExtras>& all_extras) {
      for (store::AttemptExtras& extras : all_extras) {
        masker_.MaskExtras(extras);
        for (const Artifact& artifact : extras.artifacts) artifact_keys_.insert(artifact.key);
      }
    };
    int64_t count = TRY(rewrite_column("head", MakeRecordMasker<store::JobHeader>(mask_header)));
    count += TRY(
        rewrite_column("extras", MakeBlockMasker<std::vector<store::AttemptExtras>>(mask_extras)));
    if (masked_headlines_.empty()) return count;
    const auto encode = [](const auto& attempts) { return store::EncodeAttempts(attempts); };
    return count + TRY(rewrite_column("attempts", store::MakeCellEditor(store::DecodeAttempts,
                                                                        encode, mask_attempts)));
  }

  Result<int64_t> MaskRun(store::Connection& db, RewriteMode mode, RunId id) {
    HeadlineChanges headline_changes;
    int64_t count = TRY(MaskJobs(db, mode, id, headline_changes));
    const std::optional<Run> old_run = TRY(store::FindRun(db, project_, id));
    if (!old_run) return count;
    const auto mask_results = [&](std::string_view block) -> Result<std::optional<std::string>> {
      Results results;
      TRY(store::DecodeResults(block, results));
      for (FailureDetails& details : results.failure_details) {
        const auto change =
            headline_changes.find(std::pair(results.fingerprint[details.index], details.message));
        if (change != headline_changes.end()) details.message = change->second;
      }
      return store::EncodeResults(results);
    };
    if (!headline_changes.empty() && mode == RewriteMode::kWrite) {
      TRY(store::RewriteCells(
          db, mode, {"run_results", "results", "run", "project = $1 AND run = $2", {project_, id}},
          mask_results));
      TRY(store::RewriteCells(
          db, mode,
          {"run_result_pages", "results", "page", "project = $1 AND run = $2", {project_, id}},
          mask_results));
    }
    Run run = *old_run;
    masker_.MaskRun(run);
    count += run != *old_run ? 1 : 0;
    run.updated_at += Millis(1);  // Every server's cached digest of the run becomes stale.
    if (count == 0 || mode == RewriteMode::kCount) return count;
    TRY(store::RewriteRunHead(db, project_, *old_run, run));
    // The totals have copies of the job headers, and the next upload derives them again.
    TRY(store::DeleteRunTotals(db, project_, id));
    // Every server's cached index of the run's unfinished traces becomes stale too.
    TRY(
        db.Execute("UPDATE traces SET generation = $3 WHERE trace IN "
                   "(SELECT trace FROM jobs WHERE project = $1 AND run = $2)",
                   {project_, id, store::GenerateTraceGeneration()}));
    return count;
  }

  Result<int64_t> MaskStoredMarks(store::Connection& db, RewriteMode mode) {
    const std::vector<Mark> old_marks = TRY(store::ListMarks(db, project_));
    const std::vector<Mark> marks = MaskMarks(masker_, signature_changes_, old_marks);
    const int64_t count = std::ranges::count_if(
        marks, [&](const Mark& mark) { return !std::ranges::contains(old_marks, mark); });
    if (mode == RewriteMode::kCount) return count;
    // All marks are stored again, oldest first, because that order decides between them.
    for (const Mark& mark : old_marks) TRY(store::DeleteMark(db, project_, mark));
    for (const Mark& mark : marks | std::views::reverse) TRY(store::PutMark(db, project_, mark));
    return count;
  }

  Result<int64_t> MaskNotes(store::Connection& db, RewriteMode mode) {
    const auto mask_text = MakeTextMasker([&](std::string& text) { masker_.MaskText(text); });
    const auto mask_names = MakeTextMasker([&](std::string& text) { masker_.MaskName(text); });
    const auto mask_json =
        store::MakeCellEditor([](std::string_view text) { return ParseJson(text); },
                              [](const json::value& value) { return SerializeJson(value); },
                              [&](json::value& value) {
                                MaskJsonStrings(masker_, value);
                                return Status();
                              });
    int64_t count = 0;
    const auto rewrite = [&](store::CellSelection cells,
                             const store::CellEditor& editor) -> Status {
      cells.params.insert(cells.params.begin(), project_);
      cells.is_text = true;
      count += TRY(store::RewriteCells(db, mode, cells, editor));
      return {};
    };
    TRY(rewrite({"quarantines", "reason", "id", "project = $1"}, mask_text));
    TRY(rewrite({"quarantines", "release_reason", "id", "project = $1"}, mask_text));
    for (const char* table : {"diagnoses", "verifications"}) {
      TRY(rewrite({table, "runner_name", "id", "project = $1"}, mask_names));
      TRY(rewrite({table, "result", "id", "project = $1"}, mask_json));
    }
    count += TRY(store::RewriteCommits(db, mode, project_,
                                       [&](std::string& text) { masker_.MaskText(text); }));
    TRY(rewrite({"alert_watches", "conditions", "revision", "project = $1"}, mask_names));
    TRY(rewrite(
        {"audit_log", "action", "id", "project_name = (SELECT name FROM projects WHERE id = $1)"},
        mask_text));
    for (const int64_t target : TRY(store::SelectIntegers(
             db, "SELECT id FROM alert_targets WHERE project = $1", {project_}))) {
      TRY(rewrite({"alert_outbox", "alert", "position", "project = $1 AND target = $2", {target}},
                  mask_json));
    }
    return count;
  }

  Result<int64_t> MaskWaitingSpans(store::Connection& db, RewriteMode mode) {
    const auto editor =
        MakeBlockMasker<store::SpanSet>([&](store::SpanSet& spans) { masker_.MaskSpans(spans); });
    int64_t count = 0;
    for (const std::string& trace : TRY(store::SelectTexts(
             db,
             "SELECT trace FROM traces WHERE trace IN (SELECT trace FROM jobs WHERE project = $1) "
             "OR scope = (SELECT name FROM projects WHERE id = $1)",
             {project_}))) {
      count += TRY(store::RewriteCells(
          db, mode, {"waiting_spans", "spans", "position", "trace = $1", {trace}}, editor));
    }
    return count;
  }

  Result<int64_t> MaskTests() {
    constexpr int64_t kBatchSize = 2000;
    const auto editor = MakeRecordMasker<Fingerprint>(
        [&](Fingerprint& fingerprint) { masker_.MaskFingerprint(fingerprint); });
    const int64_t max_id = TRY(SelectIds("SELECT MAX(id) FROM fingerprints WHERE project = $1"))[0];
    int64_t count = 0;
    for (int64_t first_id = 1; first_id <= max_id; first_id += kBatchSize) {
      const store::CellSelection cells{
          .table = "fingerprints",
          .column = "fingerprint",
          .key_column = "id",
          .condition = "project = $1 AND id >= $2 AND id < $3",
          .params = {project_, first_id, first_id + kBatchSize},
          .extra_assignment = "revision = (SELECT revision FROM projects WHERE id = $1)"};
      count += TRY(ApplyStep([&](store::Connection& db, RewriteMode mode) {
        return store::RewriteCells(db, mode, cells, editor);
      }));
    }
    return count;
  }

  // Returns the keys of the artifacts of `owner` that may be text and that this project can use.
  Result<std::vector<std::string>> ListTextArtifacts(ProjectId owner) {
    std::vector<std::string> keys;
    TRY(TRY(database_.BeginRead())
            ->Query("SELECT key, content_type FROM artifacts WHERE project = $1", {owner},
                    [&](const store::Row& row) {
                      if ((owner == project_ || artifact_keys_.contains(row.GetText(0))) &&
                          IsTextArtifact({.content_type = row.GetText(1)})) {
                        keys.push_back(row.GetText(0));
                      }
                      return Status();
                    }));
    return keys;
  }

  // An artifact keeps its key. Its masked content is first stored under a temporary key.
  Result<int64_t> MaskArtifacts(ProjectId owner) {
    constexpr size_t kBatchSize = 100;
    int64_t count = 0;
    const std::vector<std::string> keys = TRY(ListTextArtifacts(owner));
    for (const auto batch : keys | std::views::chunk(kBatchSize)) {
      std::vector<std::pair<std::string, std::string>> hashes_by_key;
      store::ArtifactReferences temporary_keys;
      for (const std::string& key : batch) {
        Result<store::ArtifactFile> old_file = artifact_storage_.ReadArtifact(owner, key);
        if (!old_file && old_file.error().kind == ErrorKind::kNotFound) continue;  // It expired.
        store::ArtifactFile file = TRY(std::move(old_file));
        if (!IsTextArtifact(file)) continue;
        const std::string old_hash = ComputeSha256Hex(file.content);
        MaskTextArtifact(file, [&](std::string& text) { masker_.MaskText(text); });
        const std::string hash = ComputeSha256Hex(file.content);
        if (hash == old_hash) continue;
        ++count;
        if (options_.dry_run) continue;
        const std::string temporary_key = GenerateRandomHex(16);
        TRY(artifact_storage_.WriteArtifact(owner, temporary_key, hash, std::move(file)));
        temporary_keys[temporary_key] = Instant::max();
        // The two keys exchange their contents, so the unmasked one is deleted with the temporary
        // key.
        hashes_by_key.emplace_back(key, hash);
        hashes_by_key.emplace_back(temporary_key, old_hash);
      }
      if (hashes_by_key.empty()) continue;
      TRY(database_.WriteProject(owner, [&](store::Connection& db) -> Status {
        for (const auto& [key, hash] : hashes_by_key) {
          TRY(db.Execute("UPDATE artifacts SET hash = $3 WHERE project = $1 AND key = $2",
                         {owner, key, hash}));
        }
        return store::DeleteArtifacts(db, owner, temporary_keys);
      }));
    }
    return count;
  }

  store::Database& database_;
  ArtifactStorage& artifact_storage_;
  ProjectId project_;
  const ProjectMaskingOptions& options_;
  StoredValueMasker masker_;
  // The failures that have a secret, and the headline of each once it is masked.
  absl::flat_hash_map<store::FailureId, std::string> masked_headlines_;
  SignatureChanges signature_changes_;  // It has an entry for each signature that a mark uses.
  absl::flat_hash_set<std::string> artifact_keys_;  // Those that the project's jobs reference.
};

}  // namespace

Result<MaskedItemCounts> MaskProject(store::Database& database, ArtifactStorage& artifact_storage,
                                     const store::Project& project,
                                     const ProjectMaskingOptions& options) {
  return ProjectMasker(database, artifact_storage, project, options).MaskAll();
}

}  // namespace testscope::app
