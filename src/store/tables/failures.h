#pragma once

#include <absl/container/btree_map.h>

#include <span>
#include <string>
#include <vector>

#include "store/codec/stored_job.h"
#include "store/sql/database.h"

namespace testscope::store {

// Encodes and compresses failures for storage.
class FailureBlocks {
 public:
  // Compresses a small failure at once, because that is cheaper than looking it up.
  FailureId Add(const Failure& failure);

  // Compresses the large failures that `project` does not contain. Calling it before the write
  // transaction keeps that work outside the write lock.
  Status CompressNew(Database& database, std::string_view project);

  // Inserts the failures that `project` does not already contain.
  Status Write(Connection& db, ProjectId project) const;

 private:
  absl::btree_map<FailureId, std::string> blocks_;  // Sorted in database index order.
  absl::btree_map<FailureId, std::string> uncompressed_records_;
};

// Returns the failure of each of `hashes`, which are FailureId values. That of 0 is empty.
Result<std::vector<Failure>> ReadFailures(Connection& db, ProjectId project,
                                          std::span<const int64_t> hashes);
Result<Failure> ReadFailure(Connection& db, ProjectId project, FailureId id);

}  // namespace testscope::store
