#include "app/core/project_view.h"

#include <algorithm>

#include "base/format.h"
#include "store/tables/failed_attempts.h"
#include "store/tables/failures.h"
#include "store/tables/runs.h"

namespace testscope::app {
namespace {

Status DecodeRun(const Run& run, std::string_view block, Results& out) {
  const Status decode_status = store::DecodeResults(block, out);
  return decode_status ? decode_status
                       : AddErrorContext(Format("run {}", ToUnderlying(run.id)), decode_status);
}

}  // namespace

ProjectView::ProjectView(std::unique_ptr<store::Connection> db,
                         std::shared_ptr<const ProjectSnapshot> snapshot)
    : db_(std::move(db)), snapshot_(std::move(snapshot)) {}

Result<const Run*> ProjectView::FindRun(RunId id) const {
  const auto runs = this->runs();
  const auto match =
      std::find_if(runs.rbegin(), runs.rend(), [&](const Run* run) { return run->id == id; });
  if (match != runs.rend()) return *match;
  return Fail(ErrorKind::kNotFound, "project \"{}\" has no run {}", project().name,
              ToUnderlying(id));
}

Status ProjectView::ReadResults(const Run& run, Results& out) const {
  std::unique_lock lock(db_mutex_);
  const std::string block = TRY(store::ReadResultsBlock(*db_, project().id, run.id));
  lock.unlock();
  return DecodeRun(run, block, out);
}

Status ProjectView::VisitResults(std::span<const Run* const> runs,
                                 const std::function<void(const Results&)>& visit) const {
  Results results;
  while (!runs.empty()) {
    size_t batch_size = 1;
    while (batch_size < runs.size() &&
           ToUnderlying(runs[batch_size]->id) == ToUnderlying(runs[batch_size - 1]->id) + 1)
      ++batch_size;
    std::unique_lock lock(db_mutex_);
    const auto blocks = TRY(store::ReadResultsBlocks(*db_, project().id, runs[0]->id, batch_size));
    lock.unlock();
    for (size_t i = 0; i < batch_size; ++i) {
      TRY(DecodeRun(*runs[i], blocks[i], results));
      visit(results);
    }
    runs = runs.subspan(batch_size);
  }
  return {};
}

Result<std::vector<std::vector<FailedAttempt>>> ProjectView::ReadFailedAttempts(
    std::span<const Run* const> runs) const {
  const std::scoped_lock lock(db_mutex_);
  return store::ReadFailedAttempts(*db_, project().id, runs);
}

Result<std::vector<Failure>> ProjectView::ReadFailures(std::span<const int64_t> hashes) const {
  const std::scoped_lock lock(db_mutex_);
  return store::ReadFailures(*db_, project().id, hashes);
}

}  // namespace testscope::app
