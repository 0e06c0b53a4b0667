#pragma once

#include <memory>

#include "app/artifacts/artifact_storage.h"
#include "app/core/project_repository.h"
#include "app/upload/decode_limiter.h"
#include "app/upload/result_writer.h"
#include "base/error.h"
#include "base/time.h"
#include "store/sql/database.h"

namespace testscope::app {

class AnalysisCache;
class UploadDestination;

struct ApplicationOptions {
  std::shared_ptr<net::Bucket> bucket;  // Artifact storage; if null, the database is used.
  int64_t max_waiting_bytes = 1 << 30;  // Limit on the stored size of spans awaiting their test.
  size_t max_request_bytes = 1 << 30;   // Limit on the decompressed size of an upload.
};

// Creates and owns the long-lived objects of one open store. Only entry points use it: API
// operations, periodic tasks and commands. They pass each use case the objects that it needs. This
// class is thread-safe.
class Application {
 public:
  static Result<std::unique_ptr<Application>> Open(const store::Location& location,
                                                   Clock clock = Now,
                                                   ApplicationOptions options = {});
  ~Application();

  store::Database& database() { return *database_; }
  // The queue for writes that change test identities; see WriteQueue::Run.
  WriteQueue& write_queue() { return *write_queue_; }
  ProjectRepository& projects() { return projects_; }
  ResultWriter& result_writer() { return result_writer_; }
  ArtifactStorage& artifact_storage() { return artifact_storage_; }
  UploadDestination& upload_destination() { return *upload_destination_; }
  DecodeLimiter& decode_limiter() { return decode_limiter_; }
  AnalysisCache& analysis_cache() { return *analysis_cache_; }
  const ApplicationOptions& options() const { return options_; }
  Instant now() const { return clock_(); }

 private:
  Application(std::unique_ptr<store::Database> database, Clock clock, ApplicationOptions options);

  std::unique_ptr<store::Database> database_;
  Clock clock_;
  ApplicationOptions options_;
  std::unique_ptr<WriteQueue> write_queue_;
  ProjectRepository projects_;
  ResultWriter result_writer_;
  ArtifactStorage artifact_storage_;
  std::unique_ptr<AnalysisCache> analysis_cache_;
  std::unique_ptr<UploadDestination> upload_destination_;
  DecodeLimiter decode_limiter_;
};

}  // namespace testscope::app
