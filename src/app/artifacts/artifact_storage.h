#pragma once

#include <string>
#include <string_view>

#include "base/time.h"
#include "store/maintenance/verify.h"
#include "store/sql/database.h"
#include "store/tables/artifacts.h"

namespace testscope::net {
class Bucket;
}

namespace testscope::app {

// Stores the content of artifacts in a bucket if one is configured, and otherwise in the database.
// One store may have artifacts in both locations. This class is thread-safe.
class ArtifactStorage {
 public:
  // `bucket` may be null. It and `database` must outlive this object.
  ArtifactStorage(store::Database& database, net::Bucket* bucket, Clock clock)
      : database_(database), bucket_(bucket), clock_(std::move(clock)) {}

  // Stores `file` under `key`. `hash` is the SHA-256 of its content. The artifact is durable when
  // this function returns.
  Status WriteArtifact(ProjectId project, std::string_view key, std::string hash,
                       store::ArtifactFile file);

  // Returns kNotFound if `project` has no artifact with `key`.
  Result<store::ArtifactFile> ReadArtifact(ProjectId project, std::string_view key);

  // Deletes the bucket objects that no artifact references. Without a bucket, the objects stay
  // queued for a process that has one.
  Status DeleteUnreferencedObjects();

  // Downloads every bucket object that the store references, and adds the missing or corrupt ones
  // to `findings`.
  Status VerifyBucket(store::VerificationResult& findings);

 private:
  Status MoveToBucket(ProjectId project, store::ArtifactContent& content);
  Result<std::string> ReadFromBucket(const store::ArtifactContent& content);

  store::Database& database_;
  net::Bucket* bucket_;
  Clock clock_;
};

}  // namespace testscope::app
