#include "store/tables/fingerprints.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "store/codec/record.h"
#include "store/sql/bulk_insert.h"

namespace testscope::store {
namespace {

Result<std::vector<Link>> SelectLinks(Connection& db, ProjectId project) {
  std::vector<Link> links;
  TRY(db.Query(
      "SELECT previous, next, kind, run, linked_at, reverted FROM links WHERE project = $1",
      {project}, [&](const Row& row) -> Status {
        links.push_back({row.GetAs<FingerprintId>(0), row.GetAs<FingerprintId>(1),
                         row.GetAs<LinkKind>(2), row.GetAs<RunId>(3), row.GetTime(4),
                         row.GetAs<bool>(5)});
        return {};
      }));
  return links;
}

// Rejects cycles and unknown ids. Links have no checksum, and following corrupt links could loop
// forever.
Result<std::vector<Link>> ValidateLinks(std::vector<Link> links, const Catalog& catalog) {
  const auto make_error = [](const Link& link) {
    return Fail(ErrorKind::kCorrupt, "the link to fingerprint {} is damaged",
                ToUnderlying(link.next));
  };
  std::vector<FingerprintId> predecessors(catalog.id_limit());
  for (const Link& link : links) {
    if (ToUnderlying(std::max(link.previous, link.next)) >= catalog.id_limit())
      return make_error(link);
    predecessors[ToUnderlying(link.next)] = link.previous;
  }
  // The link whose walk first reached each fingerprint. A walk that meets itself is a cycle.
  std::vector<const Link*> visitors(catalog.id_limit());
  for (const Link& link : links) {
    FingerprintId id = link.next;
    for (; id != FingerprintId{} && visitors[ToUnderlying(id)] == nullptr;
         id = predecessors[ToUnderlying(id)]) {
      visitors[ToUnderlying(id)] = &link;
    }
    if (link.next == FingerprintId{} || link.previous == FingerprintId{} ||
        visitors[ToUnderlying(id)] == &link) {
      return make_error(link);
    }
  }
  return links;
}

std::unexpected<Error> MakeMissingFingerprintError(FingerprintId later_id) {
  return Fail(ErrorKind::kCorrupt, "a fingerprint before number {} is missing",
              ToUnderlying(later_id));
}

struct FingerprintRow {
  FingerprintId id{};
  RunId origin{};
  std::shared_ptr<const Fingerprint> fingerprint;
};

// Reads the rows with ids in [begin_id, end_id), and decodes them without holding `db_mutex`.
Status ReadFingerprintRows(Connection& db, std::mutex& db_mutex, ProjectId project, size_t begin_id,
                           size_t end_id, std::vector<FingerprintRow>& rows) {
  std::string records;
  std::vector<size_t> record_ends;
  std::unique_lock lock(db_mutex);
  TRY(
      db.Query("SELECT id, origin, fingerprint FROM fingerprints "
               "WHERE project = $1 AND id >= $2 AND id < $3 ORDER BY id",
               {project, begin_id, end_id}, [&](const Row& row) -> Status {
                 rows.push_back({row.GetAs<FingerprintId>(0), row.GetAs<RunId>(1)});
                 record_ends.push_back(records.append(row.GetBytes(2)).size());
                 return {};
               }));
  lock.unlock();
  for (size_t index = 0, offset = 0; index < rows.size(); offset = record_ends[index++]) {
    const auto record = std::string_view(records).substr(offset, record_ends[index] - offset);
    rows[index].fingerprint =
        std::make_shared<const Fingerprint>(TRY(DecodeRecord<Fingerprint>(record)));
  }
  return {};
}

// Adds the stored fingerprints that `catalog` lacks.
Status AddNewFingerprints(Connection& db, ProjectId project, Catalog& catalog,
                          std::vector<RunId>* origins) {
  constexpr size_t kRowsPerBatch = 4096;
  constexpr size_t kMaxBatchCount = 256;  // The last batch is open-ended.
  constexpr size_t kRowCostInResults = 100;
  const auto max_id =
      TRY(db.QueryInteger("SELECT MAX(id) FROM fingerprints WHERE project = $1", {project}));
  if (std::cmp_less(max_id.value_or(0), catalog.id_limit())) return {};
  const size_t row_count = max_id.value_or(0) - catalog.id_limit() + 1;
  std::vector<std::vector<FingerprintRow>> batches(
      std::min((row_count - 1) / kRowsPerBatch + 1, kMaxBatchCount));
  std::mutex db_mutex;
  TRY(ForEachInParallel(batches.size(), row_count * kRowCostInResults, [&](size_t index) {
    const size_t begin_id = catalog.id_limit() + index * kRowsPerBatch;
    const size_t end_id = index + 1 < batches.size() ? begin_id + kRowsPerBatch : INT64_MAX;
    return ReadFingerprintRows(db, db_mutex, project, begin_id, end_id, batches[index]);
  }));
  for (std::vector<FingerprintRow>& batch : batches) {
    for (auto& [id, origin, fingerprint] : batch) {
      if (catalog.AddShared(std::move(fingerprint)) != id) return MakeMissingFingerprintError(id);
      if (origins == nullptr) continue;
      origins->resize(catalog.id_limit());
      origins->back() = origin;
    }
  }
  return {};
}

}  // namespace

Status RefreshCatalog(Connection& db, const Project& project, int64_t revision, Catalog& catalog,
                      std::vector<RunId>* origins) {
  TRY(AddNewFingerprints(db, project.id, catalog, origins));
  bool has_changed_name = false;
  if (revision > 0) {
    TRY(db.Query(
        "SELECT id, origin, fingerprint FROM fingerprints WHERE project = $1 AND revision > $2",
        {project.id, revision}, [&](const Row& row) -> Status {
          const auto id = row.GetAs<FingerprintId>(0);
          if (ToUnderlying(id) >= catalog.id_limit()) return MakeMissingFingerprintError(id);
          Fingerprint fingerprint = TRY(DecodeRecord<Fingerprint>(row.GetBytes(2)));
          has_changed_name |= fingerprint.name != catalog.fingerprint(id).name;
          catalog.SetLabels(id, std::move(fingerprint.labels));
          if (origins != nullptr) (*origins)[ToUnderlying(id)] = row.GetAs<RunId>(1);
          return {};
        }));
  }
  if (has_changed_name) {  // A secret in it was masked.
    catalog = Catalog();
    return RefreshCatalog(db, project, -1, catalog, origins);
  }
  if (project.links_revision > revision) {
    catalog.SetLinks(TRY(ValidateLinks(TRY(SelectLinks(db, project.id)), catalog)));
  }
  return {};
}

Result<bool> HasCatalogChanged(Connection& db, const Project& project, int64_t revision,
                               const Catalog& catalog) {
  if (project.links_revision > revision) return true;
  return TRY(db.QueryInteger(
                 "SELECT 1 WHERE EXISTS (SELECT 1 FROM fingerprints WHERE project = $1 AND id = "
                 "$2) "
                 "OR EXISTS (SELECT 1 FROM fingerprints WHERE project = $1 AND revision > $3)",
                 {project.id, catalog.id_limit(), revision}))
      .has_value();
}

Status InsertFingerprints(Connection& db, const Project& project, const Catalog& catalog,
                          size_t first_id, RunId origin) {
  static const BulkInsert kInsert("fingerprints (project, origin, id, fingerprint)",
                                  /*shared_column_count=*/2, /*row_column_count=*/2);
  std::array<std::string, BulkInsert::kMaxStatementRows> records;
  const auto append_row = [&](size_t row_index, std::vector<Param>& params) {
    const auto id = static_cast<FingerprintId>(first_id + row_index);
    std::string& record = records[row_index % records.size()];
    record = EncodeRecord(catalog.fingerprint(id));
    params.insert(params.end(), {id, Blob{record}});
  };
  return kInsert.InsertRows(db, {project.id, origin}, catalog.id_limit() - first_id, append_row);
}

Status UpdateFingerprint(Connection& db, const Project& project, FingerprintId id,
                         const Fingerprint& fingerprint, RunId origin) {
  return db.Execute(
      "UPDATE fingerprints SET origin = $3, fingerprint = $4, revision = $5 WHERE project = $1 AND "
      "id = $2",
      {project.id, id, origin, Blob{EncodeRecord(fingerprint)}, project.revision});
}

Status PutLinks(Connection& db, const Project& project, std::span<const Link> links) {
  static const BulkInsert kUpsert(
      "links (project, next, previous, kind, run, linked_at, reverted)",
      /*shared_column_count=*/1, /*row_column_count=*/6,
      "ON CONFLICT (project, next) DO UPDATE SET previous = excluded.previous, kind = "
      "excluded.kind, run = excluded.run, linked_at = excluded.linked_at, reverted = "
      "excluded.reverted");
  const auto append_row = [&](size_t row_index, std::vector<Param>& params) {
    const Link& link = links[row_index];
    params.insert(params.end(),
                  {link.next, link.previous, link.kind, link.run, link.linked_at, link.reverted});
  };
  TRY(kUpsert.InsertRows(db, {project.id}, links.size(), append_row));
  return db.Execute("UPDATE projects SET links_revision = revision WHERE id = $1", {project.id});
}

Status UpdateLinks(Connection& db, const Project& project, std::span<const Link> old_links,
                   std::span<const Link> new_links) {
  // Most edits keep the oldest links.
  const size_t common_count = std::ranges::mismatch(old_links, new_links).in1 - old_links.begin();
  absl::flat_hash_map<FingerprintId, const Link*> removed_links;
  for (const Link& link : old_links.subspan(common_count)) removed_links[link.next] = &link;
  std::vector<Link> changed_links;
  for (const Link& link : new_links.subspan(common_count)) {
    if (const auto old_link = removed_links.extract(link.next);
        !old_link || *old_link.mapped() != link) {
      changed_links.push_back(link);
    }
  }
  if (changed_links.empty() && removed_links.empty()) return {};
  for (const auto& [next, link] : removed_links) {
    TRY(db.Execute("DELETE FROM links WHERE project = $1 AND next = $2", {project.id, next}));
  }
  return PutLinks(db, project, changed_links);
}

}  // namespace testscope::store
