#include "store/tables/failures.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/hash.h"
#include "store/codec/block.h"
#include "store/sql/bulk_insert.h"
#include "store/sql/key_lookup.h"
#include "store/tables/projects.h"

namespace testscope::store {
namespace {

constexpr size_t kLargeFailureBytes = 4 << 10;

using BytesByFailure = absl::btree_map<FailureId, std::string>;

std::string CompressFailureRecord(std::string_view record) {
  std::string block = CompressBlock(record);
  block.shrink_to_fit();  // Its capacity is that of incompressible input.
  return block;
}

// Returns the keys of `records` that `project` contains.
Result<absl::flat_hash_set<FailureId>> FindStoredFailures(Connection& db, ProjectId project,
                                                          const BytesByFailure& records) {
  static const KeyLookup kLookup("SELECT hash FROM failures WHERE project = $1 AND hash = ",
                                 /*shared_param_count=*/1);
  std::vector<int64_t> hashes;
  for (const auto& [id, record] : records) hashes.push_back(ToUnderlying(id));
  absl::flat_hash_set<FailureId> stored_ids;
  TRY(kLookup.SelectRows(db, {project}, hashes, [&](const Row& row) -> Status {
    stored_ids.insert(row.GetAs<FailureId>(0));
    return {};
  }));
  return stored_ids;
}

Status InsertFailureBlocks(Connection& db, ProjectId project, const BytesByFailure& blocks) {
  static const BulkInsert kInsert("failures (project, hash, failure)", /*shared_column_count=*/1,
                                  /*row_column_count=*/2, "ON CONFLICT DO NOTHING");
  auto entry = blocks.begin();
  return kInsert.InsertRows(db, {project}, blocks.size(), [&](size_t, std::vector<Param>& params) {
    params.insert(params.end(), {entry->first, Blob{entry->second}});
    ++entry;
  });
}

}  // namespace

FailureId FailureBlocks::Add(const Failure& failure) {
  std::string record = EncodeRecord(failure);
  const auto id = static_cast<FailureId>(ComputeHash64(record) | 1);
  if (record.size() >= kLargeFailureBytes) {
    uncompressed_records_.try_emplace(id, std::move(record));
  } else if (const auto [entry, inserted] = blocks_.try_emplace(id); inserted) {
    entry->second = CompressFailureRecord(record);
  }
  return id;
}

Status FailureBlocks::CompressNew(Database& database, std::string_view project) {
  if (uncompressed_records_.empty()) return {};
  absl::flat_hash_set<FailureId> stored_ids;
  {
    const auto db = TRY(database.BeginRead());
    if (const auto stored_project = TRY(FindProject(*db, project)))
      stored_ids = TRY(FindStoredFailures(*db, stored_project->id, uncompressed_records_));
  }
  for (auto& [id, record] : std::exchange(uncompressed_records_, {})) {
    if (stored_ids.contains(id)) {
      uncompressed_records_.emplace(id, std::move(record));
    } else {
      blocks_.emplace(id, CompressFailureRecord(std::exchange(record, {})));
    }
  }
  return {};
}

Status FailureBlocks::Write(Connection& db, ProjectId project) const {
  TRY(InsertFailureBlocks(db, project, blocks_));
  // A deletion may have removed one of these since CompressNew.
  const auto stored_ids = TRY(FindStoredFailures(db, project, uncompressed_records_));
  BytesByFailure missing_blocks;
  for (const auto& [id, record] : uncompressed_records_) {
    if (!stored_ids.contains(id)) missing_blocks.emplace(id, CompressFailureRecord(record));
  }
  return InsertFailureBlocks(db, project, missing_blocks);
}

Result<std::vector<Failure>> ReadFailures(Connection& db, ProjectId project,
                                          std::span<const int64_t> hashes) {
  static const KeyLookup kLookup(
      "SELECT hash, failure FROM failures WHERE project = $1 AND hash = ",
      /*shared_param_count=*/1);
  std::vector<int64_t> keys(hashes.begin(), hashes.end());
  std::erase(keys, 0);
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  absl::flat_hash_map<int64_t, Failure> failure_by_hash;
  TRY(kLookup.SelectRows(db, {project}, keys, [&](const Row& row) -> Status {
    failure_by_hash[row.GetInteger(0)] = TRY(DecodeRecordBlock<Failure>(row.GetBytes(1)));
    return {};
  }));
  std::vector<Failure> failures(hashes.size());
  for (size_t index = 0; index < hashes.size(); ++index) {
    if (hashes[index] == 0) continue;
    const auto entry = failure_by_hash.find(hashes[index]);
    if (entry == failure_by_hash.end())
      return Fail(ErrorKind::kCorrupt, "the text of failure {} is missing", hashes[index]);
    failures[index] = entry->second;
  }
  return failures;
}

Result<Failure> ReadFailure(Connection& db, ProjectId project, FailureId id) {
  return std::move(TRY(ReadFailures(db, project, std::array{ToUnderlying(id)})).front());
}

}  // namespace testscope::store
