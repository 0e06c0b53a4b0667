#include "store/tables/annotations.h"

#include <ranges>

#include "base/hash.h"
#include "store/codec/block.h"
#include "store/tables/projects.h"

namespace testscope::store {
namespace {

// Returns the columns example_fingerprint and example_hash of `mark`.
std::pair<FingerprintId, int64_t> GetMarkExampleKey(const Mark& mark) {
  if (!mark.example) return {};
  return {mark.example->fingerprint,
          static_cast<int64_t>(ComputeHash64(EncodeRecord(mark.example->failure)))};
}

}  // namespace

Result<std::vector<Mark>> ListMarks(Connection& db, ProjectId project) {
  std::vector<Mark> marks;
  TRY(db.Query(
      "SELECT cycle, signature, test, cause, note, example_message, run, marked_by, marked_at, "
      "last_run, example_fingerprint, example_failure, example_signatures "
      "FROM marks WHERE project = $1 ORDER BY revision DESC",
      {project}, [&](const Row& row) -> Status {
        marks.push_back({row.GetText(0), row.GetText(1), row.GetAs<TestId>(2), row.GetAs<Cause>(3),
                         row.GetText(4), row.GetText(5), row.GetAs<RunId>(6), row.GetText(7),
                         row.GetTime(8), std::nullopt, row.GetAs<RunId>(9)});
        if (row.IsNull(11)) return {};
        MarkedFailure example{row.GetAs<FingerprintId>(10)};
        example.failure = TRY(DecodeRecordBlock<Failure>(row.GetBytes(11)));
        for (const auto line : std::views::split(row.GetBytes(12), '\n')) {
          example.signatures.emplace_back(std::string_view(line));
        }
        if (!example.signatures.empty())
          example.signatures.pop_back();  // After the last line feed.
        marks.back().example = std::move(example);
        return {};
      }));
  return marks;
}

Status PutMark(Connection& db, ProjectId project, const Mark& mark) {
  const int64_t revision = TRY(IncrementProjectRevision(db, project));
  const auto [example_fingerprint, example_hash] = GetMarkExampleKey(mark);
  std::string failure_block;
  std::string signatures;
  if (mark.example) {
    failure_block = EncodeRecordBlock(mark.example->failure);
    for (const std::string& signature : mark.example->signatures) signatures += signature + '\n';
  }
  return db.Execute(
      "INSERT INTO marks (project, cycle, signature, test, cause, note, example_message, run, "
      "marked_by, marked_at, revision, last_run, example_signatures, example_fingerprint, "
      "example_hash, example_failure) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) "
      "ON CONFLICT (project, cycle, signature, test, example_fingerprint, example_hash) "
      "DO UPDATE SET cause = $5, note = $6, example_message = $7, run = $8, marked_by = $9, "
      "marked_at = $10, revision = $11, last_run = $12, example_signatures = $13",
      {project, mark.cycle, mark.signature, mark.test, mark.cause, mark.note, mark.example_message,
       mark.run, mark.marked_by, mark.marked_at, revision, mark.last_run, signatures,
       example_fingerprint, example_hash, mark.example ? Param(Blob{failure_block}) : Param()});
}

Result<bool> DeleteMark(Connection& db, ProjectId project, const Mark& mark) {
  const auto [example_fingerprint, example_hash] = GetMarkExampleKey(mark);
  const int64_t deleted_count = TRY(db.ExecuteUpdate(
      "DELETE FROM marks WHERE project = $1 AND cycle = $2 AND signature = $3 AND test = $4 "
      "AND example_fingerprint = $5 AND example_hash = $6",
      {project, mark.cycle, mark.signature, mark.test, example_fingerprint, example_hash}));
  if (deleted_count > 0) TRY(IncrementProjectRevision(db, project));
  return deleted_count > 0;
}

Result<std::string> ReadCodeowners(Connection& db, ProjectId project) {
  return TRY(db.QueryBytes("SELECT content FROM codeowners WHERE project = $1", {project}))
      .value_or("");
}

Status PutCodeowners(Connection& db, ProjectId project, std::string_view content) {
  if (TRY(ReadCodeowners(db, project)) == content) return {};
  TRY(IncrementProjectRevision(db, project));
  return db.Execute(
      "INSERT INTO codeowners (project, content) VALUES ($1, $2) "
      "ON CONFLICT (project) DO UPDATE SET content = $2",
      {project, content});
}

}  // namespace testscope::store
